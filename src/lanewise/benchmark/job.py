"""What a benchmark has to do, and its division into tasks."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lanewise.behaviors.batched import can_be_batched
from lanewise.benchmark.entrants import BehaviorSpec
from lanewise.benchmark.metrics import OwnMetric, Rss
from lanewise.common.checks import duration_in_seconds
from lanewise.hosts.tasks import HostTask
from lanewise.scenarios.pinning import Pinned
from lanewise.scenarios.scenario import Scenario
from lanewise.world.world import World

TIMEOUT = 10.0  # s for one call of Plan
TIMED_EPISODES = 5  # of a behavior that is otherwise driven in batches
_BATCH = 250  # episodes

Start = int | Pinned  # a seed, or an episode that was searched for


class EpisodeChunk(NamedTuple):
    """Some episodes of one behavior in one scenario, by their labels. Several make a batch."""

    scenario: str
    behavior: str
    starts: range | tuple[Start, ...]


@dataclasses.dataclass(frozen=True)
class Job:
    scenarios: Mapping[str, Scenario | HostTask]
    entrants: dict[str, BehaviorSpec]
    seeds: range = range(0)
    rss: Rss = dataclasses.field(default_factory=Rss)
    metrics: dict[str, OwnMetric] = dataclasses.field(default_factory=dict)
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        duration_in_seconds("timeout", self.timeout)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker reads the maps at once, so that a missing one is not blamed on a planner."""
        self.__dict__.update(state)
        with warnings.catch_warnings(action="ignore"):  # the caller has had them
            for scenario in self.scenarios.values():
                assert scenario.map

    @property
    def host(self) -> str | None:
        """The simulator of all its scenarios, unless that is ours."""
        return getattr(next(iter(self.scenarios.values())), "host", None)

    @property
    def size(self) -> int:
        """In episodes."""
        return len(self.scenarios) * len(self.entrants) * len(self.seeds)

    def world(self, scenario: str, start: Start) -> World:
        made = self.scenarios[scenario]
        assert isinstance(made, Scenario)
        return (
            made.scene_for(0).pinned_world(0, start)
            if isinstance(start, Pinned)
            else made.world(start)
        )

    def is_batched(self, scenario: str, behavior: str) -> bool:
        """Users' metrics need every step's view, which a batch does not make."""
        made, kept = self.scenarios[scenario], self.entrants[behavior].behavior
        if self.metrics or kept is None or isinstance(made, HostTask):
            return False
        return can_be_batched(kept, made.world(), made.dt)

    def heats(self) -> Iterator[EpisodeChunk]:
        """The same whoever drives them, so that results do not depend on the workers."""
        count = len(self.seeds)
        for pair in itertools.product(self.scenarios, self.entrants):
            singles = min(TIMED_EPISODES, count) if self.is_batched(*pair) else count
            for first in range(singles):
                yield EpisodeChunk(*pair, self.seeds[first : first + 1])
            for first in range(singles, count, _BATCH):
                yield EpisodeChunk(*pair, self.seeds[first : first + _BATCH])
