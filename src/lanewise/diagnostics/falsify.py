"""Searching a scenario's own ranges for episodes in which a behavior fails by its own fault."""

import dataclasses
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.benchmark.driving import drive_heat
from lanewise.benchmark.entrants import BehaviorChoice, BehaviorSpec
from lanewise.benchmark.episodes import Episode
from lanewise.benchmark.job import TIMEOUT, EpisodeChunk, Job
from lanewise.benchmark.pools import Pool, open_pool
from lanewise.common.checks import Floats, InputError, episode_seed, whole_number
from lanewise.common.progress import progress_bar
from lanewise.fileio.files import PathLike
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.scenarios.pinning import Pinned, pinnable_count
from lanewise.scenarios.scenario import Scenario

_LABEL = "searched"
_SCOUTS = 32  # random episodes, from the worst of which a search starts
_POPULATION = 8
# Under a spread of 1, values are uniform in their ranges. Failures lie mostly towards the ends.
_SCOUTS_SPREAD, _SPREAD = 2.5, 0.7
_PATIENCE = 3  # generations without a closer call, after which the search starts elsewhere
_MOST_FROM_ONE_SEARCH = 5  # failures, since those of one search are much alike
_FAR = 10.0  # m


@dataclasses.dataclass(frozen=True)
class Failure:
    file: Path  # a scenario file, every seed of which replays it
    outcome: str  # collision or offroad
    time: float  # s
    episode: int  # how many had been driven when it was found


class _Trial(NamedTuple):
    pinned: Pinned
    episode: Episode

    @property
    def margin(self) -> float:
        """How far it stayed from failing. A time to collision tells nothing once it is capped."""
        if self.episode.is_own_failure:
            return 0.0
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

    It stops after so many `failures` or `episodes`. `workers` and `timeout` are as in
    `run_benchmark`.
    """
    episodes = whole_number("episodes", episodes, 1, 10**7)
    failures = whole_number("failures", failures, 1, 10**4)
    generator = np.random.default_rng(episode_seed(seed))
    made, folder = make_scenario(scenario), Path(out)
    if not pinnable_count(made.scene_for(0).layout.traffic):
        raise InputError("the scenario draws no starts or drivers, so there is nothing to search")
    if any(folder.glob("failure-*.json")):
        raise InputError(f"{folder} holds failures already: choose another folder")
    job = Job({_LABEL: made}, {_LABEL: BehaviorSpec.of(behavior)}, timeout=timeout)
    found: list[Failure] = []
    causes = []
    with open_pool(job, workers) as pool, progress_bar("Searching", progress) as show:
        folder.mkdir(parents=True, exist_ok=True)
        for count, (pinned, episode) in enumerate(_Search(job, made, pool, generator).trials(), 1):
            if episode.is_own_failure:
                file = folder / f"failure-{len(found) + 1:03}.json"
                made.model_copy(update={"pinned": pinned.to_dict()}).save(file)
                time = round(episode.steps * made.dt, 9)
                found.append(Failure(file, episode.outcome, time, count))
            causes += [episode.cause] if episode.cause else []
            if len(causes) == count == min(_SCOUTS, episodes):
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
        self, job: Job, scenario: Scenario, pool: Pool, generator: np.random.Generator
    ) -> None:
        self._pool, self._generator = pool, generator
        self._traffic = scenario.scene_for(0).layout.traffic
        self._is_batched = job.is_batched(_LABEL, _LABEL)

    def trials(self) -> Iterator[_Trial]:
        size = max(pinnable_count(self._traffic), 2)  # the least that the library takes
        while True:
            seeds = self._generator.integers(2**63, size=_SCOUTS).tolist()
            points = self._generator.normal(0, _SCOUTS_SPREAD, (_SCOUTS, size))
            scouts = self._try(seeds, points)
            yield from scouts
            best = int(np.argmin([each.margin for each in scouts]))
            yield from self._close_in(scouts[best], points[best])

    def _close_in(self, start: _Trial, point: Floats) -> Iterator[_Trial]:
        from cmaes import SepCMA  # a full covariance would take more episodes than it saves

        seed = int(self._generator.integers(2**31))
        strategy: Any = SepCMA(point, _SPREAD, seed=seed, population_size=_POPULATION)
        least, idle, failures = start.margin, 0, 0
        while idle < _PATIENCE and failures < _MOST_FROM_ONE_SEARCH:
            points = np.array([strategy.ask() for _ in range(_POPULATION)])
            trials = self._try([start.pinned.seed] * _POPULATION, points)
            yield from trials
            margins = [each.margin for each in trials]
            strategy.tell(list(zip(points, margins, strict=True)))
            failures += sum(each.episode.is_own_failure for each in trials)
            least, idle = (min(margins), 0) if min(margins) < least else (least, idle + 1)

    def _try(self, seeds: list[int], points: Floats) -> list[_Trial]:
        from scipy import special

        shares = special.ndtr(points).round(4).tolist()  # as short as they will be in a file
        starts = [Pinned.of(self._traffic, *each) for each in zip(seeds, shares, strict=True)]
        groups = [tuple(starts)] if self._is_batched else [(each,) for each in starts]
        heats = [EpisodeChunk(_LABEL, _LABEL, group) for group in groups]
        results = sorted(self._pool.map(drive_heat, heats), key=lambda each: heats.index(each[0]))
        episodes = (episode for _, some in results for episode in some)
        return [_Trial(*each) for each in zip(starts, episodes, strict=True)]
