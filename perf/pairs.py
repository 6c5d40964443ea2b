"""Timing by turns. A machine's speed drifts, so only the ratios within one round count."""

import statistics
import time
from collections.abc import Callable, Mapping

Work = Callable[[], int]  # does a little, and returns how many steps that was
Rounds = list[dict[str, float]]  # steps per second, by name


def take_turns(works: Mapping[str, Work], rounds: int, seconds: float) -> Rounds:
    """After a round to warm up."""
    timed = [
        {name: _rate(work, seconds) for name, work in works.items()} for _ in range(rounds + 1)
    ]
    return timed[1:]


def rate_of(rounds: Rounds, name: str) -> float:
    return statistics.median(each[name] for each in rounds)


def ratio_of(rounds: Rounds, first: str, second: str) -> str:
    """The median, and the range."""
    ratios = [each[first] / each[second] for each in rounds]
    digits = 0 if min(ratios) >= 100 else 1 if min(ratios) >= 3 else 2
    middle, low, high = (f"{f(ratios):,.{digits}f}" for f in (statistics.median, min, max))
    return f"{middle} ({low} to {high})"


def _rate(work: Work, seconds: float) -> float:
    steps, start = 0, time.perf_counter()
    while True:
        steps += work()
        if (elapsed := time.perf_counter() - start) >= seconds:
            return steps / elapsed
