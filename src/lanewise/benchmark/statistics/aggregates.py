"""From episodes, taken one at a time, to the rows and comparisons of summary.json."""

import collections
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lanewise.benchmark.episode_result import EpisodeResult, time_quantiles
from lanewise.benchmark.metrics import SHARE, metrics_of
from lanewise.benchmark.statistics import inference

COMPARED_RATES = ("success_rate", "at_fault_rate")
_SHOWN_CAUSES, _KEPT_CAUSES = 5, 1000  # a cause may hold figures, and so differ in every episode


class Aggregate:
    """The sums over one behavior's episodes, in one scenario or in all."""

    def __init__(self, custom_metrics: Iterable[str]) -> None:
        self.episodes = 0
        self._rates = metrics_of("outcome", "flag")
        self._units = {metric.name: metric.unit for metric in metrics_of("mean")}
        self._events = {metric.key: bytearray() for metric in self._rates}  # 0 or 1 by episode
        self._means = {name: inference.RunningMean() for name in (*self._units, *custom_metrics)}
        self._plan_times = collections.Counter[int]()
        self._errors: dict[str, dict[str, Any]] = {}

    def add(self, seed: int, episode: EpisodeResult) -> None:
        self.episodes += 1
        for metric, events in zip(self._rates, self._events.values(), strict=True):
            events.append(episode.counts_for(metric))
        for name, mean in self._means.items():
            if (value := episode.values.get(name)) is not None:
                mean.add(value)
        for power, count in episode.plan_times:
            self._plan_times[power] += count
        if (cause := episode.cause) and (cause in self._errors or len(self._errors) < _KEPT_CAUSES):
            self._errors.setdefault(cause, {"cause": cause, "episodes": 0, "seed": seed})
            self._errors[cause]["episodes"] += 1

    def events(self, rate: str) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """(episodes,): whether each episode counts for the rate with this key."""
        return np.array(self._events[rate], bool)

    def row(self) -> dict[str, Any]:
        """The figures of a row of the summary."""
        total = self.episodes
        counts = {key: events.count(1) for key, events in self._events.items()}
        intervals: dict[str, list[float] | None] = {
            key: [*inference.rate_interval(count, total)] for key, count in counts.items()
        }
        for name, mean in self._means.items():
            intervals[name] = self._within_range(name, mean.interval)
        errors = sorted(self._errors.values(), key=lambda each: -each["episodes"])
        return {
            "episodes": total,
            **{key: count / total for key, count in counts.items()},
            **{name: mean.value for name, mean in self._means.items()},
            **time_quantiles(self._plan_times),
            "intervals": intervals,
            "errors": errors[:_SHOWN_CAUSES],
        }

    def _within_range(self, name: str, interval: inference.Interval | None) -> list[float] | None:
        """No built-in metric can be negative, and no share can exceed 1."""
        if interval is None or name not in self._units:
            return [*interval] if interval else None
        highest = 1.0 if self._units[name] == SHARE else np.inf
        return [max(interval[0], 0.0), min(interval[1], highest)]


def compare(scenario: str | None, aggregates: Mapping[str, Aggregate]) -> list[dict[str, Any]]:
    """Each behavior against each other one, on the seeds that they share."""
    found = []
    for rate in COMPARED_RATES:
        events = {behavior: each.events(rate) for behavior, each in aggregates.items()}
        rows: list[dict[str, Any]] = []
        for (first, one), (second, other) in itertools.combinations(events.items(), 2):
            counts = int(np.count_nonzero(one & ~other)), int(np.count_nonzero(other & ~one))
            rows.append(
                {
                    "scenario": scenario,
                    "first": first,
                    "second": second,
                    "rate": rate,
                    "only_first": counts[0],
                    "only_second": counts[1],
                    "difference": (counts[0] - counts[1]) / len(one),
                    "interval": [*inference.difference_interval(*counts, len(one))],
                    "p_value": inference.paired_p_value(*counts),
                }
            )
        adjusted = inference.holm_adjusted([row["p_value"] for row in rows])
        found += [row | {"adjusted_p_value": p} for row, p in zip(rows, adjusted, strict=True)]
    return found
