"""A scene of the Argoverse 2 motion forecasting set."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.common.checks import Floats, InputError, MissingFile
from lanewise.common.extras import import_extra
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.reading import LARGEST_NUMBER, check_file, reading
from lanewise.maps.argoverse import read_argoverse_map
from lanewise.maps.sharing import MAP_CODEC
from lanewise.recordings.motion import complete_states
from lanewise.recordings.recording import RecordedVehicle, Recording
from lanewise.world.kinds import Kind

SUFFIX = ".parquet"
RECORDING_CAR = "AV"
DT = 0.1  # s
LARGEST_FILE, MOST_ROWS = 50_000_000, 1_000_000  # bytes, also once they are unpacked
_LAST_STEP, _FASTEST = 36_000, 150.0  # an hour; m/s

_TEXTS = ("track_id", "object_type")
_NUMBERS = ("timestep", "position_x", "position_y", "heading", "velocity_x", "velocity_y")
# The files give no sizes. These are lengths and widths in metres.
_TYPES: Mapping[str, tuple[Kind, float, float]] = {
    "vehicle": ("car", 4.5, 1.8),
    "bus": ("bus", 12.0, 2.5),
    "motorcyclist": ("motorcycle", 2.2, 0.8),
    "cyclist": ("bicycle", 1.8, 0.6),
    "pedestrian": ("pedestrian", 0.5, 0.5),
    "riderless_bicycle": ("object", 1.6, 0.5),
}
_OTHER: tuple[Kind, float, float] = ("object", 0.5, 0.5)


def map_beside(path: Path) -> Path:
    """That of the same id, or else the folder's only one."""
    named = path.with_name(f"log_map_archive_{path.stem.removeprefix('scenario_')}.json")
    found = [named] if named.is_file() else [*path.parent.glob("log_map_archive_*.json")]
    if len(found) != 1:
        raise MissingFile(
            f"{path}: an Argoverse 2 scene needs its map, {named.name}, beside it. Any other "
            "Parquet file has to be saved as a CSV track file"
        )
    return found[0]


def read_argoverse(path: Path, map_path: Path, signals: bool) -> Recording:
    with reading(map_path) as omissions:
        read = functools.partial(read_argoverse_map, map_path, omissions, signals)
        map = read_cached(map_path, ("Argoverse", signals), read, MAP_CODEC, omissions)
    with reading(path) as omissions:
        names, types, numbers = _read_columns(path)
        tracks, owners = np.unique(names, return_inverse=True)
        ids = _ids_of(tracks.tolist())
        order = np.lexsort((numbers[:, 0], owners))
        vehicles = []
        for (name, id), rows in zip(
            ids.items(), np.split(order, np.cumsum(np.bincount(owners))[:-1]), strict=True
        ):
            with omissions.skipping("tracks", f"track {name:.40}"):
                vehicles.append(_vehicle(id, types[rows[0]], numbers[rows]))
        if not vehicles:
            raise InputError("it has no track")
    kept = {each.id for each in vehicles}
    return Recording(map, DT, tuple(vehicles), names={k: id for k, id in ids.items() if id in kept})


def _read_columns(path: Path) -> tuple[Any, Any, Floats]:
    """Each row's track, its type, and its `_NUMBERS`."""
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    check_file(path, LARGEST_FILE)
    try:
        # Opened here, since pyarrow takes some paths for addresses.
        with path.open("rb") as file:
            source = parquet.ParquetFile(file)
            groups = [source.metadata.row_group(k) for k in range(source.num_row_groups)]
            rows, size = (
                sum(getattr(each, key) for each in groups)
                for key in ("num_rows", "total_byte_size")
            )
            if not 0 < rows <= MOST_ROWS or size > LARGEST_FILE:
                raise InputError(
                    f"a scene must have 1 to {MOST_ROWS:,} rows, and at most "
                    f"{LARGEST_FILE // 10**6} MB"
                )
            for name in (*_TEXTS, *_NUMBERS):
                if source.schema_arrow.names.count(name) != 1:
                    raise InputError(f"an Argoverse 2 scene needs one column {name}")
            table = source.read([*_TEXTS, *_NUMBERS], use_threads=False)
        # Only so much of a name counts, or one long one would be repeated in every row.
        texts = [np.array(table[each].cast(arrow.string()).to_pylist(), "U64") for each in _TEXTS]
        numbers = [table[each].cast(arrow.float64()).to_numpy() for each in _NUMBERS]
    except (arrow.ArrowException, UnicodeError, OSError) as error:
        raise InputError(f"not a readable Parquet file: {error}") from None
    return texts[0], texts[1], np.column_stack(numbers)


def _ids_of(names: list[str]) -> dict[str, int]:
    """A track keeps its number. The recording car gets 0, and any other the next that is free."""
    ids = {
        name: int(name) for name in names if name.isascii() and name.isdigit() and len(name) < 16
    }
    ids = {name: id for name, id in ids.items() if id and name == str(id)} | {RECORDING_CAR: 0}
    free = max(ids.values()) + 1
    return {name: ids.get(name, free + k) for k, name in enumerate(names)}


def _vehicle(id: int, type: str, rows: Floats) -> RecordedVehicle:
    steps, velocities = rows[:, 0], rows[:, 4:]
    if not (np.abs(rows[:, :3]) <= LARGEST_NUMBER).all() or np.isinf(rows).any():
        raise InputError("timestep, position_x and position_y must be finite")
    if steps[0] < 0 or steps[-1] > _LAST_STEP or (np.diff(steps) < 0.5).any():
        raise InputError(f"its timesteps must differ, and be from 0 to {_LAST_STEP:,}")
    if (np.abs(velocities) > _FASTEST).any() or (np.abs(rows[:, 3]) > 1e4).any():
        raise InputError(f"its velocity is over {_FASTEST:g} m/s, or its heading is no angle")
    places = np.column_stack([steps * DT, rows[:, 1:3]])
    states = complete_states(places, rows[:, 3], np.full(len(rows), np.nan), velocities)
    kind, length, width = _TYPES.get(type.strip().lower(), _OTHER)
    return RecordedVehicle(id, length, width, states, kind, kind in ("car", "bus", "motorcycle"))
