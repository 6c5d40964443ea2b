"""What every other simulator needs in order to use our behaviors."""

import abc
import dataclasses
import itertools
import time
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, duration_in_seconds, finite_array
from lanewise.hosts.tasks import Moment
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.plans import check_planner, checked_plan, copy_of
from lanewise.world.world import ObservedWorld, Planner

SIGHT = 300.0  # m; no behavior is shown a vehicle further off, so a host may have any number

# By the host's own names for the vehicles: a state (5,) and a body (4,).
Sightings = Mapping[Any, tuple[ArrayLike, ArrayLike]]


@dataclasses.dataclass
class _Driver:
    behavior: Planner
    goal: Goal | None
    memory: dict[Any, Any] = dataclasses.field(default_factory=dict)
    has_appeared: bool = False
    plan_time: float = 0.0  # s that its latest Plan took


class Host(abc.ABC):
    """Another simulator, on a map that was read from it. A subclass writes `sense` and `follow`.

    Call `drive(dt)` before each of the simulator's own steps.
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
        return self._map

    @abc.abstractmethod
    def sense(self) -> Sightings:
        """Each vehicle's state and body now, in our conventions, by any name that lasts."""

    @abc.abstractmethod
    def follow(self, vehicle: Any, trajectory: Floats, dt: float) -> None:
        """Have a vehicle move along `trajectory` in the coming `dt` seconds."""

    def release(self, vehicle: Any) -> None:  # noqa: B027
        """Give a vehicle, which may have left, back to the simulator's own driver."""

    def set_behavior(
        self, vehicle: Any, behavior: Planner | None, goal: Goal | None = None
    ) -> None:
        """Hand a vehicle to a copy of `behavior`, now or when it appears. None takes it back."""
        if behavior is None:
            if self._drivers.pop(vehicle, None):
                self.release(vehicle)
            return
        check_planner(behavior)
        if goal is not None and goal._map is not self._map:
            raise InputError("the goal must lie on the host's own map")
        self._drivers[vehicle] = _Driver(copy_of(behavior), goal)

    def observe(self, vehicle: Any) -> ObservedWorld:
        """The present moment as one vehicle sees it."""
        names, states, bodies = self._look()
        if vehicle not in self._ids:
            raise InputError(f"the host has no vehicle {vehicle!r} now")
        return self._view(names.index(vehicle), names, states, bodies)

    def drive(self, dt: float) -> dict[Any, Floats]:
        """Let all behaviors plan on one snapshot, and apply their trajectories, which it returns.

        If one raises or gives an unusable trajectory, none is applied.
        """
        dt = duration_in_seconds("dt", dt)
        names, states, bodies = self._look()
        plans = {}
        for index, name in enumerate(names):
            if driver := self._drivers.get(name):
                view, driver.has_appeared = self._view(index, names, states, bodies), True
                started = time.perf_counter()
                answer = driver.behavior.Plan(dt, view)
                driver.plan_time = time.perf_counter() - started
                plans[name] = checked_plan(answer, driver.behavior, dt, view)
        for name, trajectory in plans.items():
            self.follow(name, trajectory, dt)
        for name in self._drivers.keys() - plans:
            if self._drivers[name].has_appeared:
                self.set_behavior(name, None)
        return plans

    def _moment(self, vehicle: Any, dt: float) -> Moment:
        """Drive, and tell a benchmark of it."""
        view, plan = self.observe(vehicle), self.drive(dt).get(vehicle)
        return Moment(view, plan, 0.0 if plan is None else self._drivers[vehicle].plan_time)

    def _goal_of(self, vehicle: Any) -> Goal | None:
        """For a vehicle that was given none."""
        return None

    def _look(self) -> tuple[list[Any], Floats, Floats]:
        seen = self.sense()
        known = self._ids
        self._ids = {name: known[name] if name in known else next(self._new_ids) for name in seen}
        if not seen:
            return [], np.zeros((0, 5)), np.zeros((0, 4))
        states, bodies = zip(*seen.values(), strict=True)
        return (
            [*seen],
            finite_array("the host's states", states, (None, 5)),
            finite_array("the host's bodies", bodies, (None, 4)),
        )

    def _view(self, index: int, names: list[Any], states: Floats, bodies: Floats) -> ObservedWorld:
        near = np.flatnonzero(np.hypot(*(states[:, 1:3] - states[index, 1:3]).T) < SIGHT)
        rows = [index, *near[near != index].tolist()]
        driver = self._drivers.get(names[index])
        return ObservedWorld.from_states(
            self._map,
            states[rows],
            memory=driver.memory if driver else {},
            ids=[self._ids[names[row]] for row in rows],
            bodies=bodies[rows],
            goal=(driver and driver.goal) or self._goal_of(names[index]),
        )


def state_at(trajectory: Floats, elapsed: float) -> Floats:
    """(5,), so many seconds after its start, as a `World` would move a vehicle."""
    rows = np.column_stack([trajectory[:, :3], np.unwrap(trajectory[:, 3]), trajectory[:, 4]])
    return np.array([np.interp(rows[0, 0] + elapsed, rows[:, 0], column) for column in rows.T])
