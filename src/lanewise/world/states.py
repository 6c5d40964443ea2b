"""Worlds from plain arrays, such as another simulator's states."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, check_known, finite_array, whole_number
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.lights import LightStates, numbered_states
from lanewise.world.vehicle import CAR

LARGEST_BODY = 100.0  # m
LATEST_TIME = 1e10  # s; later, float64 could not tell the times of two steps apart
NO_HISTORY = core.StateLog()


class Whereabouts(NamedTuple):
    """What a simulator knows about its road users beyond their states."""

    places: Floats  # (n, 2): a lane's index, or -1 if unknown, and an s near the rear axle
    unseen: Sequence[int] = ()  # the rows of those that the others do not see


class SensedTraffic:
    """The road users of one moment, checked and located once for the worlds of all of them."""

    def __init__(
        self,
        map: Map,
        states: ArrayLike,
        ids: Sequence[int],
        bodies: ArrayLike | None,
        whereabouts: Whereabouts | None = None,
        kinds: Sequence[str | None] | None = None,
        lights: LightStates | None = None,
    ) -> None:
        """A kind that is None is guessed from the size."""
        rows = finite_array("states", states, (None, 5))
        count = len(rows)
        if (np.abs(rows[:, 0]) > LATEST_TIME).any():
            raise InputError(f"states: a time must be in seconds, and within ±{LATEST_TIME:g}")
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
        places, unseen = whereabouts or Whereabouts(np.full((count, 2), -1.0))
        kinds = [None] * count if kinds is None else kinds
        if isinstance(kinds, str) or len(kinds) != count:
            raise InputError(f"kinds must be a list of {count} words, one for each state")
        for kind in {*kinds} - {None, *core.KINDS}:
            check_known("kind", kind, core.KINDS)
        live = numbered_states(map, lights or {})
        self._native = core.SensedTraffic(map.native, ids, rows, sizes, kinds, places, unseen, live)

    def seen_by(self, row: int, goal: Goal | None, sight: float = math.inf) -> core.World:
        """A world of the road users less than `sight` metres from one, which is its ego."""
        try:
            return self._native.seen_by(row, goal.native if goal else None, sight)
        except ValueError as error:
            raise InputError(str(error)) from None


def assemble(
    map: Map,
    states: ArrayLike,
    ids: Sequence[int] | None,
    bodies: ArrayLike | None,
    goal: Goal | None,
    kinds: Sequence[str | None] | None = None,
    lights: LightStates | None = None,
) -> core.World:
    """Check the arguments of `ObservedWorld.from_states`, and build their world."""
    rows = finite_array("states", states, (None, 5))
    if not len(rows):
        raise InputError("a world holds 1 to 4,096 vehicles")
    ids = range(len(rows)) if ids is None else ids
    checked_ids = [whole_number("an id", id, 0, 2**63 - 1) for id in ids]
    return SensedTraffic(map, rows, checked_ids, bodies, None, kinds, lights).seen_by(0, goal)


def carry_history(world: core.World, memory: dict[Any, Any]) -> core.StateLog:
    """Tell a world from plain states what its ego has done so far, and note the present for later.

    That is its acceleration, how long it has waited, and whether it has stopped at a stop line. It
    returns the log of all road users' states for the world's view.
    """
    memory[core.History] = world.continue_history(memory.get(core.History))
    earlier: core.StateLog = memory.get(core.StateLog, NO_HISTORY)
    log = memory[core.StateLog] = earlier.with_world(world)
    return log
