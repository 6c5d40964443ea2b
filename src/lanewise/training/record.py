"""`record_demonstrations`: a behavior drives, and what it sees and does goes into a file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError, whole_number
from lanewise.common.progress import progress_bar
from lanewise.common.version import VERSION
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.files import PathLike, replacing
from lanewise.fileio.temporaries import remove_leftovers
from lanewise.observers.making import ObserverChoice
from lanewise.policies.interface import Interface
from lanewise.training.experience.demonstrations import Demonstrations, DemonstrationsDescription
from lanewise.training.experience.episodes import EpisodeLog
from lanewise.training.experience.teaching import Teacher
from lanewise.training.experience.worlds import Worlds
from lanewise.training.experiment.teachers import actions_of, describe_teacher, load_teacher
from lanewise.training.minari_export import Episode, free_dataset_path, write_dataset
from lanewise.training.trainers.settings import LARGEST_STORE

MOST_EPISODES = 100_000
WORLDS = 64  # at a time


def record_demonstrations(
    scenario: ScenarioChoices,
    behavior: Any,
    out: PathLike,
    *,
    episodes: int = 1000,
    preset: str | None = None,
    actions: ActionsChoice | None = None,
    observer: ObserverChoice | None = None,
    seed: int = 0,
    minari: str | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Write what a behavior sees and does into a new file, for "bc" or "dagger" to learn from.

    Each of the behavior's plans is turned into the nearest of `actions`, and that action is what
    drives. The episodes are training episodes, which no evaluation or benchmark uses.

    Args:
        scenario: Anything that `make_scenario` takes, such as a name, a file or a folder of
            scenes; or a list of these, which are mixed in equal parts.
        behavior: The driver: a name or an agent file as `load_behavior` takes them, or a
            `BehaviorModel`.
        out: The .safetensors file to write. It must not exist yet.
        episodes: How many episodes to record in all, up to 100,000.
        preset: "clean" or "classic", as for `train`.
        actions: The action set, as `make_actions` takes it. The default is the behavior's own if
            it has one, and else the preset's.
        observer: What the student will see, as `make_observer` takes it, or an `Observer` of your
            own. The default is the preset's.
        seed: Chooses the episodes.
        minari: The id of a Minari data set to write too, such as "lanewise/merging-v0". It also has
            the rewards and the final observations. It needs the extra `minari`.
        progress: Whether to draw a progress bar on standard error.

    Returns:
        A dict of the recorded episodes' figures: their number as `episodes`, the `mean_return`,
        and a rate for each outcome, such as `success_rate`. `scenarios` holds the same figures for
        each scenario, and `steps` is the number of steps in the file.

    Raises:
        ValueError: If an argument is wrong, or if the episodes would not fit into one file.
    """
    episodes = whole_number("episodes", episodes, 1, MOST_EPISODES)
    random = np.random.default_rng(whole_number("seed", seed, 0, 2**63 - 1))
    teacher, path = load_teacher(behavior), Path(out)
    spec = EnvSpec.of(scenario, actions or actions_of(teacher), observer, None, {}, preset=preset)
    _check_free(path)
    if minari is not None:
        free_dataset_path(minari)
    worlds = Worlds(spec, min(episodes, WORLDS), threads=1)
    worlds.teacher = Teacher(teacher, worlds)
    remove_leftovers(path.parent)

    with replacing(path) as temporary:  # from now on, so that a bad folder costs no time
        log = EpisodeLog(worlds.count, worlds.labels)
        recorded = _drive_all(worlds, episodes, random, log, progress)
        lengths = np.array([len(each.actions) for each in recorded], np.int64)
        result = log.drain() | {"steps": int(lengths.sum())}
        recording = {
            "lanewise": VERSION,
            "behavior": describe_teacher(behavior, teacher),
            "scenarios": [each.to_dict() for each in spec.scenarios],
            "seed": int(seed),
            "result": result,
        }
        interface = Interface.of(spec.observer, spec.actions, spec.dt)
        Demonstrations(
            DemonstrationsDescription(driving=interface, recording=recording),
            np.concatenate([each.features[:-1] for each in recorded]),
            np.concatenate([each.actions for each in recorded]),
            lengths,
            np.array([each.outcome for each in recorded], np.uint8),
        ).write(temporary)
        _check_free(path)  # another recording may have finished meanwhile
        if minari is not None:
            write_dataset(minari, spec, recorded, recording | interface.to_dict())
    return result


def _check_free(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a .safetensors file")
    if path.exists():
        raise InputError(f"{path} exists already: move it, or record into another file")


def _drive_all(
    worlds: Worlds, episodes: int, random: np.random.Generator, log: EpisodeLog, progress: bool
) -> list[Episode]:
    recorded: list[Episode] = []
    with progress_bar("Recording", progress) as show:
        for _ in range(math.ceil(episodes / worlds.count)):
            worlds.reset_for_training(random)
            recorded += _drive(worlds, min(worlds.count, episodes - len(recorded)), log)
            size = sum(each.features.size for each in recorded)
            if size * episodes > LARGEST_STORE * len(recorded):
                most = LARGEST_STORE * len(recorded) // size
                raise InputError(f"a file has room for about {most:,} of these episodes")
            show(len(recorded) / episodes, f"{len(recorded):,} episodes")
    return recorded


def _drive(worlds: Worlds, count: int, log: EpisodeLog) -> list[Episode]:
    """The episode that each of the first worlds has begun."""
    running, seeds = np.arange(worlds.count) < count, worlds.batch.seeds().tolist()
    features, actions, rewards = [worlds.features], [], []
    lengths, outcomes = np.zeros(worlds.count, int), np.zeros(worlds.count, int)
    while running.any():
        actions.append(worlds.advice)
        step = worlds.step(worlds.advice)
        features.append(step.following)
        rewards.append(step.rewards)
        log.record(step, counted=running)
        lengths += running
        outcomes += step.outcomes * running
        running &= ~step.ended
    seen, taken, earned = (np.stack(each, 1) for each in (features, actions, rewards))
    return [
        Episode(seeds[k], seen[k, : n + 1].copy(), taken[k, :n], earned[k, :n], outcomes[k])
        for k, n in enumerate(lengths[:count])
    ]
