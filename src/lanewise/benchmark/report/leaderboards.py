"""The summary, arranged as a leaderboard for each scenario and one for all."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from lanewise.benchmark.report.display_names import DisplayName, display_names
from lanewise.benchmark.report.estimates import Axis, Estimate, MetricFormat, Row, percentage
from lanewise.benchmark.statistics.aggregates import COMPARED_RATES

SIGNIFICANCE = 0.05


class LeaderboardEntry(NamedTuple):
    planner: DisplayName
    rank: int  # shared by those that succeed equally often
    estimates: dict[str, Estimate]  # by metric
    row: Row


class Comparison(NamedTuple):
    """One planner's rate against another's on the same seeds, in percentage points."""

    own: DisplayName
    other: DisplayName
    difference: float
    interval: tuple[float, float]
    only_own: int  # episodes
    only_other: int
    adjusted_p_value: float
    verdict: str  # better, worse or unclear

    @classmethod
    def both_ways(cls, comparison: Row, planners: Mapping[str, DisplayName]) -> tuple[Self, Self]:
        first, second = planners[comparison["first"]], planners[comparison["second"]]
        difference, p_value = 100 * comparison["difference"], comparison["adjusted_p_value"]
        low, high = (100 * end for end in comparison["interval"])
        counts = comparison["only_first"], comparison["only_second"]
        verdicts = ["unclear", "unclear"]
        if p_value < SIGNIFICANCE:
            first_wins = (difference > 0) == (comparison["rate"] == "success_rate")
            verdicts = ["better", "worse"] if first_wins else ["worse", "better"]
        return (
            cls(first, second, difference, (low, high), *counts, p_value, verdicts[0]),
            cls(second, first, -difference, (-high, -low), *counts[::-1], p_value, verdicts[1]),
        )

    @property
    def text(self) -> str:
        return _signed(self.difference)

    @property
    def interval_text(self) -> str:
        return " to ".join(map(_signed, self.interval))


class Plot(NamedTuple):
    """One metric of all planners."""

    metric: MetricFormat
    estimates: dict[DisplayName, Estimate]

    @property
    def axis(self) -> Axis:
        return Axis.around(self.estimates.values())

    @property
    def values(self) -> set[float]:
        return {each.value for each in self.estimates.values() if each.value is not None}

    @property
    def best(self) -> float | None:
        """None unless some are better than others."""
        if self.metric.better is None or len(self.values) < 2:
            return None
        return max(self.values) if self.metric.better == "higher" else min(self.values)


class Leaderboard(NamedTuple):
    scenario: DisplayName | None  # None for all together
    entries: dict[DisplayName, LeaderboardEntry]  # the best first
    plots: list[Plot]
    comparisons: dict[
        str, dict[tuple[DisplayName, DisplayName], Comparison]
    ]  # by rate, then by own and other planner

    def others_with(
        self, planner: DisplayName, verdict: str, rate: str = "success_rate"
    ) -> list[DisplayName]:
        """Those against whom `planner` gets that verdict."""
        comparisons = (self.comparisons[rate].get((planner, other)) for other in self.entries)
        return [pair.other for pair in comparisons if pair and pair.verdict == verdict]


class ReportData:
    """A summary, arranged for the report and for the terminal."""

    def __init__(self, summary: Mapping[str, Any]) -> None:
        self._summary = summary
        self.metrics = {
            key: MetricFormat.of(key, fields) for key, fields in summary["metrics"].items()
        }
        self.scenarios = display_names(list(summary["scenarios"]))
        ranked = _ranked(summary["overall"] or summary["results"])
        self.planners = display_names([row["behavior"] for row in ranked])
        labels = [None, *self.scenarios] if summary["overall"] else [*self.scenarios]
        self.boards = [self._leaderboard(label) for label in labels]

    def hardest_for(self, planner: DisplayName) -> DisplayName:
        """The scenario in which it succeeds least often."""
        rows = [row for row in self._summary["results"] if row["behavior"] == planner.label]
        return self.scenarios[min(rows, key=_success)["scenario"]]

    def _leaderboard(self, scenario: str | None) -> Leaderboard:
        all_rows = self._summary["overall"] + self._summary["results"]
        rows = _ranked([row for row in all_rows if row["scenario"] == scenario])
        entries = [self._entry(row, rows) for row in rows]
        plots = [
            Plot(metric, {each.planner: each.estimates[key] for each in entries})
            for key, metric in self.metrics.items()
        ]
        return Leaderboard(
            None if scenario is None else self.scenarios[scenario],
            {each.planner: each for each in entries},
            plots,
            {rate: self._comparisons(scenario, rate) for rate in COMPARED_RATES},
        )

    def _entry(self, row: Row, rows: Sequence[Row]) -> LeaderboardEntry:
        rank = 1 + sum(_success(other) > _success(row) for other in rows)
        estimates = {key: Estimate.of(metric, row) for key, metric in self.metrics.items()}
        return LeaderboardEntry(self.planners[row["behavior"]], rank, estimates, row)

    def _comparisons(
        self, scenario: str | None, rate: str
    ) -> dict[tuple[DisplayName, DisplayName], Comparison]:
        return {
            (pair.own, pair.other): pair
            for comparison in self._summary["comparisons"]
            if (comparison["scenario"], comparison["rate"]) == (scenario, rate)
            for pair in Comparison.both_ways(comparison, self.planners)
        }


def _ranked(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-_success(row), row["at_fault_rate"] or 0))


def _success(row: Row) -> float:
    """Rounded, since means over scenarios that should be equal may differ in their last bits."""
    return round(float(row["success_rate"] or 0), 12)


def _signed(points: float) -> str:
    return ("+" if points > 0 else "") + percentage(points)
