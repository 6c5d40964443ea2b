"""The state of the process that a run changes and then restores: torch's, and the signals."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any

import torch

from lanewise.common.checks import InputError
from lanewise.common.signals import ENDING_SIGNALS


@contextlib.contextmanager
def isolated_torch_state(threads: int) -> Iterator[None]:
    """Give torch `threads` and gradients for the block; restore both, and its generator, after."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def deferring_signals() -> Iterator[list[int]]:
    """Hold back Ctrl-C, SIGTERM and SIGHUP until the block ends; the list shows if one has come.

    A second one acts at once.
    """
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        each: signal.getsignal(each) for each in (signal.SIGINT, *ENDING_SIGNALS) if is_main
    }
    handlers = {each: old for each, old in handlers.items() if old not in (None, signal.SIG_IGN)}

    def give_back() -> None:
        for each, old in handlers.items():
            signal.signal(each, old)

    def defer(number: int, frame: Any) -> None:
        caught.append(number)
        give_back()

    for each in handlers:
        signal.signal(each, defer)
    try:
        yield caught
    finally:
        give_back()
    if caught:
        signal.raise_signal(caught[0])


def usable_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises all three
        raise InputError(f"device {name!r} cannot be used: {str(error).splitlines()[0]}") from None
    return torch.device(name)
