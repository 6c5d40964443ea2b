"""Means over episodes, with intervals that count units."""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.statistics.inference import Interval, student_interval

Array = NDArray[np.float64]


class UnitMeans:
    """The means of several metrics, in a size that does not grow with the episodes.

    A unit's residual is the sum of its values, less the mean for each of them. The variance of a
    mean comes from these, as in a cluster sample. With one episode a unit, it is the usual one.
    """

    def __init__(self, metrics: int) -> None:
        # Each is (metrics,), and summed over the units.
        self._sums = np.zeros(metrics)
        self._counts = np.zeros(metrics)
        self._squared_counts = np.zeros(metrics)
        self._squared_residuals = np.zeros(metrics)
        self._weighted_residuals = np.zeros(metrics)  # by the count; they let the mean move

    @classmethod
    def of(cls, sums: Array, counts: Array) -> Self:
        """Both are (units, metrics): the sum of a unit's values, and how many it has."""
        means = cls(sums.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):  # a user's metric may be huge
            means._sums, means._counts = sums.sum(0), counts.sum(0)
            residuals = sums - counts * means._means
            means._squared_counts = np.square(counts).sum(0)
            means._squared_residuals = np.square(residuals).sum(0)
            means._weighted_residuals = (counts * residuals).sum(0)
        return means

    def __add__(self, other: Self) -> Self:
        """Over the units of both."""
        both = type(self)(len(self._sums))
        with np.errstate(over="ignore", invalid="ignore"):
            both._sums, both._counts = self._sums + other._sums, self._counts + other._counts
            for part in (self, other):
                shift = part._means - both._means
                weighted = part._weighted_residuals + shift * part._squared_counts
                both._squared_counts += part._squared_counts
                both._squared_residuals += part._squared_residuals
                both._squared_residuals += shift * (part._weighted_residuals + weighted)
                both._weighted_residuals += weighted
        return both

    def mean(self, metric: int) -> float | None:
        return float(self._means[metric]) if self._counts[metric] else None

    def effective_count(self, metric: int) -> float:
        """Kish's: how many equal units tell as much as those that define the metric."""
        return float(self._counts[metric] ** 2 / max(self._squared_counts[metric], 1))

    def interval(self, metric: int) -> Interval | None:
        """Student's. It is None if fewer than two units define the metric."""
        count = self.effective_count(metric)
        if count <= 1:
            return None
        squares = max(float(self._squared_residuals[metric]), 0)
        error = math.sqrt(squares * count / (count - 1)) / float(self._counts[metric])
        # Two units have one degree of freedom, however unequal they are.
        return student_interval(float(self._means[metric]), error, max(count - 1, 1))

    @property
    def _means(self) -> Array:
        return self._sums / np.maximum(self._counts, 1)
