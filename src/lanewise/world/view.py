"""A world at one moment, as one vehicle sees it."""

import copy
import functools
import itertools
import numbers
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.common.checks import (
    Floats,
    InputError,
    duration_in_seconds,
    finite_array,
    whole_number,
)
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.signals import Crosswalk, StopLine
from lanewise.world.lights import LightColor, light_color
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.reference_path import ReferencePath
from lanewise.world.vehicle import Body

FARTHEST_SIDE = 1000  # lanes
LONGEST_PATH = 10_000.0  # m
LONGEST_PREDICTION = 60.0  # s
MOST_SAMPLES = 1000  # steps of one history or prediction


class Neighbour(NamedTuple):
    """A vehicle ahead of the ego or behind it.

    Attributes:
        id: its id.
        gap: metres from bumper to bumper along the lane, which are negative when it is alongside.
        speed: its speed in m/s.
    """

    id: int
    gap: float
    speed: float


class LineAhead(NamedTuple):
    """A stop line on the ego's way.

    Attributes:
        line: the `StopLine`.
        distance: metres along the lanes from the ego's front to it.
        has_stopped: whether the ego has come to a full stop within 3 m before it.
    """

    line: StopLine
    distance: float
    has_stopped: bool


class View:
    """The questions that an `ObservedWorld` answers, none of which needs a `World`."""

    def __init__(
        self,
        snapshot: core.World,
        view: core.Observed,
        ego_id: int,
        map: Map,
        goal: Goal | None,
        memory: dict[Any, Any],
        log: core.StateLog,
    ) -> None:
        self.snapshot = snapshot
        self.native = view
        self.log = log
        self._ego_id = ego_id
        self._map = map
        self._goal = goal
        self._memory = memory

    @property
    def time(self) -> float:
        """Seconds on the world's clock."""
        return self.snapshot.time

    @property
    def map(self) -> Map:
        """The road network."""
        return self._map

    @property
    def goal(self) -> Goal | None:
        """Where this vehicle has to go, which need not be where the world's own ego has to."""
        return self._goal

    @property
    def deadline(self) -> float:
        """The `time` at which this vehicle's episode times out; infinite if none is known."""
        return self.native.deadline

    @property
    def outcome(self) -> Outcome | None:
        """How this vehicle's episode ended. Only a world's own ego has one, or a self-play car."""
        return OUTCOMES[self.native.outcome]

    @property
    def memory(self) -> dict[Any, Any]:
        """What a behavior carries from step to step: kept per vehicle, copied with the world."""
        return self._memory

    # Vehicles

    @property
    def ego_id(self) -> int:
        """The id of the vehicle whose view this is."""
        return self._ego_id

    @property
    def ego_state(self) -> Floats:
        """(5,): time, x, y, heading and speed, at the rear axle."""
        return self.snapshot.state(self._ego_id)

    @property
    def ego_acceleration(self) -> float:
        """The rate in m/s² at which its speed changed over the last step; 0 before the first."""
        return float(self.log.accelerations(self.snapshot, [self._ego_id])[0])

    @property
    def ego_body(self) -> Body:
        """Its `length`, `width`, `rear_overhang` and `wheelbase`, in metres."""
        return Body(*self.native.body())

    @property
    def other_ids(self) -> NDArray[np.int64]:
        """(n,): the ids of all other road users, in rising order."""
        return np.array(self.snapshot.ids())[self._is_other]

    @property
    def other_states(self) -> Floats:
        """(n, 5), in the order of `other_ids`."""
        return self.snapshot.states()[self._is_other]

    @property
    def other_bodies(self) -> Floats:
        """(n, 4): length, width, rear overhang and wheelbase, in the order of `other_ids`."""
        return self.snapshot.bodies()[self._is_other]

    @property
    def other_kinds(self) -> list[str]:
        """What each is, as `World.kind` tells it, in the order of `other_ids`."""
        return list(itertools.compress(self.snapshot.kinds(), self._is_other))

    @property
    def other_accelerations(self) -> Floats:
        """(n,): m/s² by which their speeds changed over the last step, in the order of `other_ids`.

        It is 0 for one that was not seen before that step.
        """
        return self.log.accelerations(self.snapshot, self.other_ids)

    def other_history(self, duration: float = 2.0, dt: float = 0.2) -> Floats:
        """(n, k, 5): their states every `dt` seconds up to now, in the order of `other_ids`.

        It reaches back `duration` seconds, at most 5, and `[:, -1]` is `other_states`. States
        between two steps are interpolated. A state is NaN where the road user was not yet seen.
        """
        steps = _count_steps(duration, dt, core.StateLog.SPAN)
        times = self.time - float(dt) * np.arange(steps, -1, -1)
        return self.log.states_at(self.snapshot, self.other_ids, times).reshape(-1, steps + 1, 5)

    def other_predictions(self, duration: float = 3.0, dt: float = 0.2) -> Floats:
        """(n, k, 5): their states every `dt` seconds from now on, in the order of `other_ids`.

        It reaches ahead `duration` seconds, at most 60, and `[:, 0]` is `other_states`. They move
        as in `predict`. A state is NaN once the road user has left the map.
        """
        steps = _count_steps(duration, dt, LONGEST_PREDICTION)
        return self.native.predicted_states(self.other_ids, dt, steps).reshape(-1, steps + 1, 5)

    def leader(self, side: int = 0) -> Neighbour | None:
        """The nearest vehicle within 200 m ahead that is in a lane or moving into it."""
        found = self.native.neighbour(_checked(side), ahead=True)
        return Neighbour(*found) if found else None

    def follower(self, side: int = 0) -> Neighbour | None:
        """Like `leader`, but the nearest one behind."""
        found = self.native.neighbour(_checked(side), ahead=False)
        return Neighbour(*found) if found else None

    # Lanes

    def lane(self, side: int = 0) -> Lane | None:
        """The lane on a side, or None if none is wide enough for a car. The own always exists."""
        index = self.native.lane(_checked(side))
        return self._map.lanes[index] if index >= 0 else None

    @property
    def lane_offset(self) -> float:
        """Metres from the lane's centre line to the rear axle, positive to the left."""
        return self.native.lane_position()[0]

    @property
    def heading_error(self) -> float:
        """Radians that the ego points to the left of its lane."""
        return self.native.lane_position()[1]

    @property
    def target_side(self) -> int:
        """The lane that the ego's macro actions are steering for, as a `side`."""
        return self.native.command.lane_shift

    @property
    def speed_limit(self) -> float:
        """That of the ego's lane, in m/s."""
        return self._map.lanes[self.native.lane(0)].speed_limit

    def distance_to_lane_end(self, side: int = 0) -> float:
        """Metres from the ego's nose to where a lane gets too narrow to drive in.

        Infinite if the lane goes on or leaves the map, and 0 if there is no such lane.
        """
        return self.native.room(_checked(side))

    def light(self, stop_line: StopLine | Crosswalk) -> LightColor:
        """What a stop line's or a crosswalk's light shows, as `World.light` tells it."""
        return light_color(self.snapshot, self._map, stop_line)

    def next_stop_line(self) -> LineAhead | None:
        """The first stop line within 200 m on the ego's way that its front has yet to cross."""
        if (found := self.native.next_stop_line()) is None:
            return None
        index, distance, has_stopped = found
        return LineAhead(self._map.stop_lines[index], distance, has_stopped)

    @property
    def lane_changes_to_goal(self) -> int:
        """How many are still needed; negative if to the right."""
        return self.native.way_to_goal()[0]

    @property
    def distance_to_goal(self) -> float:
        """Metres along the road; infinite without a goal or a way to it."""
        return self.native.way_to_goal()[1]

    @property
    def route(self) -> list[Lane]:
        """The lanes from the ego's to the goal's, each a successor or a neighbour of the last.

        Without a goal or a way to it, they are those that the ego would follow for 200 m.
        """
        return [self._map.lanes[index] for index in self.native.route()]

    def reference_path(self, ahead: float = 200.0, behind: float = 50.0) -> ReferencePath:
        """The line along the centres of the `route`'s lanes, with the road's bounds beside it.

        It reaches so many metres ahead of the ego and behind it, unless the lanes end sooner.
        Where the route changes lanes and the ego could do so now, the path already lies in the
        new lane. Further on, it moves over smoothly as soon as the road allows.
        """
        reach = _checked_reach("ahead", ahead), _checked_reach("behind", behind)
        return ReferencePath.from_rows(*self.native.reference_path(*reach))

    def to_frenet(self, points: ArrayLike) -> Floats:
        """Points (..., 2) as metres ahead of the ego along its lanes, and left of their centre."""
        return _convert(self.native.to_frenet, points)

    def from_frenet(self, points: ArrayLike) -> Floats:
        """The reverse of `to_frenet`, as (..., 3): x, y and the lane's heading there."""
        return _convert(self.native.from_frenet, points)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """All but the memory is constant, and the memory may hold this very view."""
        twin = memo[id(self)] = copy.copy(self)
        twin._memory = copy.deepcopy(self._memory, memo)  # noqa: SLF001
        return twin

    def with_native(self, snapshot: core.World, view: core.Observed) -> Self:
        """Internal: the same vehicle and memory, at another moment or under another command."""
        log = self.log.with_world(self.snapshot) if snapshot is not self.snapshot else self.log
        return self._with(snapshot, view, self._memory, log)

    def with_memory(self, memory: dict[Any, Any]) -> Self:
        """Internal: the same view with another memory."""
        return self._with(self.snapshot, self.native, memory, self.log)

    def following(self, earlier: "View") -> Self:
        """Internal: the same view with the memory and the history of the one a step before."""
        log = earlier.log.with_world(earlier.snapshot)
        return self._with(self.snapshot, self.native, earlier.memory, log)

    def as_perceived(self) -> Self:
        """Internal: this true view, with the observation noise that the vehicle suffers."""
        if not self.native.sees_imperfectly:
            return self
        noisy, log = self.native.noisy_world(), self.log.seen_by(self._ego_id)
        return self._with(noisy, core.Observed(noisy, self._ego_id), self._memory, log)

    def _with(
        self, snapshot: core.World, view: core.Observed, memory: dict[Any, Any], log: core.StateLog
    ) -> Self:
        return type(self)(snapshot, view, self._ego_id, self._map, self._goal, memory, log)

    @functools.cached_property
    def _is_other(self) -> NDArray[np.bool_]:
        return np.not_equal(self.snapshot.ids(), self._ego_id)


def _checked(side: int) -> int:
    return whole_number("side", side, -FARTHEST_SIDE, FARTHEST_SIDE)


def _checked_reach(name: str, metres: float) -> float:
    if not isinstance(metres, numbers.Real) or not 0 <= float(metres) <= LONGEST_PATH:
        raise InputError(f"{name} must be from 0 to {LONGEST_PATH:g} m, not {metres!r:.80}")
    return float(metres)


def _count_steps(duration: float, dt: float, longest: float) -> int:
    """How many whole steps of `dt` fit into a duration."""
    dt = duration_in_seconds("dt", dt)
    if not isinstance(duration, numbers.Real) or not 0 <= float(duration) <= longest:
        raise InputError(f"duration must be from 0 to {longest:g} s, not {duration!r:.80}")
    steps = int((duration + core.TIME_TOLERANCE) / dt)
    if steps > MOST_SAMPLES:
        raise InputError(f"duration / dt must be at most {MOST_SAMPLES}, not {steps}")
    return steps


def _convert(conversion: Any, points: ArrayLike) -> Floats:
    array = finite_array("points", points)
    if array.shape[-1:] != (2,) or (np.abs(array) > 1e9).any():
        raise InputError(f"points must be pairs of coordinates, not {points!r:.80}")
    converted: Floats = conversion(array.reshape(-1, 2))
    return converted.reshape(*array.shape[:-1], converted.shape[-1])
