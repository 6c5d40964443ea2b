"""Behavioral cloning: supervised learning of a teacher's actions."""

from typing import TypeVar

import numpy as np
from torch import Tensor, nn

from lanewise.training.networks.network import Network
from lanewise.training.trainers.settings import BcSettings
from lanewise.training.trainers.trainer import Trainer, TrainerContext

OwnSettings = TypeVar("OwnSettings", bound=BcSettings)

# Errors of continuous actions count linearly above this, so that the rare large ones, such as a
# lane change that starts a step early, do not drown the fine steering.
SMALL_ERROR = 0.05


class Imitation(Trainer[OwnSettings]):
    def __init__(self, context: TrainerContext, settings: OwnSettings) -> None:
        super().__init__(context, settings)
        self.network = Network(context.architecture, output_gain=0.01).to(self.device)
        self.optimiser = self.optimiser_of(self.network.parameters())

    def outputs(self, features: np.ndarray) -> Tensor:
        return self.network.layers.finish(self.network.embed(self.tensor(features)))

    def imitate(
        self,
        features: np.ndarray,
        actions: np.ndarray,
        progress: float,
        random: np.random.Generator,
    ) -> dict[str, Tensor]:
        """A round of updates, on minibatches of these examples."""
        settings = self.settings
        for rows in random.integers(len(actions), size=(settings.updates, settings.minibatch_size)):
            outputs, wanted = self.outputs(features.take(rows, axis=0)), self.tensor(actions[rows])
            if self.envs.action_space.choices:
                loss = nn.functional.cross_entropy(outputs, wanted)
            else:
                loss = nn.functional.smooth_l1_loss(outputs, wanted, beta=SMALL_ERROR)
            self.optimiser.descend(loss, progress)
        return {"policy_loss": loss}


class Bc(Imitation[BcSettings]):
    """It never acts, so its steps are the examples that it has learned from."""

    def __init__(self, context: TrainerContext, settings: BcSettings) -> None:
        super().__init__(context, settings)
        assert context.examples
        self._features, self._actions = context.examples
        self.network.normaliser.update(self.tensor(self._features))

    def iterate(self, progress: float, random: np.random.Generator) -> dict[str, Tensor]:
        self.steps += self.settings.updates * self.settings.minibatch_size
        return self.imitate(self._features, self._actions, progress, random)
