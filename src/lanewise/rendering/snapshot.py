"""What one picture shows."""

import dataclasses
from typing import Self

import numpy as np

from lanewise.common.checks import Floats
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.figures import Figure, color_of
from lanewise.world.kinds import kinds_in
from lanewise.world.lights import LightColor, light_color
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import Body
from lanewise.world.world import World


@dataclasses.dataclass(frozen=True)
class Snapshot:
    map: Map
    goal: Goal | None
    ego_id: int
    figures: dict[int, Figure]  # by vehicle id
    lights: dict[str, LightColor]  # by the light's id
    plan: Floats  # the ego's trajectory
    speed_limit: float  # m/s, where the ego is
    outcome: Outcome | None

    @classmethod
    def of(cls, world: World, within: float = np.inf) -> Self:
        """With the vehicles `within` so many metres of the ego."""
        native, crashed = world.native, {id for pair in world.collisions for id in pair}
        ids, states, kinds = world.vehicle_ids, native.states(), kinds_in(native)
        sizes, elevations, parked = native.bodies(), native.elevations(), native.parked()
        distances = np.hypot(*(states - world.state(world.ego_id))[:, 1:3].T)
        figures = {}
        for row in np.flatnonzero(distances < within).tolist():
            id, body = ids[row], Body(*sizes[row].tolist())
            if id in crashed:
                color = colors.CRASHED
            elif id == world.ego_id:
                color = colors.EGO
            else:
                color = color_of(kinds[row], parked[row])
            figures[id] = Figure(states[row], body, elevations[row], color, kinds[row])
        lane = world.map.lanes[core.Observed(native, world.ego_id).lane(0)]
        plan = world.ego_trajectory()
        lights = {each.id: light_color(native, world.map, each.id) for each in world.map.lights}
        return cls(
            world.map,
            world.goal,
            world.ego_id,
            figures,
            lights,
            plan,
            lane.speed_limit,
            world.outcome,
        )

    @property
    def ego(self) -> Figure:
        return self.figures[self.ego_id]

    def towards(self, later: "Snapshot", share: float) -> "Snapshot":
        """The moment `share` of the way through the step that leads to `later`."""
        if share >= 1:
            return later
        step = later.ego.state[0] - self.ego.state[0]
        figures = {}
        # Vehicles come and go in the middle of the step.
        for id, figure in (self if share < 0.5 else later).figures.items():
            if id in self.figures and id in later.figures:
                figures[id] = self.figures[id].towards(later.figures[id], share)
            else:
                figures[id] = figure.coasted(step * (share if share < 0.5 else share - 1))
        # A plan from Python is known once its step has been taken; a native one, before.
        plan = later.plan if later.plan[0, 0] < later.ego.state[0] else self.plan
        limit = self.speed_limit + share * (later.speed_limit - self.speed_limit)
        return dataclasses.replace(self, figures=figures, plan=plan, speed_limit=limit)
