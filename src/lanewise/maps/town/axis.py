"""A line of straights whose corners are rounded by arcs."""

import cmath
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats
from lanewise.maps.paths import Line

_SLIGHTEST_TURN = 1e-6  # rad


class Bend(NamedTuple):
    start: float  # m along the axis
    end: float
    radius: float  # m


class Axis:
    """The line through `points`. Each arc has `radius`, or the largest for which there is room."""

    def __init__(self, points: Sequence[complex], radius: float = math.inf) -> None:
        legs = [b - a for a, b in itertools.pairwise(points)]
        # A leg between two corners is shared by them.
        rooms = [abs(leg) / (2 if 0 < k < len(legs) - 1 else 1) for k, leg in enumerate(legs)]
        pieces = [(0.0, points[0], cmath.phase(legs[0]), 0.0)]  # s, point, heading, curvature
        self.bends: list[Bend] = []
        for k, (before, after) in enumerate(itertools.pairwise(legs)):
            turn, corner = cmath.phase(after / before), points[k + 1]
            if abs(turn) < _SLIGHTEST_TURN:
                continue
            slope = math.tan(abs(turn) / 2)
            reach = min(radius * slope, rooms[k], rooms[k + 1])
            first, last = corner - reach * before / abs(before), corner + reach * after / abs(after)
            start = pieces[-1][0] + abs(first - pieces[-1][1])
            bend = Bend(start, start + abs(turn) * reach / slope, reach / slope)
            pieces.append((start, first, cmath.phase(before), math.copysign(1 / bend.radius, turn)))
            pieces.append((bend.end, last, cmath.phase(after), 0.0))
            self.bends.append(bend)
        self.length: float = pieces[-1][0] + abs(points[-1] - pieces[-1][1])
        self.least_radius = min([bend.radius for bend in self.bends], default=math.inf)
        self._pieces = pieces

    @functools.cached_property
    def _columns(self) -> list[NDArray[Any]]:
        """Most axes are only tried for their radius, and never need these."""
        return [np.array(column) for column in zip(*self._pieces, strict=True)]

    def poses(self, s: Floats) -> tuple[Line, Line]:
        """The points at some distances along it, and the unit vectors to the left there."""
        index = self._columns[0].searchsorted(s, side="right") - 1
        start, point, heading, curvature = (column[index] for column in self._columns)
        half_turn = curvature * (s - start) / 2
        chord = (s - start) * np.sinc(half_turn / np.pi) * np.exp(1j * (heading + half_turn))
        return point + chord, 1j * np.exp(1j * (heading + 2 * half_turn))


def chord_length(radius: float) -> float:
    """The metres between the points of a bend, so that the chords stay within 3 cm of it."""
    return math.sqrt(8 * 0.03 * radius)


def ease(s: Floats, start: float, end: float) -> Floats:
    """It goes smoothly from 0 at `start` to 1 at `end`, which may be the lower of the two."""
    share = np.minimum(np.maximum((s - start) / (end - start), 0), 1)
    return np.asarray(share * share * (3 - 2 * share))
