"""Testing a behavior against the contract of Plan."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from lanewise.benchmark.driving import cause_of
from lanewise.benchmark.entrants import BehaviorChoice, BehaviorSpec, seed_generators
from lanewise.benchmark.job import TIMEOUT, Job
from lanewise.benchmark.pools import open_pool
from lanewise.benchmark.workers import Lost, Worker, allow
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.scenarios.builtin import SCENARIOS
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.world.plans import TimedPlan
from lanewise.world.world import ObservedWorld, Planner, World

_STEPS = 25  # of the checks that need no whole episode


@dataclasses.dataclass(frozen=True)
class Finding:
    check: str  # its name
    title: str
    verdict: Literal["passed", "warning", "failed"]
    detail: str  # empty if it passed


class _Warning(Exception):
    """The contract allows it, but it will hurt."""


class _Bench:
    """A check raises if the behavior does not pass it. Its docstring is its title."""

    def __init__(self, job: Job) -> None:
        self._job = job
        [self._entrant] = job.entrants.values()
        self._first = next(iter(job.scenarios))
        self._dt = job.scenarios[self._first].dt
        self._place = self.where = ""

    def whole_episodes(self) -> None:
        """Gives a usable trajectory at every step of an episode"""
        for label, scenario in self._job.scenarios.items():
            for _ in self._plans(self._world(label), scenario.dt, steps=None):
                pass

    def other_steps(self) -> None:
        """Plans for steps of 0.05 to 1 s"""
        for dt in (0.05, 0.13, 1.0):
            list(self._plans(self._world(self._first), dt))

    def other_vehicles(self) -> None:
        """Drives any vehicle, and several at once"""
        world = self._world(self._first)
        behavior = self._fresh()
        for id in world.vehicle_ids[:4]:
            world.set_planner(id, behavior)
        list(self._plans(world, self._dt))

    def bare_road(self) -> None:
        """Copes without traffic, goal or speed, late in the day and at UTM coordinates"""
        x, y = 690_000.0, 5_330_000.0
        road = Map([Lane.from_center("only", [(x, y), (x - 400, y)], 3.5, speed_limit=14)])
        for speed in (0, 10):
            state = [3600, x - 20, y, np.pi, speed]
            world = ObservedWorld.from_states(road, [state], memory={}).predict()
            self._hand_over(world, f"alone on one lane, from {speed} m/s")
            list(self._plans(world, self._dt))

    def repeats(self) -> None:
        """Drives the same episode alike twice"""
        if not _alike(*(self._plans(self._world(self._first), self._dt) for _ in range(2))):
            raise InputError("two fresh copies planned differently. Seed its random generator")

    def copies(self) -> None:
        """Goes on alike in a copy of the world"""
        world = self._world(self._first)
        list(self._plans(world, self._dt, steps=3))
        if not _alike(*[self._plans(each, self._dt) for each in (world.copy(), world)]):
            raise InputError("the copy planned differently. Keep state in world.memory")

    def feasible(self) -> None:
        """Plans what a car could follow"""
        for label, scenario in self._job.scenarios.items():
            world = self._world(label)
            wheelbase = world.observe(world.ego_id).ego_body.wheelbase
            for plan in self._plans(world, scenario.dt):
                if fault := core.infeasibility_of(plan, scenario.dt, wheelbase):
                    raise _Warning(f"the trajectory {fault}")

    def stateless(self) -> None:
        """Keeps its state in world.memory"""
        behavior = self._fresh()
        worlds = [self._world(self._first, behavior) for _ in range(2)]
        if not _alike(*(self._plans(each, self._dt) for each in worlds)):
            raise _Warning("a used object planned differently, so each vehicle needs its own")

    def quick(self) -> None:
        """Plans in less than a step's time"""
        world = self._world(self._first)
        seconds = np.median([_last_plan(world).seconds for _ in self._plans(world, self._dt)])
        if seconds > self._dt:
            raise _Warning(f"the median call took {seconds:.2f} s, and a step is {self._dt:g} s")

    def _fresh(self) -> Planner:
        allow("making the behavior")
        return self._entrant.fresh()

    def _world(self, label: str, behavior: Planner | None = None) -> World:
        world = self._job.world(label, 0)
        self._hand_over(world, f"in {label} with seed 0", behavior)
        return world

    def _hand_over(self, world: World, place: str, behavior: Planner | None = None) -> None:
        self._place = self.where = place
        # Through Plan, even if the core could run it.
        world.set_planner(world.ego_id, self._fresh() if behavior is None else behavior)

    def _plans(self, world: World, dt: float, steps: int | None = _STEPS) -> Iterator[Floats]:
        seed_generators(world.native.seed)
        for _ in itertools.islice(itertools.count(), steps):
            if world.outcome is not None:
                return
            self.where = f"{self._place}, at {world.time:g} s with dt {dt:g}"
            allow("Plan", self._job.timeout)
            world.step(dt)
            yield _last_plan(world).trajectory


_CHECKS: Sequence[Callable[[_Bench], None]] = (
    _Bench.whole_episodes,
    _Bench.other_steps,
    _Bench.other_vehicles,
    _Bench.bare_road,
    _Bench.repeats,
    _Bench.copies,
    _Bench.feasible,
    _Bench.stateless,
    _Bench.quick,
)


def check_behavior(
    behavior: BehaviorChoice,
    scenarios: Sequence[ScenarioChoice] | None = None,
    *,
    workers: int = 1,
    timeout: float = TIMEOUT,
) -> list[Finding]:
    """What each check found, in `scenarios` or else in all built-in ones.

    How well it drives is not judged. `workers` and `timeout` are as in `run_benchmark`.
    """
    if isinstance(scenarios, str):
        raise InputError(f"scenarios must be a list, such as [{scenarios!r}]")
    made = {
        str(each) if isinstance(each, str) else f"scenario {number}": make_scenario(each)
        for number, each in enumerate(scenarios or SCENARIOS, 1)
    }
    job = Job(made, {"checked": BehaviorSpec.of(behavior)}, timeout=timeout)
    with open_pool(job, workers) as pool:
        findings = dict(pool.map(_supervise, _CHECKS))
    return [findings[check] for check in _CHECKS]


def _supervise(worker: Worker, check: Callable[[_Bench], None]) -> Finding:
    try:
        return worker.call(_run, check)
    except Lost as lost:
        return Finding(check.__name__, check.__doc__ or "", "failed", lost.cause)


def _run(job: Job, check: Callable[[_Bench], None]) -> Finding:
    bench, names = _Bench(job), (check.__name__, check.__doc__ or "")
    try:
        check(bench)
    except _Warning as warning:
        return Finding(*names, "warning", f"{bench.where}: {warning}")
    except (Exception, SystemExit) as error:
        return Finding(*names, "failed", f"{bench.where}: {cause_of(error)}")
    return Finding(*names, "passed", "")


def _last_plan(world: World) -> TimedPlan:
    plan = world.last_plan(world.ego_id)
    assert plan
    return plan


def _alike(first: Iterator[Floats], second: Iterator[Floats]) -> bool:
    """The first is driven to its end before the second starts."""
    pairs = itertools.zip_longest(list(first), list(second))
    return all(np.array_equal(*pair) for pair in pairs)
