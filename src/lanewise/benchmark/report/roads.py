"""A map's road in squares, so that the page holds only what is near a drive, and holds it once."""

import functools
from typing import Any, NamedTuple

import numpy as np
import shapely

from lanewise.benchmark.report.packing import pack
from lanewise.benchmark.report.shapes import SCALE, ShapeCanvas
from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.lamps import LAMP_REACH, Lamp
from lanewise.rendering.roadway import roadway_of
from lanewise.rendering.sign_faces import draw_face
from lanewise.rendering.signs import Sign, sign_radius

_SIDE = 128.0  # m
_OVERLAP = 2.0  # m by which a square reaches into the next, so that no seam shows
_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])


class Square(NamedTuple):
    packed: str
    lights: frozenset[int]  # the indices of those that its lamps show


def squares_near(map: Map, points: Floats, sight: float) -> list[Square]:
    """Those with any road within `sight` metres of `points` (n, 2), up to a side's length."""
    places = np.floor(points / _SIDE)[:, None] + _AROUND
    outside = np.maximum(np.abs((places + 0.5) * _SIDE - points[:, None]) - _SIDE / 2, 0)
    near = places[np.linalg.norm(outside, axis=-1) < sight + LAMP_REACH]
    squares = (_square(map, x, y) for x, y in sorted({*zip(*near.T.tolist(), strict=True)}))
    return [square for square in squares if square]


@functools.lru_cache(maxsize=64)
def _square(map: Map, column: float, row: float) -> Square | None:
    """Its `layers` are the same in all squares of a map. The goal is a part of each replay."""
    origin, roadway, no_goal = _SIDE * np.array([column, row]), roadway_of(map), shapely.Polygon()
    canvas = ShapeCanvas(origin, shapely.box(*(origin - _OVERLAP), *(origin + _SIDE + _OVERLAP)))
    roadway.draw(canvas, no_goal)
    for deck in roadway.decks:
        roadway.draw_deck(canvas, deck, no_goal)

    def holds(point: Floats) -> bool:
        return (point[0] // _SIDE, point[1] // _SIDE) == (column, row)

    lamps = [lamp for lamp in roadway.lamps.all if holds(lamp.outline[0])]
    signs = [sign for sign in roadway.signs.all if holds(sign.foot)]
    if not (lamps or signs or any(shape.path for shape in canvas.shapes)):
        return None
    lights = [map.light_index(lamp.light) for lamp in lamps]
    data = {"origin": origin.tolist(), "layers": canvas.shapes, "lights": lights}
    return Square(pack(data | _lamps(lamps, origin) | _signs(signs, origin)), frozenset(lights))


def _lamps(lamps: list[Lamp], origin: Floats) -> dict[str, Any]:
    housings, outlines = ShapeCanvas(origin), ShapeCanvas(origin)
    for lamp in lamps:
        housings.polygon(lamp.housing, colors.HOUSING)
        outlines.polygon(lamp.outline, colors.LIGHTS["off"])
    return {"housings": housings.shapes, "lamps": outlines.shapes}


def _signs(signs: list[Sign], origin: Floats) -> dict[str, Any]:
    """Each names its face, which the browser keeps upright as the picture turns."""
    radius, faces = sign_radius(SCALE), {}
    for face in dict.fromkeys(sign.face for sign in signs):
        draw_face(canvas := ShapeCanvas(), face, np.zeros(2), radius)
        faces[face] = {"shapes": canvas.shapes, "texts": canvas.texts}
    places = [[sign.face, *(sign.middle(radius) - origin).round(2).tolist()] for sign in signs]
    return {"faces": faces, "signs": places}
