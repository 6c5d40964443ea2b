"""highway-env's road network as a map, and its routes as goals. Its y points to the right."""

import cmath
import collections
import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.maps.goal import Goal
from lanewise.maps.lane import distances_along, left_normals
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import WIDEST_GAP, RawLane
from lanewise.maps.repair.building import build_map

MIRROR = np.array([1, -1])
_SPACING = 0.5  # m between the points of a lane that bends
_SPEED_LIMIT = 20.0  # m/s, highway-env's default, for a lane without one
_GOAL_LENGTH = 30.0  # m at the end of a route
_CORNER, _U_TURN = 0.5, 2.7  # rad at a joint
_CUT = 3.0  # m

Road = tuple[Any, Any]  # the nodes at which some lanes start and end


@dataclasses.dataclass(frozen=True)
class _Lane:
    """It can be hashed, since most resets build the same road again."""

    road: Road
    number: int
    points: tuple[tuple[float, float], ...]
    widths: tuple[float, ...]
    speed_limit: float
    priority: int

    @property
    def id(self) -> str:
        return "/".join(map(str, (*self.road, self.number)))

    @functools.cached_property
    def center(self) -> Floats:
        return np.array(self.points)

    @functools.cached_property
    def normals(self) -> Floats:
        return left_normals(self.center)

    def gap_to(self, following: "_Lane") -> float:
        return math.dist(self.points[-1], following.points[0])

    def angle_to(self, following: "_Lane") -> float:
        return _angle_between(self.normals[-1], following.normals[0])

    @property
    def turn(self) -> float:
        return _angle_between(self.normals[0], self.normals[-1])


def _angle_between(one: Floats, other: Floats) -> float:
    return abs(cmath.phase(complex(*one) / complex(*other)))


class Roads:
    """A network's map, in which a lane's id is its index, as "a/b/0"."""

    def __init__(self, lanes: Sequence[_Lane]) -> None:
        self._lanes: dict[Road, list[_Lane]] = collections.defaultdict(list)
        for lane in lanes:
            self._lanes[lane.road].append(lane)
        raw_lanes = {lane: self._raw_lane(lane) for lane in lanes}
        for lane in lanes:
            self._open_corners(lane, raw_lanes)
        self.map: Map = build_map([*raw_lanes.values()], Omissions())
        self._ids = {lane.id for lane in self.map.lanes}
        self._goals: dict[tuple[tuple[Road, ...], bool], Goal | None] = {}

    def goal(self, route: Sequence[Road], road: Road) -> Goal | None:
        """For a vehicle on `road`: the end of its route, or of the part before a road comes again.

        The way there keeps to the route, unless the vehicle has left it.
        """
        count = next((k for k, each in enumerate(route) if each in route[:k]), len(route))
        key = tuple(route[:count]), road in route or road[1] == route[0][0]
        if key not in self._goals:
            self._goals[key] = self._goal_along(*key)
        return self._goals[key]

    def _goal_along(self, route: Sequence[Road], keeps_to_it: bool) -> Goal | None:
        last = [self.map.lane(id) for id in self._ids_on(route[-1:])]
        ends = {lane.id: (max(lane.length - _GOAL_LENGTH, 0), lane.length) for lane in last}
        # highway-env drops a road from the route before the rear axle has left it.
        via = self._ids_on([*route, *(road for road in self._lanes if road[1] == route[0][0])])
        # The lanes that close gaps belong to no road.
        added = self._ids.difference(self._ids_on([*self._lanes]))
        return (
            Goal(self.map, ends, via=[*via, *sorted(added)] if keeps_to_it else ())
            if ends
            else None
        )

    def _ids_on(self, roads: Sequence[Road]) -> list[str]:
        ids = (lane.id for road in roads for lane in self._lanes.get(road, ()))
        return [id for id in ids if id in self._ids]

    def _raw_lane(self, lane: _Lane) -> RawLane:
        half = lane.normals * np.array(lane.widths)[:, None] / 2
        raw = RawLane(lane.id, lane.center + half, lane.center - half, lane.speed_limit)
        raw.priority, raw.successors = lane.priority, [each.id for each in self._after(lane)]
        for other in self._lanes[lane.road]:
            if abs(other.number - lane.number) == 1:
                is_left = lane.normals[0] @ (other.center[0] - lane.center[0]) > 0
                setattr(raw, "left" if is_left else "right", other.id)
        return raw

    def _after(self, lane: _Lane) -> list[_Lane]:
        """The straightest is first, since a vehicle whose route is unknown is expected there."""
        roads = (lanes for (start, _), lanes in self._lanes.items() if start == lane.road[1])
        onward = [other for lanes in roads for other in lanes if self._leads_to(lane, other)]
        return sorted(onward, key=lambda other: lane.angle_to(other) + other.turn)

    def _leads_to(self, lane: _Lane, other: _Lane) -> bool:
        """Whether highway-env's drivers go on so, and it is neither a U-turn nor a lane change."""
        if lane.angle_to(other) > _U_TURN:
            return False
        if lane.gap_to(other) < WIDEST_GAP:
            return True
        own, its = self._lanes[lane.road], self._lanes[other.road]
        if len(own) == len(its):
            return lane.number == other.number
        is_nearest = lane is min(own, key=lambda each: each.gap_to(other))
        aside = abs(other.normals[0] @ (lane.center[-1] - other.center[0]))
        return other is min(its, key=lane.gap_to) and (is_nearest or aside < other.widths[0] / 2)

    def _open_corners(self, lane: _Lane, raw_lanes: dict[_Lane, RawLane]) -> None:
        """Cut a side road back where it meets another at an angle, so that a curve joins them."""
        onward = self._after(lane)
        for other in onward:
            if lane.angle_to(other) < _CORNER or lane.gap_to(other) >= WIDEST_GAP:
                continue
            if len(onward) > 1:
                raw_lanes[other].set_rows(_cut_back(raw_lanes[other].rows()))
                continue
            raw = raw_lanes[lane]
            raw.set_rows(_cut_back(raw.rows()[::-1])[::-1])
            # Among equals the straighter road goes first, which the curve would hide.
            raw.priority -= lane.priority == other.priority


def _cut_back(rows: Floats) -> Floats:
    """A raw lane's rows without their first metres."""
    along = distances_along(rows[:, :2])
    cut = min(_CUT, along[-1] / 4)
    return np.vstack([[np.interp(cut, along, column) for column in rows.T], rows[along > cut]])


def roads_of(network: Any) -> Roads:
    return _cached_roads(tuple(_lanes_of(network)))


_cached_roads = functools.lru_cache(maxsize=4)(Roads)


def _lanes_of(network: Any) -> Iterator[_Lane]:
    for index, lane in network.lanes_dict().items():
        is_straight = type(lane).__name__ == "StraightLane"
        count = 2 if is_straight else math.ceil(lane.length / _SPACING) + 1
        along = np.linspace(0, lane.length, count)
        # A two-way lane is listed twice, with the same geometry.
        if index in network.reversed_lane_indices:
            along = along[::-1]
        yield _Lane(
            index[:2],
            index[2],
            tuple(tuple(lane.position(s, 0) * MIRROR) for s in along),
            tuple(float(lane.width_at(s)) for s in along),
            lane.speed_limit or _SPEED_LIMIT,
            lane.priority,
        )
