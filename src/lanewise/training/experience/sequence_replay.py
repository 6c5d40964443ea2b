"""Replay of stretches of episodes, each with the memory that it began with (Kapturowski, 2019)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.envs.batch import Flags
from lanewise.training.experience.environments import Environments, Step
from lanewise.training.experience.replay import NONE, Replay, Transitions
from lanewise.training.experience.sum_tree import Rows


class Sequences(NamedTuple):
    """Some observations, with those that led up to them. The parts are arrays or tensors."""

    features: Any  # (steps, sequences, size)
    memory: Any  # (sequences, memory size), before the first step
    steps: Any  # (n,): of each observation
    sequences: Any  # (n,)


class SequenceReplay(Replay):
    """Episodes are cut into stretches of `length`, so that all steps are drawn equally often."""

    saved = (*Replay.saved, "nexts", "memories", "is_first", "ages")

    def __init__(
        self,
        envs: Environments,
        capacity: int,
        discount: float,
        n_step: int,
        length: int,
        size: int,
    ) -> None:
        super().__init__(envs, capacity, discount, n_step)
        self._length, self._n_step = length, n_step
        self.nexts = np.full(capacity, NONE)  # the row of the next observation in its episode
        self.memories = np.zeros((capacity, size), np.float32)
        self.is_first = np.zeros(capacity, bool)  # of a stretch
        self.ages = np.zeros(envs.count, np.int64)  # steps of each running episode
        self.acting_memory = np.zeros((envs.count, size), np.float32)  # set before each `add`

    def add(self, actions: NDArray[Any], step: Step) -> None:
        super().add(actions, step)
        rows, acted, ages = self.growing[0, step.acted], step.acted, self.ages * ~step.starting
        self.nexts[rows], self.memories[rows] = self.latest[acted], self.acting_memory[acted]
        self.is_first[rows] = ages[acted] % self._length == 0
        self.ages = ages + acted

    def draw(self, count: int, random: np.random.Generator) -> Rows:
        """The first rows of stretches that hold up to about `count` transitions."""
        return random.choice(np.flatnonzero(self.is_first), math.ceil(count / self._length))

    def transitions(self, rows: Rows) -> Transitions:
        chain = [rows]  # which stays at an episode's last row
        for _ in range(self._length + self._n_step - 1):
            chain.append(np.where(self.nexts[chain[-1]] == NONE, chain[-1], self.nexts[chain[-1]]))
        table = np.stack(chain)
        has_next = self.nexts[table[:-1]] != NONE
        steps, sequences = has_next[: self._length].nonzero()
        reached = np.minimum(steps + self._n_step, has_next.sum(axis=0)[sequences])
        own = Sequences(self.features[table], self.memories[rows], steps, sequences)
        batch = super().transitions(table[steps, sequences])
        return batch._replace(features=own, following=own._replace(steps=reached))

    def _store(self, features: NDArray[np.float32], masks: Flags) -> Rows:
        rows = super()._store(features, masks)
        self.nexts[rows], self.is_first[rows] = NONE, False
        return rows
