"""A benchmark's summary in the terminal."""

from collections.abc import Iterator, Sequence

from lanewise.benchmark.case_results import passed_of_avoidable
from lanewise.benchmark.metrics import METRICS, metrics_of
from lanewise.benchmark.report.estimates import Estimate, MetricFormat
from lanewise.benchmark.statistics import ranking
from lanewise.benchmark.statistics.ranking import Row, Summary
from lanewise.cli.tables import print_columns, print_sentence

_IMPOSSIBLE = "impossible_rate"


def print_benchmark(summary: Summary) -> None:
    for scenario in summary["scenarios"]:
        _print_leaderboard(summary, scenario)
    if summary["overall"]:
        _print_leaderboard(summary, None)
    for row in summary["overall"] or summary["results"]:
        for error in row["errors"]:
            count = f"{error['episodes']:,} x error, as with seed {error['seed']}"
            print(f"{row['behavior']}: {count}: {error['cause']}")


def _print_leaderboard(summary: Summary, scenario: str | None) -> None:
    rows = ranking.rows_of(summary, scenario)
    names = [row["behavior"] + (" !" if row[_IMPOSSIBLE] else "") for row in rows]

    def estimates(key: str) -> list[Estimate]:
        return [Estimate.of(MetricFormat.of(key, summary["metrics"][key]), row) for row in rows]

    def cells(key: str) -> list[str]:
        return [each.text if each.metric.unit == "%" else each.digits for each in estimates(key)]

    print_sentence(f"{scenario or 'All scenarios'}, {rows[0]['episodes']:,} episodes")
    scores = {
        "score": [f"{row['score']:.1f}" for row in rows],
        "95% interval": [
            " to ".join(f"{x:.1f}" for x in each.interval) for each in estimates("score")
        ],
        "clean": cells("clean_rate"),
    }
    print_columns("behavior", names, scores.items(), ("points lost", [*map(_losses, rows)]))
    figures = [(heading, cells(key)) for key, heading in _headings(summary, rows).items()]
    print_columns("behavior", names, figures)
    if sentences := [
        *_passes(summary, scenario, rows),
        *_verdicts(summary, scenario, rows),
        *_warnings(rows),
    ]:
        for sentence in sentences:
            print_sentence(sentence, indent=2)
        print()


def _headings(summary: Summary, rows: Sequence[Row]) -> dict[str, str]:
    """By key, for the second table. A failure that nobody had gets no column."""
    shown = sorted((*metric.in_terminal, metric.key) for metric in METRICS if metric.in_terminal)
    headings = {"success_rate": "success"} | {key: heading for _, heading, key in shown}
    for failure in headings.keys() & {each.key for each in metrics_of("outcome")}:
        if failure != "success_rate" and not any(row[failure] for row in rows):
            del headings[failure]
    built_in = {metric.key for metric in METRICS}
    custom = {key: each["title"] for key, each in summary["metrics"].items() if key not in built_in}
    return headings | custom


def _losses(row: Row) -> list[str]:
    return [f"{part} {points:.1f}" for part, points in ranking.main_losses(row)]


def _passes(summary: Summary, scenario: str | None, rows: Sequence[Row]) -> Iterator[str]:
    cases = [each for each in summary.get("cases", ()) if scenario in (None, each["scenario"])]
    for behavior in (row["behavior"] for row in rows if cases):
        passed, avoidable = passed_of_avoidable(cases, behavior)
        yield f"{behavior} passes {passed:,} of the {avoidable:,} avoidable cases."


def _verdicts(summary: Summary, scenario: str | None, rows: Sequence[Row]) -> Iterator[str]:
    best, *others = (row["behavior"] for row in rows)
    comparisons = ranking.comparisons_of(summary, scenario, "score")
    wordings = {"better": "scores higher than", "unclear": "cannot be told apart from"}
    for verdict, wording in wordings.items():
        if labels := [each for each in others if comparisons[best, each]["verdict"] == verdict]:
            yield f"{best} {wording} {', '.join(labels)}."


def _warnings(rows: Sequence[Row]) -> Iterator[str]:
    for row in (row for row in rows if row[_IMPOSSIBLE]):
        count = round(row[_IMPOSSIBLE] * row["episodes"])
        yield (
            f"! {row['behavior']} made infeasible plans, and moved as no car could in {count:,} of "
            f"{row['episodes']:,} episodes. These score 0."
        )
    by_sentence: dict[str, list[str]] = {}
    for row in rows:
        by_sentence.setdefault(ranking.describe_units(row), []).append(row["behavior"])
    for sentence, labels in by_sentence.items():
        if sentence:
            yield sentence if len(labels) == len(rows) else f"{', '.join(labels)}: {sentence}"
