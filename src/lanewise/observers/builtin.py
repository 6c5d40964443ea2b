"""The observers that run in the core. Each is a list of the core's blocks of features."""

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import gymnasium
import numpy as np
import pydantic
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from lanewise.common.checks import InputError, check_known
from lanewise.common.config import BuildingConfig, NamedConfig, Registry, make_named
from lanewise.common.native import core
from lanewise.observers.graph import graph_parts
from lanewise.observers.observer import Features, Observer, checked_features
from lanewise.observers.shapes import structured
from lanewise.world.world import ObservedWorld

Metres = Annotated[float, Field(gt=0, le=200)]
Blocks = Annotated[tuple[str, ...], Field(min_length=1)]
ObserverChoice = str | Mapping[str, Any] | Observer | Sequence[Any]

_EGO_BLOCKS = ("ego", "lanes", "goal")


class NativeObserver(BuildingConfig, Observer):
    """A built-in observer, from `make_observer`. It never changes."""

    @functools.cached_property
    @abc.abstractmethod
    def native(self) -> core.Observer:
        """Internal: the core's observer."""

    def observe(self, world: ObservedWorld) -> Any:
        """The observation of a view. Each of its numbers is from -1 to 1."""
        return structured(self.space, self.native.observe(world.native))


class BlockObserver(NativeObserver):
    """A built-in observer whose option `blocks` names its groups of features, in their order."""

    blocks: Blocks

    @functools.cached_property
    def native(self) -> core.Observer:
        """Internal: the core's observer."""
        return core.Observer(self.blocks, self.core_options(without={"blocks"}))

    @property
    def feature_names(self) -> list[str]:
        """The name of each feature, such as "ego.speed"."""
        return [name for names in self.native.names_by_block() for name in names]

    @property
    def layout(self) -> dict[str, int]:
        """How many features each block has, in the order in which the blocks are written."""
        return dict(zip(self.blocks, map(len, self.native.names_by_block()), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """Plain data from which `make_observer` makes an equal observer."""
        fields = super().to_dict()
        if self.has_usual_blocks:
            del fields["blocks"]
        return fields

    @property
    def has_usual_blocks(self) -> bool:
        """Internal: whether its blocks are those that its name stands for."""
        return bool(self.blocks == type(self).model_fields["blocks"].default)

    @pydantic.model_validator(mode="after")
    def _check_blocks(self) -> Self:
        for block in self.blocks:
            check_known("block", block, core.Observer.known_blocks())
            if self.blocks.count(block) > 1:
                raise ValueError(f"the block {block!r} is named twice")
            try:
                core.Observer([block], self.core_options(without={"blocks"}))
            except ValueError as error:
                raise ValueError(f"block {block!r} is another observer's: {error}") from None
        return self


OBSERVERS = Registry[NativeObserver]()


@OBSERVERS.add
class FrenetObserver(BlockObserver):
    """Traffic by lane: two leaders and a follower in three lanes, and who is about to cross."""

    name = "frenet"
    blocks: Blocks = (*_EGO_BLOCKS, "lane_traffic", "crossings")


@OBSERVERS.add
class NearestObserver(BlockObserver):
    """The nearest `vehicles` within `range` metres, in the ego's frame."""

    name = "nearest"
    blocks: Blocks = (*_EGO_BLOCKS, "nearest")
    vehicles: int = Field(6, ge=1, le=32)
    range: Metres = 120.0


@OBSERVERS.add
class GraphObserver(BlockObserver):
    """The ego and the vehicles nearest to it as `nodes`, joined within `edge_radius` metres."""

    name = "graph"
    blocks: Blocks = (*_EGO_BLOCKS, "graph")
    nodes: int = Field(7, ge=1, le=32)  # the ego's included
    range: Metres = 120.0
    edge_radius: Metres = 40.0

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

    @pydantic.model_validator(mode="after")
    def _check_layout(self) -> Self:
        if not self.has_usual_blocks:
            raise ValueError("its blocks cannot be changed, since graph networks rely on them")
        return self


@OBSERVERS.add
class GridObserver(BlockObserver):
    """A picture (6, `rows`, `columns`) from above, in which the ego faces up.

    It reaches `ahead`, `behind` and `aside` metres from the ego's centre. Its channels are the
    road, the route, lines to stop at, the road users, and their speeds forwards and to the left.
    """

    name = "grid"
    blocks: Blocks = ("grid",)
    rows: int = Field(32, ge=1, le=256)
    columns: int = Field(16, ge=1, le=256)
    ahead: Metres = 40.0
    behind: Metres = 24.0
    aside: Metres = 8.0

    @functools.cached_property
    def space(self) -> gymnasium.Space[Any]:
        """The Gymnasium space of one picture."""
        shape = (self.layout["grid"] // (self.rows * self.columns), self.rows, self.columns)
        return gymnasium.spaces.Box(*self.bounds, shape, np.float32)

    @pydantic.model_validator(mode="after")
    def _check_layout(self) -> Self:
        if not self.has_usual_blocks:
            raise ValueError("its blocks cannot be changed: list further observers beside it")
        return self


@OBSERVERS.add
class LidarObserver(BlockObserver):
    """`rays` all around, each of which finds a vehicle and a road edge within `range` metres."""

    name = "lidar"
    blocks: Blocks = (*_EGO_BLOCKS, "lidar")
    rays: int = Field(32, ge=1, le=256)
    range: Metres = 80.0


@OBSERVERS.add
class SceneObserver(BlockObserver):
    """All that a driver needs in towns and on motorways: its route, signals, traffic and goal."""

    name = "scene"
    blocks: Blocks = (
        *("motion", "road", "route", "signals", "arrival"),
        *("ahead", "neighbours", "gaps", "conflicts", "people", "nearby"),
    )


class _Parts(Observer):
    """Several observers, whose observations make a `Dict`."""

    @property
    @abc.abstractmethod
    def observers(self) -> Mapping[str, Observer]:
        """By their keys."""

    @functools.cached_property
    def space(self) -> gymnasium.Space[Any]:
        """The `Dict` of its parts' spaces."""
        return gymnasium.spaces.Dict({key: each.space for key, each in self.observers.items()})

    @functools.cached_property
    def feature_names(self) -> Sequence[str]:
        """Those of its parts, each after its key."""
        parts = sorted(self.observers.items())
        return [f"{key}.{name}" for key, each in parts for name in each.feature_names]


@OBSERVERS.add
class DictObserver(_Parts, NativeObserver):
    """Several built-in observers, whose observations make a `Dict` with the keys of `parts`."""

    name = "dict"
    parts: dict[str, Any] = Field(min_length=1)

    @functools.cached_property
    def observers(self) -> Mapping[str, Any]:
        """The observer of each key."""
        return {key: make_observer(self.parts[key]) for key in sorted(self.parts)}

    @functools.cached_property
    def native(self) -> core.Observer:
        """Internal: the core's observer."""
        return core.Observer([each.native for each in self.observers.values()])

    @pydantic.field_validator("parts")
    @classmethod
    def _as_plain_data(cls, parts: dict[str, Any]) -> dict[str, Any]:
        """With their blocks, so that a later block changes no stored agent."""
        made = {key: make_named("observer", OBSERVERS, each, {}) for key, each in parts.items()}
        return {key: NamedConfig.to_dict(each) for key, each in made.items()}


class ObserverDict(_Parts):
    """Several observers, of which some are written in Python."""

    def __init__(self, observers: Mapping[str, Observer]) -> None:
        self._observers = observers

    @property
    def observers(self) -> Mapping[str, Observer]:
        return self._observers

    def observe(self, world: ObservedWorld) -> Any:
        return {key: each.observe(world) for key, each in self._observers.items()}


def features_of(observer: Observer, world: ObservedWorld) -> Features:
    """What any observer sees, flat. The built-in ones keep their bounds, so need no check."""
    if isinstance(observer, NativeObserver):
        return observer.native.observe(world.native)
    return checked_features(observer, world)


def make_observer(name: ObserverChoice = "frenet", /, **options: Any) -> Observer:
    """A built-in observer, by name or from its `to_dict()`. An Observer is returned as it is.

    A list of these gives one whose observations are a `Dict`, with their names or their classes'
    as keys. A mapping without a "name" does so with keys of your own.
    """
    if isinstance(name, Observer) and not options:
        return name
    if isinstance(name, list | tuple):
        parts = [*map(make_observer, name)]
        name = {getattr(each, "name", type(each).__name__): each for each in parts}
        if len(name) < len(parts):
            raise InputError("two observers have one name: give them as a mapping, with your keys")
    if isinstance(name, Mapping) and "name" not in name:
        observers = {key: make_observer(each) for key, each in name.items()}
        if not all(isinstance(each, NativeObserver) for each in observers.values()):
            return ObserverDict(observers)
        name = {"name": DictObserver.name, "parts": observers}
    return make_named("observer", OBSERVERS, name, options)
