"""The observers that run in the core."""

import abc
import functools
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from lanewise.common.config import BuildingConfig, by_name, make_named
from lanewise.common.native import core
from lanewise.observers.graph import graph_parts
from lanewise.observers.observer import Features, Observer, checked_features
from lanewise.world.world import ObservedWorld

Metres = Annotated[float, Field(gt=0, le=200)]
ObserverChoice = str | Mapping[str, Any] | Observer


class NativeObserver(BuildingConfig, Observer):
    @abc.abstractmethod
    def _build(self) -> core.Observer: ...

    @functools.cached_property
    def native(self) -> core.Observer:
        return self._build()

    @property
    def feature_names(self) -> list[str]:
        return self.native.names

    def observe(self, world: ObservedWorld) -> Features:
        return self.native.observe(world.native)


class FrenetObserver(NativeObserver):
    name = "frenet"

    def _build(self) -> core.Observer:
        return core.Observer.frenet()


class NearestObserver(NativeObserver):
    name = "nearest"
    vehicles: int = Field(6, ge=1, le=32)
    range: Metres = 120.0

    def _build(self) -> core.Observer:
        return core.Observer.nearest(self.vehicles, self.range)


class GraphObserver(NativeObserver):
    name = "graph"
    nodes: int = Field(7, ge=1, le=32)  # the ego's included
    range: Metres = 120.0
    edge_radius: Metres = 40.0

    def _build(self) -> core.Observer:
        return core.Observer.graph(self.nodes, self.range, self.edge_radius)

    def split(self, features: ArrayLike) -> dict[str, NDArray[Any]]:
        """Flat features (..., size) as the parts of a graph, in which node 0 is the ego.

        `ego` is (..., 19), `nodes` (..., n, 8), `mask` (..., n), `edges` (..., n, n, 4) and
        `adjacency` (..., n, n).
        """
        ego, nodes, edges = graph_parts(np.asarray(features))
        return {
            "ego": ego,
            "nodes": nodes[..., 1:],
            "mask": nodes[..., 0] > 0,
            "edges": edges[..., 1:],
            "adjacency": edges[..., 0] > 0,
        }


class LidarObserver(NativeObserver):
    name = "lidar"
    rays: int = Field(32, ge=1, le=256)
    range: Metres = 80.0

    def _build(self) -> core.Observer:
        return core.Observer.lidar(self.rays, self.range)


OBSERVERS = by_name(FrenetObserver, NearestObserver, GraphObserver, LidarObserver)


def features_of(observer: Observer, world: ObservedWorld) -> Features:
    """What any observer sees. The built-in ones stay within their bounds, so they need no check."""
    if isinstance(observer, NativeObserver):
        return observer.observe(world)
    return checked_features(observer, world)


def make_observer(name: ObserverChoice = "frenet", /, **options: Any) -> Observer:
    """A built-in observer, by name or from its `to_dict()`. An Observer is returned as it is."""
    if isinstance(name, Observer) and not options:
        return name
    return make_named("observer", OBSERVERS, name, options)
