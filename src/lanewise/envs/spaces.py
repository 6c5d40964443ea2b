"""Action spaces whose `sample` takes `info["action_mask"]` as it is.

Gymnasium's own take only masks of int8. Ours stay booleans, since with integers `values[mask]` and
`~mask` would silently mean something else. The classes have Gymnasium's names, which some
libraries go by.
"""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space


class _TakesBooleanMasks:
    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as Gymnasium's class, so that a saved model loads without lanewise."""
        return object.__new__, (type(self).__bases__[-1],), vars(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


class Discrete(_TakesBooleanMasks, spaces.Discrete):
    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(_as_int8(mask), probability)


class MultiDiscrete(_TakesBooleanMasks, spaces.MultiDiscrete):
    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        """The mask is (environments, actions), or a tuple of its rows."""
        return super().sample(None if mask is None else tuple(map(_as_int8, mask)), probability)


def taking_boolean_masks(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """An equal space, with the same generator."""
    for kind in (Discrete, MultiDiscrete):
        if type(space) in kind.__bases__:
            ours: Any = object.__new__(kind)
            vars(ours).update(vars(space))
            return ours  # type: ignore[no-any-return]
    return space


@batch_space.register(Discrete)
def _batch_discrete(space: Discrete, n: int = 1) -> spaces.Space[Any]:
    """Gymnasium's vector environments make their spaces with this too."""
    return taking_boolean_masks(batch_space.dispatch(spaces.Discrete)(space, n))


def _as_int8(mask: Any) -> Any:
    return mask.astype(np.int8) if isinstance(mask, np.ndarray) and mask.dtype == bool else mask
