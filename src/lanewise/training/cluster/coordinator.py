"""Starts a run's workers on a cluster's nodes, and starts them anew when one is lost."""

import contextlib
import dataclasses
import pickle
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from lanewise.common.checks import InputError
from lanewise.common.ray_connection import connected_ray
from lanewise.policies.tensor_file import Tensors
from lanewise.training.cluster.worker import SHARED, Iteration, LostWorkerError, Worker
from lanewise.training.experience.worlds import Worlds
from lanewise.training.experiment.env_sources import ScenarioSource
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.run.checkpoints import restore, state_of
from lanewise.training.trainers.trainer import Trainer

START_SECONDS = 120.0  # after which the run goes on without a worker that is not ready
ATTEMPTS = 3  # at one iteration


class _Member(NamedTuple):
    actor: Any
    host: str


@contextlib.contextmanager
def open_cluster(experiment: Experiment, address: str) -> Iterator["Coordinator"]:
    _check_experiment(experiment)
    with connected_ray(address) as ray:
        coordinator = Coordinator(ray, experiment)
        try:
            coordinator.start_workers()
            yield coordinator
        finally:
            coordinator.stop_workers()


class Coordinator:
    """Has the workers iterate, and keeps the run's own trainer up to date with them.

    So a lost node costs the current iteration and the running episodes, and nothing that has been
    learned. Its state is the workers' running episodes.
    """

    def __init__(self, ray: Any, experiment: Experiment) -> None:
        self._ray, self._experiment = ray, experiment
        self._members: list[_Member] = []
        self._have_joined = False
        self._resumed: list[Tensors] = []  # a checkpoint's workers, until they are taken up

    def iterate(
        self, trainer: Trainer[Any], progress: float, random: np.random.Generator
    ) -> dict[str, float]:
        """One iteration of all workers. Returns the means of their losses."""
        results = self._iterate_workers(trainer, progress, int(random.integers(2**63)))
        for name, state in results[0].shared.items():
            restore(getattr(trainer, name), state)
        for result in results:
            trainer.steps += result.steps
            trainer.episodes.add_sums(*result.episodes)
        names = results[0].losses
        return {name: float(np.mean([each.losses[name] for each in results])) for name in names}

    def state_dict(self) -> Tensors:
        try:
            states = self._ray.get([each.actor.own_state.remote() for each in self._members])
        except self._ray.exceptions.RayActorError:
            return {}  # the next iteration will start the workers anew
        return {f"{k}.{name}": state[name] for k, state in enumerate(states) for name in state}

    def load_state_dict(self, state: Tensors) -> None:
        by_rank: dict[int, Tensors] = {}
        for key, array in state.items():
            rank, _, name = key.partition(".")
            by_rank.setdefault(int(rank), {})[name] = array
        self._resumed = [by_rank[rank] for rank in sorted(by_rank)]

    def start_workers(self) -> None:
        """As many on each node as its CPUs have room for, and at least one."""
        ray, run = self._ray, self._experiment.run
        preparing = {}
        for node in ray.nodes():
            if not (node["Alive"] and (cpus := int(node["Resources"].get("CPU", 0)))):
                continue
            threads = min(run.threads, cpus)
            own = dataclasses.replace(
                self._experiment, run=run.model_copy(update={"threads": threads})
            )
            there = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
                node["NodeID"], soft=False
            )
            for _ in range(cpus // threads):
                actor = ray.remote(num_cpus=threads, scheduling_strategy=there)(Worker).remote()
                member = _Member(actor, node["NodeManagerAddress"])
                preparing[actor.prepare.remote(_pickled(own))] = member
        self._members, self._have_joined = [*preparing.values()], False

        ray.wait([*preparing], num_returns=len(preparing), timeout=START_SECONDS)
        cause = "it has no CPUs"
        for prepared, member in preparing.items():
            if failure := self._failure_of(prepared):
                cause = f"a worker on {member.host} {failure}"
                warnings.warn(f"{cause}, so the run goes on without it", stacklevel=1)
                ray.kill(member.actor)
                self._members.remove(member)
        if not self._members:
            raise InputError(f"the Ray cluster cannot train: {cause}")

    def stop_workers(self) -> None:
        while self._members:
            self._ray.kill(self._members.pop().actor)

    def _failure_of(self, prepared: Any) -> str | None:
        errors = self._ray.exceptions
        try:
            self._get([prepared], timeout=0)
        except errors.GetTimeoutError:
            return f"had not started after {START_SECONDS:.0f} s, as happens if its CPUs are in use"
        except (LostWorkerError, errors.ActorUnschedulableError):
            return "was lost"
        return None

    def _iterate_workers(
        self, trainer: Trainer[Any], progress: float, seed: int
    ) -> list[Iteration]:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                if not self._have_joined:
                    self._join(trainer, seed)
                assert isinstance(trainer.envs, Worlds)
                order = progress, seed, trainer.envs.stage
                return self._get([each.actor.iterate.remote(*order) for each in self._members])
            except LostWorkerError as error:
                cause = str(error).strip().partition("\n")[0]
            if attempt < ATTEMPTS:
                lost = f"a worker was lost after {trainer.steps:,} steps"
                warnings.warn(f"{lost}, so all are started anew", stacklevel=1)
                self.stop_workers()
                self.start_workers()
        raise InputError(f"the cluster's workers were lost {ATTEMPTS} times in a row: {cause}")

    def _join(self, trainer: Trainer[Any], seed: int) -> None:
        members, state = self._members, state_of(trainer)
        shared = {name: state[name] for name in state if name.partition(".")[0] in SHARED}
        resumed, self._resumed = self._resumed, []
        if len(resumed) != len(members):
            resumed = [{}] * len(members)
        (store,) = self._get([members[0].actor.open_store.remote(members[0].host)])
        joining = [
            member.actor.join.remote(store, rank, len(members), seed, shared | resumed[rank])
            for rank, member in enumerate(members)
        ]
        for message in {each for messages in self._get(joining) for each in messages}:
            warnings.warn(message, stacklevel=1)
        self._have_joined = True

    def _get(self, calls: list[Any], timeout: float | None = None) -> list[Any]:
        """Their results. The first error is raised at once, since the others may be waiting."""
        errors = self._ray.exceptions
        try:
            return list(self._ray.get(calls, timeout=timeout))
        except errors.RayTaskError as error:
            raise error.cause from None
        except errors.RayActorError as error:
            raise LostWorkerError(str(error)) from None


def _check_experiment(experiment: Experiment) -> None:
    if experiment.algo.name != "ppo":
        raise InputError(f"ray is for ppo, not for {experiment.algo.name}")
    if not isinstance(experiment.env_source, ScenarioSource):
        raise InputError("ray is for scenarios, not for another vector environment")
    if experiment.run.device != "cpu":
        raise InputError(f"ray trains on CPUs, not on {experiment.run.device!r}")
    _pickled(experiment)


def _pickled(experiment: Experiment) -> bytes:
    try:
        return bytes(cloudpickle.dumps(experiment))
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(f"an observer or a reward cannot be sent to a cluster: {error}") from None
