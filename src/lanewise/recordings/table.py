"""A table of named columns in a CSV file."""

import io
import math
from collections.abc import Collection, Sequence

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.csv_rows import column_name, csv_rows, find_header
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, parse_number
from lanewise.fileio.unpacking import read_bytes, utf8_text

_GAPS = ("", "nan", "na", "null")
MOST_CELLS = 20_000_000  # each takes about 70 bytes while the file is read


class Table:
    """The rows below the first line that names the column `required[0]`."""

    def __init__(self, path: PathLike, required: Sequence[str], optional: Collection[str]) -> None:
        try:
            text = utf8_text(read_bytes(path))
        except UnicodeDecodeError as error:
            raise InputError(f"not UTF-8 text; save it as that ({error})") from None
        separator, header_line = find_header(io.StringIO(text), required[0])
        if text.count("\n") + _count_separators(text, separator) > MOST_CELLS:
            raise InputError(f"a table may have at most {MOST_CELLS:,} cells")
        rows = (each for each in csv_rows(io.StringIO(text), separator) if each[0] >= header_line)
        header = next(rows)[1]
        names = [column_name(cell) for cell in header]
        for name in (*required, *optional):
            if names.count(name) > 1 or (name in required and name not in names):
                raise InputError(f"line {header_line}: the header needs one column {name}")

        self.names = names  # in lower case, and with underscores for spaces
        self.lines: list[int] = []
        self._rows: list[list[str]] = []
        self._columns = {name: index for index, name in enumerate(names)}
        width = max(index for index, name in enumerate(names) if name) + 1
        for line, cells in rows:
            if len(cells) < width or any(cells[len(names) :]):
                raise InputError(f"line {line} has {len(cells)} cells, and the header {width}")
            if cells != header:  # it comes again in files that were joined
                self.lines.append(line)
                self._rows.append(cells)

    def texts(self, name: str) -> list[str]:
        """A column's cells, which are empty if there is no such column."""
        if name not in self._columns:
            return [""] * len(self._rows)
        return [row[self._columns[name]] for row in self._rows]

    def numbers(self, name: str, decimal_comma: bool, largest: float = LARGEST_NUMBER) -> Floats:
        """(n,): a column, with NaN for its gaps."""
        cells = self.texts(name)
        values = np.full(len(cells), math.nan)
        for row, cell in enumerate(cells):
            if cell.lower() in _GAPS:
                continue
            try:
                if decimal_comma and "." in cell:
                    raise InputError(f"{cell!r} has a point, but the file has decimal commas")
                text = cell.replace(",", ".") if decimal_comma else cell
                values[row] = parse_number(text, "it", largest)
            except InputError as error:
                raise InputError(f"line {self.lines[row]}, column {name}: {error}") from None
        return values


def _count_separators(text: str, separator: str) -> int:
    if separator != " ":
        return text.count(separator)
    is_space = np.frombuffer(text.encode(), np.uint8) == ord(" ")
    return int(np.count_nonzero(is_space[1:] > is_space[:-1]))  # a run of them counts once
