"""Lines of straights and arcs. Points are complex, x + iy, which makes turning a product."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane

Line = NDArray[np.complex128]

LANE_WIDTH = 3.5  # m
_ARC_STEP = 0.5  # m


def arc(start: complex, heading: float, radius: float, turn: float) -> Line:
    """From `start` at `heading`, through `turn` radians: to the left if that is positive."""
    angles = np.linspace(0, turn, math.ceil(abs(turn) * radius / _ARC_STEP) + 1)
    to_center = math.copysign(radius, turn) * 1j * np.exp(1j * heading)
    return np.asarray(start + to_center * (1 - np.exp(1j * angles)))


def taper(length: float, width: float = LANE_WIDTH) -> tuple[Floats, Floats]:
    """Distances from 0 to `length`, and the widths there of a lane that narrows away."""
    share = np.linspace(0, 1, 41)
    return length * share, width * (1 + np.cos(np.pi * share)) / 2


def points(line: Any) -> Floats:
    return np.column_stack([np.real(line), np.imag(line)])


def lane_along(id: str, line: Any, width: ArrayLike = LANE_WIDTH, **links: Any) -> Lane:
    return Lane.from_center(id, points(line), width, **links)
