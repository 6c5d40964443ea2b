"""The pass rate of test cases over each pair of their parameters."""

import collections
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from lanewise.benchmark.case_results import CaseRow, passed_of_avoidable
from lanewise.scenarios.expressions import Value, as_text
from lanewise.scenarios.families import varied_names

MOST_PARAMETERS = 8
_MOST_CLASSES = 10  # of one parameter; beyond that, neighbouring values share one


class Cell(NamedTuple):
    passed: int  # of the avoidable cases
    avoidable: int
    unavoidable: int


class CaseGrid(NamedTuple):
    down: str  # the parameters' names; this is empty if only one varies
    across: str
    columns: list[str]
    rows: dict[str, list[Cell]]


class CaseGrids:
    """Of one scenario."""

    def __init__(self, rows: Sequence[CaseRow]) -> None:
        self.rows = rows
        self.names = varied_names([row["parameters"] for row in rows])
        self._classes = {
            name: _classes([row["parameters"].get(name, "") for row in rows])
            for name in self.names[:MOST_PARAMETERS]
        }

    def total(self, behavior: str) -> Cell:
        return _cell(self.rows, behavior)

    def of(self, behavior: str) -> list[CaseGrid]:
        pairs = [*itertools.combinations(self._classes, 2)] or [
            ("", each) for each in self._classes
        ]
        return [self._grid(behavior, *pair) for pair in pairs]

    def _grid(self, behavior: str, down: str, across: str) -> CaseGrid:
        classes = [self._classes.get(name, {"": ""}) for name in (down, across)]
        groups = collections.defaultdict(list)
        for row in self.rows:
            first, second = (row["parameters"].get(name, "") for name in (down, across))
            groups[classes[0][first], classes[1][second]].append(row)
        titles, columns = ([*dict.fromkeys(each.values())] for each in classes)
        cells = {
            title: [_cell(groups[title, each], behavior) for each in columns] for title in titles
        }
        return CaseGrid(down, across, columns, cells)


def _cell(rows: Sequence[CaseRow], behavior: str) -> Cell:
    passed, avoidable = passed_of_avoidable(rows, behavior)
    return Cell(passed, avoidable, len(rows) - avoidable)


def _classes(values: Sequence[Value]) -> dict[Value, str]:
    """The title of each value's row or column, in their order."""
    distinct = list(dict.fromkeys(values))
    try:
        distinct.sort(key=float)
    except ValueError:
        distinct.sort(key=as_text)
    size, titles = math.ceil(len(distinct) / _MOST_CLASSES), dict[Value, str]()
    for first in range(0, len(distinct), size):
        group = distinct[first : first + size]
        ends = (
            f"{each:.4g}" if isinstance(each, float) else as_text(each)
            for each in (group[0], group[-1])
        )
        titles |= dict.fromkeys(group, " to ".join(dict.fromkeys(ends)))
    return titles
