"""One row for each setting of a sweep, after Agarwal et al. (2021)."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.benchmark.statistics.inference import rate_interval
from lanewise.common.checks import Floats
from lanewise.fileio.files import replacing, spreadsheet_text
from lanewise.sweep.plan import Run
from lanewise.training.run.folder import RunFolder

RESAMPLES = 50_000
_MOST_DRAWS = 2**22  # at a time
FIGURES = ("mean_return", "success_rate", "crash_rate")
HEADER = ("setting", "runs", *(f"{name}{end}" for name in FIGURES for end in ("", "_low", "_high")))


class Estimate(NamedTuple):
    """With its interval of 95%."""

    value: float
    low: float
    high: float


class Row(NamedTuple):
    setting: str
    runs: int
    figures: list[Estimate]  # FIGURES


def interquartile_mean(scores: Floats) -> Estimate:
    """Of scores (runs, tasks), pooled. The bootstrap draws the runs anew within each task."""
    from scipy.stats import trim_mean  # which takes a second to import

    random, (runs, tasks), means = np.random.default_rng(0), scores.shape, list[float]()
    while missing := RESAMPLES - len(means):
        count = min(missing, max(_MOST_DRAWS // scores.size, 1))
        drawn = scores[random.integers(runs, size=(count, runs, tasks)), np.arange(tasks)]
        means += trim_mean(drawn.reshape(count, -1), 0.25, axis=1).tolist()
    return Estimate(float(trim_mean(scores.ravel(), 0.25)), *np.percentile(means, [2.5, 97.5]))


def summarise(finished: Sequence[Run]) -> list[Row]:
    """On the held-out scenarios, for runs that have some."""
    results: dict[str, list[Mapping[str, Any]]] = {}
    for run in finished:
        result = RunFolder(run.folder).read_record()["result"]
        results.setdefault(run.setting, []).append(result.get("held_out", result))
    return [Row(setting, len(each), _figures(each)) for setting, each in results.items()]


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        cells = ([spreadsheet_text(row.setting), row.runs, *np.ravel(row.figures)] for row in rows)
        csv.writer(file).writerows([HEADER, *cells])


def _figures(results: Sequence[Mapping[str, Any]]) -> list[Estimate]:
    tables = (
        np.array([[task[name] for task in result["scenarios"].values()] for result in results])
        for name in FIGURES[:2]
    )
    # Crashes are counted in full, since an interquartile mean would leave a bad run out.
    episodes = sum(each["episodes"] for each in results)
    crashes = sum(
        each["episodes"] * (each["collision_rate"] + each["offroad_rate"]) for each in results
    )
    crash_rate = Estimate(crashes / episodes, *rate_interval(crashes, episodes))
    return [*map(interquartile_mean, tables), crash_rate]
