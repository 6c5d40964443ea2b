"""One behavior in many worlds at once, without the cost of calling Plan for each."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise.behaviors.learned import LearnedBehavior
from lanewise.common.native import core
from lanewise.observers.builtin import NativeObserver
from lanewise.world.plans import RunsInCore
from lanewise.world.world import Planner, World


def can_be_batched(behavior: Planner, world: World, dt: float) -> bool:
    """Whether the ego would drive exactly as through `World.step(dt)`."""
    if world.has_planners:
        return False
    if type(behavior) is LearnedBehavior:  # a subclass may decide otherwise
        is_native = isinstance(behavior.observer, NativeObserver)
        return is_native and not behavior.actions.needs_view and behavior.dt == dt
    return isinstance(behavior, RunsInCore) and world.allows_native_driver(world.ego_id)


def drive_batched(
    behavior: Any,
    worlds: Sequence[World],
    dt: float,
    meters: Sequence[core.Meter] = (),
    threads: int = 1,
) -> Iterator[None]:
    """Step each world up to its outcome, and yield after each step.

    The egos go on from their target lanes. A recurrent policy starts without a memory.
    """
    is_learned = isinstance(behavior, LearnedBehavior)
    agent = behavior.native if is_learned else core.AgentInterface(None, None, dt)
    batch = core.Batch(agent, len(worlds), core.AtEnd.STOP, threads=threads)
    for index, (world, meter) in enumerate(itertools.zip_longest(worlds, meters)):
        if not is_learned:
            lane_shift = core.Observed(world.native, world.ego_id).command.lane_shift
            behavior.install(world.native, world.ego_id, lane_shift)
        batch.adopt(index, world.native, meter=meter)

    features, masks, *_ = batch.observe()
    actions = np.zeros((len(worlds), behavior.actions.native.width if is_learned else 0))
    memory = None
    while (running := batch.running()).any():
        if is_learned:
            # A memory cannot be cut down to the worlds that go on, since its layout is unknown.
            asked = running if memory is None else np.ones_like(running)
            chosen, memory = behavior.act_on_batch(features[asked], masks[asked], memory)
            chosen = behavior.actions.shaped(chosen, (len(chosen),)).reshape(len(chosen), -1)
            actions[running] = chosen[running[asked]]
        features, masks, *_ = batch.step(actions)
        yield
