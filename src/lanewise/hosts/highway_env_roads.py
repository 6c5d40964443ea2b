"""highway-env's road network as a map, and its routes as goals. Its y points to the right."""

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
from lanewise.maps.lane import left_normals
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import WIDEST_GAP, RawLane
from lanewise.maps.repair.building import build_map

MIRROR = np.array([1, -1])
_SPACING = 0.5  # m between the points of a lane that bends
_SPEED_LIMIT = 20.0  # m/s, highway-env's default, for a lane without one
_GOAL_LENGTH = 30.0  # m at the end of a route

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


class Roads:
    """A network's map, in which a lane's id is its index, as "a/b/0"."""

    def __init__(self, lanes: Sequence[_Lane]) -> None:
        self._lanes: dict[Road, list[_Lane]] = collections.defaultdict(list)
        for lane in lanes:
            self._lanes[lane.road].append(lane)
        self.map: Map = build_map([*map(self._raw_lane, lanes)], Omissions())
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
        return Goal(self.map, ends, via=[*via, *added] if keeps_to_it else ()) if ends else None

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

    def _after(self, lane: _Lane) -> Iterator[_Lane]:
        """The lanes that highway-env's drivers go on to, short of a U-turn or a lane change."""
        own = self._lanes[lane.road]
        for (start, _), lanes in self._lanes.items():
            if start != lane.road[1]:
                continue
            taken = lanes[lane.number] if len(lanes) == len(own) else min(lanes, key=lane.gap_to)
            for other in lanes:
                is_turn_back = lane.normals[-1] @ other.normals[0] < -0.9
                is_nearest = lane is min(own, key=lambda each: each.gap_to(other))
                aside = abs(other.normals[0] @ (lane.center[-1] - other.center[0]))
                is_in_line = is_nearest or len(lanes) == len(own) or (INNER and aside < other.widths[0] / 2)
                if not is_turn_back and (
                    lane.gap_to(other) < WIDEST_GAP or (other is taken and is_in_line)
                ):
                    yield other


import os; INNER=int(os.environ.get("INNER",0))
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
