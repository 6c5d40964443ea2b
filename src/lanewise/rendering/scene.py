"""What one picture shows."""

import dataclasses
from typing import Self

import numpy as np

from lanewise._checks import Floats
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import Body
from lanewise.world.world import World


@dataclasses.dataclass(frozen=True)
class Scene:
    map: Map
    goal: Goal | None
    ego_id: int
    states: dict[int, Floats]  # by vehicle id
    bodies: dict[int, Body]
    crashed: frozenset[int]
    plan: Floats  # the ego's trajectory
    outcome: Outcome | None

    @classmethod
    def of(cls, world: World) -> Self:
        ids, native = world.vehicle_ids, world._native
        return cls(
            world.map,
            world.goal,
            world.ego_id,
            dict(zip(ids, native.states(), strict=True)),
            {id: Body(*row) for id, row in zip(ids, native.bodies(), strict=True)},
            frozenset(id for pair in world.collisions for id in pair),
            world._ego_plan(),
            world.outcome,
        )

    @property
    def ego_state(self) -> Floats:
        return self.states[self.ego_id]

    def towards(self, later: "Scene", share: float) -> "Scene":
        """The moment `share` of the way through the step that leads to `later`."""
        if share >= 1:
            return later
        states = {}
        for id in self.states.keys() & later.states.keys():
            change = later.states[id] - self.states[id]
            change[3] = (change[3] + np.pi) % (2 * np.pi) - np.pi
            states[id] = self.states[id] + share * change
        # A plan from Python is known once its step has been taken; a native one, before.
        plan = later.plan if later.plan[0, 0] < later.ego_state[0] else self.plan
        return dataclasses.replace(self, states=states, plan=plan)
