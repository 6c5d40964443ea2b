"""The encoder `conv`, for observations that hold pictures."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from lanewise.common.checks import InputError
from lanewise.observers.shapes import boxes_of

CHANNELS = (16, 32, 32, 32, 32)  # of as many layers as are needed, each of which halves the sides
FEW_CELLS = 32
GAIN = 4.0  # brings the usual spread of features from -1 to 1 to about 1


class Convolutions(nn.Module):
    """Each picture (channels, rows, columns) has its own layers. Other parts pass through."""

    def __init__(self, space: Space[Any]) -> None:
        super().__init__()
        self._keys, boxes = zip(*boxes_of(space), strict=True)
        if not any(len(box.shape) == 3 for box in boxes):
            raise InputError("the encoder conv needs a picture, such as that of the observer grid")
        self._gains = [GAIN / _largest(box) for box in boxes]
        self.parts = nn.ModuleList(_layers(box.shape) for box in boxes)

    def forward(self, observations: Any) -> Tensor:
        outputs = []
        for keys, gain, layers in zip(self._keys, self._gains, self.parts, strict=True):
            part = observations
            for key in keys:
                part = part[key]
            outputs.append(layers(gain * part).reshape(part.shape[0], -1))
        return torch.cat(outputs, -1)


def _layers(shape: tuple[int, ...]) -> nn.Sequential:
    layers = nn.Sequential()
    if len(shape) != 3:
        return layers
    inputs, *sides = shape
    for outputs in CHANNELS:
        layer = nn.Conv2d(inputs, outputs, kernel_size=3, stride=2, padding=1)
        nn.init.orthogonal_(layer.weight, math.sqrt(2))
        layers.extend(nn.Sequential(layer, nn.ReLU(inplace=True)))
        inputs, sides = outputs, [math.ceil(each / 2) for each in sides]
        if math.prod(sides) <= FEW_CELLS:
            break
    return layers


def _largest(box: spaces.Box) -> float:
    """Of any of its numbers. An unbounded box is taken to have a spread of 1."""
    largest = float(np.abs([box.low, box.high], dtype=float).max())
    return largest if 0 < largest < math.inf else GAIN
