"""The episodes of an unfinished run, on disk.

A journal is named after everything that its results depend on. So the same job goes on from it,
and a changed one never does. The first part of its name stands for what was asked, and the second
for the code and the files as well.
"""

import contextlib
import hashlib
import json
import re
import sqlite3
import sys
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.workers import serialize
from lanewise.benchmark.job import EpisodeChunk, Job
from lanewise.benchmark.trajectories import EpisodeTrajectories
from lanewise.common.checks import InputError
from lanewise.common.local_modules import local_modules
from lanewise.common.version import VERSION
from lanewise.policies.agent_file import agent_path
from lanewise.scenarios.scenario import Scenario

_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS episodes (pair INTEGER, number INTEGER, episode TEXT,
                                         trajectories BLOB, PRIMARY KEY (pair, number));
"""
_DIGEST = "[0-9a-f]" * 16  # as a pattern of file names
_KEPT = "The episodes that have finished are kept, and the same command goes on from them."
_CLASS_ID = re.compile(rb"\x8c [0-9a-f]{32}")  # which cloudpickle draws for a script's classes


class Journal:
    """The finished episodes of a job, by scenario, behavior and seed."""

    def __init__(self, database: sqlite3.Connection, job: Job) -> None:
        self._database, self._job = database, job
        pairs = ((scenario, behavior) for scenario in job.scenarios for behavior in job.behaviors)
        self._pairs = {pair: number for number, pair in enumerate(pairs)}

    def __len__(self) -> int:
        return int(self._database.execute("SELECT COUNT(*) FROM episodes").fetchone()[0])

    def add(self, chunk: EpisodeChunk, episodes: Sequence[EpisodeResult]) -> None:
        """All or none."""
        pair, first = self._key(chunk.scenario, chunk.behavior, chunk.starts[0])
        rows = [
            (pair, number, json.dumps(each._replace(trajectories=None)), each.trajectories)
            for number, each in enumerate(episodes, first)
        ]
        with self._database:
            self._database.executemany("INSERT INTO episodes VALUES (?, ?, ?, ?)", rows)

    def find(self, scenario: str, behavior: str, seed: object) -> EpisodeResult | None:
        query = "SELECT episode FROM episodes WHERE pair = ? AND number = ?"
        found = self._database.execute(query, self._key(scenario, behavior, seed)).fetchone()
        return EpisodeResult.from_json(json.loads(found[0])) if found else None

    def episodes(self, scenario: str, behavior: str) -> Iterator[tuple[int, EpisodeResult]]:
        """With their seeds, in order."""
        query = "SELECT number, episode FROM episodes WHERE pair = ? ORDER BY number"
        for number, text in self._database.execute(query, [self._pairs[scenario, behavior]]):
            yield self._job.seeds[number], EpisodeResult.from_json(json.loads(text))

    def trajectories(self) -> Iterator[EpisodeTrajectories]:
        """Of all episodes that have any, in order."""
        query = "SELECT number, episode, trajectories FROM episodes WHERE pair = ? ORDER BY number"
        for labels, pair in self._pairs.items():
            for number, text, packed in self._database.execute(query, [pair]):
                if packed:
                    scene = EpisodeResult.from_json(json.loads(text)).scene
                    yield EpisodeTrajectories(*labels, self._job.seeds[number], scene, packed)

    def _key(self, scenario: str, behavior: str, seed: object) -> tuple[int, int]:
        assert isinstance(seed, int)
        return self._pairs[scenario, behavior], seed - self._job.seeds.start


@contextlib.contextmanager
def open_journal(folder: Path, job: Job) -> Iterator[Journal]:
    """The caller keeps other benchmarks out of the folder.

    If the block ends well, the journal is removed, with those of the same request that a change to
    code or files has outdated. Other requests' journals stay if they hold any episode.
    """
    request = f"unfinished-{_request_digest(job)}"
    path = folder / f"{request}-{_content_digest(job)}.sqlite"
    try:
        with _connected(path) as database:
            yield Journal(database, job)
    except sqlite3.DatabaseError as error:
        raise OSError(f"{path}: {error}. {_advice(error)}") from None
    except (OSError, MemoryError) as error:
        error.add_note(_KEPT)
        raise
    for each in folder.glob(f"unfinished-{_DIGEST}-{_DIGEST}.sqlite"):
        if each.name.startswith(request) or _is_empty(each, job):
            for part in folder.glob(f"{each.name}*"):  # SQLite keeps files beside it
                part.unlink(missing_ok=True)


@contextlib.contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
        database.executescript(_SETUP)
        yield database


def _is_empty(path: Path, job: Job) -> bool:
    with contextlib.suppress(sqlite3.DatabaseError), _connected(path) as database:
        return not len(Journal(database, job))
    return False


def _advice(error: sqlite3.DatabaseError) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits are details
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "Delete it to start afresh"
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):  # a quota gives the second
        return f"Free some space on its disk. {_KEPT}"
    return f"See that it can be written, and that no other program has it open. {_KEPT}"


def _request_digest(job: Job) -> str:
    scenarios = {label: each.to_dict() for label, each in job.scenarios.items()}
    behaviors = {label: each.text for label, each in job.behaviors.items()}
    request = (
        scenarios,
        behaviors,
        job.seeds,
        job.rss,
        job.timeout,
        [*job.metrics],
        job.trajectories,
    )
    return hashlib.sha256(repr(request).encode()).hexdigest()[:16]


def _content_digest(job: Job) -> str:
    digest = hashlib.sha256(VERSION.encode())
    digest.update(repr(EpisodeResult._fields).encode())
    for label, scenario in job.scenarios.items():
        if isinstance(scenario, Scenario):
            drivers = job.scene(label, job.seeds.start).traffic_drivers
            digest.update(repr([each.key for each in drivers]).encode())
    try:
        objects = [each.behavior for each in job.behaviors.values() if each.text is None]
        digest.update(_CLASS_ID.sub(b"", serialize((objects, job.metrics, job.host))))
    except InputError:  # nothing can tell whether it has changed
        digest.update(uuid.uuid4().bytes)
    for path in sorted(_files_of(job)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _files_of(job: Job) -> set[Path]:
    files = {*local_modules().values()}
    for scenario in job.scenarios.values():
        files.update(scenario.files())
    for spec in job.behaviors.values():
        files |= {agent_path(each) for each in spec.files}
        if file := getattr(sys.modules.get(spec.module), "__file__", None):
            files.add(Path(file))
    return {each for each in files if each.is_file()}
