"""The rows of a CSV file, as people and spreadsheets save it."""

import csv
import itertools
from collections.abc import Iterable, Iterator

from lanewise.common.checks import InputError

_SEPARATORS = ",;\t| "
_LONGEST_TITLE = 50  # lines above the header


def find_header(lines: Iterable[str], name: str) -> tuple[str, int]:
    """The separator, and the number of the first line that names the column `name`."""
    for number, line in enumerate(itertools.islice(lines, _LONGEST_TITLE), 1):
        for separator in _SEPARATORS:
            cells = [column_name(each.strip().strip('"')) for each in line.split(separator)]
            if name in cells:
                return separator, number
    raise InputError(f"no header with a column {name} in the first {_LONGEST_TITLE} lines")


def column_name(cell: str) -> str:
    return cell.lower().replace(" ", "_")


def csv_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
