"""From a finished journal to episodes.csv, summary.json and trajectories.parquet."""

import contextlib
import csv
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lanewise.benchmark import trajectories
from lanewise.benchmark.case_results import case_rows
from lanewise.benchmark.commands import RepeatCommands
from lanewise.benchmark.custom_metrics import describe_custom_metric
from lanewise.benchmark.episode_result import EpisodeResult, time_quantiles
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.keys import episode_columns, stored_key, stored_summary
from lanewise.benchmark.metrics import METRICS, Metric, metrics_of
from lanewise.benchmark.statistics.aggregates import Aggregate, find_units
from lanewise.benchmark.statistics.pairs import compare_pairs
from lanewise.benchmark.statistics.ranking import COMPARISON_LISTS
from lanewise.common.version import VERSION
from lanewise.fileio.documents import write_document
from lanewise.fileio.files import replacing, spreadsheet_text
from lanewise.fileio.outputs import claim_file, claiming_folder, has_mark

FORMAT = 1  # of the first two files
EPISODES_FILE, SUMMARY_FILE = "episodes.csv", "summary.json"
_TRAJECTORIES_FILE = "trajectories.parquet"
# What tells an earlier benchmark's results from other files of the same names
_MARKS = {
    EPISODES_FILE: b"scenario,behavior,seed,outcome,steps,",
    SUMMARY_FILE: b'"lanewise": "',
    "report.html": b"<title>lanewise benchmark",
    _TRAJECTORIES_FILE: trajectories.FORMAT_KEY,
}

Aggregates = dict[str | None, dict[str, Aggregate]]  # by scenario, or None for all, and by behavior


@contextlib.contextmanager
def claiming_results(folder: Path, job: Job) -> Iterator[None]:
    """Keep other benchmarks out of the folder, and refuse it if a result would destroy a file."""
    with claiming_folder(folder, "benchmark"):
        for name, mark in _MARKS.items():
            if name != _TRAJECTORIES_FILE or job.trajectories:
                claim_file(folder / name, "a benchmark's result", mark)
        yield


def write_results(
    folder: Path, job: Job, journal: Journal, commands: RepeatCommands, suite: str | None
) -> dict[str, Any]:
    """Write the files, and return the summary with the keys that it has in memory."""
    metrics = [*METRICS, *(describe_custom_metric(*each) for each in job.metrics.items())]
    recorded = folder / _TRAJECTORIES_FILE
    with contextlib.ExitStack() as files:  # none takes its place before all are written
        if job.trajectories:
            path = files.enter_context(replacing(recorded))
            trajectories.write_trajectories(path, journal.trajectories())
        path = files.enter_context(replacing(folder / EPISODES_FILE))
        with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            aggregates = _write_episodes(csv.writer(file).writerow, job, journal, metrics)
        summary = _summary(job, metrics, aggregates, commands, suite)
        summary["cases"] = case_rows(job, journal)
        if recorded.is_file() and has_mark(recorded, trajectories.FORMAT_KEY):
            recorded.unlink()  # an earlier run's would pass for this one's
        write_document(folder / SUMMARY_FILE, FORMAT, stored_summary(summary, job.metrics))
    return summary


def _write_episodes(
    write_row: Callable[[list[Any]], object], job: Job, journal: Journal, metrics: list[Metric]
) -> Aggregates:
    """Write the rows of episodes.csv, and sum the episodes up on the way."""
    columns, flags = episode_columns(job.metrics), metrics_of("flag")
    # An error has values of its own for some of these.
    unknown = {metric.name: None for metric in METRICS if job.host and not metric.in_hosts}

    def written(scenario: str, behavior: str) -> Iterator[tuple[int, EpisodeResult]]:
        labels = {"scenario": spreadsheet_text(scenario), "behavior": spreadsheet_text(behavior)}
        for seed, episode in journal.episodes(scenario, behavior):
            episode.values.update(unknown)
            cells = _cells(episode, flags) | labels | {"seed": seed}
            write_row([cells.get(column) for column in columns])
            yield seed, episode

    write_row([stored_key(column, job.metrics) for column in columns])
    aggregates: Aggregates = {scenario: {} for scenario in job.scenarios}
    for scenario, behavior in itertools.product(job.scenarios, job.behaviors):
        units = find_units(journal.episodes(scenario, behavior))
        aggregates[scenario][behavior] = Aggregate.of(metrics, units, written(scenario, behavior))
    if len(job.scenarios) > 1:
        aggregates[None] = {
            behavior: Aggregate.joined([aggregates[each][behavior] for each in job.scenarios])
            for behavior in job.behaviors
        }
    return aggregates


def _cells(episode: EpisodeResult, flags: list[Metric]) -> dict[str, Any]:
    return {
        **episode.values,
        **{metric.name: int(episode.counts_for(metric)) for metric in flags},
        **(time_quantiles(dict(episode.plan_times)) if episode.plan_times else {}),
        "outcome": episode.outcome,
        "steps": episode.steps,
        "cause": spreadsheet_text(episode.cause),
        "scene": spreadsheet_text(episode.scene),
        "network": episode.network,
        "start": episode.start,
    }


def _summary(
    job: Job,
    metrics: list[Metric],
    aggregates: Aggregates,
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
    samples = {
        scenario: {behavior: each.samples for behavior, each in group.items()}
        for scenario, group in aggregates.items()
    }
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
        **{
            name: [row for each in samples for row in compare_pairs(each, samples[each], keys)]
            for name, keys in COMPARISON_LISTS.items()
        },
    }
