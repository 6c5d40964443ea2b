"""SUMO's edges and routes on one of our maps, whose lanes are known here by their indices."""

import bisect
import collections
import functools
import itertools
from collections.abc import Collection
from typing import NamedTuple

import shapely

from lanewise.common.native import core
from lanewise.hosts.sumo_vehicles import edge_of, is_in_junction, number_of
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map

GOAL_LENGTH = 30.0  # m at the end of an edge
_OVERLAP = 2.0  # m from a lane's centre line, within which SUMO may match a vehicle to it
_SHORTEST_CHANGE = 20.0  # m of edge that a car needs to get all of itself into another lane

Route = tuple[str, ...]  # of edges


class Leg(NamedTuple):
    """The first part of a route that a behavior can drive with one goal.

    It ends before the route comes to an edge again, or takes a link that the map lacks.
    """

    goal: Goal
    edge_numbers: dict[int, int]  # by lane: its edge's place in the route, or the last one's before
    sidesteps: set[str]  # the ids of lanes from which only a jump sideways leads on
    is_last: bool


class SumoRoads:
    """`edges` are the ids of the network's. The map may lack some, and have lanes of its own."""

    def __init__(self, map: Map, edges: Collection[str]) -> None:
        self.map = map
        self._indices = {lane.id: index for index, lane in enumerate(map.lanes)}
        self._edges = {
            index: edge
            for id, index in self._indices.items()
            if (edge := edge_of(id)) in edges and not is_in_junction(edge)
        }
        self._lanes: dict[str, list[int]] = {}
        for index, edge in self._edges.items():
            self._lanes.setdefault(edge, []).append(index)
        self.leg_along = functools.lru_cache(maxsize=64)(self._leg_along)
        self._lanes_between = functools.cache(self._find_lanes_between)
        self._line = functools.cache(lambda lane: shapely.LineString(map.lanes[lane].center))
        self._known_edges = edges

    @property
    def has_edges(self) -> bool:
        """False for a map that was read from another format, and so has other ids."""
        return bool(self._edges)

    def edge_with(self, lane: int) -> str | None:
        """None inside a junction."""
        return self._edges.get(lane)

    def edge_ahead(self, lane: int) -> str | None:
        """The lane's own edge, or the one that it leads to across a junction."""
        return next(
            (self._edges[each] for each in self._reach([lane]) if each in self._edges), None
        )

    def nearest_lane(self, sumo_lane: str) -> int | None:
        """The map's lane of that id, or else the nearest one that it has on the same edge."""
        if sumo_lane in self._indices:
            return self._indices[sumo_lane]
        ids = [self.map.lanes[lane].id for lane in self._lanes.get(edge_of(sumo_lane), ())]
        if not ids:
            return None
        return self._indices[min(ids, key=lambda id: abs(number_of(id) - number_of(sumo_lane)))]

    def sumo_id(self, lane: int) -> str | None:
        """None for a lane that only the map has."""
        id = self.map.lanes[lane].id
        return id if edge_of(id) in self._known_edges else None

    def crossings_of(self, route: Route) -> shapely.Geometry | None:
        """The area in which a route passes over itself, as under a bridge, if it does."""
        edges = [edge for edge in route if edge in self._lanes]
        if len(edges) < 3:
            return None
        stages = {lane: k for k, edge in enumerate(edges) for lane in self._lanes[edge]}
        for k, pair in enumerate(itertools.pairwise(edges)):
            stages |= dict.fromkeys(self._lanes_between(*pair), k)
        lines, numbers = [*map(self._line, stages)], [*stages.values()]
        areas = [
            lines[one].buffer(_OVERLAP) & lines[other].buffer(_OVERLAP)
            for one, other in shapely.STRtree(lines).query(lines, "crosses").T.tolist()
            if numbers[other] > numbers[one] + 1
        ]
        return shapely.union_all(areas) if areas else None

    def _leg_along(self, route: Route) -> Leg | None:
        """None if the map has none of its edges."""
        known = [(number, edge) for number, edge in enumerate(route) if edge in self._lanes]
        stages: dict[str, dict[int, int]] = {}  # by edge, the lanes that it adds
        for number, edge in known:
            if edge in stages:
                break
            lanes = dict.fromkeys(self._lanes[edge], number)
            if stages:
                earlier_number, earlier = known[len(stages) - 1]
                lanes |= dict.fromkeys(self._lanes_between(earlier, edge), earlier_number)
            stages[edge] = lanes

        @functools.cache
        def first(count: int) -> Leg:
            numbers = {k: v for lanes in [*stages.values()][:count] for k, v in lanes.items()}
            edges = [*stages][:count]
            goal = self._goal_on(edges[-1], numbers)
            return Leg(goal, numbers, self._sidesteps_along(edges), count == len(known))

        def is_broken(count: int) -> bool:
            goal = first(count).goal.native
            return not any(core.leads_to(goal, lane) for lane in self._lanes[known[0][1]])

        if not stages:
            return None
        if not is_broken(len(stages)):
            return first(len(stages))
        return first(bisect.bisect_left(range(1, len(stages)), True, key=is_broken))

    def _goal_on(self, edge: str, via: Collection[int]) -> Goal:
        lanes = [self.map.lanes[lane] for lane in self._lanes[edge]]
        ends = {lane.id: (max(lane.length - GOAL_LENGTH, 0), lane.length) for lane in lanes}
        return Goal(self.map, ends, via=[self.map.lanes[lane].id for lane in via])

    def _sidesteps_along(self, edges: list[str]) -> set[str]:
        """SUMO changes lanes in no time, so its routes may need a change on a very short edge."""
        found: set[int] = set()
        good = set(self._lanes[edges[-1]])  # the lanes of an edge from whose start a car gets on
        for following, edge in itertools.pairwise(reversed(edges)):
            exits = {lane: self._reach(self._after(lane)).keys() for lane in self._lanes[edge]}
            if all(map(good.isdisjoint, exits.values())):
                found |= set(self._lanes[following]) - good | self._lanes_between(edge, following)
                good = set(self._lanes[following])
            is_long = self.map.lanes[self._lanes[edge][0]].length >= _SHORTEST_CHANGE
            good = {lane for lane in exits if is_long or not good.isdisjoint(exits[lane])}
        found |= set(self._lanes[edges[0]]) - good
        return {self.map.lanes[lane].id for lane in found}

    def _find_lanes_between(self, edge: str, following: str) -> set[int]:
        """Those that lead across the junction from one edge to the other."""
        sources = self._reach([after for lane in self._lanes[edge] for after in self._after(lane)])
        between: set[int] = set()
        pending = [*self._lanes[following]]
        while pending:
            found = set(sources.get(pending.pop(), ())) - between
            between |= found
            pending += found
        return between

    def _reach(self, starts: list[int]) -> dict[int, list[int]]:
        """The lanes from these up to the next edges, each with those among them that lead to it."""
        sources: dict[int, list[int]] = {lane: [] for lane in starts}
        pending = collections.deque(sources)
        while pending:
            if (lane := pending.popleft()) not in self._edges:
                for after in self._after(lane):
                    if after not in sources:
                        pending.append(after)
                    sources.setdefault(after, []).append(lane)
        return sources

    def _after(self, lane: int) -> list[int]:
        return [self._indices[id] for id in self.map.lanes[lane].successors]
