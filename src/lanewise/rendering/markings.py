"""The lines painted on a road."""

import functools

import numpy as np
import shapely

from lanewise._checks import Floats
from lanewise.maps.map import Map

DASH, DASH_PERIOD = 2.5, 6.0  # m
_ALONGSIDE = 0.3  # m within which a lane's border counts as its neighbour's


@functools.lru_cache(maxsize=8)
def dashes(map: Map) -> Floats:
    """(n, 2, 2): the two ends of each dash between neighbouring lanes."""
    found = [np.empty((0, 2, 2))]
    for lane in map.lanes:
        if lane.left is None:
            continue
        border = shapely.LineString(lane.left_border)
        starts = np.arange(1.0, border.length - DASH, DASH_PERIOD)
        ends = shapely.line_interpolate_point(border, np.column_stack([starts, starts + DASH]))
        neighbour = shapely.LineString(map.lane(lane.left).right_border)
        shapely.prepare(neighbour)
        shared = shapely.dwithin(neighbour, ends, _ALONGSIDE).all(axis=1)
        found.append(shapely.get_coordinates(ends[shared]).reshape(-1, 2, 2))
    return np.concatenate(found)
