"""The part of a map that replays show."""

from collections.abc import Collection
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.benchmark.report.packing import pack
from lanewise.benchmark.report.replays import Replay
from lanewise.benchmark.report.shapes import SCALE, ShapeCanvas
from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.lamps import Lamps
from lanewise.rendering.roadway import roadway_of
from lanewise.rendering.sign_faces import draw_face
from lanewise.rendering.signs import Signs, sign_radius

_MARGIN = 10.0  # m beyond the picture, where the road's cut ends stay unseen


def road_near(map: Map, replays: Collection[Replay]) -> str:
    """The packed road, without a goal: each replay brings its own."""
    window = shapely.union_all(
        [shapely.LineString(each.route).buffer(each.sight + _MARGIN, 4) for each in replays]
    )
    shapely.prepare(window)
    origin = np.round(window.centroid.coords[0])
    roadway, canvas, no_goal = roadway_of(map), ShapeCanvas(origin, window), shapely.Polygon()
    roadway.draw(canvas, no_goal)
    for deck in roadway.decks:
        roadway.draw_deck(canvas, deck, no_goal)
    return pack(
        {
            "origin": origin.tolist(),
            "hasJunctions": roadway.has_junctions,
            "shapes": canvas.shapes,
            **_lamps(map, roadway.lamps, origin, window),
            **_signs(roadway.signs, origin, window),
        }
    )


def _lamps(map: Map, lamps: Lamps, origin: Floats, window: BaseGeometry) -> dict[str, Any]:
    """Each has its light's index, by which a replay tells its colour."""
    seen = [lamp for lamp in lamps.all if window.intersects(shapely.Point(lamp.outline[0]))]
    housings, outlines = ShapeCanvas(origin), ShapeCanvas(origin)
    for lamp in seen:
        housings.polygon(lamp.housing, colors.HOUSING)
        outlines.polygon(lamp.outline, colors.LIGHTS["off"])
    lights = [map.light_index(lamp.light) for lamp in seen]
    return {"housings": housings.shapes, "lamps": list(zip(lights, outlines.shapes, strict=True))}


def _signs(signs: Signs, origin: Floats, window: BaseGeometry) -> dict[str, Any]:
    """Each names its face, which the browser keeps upright as the picture turns."""
    seen = [sign for sign in signs.all if window.intersects(shapely.Point(sign.foot))]
    radius, faces = sign_radius(SCALE), {}
    for face in dict.fromkeys(sign.face for sign in seen):
        draw_face(canvas := ShapeCanvas(), face, np.zeros(2), radius)
        faces[face] = {"shapes": canvas.shapes, "texts": canvas.texts}
    places = [[sign.face, *(sign.middle(radius) - origin).round(2).tolist()] for sign in seen]
    return {"faces": faces, "signs": places}
