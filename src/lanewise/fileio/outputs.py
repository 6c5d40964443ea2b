"""Making sure, before the work begins, that writing its results destroys nothing."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from lanewise.common.checks import InputError
from lanewise.common.signals import ending_cleanly
from lanewise.fileio.files import make_folder
from lanewise.fileio.temporaries import remove_leftovers

_MARKED_PART = 2**20  # bytes at each end of a file, where formats keep their metadata


def check_replaceable(path: Path, what: str, is_ours: Callable[[Path], bool]) -> None:
    """Refuse a file that holds something other than an earlier output of the same kind.

    `what` names that kind, such as "a scenario file".
    """
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise InputError(f"{path} exists, and is not {what}: move it, or write somewhere else")


def claim_file(path: Path, what: str, mark: bytes) -> None:
    """Refuse a file that lacks the `mark` of its writer, and clear up after killed writers."""
    check_replaceable(path, what, lambda _: has_mark(path, mark))
    remove_leftovers(path.parent)


@contextlib.contextmanager
def claiming_folder(folder: Path, work: str) -> Iterator[None]:
    """Make the folder, and keep other `work` of the same kind, such as "benchmark", out of it."""
    make_folder(folder)
    path = folder / f".lanewise-{work}.lock"
    with ending_cleanly():
        try:
            lock = filelock.FileLock(path).acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"{folder} is in use by a {work} that is still going: wait for it, or choose "
                "another folder"
            ) from None
        except OSError as error:
            error.filename = str(folder)
            raise
        with lock:
            try:
                remove_leftovers(folder)
                yield
            finally:
                with contextlib.suppress(OSError):
                    path.unlink()


def has_mark(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        head = file.read(_MARKED_PART)
        file.seek(-len(head), os.SEEK_END)
        return mark in head or mark in file.read()
