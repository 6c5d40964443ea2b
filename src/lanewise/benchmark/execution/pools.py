"""Spreading items over workers."""

import contextlib
import itertools
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, Protocol, TypeVar

from lanewise.benchmark.execution.workers import GRACE_TIME, ProcessWorker, Worker, serialize
from lanewise.common.checks import whole_number
from lanewise.common.signals import ending_cleanly

MOST_WORKERS = 1024

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool(Protocol):
    def map(
        self, supervise: Callable[[Worker, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        """In the order in which they finish. Only a few items are taken ahead."""


class _InProcessPool:
    def __init__(self, context: Any) -> None:
        self._worker = Worker(context)

    def map(
        self, supervise: Callable[[Worker, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        return ((item, supervise(self._worker, item)) for item in items)


class _ProcessPool:
    """Each process is watched over by a thread."""

    def __init__(self, context: bytes, count: int) -> None:
        self._workers = [ProcessWorker(context) for _ in range(count)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = futures.ThreadPoolExecutor(count)

    def map(
        self, supervise: Callable[[Worker, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        def run(item: Item) -> tuple[Item, Result]:
            worker = self._idle.get()
            try:
                return item, supervise(worker, item)
            finally:
                self._idle.put(worker)

        waiting = iter(items)
        running: set[futures.Future[tuple[Item, Result]]] = set()
        while True:
            more = itertools.islice(waiting, 2 * len(self._workers) - len(running))
            running |= {self._threads.submit(run, item) for item in more}
            if not running:
                return
            done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
            yield from (each.result() for each in done)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.dismiss()
        end = time.monotonic() + GRACE_TIME
        for worker in self._workers:
            worker.close(max(end - time.monotonic(), 0))
        self._threads.shutdown()


@contextlib.contextmanager
def open_pool(context: Any, workers: int) -> Iterator[Pool]:
    """Of so many processes. With none, items run in this one, where nothing can stop them."""
    if not whole_number("workers", workers, 0, MOST_WORKERS):
        yield _InProcessPool(context)
        return
    with ending_cleanly(), contextlib.closing(_ProcessPool(serialize(context), workers)) as pool:
        yield pool
