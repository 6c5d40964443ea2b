"""Behaviors that choose an action at a fixed period."""

import abc
from typing import Any, Self

import numpy as np

from lanewise._checks import Floats, duration_in_seconds
from lanewise._native import core
from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.behaviors.decisions import Decision, latest_command, recall
from lanewise.behaviors.model import BehaviorModel
from lanewise.world.observed import ObservedWorld
from lanewise.world.world import PLAN_HORIZON


class DecidingBehavior(BehaviorModel):
    """Decides every `self.dt` seconds, whatever `dt` it is asked to plan for.

    Between decisions the last action holds. Those that fall inside a longer step are made on the
    predicted world.
    """

    def __init__(self, actions: ActionsChoice, dt: float) -> None:
        self._actions = make_actions(actions)
        self._dt = duration_in_seconds("dt", dt)

    @property
    def actions(self) -> ActionSet:
        return self._actions

    @property
    def dt(self) -> float:
        return self._dt

    @abc.abstractmethod
    def _decide(self, world: ObservedWorld) -> Any: ...

    def _intent(self, world: ObservedWorld) -> core.Command:
        return latest_command(self, world)

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        dt = duration_in_seconds("dt", dt)
        end = world.time + dt - core.TIME_TOLERANCE
        horizon = world.time + max(dt, PLAN_HORIZON)
        decisions, world = recall(self, world)
        future = world._native.predict()
        pieces = [world.ego_state[None]]
        while True:
            view = world._native
            due = decisions[-1].time + self._dt if decisions else world.time
            if due < world.time + core.TIME_TOLERANCE:
                view = view.holding(self._actions._command(world, self._decide(world), self._dt))
                decisions.append(Decision.of(view, world.time, self._dt))
                due = world.time + self._dt
            future.set_command(world.ego_id, view.command)
            if due >= end:
                break
            pieces.append(future.trace(due - world.time)[1:])
            snapshot = future.copy()
            world = world._seeing(snapshot, core.Observed(snapshot, world.ego_id))

        # The step's remainder is traced by itself, so that it has the world's own sub-steps.
        future.clear_traffic()
        for until in (end + core.TIME_TOLERANCE, horizon):
            if until > future.time + core.TIME_TOLERANCE:
                pieces.append(future.trace(until - future.time)[1:])
        return np.concatenate(pieces)

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # all that changes is in the world's memory
