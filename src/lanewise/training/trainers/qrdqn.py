"""Quantile regression DQN (Dabney et al., 2018), whose loss IQN and FQF use too."""

import torch
from torch import Tensor, nn

from lanewise.training.trainers.q_learning import OwnSettings, QLearning, QNetwork, Returns
from lanewise.training.trainers.settings import QrdqnSettings
from lanewise.training.trainers.trainer import TrainerContext


def quantile_huber_losses(
    quantiles: Tensor, fractions: Tensor, targets: Tensor, masses: Tensor, threshold: float
) -> Tensor:
    """(batch,): the mean loss of the quantiles (batch, n), each against all targets (batch, m).

    An overestimate costs `1 - fraction` and an underestimate `fraction`, which balances where that
    share of the targets' mass lies below.
    """
    shape = (*quantiles.shape, targets.shape[1])
    estimates, samples = quantiles[:, :, None].expand(shape), targets[:, None, :].expand(shape)
    with torch.no_grad():
        is_over = (estimates - samples).sign_().clamp_(min=0)
        weights = is_over.sub_(fractions[:, :, None]).abs_().mul_(masses[:, None, :])
    hubers = nn.functional.smooth_l1_loss(estimates, samples, reduction="none", beta=threshold)
    return (weights * hubers).flatten(1).sum(1) / quantiles.shape[1]


class QuantileLearning(QLearning[OwnSettings]):
    def losses(
        self, predicted: Returns, actions: Tensor, targets: Tensor, masses: Tensor
    ) -> Tensor:
        threshold = self.settings.huber_threshold
        return quantile_huber_losses(
            predicted.of(actions), predicted.fractions, targets, masses, threshold
        )


class Qrdqn(QuantileLearning[QrdqnSettings]):
    def __init__(self, context: TrainerContext, settings: QrdqnSettings) -> None:
        super().__init__(
            context, settings, QNetwork(context.architecture, settings, settings.quantiles)
        )
