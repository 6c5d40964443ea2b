"""One process of a cluster's run. It has worlds of its own, and a copy of the network."""

import os
import pickle
import sys
import warnings
from typing import NamedTuple

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor
from torch.distributed import TCPStore  # type: ignore[attr-defined]

from lanewise.common.checks import Floats
from lanewise.policies.tensor_file import Tensors
from lanewise.training.experience.stages import Stage
from lanewise.training.experience.worlds import Worlds
from lanewise.training.networks.team import Team
from lanewise.training.run.building import build_trainer, seed_iteration, torch_threads
from lanewise.training.run.checkpoints import restore, state_of

Address = tuple[str, int]

# The parts of a trainer that are equal in all workers.
SHARED = ("network", "optimiser", "multipliers")


class LostWorkerError(Exception):
    """Another worker has stopped answering."""


class GlooTeam(Team):
    """The processes that have joined torch's default process group."""

    def __init__(self) -> None:
        self.size = distributed.get_world_size()

    def total(self, values: Tensor) -> Tensor:
        try:
            distributed.all_reduce(values)
        except RuntimeError as error:
            raise LostWorkerError(str(error)) from None
        return values


class Iteration(NamedTuple):
    """What a worker has done in one."""

    losses: dict[str, float]
    steps: int
    episodes: tuple[Floats, Floats, Floats]  # as `EpisodeLog.take_sums` gives them
    shared: dict[str, Tensors]  # the states of SHARED, from the first worker alone


class Worker:
    """A Ray actor. Call `prepare`, `open_store` on the first, `join` on all, and then `iterate`."""

    def prepare(self, pickled_experiment: bytes) -> None:
        experiment = pickle.loads(pickled_experiment)
        torch.set_num_threads(torch_threads(experiment))
        self.trainer = build_trainer(experiment)

    def open_store(self, host: str) -> Address:
        """Where the workers find one another."""
        self._store = TCPStore(host, 0, is_master=True, wait_for_workers=False)
        return host, self._store.port

    def join(self, store: Address, rank: int, size: int, seed: int, state: Tensors) -> list[str]:
        """Take up the parts of a trainer that `state` has. Returns the warnings that this gave."""
        trainer, self._rank = self.trainer, rank
        trainer.envs.reset_for_training(np.random.default_rng([seed, rank, 1]))
        with warnings.catch_warnings(record=True, action="always") as caught:
            restore(trainer, state, only={name.partition(".")[0] for name in state})
        if sys.platform == "linux":
            # Gloo's threads inherit this. Without it, the one that wakes for a message pushes aside
            # the one whose lock it then spins on, and each sum takes a time slice, or 2 ms.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        try:
            client = TCPStore(*store)
            distributed.init_process_group("gloo", store=client, rank=rank, world_size=size)
        except RuntimeError as error:
            raise LostWorkerError(str(error)) from None
        trainer.team = GlooTeam()
        return [str(each.message) for each in caught]

    def iterate(self, progress: float, seed: int, stage: Stage) -> Iteration:
        trainer, before = self.trainer, self.trainer.steps
        assert isinstance(trainer.envs, Worlds)
        trainer.envs.enter(stage)
        results = trainer.iterate(progress, seed_iteration(seed, self._rank))
        losses = {name: each.item() for name, each in results.items()}
        names = [name for name in SHARED if name in trainer.saved and self._rank == 0]
        shared = {name: state_of(getattr(trainer, name)) for name in names}
        return Iteration(losses, trainer.steps - before, trainer.episodes.take_sums(), shared)

    def own_state(self) -> Tensors:
        """Its running episodes."""
        state = state_of(self.trainer)
        return {name: state[name] for name in state if name.partition(".")[0] not in SHARED}
