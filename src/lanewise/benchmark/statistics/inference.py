"""Intervals at 95%, and paired tests. SciPy is imported late, since it is slow to load."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2
_ENUMERATED = 12  # differences, whose signs have 4,096 combinations

Interval = tuple[float, float]


def student_interval(mean: float, standard_error: float, degrees_of_freedom: float) -> Interval:
    from scipy import special

    reach = standard_error * float(special.stdtrit(degrees_of_freedom, 1 - _TAIL))
    return mean - reach, mean + reach


def rate_interval(count: float, total: float) -> Interval:
    """Clopper and Pearson's, which holds for rare events too. The counts need not be whole."""
    from scipy import special

    low = special.betaincinv(count, total - count + 1, _TAIL) if count else 0
    high = special.betaincinv(count + 1, total - count, 1 - _TAIL) if count < total else 1
    return float(low), float(high)


def difference_interval(only_first: float, only_second: float, total: float) -> Interval:
    """Of two rates on the same episodes, by Bonett and Price: one more episode for each side."""
    from scipy import special

    lead, padded = only_first - only_second, total + 2
    reach = special.ndtri(1 - _TAIL) * math.sqrt(only_first + only_second + 2 - lead**2 / padded)
    return max(float(lead - reach) / padded, -1.0), min(float(lead + reach) / padded, 1.0)


def sign_flip_p_value(differences: ArrayLike) -> float:
    """The chance of so high a sum, if each unit's difference could as well have the other sign.

    This one-sided test assumes no distribution. Differences of one size make it McNemar's exact
    test. Else the signs of the largest are enumerated, and the sum of the rest is taken as normal.
    """
    from scipy import special

    signed = np.asarray(differences, float)
    sizes = np.sort(np.abs(signed[signed != 0]))
    if not len(sizes):
        return 1.0
    if sizes[0] == sizes[-1]:
        return float(special.bdtr(np.count_nonzero(signed < 0), len(sizes), 0.5))
    sums, rest = np.zeros(1), sizes[:-_ENUMERATED]
    for size in sizes[-_ENUMERATED:]:
        sums = np.concatenate([sums - size, sums + size])
    missing = signed.sum() - sums - 1e-9 * sizes[-1]  # rounding must not break a tie
    if not len(rest):
        return float(np.mean(missing <= 0))
    # The sum moves in steps of twice the smallest size, so that size corrects for continuity.
    return float(np.mean(special.ndtr((rest[0] - missing) / np.linalg.norm(rest))))


def paired_p_value(differences: ArrayLike) -> float:
    """The same test, two-sided."""
    signed = np.asarray(differences, float)
    return min(2 * sign_flip_p_value(signed if signed.sum() > 0 else -signed), 1.0)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all these tests."""
    result, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        result[index] = min(highest, 1.0)
    return result
