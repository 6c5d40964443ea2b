"""The paint on a road. It follows from the map's lanes and signals, not from its file's paint."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import MultiLineString
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.maps.signals import Crosswalk
from lanewise.rendering.stop_bars import StopBar
from lanewise.rendering.tiles import LEFT, RIGHT, SIDES, Flags, Indices, Pairs, Tiles

DASH, CENTER_DASH, DASH_PERIOD = 2.5, 4.0, 6.0  # m
STRIPE = 0.5  # m wide, in a crosswalk; as much lies between two
_FIRST_DASH = 1.0  # m from the start of a road
_DOUBLE_LINE = 0.42  # m from one of its lines to the other
_SHORTEST_DOUBLE_LINE = 9.0  # m; the lanes differ for less wherever a new lane opens between them
_PARALLEL = 0.9  # the cosine of the angle up to which lanes run alongside
_NARROWEST = 0.35  # m; a narrower lane leaves the line to its neighbour
_TOLERANCE = 0.01  # m
_GIVE_WAY_BLOCKS = np.linspace(0.06, 0.94, 8).reshape(-1, 2, 1)  # shares of the lane's width
_SAME_JUNCTION = 20.0  # m within which a stop line takes the place of give-way blocks


class Markings(NamedTuple):
    lane_lines: BaseGeometry  # between neighbours
    center_lines: BaseGeometry  # between opposing lanes
    blocks: BaseGeometry  # across lanes, where vehicles stop or give way
    stripes: BaseGeometry  # of crosswalks


def markings_of(tiles: Tiles, bars: Sequence[StopBar], chosen: Flags) -> Markings:
    map = tiles.map
    crosswalks = np.array([each.polygon for each in map.crosswalks], dtype=object)
    crosswalk, crossed = tiles.tree.query(crosswalks, "intersects")
    lined = chosen & ~tiles.flags(crossed)
    stripes = [_stripes(map.crosswalks[k]) for k in np.unique(crosswalk[chosen[crossed]])]
    return Markings(
        MultiLineString(list(_lane_lines(tiles, lined))),
        MultiLineString(list(_center_lines(tiles, lined))),
        MultiLineString([*_give_way_blocks(tiles, bars, chosen), *_stop_blocks(bars, chosen)]),
        _on_road(tiles, [stripe for each in stripes for stripe in each]),
    )


def outer_borders(tiles: Tiles, chosen: Flags) -> BaseGeometry:
    """The borders with no lane beyond them."""
    is_outer = [chosen & ~tiles.flags(pairs.own) for pairs in tiles.beside]
    lines = [_solid(tiles, tiles.borders[side], is_outer[side]) for side in SIDES]
    return MultiLineString([line for each in lines for line in each])


def _lane_lines(tiles: Tiles, chosen: Flags) -> Iterator[Floats]:
    """Each is painted by the lane on its right."""
    has_left = np.array([lane.left is not None for lane in tiles.map.lanes])[tiles.lane]
    divided = chosen & has_left & _runs_alongside(tiles, LEFT, direction=1)
    beyond = _is_solid_beyond(tiles, tiles.beside[LEFT], RIGHT)
    return _dividing_lines(tiles, LEFT, divided, beyond, DASH)


def _center_lines(tiles: Tiles, chosen: Flags) -> Iterator[Floats]:
    """A map with no signal and no solid line does not say where to pass, and gets solid ones."""
    map = tiles.map
    is_regulated = bool(map.stop_lines or map.crosswalks or tiles.is_solid.any())
    for side, beside in enumerate(tiles.beside):
        opposed = chosen & _runs_alongside(tiles, side, direction=-1)
        if not is_regulated:
            yield from _solid(tiles, tiles.borders[side], opposed)
            continue
        # Only one of the lanes paints it, since dashes from both would fill each other's gaps.
        paints = tiles.flags(beside.own[(beside.own < beside.other) | ~opposed[beside.other]])
        beyond = _is_solid_beyond(tiles, beside, side)
        yield from _dividing_lines(tiles, side, opposed & paints, beyond, CENTER_DASH)


def _is_solid_beyond(tiles: Tiles, beside: Pairs, side: int) -> Flags:
    """Where the lane beside a tile has a solid line on its own `side`."""
    return tiles.flags(beside.own[tiles.is_solid[side, beside.other]])


def _dividing_lines(
    tiles: Tiles, side: int, chosen: Flags, is_solid_beyond: Flags, dash: float
) -> Iterator[Floats]:
    """Where only one lane may cross, the dashes have a solid line on the other lane's side."""
    border, aside = tiles.borders[side], _DOUBLE_LINE * tiles.outwards[side, :, None]
    is_solid = tiles.is_solid[side]
    is_double = np.zeros_like(chosen)
    for run in _runs(tiles, chosen & (is_solid != is_solid_beyond)):
        is_double[run] = np.ptp(tiles.s[run]) > _SHORTEST_DOUBLE_LINE
    is_unbroken = (is_solid | is_solid_beyond) & ~is_double
    yield from _solid(tiles, border, chosen & is_unbroken)
    yield from _solid(tiles, border - aside, is_double & is_solid)
    yield from _solid(tiles, border + aside, is_double & is_solid_beyond)
    for run in _runs(tiles, chosen & ~is_unbroken):
        yield from _dashes(_joined(border[run]), _joined(tiles.mileage[run]), dash)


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


def _solid(tiles: Tiles, ends: Floats, chosen: Flags) -> list[Floats]:
    """Lines along the chosen tiles, through each one's two `ends` (n, 2, 2)."""
    lines = MultiLineString([_joined(ends[run]) for run in _runs(tiles, chosen)])
    simple = shapely.get_parts(lines.simplify(_TOLERANCE, preserve_topology=False))
    return [shapely.get_coordinates(line) for line in simple if not line.is_empty]


def _dashes(line: Floats, mileage: Floats, dash: float) -> Floats:
    """(n, 2, 2): their ends. One that is cut off with the lane goes on in the next."""
    along = mileage - _FIRST_DASH
    starts = np.arange(along[0] // DASH_PERIOD * DASH_PERIOD, along[-1], DASH_PERIOD)
    ends = (starts[:, None] + (0, dash))[starts + dash > along[0]]
    return np.stack([np.interp(ends, along, axis) for axis in line.T], axis=-1)


def _stripes(crosswalk: Crosswalk) -> Floats:
    """(n, 2, 2): their ends."""
    start, way = np.array(crosswalk.start), np.subtract(crosswalk.end, crosswalk.start)
    count = max(round(crosswalk.length / (2 * STRIPE)), 1)
    middles = start + np.outer((np.arange(count) + 0.5) / count, way)
    half = way[::-1] * (-1, 1) * crosswalk.width / (2 * crosswalk.length)
    return np.stack([middles - half, middles + half], axis=1)


def _on_road(tiles: Tiles, lines: list[Floats]) -> BaseGeometry:
    """Those of which a part is on a lane, and not on an island or the pavement."""
    parts = shapely.get_parts(MultiLineString(lines))
    return MultiLineString(list(parts[np.unique(tiles.tree.query(parts, "intersects")[0])]))


def _stop_blocks(bars: Sequence[StopBar], chosen: Flags) -> Iterator[Floats]:
    """An unbroken line at a stop sign, and a row of blocks at a yield sign."""
    for bar in bars:
        right, left = bar.to_map([(0, bar.right), (0, bar.left)])
        if chosen[bar.tile] and bar.line.kind == "stop":
            yield np.array([left, right])
        elif chosen[bar.tile] and bar.line.kind == "yield":
            count = max(round((bar.left - bar.right) / 0.85), 1)
            shares = (np.arange(count)[:, None] + (0.2, 0.8)) / count
            yield from left + shares[..., None] * (right - left)


def _give_way_blocks(tiles: Tiles, bars: Sequence[StopBar], chosen: Flags) -> Iterator[Floats]:
    """Across each lane without a stop line after which every way meets one of higher priority."""
    map, overlaps = tiles.map, tiles.overlaps
    priority = np.array([lane.priority for lane in map.lanes])[tiles.lane]
    outranked = np.unique(overlaps.own[priority[overlaps.own] < priority[overlaps.other]])
    first_outranked = {map.lanes[tiles.lane[tile]].id: tile for tile in outranked[::-1]}
    last_tiles = np.cumsum(np.bincount(tiles.lane)) - 1
    is_shared = tiles.flags(overlaps.own)
    lines = shapely.STRtree([shapely.Point(bar.line.point) for bar in bars])
    for lane, last in zip(map.lanes, last_tiles, strict=True):
        ways = lane.successors
        if ways and chosen[last] and not is_shared[last] and first_outranked.keys() >= set(ways):
            # Where the ways part, one line for all; a single way has it as late as can be.
            tile, end = (last, 1) if len(ways) > 1 else (first_outranked[ways[0]], 0)
            near = lines.query(tiles.polygons[tile], "dwithin", _SAME_JUNCTION)
            if any(bars[k].axes[0] @ tiles.direction[last] > _PARALLEL for k in near):
                continue
            left, right = tiles.borders[LEFT, tile, end], tiles.borders[RIGHT, tile, end]
            yield from left + _GIVE_WAY_BLOCKS * (right - left)
