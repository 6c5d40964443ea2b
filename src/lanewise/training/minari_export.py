"""Recorded episodes as a Minari data set, for offline reinforcement learning."""

import json
import shutil
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.common.extras import import_extra
from lanewise.envs.spec import EnvSpec
from lanewise.observers.observer import Features
from lanewise.world.outcome import OUTCOMES, Outcome


class Episode(NamedTuple):
    seed: int
    features: Features  # (steps + 1, size), with the final observation
    actions: NDArray[Any]
    rewards: Floats
    outcome: int  # an index into OUTCOMES


def free_dataset_path(name: str) -> Path:
    """Where Minari keeps the data set of this id, which must not be there yet."""
    import_extra("h5py", "minari")
    try:
        import_extra("minari.dataset.minari_dataset", "minari").parse_dataset_id(name)
    except (ValueError, TypeError):
        raise InputError(
            f"minari takes an id such as lanewise/merging-v0, not {name!r:.80}"
        ) from None
    path = Path(import_extra("minari.storage", "minari").get_dataset_path(name))
    if path.exists():
        raise InputError(f"the Minari data set {path} exists already: delete it, or name another")
    return path


def write_dataset(
    name: str, spec: EnvSpec, episodes: Sequence[Episode], recording: Mapping[str, Any]
) -> None:
    path = free_dataset_path(name)
    buffer_type = import_extra("minari.data_collector", "minari").EpisodeBuffer
    buffers = []
    for each in episodes:
        is_last = np.arange(len(each.rewards)) == len(each.rewards) - 1
        is_timeout = OUTCOMES[each.outcome] == Outcome.TIMEOUT
        buffers.append(
            buffer_type(
                seed=each.seed,
                observations=spec.observation(each.features),
                actions=each.actions,
                rewards=each.rewards,
                terminations=is_last & (not is_timeout),
                truncations=is_last & is_timeout,
            )
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # it asks for an author and a link
            import_extra("minari", "minari").create_dataset_from_buffers(
                name,
                buffers,
                observation_space=spec.make_observation_space(),
                action_space=spec.actions.space,
                algorithm_name=json.dumps(recording["behavior"]),
                description=json.dumps(recording),
                jpeg_encoding=False,
            )
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        raise
