"""Demonstrations: what a behavior saw and did, and their file."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lanewise.behaviors.actions import make_actions
from lanewise.common.checks import InputError, MissingFile
from lanewise.common.config import Config
from lanewise.fileio.reading import naming
from lanewise.observers.observer import Features
from lanewise.policies.interface import Interface
from lanewise.policies.tensor_file import DEMONSTRATIONS, take
from lanewise.world.outcome import OUTCOMES, Outcome

_CRASHES = [OUTCOMES.index(Outcome.COLLISION), OUTCOMES.index(Outcome.OFFROAD)]


class DemonstrationsDescription(Config):
    driving: Interface
    recording: dict[str, Any]  # how they came about


@dataclasses.dataclass(frozen=True)
class Demonstrations:
    """Whole episodes, one after another."""

    description: DemonstrationsDescription
    features: Features  # (steps, size)
    actions: NDArray[Any]  # (steps,) or (steps, 2)
    lengths: NDArray[np.int64]  # (episodes,)
    outcomes: NDArray[np.uint8]  # (episodes,), indices into OUTCOMES

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise MissingFile(f"{path}: there is no such file of demonstrations")
        with naming(path):
            fields, tensors = DEMONSTRATIONS.read(path)
            description = DemonstrationsDescription(**fields)
            space = make_actions(description.driving.actions).layout
            lengths = take(tensors, "lengths", (np.size(tensors.get("lengths", ())),), np.int64)
            outcomes = take(tensors, "outcomes", lengths.shape, np.uint8)
            steps, size = sum(lengths.tolist()), len(description.driving.feature_names)
            features = take(tensors, "features", (steps, size), np.float32)
            one = space.zeros()
            actions = take(tensors, "actions", (steps, *one.shape), one.dtype)
            if (
                not steps
                or lengths.min() < 1
                or not np.isin(outcomes, range(1, len(OUTCOMES))).all()
            ):
                raise InputError("it needs episodes, each with a step or more and an outcome")
            low, high = (0, space.choices - 1) if space.choices else (-1, 1)
            if actions.min() < low or actions.max() > high:
                raise InputError(f"tensor 'actions' is not from {low} to {high}")
        return cls(description, features, actions, lengths, outcomes)

    def write(self, path: Path) -> None:
        names = ("features", "actions", "lengths", "outcomes")
        tensors = {name: getattr(self, name) for name in names}
        DEMONSTRATIONS.write(path, self.description.to_dict(), tensors)

    def examples(self, with_crashes: bool) -> tuple[Features, NDArray[Any]]:
        """The features and actions to learn from."""
        kept = np.repeat(with_crashes | ~np.isin(self.outcomes, _CRASHES), self.lengths)
        if not kept.any():
            raise InputError("every demonstration ends in a crash: set learn_crashes to use them")
        return self.features[kept], self.actions[kept]
