"""Finding starts, goals and destinations on a map that comes with none.

Places are arrays (n, 4) of a lane's index, s, x and y. The draws here are the same every time: an
episode's seed only chooses among their results.
"""

from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map

GOAL_LENGTH = 15.0  # m
SHORTEST_TRIP = 10.0  # m
_LONG_ENOUGH = 0.6  # of the longest trip that the map has room for
_CANDIDATE_GOALS, _MOST_GOALS, _MOST_STARTS = 256, 64, 4000
_ENTRY_DEPTH = 10.0  # m into a lane within which cars have to fit for it to be an entry
_MOST_ROUTES = 64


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
            goal = Goal(map, {map.lanes[int(lane)].id: (max(s - GOAL_LENGTH, 0.0), float(s))})
            distances = goal.native.easy_distances(starts[:, :2])
            candidates.append((goal, np.where(distances <= distance, distances, 0)))
    longest = max((distances.max() for _, distances in candidates), default=0)
    if longest < SHORTEST_TRIP:
        raise InputError(f"there is no way of {SHORTEST_TRIP:g} m or more for a car to drive")
    trips = [
        Trip(goal, starts[distances >= _LONG_ENOUGH * longest]) for goal, distances in candidates
    ]
    return [trip for trip in trips if len(trip.starts)][:_MOST_GOALS]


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
    exits = [lane for lane in map.lanes if not lane.successors]
    if len(exits) > _MOST_ROUTES:
        return []
    return [map.route_to(lane.id) for lane in exits]
