"""Where all road users were at each step: from a world to bytes, and from those to Parquet."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.common.checks import Floats
from lanewise.common.extras import import_extra
from lanewise.common.native import core
from lanewise.common.version import VERSION
from lanewise.fileio.files import valid_text

FORMAT = 1
FORMAT_KEY = b"lanewise.trajectories.format"  # in the file's metadata
_ROW_GROUP = 100_000  # rows, after which those in memory are written

_STATE = ("t", "x", "y", "heading", "speed")
_BODY = ("length", "width", "rear_overhang", "wheelbase")
_ROW = np.dtype(
    [("id", "<i8"), ("kind", "u1"), ("is_ego", "?"), ("state", "<f8", 5), ("body", "<f8", 4)]
)
_KIND_NUMBERS = {kind: number for number, kind in enumerate(core.KINDS)}


class EpisodeTrajectories(NamedTuple):
    scenario: str
    behavior: str
    seed: int
    scene: str
    packed: bytes  # from `pack_steps`


def import_parquet() -> tuple[Any, Any]:
    """The modules pyarrow and pyarrow.parquet."""
    return import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")


def record_step(world: core.World) -> bytes:
    """A row for each road user that is there now."""
    ids = world.ids()
    rows = np.empty(len(ids), _ROW)
    rows["id"], rows["state"], rows["body"] = ids, world.states(), world.bodies()
    rows["kind"] = [_KIND_NUMBERS[kind] for kind in world.kinds()]
    rows["is_ego"] = rows["id"] == world.ego_id
    return rows.tobytes()


def pack_steps(steps: Sequence[bytes]) -> bytes:
    return zlib.compress(b"".join(steps), 1)


def ego_states(packed: bytes) -> Floats:
    """(n, 5), at each step."""
    rows = np.frombuffer(zlib.decompress(packed), _ROW)
    return np.array(rows["state"][rows["is_ego"]])


def write_trajectories(path: Path, episodes: Iterable[EpisodeTrajectories]) -> None:
    """It holds one row group in memory at a time."""
    arrow, parquet = import_parquet()
    text = arrow.string()
    columns = {"scenario": text, "behavior": text, "seed": arrow.uint64(), "id": arrow.int64()}
    columns |= {"kind": text} | dict.fromkeys((*_STATE, *_BODY), arrow.float64())
    columns |= {"is_ego": arrow.bool_(), "scene": text}
    schema = arrow.schema(columns, metadata={FORMAT_KEY: str(FORMAT), "lanewise": VERSION})
    tables = (arrow.table(_columns(arrow, each), schema=schema) for each in episodes)
    # Opened here, since pyarrow takes some paths for addresses, and others not at all.
    with path.open("wb") as file, parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _row_groups(tables):
            writer.write_table(arrow.concat_tables(group))


def _columns(arrow: Any, episode: EpisodeTrajectories) -> dict[str, Any]:
    rows = np.frombuffer(zlib.decompress(episode.packed), _ROW)
    labels = {"scenario": episode.scenario, "behavior": episode.behavior, "scene": episode.scene}
    return {
        **{name: arrow.repeat(valid_text(label), len(rows)) for name, label in labels.items()},
        "seed": np.full(len(rows), episode.seed, np.uint64),
        "id": rows["id"].copy(),
        "kind": arrow.array(core.KINDS).take(rows["kind"].copy()),
        **dict(zip(_STATE, rows["state"].T.copy(), strict=True)),
        **dict(zip(_BODY, rows["body"].T.copy(), strict=True)),
        "is_ego": rows["is_ego"].copy(),
    }


def _row_groups(tables: Iterable[Any]) -> Iterator[list[Any]]:
    group, rows = [], 0
    for table in tables:
        group.append(table)
        rows += len(table)
        if rows >= _ROW_GROUP:
            yield group
            group, rows = [], 0
    if rows:
        yield group
