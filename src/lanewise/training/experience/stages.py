"""A stage of a curriculum: how the scenarios are mixed, and how the reward is weighed."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat

from lanewise.common.checks import InputError, check_known
from lanewise.common.config import Config
from lanewise.rewards.reward import TERMS


class Stage(Config):
    """What differs from the run's own settings."""

    # Each scenario's share of the worlds, in their order or by their labels; by default, equal.
    weights: tuple[NonNegativeFloat, ...] | dict[str, NonNegativeFloat] = ()
    reward: dict[str, NonNegativeFloat] = {}  # noqa: RUF012

    def changed(self, changes: Mapping[str, Any], labels: Sequence[str]) -> Self:
        """The next stage, checked. What `changes` does not name stays as it is."""
        new, weights = type(self)(**changes), self.weights
        for term in new.reward:
            check_known("reward term", term, TERMS)
        if "weights" in changes:
            weights = new.weights
        if isinstance(weights, dict):
            for label in weights:
                check_known("scenario", label, labels)
            weights = tuple(weights.get(label, 0.0) for label in labels)
        if "weights" in changes and (len(weights) != len(labels) or not any(weights)):
            raise InputError(
                f"weights needs a number for each of the {len(labels)} scenarios, and one above 0"
            )
        return type(self)(weights=weights, reward=self.reward | new.reward)

    def share_out(self, scenario_of: NDArray[np.intp]) -> NDArray[np.intp]:
        """Each world's scenario. As many as possible keep theirs, and no weight goes without."""
        if not self.weights:
            return scenario_of
        weights = np.array(self.weights) / np.max(np.array(self.weights))
        due = weights / weights.sum() * len(scenario_of)
        counts = np.maximum(due.astype(int), weights > 0)
        while spare := len(scenario_of) - counts.sum():
            may_change = weights > 0 if spare > 0 else counts > 1
            counts[np.argmax(np.where(may_change, spare * (due - counts), -np.inf))] += np.sign(
                spare
            )
        leaving = [np.flatnonzero(scenario_of == k)[count:] for k, count in enumerate(counts)]
        lacking = np.maximum(counts - np.bincount(scenario_of, minlength=len(counts)), 0)
        result = scenario_of.copy()
        result[np.concatenate(leaving)] = np.repeat(np.arange(len(counts)), lacking)
        return result
