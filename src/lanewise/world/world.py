"""One simulated world."""

import time
from collections.abc import Sequence
from typing import Any

import shapely

from lanewise._checks import Floats, duration_in_seconds
from lanewise._native import core
from lanewise.maps.goal import Goal, whole_lane
from lanewise.maps.map import Map
from lanewise.world.observed import ObservedWorld
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.plans import (
    PLAN_HORIZON,
    Planner,
    RunsInCore,
    check_planner,
    checked_plan,
    copy_of,
    intent_of,
    prepare_together,
)
from lanewise.world.traffic import TrafficAgent, stretches
from lanewise.world.vehicle import Body, corners


class World:
    """Vehicles on a map, from `Scenario.world` or `ObservedWorld.predict`.

    The ego drives by `idm` until it is given a behavior. Other vehicles leave where the map ends,
    and a scenario may bring in new ones under new ids.
    """

    def __init__(
        self,
        native: core.World,
        map: Map,
        goal: Goal | None,
        traffic_agents: Sequence[TrafficAgent] = (),
    ) -> None:
        self._native = native
        self._map = map
        self._goal = goal
        self._traffic_agents = traffic_agents
        # All by vehicle id. Behaviors that the core runs by itself are not among them.
        self._planners: dict[int, Planner] = {}
        self._memories: dict[int, dict[Any, Any]] = {}
        self._plans: dict[int, Floats] = {}
        self._plan_time = 0.0  # s that the ego's latest Plan took

    @property
    def map(self) -> Map:
        return self._map

    @property
    def goal(self) -> Goal | None:
        return self._goal

    @property
    def time(self) -> float:
        return self._native.time

    @property
    def ego_id(self) -> int:
        return self._native.ego_id

    @property
    def vehicle_ids(self) -> list[int]:
        """Those on the road now, in rising order."""
        return self._native.ids()

    @property
    def outcome(self) -> Outcome | None:
        """How the ego's episode ended, or None while it runs. Once set, it stays."""
        return OUTCOMES[self._native.outcome]

    @property
    def collisions(self) -> list[tuple[int, int]]:
        """The pairs of ids that have collided so far, up to the first 16."""
        return [(first, second) for first, second in self._native.collisions()]

    def state(self, vehicle_id: int) -> Floats:
        """(5,): time, x, y, heading and speed, at the rear axle."""
        return self._native.state(vehicle_id)

    def footprint(self, vehicle_id: int) -> shapely.Polygon:
        state = self.state(vehicle_id)
        body = Body(*self._native.bodies()[self.vehicle_ids.index(vehicle_id)])
        return shapely.Polygon(corners(state, body))

    def observe(self, vehicle_id: int) -> ObservedWorld:
        """The present moment as one vehicle sees it. Later steps do not change it."""
        return self._view(self._native.copy(), vehicle_id)

    def set_behavior(self, vehicle_id: int, behavior: Planner) -> None:
        """Hand a vehicle to `behavior`, which starts with an empty memory."""
        check_planner(behavior)
        self._native.set_command(vehicle_id, core.Command())
        self._forget(vehicle_id)
        if self._runs_in_core(vehicle_id, behavior):
            behavior._install(self._native, vehicle_id)  # type: ignore[attr-defined]
        else:
            self._planners[vehicle_id] = behavior

    def step(self, dt: float) -> None:
        """Let all behaviors plan on one snapshot, then move everyone on by `dt` seconds.

        If a behavior raises or returns an unusable trajectory, nothing has moved.
        """
        dt = duration_in_seconds("dt", dt)
        self._move(dt, self._gather_plans(dt))

    def copy(self) -> "World":
        """An independent world that goes on identically. Behaviors and memories are copied too."""
        return copy_of(self)

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<World of {len(self.vehicle_ids)} vehicles at {self.time:g} s>"

    def _runs_in_core(self, vehicle_id: int, behavior: Planner) -> bool:
        # There, a driver would be spared the ego's imperfections.
        is_imperfect = self._native.sees_noisily or self._native.acts_imperfectly
        return isinstance(behavior, RunsInCore) and not (is_imperfect and vehicle_id == self.ego_id)

    def _view(self, snapshot: core.World, vehicle_id: int) -> ObservedWorld:
        return self._true_view(snapshot, vehicle_id)._as_perceived()

    def _true_view(self, snapshot: core.World, vehicle_id: int) -> ObservedWorld:
        view = core.Observed(snapshot, vehicle_id)
        memory = self._memories.setdefault(vehicle_id, {})
        return ObservedWorld(snapshot, view, vehicle_id, self._map, self._goal_of(view), memory)

    def _goal_of(self, view: core.Observed) -> Goal | None:
        index = view.own_destination()
        if index is None:
            return self._goal
        return whole_lane(self._map, self._map.lanes[index].id) if index >= 0 else None

    def _gather_plans(self, dt: float) -> dict[int, Floats]:
        if not self._planners:
            return {}
        snapshot = self._native.copy()
        views = {id: self._view(snapshot, id) for id in self._planners}
        if len(views) > 1:
            prepare_together([(self._planners[id], view) for id, view in views.items()])
        return {id: self._plan(dt, view) for id, view in views.items()}

    def _plan(self, dt: float, observed: ObservedWorld) -> Floats:
        started = time.perf_counter()
        behavior = self._planners[observed.ego_id]
        answer = behavior.Plan(dt, observed)
        if observed.ego_id == self.ego_id:
            self._plan_time = time.perf_counter() - started
        return checked_plan(answer, behavior, dt, observed)

    def _move(self, dt: float, plans: dict[int, Floats], meter: core.Meter | None = None) -> None:
        followed = dict(plans)
        if self._native.acts_imperfectly and self.ego_id in plans:
            self._native.command_ego(self._ego_command(followed.pop(self.ego_id), dt))
        for duration in stretches(self._native, self._traffic_agents, dt):
            if followed and self._traffic_agents:  # a vehicle may have left in an earlier stretch
                followed = {id: followed[id] for id in self.vehicle_ids if id in followed}
            if meter:
                meter.step(self._native, duration, list(followed.items()))
            else:
                self._native.step(duration, list(followed.items()))
        self._plans = plans
        if self._memories.keys() - {self.ego_id}:
            for id in self._memories.keys() - self.vehicle_ids:
                self._forget(id)

    def _ego_command(self, plan: Floats, dt: float) -> core.Command:
        """A vehicle that obeys late or noisily cannot be moved along a plan: it needs controls."""
        view, behavior = self._true_view(self._native, self.ego_id), self._planners[self.ego_id]
        return core.Command.along(plan, dt, view.ego_body.wheelbase, intent_of(behavior, view))

    def _forget(self, vehicle_id: int) -> None:
        for table in (self._planners, self._memories, self._plans):
            table.pop(vehicle_id, None)

    def _ego_plan(self) -> Floats:
        """The ego's latest trajectory, or what its native driver would do from here."""
        if self.ego_id in self._plans:
            return self._plans[self.ego_id]
        return self._native.own_plan(self.ego_id, PLAN_HORIZON)
