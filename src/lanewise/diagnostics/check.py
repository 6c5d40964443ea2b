"""Testing a behavior against the contract of Plan."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from lanewise.benchmark.behavior_spec import BehaviorChoice, BehaviorSpec, seed_generators
from lanewise.benchmark.execution.errors import describe_error
from lanewise.benchmark.execution.pools import open_pool
from lanewise.benchmark.execution.workers import Worker, WorkerLost, set_deadline
from lanewise.benchmark.job import TIMEOUT, Job
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.scenarios.builtin import FIXED_ROADS
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.world.plans import TimedPlan
from lanewise.world.world import ObservedWorld, Planner, World

_STEPS = 25  # of the checks that need no whole episode


@dataclasses.dataclass(frozen=True)
class Finding:
    """What one check of `check_behavior` found.

    Attributes:
        check: the check's name.
        title: what a behavior does if it passes.
        verdict: "passed", "failed", or "warning" for what is allowed but will hurt.
        detail: where and how it went wrong; empty if it passed.
    """

    check: str
    title: str
    verdict: Literal["passed", "warning", "failed"]
    detail: str


class _CheckWarning(Exception):
    """The contract allows it, but it will hurt."""


class _Checks:
    """A check raises if the behavior does not pass it. Its docstring is its title."""

    def __init__(self, job: Job) -> None:
        self._job = job
        [self._spec] = job.behaviors.values()
        self._first = next(iter(job.scenarios))
        self._dt = job.dt(self._first)
        self._place = self.where = ""

    def whole_episodes(self) -> None:
        """Gives a usable trajectory at every step of an episode"""
        for label in self._job.scenarios:
            for _ in self._plans(self._world(label), self._job.dt(label), steps=None):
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
        if not _are_equal(*(self._plans(self._world(self._first), self._dt) for _ in range(2))):
            raise InputError("two fresh copies planned differently. Seed its random generator")

    def copies(self) -> None:
        """Goes on alike in a copy of the world"""
        world = self._world(self._first)
        list(self._plans(world, self._dt, steps=3))
        if not _are_equal(*[self._plans(each, self._dt) for each in (world.copy(), world)]):
            raise InputError("the copy planned differently. Keep state in world.memory")

    def feasible(self) -> None:
        """Plans what a car could follow"""
        for label in self._job.scenarios:
            world, dt = self._world(label), self._job.dt(label)
            wheelbase = world.observe(world.ego_id).ego_body.wheelbase
            for plan in self._plans(world, dt):
                if fault := core.infeasibility_of(plan, dt, wheelbase):
                    raise _CheckWarning(f"the trajectory {fault}")

    def stateless(self) -> None:
        """Keeps its state in world.memory"""
        behavior = self._fresh()
        worlds = [self._world(self._first, behavior) for _ in range(2)]
        if not _are_equal(*(self._plans(each, self._dt) for each in worlds)):
            raise _CheckWarning("a used object planned differently, so each vehicle needs its own")

    def quick(self) -> None:
        """Plans in less than a step's time"""
        world = self._world(self._first)
        seconds = np.median([_last_plan(world).seconds for _ in self._plans(world, self._dt)])
        if seconds > self._dt:
            raise _CheckWarning(
                f"the median call took {seconds:.2f} s, and a step is {self._dt:g} s"
            )

    def _fresh(self) -> Planner:
        set_deadline("making the behavior")
        return self._spec.fresh()

    def _world(self, label: str, behavior: Planner | None = None) -> World:
        world = self._job.world(label, 0)
        place = f"{label}, scene {world.scene}," if self._job.is_scene_set(label) else label
        self._hand_over(world, f"in {place} with seed 0", behavior)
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
            set_deadline("Plan", self._job.timeout)
            world.step(dt)
            yield _last_plan(world).trajectory


_CHECKS: Sequence[Callable[[_Checks], None]] = (
    _Checks.whole_episodes,
    _Checks.other_steps,
    _Checks.other_vehicles,
    _Checks.bare_road,
    _Checks.repeats,
    _Checks.copies,
    _Checks.feasible,
    _Checks.stateless,
    _Checks.quick,
)


def check_behavior(
    behavior: BehaviorChoice,
    scenarios: Sequence[ScenarioChoice] | None = None,
    *,
    workers: int = 1,
    timeout: float = TIMEOUT,
) -> list[Finding]:
    """Test whether a behavior keeps the contract of `Plan`, and return a finding for each check.

    The checks try whole episodes, other step lengths, other vehicles, an empty road, a repeated
    episode and a copied world. How well the behavior drives is not judged.

    Args:
        behavior: a name or file that `load_behavior` takes, or an object with a method `Plan`.
        scenarios: those to drive the episode of seed 0 in; by default the built-in ones but
            `town` and `motorway`. Of a scene set, that is its first scene.
        workers: processes to drive in. With 0 it is this one, and nothing stops a hang.
        timeout: seconds that one call of `Plan` may take.
    """
    if isinstance(scenarios, str):
        raise InputError(f"scenarios must be a list, such as [{scenarios!r}]")
    made = {
        str(each) if isinstance(each, str) else f"scenario {number}": make_scenario(each)
        for number, each in enumerate(scenarios or FIXED_ROADS, 1)
    }
    job = Job(made, {"checked": BehaviorSpec.of(behavior)}, timeout=timeout)
    with open_pool(job, workers) as pool:
        findings = dict(pool.map(_run_in_worker, _CHECKS))
    return [findings[check] for check in _CHECKS]


def _run_in_worker(worker: Worker, check: Callable[[_Checks], None]) -> Finding:
    try:
        return worker.call(_run, check)
    except WorkerLost as lost:
        return Finding(check.__name__, check.__doc__ or "", "failed", lost.cause)


def _run(job: Job, check: Callable[[_Checks], None]) -> Finding:
    checks, names = _Checks(job), (check.__name__, check.__doc__ or "")
    try:
        check(checks)
    except _CheckWarning as warning:
        return Finding(*names, "warning", f"{checks.where}: {warning}")
    except (Exception, SystemExit) as error:
        return Finding(*names, "failed", f"{checks.where}: {describe_error(error)}")
    return Finding(*names, "passed", "")


def _last_plan(world: World) -> TimedPlan:
    plan = world.last_plan(world.ego_id)
    assert plan
    return plan


def _are_equal(first: Iterator[Floats], second: Iterator[Floats]) -> bool:
    """The first is driven to its end before the second starts."""
    pairs = itertools.zip_longest(list(first), list(second))
    return all(np.array_equal(*pair) for pair in pairs)
