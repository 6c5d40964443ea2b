"""A vehicle's shape and motion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats, InputError, duration_in_seconds, finite_array
from lanewise.common.native import core


class Body(NamedTuple):
    """A vehicle's dimensions, in metres.

    Attributes:
        length, width: those of its rectangle.
        rear_overhang: from its tail to its rear axle.
        wheelbase: from its rear axle to its front axle.
    """

    length: float
    width: float
    rear_overhang: float
    wheelbase: float

    @classmethod
    def of_size(cls, length: float, width: float) -> "Body":
        """Internal: with the default car's proportions."""
        scale = length / CAR.length
        return cls(length, width, scale * CAR.rear_overhang, max(scale * CAR.wheelbase, 0.1))


CAR = Body(*(round(metres, 6) for metres in core.CAR))  # the core holds them as float32


def single_track(
    state: ArrayLike,
    acceleration: float,
    steering: float,
    duration: float,
    wheelbase: float = CAR.wheelbase,
) -> Floats:
    """The trajectory (n, 5) from `state` under constant controls, a row at least every 0.05 s.

    The acceleration is clipped to -8..4 m/s² and the steering angle to ±π/4 rad. Braking stops at
    zero, and accelerating at 50 m/s.
    """
    start = finite_array("state", state, (5,))
    for name, value in (("acceleration", acceleration), ("steering", steering)):
        finite_array(name, value, ())
    if not finite_array("wheelbase", wheelbase, ()) > 0:
        raise InputError(f"wheelbase must be above 0, not {wheelbase!r}")
    if start[4] < 0:
        raise InputError(f"state has the speed {start[4]}, but vehicles do not reverse")
    duration = duration_in_seconds("duration", duration)
    return core.single_track(start.tolist(), acceleration, steering, duration, wheelbase)


def to_map_frame(state: Floats, points: ArrayLike) -> Floats:
    """Points (n, 2), given as metres ahead and left of a vehicle's rear axle, on the map."""
    cos, sin = np.cos(state[3]), np.sin(state[3])
    return np.asarray(state[1:3] + np.asarray(points) @ np.array([[cos, sin], [-sin, cos]]))


def corners(state: Floats, body: Body) -> Floats:
    """(4, 2): the footprint, counter-clockwise from the front left."""
    tail, side = -body.rear_overhang, body.width / 2
    nose = tail + body.length
    return to_map_frame(state, [(nose, side), (tail, side), (tail, -side), (nose, -side)])
