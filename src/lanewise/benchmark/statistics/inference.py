"""Intervals at 95%, and paired tests. SciPy is imported late, since it is slow to load."""

import math
from collections.abc import Sequence

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2

Interval = tuple[float, float]


class RunningMean:
    """A running mean, by Welford's method."""

    def __init__(self) -> None:
        self._count, self._mean, self._squares = 0, 0.0, 0.0

    def add(self, value: float) -> None:
        self._count += 1
        change = value - self._mean
        self._mean += change / self._count
        self._squares += change * (value - self._mean)

    @property
    def value(self) -> float | None:
        return self._mean if self._count else None

    @property
    def interval(self) -> Interval | None:
        """Student's."""
        from scipy import special

        if self._count < 2:
            return None
        error = math.sqrt(self._squares / (self._count - 1) / self._count)
        reach = error * float(special.stdtrit(self._count - 1, 1 - _TAIL))
        return self._mean - reach, self._mean + reach


def rate_interval(count: int, total: int) -> Interval:
    """Clopper and Pearson's, which holds for rare events too."""
    from scipy import special

    low = special.betaincinv(count, total - count + 1, _TAIL) if count else 0
    high = special.betaincinv(count + 1, total - count, 1 - _TAIL) if count < total else 1
    return float(low), float(high)


def difference_interval(only_first: int, only_second: int, total: int) -> Interval:
    """Of two rates on the same episodes, by Bonett and Price: one more episode for each side."""
    from scipy import special

    lead, padded = only_first - only_second, total + 2
    reach = special.ndtri(1 - _TAIL) * math.sqrt(only_first + only_second + 2 - lead**2 / padded)
    return max(float(lead - reach) / padded, -1.0), min(float(lead + reach) / padded, 1.0)


def paired_p_value(only_first: int, only_second: int) -> float:
    """McNemar's exact test."""
    from scipy import special

    fewer, differing = min(only_first, only_second), only_first + only_second
    return min(2 * float(special.bdtr(fewer, differing, 0.5)), 1.0)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all these tests."""
    result, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        result[index] = min(highest, 1.0)
    return result
