"""What every observer provides."""

import abc
from collections.abc import Sequence

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.common.checks import InputError, float_array
from lanewise.world.world import ObservedWorld

Features = NDArray[np.float32]


class Observer(abc.ABC):
    """Turns what a vehicle sees into a flat array of features.

    A subclass sets `feature_names` and writes `observe`. One object serves every vehicle and
    world, so it must keep no state between calls.
    """

    @property
    @abc.abstractmethod
    def feature_names(self) -> Sequence[str]:
        """A name for each feature, in their order."""

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest value of any feature."""
        return -1.0, 1.0

    @abc.abstractmethod
    def observe(self, world: ObservedWorld) -> ArrayLike:
        """One number for each of `feature_names`."""

    @property
    def space(self) -> "gymnasium.spaces.Box[np.float32]":
        """The Gymnasium space of one vehicle's features."""
        return gymnasium.spaces.Box(*self.bounds, (len(self.feature_names),), np.float32)


def checked_features(observer: Observer, world: ObservedWorld) -> Features:
    """What a user's observer returns, or an error if that does not fit its names and bounds."""
    name = f"observer {type(observer).__name__}"
    names = observer.feature_names
    values = float_array(f"the result of {name}", observer.observe(world), (len(names),))
    low, high = observer.bounds
    fit = (values >= low) & (values <= high) & np.isfinite(values)
    if not fit.all():
        index = int(np.argmin(fit))
        raise InputError(
            f"{name} gave {values[index]} for {names[index]!r}, outside its bounds "
            f"{low:g} to {high:g}: scale the feature, or set the observer's `bounds`"
        )
    return values.astype(np.float32)
