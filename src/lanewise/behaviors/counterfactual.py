"""What would happen if a nearby driver acted otherwise (Hart and Knoll, arXiv 2003.11919)."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from lanewise.behaviors.batched import can_be_batched, drive_batched
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.behaviors.memory import recall
from lanewise.behaviors.rule_based import Constant
from lanewise.common.checks import InputError, duration_in_seconds, whole_number
from lanewise.world.outcome import Outcome
from lanewise.world.plans import check_planner, copy_of, own_copy
from lanewise.world.world import ObservedWorld, Planner, World

VEHICLES = 4
HORIZON = 3.0  # s
LONGEST_HORIZON = 60.0  # s
_ACCELERATIONS = (-2.0, 0.0, 2.0)  # m/s², of the default pool
_STEP = 0.2  # s, unless the behavior has its own
_CRASHES = (Outcome.COLLISION, Outcome.OFFROAD)


@dataclasses.dataclass(frozen=True)
class Risk:
    """What `counterfactual_risk` found.

    Attributes:
        risk: the share of all worlds in which the ego collides or leaves the road.
        crashes_unchanged: whether it does so in the world in which nobody is swapped.
        by_vehicle: by id, that share among the worlds in which this vehicle is swapped.
        influence: by id, the mean metres by which swapping it moves the ego off its usual course.
    """

    risk: float
    crashes_unchanged: bool
    by_vehicle: dict[int, float]
    influence: dict[int, float]

    @property
    def critical_vehicle(self) -> int | None:
        """The one with the highest risk, or else influence. None if no vehicle has any."""
        weights = {id: (risk, self.influence[id]) for id, risk in self.by_vehicle.items()}
        return max(
            (id for id in weights if any(weights[id])), key=weights.__getitem__, default=None
        )


class Counterfactuals:
    """The predicted world, and a copy for each nearby vehicle and each behavior of a pool."""

    def __init__(self, pool: Sequence[Planner] | None, vehicles: int, horizon: float) -> None:
        self._pool = (
            [Constant(acceleration=each) for each in _ACCELERATIONS] if pool is None else [*pool]
        )
        if not self._pool:
            raise InputError("pool must hold at least one behavior")
        for each in self._pool:
            check_planner(each)
        self._vehicles = whole_number("vehicles", vehicles, 0, 64)
        self._horizon = duration_in_seconds("horizon", horizon)
        if self._horizon > LONGEST_HORIZON:
            raise InputError(f"horizon must be at most {LONGEST_HORIZON:g} s, not {horizon!r}")

    def risk(self, behavior: Planner, view: ObservedWorld) -> float:
        worlds = self._worlds(view, self._nearest(view))
        for _ in self._roll_out(behavior, view, worlds):
            pass
        return sum(world.outcome in _CRASHES for world in worlds) / len(worlds)

    def analyse(self, behavior: Planner, view: ObservedWorld) -> Risk:
        ids = self._nearest(view)
        worlds = self._worlds(view, ids)
        distances: list[list[float]] = [[] for _ in worlds]
        for _ in self._roll_out(behavior, view, worlds):
            usual = worlds[0].state(view.ego_id)
            for world, found in zip(worlds, distances, strict=True):
                if world.time == worlds[0].time:  # neither has ended before the other
                    found.append(float(np.hypot(*(world.state(view.ego_id) - usual)[1:3])))
        crashes = [world.outcome in _CRASHES for world in worlds]

        def by_vehicle(values: Sequence[float]) -> dict[int, float]:
            means = np.reshape(values[1:], (len(ids), len(self._pool))).mean(axis=1)
            return dict(zip(ids, means.tolist(), strict=True))

        influence = by_vehicle([sum(each) / max(len(each), 1) for each in distances])
        return Risk(sum(crashes) / len(worlds), crashes[0], by_vehicle(crashes), influence)

    def _nearest(self, view: ObservedWorld) -> list[int]:
        """Those that drive: a parked car has no driver to swap."""
        future = view.native.predict()
        distances = np.hypot(*(future.states() - view.ego_state)[:, 1:3].T)
        ranked = sorted(zip(distances, future.ids(), future.parked(), strict=True))
        ids = [id for _, id, is_parked in ranked if id != view.ego_id and not is_parked]
        return ids[: self._vehicles]

    def _worlds(self, view: ObservedWorld, ids: Sequence[int]) -> list[World]:
        unchanged = view.predict()
        unchanged.native.reopen()
        worlds = [unchanged]
        for id, behavior in itertools.product(ids, self._pool):
            world = World(unchanged.native.copy(), view.map, view.goal, log=view.log)
            world.set_behavior(id, own_copy(behavior))
            worlds.append(world)
        return worlds

    def _roll_out(
        self, behavior: Planner, view: ObservedWorld, worlds: Sequence[World]
    ) -> Iterator[None]:
        dt = behavior.dt if isinstance(behavior, LearnedBehavior) else _STEP
        steps = _stepping(behavior, view, worlds, dt)
        return itertools.islice(steps, max(round(self._horizon / dt), 1))


def counterfactual_risk(
    behavior: Planner,
    world: ObservedWorld,
    *,
    pool: Sequence[Planner] | None = None,
    vehicles: int = VEHICLES,
    horizon: float = HORIZON,
) -> Risk:
    """Let `behavior` drive on in predicted worlds, in each of which one driver is swapped.

    Args:
        pool: what each driver is swapped for. By default it brakes at 2 m/s², holds its speed, or
            accelerates at 2 m/s², heedless of others.
        vehicles: how many of the nearest are swapped.
        horizon: seconds to roll each world forward.
    """
    check_planner(behavior)
    if not isinstance(world, ObservedWorld):
        raise TypeError(f"world must be an ObservedWorld, as World.observe gives, not {world!r}")
    return Counterfactuals(pool, vehicles, horizon).analyse(behavior, world)


def _stepping(
    behavior: Planner, view: ObservedWorld, worlds: Sequence[World], dt: float
) -> Iterator[None]:
    """Each ego goes on from what the behavior remembers now, which stays as it is."""
    if all(can_be_batched(behavior, world, dt) for world in worlds):
        decisions, held = recall(behavior, view.with_memory(dict(view.memory)))
        if not decisions or decisions[-1].memory is None:
            for world in worlds:
                world.native.set_command(view.ego_id, held.native.command)
            yield from drive_batched(behavior, worlds, dt)
            return
    for world in worlds:
        own, memory = copy_of((behavior, view.memory))
        world.set_behavior(view.ego_id, own)
        world.set_memory(view.ego_id, memory)
    while running := [world for world in worlds if world.outcome is None]:
        for world in running:
            world.step(dt)
        yield
