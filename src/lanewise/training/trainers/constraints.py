"""Bounds on the mean costs of an episode, kept by Lagrange multipliers (Ray et al., 2019)."""

from collections.abc import Mapping

import numpy as np
import torch

from lanewise.common.checks import Floats
from lanewise.rewards.reward import COSTS
from lanewise.training.experience.environments import Step
from lanewise.training.networks.team import Team

# A weight is what one unit of its cost takes from the reward. It changes by factors, since the
# right one may be of any size. These are their natural logarithms.
FIRST_WEIGHT, LEAST_WEIGHT, MOST_WEIGHT = np.log([0.5, 0.01, 200.0])
RATE = 16.0  # by which one would change over a whole run, at twice its bound or at no cost
# A beginner breaks every bound, and would learn to stand still if the weights rose at once.
WARM_UP = 0.1  # of the run
MEMORY = 0.02  # of the run, over which the costs are averaged, since some are rare
LARGEST_UNSCALED = 8.0


class Multipliers:
    """The weight of each cost that has a bound. It rises while the bound is broken, else falls."""

    saved = ("logarithms", "sums", "progress")

    def __init__(self, limits: Mapping[str, float]) -> None:
        self._limits = limits
        self._rows = [COSTS.index(name) for name in limits]
        self.logarithms: Floats = np.full(len(limits), FIRST_WEIGHT)
        self.sums: Floats = np.zeros(len(limits) + 1)  # of recent costs, and last of episodes
        self.progress = 0.0

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self._limits, np.exp(self.logarithms).tolist(), strict=True))

    def charged(self, rewards: Floats, steps: Step) -> Floats:
        """The rewards (steps, environments) less the weighted costs.

        Large weights shrink the whole, or the critic's errors would drown the actor's gradient.
        """
        weights = np.exp(self.logarithms)
        net = rewards - weights @ steps.costs[:, self._rows]
        return np.asarray(net / max(weights.max() / LARGEST_UNSCALED, 1))

    def adapt(self, steps: Step, progress: float, team: Team) -> None:
        """Take in a rollout, whose arrays are stacked."""
        elapsed, self.progress = max(progress - self.progress, 0.0), progress
        costs = steps.costs[:, self._rows].sum(axis=(0, 2), dtype=np.float64)
        own = np.append(costs, np.count_nonzero(steps.ended & steps.acted))
        self.sums = self.sums * np.exp(-elapsed / MEMORY) + team.total(torch.tensor(own)).numpy()
        if progress < WARM_UP or not self.sums[-1]:
            return
        excess = self.sums[:-1] / self.sums[-1] / [*self._limits.values()] - 1
        change = RATE * elapsed * np.minimum(excess, 1)
        self.logarithms = np.clip(self.logarithms + change, LEAST_WEIGHT, MOST_WEIGHT)
