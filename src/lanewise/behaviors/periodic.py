"""Behaviors that choose an action at a fixed period."""

import abc
import math
from typing import Any, Self

import numpy as np

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.behaviors.memory import (
    Decision,
    latest_command,
    recall,
    recall_curvature,
    remember_curvature,
)
from lanewise.behaviors.model import BehaviorModel
from lanewise.common.checks import Floats, duration_in_seconds
from lanewise.common.native import core
from lanewise.world.plans import PLAN_HORIZON, BuiltIn
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld


class PeriodicBehavior(BehaviorModel, BuiltIn):
    """Decides every `self.dt` seconds, whatever `dt` it is asked to plan for.

    Between decisions the last action holds. Those that fall inside a longer step are made on the
    predicted world.
    """

    def __init__(self, actions: ActionsChoice, dt: float) -> None:
        self._actions = make_actions(actions)
        self._dt = duration_in_seconds("dt", dt)

    @property
    def actions(self) -> ActionSet:
        """What its actions mean."""
        return self._actions

    @property
    def dt(self) -> float:
        """Seconds between its decisions."""
        return self._dt

    @abc.abstractmethod
    def _decide(self, world: ObservedWorld, memory: Any) -> tuple[Any, Any]:
        """The action, and the `memory` for the vehicle's next decision. Its first gets None."""

    def _sight_range(self) -> float:
        """Metres beyond which no road user can matter to its next few decisions."""
        return math.inf

    def intended_command(self, world: View) -> core.Command:
        return latest_command(self, world)

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        dt = duration_in_seconds("dt", dt)
        decisions, world = recall(self, world)
        now = world.time
        end, horizon = now + dt, now + max(dt, PLAN_HORIZON)
        pieces: list[Floats] = []
        future = None
        curvature = recall_curvature(self, world)
        while True:
            view = world.native
            due = decisions[-1].until if decisions else now
            if due < now + core.TIME_TOLERANCE:
                action, memory = self._decide(world, decisions[-1].memory if decisions else None)
                view = view.holding(self._actions.command(world, action, self._dt))
                decisions.append(Decision.of(view, now, self._dt, memory))
                due = now + self._dt
            if due >= end - core.TIME_TOLERANCE:
                rest, curvature = view.path(end - now, horizon - now, curvature)
                remember_curvature(self, world, end, curvature)
                return np.concatenate([*pieces, rest]) if pieces else rest
            future = future or view.predict(self._sight_range())
            future.ego_controls = future.ego_controls[0], curvature
            future.set_command(world.ego_id, view.command)
            pieces.append(future.trace(due - now)[:-1])
            snapshot, now, curvature = future.copy(), future.time, future.ego_controls[1]
            world = world.with_native(snapshot, core.Observed(snapshot, world.ego_id))

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # all that changes is in the world's memory
