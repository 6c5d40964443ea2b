"""The optimiser of every trainer."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

DECAYS = (0.9, 0.999)  # of the gradient's mean and mean square
EPSILON = 1e-5


class Optimiser:
    """Adam, with a limit on the gradient's norm and a rate that falls to 0 over the run.

    It keeps all parameters in one vector. With networks as small as ours, torch's own optimiser
    spends longer on its bookkeeping, tensor by tensor, than the backward pass takes.
    """

    saved = ("count", "mean", "mean_square")

    def __init__(self, parameters: Iterable[Tensor], rate: float, max_norm: float) -> None:
        self._parameters = [each for each in parameters if each.requires_grad]
        self._rate, self.max_norm = rate, max_norm
        self.vector = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self.vector, self._parameters)  # which become its views
        self.count = 0
        self.mean, self.mean_square = torch.zeros_like(self.vector), torch.zeros_like(self.vector)

    def descend(self, loss: Tensor, progress: float) -> None:
        self.descend_along(self.gradient(loss), progress)

    def gradient(self, loss: Tensor) -> Tensor:
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return torch.cat([each.reshape(-1) for each in parts])

    def descend_along(self, gradient: Tensor, progress: float) -> None:
        """It overwrites `gradient`."""
        if (norm := gradient.dot(gradient).item() ** 0.5) > self.max_norm:
            gradient *= self.max_norm / norm
        self.mean.lerp_(gradient, 1 - DECAYS[0])
        self.mean_square.lerp_(gradient.square_(), 1 - DECAYS[1])
        rate, epsilon = self.count_step(progress)
        self.vector.addcdiv_(self.mean, self.mean_square.sqrt().add_(epsilon), value=-rate)

    @torch.no_grad()
    def decay_weights(self, strength: float, progress: float) -> None:
        """As a step of AdamW does with that `strength`. Biases and deviations are left alone."""
        for each in self._parameters:
            if each.ndim > 1:
                each *= math.exp(-self._rate_at(progress) * strength)

    def count_step(self, progress: float) -> tuple[float, float]:
        """Count one more step. Returns its rate, and what it adds to the root mean square."""
        self.count += 1
        # Both averages start at 0, and are short by these factors.
        mean_share, root_share = 1 - DECAYS[0] ** self.count, math.sqrt(1 - DECAYS[1] ** self.count)
        return self._rate_at(progress) * root_share / mean_share, EPSILON * root_share

    def _rate_at(self, progress: float) -> float:
        return self._rate * (1 - progress)
