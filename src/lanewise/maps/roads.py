"""The built-in scenarios' roads without junctions."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane, left_normals
from lanewise.maps.map import Map
from lanewise.maps.paths import LANE_WIDTH, arc, lane_along, points, taper
from lanewise.maps.sharing import shared_map

_MOTORWAY_TAPER = 40.0  # m over which a lane narrows away
_BEND_PERIOD = 500.0  # m; one bend to the left and one to the right
_TIGHTEST_RADIUS = 500.0  # m, on the middle of the road


@functools.lru_cache(maxsize=16)
def merging_road(
    through_length: float,
    ending_length: float,
    taper_length: float,
    speed_limit: float,
    width: float,
) -> Map:
    """The lane `through`, and on its right the lane `ending`, which tapers into it."""
    through = Lane.from_center(
        "through",
        [(0, 0), (through_length, 0)],
        width,
        speed_limit=speed_limit,
        right="ending",
    )
    along, narrowing = taper(taper_length, width)
    x = np.concatenate([[0], ending_length - taper_length + along])
    widths = np.concatenate([[width], narrowing])
    left_y = np.full_like(x, -width / 2)
    ending = Lane(
        "ending",
        np.column_stack([x, left_y]),
        np.column_stack([x, left_y - widths]),
        speed_limit=speed_limit,
        left="through",
    )
    return shared_map([through, ending])


@functools.lru_cache(maxsize=16)
def winding_road(lanes: int, length: float, speed_limit: float, width: float) -> Map:
    """Lanes `0` (on the right) to `lanes - 1`, bending left and right in turn."""
    s, step = np.linspace(0, length, round(2 * length) + 1, retstep=True)
    wavenumber = 2 * np.pi / _BEND_PERIOD

    def direction(at: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(1j * np.sin(wavenumber * at) / (wavenumber * _TIGHTEST_RADIUS)))

    middle = np.concatenate([[0], np.cumsum(step * direction(s[:-1] + step / 2))])
    lines = [middle + 1j * direction(s) * width * (k - lanes / 2) for k in range(lanes + 1)]
    borders = [points(line) for line in lines]
    return shared_map(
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


@functools.lru_cache(maxsize=16)
def onramp_road(joins: float, ends: float, length: float, speed_limit: float, width: float) -> Map:
    """The lanes `left` and `right`, and a `ramp` that curves in and runs beside them a while."""
    # The left border, laid backwards from where the ramp joins.
    bend = arc(joins - 0.5j * width, np.pi, radius=300, turn=1 / 3)[::-1]
    along, narrowing = taper(_MOTORWAY_TAPER, width)
    border = np.concatenate([bend, ends - _MOTORWAY_TAPER + along - 0.5j * width])
    widths = np.concatenate([np.full(len(bend), width), narrowing])
    straight = np.array([0, length])
    return shared_map(
        [
            lane_along(
                "right", straight, width, speed_limit=speed_limit, left="left", right="ramp"
            ),
            lane_along(
                "left", straight + 1j * width, width, speed_limit=speed_limit, right="right"
            ),
            _lane_right_of("ramp", border, widths, speed_limit=speed_limit, left="right"),
        ]
    )


@functools.lru_cache(maxsize=16)
def exit_road(lanes: int, opens: float, leaves: float, length: float, speed_limit: float) -> Map:
    """Lanes `before/k` and `after/k`, from k = 0 on the right, and an `exit` lane to a `ramp`."""
    made = []
    for part, ends in (("before", (0, leaves)), ("after", (leaves, length))):
        for k in range(lanes):
            outermost = "exit" if part == "before" else None
            made.append(
                lane_along(
                    f"{part}/{k}",
                    np.array(ends) + 1j * k * LANE_WIDTH,
                    speed_limit=speed_limit,
                    successors=[f"after/{k}"] if part == "before" else [],
                    left=f"{part}/{k + 1}" if k + 1 < lanes else None,
                    right=f"{part}/{k - 1}" if k else outermost,
                )
            )
    along, narrowing = taper(_MOTORWAY_TAPER)
    border = np.append(opens + along, leaves) - 0.5j * LANE_WIDTH
    widths = np.append(narrowing[::-1], LANE_WIDTH)
    made.append(
        _lane_right_of(
            "exit", border, widths, speed_limit=speed_limit, left="before/0", successors=["ramp"]
        )
    )
    bend = arc(leaves - 1j * LANE_WIDTH, 0, radius=80, turn=-np.pi / 2)
    return shared_map([*made, lane_along("ramp", bend, speed_limit=speed_limit)])


@functools.lru_cache(maxsize=16)
def street(length: float, width: float, speed_limit: float) -> Map:
    """The one lane `street`, which bends a little to the left and back."""
    radius = 250.0
    turn = length / 2 / radius
    first = arc(0, 0, radius, turn)
    line = np.concatenate([first, arc(first[-1], turn, radius, -turn)[1:]])
    return shared_map([lane_along("street", line, width, speed_limit=speed_limit)])


def _lane_right_of(id: str, border: ArrayLike, widths: Floats, **links: Any) -> Lane:
    left = points(border)
    return Lane(id, left, left - left_normals(left) * widths[:, None], **links)
