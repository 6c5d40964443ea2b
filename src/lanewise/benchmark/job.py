"""What a benchmark has to do, and its division into chunks of episodes."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lanewise.behaviors.batched import can_be_batched
from lanewise.benchmark.behavior_spec import BehaviorSpec
from lanewise.benchmark.custom_metrics import CustomMetric
from lanewise.benchmark.host_spec import HostSpec
from lanewise.benchmark.rss import Rss
from lanewise.common.checks import duration_in_seconds
from lanewise.scenarios.builtin.endless import EndlessScenario
from lanewise.scenarios.pinning import Pinned
from lanewise.scenarios.recorded import RecordedScenario
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene
from lanewise.scenarios.targets import TargetGoal
from lanewise.world.world import World

TIMEOUT = 10.0  # s for one call of Plan
TIMED_EPISODES = 5  # of a behavior that is otherwise driven in batches
_BATCH = 250  # episodes

Start = int | Pinned | Scene  # a seed, or an episode that was searched for


class EpisodeChunk(NamedTuple):
    """Some episodes of one behavior in one scenario, by their labels. Several make a batch."""

    scenario: str
    behavior: str
    starts: range | tuple[Start, ...]


@dataclasses.dataclass(frozen=True)
class Job:
    """Scenarios and behaviors, by their labels, and all else that the results depend on."""

    scenarios: Mapping[str, Scenario | HostSpec]
    behaviors: dict[str, BehaviorSpec]
    seeds: range = range(0)
    rss: Rss = dataclasses.field(default_factory=Rss)
    metrics: dict[str, CustomMetric] = dataclasses.field(default_factory=dict)
    timeout: float = TIMEOUT
    trajectories: bool = False  # whether every step of every road user is kept

    def __post_init__(self) -> None:
        duration_in_seconds("timeout", self.timeout)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker reads a map at once, so that a missing one is not blamed on a planner."""
        self.__dict__.update(state)
        with warnings.catch_warnings(action="ignore"):  # the caller has had them
            for label in self.scenarios:
                self.scene_label(label, self.seeds.start)

    @property
    def host(self) -> HostSpec | None:
        """That of its first scenario, if they are another simulator's."""
        first = next(iter(self.scenarios.values()))
        return first if isinstance(first, HostSpec) else None

    @property
    def size(self) -> int:
        """In episodes."""
        return len(self.scenarios) * len(self.behaviors) * len(self.seeds)

    def dt(self, scenario: str) -> float:
        """The seconds of one step."""
        made = self.scenarios[scenario]
        return made.scenario.dt if isinstance(made, HostSpec) else made.dt

    def is_scene_set(self, scenario: str) -> bool:
        return not isinstance(self.scenarios[scenario], Scene | HostSpec)

    def scene(self, scenario: str, start: Start) -> Scene:
        """The scene of one episode in our own simulator. A set loads only that one."""
        if isinstance(start, Scene):
            return start
        made = self.scenarios[scenario]
        assert isinstance(made, Scenario)
        return made.scene_for(start.seed if isinstance(start, Pinned) else start)

    def scene_label(self, scenario: str, start: Start) -> str:
        """How results name an episode's scene. It raises if the scene's files cannot be read."""
        if isinstance(made := self.scenarios[scenario], HostSpec):
            return made.label
        scene = self.scene(scenario, start)
        assert scene.map
        return scene.scene_label

    def network(self, scenario: str, start: Start) -> int | None:
        """The number of an episode's road network, if that is a generated one."""
        scene = None if self.host else self.scene(scenario, start)
        return scene.network if isinstance(scene, EndlessScenario) else None

    def world(self, scenario: str, start: Start) -> World:
        scene = self.scene(scenario, start)
        if isinstance(start, Pinned):
            return scene.pinned_world(0, start)
        return scene.world(0 if isinstance(start, Scene) else start)

    def poses_problem(self, scenario: str, start: Start) -> bool:
        """Whether an episode is a planning problem of CommonRoad's, whose solution is written."""
        if self.host or not self.seeds:
            return False
        scene = self.scene(scenario, start)
        return isinstance(scene, RecordedScenario) and isinstance(scene.layout.goals[0], TargetGoal)

    def is_batched(self, scenario: str, behavior: str) -> bool:
        """Metrics, trajectories and solutions need every step, which a batch does not keep."""
        made, kept = self.scenarios[scenario], self.behaviors[behavior].behavior
        if self.metrics or self.trajectories or kept is None or isinstance(made, HostSpec):
            return False
        if self.poses_problem(scenario, self.seeds.start):
            return False
        return can_be_batched(kept, made.world(self.seeds.start), made.dt)

    def chunks(self) -> Iterator[EpisodeChunk]:
        """The same whoever drives them, so that results do not depend on the workers."""
        count = len(self.seeds)
        for pair in itertools.product(self.scenarios, self.behaviors):
            singles = min(TIMED_EPISODES, count) if self.is_batched(*pair) else count
            for first in range(singles):
                yield EpisodeChunk(*pair, self.seeds[first : first + 1])
            for first in range(singles, count, _BATCH):
                yield EpisodeChunk(*pair, self.seeds[first : first + _BATCH])
