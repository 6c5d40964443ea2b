"""Which episodes are independent of each other.

A unit is a group of episodes that intervals and tests count once. Of several scenes, each is a
unit. In one scene, the episodes from one start are a unit if they all went the same way. If any of
them went another way, something draws at random, and each is a sample of its own.
"""

import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# With the outcome and the steps, they tell whether two episodes from one start went the same way.
COURSE_METRICS = ("score", "mean_speed", "min_gap", "max_lateral_acceleration")

Numbers = NDArray[np.int64]


class Units(NamedTuple):
    numbers: Numbers  # (episodes,): each one's unit, from 0 in the order in which they first occur
    grouped_by: str  # "scene" or "identical"; empty if each episode is a unit


class UnitFinder:
    """Takes one behavior's episodes in one scenario, and keeps 24 bytes of each."""

    def __init__(self) -> None:
        self._hashes = array.array("q")

    def add(
        self, scene: object, start: object, outcome: str, figures: Iterable[float | None]
    ) -> None:
        """`figures` are the episode's steps and its `COURSE_METRICS`."""
        # They are rounded, since an agent's last bits may depend on the size of its batch.
        course = outcome, [f"{each or 0:z.3f}" for each in figures]
        self._hashes.extend(hash(repr(each)) for each in (scene, start, course))

    def units(self) -> Units:
        scenes, starts, courses = map(renumbered, np.reshape(self._hashes, (-1, 3)).T)
        if scenes.any():
            numbers, reason = scenes, "scene"
        else:
            firsts = np.unique(starts, return_index=True)[1]
            is_random = np.isin(starts, starts[courses != courses[firsts][starts]])
            numbers = renumbered(np.where(is_random, np.arange(len(starts)), firsts[starts]))
            reason = "identical"
        return Units(numbers, reason if numbers.max() < len(numbers) - 1 else "")


def renumbered(labels: Numbers) -> Numbers:
    """Equal labels get equal numbers, from 0 in the order in which they first occur."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def paired_units(first: Numbers, second: Numbers) -> Numbers:
    """Of two behaviors on the same seeds. Pairs are one unit where they are so for both."""
    return renumbered(renumbered(first) * len(second) + renumbered(second))


def joined_units(parts: Sequence[Numbers]) -> Numbers:
    """Of several scenarios one after the other, which share no unit."""
    offsets = np.cumsum([0, *(each.max() + 1 for each in parts)])
    return np.concatenate([each + offset for each, offset in zip(parts, offsets, strict=False)])


def effective_count(sizes: Numbers) -> float:
    """Kish's: how many equal units tell as much as units of these sizes."""
    return float(sizes.sum() ** 2 / np.square(sizes).sum())
