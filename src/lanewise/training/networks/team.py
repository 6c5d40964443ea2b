"""The processes that train one network together, each on samples of its own."""

import torch
from torch import Tensor


class Team:
    """A team of one, unless a subclass adds up over more. All have to make the same calls."""

    size = 1

    def total(self, values: Tensor) -> Tensor:
        """The sum over all members. It may be written into `values`."""
        return values

    def mean(self, values: Tensor, count: int) -> Tensor:
        """The mean (n,) over everybody's samples, from the mean over this member's `count`."""
        if self.size == 1:
            return values
        sums = self.total(torch.cat([values * count, values.new_tensor([count])]))
        return sums[:-1] / sums[-1].clamp(min=1)

    def count(self, own: int) -> int:
        return int(self.total(torch.tensor(own)))

    def moments(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the variance of everybody's `samples` (count, n), each (n,)."""
        count = len(samples)
        mean = self.mean(samples.sum(0) / max(count, 1), count)
        return mean, self.mean((samples - mean).square_().sum(0) / max(count, 1), count)
