"""From a finished journal to episodes.csv and summary.json."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.benchmark.commands import Commands
from lanewise.benchmark.episodes import Episode, time_quantiles
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.metrics import COLUMNS, described
from lanewise.benchmark.tallies import Tally, comparisons
from lanewise.common.version import VERSION
from lanewise.fileio.documents import write_document
from lanewise.fileio.files import replacing, spreadsheet_text

FORMAT = 1  # of both files
_UNKNOWN_IN_HOSTS = ("progress", "forced_braking")  # these take our goals, and drivers' controls


def write_results(
    folder: Path, job: Job, journal: Journal, commands: Commands, suite: str | None
) -> dict[str, Any]:
    """Returns the summary."""
    # By scenario, or None for all of several, and by behavior.
    boards = [*job.scenarios, None] if len(job.scenarios) > 1 else [*job.scenarios]
    tallies = {board: {each: Tally(job.metrics) for each in job.entrants} for board in boards}
    columns = [*COLUMNS, *job.metrics]
    with replacing(folder / "episodes.csv") as path:
        with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            for scenario, behavior, seed, episode in _episodes(job, journal):
                for board in tallies.keys() & {scenario, None}:
                    tallies[board][behavior].add(seed, episode)
                cells = _cells(scenario, behavior, seed, episode)
                writer.writerow(map(cells.get, columns))
        summary = _summary(job, tallies, commands, suite)
        write_document(folder / "summary.json", FORMAT, summary)
    return summary


def _episodes(job: Job, journal: Journal) -> Iterator[tuple[str, str, int, Episode]]:
    for scenario in job.scenarios:
        for behavior in job.entrants:
            for seed, episode in journal.episodes(scenario, behavior):
                if job.host:
                    episode.values.update(dict.fromkeys(_UNKNOWN_IN_HOSTS))
                yield scenario, behavior, seed, episode


def _cells(scenario: str, behavior: str, seed: int, episode: Episode) -> dict[str, Any]:
    return {
        **episode.values,
        **(time_quantiles(dict(episode.plan_times)) if episode.plan_times else {}),
        "scenario": spreadsheet_text(scenario),
        "behavior": spreadsheet_text(behavior),
        "seed": seed,
        "outcome": episode.outcome,
        "steps": episode.steps,
        "at_fault": int(episode.values["at_fault"] or 0),
        "comfortable": int(episode.values["comfortable"] or 0),
        "cause": spreadsheet_text(episode.cause),
    }


def _summary(
    job: Job, tallies: dict[Any, dict[str, Tally]], commands: Commands, suite: str | None
) -> dict[str, Any]:
    rows = [
        {"scenario": scenario, "behavior": behavior}
        | tally.row()
        | {"command": commands.of_row(scenario, behavior)}
        for scenario, board in tallies.items()
        for behavior, tally in board.items()
    ]
    return {
        "lanewise": VERSION,
        "host": job.host,
        "suite": suite,
        "seed": job.seeds.start,
        "episodes": len(job.seeds),
        "scenarios": {label: each.to_dict() for label, each in job.scenarios.items()},
        "behaviors": {label: each.description for label, each in job.entrants.items()},
        "rss": job.rss.to_dict(),
        "metrics": described(job.metrics),
        "results": [row for row in rows if row["scenario"] is not None],
        "overall": [row for row in rows if row["scenario"] is None],
        "comparisons": [row for each in tallies for row in comparisons(each, tallies[each])],
    }
