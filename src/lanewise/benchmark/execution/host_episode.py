"""The loop of one episode in another simulator, whether built in or a user's own."""

import contextlib
import math
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from lanewise.benchmark.behavior_spec import seed_generators
from lanewise.benchmark.execution.episode_log import EpisodeLog
from lanewise.benchmark.execution.errors import describe_error
from lanewise.benchmark.execution.workers import SETUP_TIME, set_deadline
from lanewise.benchmark.host_spec import HostSpec
from lanewise.common.checks import LONGEST_DURATION, InputError
from lanewise.hosts.host import Host, MissingVehicle, PlanRecorder
from lanewise.maps.goal import Goal
from lanewise.world.outcome import Outcome
from lanewise.world.plans import TimedPlan, timed_plan
from lanewise.world.world import ObservedWorld, Planner


class HostContractError(Exception):
    """A `HostScenario` does not keep to its interface, so that none of its results would hold."""


class HostStep(NamedTuple):
    view: ObservedWorld  # the ego's
    plan: TimedPlan | None = None  # made on that view, unless the host drives or all is over
    outcome: Outcome | None = None  # by the host's own judgement


class HostEpisode(PlanRecorder):
    """Drives the ego by `planner`, or leaves it to the host's own driver if that is None."""

    def __init__(
        self, spec: HostSpec, planner: Planner | None, timeout: float, log: EpisodeLog
    ) -> None:
        self._scenario, self._planner, self._timeout = spec.scenario, planner, timeout
        self._class_name = type(spec.scenario).__name__
        self._log = log
        self._step: HostStep | None = None
        self._is_planning = False

    def steps(self, seed: int) -> Generator[HostStep]:
        """One before each of the simulator's steps, and one at the end."""
        try:
            yield from self._run(seed)
        except BaseException:
            with contextlib.suppress(Exception):  # the first error is the one to tell
                self._close()
            raise
        self._close()

    def plan(self, dt: float, view: ObservedWorld) -> TimedPlan | None:
        plan = None
        self._log.see(view.snapshot)
        if self._planner is not None:
            self._is_planning = True
            set_deadline("Plan", self._timeout)
            plan = timed_plan(self._planner, dt, view)
            self._is_planning = False
            self._set_host_deadline()
        self._step = HostStep(view, plan)
        return plan

    def _run(self, seed: int) -> Generator[HostStep]:
        host, ego = self._reset(seed)
        dt, time = self._scenario.dt, -math.inf
        for _ in range(math.ceil(LONGEST_DURATION / dt)):
            step = self._drive(host, ego)
            if step.view.time <= time:
                raise HostContractError(
                    f"the time in the states of {type(host).__name__}.sense must rise with each "
                    f"step, but went from {time:g} to {step.view.time:g} s"
                )
            time = step.view.time
            yield step
            if outcome := self._advance():
                last = self._last_view(host, ego) or step.view
                self._log.see(last.snapshot)
                yield HostStep(last, outcome=outcome)
                return
        raise HostContractError(
            f"{self._class_name}.step gave no outcome within {LONGEST_DURATION:g} s of simulated "
            "time: return Outcome.TIMEOUT when the time is up"
        )

    def _reset(self, seed: int) -> tuple[Host, Any]:
        set_deadline(name := f"{self._class_name}.reset", SETUP_TIME)
        if self._planner is None:  # else they were seeded before the planner was made
            seed_generators(seed)
        start = self._call(name, self._scenario.reset, seed, self._planner is None)
        if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[0], Host)):
            raise HostContractError(
                f"{name} must return a lanewise.Host and its name for the ego, not {start!r:.80}"
            )
        (host, ego), goal = start, self._scenario.goal
        if not isinstance(goal, Goal | None):
            raise HostContractError(f"{self._class_name}.goal must be a Goal, not {goal!r:.80}")
        try:
            host.set_behavior(ego, self, goal)
        except (InputError, TypeError, AttributeError) as error:
            raise HostContractError(f"after {name}: {describe_error(error)}") from None
        return host, ego

    def _drive(self, host: Host, ego: Any) -> HostStep:
        self._set_host_deadline()
        self._step = None
        self._call(f"{type(host).__name__}.drive", host.drive, self._scenario.dt)
        if self._step is None:
            raise HostContractError(
                f"{type(host).__name__}.sense shows no vehicle {ego!r:.80}, which is the ego. It "
                f"must be there from {self._class_name}.reset until step returns an outcome"
            )
        return self._step

    def _advance(self) -> Outcome | None:
        name = f"{self._class_name}.step"
        outcome = self._call(name, self._scenario.step)
        if outcome is not None and not (isinstance(outcome, str) and outcome in {*Outcome}):
            raise HostContractError(
                f"{name} must return a lanewise.Outcome or None, not {outcome!r:.80}"
            )
        return None if outcome is None else Outcome(outcome)

    def _last_view(self, host: Host, ego: Any) -> ObservedWorld | None:
        """None if the ego has left the simulation in its last step."""
        with contextlib.suppress(MissingVehicle):
            return self._call(f"{type(host).__name__}.observe", host.observe, ego)  # type: ignore[no-any-return]
        return None

    def _close(self) -> None:
        set_deadline(name := f"{self._class_name}.close", SETUP_TIME)
        self._call(name, self._scenario.close)

    def _set_host_deadline(self) -> None:
        set_deadline(f"a step of {self._class_name}", self._timeout)

    def _call(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call into the simulator, so that its exceptions do not look like the planner's."""
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            if self._is_planning or isinstance(error, InputError):
                raise
            raise InputError(f"the host failed in {name}: {describe_error(error)}") from None
