"""The fully parameterised quantile function (Yang et al., 2019): IQN that picks its fractions."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from lanewise.policies.architecture import Architecture
from lanewise.training.trainers.iqn import ImplicitNetwork
from lanewise.training.trainers.q_learning import Returns, of_actions
from lanewise.training.trainers.qrdqn import QuantileLearning
from lanewise.training.trainers.settings import FqfSettings
from lanewise.training.trainers.trainer import TrainerContext


def fraction_losses(borders: Tensor, at_borders: Tensor, at_middles: Tensor) -> Tensor:
    """(batch,): a loss with the Wasserstein distance's gradient in the borders (batch, n - 1).

    The distance is that from the quantile function to its staircase. Moving a border trades the
    error of the step below it, `at_borders - at_middles`, against that of the step above.
    """
    gradients = 2 * at_borders - at_middles[:, :-1] - at_middles[:, 1:]
    return (gradients.detach() * borders).sum(1)


class ProposingNetwork(ImplicitNetwork):
    def __init__(self, architecture: Architecture, settings: FqfSettings) -> None:
        super().__init__(architecture, settings, settings.quantiles)
        self.fractions = nn.Linear(architecture.embedding_size, settings.quantiles)
        nn.init.zeros_(self.fractions.weight)
        nn.init.zeros_(self.fractions.bias)

    def log_masses(self, embedding: Tensor) -> Tensor:
        logits: Tensor = self.fractions(embedding.detach())
        return logits.T.contiguous().log_softmax(0).T  # faster with the short axis first

    def returns(self, embedding: Tensor) -> Returns:
        with torch.no_grad():
            masses = self.log_masses(embedding).exp().contiguous()
            middles = masses.cumsum(1) - masses / 2
        return Returns(self.quantiles(embedding, middles), middles, masses, embedding)


class Fqf(QuantileLearning[FqfSettings]):
    saved = (*QuantileLearning.saved, "fractions_optimiser")
    network: ProposingNetwork

    def __init__(self, context: TrainerContext, settings: FqfSettings) -> None:
        super().__init__(context, settings, ProposingNetwork(context.architecture, settings))
        self.fractions_optimiser = self.optimiser_of(
            self.network.fractions.parameters(), settings.fraction_learning_rate
        )

    def learned_parameters(self) -> Iterable[nn.Parameter]:
        named = self.network.named_parameters()
        return (each for name, each in named if not name.startswith("fractions."))

    def learn_more(self, predicted: Returns, actions: Tensor, progress: float) -> dict[str, Tensor]:
        log_masses = self.network.log_masses(predicted.embedding)
        masses = log_masses.exp()
        borders = masses.cumsum(1)[:, :-1]
        with torch.no_grad():
            at_borders = of_actions(self.network.quantiles(predicted.embedding, borders), actions)
        loss = fraction_losses(borders, at_borders, predicted.of(actions)).mean()
        entropy = -(masses * log_masses).sum(1).mean()
        weight = self.settings.fraction_entropy_weight
        self.fractions_optimiser.descend(loss - weight * entropy, progress)
        return {"fraction_loss": loss, "entropy": entropy}
