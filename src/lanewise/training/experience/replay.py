"""The replay buffer, with n-step returns and optional priorities."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.envs.batch import Flags
from lanewise.training.experience.environments import Environments, Step
from lanewise.training.experience.sum_tree import Rows, SumTree

SMALLEST_ERROR = 1e-3  # so that every transition can be drawn again
NONE = -1


class Transitions(NamedTuple):
    """The target of each is `returns + discounts * value(following)`."""

    features: Any
    actions: Any
    returns: Any  # the discounted rewards of up to n steps
    discounts: Any  # 0 after a termination
    following: Any
    following_masks: Any


class Replay:
    """A ring of rows, one for each observation, so that none is stored twice.

    A row points to the one that its return reaches. That one is newer, so it is overwritten later.
    An episode's last row is only pointed to, and is never drawn.
    """

    saved: tuple[str, ...] = (
        *("features", "actions", "returns", "discounts", "successors"),
        *("written", "latest", "growing"),
    )

    def __init__(self, envs: Environments, capacity: int, discount: float, n_step: int) -> None:
        # No row may be overwritten while its return grows, and a step stores up to two.
        if capacity < (least := 2 * envs.count * (n_step + 1)):
            raise InputError(f"capacity must be at least {least:,} for this num_envs and n_step")
        self._capacity, self._discount = capacity, discount
        self.features = np.zeros((capacity, envs.features.shape[1]), np.float32)
        self.masks = np.ones((capacity, envs.masks.shape[1]), bool)
        if self.masks.size:
            self.saved = (*self.saved, "masks")
        self.actions = envs.action_space.zeros(capacity)
        self.returns = np.zeros(capacity, np.float32)
        self.discounts = np.zeros(capacity, np.float32)
        self.successors = np.full(capacity, NONE)
        self.written = 0  # rows, in all
        self.latest = np.zeros(envs.count, np.int64)  # the row that each environment acts on next
        # The rows whose returns still lack steps, the youngest first.
        self.growing = np.full((n_step, envs.count), NONE)

    def add(self, actions: NDArray[Any], step: Step) -> None:
        self.latest[step.starting] = self._store(
            step.features[step.starting], step.masks[step.starting]
        )
        self.growing[1:] = np.where(step.starting | ~step.acted, NONE, self.growing[:-1])
        self.growing[0] = np.where(step.acted, self.latest, NONE)

        new = self.latest[step.acted]
        self.actions[new], self.returns[new], self.discounts[new] = actions[step.acted], 0, 1
        self.latest[step.acted] = self._store(
            step.following[step.acted], step.following_masks[step.acted]
        )
        self._admit(new)

        ages, envs = (self.growing != NONE).nonzero()
        rows = self.growing[ages, envs]
        self.returns[rows] += self.discounts[rows] * step.rewards[envs]
        self.discounts[rows] *= self._discount * ~step.terminated[envs]
        self.successors[rows] = self.latest[envs]

    def draw(self, count: int, random: np.random.Generator) -> Rows:
        filled = min(self.written, self._capacity)
        rows = random.integers(filled, size=count)
        while (unfit := self.successors[rows] == NONE).any():
            rows[unfit] = random.integers(filled, size=unfit.sum())
        return rows

    def transitions(self, rows: Rows) -> Transitions:
        return Transitions(
            self.features.take(rows, axis=0),
            self.actions.take(rows, axis=0),
            self.returns.take(rows),
            self.discounts.take(rows),
            self.features.take(self.successors[rows], axis=0),
            self.masks.take(self.successors[rows], axis=0),
        )

    def _store(self, features: NDArray[np.float32], masks: Flags) -> Rows:
        rows = np.arange(self.written, self.written + len(features)) % self._capacity
        self.written += len(features)
        self.features[rows], self.masks[rows], self.successors[rows] = features, masks, NONE
        return rows

    def _admit(self, rows: Rows) -> None:
        """These rows can be drawn from now on."""


class PrioritizedReplay(Replay):
    """Draws transitions in proportion to a power of their last error (Schaul et al., 2016)."""

    saved = (*Replay.saved, "tree", "highest")

    def __init__(
        self, envs: Environments, capacity: int, discount: float, n_step: int, exponent: float
    ) -> None:
        super().__init__(envs, capacity, discount, n_step)
        self._exponent = exponent
        self.tree = SumTree(capacity)
        self.highest = 1.0  # priority, which new transitions get

    def draw(self, count: int, random: np.random.Generator) -> Rows:
        """One from each of `count` equal parts of the total priority."""
        return self.tree.find((np.arange(count) + random.random(count)) / count)

    def importance(self, rows: Rows, correction: float) -> Floats:
        """Weights, at most 1, that undo the priorities' bias; in full if `correction` is 1."""
        priorities = self.tree.get(rows)
        return np.asarray((priorities.min() / priorities) ** correction)

    def prioritize(self, rows: Rows, errors: NDArray[Any]) -> None:
        priorities = (np.abs(errors, dtype=np.float64) + SMALLEST_ERROR) ** self._exponent
        self.highest = max(self.highest, float(priorities.max()))
        self.tree.set(rows, priorities)

    def _store(self, features: NDArray[np.float32], masks: Flags) -> Rows:
        rows = super()._store(features, masks)
        self.tree.set(rows, 0.0)
        return rows

    def _admit(self, rows: Rows) -> None:
        self.tree.set(rows, self.highest)
