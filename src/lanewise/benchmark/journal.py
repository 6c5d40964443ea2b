"""The episodes of an unfinished run, on disk.

A journal is named after everything that its results depend on. So the same job goes on from it,
and a changed one never does.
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
from lanewise.benchmark.execution.local_modules import local_modules
from lanewise.benchmark.execution.workers import serialize
from lanewise.benchmark.job import EpisodeChunk, Job
from lanewise.common.checks import InputError
from lanewise.common.version import VERSION
from lanewise.policies.agent_file import agent_path
from lanewise.scenarios.scenario import Scenario

_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS episodes (pair INTEGER, number INTEGER, episode TEXT,
                                         PRIMARY KEY (pair, number));
"""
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
        rows = [(pair, first + k, json.dumps(each)) for k, each in enumerate(episodes)]
        with self._database:
            self._database.executemany("INSERT INTO episodes VALUES (?, ?, ?)", rows)

    def find(self, scenario: str, behavior: str, seed: object) -> EpisodeResult | None:
        query = "SELECT episode FROM episodes WHERE pair = ? AND number = ?"
        found = self._database.execute(query, self._key(scenario, behavior, seed)).fetchone()
        return EpisodeResult(*json.loads(found[0])) if found else None

    def episodes(self, scenario: str, behavior: str) -> Iterator[tuple[int, EpisodeResult]]:
        """With their seeds, in order."""
        query = "SELECT number, episode FROM episodes WHERE pair = ? ORDER BY number"
        for number, text in self._database.execute(query, [self._pairs[scenario, behavior]]):
            yield self._job.seeds[number], EpisodeResult(*json.loads(text))

    def _key(self, scenario: str, behavior: str, seed: object) -> tuple[int, int]:
        assert isinstance(seed, int)
        return self._pairs[scenario, behavior], seed - self._job.seeds.start


@contextlib.contextmanager
def open_journal(folder: Path, job: Job) -> Iterator[Journal]:
    """If the block ends well, the folder's journals are removed."""
    path = folder / f"unfinished-{_fingerprint(job)}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_SETUP)
            yield Journal(database, job)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{folder}: the same benchmark is running there now") from None
        raise OSError(f"{path}: {error}. Delete it to start afresh") from None
    for each in folder.glob(f"unfinished-{'[0-9a-f]' * 16}.sqlite*"):
        each.unlink(missing_ok=True)


def _fingerprint(job: Job) -> str:
    digest = hashlib.sha256(VERSION.encode())
    scenarios = {label: each.to_dict() for label, each in job.scenarios.items()}
    digest.update(repr((scenarios, job.seeds, job.rss, job.timeout)).encode())
    digest.update(repr(EpisodeResult._fields).encode())
    for label, scenario in job.scenarios.items():
        if isinstance(scenario, Scenario):
            drivers = job.scene(label, job.seeds.start).traffic_drivers
            digest.update(repr([each.key for each in drivers]).encode())
    for label, spec in job.behaviors.items():
        digest.update(repr((label, spec.text)).encode())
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
