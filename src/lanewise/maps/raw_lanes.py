"""Lanes as a file describes them, before they are repaired."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.maps.lane import Stretch, distances_along
from lanewise.maps.map import MOST_LANES

Points = NDArray[np.complex128]  # x + iy

WIDEST_GAP = 1.0  # m between the centre lines of linked lanes that needs no repair

WHOLE_LANE: Sequence[Stretch] = ((0.0, math.inf),)

# An omission that several formats share.
SECOND_DIRECTION = "the second direction of two-way lanes"


@dataclasses.dataclass
class RawLane:
    """The arguments of a `Lane`, which may yet prove too small to keep or wrongly linked."""

    id: str
    left_border: Floats
    right_border: Floats
    speed_limit: float
    _: dataclasses.KW_ONLY
    successors: Sequence[str] = ()
    guesses: Sequence[str] = ()  # successors if they fit, and no fault of the file's if not
    left: str | None = None
    right: str | None = None
    priority: int = 0
    elevation: Floats | float = 0.0
    solid_left: Sequence[Stretch] = ()  # they may reach past its ends
    solid_right: Sequence[Stretch] = ()
    # The junctions at its two ends, in a format whose roads meet nowhere else.
    nodes: tuple[str, str] | None = None

    @property
    def is_in_junction(self) -> bool:
        return self.nodes is not None and self.nodes[0] == self.nodes[1]

    def rows(self) -> Floats:
        """(n, 5): the left border's x and y, the right border's, and the elevation."""
        heights = np.broadcast_to(self.elevation, len(self.left_border))
        return np.column_stack([self.left_border, self.right_border, heights])

    def set_rows(self, rows: Floats) -> None:
        self.left_border, self.right_border, self.elevation = rows[:, :2], rows[:, 2:4], rows[:, 4]

    def center(self) -> Points:
        return as_complex(self.left_border + self.right_border) / 2

    def distances(self) -> Floats:
        """(n,): the value of `s` at each point of the centre line."""
        return distances_along((self.left_border + self.right_border) / 2)

    @property
    def length(self) -> float:
        return float(self.distances()[-1])

    def point_at(self, s: float) -> complex:
        return complex(np.interp(s, self.distances(), self.center()))

    def s_of(self, point: complex) -> float:
        """Where the centre line is nearest to a point."""
        line = shapely.linestrings((self.left_border + self.right_border) / 2)
        return float(shapely.line_locate_point(line, shapely.Point(point.real, point.imag)))


def as_complex(points: Floats) -> Points:
    """From (n, 2) to (n,)."""
    return points[:, 0] + 1j * points[:, 1]


def rows_around(
    center: Points, directions: Points, widths: Floats | float, heights: Floats | float
) -> Floats:
    """The rows of a lane that runs in these directions at the points of its centre line."""
    half = 0.5j * widths * np.exp(1j * np.angle(directions))
    left, right = center + half, center - half
    heights = np.broadcast_to(heights, len(center))
    return np.column_stack([left.real, left.imag, right.real, right.imag, heights])


def check_lane_count(count: int) -> None:
    if count == 0:
        raise InputError("the file has no lane to drive on")
    if count > MOST_LANES:
        raise InputError(f"a map may have at most {MOST_LANES:,} lanes, and this one has more")
