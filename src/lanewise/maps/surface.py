"""The area that lanes cover."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import InputError
from lanewise.maps.lane import Lane

_SEAM = 0.05  # m; gaps between lanes up to twice this wide are road
_SMALLEST_ISLAND = 10.0  # m²; smaller holes, as between a junction's lanes, are road
_NARROWEST_ISLAND = 0.3  # m on average; narrower holes are road too
_OUTLINE_TOLERANCE = 0.001  # m


@np.errstate(divide="ignore", invalid="ignore")  # GEOS copes with slivers, but raises these flags
def surface_of(lanes: Sequence[Lane]) -> shapely.Polygon | shapely.MultiPolygon:
    """The lanes' union, its rings directed with the road on their left."""
    points = [border for lane in lanes for border in (lane.right_border, lane.left_border[::-1])]
    owners = np.repeat(np.arange(len(lanes)), [2 * len(lane.left_border) for lane in lanes])
    outlines = shapely.polygons(shapely.linearrings(np.concatenate(points), indices=owners))
    surfaces = shapely.make_valid(outlines, method="structure")
    grown = shapely.union_all(shapely.buffer(surfaces, _SEAM, join_style="mitre"))
    parts = shapely.buffer(shapely.get_parts(grown), -_SEAM, join_style="mitre")
    parts = shapely.get_parts(shapely.simplify(parts, _OUTLINE_TOLERANCE))
    filled = [_without_small_holes(part) for part in parts if not part.is_empty]
    area: BaseGeometry = shapely.MultiPolygon(filled)
    if len(filled) == 1 or not area.is_valid:  # a filled hole may have had a piece of road in it
        area = shapely.union_all(filled)
    if area.is_empty or not isinstance(area, shapely.Polygon | shapely.MultiPolygon):
        raise InputError("the lanes have no surface to drive on")
    return shapely.orient_polygons(area)


def _without_small_holes(part: shapely.Polygon) -> shapely.Polygon:
    shell, *rings = shapely.get_rings(part)
    holes = [shapely.Polygon(ring) for ring in rings]
    islands = [
        hole.exterior
        for hole in holes
        if hole.area >= max(_SMALLEST_ISLAND, _NARROWEST_ISLAND * hole.length / 2)
    ]
    return shapely.Polygon(shell, islands)
