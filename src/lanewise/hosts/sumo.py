"""SUMO as a host."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from lanewise.behaviors.memory import forget_decisions
from lanewise.common.checks import Floats, InputError
from lanewise.hosts.host import Host, SensedVehicles, Snapshot, state_at
from lanewise.hosts.sumo_control import RemoteControl, Settings, has_hairpin_after
from lanewise.hosts.sumo_lights import LightReader
from lanewise.hosts.sumo_persons import Person, PersonReader
from lanewise.hosts.sumo_roads import Route, SumoRoads
from lanewise.hosts.sumo_trip import Trip
from lanewise.hosts.sumo_vehicles import Reading, State, VehicleReader, is_in_junction, nose_of
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.maps.sumo import load_sumo_network
from lanewise.world.kinds import Kind
from lanewise.world.lights import LightStates
from lanewise.world.states import Whereabouts
from lanewise.world.vehicle import Body
from lanewise.world.world import ObservedWorld

_CARS = "passenger"
_MOST_REROUTES = 3  # for one vehicle; a behavior that misses every turn would circle for ever
_LONGEST_OFF_ROAD = 3.0  # s
_SHORT_LANE = 5.0  # m; a map may lack a shorter one that is open to its class


@dataclasses.dataclass
class _Vehicle:
    """What is kept of a vehicle from step to step."""

    body: Body
    kind: Kind
    reading: Reading
    trip: Trip | None = None  # once it has been given a view
    control: RemoteControl | None = None  # while we move it
    is_placed: bool = False  # it is where we have put it
    has_own_goal: bool = False  # one that the user has given it
    is_roaming: bool = False  # it goes where it likes, and SUMO makes up its route
    reroutes: int = 0
    off_road: float = 0.0  # s


class SumoHost(Host):
    """A running SUMO simulation, in which behaviors drive the vehicles that you hand over.

    Vehicles are named by their ids. Unless one is given a goal, it heads along its route, on the
    lanes that its class may use. A `UserWarning` tells when one is rerouted after a missed turn, or
    goes back to SUMO's driver for good. Behaviors also see SUMO's persons and its lights' states.

    Args:
        sumo: the module `libsumo` or `traci`, or a TraCI connection, with a simulation started.
        map: its network for passenger cars, if you have loaded that already.
    """

    def __init__(self, sumo: Any, map: Map | None = None) -> None:
        self._sumo, self._reader, self._settings = sumo, VehicleReader(sumo), Settings.of(sumo)
        self._files = tuple(
            each.resolve() for each in files_of(sumo, "net-file", "additional-files")
        )
        super().__init__(map or self._load(_CARS))
        edges = set(sumo.edge.getIDList())
        self._roads_on = functools.cache(functools.partial(SumoRoads, edges=edges))
        self._length_of = functools.cache(sumo.lane.getLength)
        self._has_hairpin_after = functools.cache(functools.partial(has_hairpin_after, sumo))
        self._light_reader_on = functools.cache(functools.partial(LightReader, sumo))
        self._person_reader = PersonReader(sumo)
        self._vehicles: dict[str, _Vehicle] = {}
        self._persons: Mapping[Person, tuple[State, Body]] = {}
        if sumo.simulation.getOption("collision.action") in ("teleport", "none"):
            warnings.warn(
                "SUMO will not report the collisions of lanewise's vehicles: start it with "
                "--collision.action warn",
                stacklevel=2,
            )

    def sense(self) -> SensedVehicles:
        """The state and body of each vehicle that is on the road or parked, by its id."""
        time, known = self._sumo.simulation.getTime(), self._vehicles
        present, seen = {}, {}
        for id, reading in self._reader.read(time).items():
            vehicle = known.get(id)
            if vehicle is None or vehicle.reading.type_id != reading.type_id:
                self.release(id)
                body = self._reader.body(id)
                vehicle = _Vehicle(body, self._reader.kind(id, body), reading)
            present[id] = vehicle
            planned = vehicle.control and vehicle.control.planned_state(time, reading)
            vehicle.reading, vehicle.is_placed = reading, bool(planned)
            seen[id] = planned or reading.state(time, vehicle.body), vehicle.body
        for id in known.keys() - present.keys():
            self.release(id)
        self._vehicles = present
        return seen

    def sense_kinds(self) -> Mapping[Any, str]:
        """What each vehicle of the latest `sense` is, which follows from its class."""
        kinds: dict[Any, str] = dict.fromkeys(self._persons, "pedestrian")
        return kinds | {id: vehicle.kind for id, vehicle in self._vehicles.items()}

    def sense_lights(self) -> LightStates:
        """What each light of `map` shows in SUMO now, by its id."""
        return self._lights_on(self.map)

    def drive(self, dt: float) -> dict[Any, Floats]:
        """As `Host.drive`. `dt` has to be SUMO's step length."""
        for id in self._sumo.simulation.getStartingTeleportIDList():
            if id in self._drivers and self._drivers[id].has_appeared:
                self._hand_back(id, "has been teleported by SUMO")
        return super().drive(dt)

    def follow(self, vehicle: str, trajectory: Floats, dt: float) -> None:
        """Put a vehicle where `trajectory` is after `dt`, which has to be SUMO's step length."""
        if not math.isclose(dt, step := self._settings.step):
            raise InputError(f"dt must be SUMO's step length, {step:g} s, not {dt:g}")
        state = cast(State, tuple(state_at(trajectory, dt).tolist()))
        own = self._vehicles.get(vehicle)
        if not (own and own.trip and own.trip.seen_at > state[0] - 1.5 * dt):
            self.observe(vehicle)  # as `drive` would have done
        own, trip = self._vehicles[vehicle], self._trip_of(vehicle)
        if own.control and not self._keep_on_course(vehicle, own, trip):
            return
        own.is_roaming |= not trip.roads.has_edges
        can_start = own.control or own.has_own_goal or trip.can_take_over()
        if not own.is_roaming and (not can_start or trip.needs_sumo(state[4], dt)):
            self.release(vehicle)
            return
        own.control = own.control or RemoteControl(self._sumo, vehicle, own.body, self._settings)
        self._move(own, own.control, trip, state)

    def release(self, vehicle: str) -> None:
        """Give a vehicle back to SUMO's driver, with its earlier speed and lane-change modes."""
        own, vehicles = self._vehicles.get(vehicle), self._sumo.vehicle
        if own and own.control:
            if vehicle in (*vehicles.getIDList(), *vehicles.getTeleportingIDList()):
                own.control.release()
            own.control, own.is_roaming = None, False

    def has_behavior(self, vehicle: str) -> bool:
        """Internal: false once a vehicle has been handed back."""
        return vehicle in self._drivers

    def controls(self, vehicle: str) -> bool:
        """Internal: whether the host moves a vehicle now, and not SUMO's driver."""
        return self._vehicles[vehicle].control is not None

    def is_off_road(self, vehicle: str) -> bool:
        """Internal: whether its behavior has driven it off the road, as of its latest view."""
        return self.controls(vehicle) and self._trip_of(vehicle).is_off_road

    def remaining_route(self, vehicle: str) -> Route:
        """Internal: the edges that a vehicle has yet to finish, as of its latest view."""
        return self._trip_of(vehicle).remaining_route

    def _move(self, own: _Vehicle, control: RemoteControl, trip: Trip, state: State) -> None:
        # A vehicle that is put in its place is pulled back from a teleport, may land on a bridge
        # of its own route, and never arrives. TraCI does not tell `arrivalPos`, so on the last
        # edge it gets the chance to arrive in every second step.
        lane_needed = None
        if control.may_be_teleported(state):
            control.advance(state)
        elif own.is_roaming:
            control.place(state, on_route=trip.stays_on_edge(state[4] * self._settings.step))
        elif trip.crosses_itself_at(state) or (control.was_placed and trip.may_arrive(state)):
            control.advance(state)
        elif trip.is_at_lane_end(state) and self._has_hairpin_after(own.reading.lane):
            control.place(state, on_route=False, lane=own.reading.lane)
        else:
            control.place(state)
            lane_needed = trip.lane_needed() if control.may_indicate else None
        control.indicate(lane_needed)

    def _keep_on_course(self, id: str, own: _Vehicle, trip: Trip) -> bool:
        """Deal with a vehicle that has strayed. False if it had to be handed back."""
        own.off_road = own.off_road + self._settings.step if trip.is_off_road else 0.0
        if own.off_road > _LONGEST_OFF_ROAD:
            x, y = own.reading.bumper
            self._hand_back(id, f"has left the road near ({x:.0f}, {y:.0f})")
        elif trip.has_left_route and own.has_own_goal:
            own.is_roaming = True
        elif trip.has_left_route and not own.is_roaming:
            miss = f"has left its route after edge {trip.remaining_route[0]!r}"
            own.reroutes += 1
            if own.reroutes > _MOST_REROUTES:
                self._hand_back(id, f"{miss}, after {_MOST_REROUTES} new routes")
            elif trip.reroute():
                _warn_of(id, f"{miss}, and is rerouted")
            else:
                self._hand_back(id, f"{miss}, where no other way leads to its destination")
        return own.control is not None

    def _hand_back(self, id: str, cause: str) -> None:
        self.set_behavior(id, None)
        self.release(id)
        _warn_of(id, f"{cause}, and goes back to SUMO's driver")

    def _has_own_goal(self, id: str) -> bool:
        return id in self._drivers and self._drivers[id].goal is not None

    def _trip_of(self, id: str) -> Trip:
        own, has_own_goal = self._vehicles[id], self._has_own_goal(id)
        if own.trip is None or has_own_goal != own.has_own_goal:
            # A goal of the user's lies on the host's own map.
            kind = _CARS if has_own_goal else self._sumo.vehicle.getVehicleClass(id)
            roads = self._roads_on(self.map if kind == _CARS else self._load(kind))
            own.trip, own.has_own_goal = Trip(self._sumo, id, own.body, roads), has_own_goal
        return own.trip

    def _map_of(self, vehicle: str) -> Map:
        return self._trip_of(vehicle).roads.map

    def _goal_of(self, vehicle: str) -> Goal | None:
        return self._trip_of(vehicle).goal

    def _lights_on(self, map: Map) -> LightStates:
        return self._light_reader_on(map).read()

    def _sense_all(self) -> SensedVehicles:
        self._persons = self._person_reader.read(self._sumo.simulation.getTime())
        return {**self.sense(), **self._persons}

    def _view(self, vehicle: str, snapshot: Snapshot) -> ObservedWorld:
        own, trip = self._vehicles[vehicle], self._trip_of(vehicle)
        trip.update_route(own.reading, own.is_placed and trip.place is not None)
        view = super()._view(vehicle, snapshot)
        trip.note(view)
        if not own.is_placed:
            forget_decisions(view)
        return view

    def _whereabouts(self, vehicles: list[Any], map: Map) -> Whereabouts:
        roads, places, unseen = self._roads_on(map), [], []
        for row, id in enumerate(vehicles):
            place: tuple[float, float] = -1, 0
            if own := self._vehicles.get(id):
                reading, trip = own.reading, own.trip
                if own.is_placed and trip and trip.place and trip.roads is roads:
                    place = trip.place[:2]
                elif (lane := roads.nearest_lane(reading.lane)) is not None:
                    place = lane, reading.position - nose_of(own.body)
                elif not own.control and self._is_apart(reading.lane, roads):
                    unseen.append(row)
            places.append(place)
        return Whereabouts(np.array(places, dtype=float), unseen)

    def _is_apart(self, lane: str, roads: SumoRoads) -> bool:
        """Whether a vehicle on a lane that the map lacks cannot meet those on the map.

        It is parked, or on a road for other classes, which SUMO keeps apart except at junctions.
        """
        if not lane:
            return True
        may_be_shared = is_in_junction(lane) or self._length_of(lane) < _SHORT_LANE
        return roads.has_edges and not may_be_shared

    def _load(self, vehicle_class: str) -> Map:
        modified = tuple(file.stat().st_mtime_ns for file in self._files)
        return _map_in(self._files, modified, vehicle_class)


def files_of(sumo: Any, *options: str) -> list[Path]:
    """Those that these options of a running simulation name."""
    listed = ",".join(map(sumo.simulation.getOption, options)).split(",")
    return [Path(each.strip()) for each in listed if each]


def _warn_of(vehicle: str, event: str) -> None:
    warnings.warn(f"vehicle {vehicle!r} {event}", stacklevel=1)  # not the caller's doing


@functools.lru_cache(maxsize=4)
def _map_in(files: tuple[Path, ...], modified: tuple[int, ...], vehicle_class: str) -> Map:
    network, *additional_files = files
    return load_sumo_network(network, vehicle_class, additional_files)
