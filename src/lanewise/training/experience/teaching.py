"""Any behavior as a teacher, whose plans are put into a student's actions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.behaviors.memory import overrule
from lanewise.behaviors.model import BehaviorModel
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.training.experience.worlds import Worlds
from lanewise.world.plans import PLAN_HORIZON, BuiltIn, intent_of, own_copy, timed_plan
from lanewise.world.vehicle import single_track
from lanewise.world.world import ObservedWorld


class Teacher:
    """Plans for each world's ego, whoever drives it. Each episode has its own copy and memory."""

    def __init__(self, behavior: BehaviorModel, worlds: Worlds) -> None:
        if not worlds.spec.actions.is_native:
            raise InputError("a plan cannot be put into mixed actions, or into actions of your own")
        self._behavior, self._worlds = behavior, worlds
        self._copies: dict[int, BehaviorModel] = {}
        self._views: dict[int, ObservedWorld] = {}  # the latest, which hold memory and history

    def __call__(self) -> NDArray[Any]:
        worlds = self._worlds
        actions = np.zeros((worlds.count, worlds.spec.actions.native.width))
        for index in np.flatnonzero(~worlds.resting).tolist():
            if worlds.starting[index] or index not in self._copies:
                self._copies[index] = own_copy(self._behavior)
                self._views.pop(index, None)
            actions[index] = self._advise(self._copies[index], self._observe(index))
        return actions[:, 0] if worlds.action_space.choices else actions

    def _observe(self, index: int) -> ObservedWorld:
        world = self._worlds.batch.world(index)
        seen = world.live_view(world.ego_id).as_perceived()
        self._views[index] = seen.following(self._views[index]) if index in self._views else seen
        return self._views[index]

    def _advise(self, behavior: BehaviorModel, seen: ObservedWorld) -> Floats:
        spec = self._worlds.spec
        if isinstance(behavior, BuiltIn):
            overrule(behavior, seen)
        plan = timed_plan(behavior, spec.dt, seen).trajectory

        intent = intent_of(behavior, seen)
        has_lanes = spec.actions.tracks_lane
        if intent and intent.tracks_lane != has_lanes:
            intent = None
        wanted = core.Command.along(plan, spec.dt, seen.ego_body.wheelbase, intent)
        if has_lanes and not intent:
            wanted = core.Command(wanted.acceleration, _lane_aimed_at(seen, plan, wanted))
        return spec.actions.native.nearest(seen.native, wanted, spec.dt)


def _lane_aimed_at(world: ObservedWorld, plan: Floats, controls: core.Command) -> int:
    """The side of the lane in which a plan ends. A short one goes on under its own steering."""
    end = plan[-1]
    if (missing := world.time + PLAN_HORIZON - end[0]) > 0.01:
        end = single_track(end, 0.0, controls.steering, missing, world.ego_body.wheelbase)[-1]
    lane = world.map.lanes[world.native.lane(0)]
    return round(float(world.to_frenet(end[1:3])[1] / np.median(lane.width)))
