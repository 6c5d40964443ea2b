"""What the renderer would draw, as shapes for a browser to draw."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.rendering.canvas import Canvas, View

SCALE = 8.0  # pixels per metre, about those of a replay


class Shape(NamedTuple):
    path: str  # as in SVG, in metres; empty if all of it is outside the window
    color: str
    metres: float = 0.0  # the width of a line; 0 for an area
    pixels: float = 0.0  # its least width


class Text(NamedTuple):
    text: str
    x: float  # of its middle
    y: float
    color: str
    metres: float  # the font's size


class ShapeCanvas(Canvas):
    """Collects `shapes` and `texts` in place of pixels.

    They are cut to `window`, and relative to `origin` since browsers draw in float32.
    """

    def __init__(self, origin: ArrayLike = (0, 0), window: BaseGeometry | None = None) -> None:
        super().__init__(View(np.asarray(origin), SCALE, (1, 1)), "white")
        self.shapes: list[Shape] = []
        self.texts: list[Text] = []
        self._window = window

    def polygon(self, points: ArrayLike, color: str) -> None:
        self._add([np.asarray(points)], color)

    def area(self, area: BaseGeometry, color: str) -> None:
        rings = shapely.get_rings(self._parts(area))
        self._add(map(shapely.get_coordinates, rings), color)

    def lines(self, lines: BaseGeometry, color: str, metres: float, pixels: float = 1) -> None:
        self._add(map(shapely.get_coordinates, self._parts(lines)), color, metres, pixels)

    def text(self, middle: ArrayLike, text: str, color: str, metres: float) -> None:
        x, y = np.subtract(middle, self.view.center).tolist()
        self.texts.append(Text(text, x, y, color, metres))

    def _parts(self, geometry: BaseGeometry) -> list[BaseGeometry]:
        parts = shapely.get_parts(geometry)
        if self._window is not None:
            parts = parts[shapely.intersects(self._window, parts)]
            parts = shapely.get_parts(shapely.intersection(parts, self._window))
        return list(parts)

    def _add(self, paths: Iterable[Floats], color: str, *widths: float) -> None:
        text = "".join(self._path(points) for points in paths if len(points) > 1)
        self.shapes.append(Shape(text, color, *widths))

    def _path(self, points: Floats) -> str:
        """Each point but the first is relative to the one before, which compresses far better."""
        centimetres = np.rint(100 * (points - self.view.center))
        steps = ((centimetres[1:] - centimetres[:-1]) / 100).ravel().tolist()
        return "M{:.2f} {:.2f}l".format(*centimetres[0] / 100) + " ".join(map("{:g}".format, steps))
