"""A world at one moment, as one vehicle sees it."""

import copy
import functools
import itertools
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.common.checks import Floats, InputError, finite_array, whole_number
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.signals import Crosswalk, StopLine
from lanewise.world.lights import LightColor, light_color
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.vehicle import Body

FARTHEST_SIDE = 1000  # lanes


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
    ) -> None:
        self.snapshot = snapshot
        self.native = view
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
        return type(self)(snapshot, view, self._ego_id, self._map, self._goal, self._memory)

    def with_memory(self, memory: dict[Any, Any]) -> Self:
        """Internal: the same view with another memory."""
        return type(self)(self.snapshot, self.native, self._ego_id, self._map, self._goal, memory)

    def as_perceived(self) -> Self:
        """Internal: this true view, with the observation noise that the vehicle suffers."""
        if not self.native.sees_noisily:
            return self
        noisy = self.native.noisy_world()
        return self.with_native(noisy, core.Observed(noisy, self._ego_id))

    @functools.cached_property
    def _is_other(self) -> NDArray[np.bool_]:
        return np.not_equal(self.snapshot.ids(), self._ego_id)


def _checked(side: int) -> int:
    return whole_number("side", side, -FARTHEST_SIDE, FARTHEST_SIDE)


def _convert(conversion: Any, points: ArrayLike) -> Floats:
    array = finite_array("points", points)
    if array.shape[-1:] != (2,) or (np.abs(array) > 1e9).any():
        raise InputError(f"points must be pairs of coordinates, not {points!r:.80}")
    converted: Floats = conversion(array.reshape(-1, 2))
    return converted.reshape(*array.shape[:-1], converted.shape[-1])
