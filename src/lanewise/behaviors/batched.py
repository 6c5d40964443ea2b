"""One behavior in many worlds at once, without the cost of calling Plan for each."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise.behaviors.learned import LearnedBehavior
from lanewise.common.native import core
from lanewise.observers.builtin import NativeObserver
from lanewise.world.plans import RunsInCore
from lanewise.world.traffic import policies_of
from lanewise.world.world import Planner, World


def can_be_batched(behavior: Planner, world: World, dt: float) -> bool:
    """Whether the ego would drive exactly as through `World.step(dt)`."""
    if world.has_planners:
        return False
    if type(behavior) is LearnedBehavior:  # a subclass may decide otherwise
        return isinstance(behavior.observer, NativeObserver) and behavior.dt == dt
    return isinstance(behavior, RunsInCore) and world.allows_native_driver(world.ego_id)


def drive_batched(
    behavior: Any,
    worlds: Sequence[World],
    dt: float,
    meters: Sequence[core.Meter] = (),
) -> Iterator[None]:
    """Step each world up to its outcome, and yield after each step.

    The egos go on from their target lanes. A recurrent policy starts without a memory.
    """
    natives = [world.native for world in worlds]
    lockstep = core.Lockstep(list(itertools.zip_longest(natives, meters)))
    if not isinstance(behavior, LearnedBehavior):
        for native in natives:
            lane_shift = core.Observed(native, native.ego_id).command.lane_shift
            behavior.install(native, native.ego_id, lane_shift)
    traffic = policies_of(agent for world in worlds for agent in world._traffic_agents)
    memory = None
    while (running := lockstep.running()).any():
        if isinstance(behavior, LearnedBehavior):
            assert isinstance(behavior.observer, NativeObserver)
            # A memory cannot be cut down to the worlds that go on, since its layout is unknown.
            asked = running if memory is None else np.ones_like(running)
            features = lockstep.observe(behavior.observer.native)[asked]
            chosen, memory = behavior.act_on_batch(features, memory)
            actions = behavior.actions.shaped(chosen, (len(features),))[running[asked]]
            lockstep.command(behavior.actions.native, actions, dt)
        if traffic:
            core.drive_traffic([*itertools.compress(natives, running)], traffic)
        lockstep.advance(dt)
        yield
