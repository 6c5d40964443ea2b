"""What a world asks of a behavior, and of its answer."""

import abc
import copy
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from numpy.typing import ArrayLike

from lanewise._checks import Floats, InputError, float_array
from lanewise._native import core
from lanewise.world.observed import ObservedWorld

PLAN_HORIZON = 1.5  # s that built-in behaviors show of their intent, if `dt` is shorter

Copied = TypeVar("Copied")


class Planner(Protocol):
    def Plan(self, dt: float, world: ObservedWorld) -> ArrayLike: ...


class BuiltIn(abc.ABC):
    """A behavior of ours, of which a world may ask more than a trajectory."""

    @abc.abstractmethod
    def _intent(self, world: ObservedWorld) -> core.Command | None:
        """What it meant by the trajectory that it has just planned on this view."""

    def _prepare_batch(self, worlds: Sequence[ObservedWorld]) -> None:  # noqa: B027 (optional)
        """It is about to plan on all these views."""


class RunsInCore(BuiltIn):
    @abc.abstractmethod
    def _install(self, world: core.World, vehicle_id: int, lane_shift: int = 0) -> None: ...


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


def checked_plan(answer: ArrayLike, behavior: Planner, dt: float, world: ObservedWorld) -> Floats:
    """A copy, in case the behavior fills the same array for its next vehicle."""
    name = f"the trajectory of behavior {type(behavior).__name__} for vehicle {world.ego_id}"
    trajectory = float_array(name, answer, (None, 5)).copy()
    if fault := world._snapshot.fault_in(world.ego_id, trajectory, dt):
        raise InputError(f"{name} {fault}")
    return trajectory


def prepare_together(drivers: Iterable[tuple[Planner, ObservedWorld]]) -> None:
    """Show each built-in behavior all the views that it is about to plan on."""
    groups: dict[int, tuple[BuiltIn, list[ObservedWorld]]] = {}
    for behavior, view in drivers:
        if isinstance(behavior, BuiltIn):
            groups.setdefault(id(behavior), (behavior, []))[1].append(view)
    for built_in, views in groups.values():
        built_in._prepare_batch(views)


def intent_of(behavior: Planner, world: ObservedWorld) -> core.Command | None:
    return behavior._intent(world) if isinstance(behavior, BuiltIn) else None
