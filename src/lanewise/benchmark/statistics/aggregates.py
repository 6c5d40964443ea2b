"""From episodes, taken a block at a time, to the rows of summary.json."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from lanewise.benchmark.episode_result import EpisodeResult, time_quantiles
from lanewise.benchmark.metrics import SHARE, Metric
from lanewise.benchmark.statistics import inference
from lanewise.benchmark.statistics.means import Array, UnitMeans
from lanewise.benchmark.statistics.pairs import Samples
from lanewise.benchmark.statistics.ranking import COMPARED
from lanewise.benchmark.statistics.units import COURSE_METRICS, UnitFinder, Units

_SHOWN_CAUSES, _KEPT_CAUSES = 5, 1000  # a cause may hold figures, and so differ in every episode
_BLOCK = 1024  # episodes

SeededEpisodes = Iterable[tuple[int, EpisodeResult]]


def find_units(episodes: SeededEpisodes) -> Units:
    """Of one behavior in one scenario."""
    finder = UnitFinder()
    for _, each in episodes:
        figures = [each.steps, *map(each.values.get, COURSE_METRICS)]
        finder.add((each.scene, each.network), each.start, each.outcome, figures)
    return finder.units()


class Aggregate:
    """The sums over one behavior's episodes, in one scenario or in all."""

    samples: Samples

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._metrics = [each for each in metrics if each.kind != "quantile"]
        self._means = self._means_when_finished = UnitMeans(len(self._metrics))
        self._finished = 0
        self._grouped_by: set[str] = set()
        self._plan_times = collections.Counter[int]()
        self._errors: dict[str, dict[str, Any]] = {}

    @classmethod
    def of(cls, metrics: Sequence[Metric], units: Units, episodes: SeededEpisodes) -> Self:
        """In one scenario."""
        aggregate = cls(metrics)
        aggregate._take(units, episodes)
        return aggregate

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Over several scenarios."""
        whole = cls(parts[0]._metrics)  # noqa: SLF001
        whole.samples = Samples.joined([each.samples for each in parts])
        for part in parts:
            whole._merge(part)
        return whole

    def row(self) -> dict[str, Any]:
        """The figures of a row of the summary."""
        keys = list(enumerate(metric.key for metric in self._metrics))
        errors = sorted(self._errors.values(), key=lambda each: -each["episodes"])
        return {
            "episodes": len(self.samples.units),
            **{key: self._means.mean(index) for index, key in keys},
            **time_quantiles(self._plan_times),
            "units": int(self.samples.units.max()) + 1,
            "grouped_by": sorted(self._grouped_by - {""}),
            "finished": self._finished,
            "when_finished": {key: self._means_when_finished.mean(index) for index, key in keys},
            "intervals": {key: self._interval(index) for index, key in keys},
            "errors": errors[:_SHOWN_CAUSES],
        }

    def _take(self, units: Units, episodes: SeededEpisodes) -> None:
        columns = {metric.key: index for index, metric in enumerate(self._metrics)}
        compared = {
            key: np.empty(len(units.numbers), bool if key.endswith("_rate") else float)
            for key in COMPARED
        }
        self.samples, self._grouped_by = Samples(units.numbers, compared), {units.grouped_by}
        # A unit of one episode is done with at once. Each of the others has a row of sums.
        has_several = np.bincount(units.numbers) > 1
        rows = np.cumsum(has_several) - 1
        shared = np.zeros((2, rows[-1] + 1, len(columns)))
        waiting, first = iter(episodes), 0
        while block := [self._note(*each) for each in itertools.islice(waiting, _BLOCK)]:
            values, place = np.array(block, float), slice(first, first + len(block))
            first += len(block)
            for key, column in compared.items():
                column[place] = values[:, columns[key]]
            numbers = units.numbers[place]
            is_shared = has_several[numbers]
            self._means += UnitMeans.of(*_sums_and_counts(values[~is_shared]))
            for total, more in zip(shared, _sums_and_counts(values[is_shared]), strict=True):
                np.add.at(total, rows[numbers[is_shared]], more)
            finished = values[compared["success_rate"][place] & (compared["score"][place] > 0)]
            self._finished += len(finished)
            self._means_when_finished += UnitMeans.of(*_sums_and_counts(finished))
        self._means += UnitMeans.of(*shared)

    def _note(self, seed: int, episode: EpisodeResult) -> list[float | None]:
        """Count its plan times and its error, and return its value of each metric."""
        for power, count in episode.plan_times:
            self._plan_times[power] += count
        if episode.cause:
            self._count_error(episode.cause, 1, seed)
        return [
            episode.values.get(each.name) if each.kind == "mean" else episode.counts_for(each)
            for each in self._metrics
        ]

    def _count_error(self, cause: str, episodes: int, seed: int) -> None:
        if cause in self._errors or len(self._errors) < _KEPT_CAUSES:
            self._errors.setdefault(cause, {"cause": cause, "episodes": 0, "seed": seed})
            self._errors[cause]["episodes"] += episodes

    def _merge(self, other: Self) -> None:
        self._means += other._means
        self._means_when_finished += other._means_when_finished
        self._finished += other._finished
        self._grouped_by |= other._grouped_by
        self._plan_times += other._plan_times
        for error in other._errors.values():
            self._count_error(**error)

    def _interval(self, index: int) -> list[float] | None:
        metric = self._metrics[index]
        if metric.is_rate:
            count = self._means.effective_count(index)
            return [*inference.rate_interval((self._means.mean(index) or 0) * count, count)]
        interval = self._means.interval(index)
        if interval is None:
            return None
        if metric.group == "custom":
            return [*interval]
        highest = 1.0 if metric.unit == SHARE else 100.0 if metric.group == "score" else np.inf
        return [max(interval[0], 0.0), min(interval[1], highest)]  # none of ours can be negative


def _sums_and_counts(values: Array) -> tuple[Array, Array]:
    """Of units of one episode. A value that is not defined is NaN."""
    is_defined = ~np.isnan(values)
    return np.where(is_defined, values, 0.0), is_defined.astype(float)
