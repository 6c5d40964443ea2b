"""The torch modules that trainers share."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lanewise.agents.policy import FEATURE_CLIP, MlpPolicy, Weights

# Features come scaled to about [-1, 1]. One that hardly varies in training must not be blown up,
# or the agent would be lost on the first road where it does.
SMALLEST_SCALE = 0.05


class Normaliser(nn.Module):
    """Centres and scales features by their running statistics."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    @property
    def scale(self) -> Tensor:
        return self.variance.sqrt().clamp(min=SMALLEST_SCALE)

    def update(self, features: Tensor) -> None:
        """Take in a batch (n, size)."""
        variance, mean = torch.var_mean(features, dim=0, correction=0)
        self.count += len(features)
        share, shift = len(features) / self.count, mean - self.mean
        self.variance += share * (variance - self.variance + (1 - share) * shift**2)
        self.mean += share * shift

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) / self.scale).clamp_(-FEATURE_CLIP, FEATURE_CLIP)


def mlp(sizes: Sequence[int], output_gain: float) -> nn.Sequential:
    """Linear layers with ReLU between them, initialised orthogonally."""
    layers: list[nn.Module] = []
    for number, (inputs, outputs) in enumerate(itertools.pairwise(sizes), start=2):
        layer = nn.Linear(inputs, outputs)
        nn.init.orthogonal_(layer.weight, output_gain if number == len(sizes) else math.sqrt(2))
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def export(normaliser: Normaliser, network: nn.Sequential, discrete: bool) -> MlpPolicy:
    """A NumPy copy, which further training leaves as it is."""

    def copy(tensor: Tensor) -> Weights:
        return tensor.detach().cpu().numpy().copy()

    layers = [
        (copy(each.weight), copy(each.bias)) for each in network if isinstance(each, nn.Linear)
    ]
    return MlpPolicy(copy(normaliser.mean), copy(normaliser.scale), tuple(layers), discrete)
