"""The run loop: spends the budget, reports, keeps the best agent, and writes checkpoints."""

import contextlib
import copy
import dataclasses
import math
import signal
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.common.checks import InputError
from lanewise.common.progress import progress_bar
from lanewise.common.version import VERSION
from lanewise.fileio.reading import naming
from lanewise.policies.agent_file import AgentFile, Description, Training
from lanewise.policies.policy import NetworkPolicy
from lanewise.training.cluster.coordinator import Coordinator, open_cluster
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.evaluation import evaluate, evaluation_envs
from lanewise.training.experience.stages import Stage
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.run.building import build_trainer, seed_iteration, torch_threads
from lanewise.training.run.checkpoints import load_checkpoint, save_checkpoint, state_of
from lanewise.training.run.curriculum import Curriculum
from lanewise.training.run.evaluation_plan import plan_evaluations
from lanewise.training.run.folder import RunFolder
from lanewise.training.run.process_state import deferring_signals, isolated_torch_state
from lanewise.training.run.progress import FIGURES, ProgressLog

Callback = Callable[[dict[str, Any]], object]

# The shares of the budget at which training is reported.
REPORTS = tuple(percent / 100 for percent in range(1, 101))


def run_experiment(
    experiment: Experiment,
    folder: RunFolder,
    resume: bool,
    callbacks: Sequence[Callback],
    show_progress: bool,
    ray: str | None,
) -> dict[str, Any]:
    """Train into `folder`, and return the result. An error says where the run had got to."""
    with (
        isolated_torch_state(torch_threads(experiment)),
        contextlib.nullcontext() if ray is None else open_cluster(experiment, ray) as cluster,
    ):
        run = TrainingRun(experiment, folder, callbacks, cluster)
        with folder.locked():
            run.begin(resume)
            try:
                with (
                    deferring_signals() as signals,
                    progress_bar("Training", show_progress) as show,
                ):
                    run.train(signals, show)
                return run.finish()
            except BaseException as error:
                error.add_note(run.describe_stop())
                raise


class TrainingRun:
    """One run of an experiment. Call `begin`, `train` and `finish` in turn."""

    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        callbacks: Sequence[Callback],
        cluster: Coordinator | None = None,
    ) -> None:
        self._started = self._last_saved = time.monotonic()
        self._folder, self._callbacks = folder, callbacks
        self.trainer = build_trainer(experiment)
        self.iteration, self.cluster = 0, cluster
        self.saved = ("trainer", "iteration", *(["cluster"] if cluster else []))

        envs, network = self.trainer.envs, self.trainer.network
        policy = NetworkPolicy(network.architecture, network.export())
        self._plan = plan_evaluations(experiment, envs, policy)
        self._settings = experiment.run.model_copy(
            update={"evaluation_episodes": self._plan.episodes}
        )
        self._experiment = dataclasses.replace(experiment, run=self._settings)
        self._evaluation_envs = evaluation_envs(envs, self._episodes_each(envs))
        held_out = experiment.env_source.open_held_out(self._settings.threads)
        self._held_out = held_out and evaluation_envs(held_out, self._episodes_each(held_out))
        self._curriculum = Curriculum(experiment.env_source.schedule, envs)
        self._checkpoint: Path | None = None
        self._best, self._status, self._is_stopped = -math.inf, "", False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def begin(self, resume: bool) -> None:
        """Write the folder's first files, after taking up its checkpoint if this is to `resume`."""
        folder, reports = self._folder, []
        if not resume:
            folder.check_free()
        if resume and folder.checkpoints():
            self._checkpoint, notes = load_checkpoint(folder, self)
            self._started, reports = time.monotonic() - notes["seconds"], notes["reports"]
            self._curriculum.begun = notes.get("stages", 0)
        # The agent file may be newer than the checkpoint, so it keeps its own score.
        if folder.agent.exists() and (past := AgentFile.read(folder.agent).description.training):
            self._best = past.evaluation.get("mean_return", -math.inf)
        config, rewards = self._experiment.to_dict(), self._experiment.env_source.rewards
        folder.begin(config, rewards, self.trainer.envs.labels, resume)
        self._progress = ProgressLog(folder, reports, self.trainer.steps)

    def train(self, signals: list[int], show: Callable[[float, str], None]) -> None:
        """Iterate until the budget is spent, a callback ends the run, or a signal has come."""
        trainer, settings = self.trainer, self._settings
        if self._experiment.init:  # so that the best agent is never worse than the first
            self._evaluate_and_keep_best()
        done = settings.share_spent(trainer.steps, self.seconds) if self.iteration else 0.0
        while done < 1 and not self._is_stopped:
            self._curriculum.follow_schedule(done)
            losses = self._iterate(done)
            weights = (each.detach().sum().item() for each in trainer.network.parameters())
            self._check_finite([*losses.values(), *weights])

            before, done = done, settings.share_spent(trainer.steps, self.seconds)
            if any(before < share <= done for share in REPORTS):
                self._report("training", trainer.episodes.drain() | losses)
            is_moment = any(before < share <= done for share in self._plan.moments)
            evaluates = is_moment or self._is_stopped
            if evaluates:
                self._evaluate_and_keep_best()
            is_due = time.monotonic() - self._last_saved >= settings.checkpoint_seconds
            is_interrupted = bool(signals)
            if evaluates or is_due or is_interrupted:
                self._save()
            show(done, f"{trainer.steps:,} steps{self._status}")
            if is_interrupted:
                if signals != [signal.SIGINT]:  # which raises an error that can say so itself
                    warnings.warn(self.describe_stop(), stacklevel=1)
                return

    def finish(self) -> dict[str, Any]:
        """Evaluate the saved agent on further episodes, and record and return the result."""
        if not self._folder.agent.exists():
            self._evaluate_and_keep_best()
        policy = AgentFile.read(self._folder.agent).policy()
        seed = self._evaluation_envs.seeds.reporting
        result = self._evaluate(policy, self._evaluation_envs, seed)
        if self._held_out:
            result["held_out"] = self._evaluate(policy, self._held_out, seed)
        result |= {"steps": self.trainer.steps, "seconds": self.seconds}
        self._folder.finish(result)
        return result

    def describe_stop(self) -> str:
        """For the user: how far the run has come, and whether it can be resumed."""
        kept = f"Its last good checkpoint is {self._checkpoint}, from which it can be resumed."
        stopped = f"The run stopped after {self.trainer.steps:,} steps."
        return f"{stopped} {kept if self._checkpoint else 'It had no checkpoint yet.'}"

    def _iterate(self, done: float) -> dict[str, float]:
        self.iteration += 1
        random = seed_iteration(self._settings.seed, self.iteration, self._settings.device)
        if self.cluster:
            return self.cluster.iterate(self.trainer, done, random)
        return {name: each.item() for name, each in self.trainer.iterate(done, random).items()}

    def _evaluate_and_keep_best(self) -> None:
        """Evaluate the policy, and save it if it is to replace the one that was saved."""
        network = self.trainer.network
        weights = network.export()
        policy = NetworkPolicy(network.architecture, weights)
        seed = self._evaluation_envs.seeds.choosing
        result = self._evaluate(policy, self._evaluation_envs, seed)
        self._status = f", return {result['mean_return']:.3g}"
        if "success_rate" in result:
            self._status = f", {result['success_rate']:.1%} success"
        if self._experiment.env_source.replaces(result, self._best):
            self._best = result["mean_return"]
            AgentFile(self._description(result), weights).write(self._folder.agent)
        self._report("evaluation", result)
        if self._held_out:
            self._report("held_out", self._evaluate(policy, self._held_out, seed))

    def _description(self, result: dict[str, Any]) -> Description:
        env_source, algo = self._experiment.env_source, self._experiment.algo
        training = Training(
            lanewise=VERSION,
            algo=algo.name,
            settings=algo.to_dict(),
            scenarios=env_source.to_dict()["scenario"],
            rewards=env_source.rewards,
            seed=self._settings.seed,
            steps=self.trainer.steps,
            evaluation={name: result[name] for name in FIGURES if name in result},
        )
        network = self.trainer.network.architecture
        return Description(network=network, driving=env_source.interface, training=training)

    def _episodes_each(self, envs: Environments) -> int:
        """Of each scenario, in one evaluation."""
        return math.ceil(self._plan.episodes / max(len(envs.labels), 1))

    def _evaluate(self, policy: NetworkPolicy, envs: Environments, seed: int) -> dict[str, Any]:
        result = evaluate(
            policy, envs, seed, self._episodes_each(envs), self._experiment.trial_episodes
        )
        if envs is self.trainer.envs:
            envs.reset_for_training(np.random.default_rng([self._settings.seed, self.iteration, 1]))
        return result

    def _report(self, phase: str, figures: dict[str, Any]) -> None:
        report = {"phase": phase, "steps": self.trainer.steps, "seconds": self.seconds, **figures}
        self._progress.add(report)
        for callback in self._callbacks:
            answer = callback(copy.deepcopy(report))
            self._is_stopped |= isinstance(answer, bool | np.bool_) and bool(answer)
            if isinstance(answer, Mapping) and answer.keys() & Stage.model_fields:
                with naming("what a callback returned"):
                    self._curriculum.change(answer)

    def _save(self) -> None:
        state = state_of(self)
        self._check_finite(state.values())
        notes = {"seconds": self.seconds, "reports": self._progress.reports}
        if self._curriculum.begun:
            notes["stages"] = self._curriculum.begun
        steps, keep = self.trainer.steps, self._settings.checkpoints
        self._checkpoint = save_checkpoint(self._folder, steps, notes, state, keep)
        self._last_saved = time.monotonic()

    def _check_finite(self, values: Iterable[Any]) -> None:
        if not all(np.isfinite(each).all() for each in values):
            raise InputError(
                "training diverged: a loss or a weight is no longer finite. Lower the learning "
                "rate, or the size of the rewards."
            )
