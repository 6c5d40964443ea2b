"""What every other simulator needs in order to use our behaviors."""

import abc
import dataclasses
import itertools
from collections.abc import Hashable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, duration_in_seconds, finite_array
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.lights import LightStates
from lanewise.world.plans import TimedPlan, check_planner, copy_of, timed_plan
from lanewise.world.states import SensedTraffic, Whereabouts, carry_history
from lanewise.world.world import ObservedWorld, Planner

SIGHT = 300.0  # m; no behavior is shown a vehicle further off, so a host may have any number

# By the host's own names for the vehicles: a state (5,) and a body (4,).
SensedVehicles = Mapping[Any, tuple[ArrayLike, ArrayLike]]


class MissingVehicle(InputError):
    """The host does not sense that vehicle now."""


class PlanRecorder(abc.ABC):
    """Stands in for a behavior, so that a benchmark gets the view and the plan of each `drive`."""

    @abc.abstractmethod
    def plan(self, dt: float, view: ObservedWorld) -> TimedPlan | None:
        """A checked plan, or None to leave the vehicle to the simulator's own driver."""

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        raise TypeError("a host calls `plan` in place of this")

    def __deepcopy__(self, memo: object) -> "PlanRecorder":
        return self  # it serves one vehicle in one episode


@dataclasses.dataclass
class _Driver:
    behavior: Planner
    goal: Goal | None
    memory: dict[Any, Any] = dataclasses.field(default_factory=dict)
    history: dict[Any, Any] = dataclasses.field(default_factory=dict)  # not the behavior's to see
    has_appeared: bool = False

    def plan(self, dt: float, view: ObservedWorld) -> TimedPlan | None:
        if isinstance(self.behavior, PlanRecorder):
            return self.behavior.plan(dt, view)
        return timed_plan(self.behavior, dt, view)


@dataclasses.dataclass
class Snapshot:
    """What a host has sensed at one moment."""

    vehicles: SensedVehicles
    rows: dict[Any, int]  # by name
    traffic: dict[Map, SensedTraffic] = dataclasses.field(default_factory=dict)


class Host(abc.ABC):
    """Another simulator, in which lanewise's behaviors drive some of the vehicles.

    A subclass writes `sense` and `follow`, and may add `sense_kinds` and `sense_lights`. Hand
    vehicles over with `set_behavior`, and call `drive(dt)` before each of the simulator's steps.
    To benchmark in it, see `HostScenario`.

    Args:
        map: the simulator's roads.
    """

    def __init__(self, map: Map) -> None:
        if not isinstance(map, Map):
            raise TypeError(f"a host needs a Map, such as load_map returns, not {map!r:.80}")
        self._map = map
        self._drivers: dict[Hashable, _Driver] = {}
        self._ids: dict[Hashable, int] = {}
        self._new_ids = itertools.count()

    @property
    def map(self) -> Map:
        """The simulator's roads, on which goals for its vehicles are made."""
        return self._map

    @abc.abstractmethod
    def sense(self) -> SensedVehicles:
        """Return each vehicle's present state and body, by a name that lasts as long as it does.

        A state is time, x, y, heading and speed at the rear axle, in s, m, radians counterclockwise
        from x, and m/s. A body is length, width, rear overhang and wheelbase, in m.
        """

    def sense_kinds(self) -> Mapping[Any, str]:
        """Return what the road users of the latest `sense` are, by name, as in `World.kind`.

        The kind of one that is left out is guessed from its size.
        """
        return {}

    def sense_lights(self) -> LightStates:
        """Return the present states of the map's traffic lights, by their ids.

        A state is "red", "yellow", "green", "green-yield" or "off". A light that is left out
        follows its cycle.
        """
        return {}

    @abc.abstractmethod
    def follow(self, vehicle: Any, trajectory: Floats, dt: float) -> None:
        """Have a vehicle move along `trajectory` in the coming `dt` seconds.

        The trajectory is (n, 5): states that start at the present one and cover at least `dt`.
        """

    def release(self, vehicle: Any) -> None:  # noqa: B027
        """Give a vehicle, which may have left, back to the simulator's own driver."""

    def set_behavior(
        self, vehicle: Any, behavior: Planner | None, goal: Goal | None = None
    ) -> None:
        """Hand a vehicle to a copy of `behavior`, now or when it appears. None takes it back.

        `vehicle` is its name in `sense`, and `goal` has to lie on this host's `map`.
        """
        if behavior is None:
            if self._drivers.pop(vehicle, None):
                self.release(vehicle)
            return
        check_planner(behavior)
        if goal is not None and not goal.lies_on(self._map):
            raise InputError("the goal must lie on the host's own map")
        self._drivers[vehicle] = _Driver(copy_of(behavior), goal)

    def observe(self, vehicle: Any) -> ObservedWorld:
        """The present moment as one vehicle sees it, with vehicles within 300 m, people 100 m."""
        snapshot = self._take_snapshot()
        if vehicle not in snapshot.rows:
            raise MissingVehicle(f"the host has no vehicle {vehicle!r} now")
        return self._view(vehicle, snapshot)

    def drive(self, dt: float) -> dict[Any, Floats]:
        """Let all behaviors plan on one snapshot, and have their vehicles follow for `dt` seconds.

        It returns the (n, 5) trajectories by vehicle. If a behavior raises or gives an unusable
        trajectory, none is applied.
        """
        dt = duration_in_seconds("dt", dt)
        snapshot = self._take_snapshot()
        plans = {}
        for name in snapshot.rows:
            if driver := self._drivers.get(name):
                view, driver.has_appeared = self._view(name, snapshot), True
                if plan := driver.plan(dt, view):
                    plans[name] = plan.trajectory
        for name, trajectory in plans.items():
            self.follow(name, trajectory, dt)
        for name in self._drivers.keys() - snapshot.rows:
            if self._drivers[name].has_appeared:
                self.set_behavior(name, None)
        return plans

    def _goal_of(self, vehicle: Any) -> Goal | None:
        """For a vehicle that was given none."""
        return None

    def _map_of(self, vehicle: Any) -> Map:
        """The roads that a vehicle may use."""
        return self._map

    def _lights_on(self, map: Map) -> LightStates:
        return self.sense_lights()

    def _sense_all(self) -> SensedVehicles:
        """With the road users that `sense` leaves out, since no behavior can be given to them."""
        return self.sense()

    def _whereabouts(self, vehicles: list[Any], map: Map) -> Whereabouts | None:
        """None if their states are all that is known."""
        return None

    def _take_snapshot(self) -> Snapshot:
        seen = self._sense_all()
        known = self._ids
        self._ids = {name: known[name] if name in known else next(self._new_ids) for name in seen}
        return Snapshot(seen, {name: row for row, name in enumerate(seen)})

    def _traffic_on(self, map: Map, snapshot: Snapshot) -> SensedTraffic:
        if map not in snapshot.traffic:
            states, bodies = zip(*snapshot.vehicles.values(), strict=True)
            if not isinstance(kinds := self.sense_kinds(), Mapping):
                raise InputError(f"sense_kinds must return a dict by name, not {kinds!r:.80}")
            snapshot.traffic[map] = SensedTraffic(
                map,
                finite_array("the host's states", states, (None, 5)),
                [self._ids[name] for name in snapshot.rows],
                finite_array("the host's bodies", bodies, (None, 4)),
                self._whereabouts([*snapshot.rows], map),
                [kinds.get(name) for name in snapshot.rows],
                self._lights_on(map),
            )
        return snapshot.traffic[map]

    def _view(self, vehicle: Any, snapshot: Snapshot) -> ObservedWorld:
        driver, id = self._drivers.get(vehicle), self._ids[vehicle]
        map, goal = self._map_of(vehicle), (driver and driver.goal) or self._goal_of(vehicle)
        world = self._traffic_on(map, snapshot).seen_by(snapshot.rows[vehicle], goal, SIGHT)
        memory = driver.memory if driver else {}
        log = carry_history(world, driver.history if driver else {})
        return ObservedWorld(world, core.Observed(world, id), id, map, goal, memory, log)


def state_at(trajectory: Floats, elapsed: float) -> Floats:
    """(5,), so many seconds after its start, as a `World` would move a vehicle."""
    return core.interpolate(trajectory, elapsed)
