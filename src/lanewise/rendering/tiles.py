"""A map's lanes cut into short tiles, to tell what lies beside, across and under each."""

import functools
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

SIDES = LEFT, RIGHT = 0, 1
HEADROOM = 2.5  # m of elevation from which lanes pass over each other, as in the core
_TILE_LENGTH = 1.0  # m
_MOST_TILES = 100_000  # on larger maps they get longer
_INSIDE, _OUTSIDE = 0.6, 0.3  # m from a border at which we look for other lanes
_CROSSING = np.cos(np.radians(25))  # lanes that meet at a flatter angle merely join
_LONGEST_IN_JUNCTION = 60.0  # m; a longer lane only passes through one


class Pairs(NamedTuple):
    """Tiles, each with a tile of another lane."""

    own: Indices
    other: Indices

    def where(self, chosen: Flags) -> "Pairs":
        return Pairs(self.own[chosen], self.other[chosen])


class Tiles:
    """Each array has a row for each tile, lane by lane and in the driving direction."""

    def __init__(self, map: Map) -> None:
        self.map = map
        length = max(_TILE_LENGTH, sum(lane.length for lane in map.lanes) / _MOST_TILES)
        cuts = [_cuts(lane, length) for lane in map.lanes]
        ends = np.concatenate([np.stack([each[:-1], each[1:]], axis=1) for each in cuts])
        self.lane = np.repeat(np.arange(len(cuts)), [len(each) - 1 for each in cuts])
        self.s = ends[:, :, 0]  # (n, 2): at the start and the end
        self.elevation = ends[:, :, 1].mean(axis=1)
        self.borders = np.stack([ends[:, :, 2:4], ends[:, :, 4:6]])  # (side, n, end, 2)
        self.center = self.borders.mean(axis=(0, 2))
        along = np.diff(self.borders.mean(axis=0), axis=1)[:, 0]
        self.direction = along / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
        self.outwards = self.direction[:, ::-1] * np.array([[(-1, 1)], [(1, -1)]])  # (side, n, 2)
        self.width = np.hypot(*np.diff(self.borders.mean(axis=2), axis=0)[0].T)
        rings = np.hstack([self.borders[LEFT], self.borders[RIGHT][:, ::-1]])
        self.polygons = np.asarray(shapely.polygons(rings))
        self.tree = shapely.STRtree(self.polygons)

        inside = [self._lanes_at(side, -np.minimum(_INSIDE, self.width / 2)) for side in SIDES]
        overlaps = Pairs(*np.hstack(inside))
        self.overlaps = self._on_one_level(overlaps)
        self.overpasses = overlaps.where(self.rise(overlaps) >= HEADROOM)
        # By side: the lanes that cover each border, and those that lie just beyond it.
        self.covering = [self._on_one_level(pairs) for pairs in inside]
        self.beside = [self._on_one_level(self._lanes_at(side, _OUTSIDE)) for side in SIDES]

    def __len__(self) -> int:
        return len(self.lane)

    def flags(self, indices: Indices) -> Flags:
        return np.bincount(indices, minlength=len(self)) > 0

    def at(self, lane: str, s: float) -> int:
        """The tile that lies `s` metres along the lane with this id."""
        first, end = np.searchsorted(self.lane, np.add(self.map.index_of(lane), (0, 1)))
        return int(first + np.searchsorted(self.s[first : end - 1, 1], s))

    def rise(self, pairs: Pairs) -> Floats:
        """Metres by which each tile lies above the other."""
        return np.asarray(self.elevation[pairs.own] - self.elevation[pairs.other])

    def alignment(self, pairs: Pairs) -> Floats:
        """The cosine of the angle between each tile and the other."""
        return np.asarray((self.direction[pairs.own] * self.direction[pairs.other]).sum(axis=1))

    @functools.cached_property
    def is_crossed(self) -> Flags:
        return self.flags(self.overlaps.own[np.abs(self.alignment(self.overlaps)) < _CROSSING])

    @functools.cached_property
    def in_junction(self) -> Flags:
        is_short = np.array([lane.length < _LONGEST_IN_JUNCTION for lane in self.map.lanes])
        on_crossed_lane = np.isin(self.lane, self.lane[self.is_crossed])
        return np.asarray(self.is_crossed | (on_crossed_lane & is_short[self.lane]))

    @functools.cached_property
    def is_solid(self) -> Flags:
        """(side, n): where a solid line forbids leaving the lane."""
        is_solid = np.zeros((len(SIDES), len(self)), dtype=bool)
        for lane in self.map.lanes:
            for side, stretches in zip(SIDES, (lane.solid_left, lane.solid_right), strict=True):
                for start, end in stretches:
                    is_solid[side, self.at(lane.id, start) : self.at(lane.id, end) + 1] = True
        return is_solid

    @functools.cached_property
    def mileage(self) -> Floats:
        """(n, 2): like `s`, but counting on from lane to lane, so that patterns go on unbroken."""
        lanes = self.map.lanes
        following = {id for lane in lanes for id in lane.successors}
        starts: dict[str, float] = {}
        # From the end: first the lanes that come from nowhere, then those of closed loops.
        pending = [(lane, 0.0) for lane in sorted(lanes, key=lambda each: each.id not in following)]
        while pending:
            lane, start = pending.pop()
            if lane.id not in starts:
                starts[lane.id] = start
                pending += [(self.map.lane(id), start + lane.length) for id in lane.successors]
        return np.asarray(self.s + np.array([starts[lane.id] for lane in lanes])[self.lane, None])

    def _lanes_at(self, side: int, metres: float | Floats) -> Pairs:
        """Other lanes' tiles that lie so many metres outside the middle of each tile's border."""
        probes = self.borders[side].mean(axis=1) + self.outwards[side] * np.reshape(metres, (-1, 1))
        pairs = Pairs(*self.tree.query(shapely.points(probes), "intersects"))
        return pairs.where(self.lane[pairs.own] != self.lane[pairs.other])

    def _on_one_level(self, pairs: Pairs) -> Pairs:
        return pairs.where(np.abs(self.rise(pairs)) < HEADROOM)


def _cuts(lane: Lane, length: float) -> Floats:
    """(n, 6): s, elevation and the points of both borders, at most `length` metres apart."""
    s = np.linspace(0, lane.length, int(np.ceil(lane.length / length)) + 1)
    columns = np.column_stack([lane.elevation, lane.left_border, lane.right_border])
    return np.column_stack([s, *(np.interp(s, lane.distances, each) for each in columns.T)])
