"""Cleaning up after SIGTERM and SIGHUP, which would otherwise end the process on the spot."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_ECHO_TIME = 2.0  # s; `timeout` and a closing terminal each send their signal twice


class Terminated(BaseException):
    """Like `KeyboardInterrupt`, it passes the handlers that catch a planner's errors."""


@contextlib.contextmanager
def ending_cleanly() -> Iterator[None]:
    """Let either signal unwind the block, and only then end the process. A later one acts at once.

    A signal that the program handles or ignores is left to it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [
        each for each in ENDING_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL
    ]
    owner = os.getpid()
    caught: list[tuple[int, float]] = []

    def unwind(number: int, frame: Any) -> None:
        if os.getpid() != owner:  # a forked child has nothing of ours to clean up
            _die_of(number)
        if not caught:
            caught.append((number, time.monotonic()))
            raise Terminated
        if time.monotonic() - caught[0][1] > _ECHO_TIME:
            _die_of(number)

    try:
        for each in taken:
            signal.signal(each, unwind)
        yield
    finally:
        if caught:
            with contextlib.suppress(OSError, ValueError, AttributeError):  # it may be gone
                sys.stdout.flush()
            _die_of(caught[0][0])
        for each in taken:
            if signal.getsignal(each) is unwind:
                signal.signal(each, signal.SIG_DFL)


def _die_of(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is not ended by a signal of its own
