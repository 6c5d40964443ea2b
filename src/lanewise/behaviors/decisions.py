"""The memory of the built-in behaviors: what they decided, and when."""

from typing import NamedTuple

from lanewise._native import core
from lanewise.world.observed import ObservedWorld

_PATIENCE = 1.0  # s without a call, after which someone else has evidently been driving


class Decision(NamedTuple):
    time: float
    until: float
    command: core.Command
    target: tuple[float, float]  # a point of the target lane, which outlasts lane changes and joins

    @classmethod
    def of(cls, view: core.Observed, time: float, duration: float) -> "Decision":
        return cls(time, time + duration, view.command, view.target_point())


def latest_command(behavior: object, world: ObservedWorld) -> core.Command:
    """What a behavior has just decided on, in its call of `Plan` with this world."""
    command: core.Command = world.memory[behavior][-1].command
    return command


def recall(behavior: object, world: ObservedWorld) -> tuple[list[Decision], ObservedWorld]:
    """The decision in force, as a list to append to, and the world as seen under it.

    Decisions from this moment on were made in an earlier call on a predicted world, and are
    dropped. So planning twice at one moment, or further ahead than the world moves, does no harm.
    """
    made = world.memory.get(behavior, ())
    past = [each for each in made if each.time < world.time - core.TIME_TOLERANCE][-1:]
    if past and world.time > past[0].until + _PATIENCE:
        past = []
    world.memory[behavior] = past
    if past:
        view = world._native.holding(past[0].command, past[0].target)
    else:
        view = world._native.holding(core.Command())
    return past, world._seeing(world._snapshot, view)
