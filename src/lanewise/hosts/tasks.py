"""A host's own task, as a benchmark drives it."""

import abc
from collections.abc import Generator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.world.outcome import Outcome
from lanewise.world.world import ObservedWorld, Planner


class Moment(NamedTuple):
    view: ObservedWorld  # the ego's
    plan: Floats | None = None  # made at this moment, unless the host drives or all is over
    plan_time: float = 0.0  # s
    outcome: Outcome | None = None  # by the host's own judgement


class HostTask(abc.ABC):
    """It is pickled by its name. Making it shows whatever is wrong with the host or the task."""

    host: ClassVar[str]
    map: Map
    dt: float
    files: frozenset[Path] = frozenset()  # of the user's, that define it

    def __init__(self, name: str) -> None:
        self.name = name

    @abc.abstractmethod
    def episode(self, behavior: Planner | None, seed: int) -> Generator[Moment]:
        """Before each step, and at the end. Without a behavior, the host's own driver drives."""

    def to_dict(self) -> dict[str, Any]:
        return {"host": self.host, "name": self.name}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)
