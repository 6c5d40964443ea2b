"""Searching a scenario's own ranges for episodes in which a behavior fails by its own fault."""

import dataclasses
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.benchmark.behavior_spec import BehaviorChoice, BehaviorSpec
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.driving import run_chunk
from lanewise.benchmark.execution.pools import Pool, open_pool
from lanewise.benchmark.job import TIMEOUT, EpisodeChunk, Job
from lanewise.common.checks import Floats, InputError, episode_seed, whole_number
from lanewise.common.progress import progress_bar
from lanewise.diagnostics.search_spaces import ParameterSpace, TrafficSpace, space_of
from lanewise.fileio.files import PathLike
from lanewise.fileio.outputs import claiming_folder
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.scenarios.pinning import Pinned
from lanewise.scenarios.scene import Scene

_LABEL = "searched"
_RANDOM_EPISODES = 32  # random episodes, from the worst of which a search starts
_POPULATION = 8
# Under a spread of 1, values are uniform in their ranges. Failures lie mostly towards the ends.
_RANDOM_SPREAD, _SPREAD = 2.5, 0.7
_PATIENCE = 3  # generations without a closer call, after which the search starts elsewhere
_MOST_FROM_ONE_SEARCH = 5  # failures, since those of one search are much alike
_FAR = 10.0  # m


@dataclasses.dataclass(frozen=True)
class Failure:
    """An episode that `falsify` found.

    Attributes:
        file: a scenario file, every seed of which replays it.
        outcome: "collision" or "offroad".
        time: the seconds after which it ended.
        episode: how many episodes had been driven when it was found.
    """

    file: Path
    outcome: str
    time: float
    episode: int


class _Trial(NamedTuple):
    seed: int
    failure: Scene | None  # if it failed, and need not have
    episode: EpisodeResult

    @property
    def margin(self) -> float:
        """How far it stayed from failing. A time to collision tells nothing once it is capped."""
        if self.failure:
            return 0.0
        if self.episode.is_own_failure:  # so that the search leaves what cannot be avoided
            return 2 * _FAR
        values = self.episode.values
        gap, time = (values.get(name) for name in ("min_minded_gap", "min_ttc"))
        return min(_FAR if gap is None else gap, _FAR) + (_FAR if time is None else time)


def falsify(
    behavior: BehaviorChoice,
    scenario: ScenarioChoice,
    out: PathLike,
    *,
    episodes: int = 1000,
    failures: int = 20,
    seed: int = 0,
    workers: int = 1,
    timeout: float = TIMEOUT,
    progress: bool = True,
) -> list[Failure]:
    """Find at-fault collisions and departures from the road, and save each in `out` as a scenario.

    It varies the starts and drivers of the traffic within the scenario's own ranges, or else the
    scenario's parameters, and returns the failures in the order in which it found them.

    Args:
        behavior: a name or file that `load_behavior` takes, or an object with a method `Plan`.
        scenario: anything that `make_scenario` takes, other than a set of several files.
            Of `town` and `motorway`, it searches the network of `seed`.
        out: the folder for the scenario files, which must hold no failures yet.
        episodes: the most to drive.
        failures: it stops after finding so many.
        seed: that of the search.
        workers: processes to drive in. With 0 it is this one, and nothing stops a hang.
        timeout: seconds that one call of `Plan` may take.
        progress: whether to show a progress bar.
    """
    episodes = whole_number("episodes", episodes, 1, 10**7)
    failures = whole_number("failures", failures, 1, 10**4)
    generator = np.random.default_rng(episode_seed(seed))
    space, folder = space_of(make_scenario(scenario), seed), Path(out)
    job = Job({_LABEL: space.scenario}, {_LABEL: BehaviorSpec.of(behavior)}, timeout=timeout)
    found: list[Failure] = []
    causes = []
    with (
        claiming_folder(folder, "search"),
        open_pool(job, workers) as pool,
        progress_bar("Searching", progress) as show,
    ):
        if any(folder.glob("failure-*.json")):
            raise InputError(f"{folder} holds failures already: choose another folder")
        for count, (_, failure, episode) in enumerate(
            _Search(job, space, pool, generator).trials(), 1
        ):
            if failure:
                file = folder / f"failure-{len(found) + 1:03}.json"
                failure.save(file)
                time = round(episode.steps * failure.dt, 9)
                found.append(Failure(file, episode.outcome, time, count))
            causes += [episode.cause] if episode.cause else []
            if len(causes) == count == min(_RANDOM_EPISODES, episodes):
                raise InputError(f"the behavior fails to plan in every episode: {causes[0]}")
            show(
                max(count / episodes, len(found) / failures), f"{len(found)} in {count:,} episodes"
            )
            if count == episodes or len(found) == failures:
                break
    if causes:
        warnings.warn(f"{len(causes)} episodes ended in errors, such as {causes[0]}", stacklevel=2)
    return found


class _Search:
    """CMA-ES with restarts. The normal distribution function maps its points into the ranges."""

    def __init__(
        self,
        job: Job,
        space: TrafficSpace | ParameterSpace,
        pool: Pool,
        generator: np.random.Generator,
    ) -> None:
        self._pool, self._generator = pool, generator
        self._space = space
        self._is_batched = job.is_batched(_LABEL, _LABEL)

    def trials(self) -> Iterator[_Trial]:
        size = max(self._space.size, 2)  # the least that the library takes
        while True:
            seeds = self._generator.integers(2**63, size=_RANDOM_EPISODES).tolist()
            points = self._generator.normal(0, _RANDOM_SPREAD, (_RANDOM_EPISODES, size))
            random_trials = self._run_trials(seeds, points)
            yield from random_trials
            best = int(np.argmin([each.margin for each in random_trials]))
            yield from self._refine(random_trials[best], points[best])

    def _refine(self, start: _Trial, point: Floats) -> Iterator[_Trial]:
        from cmaes import SepCMA  # a full covariance would take more episodes than it saves

        seed = int(self._generator.integers(2**31))
        strategy: Any = SepCMA(point, _SPREAD, seed=seed, population_size=_POPULATION)
        least, idle, failures = start.margin, 0, 0
        while idle < _PATIENCE and failures < _MOST_FROM_ONE_SEARCH:
            points = np.array([strategy.ask() for _ in range(_POPULATION)])
            trials = self._run_trials([start.seed] * _POPULATION, points)
            yield from trials
            margins = [each.margin for each in trials]
            strategy.tell(list(zip(points, margins, strict=True)))
            failures += sum(each.failure is not None for each in trials)
            least, idle = (min(margins), 0) if min(margins) < least else (least, idle + 1)

    def _run_trials(self, seeds: list[int], points: Floats) -> list[_Trial]:
        from scipy import special

        shares = special.ndtr(points).round(4).tolist()  # as short as they will be in a file
        starts = [self._start(*each) for each in zip(seeds, shares, strict=True)]
        groups = [tuple(starts)] if self._is_batched else [(each,) for each in starts]
        chunks = [EpisodeChunk(_LABEL, _LABEL, group) for group in groups]
        results = sorted(self._pool.map(run_chunk, chunks), key=lambda each: chunks.index(each[0]))
        episodes = (episode for _, some in results for episode in some)
        return [
            _Trial(seed, self._space.failure(start) if episode.is_own_failure else None, episode)
            for seed, start, episode in zip(seeds, starts, episodes, strict=True)
        ]

    def _start(self, seed: int, shares: list[float]) -> Pinned | Scene:
        """Where the scenario rules a point out, one of its own cases stands in."""
        return self._space.start(seed, shares) or self._space.scenario.scene_for(seed)
