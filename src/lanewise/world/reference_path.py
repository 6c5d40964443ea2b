"""A line along a vehicle's route, and the Frenet frame that it defines."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.common.checks import Floats, InputError, float_array

_CHUNK = 2**14  # distances that are held at once, which then fit the cache
_LAP_COST = 0.01  # m² for each metre from the ego; it decides between two laps of a loop
_REFINEMENTS = 5


@dataclasses.dataclass(frozen=True, eq=False)
class ReferencePath:
    """A line along the ego's route, as k points a metre apart. Its arrays are read-only.

    Attributes:
        s: (k,), metres along it. It is 0 abreast of the ego's rear axle.
        points: (k, 2), x and y in metres.
        heading: (k,), in rad. It is continuous and not wrapped, so that it can be interpolated.
        curvature: (k,), in 1/m, positive in a left bend.
        left_bound, right_bound: (k,), the borders of the usable road, as metres to the left of the
            path, so that the right one is negative. Between them lie its own lane and the lanes
            of the same direction that a car fits in and no solid line parts from it.
        speed_limit: (k,), in m/s.
        dead_end: the `s` at which it ends in a dead end. It is infinite if the lanes go on or
            leave the map.
    """

    s: Floats
    points: Floats
    heading: Floats
    curvature: Floats
    left_bound: Floats
    right_bound: Floats
    speed_limit: Floats
    dead_end: float

    @classmethod
    def from_rows(cls, rows: Floats, dead_end: float) -> Self:
        """Internal: from the core's rows of s, x, y, heading, both bounds and the speed limit."""
        heading = np.unwrap(rows[:, 3])
        heading += (rows[:, 3] - heading)[rows[:, 0] == 0]  # whole turns count from the ego's place
        curvature = np.gradient(heading)
        for array in (rows, heading, curvature):
            array.flags.writeable = False
        left, right, speed_limit = rows[:, 4:].T
        return cls(rows[:, 0], rows[:, 1:3], heading, curvature, left, right, speed_limit, dead_end)

    def to_frenet(self, points: ArrayLike) -> Floats:
        """Points (..., 2) as `s` and metres to the left of the path. NaN stays NaN.

        Past its ends the path runs straight on. Where it passes a place twice, the passage
        nearer to the ego counts.
        """
        pairs = _checked(points)
        flat = pairs.reshape(-1, 2)
        s = self.s[self._nearest(np.nan_to_num(flat - self.points[0]))]
        lowest = np.where(s == self.s[0], -np.inf, s - 1)
        highest = np.where(s == self.s[-1], np.inf, s + 1)
        for _ in range(_REFINEMENTS):
            center, heading = self._pose(s)
            east, north = (flat - center).T
            along = east * np.cos(heading) + north * np.sin(heading)
            aside = north * np.cos(heading) - east * np.sin(heading)
            bend = np.interp(s, self.s, self.curvature, left=0, right=0)
            s = np.clip(s + along / np.maximum(1 - bend * aside, 0.5), lowest, highest)
        return np.column_stack([s, aside]).reshape(pairs.shape)

    def from_frenet(self, points: ArrayLike) -> Floats:
        """The reverse of `to_frenet`, as (..., 3): x, y and the path's heading there."""
        s, aside = np.moveaxis(_checked(points), -1, 0)
        center, heading = self._pose(s)
        x, y = np.moveaxis(center, -1, 0)
        return np.stack([x - aside * np.sin(heading), y + aside * np.cos(heading), heading], -1)

    def __repr__(self) -> str:
        return f"<ReferencePath from {self.s[0]:g} to {self.s[-1]:g} m>"

    def _pose(self, s: Floats) -> tuple[Floats, Floats]:
        x, y, heading = (np.interp(s, self.s, each) for each in (*self.points.T, self.heading))
        beyond = s - np.clip(s, self.s[0], self.s[-1])
        return np.stack([x + beyond * np.cos(heading), y + beyond * np.sin(heading)], -1), heading

    def _nearest(self, places: Floats) -> NDArray[np.intp]:
        """For places (n, 2) relative to the first point, the indices of the nearest points."""
        own = self.points - self.points[0]
        costs = (own**2).sum(axis=1) + _LAP_COST * np.abs(self.s)
        chunks = np.array_split(places, 1 + len(places) * len(own) // _CHUNK)
        return np.concatenate([(costs - 2 * chunk @ own.T).argmin(axis=1) for chunk in chunks])


def _checked(points: ArrayLike) -> Floats:
    array = float_array("points", points)
    if array.shape[-1:] != (2,) or (np.abs(array) > 1e9).any():
        raise InputError(f"points must be pairs of coordinates, not {points!r:.80}")
    return array
