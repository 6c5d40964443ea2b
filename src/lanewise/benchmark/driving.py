"""Driving a job's episodes. `drive_heat` watches over a worker, in which the others run."""

import contextlib
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lanewise.behaviors.batched import drive_batched
from lanewise.benchmark.entrants import HOSTS_OWN_DRIVER, BehaviorSpec
from lanewise.benchmark.episodes import Episode
from lanewise.benchmark.job import EpisodeChunk, Job, Start
from lanewise.benchmark.metrics import own_value
from lanewise.benchmark.workers import Lost, Worker, allow
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.hosts.tasks import HostTask
from lanewise.world.outcome import OUTCOMES
from lanewise.world.plans import checked_plan
from lanewise.world.world import ObservedWorld, Planner, World

_MEASURING = "the metric "
_LONGEST_CAUSE = 500  # characters
_PACKAGE = Path(__file__).parents[1]


class Film(NamedTuple):
    views: list[ObservedWorld]  # the ego's true ones, at the start and after each step
    plans: list[Floats | None]  # each made at the view of the same index


def drive_heat(worker: Worker, heat: EpisodeChunk) -> list[Episode]:
    scenario, behavior, starts = heat
    if len(starts) > 1:
        try:
            if episodes := worker.call(_drive_batch, heat):
                return episodes
        except Lost:
            pass  # one by one, it costs only the episode that caused it
    return [_supervised(worker, scenario, behavior, start) for start in starts]


def _supervised(worker: Worker, scenario: str, behavior: str, start: Start) -> Episode:
    try:
        return worker.call(drive, scenario, behavior, start)
    except Lost as lost:
        if lost.activity.startswith(_MEASURING):
            raise InputError(f"{lost}, in scenario {scenario} with seed {start}") from None
        return Episode.failed(lost.cause, is_lost=True)


def _drive_batch(job: Job, heat: EpisodeChunk) -> list[Episode] | None:
    """None if the behavior raised."""
    worlds = [job.world(heat.scenario, start) for start in heat.starts]
    rss, dt = job.rss.native, job.scenarios[heat.scenario].dt
    meters = [core.Meter(world.native, rss) for world in worlds]
    try:
        behavior = job.entrants[heat.behavior].seeded(worlds[0].native.seed)
        for _ in drive_batched(behavior, worlds, dt, meters):
            allow("Plan", job.timeout)
    except (Exception, SystemExit):
        return None
    return [
        Episode.measured(each.outcome, meter) for each, meter in zip(worlds, meters, strict=True)
    ]


def drive(
    job: Job, scenario: str, behavior: str, start: Start, film: Film | None = None
) -> Episode:
    """One episode, through `Plan`."""
    film = film or (Film([], []) if job.metrics else None)
    run = _Run(job, job.entrants[behavior], film)
    try:
        course = job.scenarios[scenario]
        if isinstance(course, HostTask):
            assert isinstance(start, int)
            episode = run.in_host(course, start)
        else:
            episode = run.in_world(job.world(scenario, start), course.dt)
    except (Exception, SystemExit) as error:
        return Episode.failed(cause_of(error), run.steps).timed(run.plan_times)
    if film:
        episode.values.update(_own_values(job, film.views, f"in {scenario} with seed {start}"))
    return episode.timed(run.plan_times)


class _Watched(NamedTuple):
    """Starts the clock itself, since a host calls `Plan` as soon as it has started up."""

    planner: Planner
    timeout: float  # s

    def Plan(self, dt: float, world: ObservedWorld) -> Floats:
        allow("Plan", self.timeout)
        return checked_plan(self.planner.Plan(dt, world), self.planner, dt, world)

    def __deepcopy__(self, memo: object) -> "_Watched":
        return self  # its planner is fresh already


class _Run:
    """What is noted during an episode, which may break off."""

    def __init__(self, job: Job, entrant: BehaviorSpec, film: Film | None) -> None:
        self._job, self._entrant, self._film = job, entrant, film
        self.steps, self._infeasible = 0, 0
        self.plan_times: list[float] = []

    def in_world(self, world: World, dt: float) -> Episode:
        ego, film = world.ego_id, self._film
        meter = core.Meter(world.native, self._job.rss.native)
        wheelbase = world.observe(ego).ego_body.wheelbase
        planner = self._fresh(world.native.seed)
        world.set_behavior(ego, planner)
        in_core = not world.has_planners
        while True:
            allow("Plan", self._job.timeout)
            if film:
                film.views.append(world.true_view(ego))
            if world.outcome is not None:
                return Episode.measured(world.outcome, meter, self._infeasible / self.steps)
            if in_core:  # it drives by itself there; this is what a call would cost
                view, started = world.observe(ego), time.perf_counter()
                planner.Plan(dt, view)
                self.plan_times.append(time.perf_counter() - started)
                if film:
                    film.plans.append(world.ego_trajectory())
            world.step_measured(dt, meter)
            if plan := world.last_plan(ego):
                self._note(*plan, dt, wheelbase)
                if film:
                    film.plans.append(plan.trajectory)
            self.steps += 1

    def in_host(self, task: HostTask, seed: int) -> Episode:
        planner = None
        if self._entrant != HOSTS_OWN_DRIVER:
            planner = _Watched(self._fresh(seed), self._job.timeout)
        meter = None
        allow(f"starting {task.host}")
        with contextlib.closing(task.episode(planner, seed)) as moments:
            for view, plan, plan_time, outcome in moments:
                allow("Plan", self._job.timeout)
                if meter:
                    meter.witness(view.snapshot, OUTCOMES.index(outcome))
                    self.steps += 1
                meter = meter or core.Meter(view.snapshot, self._job.rss.native)
                if plan is not None:
                    self._note(plan, plan_time, task.dt, view.ego_body.wheelbase)
                if self._film:
                    self._film.views.append(view)
                    self._film.plans.extend([] if outcome else [plan])
        assert meter
        return Episode.measured(outcome, meter, self._infeasible / self.steps if planner else None)

    def _fresh(self, seed: int) -> Planner:
        allow("making the behavior")
        return self._entrant.seeded(seed)

    def _note(self, plan: Floats, seconds: float, dt: float, wheelbase: float) -> None:
        self.plan_times.append(seconds)
        self._infeasible += bool(core.infeasibility_of(plan, dt, wheelbase))


def _own_values(job: Job, views: Sequence[ObservedWorld], where: str) -> dict[str, float | None]:
    values = {}
    for name, metric in job.metrics.items():
        allow(f"{_MEASURING}{name!r}")
        try:
            values[name] = own_value(name, metric, tuple(views))
        except Exception as error:
            raise InputError(f"metric {name!r} failed {where}: {cause_of(error)}") from None
    return values


def cause_of(error: BaseException) -> str:
    """On one line, with the last place in the user's own code."""
    kind = "" if type(error) is InputError else type(error).__name__
    text = ": ".join(filter(None, [kind, " ".join(str(error).split())]))[:_LONGEST_CAUSE]
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [each for each in frames if not Path(each.filename).is_relative_to(_PACKAGE)]
    own = [each for each in foreign if each.filename == foreign[0].filename]
    return f"{text} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else text
