"""The disk cache of what has been worked out from users' files.

An entry's key is a hash of everything that its content depends on, the code included, so no entry
is ever out of date. An entry is one file of plain data: a checksum, a line of JSON, and float64
numbers. One that is missing, damaged or impossible to write only costs the time to work it out.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import json
import os
import re
import sys
import uuid
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
import shapely

from lanewise.common.checks import Floats
from lanewise.common.version import VERSION
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import check_file

LARGEST_CACHE = 2 * 10**9  # bytes
_TRIMS_PER_FILLING = 32  # how often the folder is measured while that many bytes are written
_BLOCK = 4096  # bytes that even the smallest file takes on a disk
_CHECKSUM_SIZE = 32  # bytes
_OWN_FILE = re.compile(r"[0-9a-f]{64}\.(entry|[0-9a-f]{32})")  # finished, or being written
_LIBRARIES = ("numpy", "scipy", "shapely", "sumolib", "lanelet2")  # that the readers compute with
_PACKAGE = Path(__file__).parents[1]


class Entry(NamedTuple):
    fields: Any  # what JSON can hold
    numbers: Floats = np.empty(0)  # (n,)

    def to_bytes(self) -> bytes:
        text = json.dumps(self.fields, default=np.generic.item)
        return text.encode() + b"\n" + self.numbers.astype("<f8").tobytes()


def cache_folder() -> Path | None:
    """It is None if the cache is turned off."""
    choice = os.environ.get("LANEWISE_CACHE", "")
    if choice.lower() == "off":
        return None
    try:
        return Path(choice or platformdirs.user_cache_dir("lanewise")).expanduser()
    except RuntimeError:  # the user has no home folder
        return None


def make_key(*parts: object) -> str:
    """`parts` are plain values, whose `repr` tells all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def file_digest(path: PathLike) -> str:
    """A hash of the content, since an edit can keep a file's size and times."""
    check_file(path)
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_digest(*patterns: str) -> str:
    """A hash of the package's files that match a pattern, and of the versions of what they use."""
    files = sorted(path for pattern in patterns for path in _PACKAGE.glob(pattern))
    versions = [VERSION, sys.version, shapely.geos_version, *map(_version_of, _LIBRARIES)]
    return make_key(versions, [file_digest(path) for path in files])


def read_entry(key: str) -> Entry | None:
    if (folder := cache_folder()) is None:
        return None
    path = folder / f"{key}.entry"
    try:
        data = path.read_bytes()
    except OSError:
        return None
    checksum, body = data[:_CHECKSUM_SIZE], data[_CHECKSUM_SIZE:]
    if checksum != _checksum(key, body):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # trimming spares what was used last
    text, _, numbers = body.partition(b"\n")
    return Entry(json.loads(text), np.frombuffer(numbers, "<f8"))


def write_entry(key: str, entry: Entry) -> None:
    if (folder := cache_folder()) is None:
        return
    body = entry.to_bytes()
    temporary = folder / f"{key}.{uuid.uuid4().hex}"
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            # The checksum catches what a power cut leaves, so there is no waiting for the disk.
            temporary.write_bytes(_checksum(key, body) + body)
            temporary.replace(folder / f"{key}.entry")
        finally:
            temporary.unlink(missing_ok=True)
        # The key serves as a random number, so that processes need no shared count of bytes.
        if int(key, 16) / 2**256 < (len(body) + _BLOCK) * _TRIMS_PER_FILLING / LARGEST_CACHE:
            _trim(folder)


def _trim(folder: Path) -> None:
    """Remove the entries that were used longest ago, until the rest are within the limit."""
    files = []
    for path in folder.iterdir():
        if _OWN_FILE.fullmatch(path.name):
            with contextlib.suppress(FileNotFoundError):  # another process has removed it
                status = path.stat()
                files.append((status.st_mtime_ns, max(status.st_size, _BLOCK), path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > LARGEST_CACHE:
            path.unlink(missing_ok=True)


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()


def _version_of(library: str) -> str | None:
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return None
