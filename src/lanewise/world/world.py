"""A world, and the view of it on which a behavior plans. Each can make the other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self, TypeVar

import shapely
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, duration_in_seconds
from lanewise.common.native import core
from lanewise.maps.goal import Goal, goal_from_native
from lanewise.maps.map import Map
from lanewise.maps.signals import Crosswalk, StopLine
from lanewise.world.lights import LightColor, LightStates, light_color
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.plans import (
    PLAN_HORIZON,
    RunsInCore,
    TimedPlan,
    check_planner,
    copy_of,
    intent_of,
    prepare_together,
    timed_plan,
)
from lanewise.world.states import NO_HISTORY, assemble, carry_history
from lanewise.world.vehicle import corners
from lanewise.world.view import View

Moved = TypeVar("Moved")
Trajectories = list[tuple[int, Floats]]  # each with its vehicle's id


class ObservedWorld(View):
    """What a behavior plans on. "Ego" here is the vehicle that it drives.

    A `side` counts lanes from the ego's own: 1 is the next to the left, -1 the next to the right.
    Nothing here tells of other drivers' parameters or intent.
    """

    @classmethod
    def from_states(
        cls,
        map: Map,
        states: ArrayLike,
        *,
        memory: dict[Any, Any],
        ids: Sequence[int] | None = None,
        bodies: ArrayLike | None = None,
        goal: Goal | None = None,
        kinds: Sequence[str] | None = None,
        lights: LightStates | None = None,
    ) -> Self:
        """Build a view from plain data, such as another simulator's.

        Args:
            states: (n, 5), the ego's first. Its time is the world's.
            memory: a dict to pass again at each step: one for each vehicle and episode. It also
                carries the others' history, in which they are known by their ids.
            ids: n different integers; 0 to n - 1 by default.
            bodies: (n, 4) of length, width, rear overhang and wheelbase; default cars otherwise.
            kinds: n of the words of `World.kind`. By default they are guessed from the sizes.
            lights: the present states of the map's lights, each by its id or by one of its stop
                lines. Those that are left out follow their cycles.
        """
        snapshot = assemble(map, states, ids, bodies, goal, kinds, lights)
        log = carry_history(snapshot, memory)
        ego_id = snapshot.ego_id
        return cls(snapshot, core.Observed(snapshot, ego_id), ego_id, map, goal, memory, log)

    def predict(self) -> "World":
        """A world to roll forward, with this vehicle as its ego.

        The others hold their speed, brake for what is ahead and finish visible lane changes.
        """
        return World(self.native.predict(), self.map, self.goal, log=self.log)


class Planner(Protocol):
    def Plan(self, dt: float, world: ObservedWorld) -> ArrayLike: ...


class World:
    """Vehicles on a map, from `Scenario.world` or `ObservedWorld.predict`.

    Until it is given a behavior, the ego drives by `idm`, or as its OpenSCENARIO file says.
    Other vehicles leave where the map ends,
    and a scenario may bring in new ones under new ids.
    """

    def __init__(
        self,
        native: core.World,
        map: Map,
        goal: Goal | None,
        scene: str | None = None,
        log: core.StateLog = NO_HISTORY,
        tracks_plans: bool = False,
        names: Mapping[str, int] | None = None,
    ) -> None:
        self.native = native
        self._map = map
        self._goal = goal
        self._scene = scene
        self._log = log
        self._tracks_plans = tracks_plans
        self._names = names or {}
        # All by vehicle id. Behaviors that the core runs by itself are not among them.
        self._planners: dict[int, Planner] = {}
        self._memories: dict[int, dict[Any, Any]] = {}
        self._plans: dict[int, TimedPlan] = {}

    @property
    def scene(self) -> str | None:
        """The label of this episode's scene: its file, or its scenario's name.

        It is None in a predicted world.
        """
        return self._scene

    @property
    def names(self) -> dict[str, int]:
        """The ids of the road users by their names in an OpenSCENARIO or Argoverse file.

        It is empty in any other scenario. It also holds those who have yet to come, or have left.
        """
        return dict(self._names)

    @property
    def map(self) -> Map:
        """The road network."""
        return self._map

    @property
    def goal(self) -> Goal | None:
        """Where the ego has to go, if anywhere."""
        return self._goal

    @property
    def time(self) -> float:
        """Seconds since the episode began."""
        return self.native.time

    @property
    def ego_id(self) -> int:
        """The id of the vehicle whose episode this is."""
        return self.native.ego_id

    @property
    def vehicle_ids(self) -> list[int]:
        """The ids of all road users that are there now, in rising order."""
        return self.native.ids()

    @property
    def outcome(self) -> Outcome | None:
        """How the ego's episode ended, or None while it runs. Once set, it stays."""
        return OUTCOMES[self.native.outcome]

    @property
    def collisions(self) -> list[tuple[int, int]]:
        """The pairs of ids that have collided so far, up to the first 16."""
        return [(first, second) for first, second in self.native.collisions()]

    def state(self, vehicle_id: int) -> Floats:
        """A road user's time, x, y, heading and speed, as an array (5,), at the rear axle."""
        return self.native.state(vehicle_id)

    def kind(self, vehicle_id: int) -> str:
        """One of "car", "lorry", "bus", "motorcycle", "bicycle", "pedestrian" and "object"."""
        return self.native.kind(vehicle_id)

    def light(self, stop_line: StopLine | Crosswalk) -> LightColor:
        """What the light of one of the map's stop lines or crosswalks shows now.

        It is "red", "yellow", "green" or "off". Where there is no light, it is "off".
        """
        return light_color(self.native, self._map, stop_line)

    def footprint(self, vehicle_id: int) -> shapely.Polygon:
        """The rectangle that a road user covers, in the map's coordinates."""
        view = self.live_view(vehicle_id)
        return shapely.Polygon(corners(view.ego_state, view.ego_body))

    def observe(self, vehicle_id: int) -> ObservedWorld:
        """The present moment as one vehicle sees it. Later steps do not change it."""
        return self.true_view(vehicle_id).as_perceived()

    def set_behavior(self, vehicle_id: int, behavior: Planner) -> None:
        """Hand a vehicle to `behavior`, which starts with an empty memory."""
        check_planner(behavior)
        self.set_planner(vehicle_id, behavior)
        if isinstance(behavior, RunsInCore) and self.allows_native_driver(vehicle_id):
            self.remove_planner(vehicle_id)
            behavior.install(self.native, vehicle_id)

    def step(self, dt: float) -> None:
        """Let all behaviors plan on one snapshot, then move everyone on by `dt` seconds.

        If a behavior raises or returns an unusable trajectory, nothing has moved.
        """
        self.step_measured(duration_in_seconds("dt", dt), None)

    def copy(self) -> "World":
        """An independent world that goes on identically. Behaviors and memories are copied too."""
        return copy_of(self)

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<World of {len(self.vehicle_ids)} vehicles at {self.time:g} s>"

    # The rest is for the package's other modules.

    @property
    def has_planners(self) -> bool:
        """Internal: whether a step has to call Plan for any vehicle."""
        return bool(self._planners)

    def allows_native_driver(self, vehicle_id: int) -> bool:
        """Internal: false where a driver in the core would be spared the imperfect conditions."""
        native = self.native
        return not (native.sees_imperfectly(vehicle_id) or native.acts_imperfectly(vehicle_id))

    def set_planner(self, vehicle_id: int, behavior: Planner) -> None:
        """Internal: drive a vehicle through Plan, even if the core could run the behavior."""
        self.native.set_command(vehicle_id, core.Command())  # which also settles its goal
        self._forget(vehicle_id)
        self._planners[vehicle_id] = behavior

    def remove_planner(self, vehicle_id: int) -> None:
        """Internal: stop calling Plan for a vehicle, which keeps its memory."""
        self._planners.pop(vehicle_id, None)

    def set_memory(self, vehicle_id: int, memory: dict[Any, Any]) -> None:
        """Internal: let a vehicle's views go on with a memory from another world."""
        self._memories[vehicle_id] = memory

    def true_view(self, vehicle_id: int) -> ObservedWorld:
        """Internal: like `observe`, but without observation noise."""
        return self._true_view(self.native.copy_for(vehicle_id), vehicle_id)

    def live_view(self, vehicle_id: int) -> ObservedWorld:
        """Internal: a true view that saves the copy, and so holds only until the next step."""
        return self._true_view(self.native, vehicle_id)

    def step_measured(self, dt: float, meter: core.Meter | None) -> None:
        """Internal: `step`, while a meter takes the ego's metrics."""
        if meter:
            self.step_by(dt, lambda trajectories: meter.step(self.native, dt, trajectories))
        else:
            self.step_by(dt, lambda trajectories: self.native.step(dt, trajectories))

    def step_by(self, dt: float, move: Callable[[Trajectories], Moved]) -> Moved:
        """Internal: `step`, in which `move` advances the core's world along the vehicles' plans."""
        plans = self._gather_plans(dt)
        trajectories = []
        for id, (plan, _) in plans.items():
            trajectory = core.track_plan(self.native, id, plan, dt) if self._tracks_plans else plan
            if self.native.acts_imperfectly(id):
                self.native.give_command(id, self._command_along(id, trajectory, dt))
            else:
                trajectories.append((id, trajectory))
        self.log_states()
        moved = move(trajectories)
        self._plans = plans
        if self._memories.keys() - {self.ego_id}:
            for id in self._memories.keys() - self.vehicle_ids:
                self._forget(id)
        return moved

    def log_states(self) -> None:
        """Internal: note the present for later views' history. Call it before each step."""
        self._log = self._log.with_world(self.native)

    def last_plan(self, vehicle_id: int) -> TimedPlan | None:
        """Internal: what a vehicle planned in the last step; None if the core drove it."""
        return self._plans.get(vehicle_id)

    def ego_trajectory(self) -> Floats:
        """Internal: the ego's last plan, or what its driver in the core would do from here."""
        if plan := self.last_plan(self.ego_id):
            return plan.trajectory
        return self.native.own_plan(self.ego_id, PLAN_HORIZON)

    def _true_view(self, snapshot: core.World, vehicle_id: int) -> ObservedWorld:
        view = core.Observed(snapshot, vehicle_id)
        memory = self._memories.setdefault(vehicle_id, {})
        goal = self._goal_of(view)
        return ObservedWorld(snapshot, view, vehicle_id, self._map, goal, memory, self._log)

    def _goal_of(self, view: core.Observed) -> Goal | None:
        native = view.goal
        if native is None:
            return None
        if self._goal and native is self._goal.native:
            return self._goal
        return goal_from_native(self._map, native)

    def _gather_plans(self, dt: float) -> dict[int, TimedPlan]:
        if not self._planners:
            return {}
        snapshot = self.native.copy()
        views = {id: self._true_view(snapshot, id).as_perceived() for id in self._planners}
        if len(views) > 1:
            prepare_together([(self._planners[id], view) for id, view in views.items()])
        return {id: timed_plan(self._planners[id], dt, view) for id, view in views.items()}

    def _command_along(self, vehicle_id: int, plan: Floats, dt: float) -> core.Command:
        """A vehicle that obeys late or noisily cannot be moved along a plan: it needs controls."""
        view, behavior = self.live_view(vehicle_id), self._planners[vehicle_id]
        return core.Command.along(plan, dt, view.ego_body.wheelbase, intent_of(behavior, view))

    def _forget(self, vehicle_id: int) -> None:
        for table in (self._planners, self._memories, self._plans):
            table.pop(vehicle_id, None)
