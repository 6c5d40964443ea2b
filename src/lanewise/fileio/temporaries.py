"""Temporary files and folders that do not stay behind.

Each is locked while it is in use. The system drops the lock of a process that is killed, and so
the next one can tell what is left over from what another process is still writing.
"""

import contextlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = ".lanewise-"
_DIGITS = 10  # few, since a planner may put a socket into a folder, and its path has to be short


@contextlib.contextmanager
def temporary_file(folder: Path, suffix: str) -> Iterator[Path]:
    """An empty one in `folder`. The block may rename it."""
    with _temporary(folder, suffix, is_folder=False) as path:
        yield path


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """An empty one among the system's temporary files."""
    parent = Path(tempfile.gettempdir())
    remove_leftovers(parent)
    with _temporary(parent, "", is_folder=True) as path:
        yield path


@contextlib.contextmanager
def temporaries_going_to(folder: Path) -> Iterator[None]:
    """Have `tempfile` make everything in `folder` during the block."""
    before, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = before


def remove_leftovers(folder: Path) -> None:
    """The temporary files and folders in `folder` of processes that were killed."""
    for path in folder.glob(f"{_PREFIX}{'[0-9a-f]' * _DIGITS}*"):
        with _locked(path, wait=False) as is_abandoned:
            if is_abandoned:
                _remove(path)


@contextlib.contextmanager
def _temporary(folder: Path, suffix: str, is_folder: bool) -> Iterator[Path]:
    while True:
        path = folder / f"{_PREFIX}{secrets.token_hex(_DIGITS // 2)}{suffix}"
        try:
            path.mkdir(0o700) if is_folder else path.touch(exist_ok=False)
            with _locked(path, wait=True):
                if path.exists():  # else it was taken for a leftover before it was locked
                    yield path
                    return
        finally:
            _remove(path)


@contextlib.contextmanager
def _locked(path: Path, wait: bool) -> Iterator[bool]:
    """Yield whether the lock was got. Where the system has no locks, it never is."""
    with contextlib.ExitStack() as stack:
        is_locked = False
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                mode = os.O_RDONLY if path.is_dir() else os.O_RDWR  # as NFS demands of a file
                descriptor = os.open(path, mode | os.O_NOFOLLOW)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                is_locked = True
        yield is_locked


def _remove(path: Path) -> None:
    """It never raises, which would hide the error that ended the work."""
    with contextlib.suppress(OSError):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
