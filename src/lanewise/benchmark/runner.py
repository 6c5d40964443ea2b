"""Every behavior on every scenario, over the same seeds."""

import copy
import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lanewise._checks import InputError, episode_seed, whole_number
from lanewise._files import PathLike
from lanewise._progress import progress_bar
from lanewise.behaviors.model import BehaviorModel
from lanewise.benchmark.results import Episode, summarise, write_results
from lanewise.loading import load_behavior
from lanewise.scenarios.making import ScenarioChoice, make_scenario
from lanewise.scenarios.scenario import Scenario
from lanewise.world.outcome import Outcome

MOST_EPISODES = 1_000_000


def run_benchmark(
    scenarios: Sequence[str] | Mapping[str, ScenarioChoice],
    behaviors: Sequence[PathLike] | Mapping[str, PathLike | BehaviorModel],
    out: PathLike,
    *,
    episodes: int = 100,
    seed: int = 0,
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Write `episodes.csv` and `summary.json` into the folder `out`, and return the summary's rows.

    Scenarios and behaviors are lists of names, or mappings from a label to a name or an object.
    Episode `i` is `scenario.world(seed=seed + i)`, its ego driven by a fresh copy of the behavior.
    """
    count = whole_number("episodes", episodes, 1, MOST_EPISODES)
    seeds = range(episode_seed(seed), episode_seed(seed + count - 1) + 1)
    made = {label: make_scenario(each) for label, each in _labelled("scenario", scenarios).items()}
    loaded = {
        label: load_behavior(each) if isinstance(each, str | os.PathLike) else each
        for label, each in _labelled("behavior", behaviors).items()
    }
    Path(out).mkdir(parents=True, exist_ok=True)  # now, so that a bad folder costs no time

    rows: list[Episode] = []
    summary = []
    with progress_bar("Benchmarking", progress) as show:
        for scenario, behavior in itertools.product(made, loaded):
            for each_seed in seeds:
                rows.append(
                    Episode(
                        scenario,
                        behavior,
                        each_seed,
                        *_drive(made[scenario], loaded[behavior], each_seed),
                    )
                )
                show(len(rows) / (count * len(made) * len(loaded)), f"{behavior} on {scenario}")
            summary.append(summarise(rows[-count:]))
    write_results(Path(out), rows, summary, made, seed)
    return summary


def _drive(scenario: Scenario, behavior: BehaviorModel, seed: int) -> tuple[Outcome, int, float]:
    """The outcome, the number of steps, and the mean of the ego's speed after each."""
    world = scenario.world(seed)
    world.set_behavior(world.ego_id, copy.deepcopy(behavior))
    speeds = []
    try:
        while (outcome := world.outcome) is None:
            world.step(scenario.dt)
            speeds.append(float(world.state(world.ego_id)[4]))
    except Exception as error:
        error.add_note(f"in scenario {scenario.name} with seed {seed}, at {world.time:g} s")
        raise
    return outcome, len(speeds), sum(speeds) / len(speeds)


def _labelled(kind: str, items: Sequence[Any] | Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(items, Mapping):
        if isinstance(items, str) or not all(isinstance(each, str | os.PathLike) for each in items):
            raise InputError(
                f"{kind}s must be a list of names, or a mapping from labels to {kind}s"
            )
        items = {os.fspath(each): each for each in items}
    if not items:
        raise InputError(f"a benchmark needs at least one {kind}")
    return items
