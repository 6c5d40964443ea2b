"""Finding starts, goals and destinations on a map that comes with none.

Places are arrays (n, 4) of a lane's index, s, x and y. The draws here are the same every time: an
episode's seed only chooses among their results.
"""

from typing import NamedTuple

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.world.vehicle import CAR

GOAL_LENGTH = 15.0  # m
SHORTEST_TRIP = 10.0  # m
_LONG_ENOUGH = 0.6  # of the longest trip that the map has room for
_CANDIDATE_GOALS, _MOST_GOALS, _MOST_STARTS = 256, 64, 4000
_FEW_GOALS, _FEWEST_STARTS = 12, 50
_ENTRY_DEPTH = 10.0  # m into a lane within which cars have to fit for it to be an entry
_MOST_ROUTES = 64
_HORIZON = 5  # times a trip's distance; the way with the fewest changes may be that much longer


class Trip(NamedTuple):
    goal: Goal
    starts: Floats  # places


def find_trips(map: Map, places: Floats, starts: Floats, distance: float) -> list[Trip]:
    """Goals among `places`, each with those of the `starts` that lie a good way before it."""
    random = np.random.default_rng(0)
    starts = random.permutation(starts)[:_MOST_STARTS]
    ends = random.permutation(places[places[:, 1] >= GOAL_LENGTH / 3])[: 10 * _MOST_STARTS]
    candidates = []
    for start in random.choice(starts, _CANDIDATE_GOALS):
        near = ends[np.abs(ends[:, 2:] - start[2:]).max(axis=1, initial=0) <= distance]
        if len(near):
            lane, s = random.choice(near)[:2]
            section = int(lane), max(s - GOAL_LENGTH, 0.0), float(s)
            # Most candidates are dropped, so their ways are followed no further than matters.
            nearby = core.Goal(map.native, [section], [], horizon=_HORIZON * distance)
            distances = nearby.easy_distances(starts[:, :2])
            candidates.append((section, np.where(distances <= distance, distances, 0)))
    longest = max((distances.max() for _, distances in candidates), default=0)
    if longest < SHORTEST_TRIP:
        raise InputError(f"there is no way of {SHORTEST_TRIP:g} m or more for a car to drive")
    kept = [each for each in candidates if each[1].max() >= _LONG_ENOUGH * longest][:_MOST_GOALS]
    return [
        Trip(Goal(map, {map.lanes[lane].id: (start, end)}), starts[ways >= _LONG_ENOUGH * longest])
        for (lane, start, end), ways in kept
    ]


def trips_between(
    map: Map, places: Floats, shortest: float, longest: float, random: np.random.Generator
) -> list[Trip]:
    """A few goals among `places`, each with the places whose way to it has such a length."""
    trips = []
    ends = random.permutation(places[places[:, 1] >= GOAL_LENGTH])
    for lane, _, x, y in ends[:_CANDIDATE_GOALS].tolist():
        goal = _goal_across(map, map.lanes[int(lane)], shapely.Point(x, y))
        ways = goal.native.easy_distances(places[:, :2])
        if (is_start := (ways >= shortest) & (ways <= longest)).sum() >= _FEWEST_STARTS:
            trips.append(Trip(goal, places[is_start]))
        if len(trips) == _FEW_GOALS:
            break
    if not trips:
        raise InputError(f"there is no way of {shortest:g} to {longest:g} m for a car to drive")
    return trips


def _goal_across(map: Map, lane: Lane, end: shapely.Point) -> Goal:
    """It covers the lanes that run abreast of `lane` up to the point `end`."""
    sections: dict[str, tuple[float, float]] = {}
    pending = [lane]
    while pending:
        lane = pending.pop()
        s = shapely.LineString(lane.center).project(end)
        widths = np.interp([s - GOAL_LENGTH, s], lane.distances, lane.width)
        if not sections or (s >= GOAL_LENGTH and widths.min() > CAR.width):
            sections[lane.id] = max(s - GOAL_LENGTH, 0), s
            pending += [map.lane(id) for id in (lane.left, lane.right) if id and id not in sections]
    return Goal(map, sections)


def trip_to(goal: Goal, starts: Floats, distance: float) -> Trip:
    """A given goal, with those of the `starts` that lie a good way before it."""
    distances = goal.native.easy_distances(starts[:, :2])
    leading = distances[np.isfinite(distances) & (distances > 0)]
    if not len(leading):
        raise InputError("goal: no way leads there from where the ego may start")
    longest = leading[leading <= max(distance, leading.min() / _LONG_ENOUGH)].max()
    return Trip(goal, starts[(distances >= _LONG_ENOUGH * longest) & (distances <= longest)])


def entries_of(map: Map, places: Floats) -> Floats:
    """The first place on each lane that comes in from outside the map."""
    continued = [map.index_of(id) for lane in map.lanes for id in lane.successors]
    firsts = places[np.unique(places[:, 0], return_index=True)[1]]
    return firsts[~np.isin(firsts[:, 0], continued) & (firsts[:, 1] < _ENTRY_DEPTH)]


def routes_out_of(map: Map) -> list[core.Goal]:
    """Destinations for the traffic, so that none goes round in circles on a map with exits."""
    exits = [
        lane.id for lane in map.lanes if not lane.successors and lane.width[-1] > CAR.width / 2
    ]
    # Each route takes a search of the whole map. So many exits share routes, which lead a car to
    # the nearest of theirs.
    return [map.route_to(*exits[k::_MOST_ROUTES]) for k in range(min(len(exits), _MOST_ROUTES))]
