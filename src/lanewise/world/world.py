"""One simulated world."""

import copy
from typing import Any, Protocol

import shapely
from numpy.typing import ArrayLike

from lanewise._checks import Floats, InputError, duration_in_seconds, float_array
from lanewise._native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.observed import ObservedWorld
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.vehicle import Body, corners

PLAN_HORIZON = 1.5  # s that built-in behaviors show of their intent, if `dt` is shorter


class Planner(Protocol):
    def Plan(self, dt: float, world: ObservedWorld) -> ArrayLike: ...


class World:
    """Vehicles on a map, from `Scenario.world` or `ObservedWorld.predict`.

    The ego drives by `idm` until it is given a behavior. Other vehicles leave where the map ends,
    and a scenario may bring in new ones under new ids.
    """

    def __init__(self, native: core.World, map: Map, goal: Goal | None) -> None:
        self._native = native
        self._map = map
        self._goal = goal
        # All by vehicle id. Behaviors that the core runs by itself are not among them.
        self._planners: dict[int, Planner] = {}
        self._memories: dict[int, dict[Any, Any]] = {}
        self._plans: dict[int, Floats] = {}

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
        if isinstance(behavior, type) or not callable(getattr(behavior, "Plan", None)):
            raise TypeError(
                "a behavior is an object with a method Plan(dt, world), such as load_behavior "
                f"returns, not {behavior!r}"
            )
        self._native.set_command(vehicle_id, core.Command())
        self._forget(vehicle_id)
        # In the core, a driver would be spared the ego's imperfections.
        is_imperfect = self._native.sees_noisily or self._native.acts_imperfectly
        if hasattr(behavior, "_install") and not (is_imperfect and vehicle_id == self.ego_id):
            behavior._install(self._native, vehicle_id)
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
        return copy.deepcopy(self)

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<World of {len(self.vehicle_ids)} vehicles at {self.time:g} s>"

    def _view(self, snapshot: core.World, vehicle_id: int) -> ObservedWorld:
        return self._true_view(snapshot, vehicle_id)._as_perceived()

    def _true_view(self, snapshot: core.World, vehicle_id: int) -> ObservedWorld:
        view = core.Observed(snapshot, vehicle_id)
        memory = self._memories.setdefault(vehicle_id, {})
        return ObservedWorld(snapshot, view, vehicle_id, self._map, self._goal, memory)

    def _gather_plans(self, dt: float) -> dict[int, Floats]:
        if not self._planners:
            return {}
        snapshot = self._native.copy()
        return {id: self._plan(dt, self._view(snapshot, id)) for id in self._planners}

    def _plan(self, dt: float, observed: ObservedWorld) -> Floats:
        id = observed.ego_id
        behavior = self._planners[id]
        name = f"the trajectory of behavior {type(behavior).__name__} for vehicle {id}"
        # A copy, in case the behavior fills the same array for its next vehicle.
        trajectory = float_array(name, behavior.Plan(dt, observed), (None, 5)).copy()
        if fault := self._native.fault_in(id, trajectory, dt):
            raise InputError(f"{name} {fault}")
        return trajectory

    def _move(self, dt: float, plans: dict[int, Floats]) -> None:
        followed = dict(plans)
        if self._native.acts_imperfectly and self.ego_id in plans:
            self._native.command_ego(self._ego_command(followed.pop(self.ego_id), dt))
        self._native.step(dt, list(followed.items()))
        self._plans = plans
        if self._memories.keys() - {self.ego_id}:
            for id in self._memories.keys() - self.vehicle_ids:
                self._forget(id)

    def _ego_command(self, plan: Floats, dt: float) -> core.Command:
        """A vehicle that obeys late or noisily cannot be moved along a plan: it needs controls."""
        view, behavior = self._true_view(self._native, self.ego_id), self._planners[self.ego_id]
        intent = behavior._intent(view) if hasattr(behavior, "_intent") else None
        return core.Command.along(plan, dt, view.ego_body.wheelbase, intent)

    def _forget(self, vehicle_id: int) -> None:
        for table in (self._planners, self._memories, self._plans):
            table.pop(vehicle_id, None)

    def _ego_plan(self) -> Floats:
        """The ego's latest trajectory, or what its native driver would do from here."""
        if self.ego_id in self._plans:
            return self._plans[self.ego_id]
        return self._native.own_plan(self.ego_id, PLAN_HORIZON)
