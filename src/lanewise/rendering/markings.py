"""The lines painted on a road. They follow from the lanes' shapes and links, not from the file."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from shapely import MultiLineString
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.rendering.tiles import LEFT, RIGHT, SIDES, Flags, Indices, Tiles

DASH, DASH_PERIOD = 2.5, 6.0  # m
_FIRST_DASH = 1.0  # m from the start of a road
_PARALLEL = 0.9  # the cosine of the angle up to which lanes run alongside
_NARROWEST = 0.35  # m; a narrower lane leaves the line to its neighbour
_TOLERANCE = 0.01  # m
_GIVE_WAY_BLOCKS = np.linspace(0.06, 0.94, 8).reshape(-1, 2, 1)  # shares of the lane's width


class Markings(NamedTuple):
    dashes: BaseGeometry  # between neighbours
    center_lines: BaseGeometry  # between opposing lanes
    give_way_lines: BaseGeometry


def markings_of(tiles: Tiles, chosen: Flags) -> Markings:
    has_left = np.array([lane.left is not None for lane in tiles.map.lanes])[tiles.lane]
    dashed = chosen & has_left & _runs_alongside(tiles, LEFT, direction=1)
    opposed = [chosen & _runs_alongside(tiles, side, direction=-1) for side in SIDES]
    return Markings(
        MultiLineString([dash for run in _runs(tiles, dashed) for dash in _dashes(tiles, run)]),
        _along_borders(tiles, opposed),
        MultiLineString(list(_give_way_blocks(tiles, chosen))),
    )


def outer_borders(tiles: Tiles, chosen: Flags) -> BaseGeometry:
    """The borders with no lane beyond them."""
    return _along_borders(tiles, [chosen & ~tiles.flags(pairs.own) for pairs in tiles.beside])


def _runs_alongside(tiles: Tiles, side: int, direction: int) -> Flags:
    """Where a border divides its lane from one that goes with (1) or against it (-1)."""
    beside = tiles.beside[side]
    fits = (direction * tiles.alignment(beside) > _PARALLEL) & ~tiles.in_junction[beside.other]
    is_crowded = tiles.flags(beside.own[~fits]) | tiles.flags(tiles.covering[side].own)
    is_clear = ~is_crowded & ~tiles.in_junction & (tiles.width > _NARROWEST)
    return np.asarray(tiles.flags(beside.own) & is_clear)


def _runs(tiles: Tiles, chosen: Flags) -> list[Indices]:
    """The chosen tiles, in unbroken rows along one lane each."""
    indices = np.flatnonzero(chosen)
    breaks = np.flatnonzero((np.diff(indices) > 1) | (np.diff(tiles.lane[indices]) > 0))
    return np.split(indices, breaks + 1) if len(indices) else []


def _joined(ends: Floats) -> Floats:
    """(n + 1, ...): the values along a run, from each tile's two (n, 2, ...)."""
    return np.concatenate([ends[:, 0], ends[-1:, 1]])


def _along_borders(tiles: Tiles, chosen_by_side: list[Flags]) -> BaseGeometry:
    lines = [
        _joined(borders[run])
        for borders, chosen in zip(tiles.borders, chosen_by_side, strict=True)
        for run in _runs(tiles, chosen)
    ]
    return MultiLineString(lines).simplify(_TOLERANCE, preserve_topology=False)


def _dashes(tiles: Tiles, run: Indices) -> Floats:
    """(n, 2, 2): their ends. One that is cut off with the lane goes on in the next."""
    along, border = _joined(tiles.mileage[run]) - _FIRST_DASH, _joined(tiles.borders[LEFT][run])
    starts = np.arange(along[0] // DASH_PERIOD * DASH_PERIOD, along[-1], DASH_PERIOD)
    ends = (starts[:, None] + (0, DASH))[starts + DASH > along[0]]
    return np.stack([np.interp(ends, along, axis) for axis in border.T], axis=-1)


def _give_way_blocks(tiles: Tiles, chosen: Flags) -> Iterator[Floats]:
    """Across each lane after which every way meets a lane of higher priority."""
    map, overlaps = tiles.map, tiles.overlaps
    priority = np.array([lane.priority for lane in map.lanes])[tiles.lane]
    outranked = np.unique(overlaps.own[priority[overlaps.own] < priority[overlaps.other]])
    first_outranked = {map.lanes[tiles.lane[tile]].id: tile for tile in outranked[::-1]}
    last_tiles = np.cumsum(np.bincount(tiles.lane)) - 1
    is_shared = tiles.flags(overlaps.own)
    for lane, last in zip(map.lanes, last_tiles, strict=True):
        ways = lane.successors
        if ways and chosen[last] and not is_shared[last] and first_outranked.keys() >= set(ways):
            # Where the ways part, one line for all; a single way has it as late as can be.
            tile, end = (last, 1) if len(ways) > 1 else (first_outranked[ways[0]], 0)
            left, right = tiles.borders[LEFT, tile, end], tiles.borders[RIGHT, tile, end]
            yield from left + _GIVE_WAY_BLOCKS * (right - left)
