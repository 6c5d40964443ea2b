"""The repairs in their order. Each names what it changed in the file's warning."""

import math
from collections.abc import Iterator, Mapping, Sequence

from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE, WIDEST_LANE, Lane
from lanewise.maps.light_cycles import with_yielding
from lanewise.maps.map import Map, check_size
from lanewise.maps.neighbours import misplaced_neighbours
from lanewise.maps.raw_lanes import RawLane, check_lane_count
from lanewise.maps.repair.bridges import find_bridges
from lanewise.maps.repair.links import close_gaps, drivable_links
from lanewise.maps.repair.shapes import Shape, untangled_shapes
from lanewise.maps.repair.smoothing import smooth
from lanewise.maps.repair.stop_lines import SignalKeeper
from lanewise.maps.repair.turnarounds import without_turnarounds
from lanewise.maps.sharing import shared_map
from lanewise.maps.signals import NO_SIGNALS, Signals
from lanewise.maps.surface import surface_of

_NARROWEST_LANE = 0.01  # m at its widest


def build_map(
    raw_lanes: Sequence[RawLane],
    omissions: Omissions,
    signals: Signals = NO_SIGNALS,
    *,
    is_surveyed: bool = False,
    has_one_green: bool = False,
    paved: Sequence[BaseGeometry] = (),
) -> Map:
    """The map of what can be driven of these lanes, which it changes on the way.

    A stop line's `s` counts along its raw lane, and is cut to that lane's length. Surveyed borders
    are real kerbs and markings, so they are not smoothed. If a format has only one green, the
    lanes decide which lights must give way. What is `paved` is road too, beside the lanes.
    """
    check_lane_count(len(raw_lanes))
    keeper = SignalKeeper(signals, raw_lanes)
    shapes = untangled_shapes(raw_lanes)
    lanes = _usable(without_turnarounds(raw_lanes, shapes, omissions), shapes, omissions)
    check_size([(raw.left_border + raw.right_border) / 2 for raw in lanes])
    lanes = close_gaps(lanes, shapes, omissions)
    if not is_surveyed:
        smooth(lanes, omissions)
        lanes = _usable(lanes, untangled_shapes(lanes), omissions)  # a tiny one may be gone now
    _drop_misplaced_neighbours(lanes, omissions)
    finished, signals = {lane.id: lane for lane in _finished(lanes)}, keeper.on(lanes, omissions)
    if has_one_green:
        signals = with_yielding(signals, finished)
    surface = surface_of([*finished.values()], paved) if paved else None
    map = shared_map(finished.values(), signals, surface, may_widen=True)
    for lane in map.widened_lanes():
        omissions.add("kerbs that a car cannot clear, now moved back", lane.id)
    return map


def _usable(
    raw_lanes: Sequence[RawLane], shapes: Mapping[str, Shape], omissions: Omissions
) -> list[RawLane]:
    """The lanes that have a surface, linked to no others."""
    short = {id for id, shape in shapes.items() if shape.length < SHORTEST_LANE * 1.001}
    kept = {}
    for raw in raw_lanes:
        shape = shapes[raw.id]
        if raw.id in short or shape.width < _NARROWEST_LANE:
            continue
        if fault := _fault(raw, shape):
            with omissions.skipping("lanes"):
                raise InputError(f"{raw.id!r} {fault}")
        else:
            kept[raw.id] = shape
    check_lane_count(len(kept))
    by_id = {raw.id: raw for raw in raw_lanes}
    lanes = [raw for raw in raw_lanes if raw.id in kept]
    for raw in lanes:
        raw.successors, raw.guesses = drivable_links(raw, by_id, kept, short, omissions), ()
        raw.left, raw.right = (
            id if id in kept and id != raw.id else None for id in (raw.left, raw.right)
        )
    return lanes


def _fault(raw: RawLane, shape: Shape) -> str | None:
    if shape.area <= 0:
        return "has its left border on its right"
    if shape.width > WIDEST_LANE:
        return f"is wider than {WIDEST_LANE:g} m"
    return None if 0 < raw.speed_limit < math.inf else "has no speed limit above 0"


def _drop_misplaced_neighbours(lanes: Sequence[RawLane], omissions: Omissions) -> None:
    for index, side, fault in misplaced_neighbours(lanes):
        raw = lanes[index]
        omissions.add(f"any neighbour that {fault}", f"{getattr(raw, side)} {side} of {raw.id}")
        setattr(raw, side, None)


def _finished(lanes: Sequence[RawLane]) -> Iterator[Lane]:
    bridges = find_bridges(lanes)
    for raw in lanes:
        yield Lane(
            raw.id,
            raw.left_border,
            raw.right_border,
            speed_limit=raw.speed_limit,
            successors=raw.successors,
            left=raw.left,
            right=raw.right,
            priority=raw.priority,
            elevation=raw.elevation,
            separated_from=bridges.get(raw.id, ()),
            solid_left=raw.solid_left,
            solid_right=raw.solid_right,
        )
