"""Crosswalks from the shapes by which files draw them."""

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.maps.signals import Crosswalk

_NARROWEST = 1.0  # m; some files draw no more than a centre line
_CLEARLY_LONGER = 1.5  # times the other side


def crosswalk_between(left: Floats, right: Floats, light: str | None = None) -> Crosswalk:
    """From its two borders (n, 2) and (m, 2), which may be drawn in opposite directions."""
    if (left[-1] - left[0]) @ (right[-1] - right[0]) < 0:
        right = right[::-1]
    start, end = (left[0] + right[0]) / 2, (left[-1] + right[-1]) / 2
    area = shapely.Polygon(np.vstack([left, right[::-1]])).area
    width = area / max(float(np.hypot(*(end - start))), _NARROWEST)
    return Crosswalk((*start,), (*end,), max(width, _NARROWEST), light=light)


def crosswalk_within(corners: Floats, across: complex | None = None) -> Crosswalk:
    """From its outline (n, 2). If that is nearly square, people walk in the direction `across`."""
    start, end, width = axis_of(corners, across)
    return Crosswalk((*start,), (*end,), max(width, _NARROWEST))


def axis_of(corners: Floats, across: complex | None = None) -> tuple[Floats, Floats, float]:
    """The ends of the longer axis of the smallest rectangle around points, and its width."""
    box = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(corners)))
    if len(box) < 2:
        raise InputError("it has no extent")
    if len(box) < 4:
        return box[0], box[-1], 0.0
    short, long = sorted((complex(*side) for side in np.diff(box[:3], axis=0)), key=abs)
    is_square = across is not None and abs(long) < _CLEARLY_LONGER * abs(short)
    if across and is_square and abs((long / across).real) < abs((long / across).imag):
        short, long = long, short
    middle, half = box[:4].mean(axis=0), np.array([long.real, long.imag]) / 2
    return middle - half, middle + half, abs(short)
