"""Between an observation as its Gymnasium space has it, and the flat features used inside.

The features hold a `Dict`'s parts in the order of their sorted keys, and each array row by row.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from lanewise.common.checks import InputError

Keys = tuple[str, ...]  # that lead to a part, through nested dicts


def boxes_of(space: Space[Any], keys: Keys = ()) -> Iterator[tuple[Keys, spaces.Box]]:
    """All parts, in the order of the features."""
    if isinstance(space, spaces.Box):
        yield keys, space
    elif isinstance(space, spaces.Dict) and space:
        for key in sorted(space.keys()):
            yield from boxes_of(space[key], (*keys, key))
    else:
        raise InputError(
            f"observations must be a Box or a Dict of boxes, not {space}: try Gymnasium's "
            "FlattenObservation"
        )


def size_of(space: Space[Any]) -> int:
    return sum(math.prod(box.shape) for _, box in boxes_of(space))


def structured(space: Space[Any], features: Any) -> Any:
    """From an array or a tensor (..., size). An array's parts get the types of their spaces."""
    if isinstance(space, spaces.Box):
        shaped = features.reshape(*features.shape[:-1], *space.shape)
        return shaped.astype(space.dtype, copy=False) if isinstance(shaped, np.ndarray) else shaped
    assert isinstance(space, spaces.Dict)
    parts, start = {}, 0
    for key in sorted(space.keys()):
        end = start + size_of(space[key])
        parts[key], start = structured(space[key], features[..., start:end]), end
    return parts


def flattened(observations: Any, batch_axes: int = 1) -> NDArray[np.float32]:
    """The reverse. The result has the first `batch_axes` of the observations, and one more."""
    if isinstance(observations, Mapping):
        parts = [flattened(observations[key], batch_axes) for key in sorted(observations)]
        return np.concatenate(parts, axis=-1)
    array = np.asarray(observations, np.float32)
    return array.reshape(*array.shape[:batch_axes], math.prod(array.shape[batch_axes:]))
