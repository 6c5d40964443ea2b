"""A world from plain arrays, such as another simulator's states."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import InputError, finite_array, whole_number
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.vehicle import CAR

LARGEST_BODY = 100.0  # m
LATEST_TIME = 1e10  # s; later, float64 could not tell the times of two steps apart


def assemble(
    map: Map,
    states: ArrayLike,
    ids: Sequence[int] | None,
    bodies: ArrayLike | None,
    goal: Goal | None,
) -> core.World:
    """Check the arguments of `ObservedWorld.from_states`, and build their world."""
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
    native_goal = goal.native if goal else None
    try:
        return core.World.assemble(map.native, native_goal, list(ids), rows, sizes)
    except ValueError as error:
        raise InputError(str(error)) from None
