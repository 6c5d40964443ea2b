"""One vehicle's way along its route in SUMO."""

import itertools
import math
from typing import Any, NamedTuple

import shapely

from lanewise.common.native import core
from lanewise.hosts.sumo_roads import Leg, Route, SumoRoads
from lanewise.hosts.sumo_vehicles import (
    Reading,
    State,
    bumper_of,
    edge_of,
    is_in_junction,
    nose_of,
    number_of,
)
from lanewise.maps.goal import Goal
from lanewise.world.vehicle import Body
from lanewise.world.view import View

_ARRIVING = 8.0  # m before the end of a route from which SUMO drives, as ours might stop short
_EASY_BRAKING = 2.5  # m/s², for which SUMO's driver is left room before a stop
_STOP_POLLING = 1.0  # s between two looks at whether a vehicle has been given a stop
_STEADY = 0.1  # m/s sideways, below which a vehicle just follows its lane
_ALIGNED = 0.3  # rad from the lane's direction
_LAST_METRES = 4.0  # of a lane, in which SUMO may take a vehicle for one on the next
_VERGE = 1.0  # m beside a lane that still count as the road


class Place(NamedTuple):
    """Of the rear axle."""

    lane: int
    s: float
    outside: float  # m from that lane


class Trip:
    """A vehicle's route, its goal on it, and how far it has come.

    While we move the vehicle, it is followed along our own lanes, as in a `World`. SUMO goes by the
    nearest lane, which is often another one where they overlap.
    """

    def __init__(self, sumo: Any, id: str, body: Body, roads: SumoRoads) -> None:
        self._sumo, self._id, self.roads = sumo, id, roads
        self._body, self._nose = body, nose_of(body)
        self._route_id: str | None = None
        self._route: Route = ()
        self._index = 0  # in the route, of the edge that it is on or has come from
        self._crossings: shapely.Geometry | None = None
        self._leg: Leg | None = None
        self._leg_start = 0
        self._stop: Any = None
        self._stop_polled = -math.inf
        self._reading: Reading
        self._view: View
        self.place: Place | None = None
        self.seen_at = -math.inf  # s, the time of `place`

    @property
    def goal(self) -> Goal | None:
        return self._leg.goal if self._leg else None

    @property
    def remaining_route(self) -> Route:
        return self._route[self._index :]

    @property
    def is_on_route(self) -> bool:
        return bool(self._leg and self.place and self.place.lane in self._leg.edge_numbers)

    @property
    def is_off_road(self) -> bool:
        """By both our map and SUMO, which alone would also lose a bus that swings out in a turn."""
        return bool(self.place and self.place.outside > _VERGE and not self._reading.lane)

    @property
    def has_left_route(self) -> bool:
        """For another road. In a junction, that is sure only once SUMO has lost it too."""
        if not self.place or self.place.outside > _VERGE or self.is_on_route:
            return False
        return bool(self.roads.edge_with(self.place.lane) or not self._reading.lane)

    def update_route(self, reading: Reading, is_ours: bool) -> None:
        """Take up changes from outside. `is_ours` says that it is where we have put it."""
        self._reading, vehicles = reading, self._sumo.vehicle
        if reading.route_id != self._route_id:
            passed = self._route[: self._index + 1]
            self._read_route(reading.route_id)
            if is_ours and self._route[: len(passed)] == passed:
                self._start_leg(self._index)
                return
        elif is_ours:
            return
        has_just_entered = not is_in_junction(reading.lane) and reading.position < self._nose
        is_axle_behind = bool(reading.lane) and has_just_entered
        self._start_leg(max(vehicles.getRouteIndex(self._id) - is_axle_behind, 0))

    def note(self, view: View) -> None:
        """Go on from where the vehicle is in a view of the present moment."""
        self._view, self.place, self.seen_at = view, Place(*view.native.place()), view.time
        if self._leg and self.is_on_route:
            index = self._leg_start + self._leg.edge_numbers[self.place.lane]
            if index > self._index and not self._leg.is_last:
                self._start_leg(index)
            self._index = index

    def can_take_over(self) -> bool:
        """Whether our lanes lead on along its route, and it points along them.

        SUMO's driver turns round on the spot, which leaves a vehicle across its lane for a moment.
        """
        leads_on = self.place and self.goal and core.leads_to(self.goal.native, self.place.lane)
        return bool(leads_on) and abs(self._view.heading_error) < _ALIGNED

    def stays_on_edge(self, metres: float) -> bool:
        """Whether it is wholly on the edge where SUMO has it, and still will be so much further."""
        assert self.place
        room = self.roads.map.lanes[self.place.lane].length - self.place.s - self._nose
        return self.roads.edge_with(self.place.lane) == self._reading.edge and room > metres + 1

    def lane_needed(self) -> int | None:
        """SUMO's index of the lane beside it, if it has to change to that for its route."""
        if not (changes := self._view.lane_changes_to_goal):
            return None
        assert self.place
        lane = self.roads.map.lanes[self.place.lane]
        beside = lane.left if changes > 0 else lane.right
        return number_of(beside) if beside and edge_of(beside) == self._reading.edge else None

    def may_arrive(self, coming: State) -> bool:
        """Whether it is on its last edge, and gets to `coming` by just following its lane."""
        if self._index < len(self._route) - 2 or self._reading.edge != self._route[-1]:
            return False
        offset = self._view.to_frenet(coming[1:3])[1]
        return bool(abs(offset - self._view.lane_offset) < _STEADY * (coming[0] - self.seen_at))

    def crosses_itself_at(self, state: State) -> bool:
        area = self._crossings
        return area is not None and bool(shapely.contains_xy(area, *bumper_of(state, self._body)))

    def is_at_lane_end(self, state: State) -> bool:
        """Whether its bumper is just short of the end of its lane, which its route has once."""
        assert self.place
        lane = self.roads.map.lanes[self.place.lane]
        if lane.id != self._reading.lane or lane.length - self.place.s > self._nose + _LAST_METRES:
            return False
        short = lane.center[-1] - bumper_of(state, self._body)
        is_short = short @ (lane.center[-1] - lane.center[-2]) > 0
        is_once = self._route.count(self._reading.edge) == 1
        return bool(is_short) and is_once

    def needs_sumo(self, speed: float, dt: float) -> bool:
        """Whether it is about to arrive, stop or leave our lanes, as only SUMO's driver can."""
        assert self.place
        ends = self._reading.lane, self.roads.map.lanes[self.place.lane].id
        if self._leg and not self._leg.sidesteps.isdisjoint(ends):
            return True
        # By the speed limit, so that the vehicle is not taken back as it slows down.
        braking = _ARRIVING + max(speed, self._view.speed_limit) ** 2 / (2 * _EASY_BRAKING)
        reach = _ARRIVING if self._leg and self._leg.is_last else braking
        return min(self._metres_left() - reach, self._metres_to_stop() - braking) < speed * dt

    def reroute(self) -> bool:
        """Lead it on to its stops and its destination. False if there is no way."""
        assert self.place
        vehicles, origin = self._sumo.vehicle, self._route[self._index]
        ahead = self.roads.edge_ahead(self.place.lane)
        lane = self.roads.nearest_lane(f"{origin}_0")
        if ahead is None or lane is None:
            return False
        stops = [edge_of(stop.lane) for stop in vehicles.getStops(self._id)]
        route, kind = [origin], self._reading.type_id
        for start, end in itertools.pairwise([origin, ahead, *stops, self._route[-1]]):
            if not (edges := self._sumo.simulation.findRoute(start, end, kind).edges):
                return False
            route += edges[1:]
        # SUMO changes no turn that a vehicle has begun, so it is put back before that for a moment.
        if self._reading.edge != origin:
            id = self.roads.map.lanes[lane].id
            vehicles.moveTo(self._id, id, self._sumo.lane.getLength(id))
        vehicles.setRoute(self._id, route)
        self._read_route(vehicles.getRouteID(self._id))
        is_across = self.roads.edge_with(self.place.lane) is not None
        taken = len(self._route) - len(route) + route.index(ahead)
        self._start_leg(taken if is_across else max(taken - 1, 0))
        if self.is_on_route and (own_lane := self.roads.sumo_id(self.place.lane)):
            position = min(self.place.s + self._nose, self._sumo.lane.getLength(own_lane))
            vehicles.moveTo(self._id, own_lane, position)
        return True

    def _read_route(self, id: str) -> None:
        self._route_id, self._route = id, tuple(self._sumo.vehicle.getRoute(self._id))
        self._crossings, self._stop_polled = self.roads.crossings_of(self._route), -math.inf

    def _start_leg(self, index: int) -> None:
        self._index = self._leg_start = index
        self._leg = self.roads.leg_along(self._route[index:])

    def _metres_left(self) -> float:
        """From its front bumper to the end of its leg; infinite if no way is known."""
        if not (self.place and self._leg):
            return math.inf
        sections, lane = self._leg.goal.sections, self.roads.map.lanes[self.place.lane]
        if lane.id in sections:
            return lane.length - self.place.s - self._nose
        if self._view.goal is not self._leg.goal:
            return math.inf
        start, end = next(iter(sections.values()))
        return self._view.distance_to_goal + end - start - self._nose

    def _metres_to_stop(self) -> float:
        vehicles = self._sumo.vehicle
        if self._stop or self.seen_at >= self._stop_polled + _STOP_POLLING:
            self._stop = next(iter(vehicles.getStops(self._id, 1)), None)
            self._stop_polled = self.seen_at
        if not self._stop:
            return math.inf
        if vehicles.isStopped(self._id):
            return 0.0
        metres = vehicles.getDrivingDistance(self._id, edge_of(self._stop.lane), self._stop.endPos)
        return float(metres) if metres >= 0 else math.inf
