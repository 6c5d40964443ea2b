"""Telling a map's lanes apart, for whoever has to name them in a scenario file."""

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.rendering.labels import Labels
from lanewise.rendering.tiles import Tiles

_CLEAR = 1.0  # m from other centre lines, at which a point clearly belongs to its own


def lane_extents(tiles: Tiles) -> list[Floats]:
    """A line across the start of each lane, and along those that a junction leaves unmarked."""
    lanes = tiles.map.lanes
    starts = [np.array([lane.left_border[0], lane.right_border[0]]) for lane in lanes]
    return starts + [lanes[index].center for index in np.unique(tiles.lane[tiles.in_junction])]


def name_lanes(labels: Labels, tiles: Tiles) -> None:
    lanes = tiles.map.lanes
    lines = np.array([shapely.LineString(lane.center) for lane in lanes])
    tree = shapely.STRtree(lines)
    in_junction = set(tiles.lane[tiles.in_junction].tolist())
    # Long lanes go first: they are the ones that people look for.
    for index in sorted(range(len(lanes)), key=lambda each: -lanes[each].length):
        count = int(np.clip(lanes[index].length, 3, 30))
        from_middle = 0.5 + np.outer(np.linspace(0, 0.47, count), (1, -1)).ravel()[1:]
        points = shapely.line_interpolate_point(lines[index], from_middle, normalized=True)
        if index in in_junction:
            # A label would cover several lanes, so it points to where this one runs alone.
            others = np.setdiff1d(tree.query(lines[index], "dwithin", _CLEAR), index)
            clearance = shapely.distance(points[:, None], lines[others]).min(axis=1, initial=_CLEAR)
            points = points[np.argsort(-clearance, kind="stable")]
        labels.name(lanes[index].id, shapely.get_coordinates(points), aside=index in in_junction)
