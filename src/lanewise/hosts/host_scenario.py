"""Episodes in another simulator, as a benchmark asks for them."""

import abc
from collections.abc import Collection
from typing import Any

from lanewise.fileio.files import PathLike
from lanewise.hosts.host import Host
from lanewise.maps.goal import Goal
from lanewise.world.outcome import Outcome


class HostScenario(abc.ABC):
    """Episodes in another simulator, one for each seed. Subclass it to benchmark in your own.

    Pass the subclass to `run_benchmark(host=...)`, or name it as `--host module:Class`. The
    benchmark and each of its workers make one object for each scenario name. For an episode, they
    call `reset`, then the host's `drive(dt)` and `step` in turn until there is an outcome, and
    then `close`.

    Args:
        name: one of the benchmark's scenarios. If that names a file, this is its absolute path.

    Attributes:
        dt: the seconds that one `step` covers. Set it on the class or in `__init__`.
        goal: what the ego heads for, on the host's map, or None. It is read after each `reset`.
        files: further files that the episodes depend on. If one has changed, an interrupted
            benchmark starts afresh.
    """

    dt: float
    goal: Goal | None = None
    files: Collection[PathLike] = ()

    def __init__(self, name: str) -> None:
        self.name = name

    @abc.abstractmethod
    def reset(self, seed: int, own_driver: bool) -> tuple[Host, Any]:
        """Start the episode of `seed`. Return a new `Host`, and the ego's name in its `sense`.

        The same seed has to give the same episode. If `own_driver` is true, the behavior "host" is
        being measured: `follow` is then not called for the ego, which the simulator drives itself.
        """

    @abc.abstractmethod
    def step(self) -> Outcome | None:
        """Advance the simulator by `dt`. Return how the episode ended, or None if it goes on."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Free what `reset` took. It is called after each episode, even one that broke off."""
