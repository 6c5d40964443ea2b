"""Timings for the lights that come without any.

Each approach to a junction gets green in turn, together with all others whose paths it never meets.
"""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.maps.junction_paths import JUNCTION_SIZE, area_along, direction_at, paths_from
from lanewise.maps.lane import Lane
from lanewise.maps.signals import LightState, Phase, Signals, StopLine, TrafficLight

_ABREAST = 15.0, math.cos(math.radians(35))  # m apart at most, and the cosine between them at least
_GREEN_TIME = 48  # s of a cycle
_SHORTEST_GREEN, _USUAL_GREENS = 6, (10, 25)  # s of one phase
_SHORTEST_CYCLE, _LONGEST_CYCLE = 40, 120  # s, unless there are too many phases
_WALK_TIME = 7.0  # s of green for people alone
_CLEARING_SPEED, _WALKING_SPEED = 10.0, 1.2  # m/s
_REACTION, _BRAKING = 1.0, 3.0  # s and m/s², from which yellow follows


@dataclasses.dataclass(eq=False)
class _Group:
    """Lights that are green together."""

    lights: set[str]
    area: BaseGeometry  # that its traffic covers in the junction
    state: LightState = "green"
    yellow: float = 0.0  # s; people have none
    clearance: float = 0.0  # s until the last one to enter has left

    def green(self, for_vehicles: float) -> float:
        return for_vehicles if self.yellow else _WALK_TIME


def with_plans(signals: Signals, lanes: Mapping[str, Lane]) -> Signals:
    """The same signals, with a cycle for every light, and a light for each crosswalk among them."""
    lights = {light.id: light for light in signals.lights}
    if all(light.cycle for light in signals.lights):
        return signals
    untimed = {id for id, light in lights.items() if not light.cycle}
    groups = _vehicle_groups(signals.stop_lines, untimed, lanes)
    planned = {id for group in groups for id in group.lights}
    areas = shapely.STRtree([group.area for group in groups])
    crosswalks = list(signals.crosswalks)
    walks: dict[str, _Group] = {}
    for index, each in enumerate(crosswalks):
        if each.light is None and len(areas.query(each.polygon, "intersects")):
            each = crosswalks[index] = dataclasses.replace(each, light=f"crosswalk {index}")
        if each.light is not None and each.light not in planned | (lights.keys() - untimed):
            group = walks.setdefault(each.light, _Group({each.light}, each.polygon))
            group.area = group.area.union(each.polygon)
            group.clearance = max(group.clearance, each.length / _WALKING_SPEED)
    lights |= {id: TrafficLight(id, [("off", 1.0)]) for id in untimed}  # if it governs nothing
    groups += walks.values()
    rivals = _rivals(groups)
    for junction in _connected(len(groups), ((a, b) for a in rivals for b in rivals[a])):
        for index, cycle in _cycles(junction, groups, rivals):
            lights |= {id: TrafficLight(id, cycle) for id in sorted(groups[index].lights)}
    return Signals(signals.stop_lines, crosswalks, [*lights.values()])


def _vehicle_groups(
    all_lines: Sequence[StopLine], untimed: set[str], lanes: Mapping[str, Lane]
) -> list[_Group]:
    """The lines of one approach make a group, and so do those of one light."""
    lines = [line for line in all_lines if line.light in untimed]
    if not lines:
        return []
    paths = paths_from(lines, all_lines, lanes)
    headings = [direction_at(line, lanes) for line in lines]
    points = shapely.points([line.point for line in lines])
    near = shapely.STRtree(points).query(points, "dwithin", _ABREAST[0]).T.tolist()
    abreast = [(a, b) for a, b in near if (headings[a] / headings[b]).real > _ABREAST[1]]
    firsts: dict[str | None, int] = {}
    alike = [(index, firsts.setdefault(line.light, index)) for index, line in enumerate(lines)]
    timed = [line for line in all_lines if line.light and line.light not in untimed]
    unplanned = shapely.STRtree([area_along(each) for each in paths_from(timed, all_lines, lanes)])
    groups = []
    for members in _connected(len(lines), abreast + alike):
        own = [path for index in members for path in paths[index]]
        speed = max(lanes[lines[index].lane].speed_limit for index in members)
        is_one_approach = all(
            (headings[members[0]] / headings[k]).real > _ABREAST[1] for k in members
        )
        area = area_along(own)
        is_alone = is_one_approach and not len(unplanned.query(area, "intersects"))
        groups.append(
            _Group(
                {str(lines[index].light) for index in members},
                area,
                "green" if is_alone else "green-yield",
                yellow=min(max(math.ceil(_REACTION + speed / (2 * _BRAKING) - 0.5), 3), 6),
                clearance=min(max(path.length for path in own), 2 * JUNCTION_SIZE)
                / _CLEARING_SPEED,
            )
        )
    return groups


def _rivals(groups: Sequence[_Group]) -> dict[int, set[int]]:
    """For each group, those that may not be green with it. People do not hinder one another."""
    areas = [group.area for group in groups]
    rivals: dict[int, set[int]] = {index: set() for index in range(len(groups))}
    if groups:
        for a, b in shapely.STRtree(areas).query(areas, "intersects").T.tolist():
            if a != b and (groups[a].yellow or groups[b].yellow):
                rivals[a].add(b)
    return rivals


def _connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The numbers below `count`, in the sets that the pairs join."""
    sets = [[index] for index in range(count)]
    for a, b in pairs:
        if sets[a] is not sets[b]:
            sets[a] += sets[b]
            for index in sets[b]:
                sets[index] = sets[a]
    return [sorted(each) for index, each in enumerate(sets) if each[0] == index]


def _cycles(
    junction: Sequence[int], groups: Sequence[_Group], rivals: Mapping[int, set[int]]
) -> Iterator[tuple[int, list[Phase]]]:
    """Each group's cycle, by its index."""
    phases: list[list[int]] = []
    for index in junction:
        free = next((phase for phase in phases if rivals[index].isdisjoint(phase)), None)
        free.append(index) if free else phases.append([index])
    usual = int(np.clip(_GREEN_TIME // len(phases), *_USUAL_GREENS))
    for green in range(usual, _SHORTEST_GREEN - 1, -1):
        lengths = [_length([groups[index] for index in phase], green) for phase in phases]
        if sum(lengths) <= _LONGEST_CYCLE:
            break
    total = max(sum(lengths), _SHORTEST_CYCLE)
    for number, phase in enumerate(phases):
        for index in phase:
            group, start = groups[index], sum(lengths[:number])
            seconds = group.green(green)
            rest = total - start - seconds - group.yellow
            cycle: list[Phase] = [
                ("red", start),
                (group.state, seconds),
                ("yellow", group.yellow),
                ("red", rest),
            ]
            yield index, [each for each in cycle if each[1] > 0]


def _length(phase: Sequence[_Group], green: float) -> int:
    """Its seconds, until all its traffic has left."""
    return math.ceil(max(each.green(green) + each.yellow + each.clearance for each in phase))
