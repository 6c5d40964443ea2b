"""The observers that run in the core."""

import abc
import functools
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from lanewise._config import NamedConfig, by_name, make_named
from lanewise._native import core
from lanewise.observers.observer import Features, Observer
from lanewise.world.observed import ObservedWorld

Metres = Annotated[float, Field(gt=0, le=200)]
ObserverChoice = str | Mapping[str, Any] | Observer


class NativeObserver(NamedConfig, Observer):
    @abc.abstractmethod
    def _build(self) -> core.Observer: ...

    @property
    def _native(self) -> core.Observer:
        return _built(self)

    @property
    def feature_names(self) -> list[str]:
        return self._native.names

    def observe(self, world: ObservedWorld) -> Features:
        return self._native.observe(world._native)

    def _features(self, world: ObservedWorld) -> Features:
        return self.observe(world)  # within bounds by construction


@functools.lru_cache(maxsize=64)
def _built(observer: NativeObserver) -> core.Observer:
    return observer._build()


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
        flat, names = np.asarray(features), self.feature_names
        starts = [names.index("node_0.present"), names.index("edge_0_0.present")]
        ego, nodes, edges = np.split(flat, starts, axis=-1)
        nodes = nodes.reshape(*flat.shape[:-1], self.nodes, -1)
        edges = edges.reshape(*flat.shape[:-1], self.nodes, self.nodes, -1)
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


def make_observer(name: ObserverChoice = "frenet", **options: Any) -> Observer:
    """A built-in observer, by name or from its `to_dict()`. An Observer is returned as it is."""
    if isinstance(name, Observer) and not options:
        return name
    return make_named("observer", OBSERVERS, name, options)
