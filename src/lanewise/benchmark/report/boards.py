"""The summary, arranged as a leaderboard for each scenario and one for all."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from lanewise.benchmark.report.metrics import Axis, Estimate, Metric, Row, percentage
from lanewise.benchmark.report.names import Name, names_of

SIGNIFICANCE = 0.05


class Standing(NamedTuple):
    planner: Name
    rank: int  # shared by those that succeed equally often
    estimates: dict[str, Estimate]  # by metric
    row: Row


class Duel(NamedTuple):
    """One planner's rate against another's on the same seeds, in percentage points."""

    own: Name
    other: Name
    difference: float
    interval: tuple[float, float]
    only_own: int  # episodes
    only_other: int
    adjusted_p_value: float
    verdict: str  # better, worse or unclear

    @classmethod
    def both_ways(cls, comparison: Row, planners: Mapping[str, Name]) -> tuple[Self, Self]:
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

    metric: Metric
    estimates: dict[Name, Estimate]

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


class Board(NamedTuple):
    scenario: Name | None  # None for all together
    standings: dict[Name, Standing]  # the best first
    plots: list[Plot]
    duels: dict[str, dict[tuple[Name, Name], Duel]]  # by rate, then by own and other planner

    def rivals(self, planner: Name, verdict: str, rate: str = "success_rate") -> list[Name]:
        """Those against whom `planner` gets that verdict."""
        duels = (self.duels[rate].get((planner, other)) for other in self.standings)
        return [duel.other for duel in duels if duel and duel.verdict == verdict]


class Results:
    def __init__(self, summary: Mapping[str, Any]) -> None:
        self._summary = summary
        self.metrics = {key: Metric.of(key, fields) for key, fields in summary["metrics"].items()}
        self.scenarios = names_of(list(summary["scenarios"]))
        ranked = _ranked(summary["overall"] or summary["results"])
        self.planners = names_of([row["behavior"] for row in ranked])
        labels = [None, *self.scenarios] if summary["overall"] else [*self.scenarios]
        self.boards = [self._board(label) for label in labels]

    def hardest_for(self, planner: Name) -> Name:
        """The scenario in which it succeeds least often."""
        rows = [row for row in self._summary["results"] if row["behavior"] == planner.label]
        return self.scenarios[min(rows, key=_success)["scenario"]]

    def _board(self, scenario: str | None) -> Board:
        all_rows = self._summary["overall"] + self._summary["results"]
        rows = _ranked([row for row in all_rows if row["scenario"] == scenario])
        standings = [self._standing(row, rows) for row in rows]
        plots = [
            Plot(metric, {each.planner: each.estimates[key] for each in standings})
            for key, metric in self.metrics.items()
        ]
        return Board(
            None if scenario is None else self.scenarios[scenario],
            {each.planner: each for each in standings},
            plots,
            {rate: self._duels(scenario, rate) for rate in ("success_rate", "at_fault_rate")},
        )

    def _standing(self, row: Row, rows: Sequence[Row]) -> Standing:
        rank = 1 + sum(_success(other) > _success(row) for other in rows)
        estimates = {key: Estimate.of(metric, row) for key, metric in self.metrics.items()}
        return Standing(self.planners[row["behavior"]], rank, estimates, row)

    def _duels(self, scenario: str | None, rate: str) -> dict[tuple[Name, Name], Duel]:
        return {
            (duel.own, duel.other): duel
            for comparison in self._summary["comparisons"]
            if (comparison["scenario"], comparison["rate"]) == (scenario, rate)
            for duel in Duel.both_ways(comparison, self.planners)
        }


def _ranked(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-_success(row), row["at_fault_rate"] or 0))


def _success(row: Row) -> float:
    """Rounded, since means over scenarios that should be equal may differ in their last bits."""
    return round(float(row["success_rate"] or 0), 12)


def _signed(points: float) -> str:
    return ("+" if points > 0 else "") + percentage(points)
