"""Implicit quantile networks (Dabney et al., 2018), which take the fraction as an input."""

import torch
from torch import Tensor, nn

from lanewise.policies.architecture import Architecture
from lanewise.training.trainers.q_learning import QNetwork, Returns
from lanewise.training.trainers.qrdqn import QuantileLearning
from lanewise.training.trainers.settings import FqfSettings, IqnSettings
from lanewise.training.trainers.trainer import TrainerContext


class ImplicitNetwork(QNetwork):
    def __init__(
        self, architecture: Architecture, settings: IqnSettings | FqfSettings, atoms: int
    ) -> None:
        super().__init__(architecture, settings, atoms)
        self.cosines = nn.Linear(settings.cosines, architecture.embedding_size)
        # The gates start open, so that at first the network learns as DQN's does.
        nn.init.normal_(self.cosines.weight, std=0.05)
        nn.init.ones_(self.cosines.bias)

    def quantiles(self, embedding: Tensor, fractions: Tensor) -> Tensor:
        """(batch, n, actions), at fractions (batch, n)."""
        waves = torch.pi * torch.arange(self.cosines.in_features, device=fractions.device)
        gates = self.cosines((fractions[..., None] * waves).cos_()).relu_()
        return self.atoms(embedding[:, None] * gates)


class SamplingNetwork(ImplicitNetwork):
    def returns(self, embedding: Tensor) -> Returns:
        """One fraction from each of several equal parts, which is less noisy than free draws."""
        draws = torch.rand(len(embedding), self.masses.shape[1], device=embedding.device)
        fractions = self.middles + self.masses * (draws - 0.5)
        return Returns(self.quantiles(embedding, fractions), fractions, self.masses, embedding)


class Iqn(QuantileLearning[IqnSettings]):
    def __init__(self, context: TrainerContext, settings: IqnSettings) -> None:
        super().__init__(
            context, settings, SamplingNetwork(context.architecture, settings, settings.samples)
        )
