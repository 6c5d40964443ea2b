"""The summary, arranged as a leaderboard for each scenario and one for all."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from lanewise.benchmark.metrics import METRICS
from lanewise.benchmark.report.case_grids import CaseGrids
from lanewise.benchmark.report.display_names import DisplayName, display_names
from lanewise.benchmark.report.estimates import Axis, Estimate, MetricFormat, Row, percentage
from lanewise.benchmark.score import PARTS
from lanewise.benchmark.statistics import ranking

_GROUP_TITLES = {
    "score": "Score",
    "outcome": "Outcomes",
    "safety": "Safety",
    "law": "Law and lanes",
    "comfort": "Comfort",
    "planner": "Planning",
    "custom": "Your own",
}


class LeaderboardEntry(NamedTuple):
    planner: DisplayName
    rank: int  # shared by those of equal score
    estimates: dict[str, Estimate]  # by metric
    row: Row


class Comparison(NamedTuple):
    """One planner's score or rate against another's on the same seeds, in points."""

    text: str  # of the difference
    interval_text: str
    only_own: int  # episodes
    only_other: int
    adjusted_p_value: float
    verdict: str  # better, worse or unclear

    @classmethod
    def of(cls, fields: Mapping[str, Any], metric: MetricFormat) -> Self:
        difference, *ends = (
            ("+" if each > 0 else "") + percentage(each * metric.factor)
            for each in (fields["difference"], *(fields["interval"] or ()))
        )
        return cls(difference, " to ".join(ends), *(fields[name] for name in cls._fields[2:]))


class Plot(NamedTuple):
    """One metric of all planners."""

    metric: MetricFormat
    estimates: dict[DisplayName, Estimate]
    best: set[str]  # labels

    @property
    def axis(self) -> Axis:
        return Axis.around(self.estimates.values())

    @property
    def has_values(self) -> bool:
        return any(each.value is not None for each in self.estimates.values())


class Leaderboard(NamedTuple):
    scenario: DisplayName | None  # None for all together
    entries: dict[DisplayName, LeaderboardEntry]  # the best first
    plots: dict[str, Plot]  # by metric
    # By metric, and then by the labels of the own and the other planner
    comparisons: dict[str, dict[tuple[str, str], Comparison]]

    @property
    def remarks(self) -> list[str]:
        """Why intervals and tests count fewer than all episodes, where they do."""
        texts = {name: ranking.describe_units(each.row) for name, each in self.entries.items()}
        is_shared = len({*texts.values()}) == 1
        remarks = (
            text if is_shared else f"{name.short}: {text}" for name, text in texts.items() if text
        )
        return [*dict.fromkeys(remarks)]

    @property
    def unranked(self) -> list[DisplayName]:
        """Those that finish too seldom to be called best in safety or comfort."""
        contenders = ranking.contenders([each.row for each in self.entries.values()])
        return [name for name, each in self.entries.items() if each.row not in contenders]

    def others_with(self, planner: DisplayName, verdict: str, key: str) -> list[DisplayName]:
        """Those against whom `planner` gets that verdict in a metric."""
        pairs = {
            each: self.comparisons[key].get((planner.label, each.label)) for each in self.entries
        }
        return [other for other, pair in pairs.items() if pair and pair.verdict == verdict]


class ReportData:
    """A summary, arranged for the report."""

    def __init__(self, summary: Mapping[str, Any]) -> None:
        self._summary = summary
        self.metrics = {
            key: MetricFormat.of(key, fields) for key, fields in summary["metrics"].items()
        }
        self.scenarios = display_names(list(summary["scenarios"]))
        ranked = ranking.ranked(summary["overall"] or summary["results"])
        self.planners = display_names([row["behavior"] for row in ranked])
        labels = [None, *self.scenarios] if summary["overall"] else [*self.scenarios]
        self.boards = [self._leaderboard(label) for label in labels]

    def case_grids(self, board: Leaderboard) -> CaseGrids | None:
        label = board.scenario and board.scenario.label
        rows = [row for row in self._summary.get("cases", ()) if label in (None, row["scenario"])]
        return CaseGrids(rows) if rows else None

    @property
    def episode_metrics(self) -> dict[str, MetricFormat]:
        """Those of which each episode has a value, by that value's name."""
        names = {each.key: each.name if each.kind in ("flag", "mean") else "" for each in METRICS}
        return {name: each for key, each in self.metrics.items() if (name := names.get(key, key))}

    @property
    def groups(self) -> dict[str, list[MetricFormat]]:
        """By their titles. The points that the parts cost have a table of their own."""
        losses = {f"lost_{part}" for part in PARTS}
        groups: dict[str, list[MetricFormat]] = {title: [] for title in _GROUP_TITLES.values()}
        for key, metric in self.metrics.items():
            groups[_GROUP_TITLES[metric.group]] += [] if key in losses else [metric]
        return {title: metrics for title, metrics in groups.items() if metrics}

    def _leaderboard(self, scenario: str | None) -> Leaderboard:
        rows = ranking.rows_of(self._summary, scenario)
        entries = [
            LeaderboardEntry(
                self.planners[row["behavior"]],
                ranking.rank_of(row, rows),
                {key: Estimate.of(metric, row) for key, metric in self.metrics.items()},
                row,
            )
            for row in rows
        ]
        plots = {
            key: Plot(
                metric,
                {each.planner: each.estimates[key] for each in entries},
                ranking.best_behaviors(rows, key, metric.better),
            )
            for key, metric in self.metrics.items()
        }
        return Leaderboard(
            None if scenario is None else self.scenarios[scenario],
            {each.planner: each for each in entries},
            plots,
            {key: self._comparisons(scenario, key) for key in ranking.COMPARED},
        )

    def _comparisons(self, scenario: str | None, key: str) -> dict[tuple[str, str], Comparison]:
        pairs = ranking.comparisons_of(self._summary, scenario, key)
        return {labels: Comparison.of(each, self.metrics[key]) for labels, each in pairs.items()}
