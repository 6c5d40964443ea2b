"""The roads of the built-in scenarios."""

import functools

import numpy as np

from lanewise.maps.lane import Lane
from lanewise.maps.map import Map

LANE_WIDTH = 3.5  # m
_TAPER = 10.0  # m over which an ending lane narrows away
_BEND_PERIOD = 500.0  # m; one bend to the left and one to the right
_TIGHTEST_RADIUS = 500.0  # m, on the middle of the road


@functools.lru_cache(maxsize=16)
def merging_road(through_length: float, ending_length: float, speed_limit: float) -> Map:
    """The lane `through`, and on its right the lane `ending`, which tapers into it."""
    through = Lane.from_center(
        "through",
        [(0, 0), (through_length, 0)],
        LANE_WIDTH,
        speed_limit=speed_limit,
        right="ending",
    )
    share = np.linspace(0, 1, 41)
    x = np.concatenate([[0], ending_length - _TAPER * (1 - share)])
    width = LANE_WIDTH * np.concatenate([[1], (1 + np.cos(np.pi * share)) / 2])
    left_y = np.full_like(x, -LANE_WIDTH / 2)
    ending = Lane(
        "ending",
        np.column_stack([x, left_y]),
        np.column_stack([x, left_y - width]),
        speed_limit=speed_limit,
        left="through",
    )
    return Map([through, ending])


@functools.lru_cache(maxsize=16)
def winding_road(lanes: int, length: float, speed_limit: float) -> Map:
    """Lanes `0` (on the right) to `lanes - 1`, bending left and right in turn."""
    s, step = np.linspace(0, length, round(2 * length) + 1, retstep=True)
    wavenumber = 2 * np.pi / _BEND_PERIOD

    def direction(at: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(1j * np.sin(wavenumber * at) / (wavenumber * _TIGHTEST_RADIUS)))

    middle = np.concatenate([[0], np.cumsum(step * direction(s[:-1] + step / 2))])
    lines = [middle + 1j * direction(s) * LANE_WIDTH * (k - lanes / 2) for k in range(lanes + 1)]
    borders = [np.column_stack([line.real, line.imag]) for line in lines]
    return Map(
        Lane(
            str(k),
            borders[k + 1],
            borders[k],
            speed_limit=speed_limit,
            left=str(k + 1) if k + 1 < lanes else None,
            right=str(k - 1) if k > 0 else None,
        )
        for k in range(lanes)
    )
