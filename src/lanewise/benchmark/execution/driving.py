"""Driving a job's episodes. `run_chunk` supervises a worker, in which the other functions run."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from lanewise.behaviors.batched import can_be_batched, drive_batched
from lanewise.benchmark.behavior_spec import HOSTS_OWN_DRIVER, BehaviorSpec
from lanewise.benchmark.custom_metrics import custom_value
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.episode_log import EpisodeLog, start_digest, with_log
from lanewise.benchmark.execution.errors import describe_error
from lanewise.benchmark.execution.host_episode import HostContractError, HostEpisode
from lanewise.benchmark.execution.workers import Worker, WorkerLost, set_deadline
from lanewise.benchmark.host_spec import HostSpec
from lanewise.benchmark.job import EpisodeChunk, Job, Start
from lanewise.benchmark.keys import custom_key
from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.world.outcome import OUTCOMES
from lanewise.world.plans import TimedPlan
from lanewise.world.world import ObservedWorld, Planner, World

_CUSTOM_METRIC = "the metric "  # how the activity of taking one begins


class EpisodeTrace(NamedTuple):
    """Every step of an episode, for custom metrics and replays."""

    views: list[ObservedWorld]  # the ego's true ones, at the start and after each step
    plans: list[Floats | None]  # each made at the view of the same index; none if the core drives


def run_chunk(worker: Worker, chunk: EpisodeChunk) -> list[EpisodeResult]:
    """Drive a chunk's episodes in `worker`, as one batch if that works."""
    scenario, behavior, starts = chunk
    if len(starts) > 1:
        try:
            if episodes := worker.call(_run_batch, chunk):
                return episodes
        except WorkerLost:
            pass  # one by one, it costs only the episode that caused it
    return [_run_in_worker(worker, scenario, behavior, start) for start in starts]


def _run_in_worker(worker: Worker, scenario: str, behavior: str, start: Start) -> EpisodeResult:
    try:
        return worker.call(run_episode, scenario, behavior, start)
    except WorkerLost as lost:
        if lost.activity.startswith(_CUSTOM_METRIC):
            raise InputError(f"{lost}, in scenario {scenario} with seed {start}") from None
        failed = with_log(EpisodeResult.failed(lost.cause, lost_worker=True), lost.notes)
        return failed._replace(**worker.call(_place, scenario, start))


def _place(job: Job, scenario: str, start: Start) -> dict[str, Any]:
    """The fields of an episode's result that say where it took place."""
    return {"scene": job.scene_label(scenario, start), "network": job.network(scenario, start)}


def _run_batch(job: Job, chunk: EpisodeChunk) -> list[EpisodeResult] | None:
    """None if the behavior raised, or cannot be batched in some scene of a set."""
    spec, rss = job.behaviors[chunk.behavior], job.rss.native
    assert spec.behavior is not None
    dt, worlds, origins = job.dt(chunk.scenario), [], list[dict[str, Any]]()
    for start in chunk.starts:
        set_deadline("making a world")
        worlds.append(job.world(chunk.scenario, start))
        if job.poses_problem(chunk.scenario, start) or not can_be_batched(
            spec.behavior, worlds[-1], dt
        ):
            return None
        origins.append(
            _place(job, chunk.scenario, start) | {"start": start_digest(worlds[-1].native)}
        )
    meters = [core.Meter(world.native, rss) for world in worlds]
    try:
        for _ in drive_batched(spec.seeded(worlds[0].native.seed), worlds, dt, meters):
            set_deadline("Plan", job.timeout)
    except (Exception, SystemExit):
        return None
    return [
        EpisodeResult.measured(world.outcome, meter)._replace(**origin)
        for world, meter, origin in zip(worlds, meters, origins, strict=True)
    ]


def run_episode(
    job: Job, scenario: str, behavior: str, start: Start, trace: EpisodeTrace | None = None
) -> EpisodeResult:
    """Drive one episode step by step. A `trace` is filled for a replay, which needs no timing."""
    is_timed = trace is None
    trace = trace or (EpisodeTrace([], []) if job.metrics else None)
    log = EpisodeLog(job.trajectories or job.poses_problem(scenario, start))
    run, source = _EpisodeRun(job, job.behaviors[behavior], trace, log), job.scenarios[scenario]
    place, where = _place(job, scenario, start), f"in {scenario} with seed {start}"
    try:
        if isinstance(source, HostSpec):
            assert isinstance(start, int)
            episode = run.in_host(source, start)
        else:
            episode = run.in_world(job.world(scenario, start), job.dt(scenario), is_timed)
    except HostContractError as error:
        raise InputError(f"{error} ({where})") from None
    except (Exception, SystemExit) as error:
        episode, trace = EpisodeResult.failed(describe_error(error), run.steps), None
    if trace:
        episode.values.update(_custom_values(job, trace.views, where))
    return with_log(episode, run.log.entries).timed(run.plan_times)._replace(**place)


class _EpisodeRun:
    """Drives one episode. Its counts can still be read if the episode breaks off."""

    def __init__(
        self, job: Job, spec: BehaviorSpec, trace: EpisodeTrace | None, log: EpisodeLog
    ) -> None:
        self._job, self._spec, self._trace = job, spec, trace
        self.steps, self._infeasible = 0, 0
        self.plan_times: list[float] = []
        self.log = log

    def in_world(self, world: World, dt: float, is_timed: bool) -> EpisodeResult:
        ego, trace = world.ego_id, self._trace
        self.log.see(world.native)
        meter = core.Meter(world.native, self._job.rss.native)
        wheelbase = world.observe(ego).ego_body.wheelbase
        planner = self._make_planner(world.native.seed)
        world.set_behavior(ego, planner)
        in_core = not world.has_planners
        while True:
            set_deadline("Plan", self._job.timeout)
            if trace:
                trace.views.append(world.true_view(ego))
            if world.outcome is not None:
                return EpisodeResult.measured(world.outcome, meter, self._infeasible / self.steps)
            if in_core and is_timed:  # it drives by itself there; this is what a call would cost
                view, started = world.observe(ego), time.perf_counter()
                planner.Plan(dt, view)
                self.plan_times.append(time.perf_counter() - started)
            world.step_measured(dt, meter)
            self.log.see(world.native)
            if plan := world.last_plan(ego):
                self._count_plan(plan, dt, wheelbase)
                if trace:
                    trace.plans.append(plan.trajectory)
            self.steps += 1

    def in_host(self, host: HostSpec, seed: int) -> EpisodeResult:
        planner = None if self._spec == HOSTS_OWN_DRIVER else self._make_planner(seed)
        meter, was_feasible = None, True
        episode = HostEpisode(host, planner, self._job.timeout, self.log)
        with contextlib.closing(episode.steps(seed)) as steps:
            for view, plan, outcome in steps:
                if meter:
                    meter.witness(view.snapshot, OUTCOMES.index(outcome), was_feasible)
                    self.steps += 1
                meter = meter or core.Meter(view.snapshot, self._job.rss.native)
                if plan:
                    was_feasible = self._count_plan(plan, host.scenario.dt, view.ego_body.wheelbase)
                if self._trace:
                    self._trace.views.append(view)
                    if not outcome:
                        self._trace.plans.append(plan.trajectory if plan else None)
        assert meter
        infeasible = None if planner is None else self._infeasible / self.steps
        return EpisodeResult.measured(outcome, meter, infeasible, in_host=True)

    def _make_planner(self, seed: int) -> Planner:
        set_deadline("making the behavior")
        return self._spec.seeded(seed)

    def _count_plan(self, plan: TimedPlan, dt: float, wheelbase: float) -> bool:
        """Returns whether a car could follow it."""
        is_feasible = not core.infeasibility_of(plan.trajectory, dt, wheelbase)
        self.plan_times.append(plan.seconds)
        self._infeasible += not is_feasible
        return is_feasible


def _custom_values(job: Job, views: Sequence[ObservedWorld], where: str) -> dict[str, float | None]:
    values = {}
    for name, metric in job.metrics.items():
        set_deadline(f"{_CUSTOM_METRIC}{name!r}")
        try:
            values[custom_key(name)] = custom_value(name, metric, tuple(views))
        except Exception as error:
            raise InputError(f"metric {name!r} failed {where}: {describe_error(error)}") from None
    return values
