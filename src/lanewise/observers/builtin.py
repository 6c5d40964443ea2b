"""The observers that run in the core. Each is a list of the core's blocks of features."""

import abc
import functools
from typing import Annotated, Any, Self

import gymnasium
import numpy as np
import pydantic
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from lanewise.common.checks import check_known
from lanewise.common.config import BuildingConfig, Registry
from lanewise.common.native import core
from lanewise.observers.graph import graph_parts
from lanewise.observers.observer import Observer
from lanewise.observers.shapes import structured
from lanewise.world.world import ObservedWorld

Metres = Annotated[float, Field(gt=0, le=200)]
Blocks = Annotated[tuple[str, ...], Field(min_length=1)]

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
        *("ahead", "neighbours", "gaps", "conflicts", "people", "nearby", "path"),
    )
