"""Track files in the format of the INTERACTION data set."""

import collections
import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import Omissions, check_file, naming
from lanewise.maps.map import Map
from lanewise.recordings.codec import codec_on
from lanewise.recordings.motion import complete_states
from lanewise.recordings.recording import RecordedVehicle, Recording
from lanewise.recordings.table import Table
from lanewise.world.kinds import Kind, kind_of_size

_REQUIRED = ("timestamp_ms", "x", "y")
_OPTIONAL = ("frame_id", "vx", "vy", "psi_rad", "length", "width")
_USUAL_DT = 0.1  # s; for a file of one frame
_PERSON_SIZE = 0.6  # m; for a pedestrian or cyclist without a length and width
_LARGEST_SIZE = 100.0  # m
_NOT_MOTORISED = re.compile("pedestrian|person|bicycl|bike|cyclist|tricycle|animal")
# The first pattern that is found in an agent_type tells its kind.
_KINDS: Mapping[str, Kind] = {
    "motor.?(cycl|bike)|moped|scooter": "motorcycle",
    "pedestrian|person": "pedestrian",
    "cycl|bike": "bicycle",
    "animal": "object",
    "truck|lorry|trailer": "lorry",
    "bus": "bus",
    "car|van|taxi": "car",
}
_LONGEST_HEAD = 65_536  # bytes in which the header is looked for
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})([.,]0*)?")

Rows = NDArray[np.intp]
Columns = Mapping[str, Floats]


def read_tracks(path: PathLike, map: Map, *, case: int | None = None) -> Recording:
    """The road users of a track file, whose coordinates are those of `map`.

    Args:
        case: the `case_id` to read, from a file that holds several.
    """
    with naming(path):
        read = functools.partial(_read_recording, path, map, case)
        return read_cached(path, ("tracks", case), read, codec_on(map), Omissions())


def is_track_file(path: PathLike) -> bool:
    """Whether one of its first lines names the columns that all track files have."""
    check_file(path)
    with Path(path).open("rb") as file:
        # Without the zeros, UTF-16 counts too, and reading it then says what is wrong.
        head = file.read(_LONGEST_HEAD).replace(b"\0", b"").lower().replace(b" ", b"_")
    return any(b"track_id" in line and b"timestamp_ms" in line for line in head.splitlines())


def _read_recording(path: PathLike, map: Map, case: int | None) -> Recording:
    table = Table(path, ("track_id", *_REQUIRED), (*_OPTIONAL, "agent_type", "case_id"))
    positions = table.texts("x") + table.texts("y")
    decimal_comma = any("," in cell and "." not in cell for cell in positions)
    columns = {
        name: table.numbers(name, is_required=name in _REQUIRED, decimal_comma=decimal_comma)
        for name in (*_REQUIRED, *_OPTIONAL)
    }
    tracks = {
        id: _in_time_order(np.array(rows), columns, table.lines)
        for id, rows in _rows_by_track(table, case).items()
    }
    types = table.texts("agent_type")
    vehicles = [
        _vehicle(id, rows, columns, types[rows[0]], table.lines)
        for id, rows in sorted(tracks.items())
    ]
    return Recording(map, _frame_time(tracks.values(), columns), tuple(vehicles))


def _rows_by_track(table: Table, case: int | None) -> dict[int, list[int]]:
    cases = [_identifier(cell) for cell in table.texts("case_id")]
    known = list(dict.fromkeys(cases))
    if case is None and len(known) > 1:
        line = table.lines[cases.index(known[1])]
        raise InputError(
            f"line {line}, column case_id: the file holds {len(known)} cases, such as "
            f"{known[0]} and {known[1]}; choose one with `case`"
        )
    if case is not None and case not in known:
        raise InputError(f"column case_id: no row has the case {case!r}")

    tracks: dict[int | str, list[int]] = collections.defaultdict(list)
    for row, cell in enumerate(table.texts("track_id")):
        if not any(map(str.isdigit, cell)):  # such as a row of totals
            raise InputError(
                f"line {table.lines[row]}, column track_id: it must be like 7 or P7, not {cell!r}"
            )
        if case is None or cases[row] == case:
            tracks[_identifier(cell)].append(row)
    numbered = {id: rows for id, rows in tracks.items() if isinstance(id, int)}
    names = sorted((id for id in tracks if isinstance(id, str)), key=lambda id: (len(id), id))
    first_free = max(numbered, default=0) + 1
    return numbered | {id: tracks[name] for id, name in enumerate(names, first_free)}


def _identifier(cell: str) -> int | str:
    match = _WHOLE_NUMBER.fullmatch(cell)
    return int(match[1]) if match else cell


def _in_time_order(rows: Rows, columns: Columns, lines: list[int]) -> Rows:
    """One track's rows, without those that repeat another."""
    rows = rows[np.argsort(columns["timestamp_ms"][rows], kind="stable")]
    repeats = np.flatnonzero(np.diff(columns["timestamp_ms"][rows]) == 0)
    for name, values in columns.items():
        first, second = values[rows[repeats]], values[rows[repeats + 1]]
        for index in repeats[(first != second) & ~(np.isnan(first) & np.isnan(second))]:
            raise InputError(
                f"line {lines[rows[index + 1]]}, column {name}: it contradicts line "
                f"{lines[rows[index]]}, which has the same track_id and timestamp_ms"
            )
    return np.delete(rows, repeats + 1)


def _vehicle(id: int, rows: Rows, columns: Columns, type: str, lines: list[int]) -> RecordedVehicle:
    time, x, y, vx, vy, headings = (
        columns[name][rows] for name in ("timestamp_ms", "x", "y", "vx", "vy", "psi_rad")
    )
    places, velocities = np.column_stack([time / 1000, x, y]), np.column_stack([vx, vy])
    states = complete_states(places, headings, np.hypot(vx, vy), velocities)
    type = type.lower()
    has_motor = "motor" in type or not _NOT_MOTORISED.search(type)
    length, width = (
        _size(name, columns[name], rows, has_motor, lines) for name in ("length", "width")
    )
    return RecordedVehicle(id, length, width, states, _kind(type, length, width), has_motor)


def _kind(type: str, length: float, width: float) -> Kind:
    if type == "pedestrian/bicycle":  # the data set's one word for both
        return kind_of_size(length, width=0)
    named = (kind for pattern, kind in _KINDS.items() if re.search(pattern, type))
    return next(named, kind_of_size(length, width))


def _size(name: str, column: Floats, rows: Rows, has_motor: bool, lines: list[int]) -> float:
    sizes = column[rows]
    if not has_motor and not (np.abs(sizes) > 0).any():
        return _PERSON_SIZE
    if np.isnan(sizes).all():
        raise InputError(f"line {lines[rows[0]]}, column {name}: a vehicle needs a {name}")
    for row in rows[(sizes <= 0) | (sizes > _LARGEST_SIZE)]:
        raise InputError(
            f"line {lines[row]}, column {name}: it must be above 0 and at most "
            f"{_LARGEST_SIZE:g} m, not {column[row]:g}"
        )
    return float(np.nanmedian(sizes))


def _frame_time(tracks: Iterable[Rows], columns: Columns) -> float:
    """Seconds from one frame to the next, even if no track has two frames in a row."""
    rows = np.concatenate(list(tracks))
    times, firsts = np.unique(columns["timestamp_ms"][rows], return_index=True)
    if len(times) < 2:
        return _USUAL_DT
    frames = columns["frame_id"][rows[firsts]]
    if (np.diff(frames) > 0).all():
        return float((times[-1] - times[0]) / (frames[-1] - frames[0]) / 1000)
    return float(np.diff(times).min() / 1000)
