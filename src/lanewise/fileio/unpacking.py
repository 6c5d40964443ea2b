"""The bytes of a user's file, which may be packed with gzip."""

import gzip
import io
import zlib
from pathlib import Path

from lanewise.common.checks import InputError
from lanewise.fileio.files import PathLike
from lanewise.fileio.foreign import refuse_foreign_start
from lanewise.fileio.reading import LARGEST_FILE, check_file

_GZIP = b"\x1f\x8b"


def plain_suffix(path: PathLike) -> str:
    """The suffix that the file has when it is unpacked, in lower case."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_start(path: PathLike, size: int) -> bytes:
    """The first `size` bytes, or all if there are fewer."""
    check_file(path)
    with Path(path).open("rb") as file:
        if not file.peek().startswith(_GZIP):
            return file.read(size)
        try:
            with gzip.open(file) as unpacked:
                return unpacked.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"a damaged gzip file: {error}") from None


def read_bytes(path: PathLike) -> bytes:
    """All of a map or a recording."""
    data = read_start(path, LARGEST_FILE + 1)
    refuse_foreign_start(data)
    if len(data) > LARGEST_FILE:
        raise InputError(f"such a file may be at most {LARGEST_FILE // 10**6:,} MB when unpacked")
    return data


def utf8_text(data: bytes) -> str:
    """Without a byte order mark, and with line ends as Python has them."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
