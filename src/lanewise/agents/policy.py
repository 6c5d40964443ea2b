"""A trained network, in NumPy, so that driving needs no torch."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.observers.observer import Features

Weights = NDArray[np.float32]

FEATURE_CLIP = 10.0  # standard deviations


@dataclasses.dataclass(frozen=True, eq=False)
class MlpPolicy:
    """Normalises, applies layers with ReLU between them, and takes the likeliest action."""

    mean: Weights  # (features,)
    scale: Weights  # (features,)
    layers: tuple[tuple[Weights, Weights], ...]  # weight (outputs, inputs) and bias (outputs,)
    discrete: bool

    def __call__(self, features: Features) -> NDArray[Any]:
        values = np.clip((features - self.mean) / self.scale, -FEATURE_CLIP, FEATURE_CLIP)
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight.T + bias, 0)
        weight, bias = self.layers[-1]
        values = values @ weight.T + bias
        return np.asarray(values.argmax(axis=-1) if self.discrete else np.clip(values, -1, 1))
