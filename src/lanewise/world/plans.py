"""What a world asks of a behavior, and of its answer."""

import abc
import copy
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, float_array
from lanewise.common.native import core
from lanewise.world.view import View

PLAN_HORIZON = 1.5  # s that built-in behaviors show of their intent, if `dt` is shorter

Copied = TypeVar("Copied")


class TimedPlan(NamedTuple):
    trajectory: Floats  # (n, 5), checked
    seconds: float  # that the call of Plan took


class BuiltIn(abc.ABC):
    """A behavior of ours, of which a world may ask more than a trajectory."""

    @abc.abstractmethod
    def intended_command(self, world: View) -> core.Command | None:
        """Internal: what it meant by the trajectory that it has just planned on this view."""

    def prepare_batch(self, worlds: Sequence[View]) -> None:  # noqa: B027 (optional)
        """Internal: it is about to plan on all these views."""


class RunsInCore(BuiltIn):
    @abc.abstractmethod
    def install(self, world: core.World, vehicle_id: int, lane_shift: int = 0) -> None: ...


def check_planner(behavior: object) -> None:
    if isinstance(behavior, type) or not callable(getattr(behavior, "Plan", None)):
        raise TypeError(
            "a behavior is an object with a method Plan(dt, world), such as load_behavior "
            f"returns, not {behavior!r}"
        )


def copy_of(behavior: Copied) -> Copied:
    """A deep one, of a behavior or of something that holds one."""
    try:
        return copy.deepcopy(behavior)
    except TypeError as error:
        raise InputError(
            f"the behavior has to be copied, and cannot be: {error}. Give its class a __deepcopy__"
        ) from None


def own_copy(behavior: Copied) -> Copied:
    """For one more vehicle or episode. Those that run in the core are frozen, and need none."""
    return behavior if isinstance(behavior, RunsInCore) else copy_of(behavior)


def timed_plan(behavior: Any, dt: float, world: View) -> TimedPlan:
    """Call a behavior's Plan, and check its answer."""
    started = time.perf_counter()
    answer = behavior.Plan(dt, world)
    seconds = time.perf_counter() - started
    return TimedPlan(checked_plan(answer, behavior, dt, world), seconds)


def checked_plan(answer: ArrayLike, behavior: object, dt: float, world: View) -> Floats:
    """A copy, in case the behavior fills the same array for its next vehicle."""
    name = f"the trajectory of behavior {type(behavior).__name__} for vehicle {world.ego_id}"
    trajectory = float_array(name, answer, (None, 5)).copy()
    if fault := world.snapshot.fault_in(world.ego_id, trajectory, dt):
        raise InputError(f"{name} {fault}")
    return trajectory


def prepare_together(drivers: Iterable[tuple[object, View]]) -> None:
    """Show each built-in behavior all the views that it is about to plan on."""
    groups: dict[int, tuple[BuiltIn, list[View]]] = {}
    for behavior, view in drivers:
        if isinstance(behavior, BuiltIn):
            groups.setdefault(id(behavior), (behavior, []))[1].append(view)
    for built_in, views in groups.values():
        built_in.prepare_batch(views)


def intent_of(behavior: object, world: View) -> core.Command | None:
    return behavior.intended_command(world) if isinstance(behavior, BuiltIn) else None
