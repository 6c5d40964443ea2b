"""The paths that scripted road users follow, as the states that the core takes."""

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError


def polyline_course(
    points: ArrayLike, times: ArrayLike | None = None, headings: ArrayLike | None = None
) -> Floats:
    """States (2n - 2, 5) from points (n, 2). Each side has its own two, so corners are sharp.

    With `times`, each side has the speed that keeps to them. Without `headings`, each is faced
    along, and a wait keeps the heading of the last move.
    """
    corners = np.asarray(points, float)
    sides = np.diff(corners, axis=0)
    lengths = np.hypot(*sides.T)
    if len(corners) < 2 or (times is None and not lengths.any()):
        raise InputError("a path needs two different points")
    ends = np.arange(len(corners)).repeat(2)[1:-1]
    if headings is None:
        moves = np.where(lengths > 0, np.arange(len(sides)), np.argmax(lengths > 0))
        along = np.arctan2(sides[:, 1], sides[:, 0])[np.maximum.accumulate(moves)].repeat(2)
    else:
        along = np.asarray(headings, float)[ends]
    clock, speeds = np.zeros(len(corners)), np.zeros(len(sides))
    if times is not None:
        clock = np.asarray(times, float)
        if (np.diff(clock) <= 0).any():
            raise InputError("the times along a path must rise")
        speeds = lengths / np.diff(clock)
    return np.column_stack([clock[ends], corners[ends], along, speeds.repeat(2)])
