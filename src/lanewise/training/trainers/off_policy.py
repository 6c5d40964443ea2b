"""The loop that SAC and the Q-learners share: act, remember, and learn from replay."""

import abc
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from lanewise.training.experience.replay import Replay, Transitions
from lanewise.training.experience.sum_tree import Rows
from lanewise.training.trainers.settings import OffPolicySettings
from lanewise.training.trainers.trainer import Trainer

OwnSettings = TypeVar("OwnSettings", bound=OffPolicySettings)

LONGEST_WARM_UP = 0.1  # as a share of the run, so that a short one learns too


class OffPolicy(Trainer[OwnSettings]):
    saved: tuple[str, ...] = (*Trainer.saved, "replay")
    replay: Replay

    @abc.abstractmethod
    def explore(self, features: Tensor, progress: float, random: np.random.Generator) -> np.ndarray:
        """The actions to take."""

    @abc.abstractmethod
    def update(self, rows: Rows, progress: float) -> dict[str, Tensor]:
        """Learn from these rows of the replay buffer, and return the losses."""

    def iterate(self, progress: float, random: np.random.Generator) -> dict[str, Tensor]:
        settings, losses = self.settings, {}
        with torch.no_grad():
            self.network.normaliser.update(self.tensor(self.envs.typical_features()))
            for _ in range(settings.rollout_steps):
                actions = self.explore(self.tensor(self.envs.features), progress, random)
                self.replay.add(actions, self.act(actions))
        if self.steps >= settings.warm_up_steps or progress >= LONGEST_WARM_UP:
            for _ in range(settings.updates):
                losses = self.update(self.replay.draw(settings.minibatch_size, random), progress)
        return losses

    def transitions(self, rows: Rows) -> Transitions:
        def converted(part: Any) -> Any:
            return (
                type(part)(*map(converted, part)) if isinstance(part, tuple) else self.tensor(part)
            )

        return converted(self.replay.transitions(rows))  # type: ignore[no-any-return]
