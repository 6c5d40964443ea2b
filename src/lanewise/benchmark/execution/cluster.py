"""A pool on a Ray cluster. Ray's workers watch over processes of ours, as a pool's threads do."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lanewise.benchmark.execution.pools import Item, Pool, Result
from lanewise.benchmark.execution.workers import ProcessWorker, Worker, serialize
from lanewise.common.ray_connection import connected_ray

_RETRIES = 10  # of an item whose node is lost; a planner's own crashes never come this far
_workers: dict[bytes, ProcessWorker] = {}  # at most one, by its context


class _RayPool:
    def __init__(self, ray: Any, context: bytes) -> None:
        self._ray = ray
        self._context = ray.put(context)
        self._run = ray.remote(max_retries=_RETRIES)(_run)

    def map(
        self, supervise: Callable[[Worker, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        waiting, running = iter(items), dict[Any, Item]()
        submit = functools.partial(self._run.remote, self._context, supervise)
        while True:
            cores = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)  # nodes come and go
            more = itertools.islice(waiting, max(2 * cores - len(running), 0))
            running |= {submit(item): item for item in more}
            if not running:
                return
            self._ray.wait([*running], timeout=1)
            for done in self._ray.wait([*running], num_returns=len(running), timeout=0)[0]:
                try:
                    yield running.pop(done), self._ray.get(done)
                except self._ray.exceptions.RayTaskError as error:
                    raise error.cause from None


@contextlib.contextmanager
def open_cluster(context: Any, address: str) -> Iterator[Pool]:
    with connected_ray(address) as ray:
        yield _RayPool(ray, serialize(context))


def _run(context: bytes, supervise: Callable[[Worker, Item], Result], item: Item) -> Result:
    if context not in _workers:
        while _workers:
            _workers.popitem()[1].close()
        _workers[context] = ProcessWorker(context)
    return supervise(_workers[context], item)
