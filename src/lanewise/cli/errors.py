"""Which errors the command line tells in a line. The others are bugs, and keep their traceback."""

import errno

from lanewise.common.checks import InputError
from lanewise.common.extras import MissingExtra

# How torch, the system's loader and threads say that memory has run out
_OUT_OF_MEMORY = (
    "can't allocate memory",
    "cannot allocate memory",
    "out of memory",
    "bad_alloc",
    "failed to map segment",
    "can't start new thread",
)


def message_of(error: Exception) -> str | None:
    """It is None for a bug, in lanewise or in the user's own code."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError | MissingExtra):
        return str(error)
    if isinstance(error, MemoryError) or any(each in text.lower() for each in _OUT_OF_MEMORY):
        detail = f" ({text:.200})" if text else ""
        return f"there is not enough memory{detail}. Free some, or choose smaller sizes"
    if not isinstance(error, OSError):
        return None
    if error.filename and error.strerror:
        text = f"{error.filename}: {error.strerror}"
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{text}. Free some space, and try again" if is_full else text
