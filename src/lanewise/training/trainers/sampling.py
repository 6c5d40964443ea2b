"""Importance sampling of a rollout's steps, so that an update needs only a share of them.

A step's gradient grows with the size of its advantage, for the actor and the critic alike, and most
advantages are small. So steps are drawn in proportion to that size, and weighed by its inverse. The
expected gradient stays the same, and its noise grows little.
"""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

# Added to each size, in standard deviations. It bounds the weights, since the entropy's gradient
# does not vanish with the advantage.
FLOOR = 0.1


def sampling_weights(advantages: Tensor, acted: Tensor) -> Tensor:
    """For normalised advantages. A step is drawn 1 / weight times as often as the mean step."""
    sizes = advantages.abs().add_(FLOOR).nan_to_num_(FLOOR, FLOOR)  # the loss reports a divergence
    return (sizes * acted).sum() / acted.sum().clamp(min=1) / sizes


def draw_counts(expected: NDArray[np.float32], random: np.random.Generator) -> NDArray[np.int64]:
    """Each number rounded up or down at random, so that its mean and the total are kept."""
    totals = (np.cumsum(expected, dtype=np.float64) + random.random()).astype(np.int64)
    return np.diff(totals, prepend=0)
