"""Dataset aggregation (Ross et al., 2011): the student drives, and the teacher says what it would
have done. So the student also learns to recover from its own mistakes."""

import numpy as np
import torch
from torch import Tensor

from lanewise.common.checks import InputError
from lanewise.training.networks.layers import masked
from lanewise.training.trainers.bc import Imitation
from lanewise.training.trainers.settings import DaggerSettings
from lanewise.training.trainers.trainer import TrainerContext


class Dagger(Imitation[DaggerSettings]):
    saved = (*Imitation.saved, "features", "actions", "written")

    def __init__(self, context: TrainerContext, settings: DaggerSettings) -> None:
        super().__init__(context, settings)
        self.features = np.zeros((settings.capacity, self.envs.features.shape[1]), np.float32)
        self.actions = self.envs.action_space.zeros(settings.capacity)
        self.written = 0  # examples, in all
        if context.examples:
            if (count := len(context.examples[0])) > settings.capacity:
                raise InputError(f"the demonstrations have {count:,} steps: raise capacity to that")
            self._keep(*context.examples)

    def iterate(self, progress: float, random: np.random.Generator) -> dict[str, Tensor]:
        envs, settings = self.envs, self.settings
        self.network.normaliser.update(self.tensor(envs.features))
        for _ in range(settings.rollout_steps):
            self._keep(envs.features[~envs.resting], envs.advice[~envs.resting])
            with torch.no_grad():
                outputs = masked(self.outputs(envs.features), self.tensor(envs.masks)).cpu().numpy()
            actions = envs.action_space.best(outputs)
            led = random.random(envs.count) * settings.teacher_until > progress
            actions[led] = envs.advice[led]
            self.act(actions)
        filled = slice(self.written)
        return self.imitate(self.features[filled], self.actions[filled], progress, random)

    def _keep(self, features: np.ndarray, actions: np.ndarray) -> None:
        rows = np.arange(self.written, self.written + len(actions)) % len(self.actions)
        self.features[rows], self.actions[rows] = features, actions
        self.written += len(actions)
