"""Checking a map's signals against its lanes, and filling in what they leave open."""

import collections
import dataclasses
import math
from collections.abc import Mapping, Sequence

import numpy as np

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.maps.lane import Lane
from lanewise.maps.signal_plans import with_plans
from lanewise.maps.signals import (
    LIGHT_STATES,
    STOP_KINDS,
    Crosswalk,
    Signals,
    StopLine,
    TrafficLight,
)

FURTHEST_CROSSWALK = 200_000.0  # m from a lane; no map is as large
_ROUNDING = 1e-3  # m by which a line may lie past its lane's end


def completed(signals: Signals, lanes: Mapping[str, Lane]) -> Signals:
    """The same signals, in which each line has its point, and each light a cycle."""
    _check_types(signals)
    _check_places(signals.crosswalks, lanes)
    lines = [_placed(line, lanes) for line in signals.stop_lines]
    for id, uses in collections.Counter(light.id for light in signals.lights).items():
        if uses > 1:
            raise InputError(f"{uses} lights have the id {id!r}")
    lights = {light.id: light for light in signals.lights}
    governed: list[StopLine | Crosswalk] = [*signals.stop_lines, *signals.crosswalks]
    for each in governed:
        if each.light is not None and each.light not in lights:
            raise InputError(f"{each} names the light {each.light!r}, which the map lacks")
    for index, line in enumerate(lines):
        if line.kind == "light" and line.light is None:
            id = f"{line.lane}>{line.toward}" if line.toward else line.lane
            lights.setdefault(id, TrafficLight(id))
            lines[index] = dataclasses.replace(line, light=id)
    planned = with_plans(Signals(lines, signals.crosswalks, [*lights.values()]), lanes)
    return Signals(tuple(planned.stop_lines), tuple(planned.crosswalks), tuple(planned.lights))


def describe(signals: Signals, lane_indices: Mapping[str, int]) -> core.SignalDescription:
    """Completed signals, as the core takes them."""
    lights: dict[str | None, int] = {light.id: k for k, light in enumerate(signals.lights)}
    return core.SignalDescription(
        [
            (
                lane_indices[line.lane],
                line.s,
                STOP_KINDS.index(line.kind),
                -1 if line.toward is None else lane_indices[line.toward],
                lights.get(line.light, -1),
            )
            for line in signals.stop_lines
        ],
        [
            (each.start, each.end, each.width, lights.get(each.light, -1))
            for each in signals.crosswalks
        ],
        [
            ([(LIGHT_STATES.index(state), seconds) for state, seconds in each.cycle], each.offset)
            for each in signals.lights
        ],
    )


def _check_types(signals: Signals) -> None:
    types = StopLine, Crosswalk, TrafficLight
    for field, group, type in zip(Signals._fields, signals, types, strict=True):
        for wrong in (each for each in group if not isinstance(each, type)):
            raise InputError(f"{field} must hold {type.__name__} objects, not {wrong!r:.80}")


def _check_places(crosswalks: Sequence[Crosswalk], lanes: Mapping[str, Lane]) -> None:
    somewhere = next(iter(lanes.values())).center[0]
    for each in crosswalks:
        if math.dist(each.start, somewhere) > FURTHEST_CROSSWALK:
            raise InputError(f"the crosswalk from {each.start} lies far from all lanes")


def _placed(line: StopLine, lanes: Mapping[str, Lane]) -> StopLine:
    if (lane := lanes.get(line.lane)) is None:
        raise InputError(f"a stop line lies on lane {line.lane!r}, which the map lacks")
    name = f"stop line on lane {line.lane!r}"
    if not 0 <= line.s <= lane.length + _ROUNDING:
        raise InputError(f"{name}: s must be from 0 to {lane.length:g} m, not {line.s:g}")
    if line.toward is not None and line.toward not in lane.successors:
        raise InputError(f"{name}: toward must be one of its successors, not {line.toward!r}")
    x, y = (float(np.interp(line.s, lane.distances, axis)) for axis in lane.center.T)
    return dataclasses.replace(line, point=(x, y))
