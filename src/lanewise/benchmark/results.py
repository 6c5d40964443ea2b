"""From a finished journal to episodes.csv and summary.json."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.benchmark.commands import RepeatCommands
from lanewise.benchmark.custom_metrics import describe_custom_metric
from lanewise.benchmark.episode_result import EpisodeResult, time_quantiles
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.metrics import METRICS, episode_columns, metrics_of
from lanewise.benchmark.statistics.aggregates import Aggregate, compare
from lanewise.common.version import VERSION
from lanewise.fileio.documents import write_document
from lanewise.fileio.files import replacing, spreadsheet_text

FORMAT = 1  # of both files


def write_results(
    folder: Path, job: Job, journal: Journal, commands: RepeatCommands, suite: str | None
) -> dict[str, Any]:
    """Write both files, and return the summary."""
    # By scenario, or None for all of several, and by behavior.
    groups = [*job.scenarios, None] if len(job.scenarios) > 1 else [*job.scenarios]
    aggregates = {
        group: {each: Aggregate(job.metrics) for each in job.behaviors} for group in groups
    }
    # A custom metric may be called "scene", and then keeps that column.
    columns = [*dict.fromkeys([*episode_columns(), *job.metrics, "scene"])]
    with replacing(folder / "episodes.csv") as path:
        with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            for scenario, behavior, seed, episode in _episodes(job, journal):
                for group in aggregates.keys() & {scenario, None}:
                    aggregates[group][behavior].add(seed, episode)
                cells = _cells(scenario, behavior, seed, episode)
                writer.writerow(map(cells.get, columns))
        summary = _summary(job, aggregates, commands, suite)
        write_document(folder / "summary.json", FORMAT, summary)
    return summary


def _episodes(job: Job, journal: Journal) -> Iterator[tuple[str, str, int, EpisodeResult]]:
    unknown = {metric.name: None for metric in METRICS if job.host and not metric.in_hosts}
    for scenario in job.scenarios:
        for behavior in job.behaviors:
            for seed, episode in journal.episodes(scenario, behavior):
                episode.values.update(unknown)
                yield scenario, behavior, seed, episode


def _cells(scenario: str, behavior: str, seed: int, episode: EpisodeResult) -> dict[str, Any]:
    return {
        "scene": spreadsheet_text(episode.scene),
        **episode.values,
        **{metric.name: int(episode.counts_for(metric)) for metric in metrics_of("flag")},
        **(time_quantiles(dict(episode.plan_times)) if episode.plan_times else {}),
        "scenario": spreadsheet_text(scenario),
        "behavior": spreadsheet_text(behavior),
        "seed": seed,
        "outcome": episode.outcome,
        "steps": episode.steps,
        "cause": spreadsheet_text(episode.cause),
    }


def _summary(
    job: Job,
    aggregates: dict[Any, dict[str, Aggregate]],
    commands: RepeatCommands,
    suite: str | None,
) -> dict[str, Any]:
    rows = [
        {"scenario": scenario, "behavior": behavior}
        | aggregate.row()
        | {"command": commands.of_row(scenario, behavior)}
        for scenario, group in aggregates.items()
        for behavior, aggregate in group.items()
    ]
    metrics = [*METRICS, *(describe_custom_metric(*each) for each in job.metrics.items())]
    return {
        "lanewise": VERSION,
        "host": job.host and job.host.host_label,
        "suite": suite,
        "seed": job.seeds.start,
        "episodes": len(job.seeds),
        "scenarios": {label: each.to_dict() for label, each in job.scenarios.items()},
        "behaviors": {label: each.description for label, each in job.behaviors.items()},
        "rss": job.rss.to_dict(),
        "metrics": {metric.key: metric.to_dict() for metric in metrics},
        "results": [row for row in rows if row["scenario"] is not None],
        "overall": [row for row in rows if row["scenario"] is None],
        "comparisons": [row for each in aggregates for row in compare(each, aggregates[each])],
    }
