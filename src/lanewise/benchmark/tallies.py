"""Sums over episodes, which take them one at a time."""

import collections
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lanewise.benchmark import statistics
from lanewise.benchmark.episodes import Episode, time_quantiles
from lanewise.benchmark.metrics import MEANS, RATES

_COMPARED = ("success", "at_fault")
_SHOWN_CAUSES, _KEPT_CAUSES = 5, 1000  # a cause may hold figures, and so differ in every episode


class Tally:
    def __init__(self, own_metrics: Iterable[str]) -> None:
        self._episodes = 0
        self._counts = dict.fromkeys(RATES, 0)
        self._means = {name: statistics.Mean() for name in (*MEANS, *own_metrics)}
        self._plan_times = collections.Counter[int]()
        self._errors: dict[str, dict[str, Any]] = {}
        self._flags = {name: bytearray() for name in _COMPARED}

    def add(self, seed: int, episode: Episode) -> None:
        values = episode.values
        self._episodes += 1
        self._counts[episode.outcome] += 1
        for name in ("at_fault", "comfortable"):
            self._counts[name] += bool(values[name])
        for name, mean in self._means.items():
            if (value := values.get(name)) is not None:
                mean.add(value)
        for power, count in episode.plan_times:
            self._plan_times[power] += count
        self._flags["success"].append(episode.outcome == "success")
        self._flags["at_fault"].append(bool(values["at_fault"]))
        if (cause := episode.cause) and (cause in self._errors or len(self._errors) < _KEPT_CAUSES):
            self._errors.setdefault(cause, {"cause": cause, "episodes": 0, "seed": seed})
            self._errors[cause]["episodes"] += 1

    def row(self) -> dict[str, Any]:
        """For the summary."""
        total = self._episodes
        counts = {f"{name}_rate": count for name, count in self._counts.items()}
        intervals: dict[str, list[float] | None] = {
            key: [*statistics.rate_interval(count, total)] for key, count in counts.items()
        }
        for name, mean in self._means.items():
            intervals[name] = _within_range(name, mean.interval)
        errors = sorted(self._errors.values(), key=lambda each: -each["episodes"])
        return {
            "episodes": total,
            **{key: count / total for key, count in counts.items()},
            **{name: mean.value for name, mean in self._means.items()},
            **time_quantiles(self._plan_times),
            "intervals": intervals,
            "errors": errors[:_SHOWN_CAUSES],
        }

    def only_here(self, other: "Tally", rate: str) -> int:
        """In how many episodes something happened here, but not there."""
        own, its = (np.frombuffer(each._flags[rate], bool) for each in (self, other))
        return int(np.count_nonzero(own & ~its))


def comparisons(scenario: str | None, tallies: Mapping[str, Tally]) -> list[dict[str, Any]]:
    """Each behavior against each other one, on the seeds that they share."""
    found = []
    for rate in _COMPARED:
        rows: list[dict[str, Any]] = []
        for (first, one), (second, other) in itertools.combinations(tallies.items(), 2):
            counts = one.only_here(other, rate), other.only_here(one, rate)
            rows.append(
                {
                    "scenario": scenario,
                    "first": first,
                    "second": second,
                    "rate": f"{rate}_rate",
                    "only_first": counts[0],
                    "only_second": counts[1],
                    "difference": (counts[0] - counts[1]) / one._episodes,
                    "interval": [*statistics.difference_interval(*counts, one._episodes)],
                    "p_value": statistics.paired_p_value(*counts),
                }
            )
        adjusted = statistics.adjusted([row["p_value"] for row in rows])
        found += [row | {"adjusted_p_value": p} for row, p in zip(rows, adjusted, strict=True)]
    return found


def _within_range(name: str, interval: statistics.Interval | None) -> list[float] | None:
    """None of our own metrics can be negative, and no share above 1."""
    if interval is None or name not in MEANS:
        return [*interval] if interval else None
    return [max(interval[0], 0.0), min(interval[1], 1.0 if MEANS[name].unit == "share" else np.inf)]
