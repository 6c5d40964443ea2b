"""What every observer provides."""

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import InputError, float_array
from lanewise.observers.shapes import boxes_of
from lanewise.world.world import ObservedWorld

Features = NDArray[np.float32]


class Observer(abc.ABC):
    """Turns what a vehicle sees into an observation.

    A subclass writes `observe`. It sets `feature_names` for a flat array, or else `space` for a
    `Box` of any shape or a `Dict` of boxes. One object serves every vehicle and world, so it must
    keep no state between calls.
    """

    @functools.cached_property
    def feature_names(self) -> Sequence[str]:
        """A name for each feature, in their order. By default, its keys and indices in `space`."""
        if type(self).space is Observer.space and "space" not in vars(self):
            raise InputError(f"observer {type(self).__name__} has to define feature_names or space")
        return [
            ".".join(map(str, (*keys, *index)))
            for keys, box in boxes_of(self.space)
            for index in np.ndindex(box.shape)
        ]

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest value of any feature, unless `space` is set."""
        return -1.0, 1.0

    @abc.abstractmethod
    def observe(self, world: ObservedWorld) -> Any:
        """One number for each of `feature_names`, or a member of `space`."""

    @functools.cached_property
    def space(self) -> gymnasium.Space[Any]:
        """The Gymnasium space of one vehicle's observation."""
        return gymnasium.spaces.Box(*self.bounds, (len(self.feature_names),), np.float32)


def checked_features(observer: Observer, world: ObservedWorld) -> Features:
    """What a user's observer returns, or an error if that does not fit its space."""
    name, observation = f"observer {type(observer).__name__}", observer.observe(world)
    parts: list[NDArray[Any]] = []
    for keys, box in boxes_of(observer.space):
        part = observation
        for key in keys:
            if not (isinstance(part, Mapping) and key in part):
                raise InputError(f"the result of {name} has no key {key!r}")
            part = part[key]
        values = float_array(" ".join([f"the result of {name}", *keys]), part, box.shape)
        values = values.astype(np.float32)
        fit = (values >= box.low) & (values <= box.high) & np.isfinite(values)
        if not fit.all():
            index = int(np.argmin(fit))
            feature = observer.feature_names[sum(map(len, parts)) + index]
            raise InputError(
                f"{name} gave {values.flat[index]:g} for {feature!r}, outside its bounds "
                f"{box.low.flat[index]:g} to {box.high.flat[index]:g}: scale the feature, or set "
                "the observer's `bounds`"
            )
        parts.append(values.ravel())
    return np.concatenate(parts)
