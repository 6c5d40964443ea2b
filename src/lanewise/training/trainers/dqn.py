"""Deep Q-learning (Mnih et al., 2015)."""

from torch import Tensor, nn

from lanewise.training.trainers.q_learning import QLearning, QNetwork, Returns
from lanewise.training.trainers.settings import DqnSettings
from lanewise.training.trainers.trainer import TrainerContext


class Dqn(QLearning[DqnSettings]):
    def __init__(self, context: TrainerContext, settings: DqnSettings) -> None:
        super().__init__(context, settings, QNetwork(context.architecture, settings))

    def losses(
        self, predicted: Returns, actions: Tensor, targets: Tensor, masses: Tensor
    ) -> Tensor:
        threshold = self.settings.huber_threshold
        return nn.functional.huber_loss(predicted.of(actions), targets, "none", threshold)[:, 0]
