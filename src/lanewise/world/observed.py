"""A world at one moment, as one vehicle sees it."""

import copy
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise._checks import Floats, InputError, finite_array, whole_number
from lanewise._native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.vehicle import CAR, Body

if TYPE_CHECKING:
    from lanewise.world.world import World

LARGEST_BODY = 100.0  # m
FARTHEST_SIDE = 1000  # lanes
LATEST_TIME = 1e10  # s; later, float64 could not tell the times of two steps apart


class Neighbour(NamedTuple):
    id: int
    gap: float  # m bumper to bumper along the lane; negative when alongside
    speed: float  # m/s


class ObservedWorld:
    """What a behavior plans on. "Ego" here is the vehicle that it drives.

    A `side` counts lanes from the ego's own: 1 is the next to the left, -1 the next to the right.
    Nothing here tells of other drivers' parameters or intent.
    """

    def __init__(
        self,
        snapshot: core.World,
        view: core.Observed,
        ego_id: int,
        map: Map,
        goal: Goal | None,
        memory: dict[Any, Any],
    ) -> None:
        self._snapshot = snapshot
        self._native = view
        self._ego_id = ego_id
        self._map = map
        self._goal = goal
        self._memory = memory

    @classmethod
    def from_states(
        cls,
        map: Map,
        states: ArrayLike,
        *,
        memory: dict[Any, Any],
        ids: Sequence[int] | None = None,
        bodies: ArrayLike | None = None,
        goal: Goal | None = None,
    ) -> Self:
        """Build a view from plain data, such as another simulator's.

        Args:
            states: (n, 5), the ego's first. Its time is the world's.
            memory: a dict to pass again at each step: one for each vehicle and episode.
            ids: n different integers; 0 to n - 1 by default.
            bodies: (n, 4) of length, width, rear overhang and wheelbase; default cars otherwise.
        """
        rows = finite_array("states", states, (None, 5))
        count = len(rows)
        if (np.abs(rows[:, 0]) > LATEST_TIME).any():
            raise InputError(f"states: a time must be in seconds, and within ±{LATEST_TIME:g}")
        ids = range(count) if ids is None else [whole_number("an id", i, 0, 2**63 - 1) for i in ids]
        if len(set(ids)) != count or len(ids) != count:
            raise InputError(f"ids must be {count} different integers, one for each state")
        sizes = np.tile(CAR, (count, 1)) if bodies is None else bodies
        sizes = finite_array("bodies", sizes, (count, 4))
        length, width, overhang, wheelbase = sizes.T
        fit = (width > 0) & (wheelbase >= 0.1) & (overhang >= 0) & (overhang < length)
        if not fit.all() or (sizes > LARGEST_BODY).any():
            raise InputError(
                f"bodies must be from 0.1 to {LARGEST_BODY:g} m in size, with the rear axle inside"
            )
        native_goal = goal._native if goal else None
        try:
            snapshot = core.World.assemble(map._native, native_goal, list(ids), rows, sizes)
        except ValueError as error:
            raise InputError(str(error)) from None
        return cls(snapshot, core.Observed(snapshot, ids[0]), ids[0], map, goal, memory)

    @property
    def time(self) -> float:
        return self._snapshot.time

    @property
    def map(self) -> Map:
        return self._map

    @property
    def goal(self) -> Goal | None:
        return self._goal

    @property
    def outcome(self) -> Outcome | None:
        """How this vehicle's episode ended. Only a world's own ego has one, or a self-play car."""
        return OUTCOMES[self._native.outcome]

    @property
    def memory(self) -> dict[Any, Any]:
        """What a behavior carries from step to step: kept per vehicle, copied with the world."""
        return self._memory

    # Vehicles

    @property
    def ego_id(self) -> int:
        return self._ego_id

    @property
    def ego_state(self) -> Floats:
        """(5,): time, x, y, heading and speed, at the rear axle."""
        return self._snapshot.state(self._ego_id)

    @property
    def ego_body(self) -> Body:
        """Its `length`, `width`, `rear_overhang` and `wheelbase`, in metres."""
        return Body(*self._snapshot.bodies()[~self._is_other][0].tolist())

    @property
    def other_ids(self) -> NDArray[np.int64]:
        return np.array(self._snapshot.ids())[self._is_other]

    @property
    def other_states(self) -> Floats:
        """(n, 5), in the order of `other_ids`."""
        return self._snapshot.states()[self._is_other]

    @property
    def other_bodies(self) -> Floats:
        """(n, 4): length, width, rear overhang and wheelbase, in the order of `other_ids`."""
        return self._snapshot.bodies()[self._is_other]

    def leader(self, side: int = 0) -> Neighbour | None:
        """The nearest vehicle within 200 m ahead that is in a lane or moving into it."""
        found = self._native.neighbour(_checked(side), ahead=True)
        return Neighbour(*found) if found else None

    def follower(self, side: int = 0) -> Neighbour | None:
        found = self._native.neighbour(_checked(side), ahead=False)
        return Neighbour(*found) if found else None

    # Lanes

    def lane(self, side: int = 0) -> Lane | None:
        """None where there is no lane wide enough for a car. The ego's own always exists."""
        index = self._native.lane(_checked(side))
        return self._map.lanes[index] if index >= 0 else None

    @property
    def lane_offset(self) -> float:
        """Metres from the lane's centre line to the rear axle, positive to the left."""
        return self._native.lane_position()[0]

    @property
    def heading_error(self) -> float:
        """Radians that the ego points to the left of its lane."""
        return self._native.lane_position()[1]

    @property
    def target_side(self) -> int:
        """The lane that the ego's macro actions are steering for, as a `side`."""
        return self._native.command.lane_shift

    @property
    def speed_limit(self) -> float:
        return self._map.lanes[self._native.lane(0)].speed_limit

    def distance_to_lane_end(self, side: int = 0) -> float:
        """Metres from the ego's nose to where a lane gets too narrow to drive in.

        Infinite if the lane goes on or leaves the map, and 0 if there is no such lane.
        """
        return self._native.room(_checked(side))

    @property
    def lane_changes_to_goal(self) -> int:
        """How many are still needed; negative if to the right."""
        return self._native.way_to_goal()[0]

    @property
    def distance_to_goal(self) -> float:
        """Metres along the road; infinite without a goal or a way to it."""
        return self._native.way_to_goal()[1]

    def to_frenet(self, points: ArrayLike) -> Floats:
        """Points (..., 2) as metres ahead of the ego along its lanes, and left of their centre."""
        return _convert(self._native.to_frenet, points)

    def from_frenet(self, points: ArrayLike) -> Floats:
        """The reverse of `to_frenet`, as (..., 3): x, y and the lane's heading there."""
        return _convert(self._native.from_frenet, points)

    def predict(self) -> "World":
        """A world to roll forward, with this vehicle as its ego.

        The others hold their speed, brake for what is ahead and finish visible lane changes.
        """
        from lanewise.world.world import World  # the two classes make each other

        return World(self._native.predict(), self._map, self._goal)

    def __deepcopy__(self, memo: dict[int, Any]) -> "ObservedWorld":
        """All but the memory is constant, and the memory may hold this very view."""
        twin = memo[id(self)] = copy.copy(self)
        twin._memory = copy.deepcopy(self._memory, memo)
        return twin

    def _seeing(self, snapshot: core.World, view: core.Observed) -> "ObservedWorld":
        return ObservedWorld(snapshot, view, self._ego_id, self._map, self._goal, self._memory)

    def _remembering(self, memory: dict[Any, Any]) -> "ObservedWorld":
        view, id = self._native, self._ego_id
        return ObservedWorld(self._snapshot, view, id, self._map, self._goal, memory)

    def _as_perceived(self) -> "ObservedWorld":
        """This true view, with the scenario's observation noise if it is the ego's."""
        if not self._snapshot.sees_noisily or self._ego_id != self._snapshot.ego_id:
            return self
        blurred = self._snapshot.blurred()
        return self._seeing(blurred, core.Observed(blurred, self._ego_id))

    @functools.cached_property
    def _is_other(self) -> NDArray[np.bool_]:
        return np.not_equal(self._snapshot.ids(), self._ego_id)


def _checked(side: int) -> int:
    return whole_number("side", side, -FARTHEST_SIDE, FARTHEST_SIDE)


def _convert(conversion: Any, points: ArrayLike) -> Floats:
    array = finite_array("points", points)
    if array.shape[-1:] != (2,) or (np.abs(array) > 1e9).any():
        raise InputError(f"points must be pairs of coordinates, not {points!r:.80}")
    converted: Floats = conversion(array.reshape(-1, 2))
    return converted.reshape(*array.shape[:-1], converted.shape[-1])
