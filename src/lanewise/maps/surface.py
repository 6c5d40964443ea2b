"""The area that lanes cover."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats, InputError
from lanewise.maps.lane import Lane

Area = shapely.Polygon | shapely.MultiPolygon

_SEAM = 0.05  # m; gaps between lanes up to twice this wide are road
_SMALLEST_ISLAND = 10.0  # m²; smaller holes, as between a junction's lanes, are road
_NARROWEST_ISLAND = 0.3  # m on average; narrower holes are road too
_WIDEST_JOINT = 1.5  # m between linked lanes' corners, up to which the road is continuous
_TOOTH = 2.0  # m
_OUTLINE_TOLERANCE = 0.001  # m


@np.errstate(divide="ignore", invalid="ignore")  # GEOS copes with slivers, but raises these flags
def surface_of(lanes: Sequence[Lane], paved: Sequence[BaseGeometry] = ()) -> Area:
    """The lanes and what else is paved, as rings that have the road on their left."""
    points = [border for lane in lanes for border in (lane.right_border, lane.left_border[::-1])]
    owners = np.repeat(np.arange(len(lanes)), [2 * len(lane.left_border) for lane in lanes])
    outlines = shapely.polygons(shapely.linearrings(np.concatenate(points), indices=owners))
    surfaces = np.append(
        np.asarray(shapely.make_valid(outlines, method="structure")), [*_joints(lanes), *paved]
    )
    grown = shapely.union_all(shapely.buffer(surfaces, _SEAM, join_style="mitre"))
    parts = shapely.buffer(shapely.get_parts(grown), -_SEAM, join_style="mitre")
    return _filled(parts)


@np.errstate(divide="ignore", invalid="ignore")
def widened(area: Area, corners: Floats) -> Area:
    """The area together with some boxes, whose corners are (n, 4, 2)."""
    swept = shapely.union_all(shapely.polygons(corners))
    # The boxes' corners would leave an edge like a saw's.
    smooth = swept.buffer(_TOOTH, quad_segs=4).buffer(-_TOOTH, quad_segs=4).simplify(_TOOTH / 50)
    return _filled(area.union(smooth))


def outline_of(area: Area) -> list[Floats]:
    """Its closed rings, each (n, 2)."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))]


def _joints(lanes: Sequence[Lane]) -> Any:
    """The wedges and steps between linked lanes that do not meet exactly."""
    starts = {lane.id: (lane.left_border[0], lane.right_border[0]) for lane in lanes}
    corners = np.reshape(
        [
            (lane.left_border[-1], lane.right_border[-1], *starts[id])
            for lane in lanes
            for id in lane.successors
        ],
        (-1, 4, 2),
    )
    gaps = np.linalg.norm(corners[:, :2] - corners[:, 2:], axis=2)
    is_open = (gaps.max(axis=1) > _SEAM) & (gaps.max(axis=1) < _WIDEST_JOINT)
    return shapely.convex_hull(shapely.linestrings(corners[is_open]))


def _filled(shapes: Any) -> Area:
    parts = shapely.get_parts(shapely.simplify(shapes, _OUTLINE_TOLERANCE))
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
