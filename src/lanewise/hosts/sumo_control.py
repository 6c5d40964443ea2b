"""Moving one of SUMO's vehicles from outside, and giving it back."""

import enum
import math
from typing import Any, NamedTuple

import numpy as np

from lanewise.hosts.sumo_vehicles import Reading, State, angle_of, bumper_of, edge_of, number_of
from lanewise.maps.sumo_programs import parse_time
from lanewise.world.vehicle import Body

_NO_CHECKS = 32  # the speed mode that also disregards the right of way inside junctions
_ASKS_FOR_ROOM = 512  # the lane-change mode in which a request waits for a gap, and others open one
_HALTING = 0.1  # m/s, below which SUMO counts a vehicle as waiting
_EXACT, _ROUGH = 0.01, 2.0  # m by which a vehicle may be off if we have placed it, or SUMO has
_ANY_DISTANCE = 1e7  # m
_NEARBY = 20.0  # m
_CURL = 1.3  # rad between a lane's direction and that from its start; 0.8 after a right angle


class _Matching(enum.IntEnum):
    """How SUMO finds a lane for a point: `keepRoute` of `moveToXY`."""

    SNAP_TO_ROUTE = 1
    ANY_LANE = 2  # the exact point; SUMO replaces the route if the nearest lane is not on it
    ON_ROUTE = 3  # the exact point, on a lane of the route or else off the network


class Settings(NamedTuple):
    """Those options of a simulation that matter to moving its vehicles."""

    step: float  # s
    time_to_teleport: float  # s
    is_ballistic: bool
    has_sublanes: bool

    @classmethod
    def of(cls, sumo: Any) -> "Settings":
        option = sumo.simulation.getOption
        patience = parse_time(option("time-to-teleport"), "time-to-teleport")
        return cls(
            sumo.simulation.getDeltaT(),
            patience if patience > 0 else math.inf,
            option("step-method.ballistic") == "true",
            float(option("lateral-resolution")) > 0,
        )


def has_hairpin_after(sumo: Any, lane: str) -> bool:
    """Whether a way on through the junction turns so far that it hardly gets further away.

    SUMO's search along a route takes a vehicle that is just short of such a way to be on it, and so
    past its red light.
    """
    for inside in filter(None, (link[4] for link in sumo.lane.getLinks(lane))):
        points = np.array(sumo.lane.getShape(inside)) @ [1, 1j]
        if (abs(np.angle(np.diff(points) * np.conj(points[1:] - points[0]))) > _CURL).any():
            return True
    return False


class _Target(NamedTuple):
    state: State
    bumper: tuple[float, float]
    tolerance: float  # m


class RemoteControl:
    """A vehicle whose own driver is switched off, until `release`."""

    def __init__(self, sumo: Any, id: str, body: Body, settings: Settings) -> None:
        self._vehicles, self._id, self._body, self._settings = sumo.vehicle, id, body, settings
        self._own_modes = self._vehicles.getSpeedMode(id), self._vehicles.getLaneChangeMode(id)
        self._vehicles.setSpeedMode(id, _NO_CHECKS)
        self._vehicles.setLaneChangeMode(id, 0)
        self._speed: float | None = None
        self._present: _Target | None = None
        self._coming: _Target | None = None
        self._waited = 0.0  # s
        self._is_indicating = False

    def planned_state(self, time: float, reading: Reading) -> State | None:
        """Where it was meant to be now. None if it is not there, as after a move from outside.

        SUMO's own speed would not do: it is zero if the vehicle would have run past its old lane.
        """
        if self._coming and self._is_now(self._coming, time):
            self._present, self._coming = self._coming, None
            is_halting = self._present.state[4] < _HALTING
            self._waited = self._waited + self._settings.step if is_halting else 0.0
        target = self._present
        miss = math.dist(target.bumper, reading.bumper) if target else math.inf
        if target and self._is_now(target, time) and miss < target.tolerance:
            return time, *target.state[1:]
        self._present = None
        return None

    @property
    def may_indicate(self) -> bool:
        """From a halt on, since a vehicle that stands cannot catch a gap in moving traffic."""
        return self._is_indicating or self._waited > 0

    @property
    def was_placed(self) -> bool:
        """Whether it was put in its place in the latest step, and not moved there by SUMO."""
        return bool(self._present and self._present.tolerance == _EXACT)

    def may_be_teleported(self, coming: State) -> bool:
        return coming[4] < _HALTING and self._waited + 1 >= self._settings.time_to_teleport

    def indicate(self, lane: int | None) -> None:
        """Ask SUMO's drivers in the lane of that index for a gap, as one of their own would.

        They see nothing of a lane change before it is half done. None ends the request.
        """
        if (lane is not None) != self._is_indicating:
            self._is_indicating = lane is not None
            self._vehicles.setLaneChangeMode(self._id, _ASKS_FOR_ROOM * self._is_indicating)
        if self._is_indicating:  # SUMO may make the change, which `place` undoes in the same step
            self._vehicles.changeLane(self._id, lane, self._settings.step)

    def place(self, state: State, on_route: bool = True, lane: str = "") -> None:
        """Have it be in `state` after the coming step, on a lane of its route or on any.

        Among all lanes, SUMO prefers `lane`.
        """
        self._coming = _Target(state, bumper := bumper_of(state, self._body), _EXACT)
        matching = _Matching.ON_ROUTE if on_route else _Matching.ANY_LANE
        hint = (edge_of(lane), number_of(lane)) if lane else ("", -1)
        self._vehicles.moveToXY(self._id, *hint, *bumper, angle_of(state), matching.value, _NEARBY)
        self._set_speed(state[4])  # or SUMO would infer the step's mean

    def advance(self, state: State) -> None:
        """Have SUMO move it along its lane as far as `state`, which gets it nearly there."""
        if self._present is None:
            self.place(state)
            return
        step, bumper = self._settings.step, bumper_of(state, self._body)
        mean_speed = math.dist(self._present.bumper, bumper) / step
        # Unless it is ballistic, SUMO holds one speed for the whole step. The mean would show as a
        # jolt in its records, but keeps the misses of several such steps from adding up.
        speed = state[4] if self._settings.is_ballistic or self.was_placed else mean_speed
        self._coming = _Target(state, bumper, _ROUGH + abs(speed - mean_speed) * step)
        self._set_speed(speed)

    def release(self) -> None:
        """Switch its own driver on again, on its route."""
        vehicles, id = self._vehicles, self._id
        vehicles.setSpeed(id, -1)
        vehicles.setSpeedMode(id, self._own_modes[0])
        vehicles.setLaneChangeMode(id, self._own_modes[1])
        if id not in vehicles.getIDList():  # it is being teleported
            return
        if not vehicles.getLaneID(id):  # nobody drives off the network
            point, matching = vehicles.getPosition(id), _Matching.SNAP_TO_ROUTE.value
            vehicles.moveToXY(id, "", -1, *point, vehicles.getAngle(id), matching, _ANY_DISTANCE)
        elif not self._settings.has_sublanes:  # its driver would never steer back
            vehicles.setLateralLanePosition(id, 0)

    def _set_speed(self, speed: float) -> None:
        if speed != self._speed:
            self._vehicles.setSpeed(self._id, max(speed, 0.0))
            self._speed = speed

    def _is_now(self, target: _Target, time: float) -> bool:
        return abs(target.state[0] - time) < self._settings.step / 2
