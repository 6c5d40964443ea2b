"""Learning curves: read from run folders, and grouped into experiments that differ only by seed."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.common.checks import Floats, InputError, check_known
from lanewise.fileio.documents import read_document
from lanewise.fileio.reading import check_file, naming, parse_number
from lanewise.training.experiment.experiment_file import EXPERIMENT_FORMAT
from lanewise.training.run.folder import RunFolder

# Runs that differ only in these are repetitions of one experiment.
_INCIDENTAL = (
    *("seed", "threads", "device"),
    *("evaluation_episodes", "checkpoint_seconds", "checkpoints"),
)
_TASK = ("scenario", "reward", "observer", "actions")


class RunCurves(NamedTuple):
    config: dict[str, Any]
    curves: dict[str, Floats]  # by scenario: (points, 2) of x and y


class Band(NamedTuple):
    """Several runs' curves. Each counts over the stretch that it covers."""

    x: Floats
    mean: Floats
    low: Floats
    high: Floats


def find_runs(paths: Sequence[Path]) -> list[RunFolder]:
    """Each path is a run's folder, or has some anywhere below it."""
    found: dict[Path, RunFolder] = {}
    for path in paths:
        folders = [RunFolder(each.parent) for each in sorted(path.rglob("run.json"))]
        folders = [each for each in folders if each.holds_run and each.progress.exists()]
        if not folders:
            raise InputError(f"{path}: there is no run with any progress in it")
        found |= {each.path.resolve(): each for each in folders}
    return list(found.values())


def read_run(folder: RunFolder, phase: str, x: str, y: str) -> RunCurves:
    folder.read_record()  # which has the version of the table's format
    with naming(folder.config):
        config = read_document(folder.config, "an experiment file", EXPERIMENT_FORMAT)
    points: dict[str, list[tuple[float, float]]] = {}
    with naming(folder.progress):
        for line, row in _rows(folder.progress, ("phase", "scenario", x, y)):
            if row["phase"] == phase and row[y]:
                with naming(f"line {line}"):
                    point = parse_number(row[x], x), parse_number(row[y], y)
                points.setdefault(row["scenario"].removeprefix("'"), []).append(point)
    return RunCurves(
        config, {scenario: np.array(sorted(each)) for scenario, each in points.items()}
    )


def group_runs(runs: Sequence[RunCurves]) -> dict[str, list[RunCurves]]:
    """By a label that names the algorithm, and whatever else tells the groups apart."""
    groups: list[tuple[dict[str, Any], list[RunCurves]]] = []
    for run in runs:
        settings = dict(_leaves({k: v for k, v in run.config.items() if k not in _INCIDENTAL}))
        if not (same := [members for known, members in groups if known == settings]):
            groups.append((settings, []))
        (same[0] if same else groups[-1][1]).append(run)

    labelled: dict[str, list[RunCurves]] = {}
    for settings, members in groups:
        label = _label(settings, [each for each, _ in groups])
        labelled[label if label not in labelled else f"{label} ({len(labelled) + 1})"] = members
    return labelled


def band_of(curves: Sequence[Floats]) -> Band:
    x = np.unique(np.concatenate(curves)[:, 0])
    values = np.array([np.interp(x, each[:, 0], each[:, 1], np.nan, np.nan) for each in curves])
    return Band(x, np.nanmean(values, 0), np.nanmin(values, 0), np.nanmax(values, 0))


def _label(settings: dict[str, Any], everyones: list[dict[str, Any]]) -> str:
    algo = settings.get("algo.name")
    rivals = [each for each in everyones if each.get("algo.name") == algo]

    def tells(key: str) -> bool:
        """Across algorithms, what most runs share goes without saying."""
        agreeing = sum(each.get(key) == settings[key] for each in everyones)
        if key.startswith(_TASK) and 2 * agreeing <= len(everyones):
            return True
        return any(each.get(key) != settings[key] for each in rivals)

    keys = list(filter(tells, settings))
    # Where two observers or scenarios differ in name, so do their options, and these follow.
    named = tuple(key.removesuffix("name") for key in keys if key.endswith(".name"))
    keys = [key for key in keys if key.endswith(".name") or not key.startswith(named)]
    return " ".join([str(algo), *(f"{_short(key)}={_shown(settings[key])}" for key in keys)])


def _rows(path: Path, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    check_file(path)
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, restval="")
            for name in needed:
                check_known("column", name, reader.fieldnames or [])
            yield from ((reader.line_num, row) for row in reader)
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"not a CSV file in UTF-8: {error}") from None


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _leaves(each, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and value and all(isinstance(each, Mapping) for each in value):
        for number, each in enumerate(value, start=1):
            yield from _leaves(each, f"{name}{number if len(value) > 1 else ''}")
    else:
        yield name, value


def _short(key: str) -> str:
    return key.removeprefix("algo.").removesuffix(".name").removesuffix(".python")


def _shown(value: Any) -> str:
    """Of a path, the last two parts are enough."""
    return str(Path(*Path(value).parts[-2:])) if isinstance(value, str) else str(value)
