"""Borders that a file draws independently, brought into rows that face each other."""

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.maps.lane import distances_along

_CLOSEST_ROWS = 0.005  # m along the centre line
_MOST_POINTS = 10_000  # of a border; each is compared with all of the other's


def face_each_other(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Two borders (n, 3) and (m, 3), each with a point opposite every point of the other."""
    if max(len(left), len(right)) > _MOST_POINTS:
        raise InputError(f"a lanelet's border may have at most {_MOST_POINTS:,} points")
    along_left, along_right = distances_along(left[:, :2]), distances_along(right[:, :2])
    on_left = np.concatenate([along_left, _nearest_places(right, left, along_left[-1])])
    on_right = np.concatenate([_nearest_places(left, right, along_right[-1]), along_right])
    # Sorting each side by itself keeps all its corners, and lets no two rows cross.
    return _at(left, along_left, np.sort(on_left)), _at(right, along_right, np.sort(on_right))


def without_repeats(left: Floats, right: Floats) -> tuple[Floats, Floats, Floats]:
    """From rows (n, 3): the borders (m, 2) and heights (m,) of those that lead onward."""
    center = (left + right) / 2
    along = distances_along(center[:, :2])
    is_kept = (np.diff(along, prepend=0) > _CLOSEST_ROWS) & (along < along[-1] - _CLOSEST_ROWS)
    is_kept[[0, -1]] = True
    return left[is_kept, :2], right[is_kept, :2], center[is_kept, 2]


def _nearest_places(points: Floats, line: Floats, length: float) -> Floats:
    """Metres along `line` for each of `points`, of which the ends go to its ends."""
    inner = shapely.line_locate_point(shapely.linestrings(line), shapely.points(points[1:-1]))
    return np.concatenate([[0.0], inner, [length]])


def _at(line: Floats, along: Floats, places: Floats) -> Floats:
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])
