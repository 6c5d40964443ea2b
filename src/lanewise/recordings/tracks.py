"""Track files in the format of the INTERACTION data set."""

import collections
import functools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.cache import file_digest
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, Omissions, naming, reading
from lanewise.fileio.unpacking import read_start
from lanewise.maps.map import Map
from lanewise.recordings.codec import codec_on
from lanewise.recordings.motion import complete_states
from lanewise.recordings.recording import RecordedVehicle, Recording
from lanewise.recordings.table import Table
from lanewise.world.kinds import Kind, kind_of_size

TRACK_SUFFIXES = (".csv", ".tsv", ".txt")

_TIME = "timestamp_ms"
_REQUIRED = (_TIME, "x", "y")
_OPTIONAL = ("frame_id", "vx", "vy", "psi_rad", "yaw_rad", "length", "width")
_LATEST_TIME = 1e13  # ms; Unix time up to the year 2286, but none in microseconds
_SHORTEST_UNIX_DT = 0.002  # s; with frames any closer, a Unix time must be in seconds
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


class _Tracks(NamedTuple):
    """What one file holds."""

    rows: Mapping[int | str, Rows]  # by track_id, in the order of time
    columns: Columns
    types: list[str]
    lines: list[int]


def read_tracks(
    path: PathLike, map: Map, *, case: int | None = None, pedestrians: PathLike | None = None
) -> Recording:
    """The road users of a track file, whose coordinates are those of `map`.

    Args:
        case: the `case_id` to read, from a file that holds several.
        pedestrians: a second track file on the same clock.
    """
    with reading(path) as omissions:
        with naming(pedestrians):
            options = "tracks", case, pedestrians and (str(pedestrians), file_digest(pedestrians))
        read = functools.partial(_read_recording, path, map, case, pedestrians, omissions)
        return read_cached(path, options, read, codec_on(map), omissions)


def is_track_file(path: PathLike) -> bool:
    """Whether one of its first lines names the columns that all track files have."""
    # Without the zeros, UTF-16 counts too, and reading it then says what is wrong.
    head = read_start(path, _LONGEST_HEAD).replace(b"\0", b"").lower().replace(b" ", b"_")
    return any(b"track_id" in line and b"timestamp_ms" in line for line in head.splitlines())


def _read_recording(
    path: PathLike, map: Map, case: int | None, pedestrians: PathLike | None, omissions: Omissions
) -> Recording:
    tracks = _read_file(path, case, omissions)
    if not tracks.lines:
        raise InputError("there is no row below the header")
    if not tracks.rows:
        which = "" if case is None else f" the case {case!r} and"
        raise InputError(f"no row has{which} a time and a position")
    dt = _frame_time(tracks.rows.values(), tracks.columns)
    origin = _clock_origin(tracks, dt)
    numbered = sorted(id for id in tracks.rows if isinstance(id, int))
    vehicles = _vehicles(tracks, numbered, max(numbered, default=0), origin, "", omissions)
    if pedestrians is not None:
        with naming(pedestrians):
            own = Omissions()
            people = _read_file(pedestrians, case, own)
            others = _vehicles(people, [], vehicles[-1].id, origin, "pedestrian", own)
            _check_same_clock(vehicles, others)
        for what, places in own.places().items():
            omissions.update({f"{what} in {pedestrians}": places})
        vehicles += others
    return Recording(map, dt, tuple(vehicles))


def _read_file(path: PathLike, case: int | None, omissions: Omissions) -> _Tracks:
    table = Table(path, ("track_id", *_REQUIRED), (*_OPTIONAL, "agent_type", "case_id"))
    positions = table.texts("x") + table.texts("y")
    decimal_comma = any("," in cell and "." not in cell for cell in positions)
    columns = {
        name: table.numbers(name, decimal_comma, _LATEST_TIME if name == _TIME else LARGEST_NUMBER)
        for name in (*_REQUIRED, *_OPTIONAL)
    }
    has_gap = np.isnan(columns[_TIME] + columns["x"] + columns["y"])
    tracks = {}
    for id, rows in _rows_by_track(table, case).items():
        for row in rows[has_gap[rows]]:
            omissions.add("rows without a time or a position", f"line {table.lines[row]}")
        if len(whole := rows[~has_gap[rows]]):
            tracks[id] = _in_time_order(whole, columns, table.lines)
    return _Tracks(tracks, columns, table.texts("agent_type"), table.lines)


def _rows_by_track(table: Table, case: int | None) -> dict[int | str, Rows]:
    cases = [_identifier(cell) for cell in table.texts("case_id")]
    known = list(dict.fromkeys(cases))
    if case is None and len(known) > 1:
        line = table.lines[cases.index(known[1])]
        raise InputError(
            f"line {line}, column case_id: the file holds {len(known)} cases, such as "
            f"{known[0]} and {known[1]}; choose one with `case`"
        )
    if case is not None and known == [""]:
        raise InputError(f"column case_id: no row has the case {case!r}")

    tracks: dict[int | str, list[int]] = collections.defaultdict(list)
    for row, cell in enumerate(table.texts("track_id")):
        if not any(map(str.isdigit, cell)):  # such as a row of totals
            raise InputError(
                f"line {table.lines[row]}, column track_id: it must be like 7 or P7, not {cell!r}"
            )
        if case is None or cases[row] == case:
            tracks[_identifier(cell)].append(row)
    return {id: np.array(rows) for id, rows in tracks.items()}


def _clock_origin(tracks: _Tracks, dt: float) -> float:
    """The timestamp that becomes 0 s. As seconds, Unix times would lose their last digits."""
    times = tracks.columns[_TIME][np.concatenate(list(tracks.rows.values()))]
    if np.abs(times).max() <= LARGEST_NUMBER:
        return 0.0
    if dt < _SHORTEST_UNIX_DT:
        raise InputError(f"column {_TIME}: it seems to hold seconds. Give milliseconds")
    if np.ptp(times) > LARGEST_NUMBER:
        raise InputError(
            f"column {_TIME}: {times.min():.0f} and {times.max():.0f} are not on the same clock"
        )
    return float(times.min())


def _check_same_clock(vehicles: list[RecordedVehicle], others: list[RecordedVehicle]) -> None:
    start = vehicles[0].states[0, 0]
    if any(abs(each.states[0, 0] - start) > LARGEST_NUMBER / 1000 for each in others):
        raise InputError(f"column {_TIME}: it is not on the same clock as the vehicles' file")


def _vehicles(
    tracks: _Tracks,
    kept_ids: list[int],
    highest_id: int,
    origin: float,
    usual_type: str,
    omissions: Omissions,
) -> list[RecordedVehicle]:
    """In the order of their ids. Tracks that keep none are numbered after `highest_id`."""
    others = sorted(tracks.rows.keys() - kept_ids, key=lambda id: (len(str(id)), str(id)))
    ids = [*((id, id) for id in kept_ids), *enumerate(others, highest_id + 1)]
    return [
        _vehicle(id, tracks.rows[key], tracks, origin, usual_type, omissions) for id, key in ids
    ]


def _identifier(cell: str) -> int | str:
    match = _WHOLE_NUMBER.fullmatch(cell)
    return int(match[1]) if match else cell


def _in_time_order(rows: Rows, columns: Columns, lines: list[int]) -> Rows:
    """One track's rows, without those that repeat another."""
    rows = rows[np.argsort(columns[_TIME][rows], kind="stable")]
    repeats = np.flatnonzero(np.diff(columns[_TIME][rows]) == 0)
    for name, values in columns.items():
        first, second = values[rows[repeats]], values[rows[repeats + 1]]
        for index in repeats[(first != second) & ~(np.isnan(first) & np.isnan(second))]:
            raise InputError(
                f"line {lines[rows[index + 1]]}, column {name}: it contradicts line "
                f"{lines[rows[index]]}, which has the same track_id and timestamp_ms"
            )
    return np.delete(rows, repeats + 1)


def _vehicle(
    id: int, rows: Rows, tracks: _Tracks, origin: float, usual_type: str, omissions: Omissions
) -> RecordedVehicle:
    time, x, y, vx, vy, psi, yaw = (
        tracks.columns[name][rows] for name in (*_REQUIRED, "vx", "vy", "psi_rad", "yaw_rad")
    )
    places, velocities = np.column_stack([(time - origin) / 1000, x, y]), np.column_stack([vx, vy])
    states = complete_states(
        places, np.where(np.isnan(psi), yaw, psi), np.hypot(vx, vy), velocities
    )
    type = tracks.types[rows[0]].lower() or usual_type
    has_motor = "motor" in type or not _NOT_MOTORISED.search(type)
    length, width = (
        _size(name, rows, tracks, has_motor, omissions) for name in ("length", "width")
    )
    return RecordedVehicle(id, length, width, states, _kind(type, length, width), has_motor)


def _kind(type: str, length: float, width: float) -> Kind:
    if type == "pedestrian/bicycle":  # the data set's one word for both
        return kind_of_size(length, width=0)
    named = (kind for pattern, kind in _KINDS.items() if re.search(pattern, type))
    return next(named, kind_of_size(length, width))


def _size(name: str, rows: Rows, tracks: _Tracks, has_motor: bool, omissions: Omissions) -> float:
    column, lines = tracks.columns[name], tracks.lines
    sizes = column[rows]
    if not has_motor and not (np.abs(sizes) > 0).any():
        return _PERSON_SIZE
    if np.isnan(sizes).all():
        raise InputError(f"line {lines[rows[0]]}, column {name}: a vehicle needs a {name}")
    possible = sizes[(sizes > 0) & (sizes <= _LARGEST_SIZE)]
    for row in rows[(sizes <= 0) | (sizes > _LARGEST_SIZE)]:
        if not len(possible):
            raise InputError(
                f"line {lines[row]}, column {name}: it must be above 0 and at most "
                f"{_LARGEST_SIZE:g} m, not {column[row]:g}"
            )
        omissions.add("impossible sizes", f"line {lines[row]}")
    return float(np.median(possible))


def _frame_time(tracks: Iterable[Rows], columns: Columns) -> float:
    """Seconds from one frame to the next, even if no track has two frames in a row."""
    rows = np.concatenate(list(tracks))
    times, firsts = np.unique(columns[_TIME][rows], return_index=True)
    if len(times) < 2:
        return _USUAL_DT
    frames = columns["frame_id"][rows[firsts]]
    if (np.diff(frames) > 0).all():
        return float((times[-1] - times[0]) / (frames[-1] - frames[0]) / 1000)
    return float(np.diff(times).min() / 1000)
