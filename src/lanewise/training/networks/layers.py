"""Building blocks: normalisation, multilayer perceptrons and noisy layers."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lanewise.policies.architecture import FEATURE_CLIP

# Features come scaled to about [-1, 1]. One that hardly varies in training must not be blown up,
# or the agent would be lost on the first road where it does.
SMALLEST_SCALE = 0.05


IMPOSSIBLE = -1e9  # as a logit or a return; finite, so that times no probability it is 0


def masked(scores: Tensor, masks: Tensor) -> Tensor:
    """The actions' logits or returns, of which the impossible ones are never the best."""
    return scores.masked_fill(~masks, IMPOSSIBLE) if masks.shape[-1] else scores


class Normaliser(nn.Module):
    """Centres and scales the first `size` features by their running statistics."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("scale", torch.ones(size))

    def update(self, features: Tensor) -> None:
        """Take in a batch (n, features)."""
        if self.size:
            variance, mean = torch.var_mean(features[:, : self.size], dim=0, correction=0)
            self.take_in(len(features), mean, variance)

    def take_in(self, count: int, mean: Tensor, variance: Tensor) -> None:
        """Take in the statistics of a batch of `count`."""
        self.count += count
        share, shift = count / self.count, mean - self.mean
        self.variance += share * (variance - self.variance + (1 - share) * shift**2)
        self.mean += share * shift
        self.scale = self.variance.sqrt().clamp(min=SMALLEST_SCALE)

    def fix(self, mean: Tensor, scale: Tensor) -> None:
        """Keep to the statistics that a trained network expects."""
        self.count.fill_(1e30)  # beside which no new batch weighs anything
        self.mean.copy_(mean)
        self.scale.copy_(scale)
        self.variance.copy_(scale**2)

    def forward(self, features: Tensor) -> Tensor:
        centred = features[..., : self.size] - self.mean
        return centred.div_(self.scale).clamp_(-FEATURE_CLIP, FEATURE_CLIP)


class NoisyLinear(nn.Linear):
    """A layer with learned, factorised noise on its weights (Fortunato et al., 2018).

    Each row of a batch draws its own, so that many environments explore in many ways.
    """

    def __init__(self, inputs: int, outputs: int, deviation: float = 0.5) -> None:
        super().__init__(inputs, outputs)
        start = deviation / math.sqrt(inputs)
        self.weight_deviation = nn.Parameter(torch.full((outputs, inputs), start))
        self.bias_deviation = nn.Parameter(torch.full((outputs,), start))

    def forward(self, values: Tensor) -> Tensor:
        outputs = super().forward(values)
        if not self.training:
            return outputs
        rows = (len(values), *[1] * (values.ndim - 2))
        noise = torch.randn(*rows, self.in_features + self.out_features, device=values.device)
        noise = noise.abs().sqrt_().copysign_(noise)
        before, after = noise[..., : self.in_features], noise[..., self.in_features :]
        spread = nn.functional.linear(values * before, self.weight_deviation, self.bias_deviation)
        return outputs + after * spread


class Mlp(nn.ModuleList):
    """Linear layers with ReLU between them, initialised orthogonally. The last two may be noisy."""

    def __init__(self, sizes: Sequence[int], output_gain: float, noisy: bool = False) -> None:
        super().__init__()
        for number, (inputs, outputs) in enumerate(itertools.pairwise(sizes), start=2):
            is_noisy = noisy and number >= len(sizes) - 1
            layer = (NoisyLinear if is_noisy else nn.Linear)(inputs, outputs)
            nn.init.orthogonal_(layer.weight, output_gain if number == len(sizes) else math.sqrt(2))
            nn.init.zeros_(layer.bias)
            self.append(layer)
        # Indexing a module list and calling a module each take as long as a small layer's product.
        self._early, self._last = tuple(self)[:-2], tuple(self)[-2:]

    def embed(self, values: Tensor) -> Tensor:
        """Through all layers but the last two."""
        for layer in self._early:
            values = layer.forward(values).relu_()
        return values

    def last_hidden(self, embedding: Tensor) -> Tensor:
        hidden: Tensor = self._last[0].forward(embedding).relu_()
        return hidden

    def output(self, hidden: Tensor) -> Tensor:
        """Through the last layer."""
        outputs: Tensor = self._last[-1].forward(hidden)
        return outputs

    def finish(self, embedding: Tensor) -> Tensor:
        """Through the last two."""
        return self.output(self.last_hidden(embedding))

    def forward(self, values: Tensor) -> Tensor:
        return self.finish(self.embed(values))
