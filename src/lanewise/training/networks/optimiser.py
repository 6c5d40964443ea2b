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
        self._parameters, self._rate, self._max_norm = list(parameters), rate, max_norm
        self._vector = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self._vector, self._parameters)  # which become its views
        self.count = 0
        self.mean, self.mean_square = torch.zeros_like(self._vector), torch.zeros_like(self._vector)

    def descend(self, loss: Tensor, progress: float) -> None:
        parts = torch.autograd.grad(loss, self._parameters)
        gradient = torch.cat([each.reshape(-1) for each in parts])
        if (norm := gradient.dot(gradient).item() ** 0.5) > self._max_norm:
            gradient *= self._max_norm / norm
        self.count += 1
        self.mean.lerp_(gradient, 1 - DECAYS[0])
        self.mean_square.lerp_(gradient.square_(), 1 - DECAYS[1])
        # Both averages start at 0, and are short by these factors.
        mean_share, root_share = 1 - DECAYS[0] ** self.count, math.sqrt(1 - DECAYS[1] ** self.count)
        rate = self._rate * (1 - progress) * root_share / mean_share
        spread = self.mean_square.sqrt().add_(EPSILON * root_share)
        self._vector.addcdiv_(self.mean, spread, value=-rate)
