"""Reading a user's file through the disk cache."""

import gc
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from lanewise.fileio.cache import (
    Entry,
    cache_folder,
    code_digest,
    file_digest,
    make_key,
    read_entry,
    write_entry,
)
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import Omissions

Parsed = TypeVar("Parsed")

_READERS = ("common/checks.py", "fileio/*.py", "maps/**/*.py", "recordings/*.py")


class Codec(NamedTuple, Generic[Parsed]):
    """How a reader's result becomes an entry of the cache, and comes back."""

    encode: Callable[[Parsed], Entry]
    decode: Callable[[Entry], Parsed | None]  # None if another entry that it needs is gone


def reader_key(*parts: object) -> str:
    """A key that also changes with the code of any reader."""
    return make_key(code_digest(*_READERS), *parts)


def read_cached(
    path: PathLike,
    options: tuple[object, ...],
    read: Callable[[], Parsed],
    codec: Codec[Parsed],
    omissions: Omissions,
) -> Parsed:
    """What `read` gives and adds to `omissions`, from the cache if it is there.

    `options` name the reader, and all beside the file's content that its result depends on.
    """
    if cache_folder() is None:
        return _without_collector(read)
    digest = file_digest(path)
    key = reader_key(digest, options)
    if entry := read_entry(key):
        fields, places = entry.fields
        if (parsed := codec.decode(Entry(fields, entry.numbers))) is not None:
            omissions.update(places)
            return parsed
    parsed = _without_collector(read)
    if file_digest(path) == digest:  # or it was edited while it was read
        fields, numbers = codec.encode(parsed)
        write_entry(key, Entry([fields, omissions.places()], numbers))
    return parsed


def _without_collector(read: Callable[[], Parsed]) -> Parsed:
    """The garbage collector would spend a fifth of the time searching an XML tree in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return read()
    finally:
        if was_enabled:
            gc.enable()
