"""Reading episodes.csv, also that of release 0.1.0, and also after a spreadsheet has saved it."""

import array
import collections
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.keys import BUILT_IN_PREFIX
from lanewise.benchmark.metrics import ERROR
from lanewise.benchmark.score import PARTS
from lanewise.benchmark.statistics.units import COURSE_METRICS, UnitFinder
from lanewise.common.checks import InputError
from lanewise.fileio.csv_rows import column_name, csv_rows, find_header
from lanewise.fileio.files import text_of_cell
from lanewise.fileio.reading import check_file, parse_number
from lanewise.world.outcome import Outcome

OUTCOMES = (*map(str, Outcome), ERROR)
_REQUIRED = ("scenario", "behavior", "seed", "outcome", "at_fault")
_LOST = tuple(f"lost_{part}" for part in PARTS)
_COURSE = ("steps", *COURSE_METRICS)
_NEW = ("score", "scene", "network", "start")  # in release 0.1.0, these were users' metrics
_OPTIONAL = (*_NEW, *_LOST, *_COURSE, "cause")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,20})([.,]00?)?")  # 1.000 might be a thousand


class StoredEpisodes(NamedTuple):
    """Those of one behavior in one scenario, by rising seed. Each array has a row for each."""

    seeds: NDArray[np.uint64]
    outcomes: NDArray[np.uint8]  # places in OUTCOMES
    at_fault: NDArray[np.bool_]
    scores: NDArray[np.float64]  # NaN in results that have none
    lost: NDArray[np.float32]  # (episodes, parts), in points
    units: NDArray[np.int64]
    scenes: NDArray[np.object_]  # their labels; empty in results that have none
    starts: NDArray[np.float64]  # their digests; NaN where there is none
    causes: NDArray[np.object_]

    @property
    def has_scores(self) -> bool:
        return not np.isnan(self.scores[0])

    def at(self, places: NDArray[Any]) -> Self:
        return type(self)(*(np.asarray(column)[places] for column in self))


def read_episodes(path: Path) -> dict[tuple[str, str], StoredEpisodes]:
    """By scenario and behavior. Errors leave naming the file to the caller."""
    groups = collections.defaultdict[tuple[str, str], _Group](_Group)
    for line, row in _rows(path):
        try:
            groups[text_of_cell(row["scenario"]), text_of_cell(row["behavior"])].add(row)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    if not groups:
        raise InputError("it holds no episodes")
    return {labels: groups.pop(labels).finished(*labels) for labels in [*groups]}


class _Group:
    """Collects rows in about 100 bytes each."""

    def __init__(self) -> None:
        self._seeds, self._starts = array.array("Q"), array.array("d")
        self._outcomes, self._at_fault = bytearray(), bytearray()
        self._scores, self._lost = array.array("d"), array.array("f")
        self._scenes: list[str] = []
        self._causes: list[str] = []
        self._finder = UnitFinder()

    def add(self, row: Mapping[str, str]) -> None:
        if (outcome := row["outcome"].lower()) not in OUTCOMES:
            raise InputError(f"outcome must be one of {', '.join(OUTCOMES)}, not {outcome!r:.40}")
        self._outcomes.append(OUTCOMES.index(outcome))
        self._seeds.append(_whole_number(row, "seed", 2**64 - 1))
        self._at_fault.append(_whole_number(row, "at_fault", 1))
        self._scores.append(_points(row, "score") if "score" in row else np.nan)
        self._lost.extend(_points(row, name) if row.get(name) else 0 for name in _LOST)
        self._scenes.append(sys.intern(text_of_cell(row.get("scene", ""))))
        self._causes.append(sys.intern(text_of_cell(row.get("cause", ""))))
        digest = _WHOLE_NUMBER.fullmatch(row.get("start", ""))
        self._starts.append(int(digest[1]) if digest else np.nan)
        figures = [_figure(row.get(name, "")) for name in _COURSE]
        # Where no start is stored, episodes that agree in all digits are taken to have the same.
        start = row.get("start", (outcome, figures))
        self._finder.add((self._scenes[-1], row.get("network")), start, outcome, figures)

    def finished(self, scenario: str, behavior: str) -> StoredEpisodes:
        seeds = np.array(self._seeds, np.uint64)
        distinct, places, counts = np.unique(seeds, return_index=True, return_counts=True)
        if counts.max() > 1:
            seed = distinct[counts.argmax()]
            raise InputError(f"seed {seed} of {behavior} in {scenario} has several rows")
        return StoredEpisodes(
            seeds,
            np.array(self._outcomes, np.uint8),
            np.array(self._at_fault, bool),
            np.array(self._scores),
            np.reshape(self._lost, (-1, len(PARTS))),
            self._finder.units().numbers,
            np.array(self._scenes, object),
            np.array(self._starts),
            np.array(self._causes, object),
        ).at(places)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with its line number, and with the cells of the built-in columns that matter here."""
    check_file(path, sys.maxsize)
    try:
        with path.open(encoding="utf-8-sig") as file:
            separator, first_line = find_header(file, "outcome")
            file.seek(0)
            rows = (each for each in csv_rows(file, separator) if each[0] >= first_line)
            header = next(rows, (0, list[str]()))[1]
            columns = _find_columns(header)
            width = max(columns.values()) + 1
            for line, cells in rows:
                if len(cells) < width or any(cells[len(header) :]):
                    count = f"{len(cells)} cells, and the header {len(header)}"
                    raise InputError(f"line {line} has {count}")
                if cells != header:  # it comes again in files that were joined
                    yield line, {name: cells[place] for name, place in columns.items()}
    except UnicodeDecodeError:
        raise InputError("not a CSV file in UTF-8: save it as that") from None


def _find_columns(header: Sequence[str]) -> dict[str, int]:
    """A custom metric may have the name of a built-in column, or differ from it only in case."""
    names, columns = [*map(column_name, header)], {}
    for name in dict.fromkeys((*_REQUIRED, *_OPTIONAL)):
        for wanted, among in ((BUILT_IN_PREFIX + name, names), (name, header), (name, names)):
            if among.count(wanted) > 1:
                raise InputError(f"the header has the column {wanted} twice")
            if wanted in among:
                columns[name] = among.index(wanted)
                break
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise InputError(f"not a benchmark's episodes: the header has no column {missing[0]}")
    if not any(name in columns for name in _LOST):
        columns = {name: place for name, place in columns.items() if name not in _NEW}
    return columns


def _whole_number(row: Mapping[str, str], name: str, highest: int) -> int:
    match = _WHOLE_NUMBER.fullmatch(row[name])
    if not match or int(match[1]) > highest:
        wanted = "0 or 1" if highest == 1 else "a whole number, in plain digits"
        raise InputError(f"{name} must be {wanted}, not {row[name]!r:.40}")
    return int(match[1])


def _figure(cell: str) -> float | None:
    """It only tells episodes apart, so one that is no number need not stop the comparison."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _points(row: Mapping[str, str], name: str) -> float:
    """No score runs into the thousands, so a comma is a decimal one."""
    points = parse_number(row[name].replace(",", "."), name)
    if not 0 <= round(points, 3) <= 100:
        raise InputError(f"{name} must be from 0 to 100, not {row[name]:.40}")
    return points
