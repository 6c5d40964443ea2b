"""The memory of the built-in behaviors: what they decided, and when."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from lanewise.common.native import core
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld

_PATIENCE = 1.0  # s without a call, after which someone else has evidently been driving


class Decision(NamedTuple):
    time: float
    until: float
    command: core.Command
    target: tuple[float, float]  # a point of the target lane, which outlasts lane changes and joins
    memory: Any  # what a recurrent policy carries to its next decision

    @classmethod
    def of(
        cls, view: core.Observed, time: float, duration: float, memory: Any = None
    ) -> "Decision":
        return cls(time, time + duration, view.command, view.target_point(), memory)


def latest_command(behavior: object, world: View) -> core.Command:
    """What a behavior has just decided on, in its call of `Plan` with this world."""
    latest = world.memory[behavior][-1]
    # It may have counted lanes from the one that it is about to cross into.
    return world.native.holding(latest.command, latest.target).command


def overrule(behavior: object, world: ObservedWorld) -> None:
    """Someone else has been driving: let a behavior go on from that target lane or steering."""
    made = world.memory.get(behavior) if isinstance(behavior, Hashable) else None
    view = world.native
    if made and made[-1].command.tracks_lane == view.command.tracks_lane:
        made[-1] = made[-1]._replace(command=view.command, target=view.target_point())


def forget_decisions(world: View) -> None:
    """The vehicle has been put elsewhere, so that no behavior's target lane holds any longer."""
    for made in world.memory.values():
        if isinstance(made, list) and made and isinstance(made[-1], Decision | _Wheel):
            made.clear()


def recall(behavior: object, world: ObservedWorld) -> tuple[list[Decision], ObservedWorld]:
    """The decision in force, as a list to append to, and the world as seen under it.

    Decisions from this moment on were made in an earlier call on a predicted world, and are
    dropped. So planning twice at one moment, or further ahead than the world moves, does no harm.
    """
    now, made = world.time, world.memory.get(behavior, ())
    past = [each for each in made if each.time < now - core.TIME_TOLERANCE][-1:]
    if past and now > past[0].until + _PATIENCE:
        past = []
    world.memory[behavior] = past
    if past:
        view = world.native.holding(past[0].command, past[0].target)
    else:
        view = world.native.holding(core.Command())
    return past, world.with_native(world.snapshot, view)


class _Wheel(NamedTuple):
    time: float
    curvature: float  # 1/m


def recall_curvature(behavior: object, world: ObservedWorld) -> float:
    """How sharply its last plan left the vehicle turning, which a snapshot does not tell."""
    now, known = world.time, world.memory.get((behavior, _Wheel), ())
    # If the world has moved less far than was planned, the plan's end is the best guess.
    wheel = min(known, key=lambda each: abs(each.time - now), default=None)
    if wheel is None or abs(wheel.time - now) > _PATIENCE:
        wheel = _Wheel(now, world.native.curvature)
    world.memory[behavior, _Wheel] = [wheel._replace(time=now)]
    return float(wheel.curvature)


def remember_curvature(behavior: object, world: View, time: float, curvature: float) -> None:
    """At the end of the plan for which `recall_curvature` was asked."""
    world.memory[behavior, _Wheel].append(_Wheel(time, curvature))
