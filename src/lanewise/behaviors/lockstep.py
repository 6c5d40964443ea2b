"""One behavior in many worlds at once, without the cost of calling Plan for each."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise._native import core
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.observers.builtin import NativeObserver
from lanewise.world.plans import Planner
from lanewise.world.traffic import policies_of
from lanewise.world.world import World


def suits_lockstep(behavior: Planner, world: World, dt: float) -> bool:
    """Whether the ego would drive exactly as through `World.step(dt)`."""
    if world._planners:
        return False
    if type(behavior) is LearnedBehavior:  # a subclass may decide otherwise
        return isinstance(behavior.observer, NativeObserver) and behavior.dt == dt
    return world._runs_in_core(world.ego_id, behavior)


def drive_in_lockstep(
    behavior: Any,
    worlds: Sequence[World],
    dt: float,
    meters: Sequence[core.Meter] = (),
) -> Iterator[None]:
    """Step each world up to its outcome, and yield after each step.

    The egos go on from their target lanes. A recurrent policy starts without a memory.
    """
    natives = [world._native for world in worlds]
    lockstep = core.Lockstep(list(itertools.zip_longest(natives, meters)))
    if not isinstance(behavior, LearnedBehavior):
        for native in natives:
            lane_shift = core.Observed(native, native.ego_id).command.lane_shift
            behavior._install(native, native.ego_id, lane_shift)
    traffic = policies_of(agent for world in worlds for agent in world._traffic_agents)
    memory = None
    while (running := lockstep.running()).any():
        if isinstance(behavior, LearnedBehavior):
            assert isinstance(behavior.observer, NativeObserver)
            # A memory cannot be cut down to the worlds that go on, since its layout is unknown.
            asked = running if memory is None else np.ones_like(running)
            features = lockstep.observe(behavior.observer._native)[asked]
            chosen, memory = behavior._act(features, memory)
            actions = behavior.actions._shaped(chosen, (len(features),))[running[asked]]
            lockstep.command(behavior.actions._native, actions, dt)
        if traffic:
            core.drive_traffic([*itertools.compress(natives, running)], traffic)
        lockstep.advance(dt)
        yield
