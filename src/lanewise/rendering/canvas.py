"""Drawing in map coordinates."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont
from shapely.geometry.base import BaseGeometry

from lanewise._checks import Floats

WIDTH, HEIGHT = 960, 288  # pixels; multiples of 16, as video codecs like them
_OVERSAMPLING = 3  # Pillow does not smooth edges, so we draw large and scale down


class Canvas:
    """A view `span` metres wide around `center`, in which `heading` points to the right."""

    def __init__(self, center: Floats, heading: float, span: float, background: str) -> None:
        self._image = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING), background)
        self._draw = ImageDraw.Draw(self._image)
        self._center, self._radius = center, 0.6 * span
        self._pixels_per_metre = WIDTH * _OVERSAMPLING / span
        cos, sin = np.cos(heading), np.sin(heading)
        self._transform = self._pixels_per_metre * np.array([[cos, sin], [sin, -cos]])

    def sees(self, points: Floats) -> np.ndarray:
        """Whether each of `points` (..., 2) may be in view."""
        return np.asarray(np.abs(points - self._center).max(axis=-1) < self._radius)

    def crop(self, area: BaseGeometry) -> BaseGeometry:
        low, high = self._center - self._radius, self._center + self._radius
        window: shapely.Polygon = shapely.box(
            float(low[0]), float(low[1]), float(high[0]), float(high[1])
        )
        return area.intersection(window)

    def polygon(self, points: ArrayLike, color: str) -> None:
        self._draw.polygon(self._pixels(points), fill=color)

    def area(self, area: BaseGeometry, color: str) -> None:
        """Fill polygons, and leave their holes as they are."""
        mask = Image.new("1", self._image.size)
        for ring, is_hole in _rings(area):
            ImageDraw.Draw(mask).polygon(self._pixels(ring), fill=int(not is_hole))
        self._image.paste(color, mask=mask)

    def outline(self, area: BaseGeometry, color: str, metres: float) -> None:
        for ring, _ in _rings(area):
            self.line(ring, color, metres)

    def line(self, points: ArrayLike, color: str, metres: float) -> None:
        width = max(round(metres * self._pixels_per_metre), _OVERSAMPLING)
        self._draw.line(self._pixels(points), fill=color, width=width, joint="curve")

    def text(self, text: str, color: str, right: bool = False) -> None:
        """Write in one of the top corners."""
        font = ImageFont.load_default(17 * _OVERSAMPLING)
        corner = ((WIDTH - 14 if right else 14) * _OVERSAMPLING, 10 * _OVERSAMPLING)
        self._draw.text(corner, text, fill=color, font=font, anchor="ra" if right else "la")

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def _pixels(self, points: ArrayLike) -> list[float]:
        middle = np.array(self._image.size) / 2
        pixels: list[float] = (
            ((np.asarray(points) - self._center) @ self._transform + middle).ravel().tolist()
        )
        return pixels


def _rings(area: BaseGeometry) -> Iterator[tuple[Floats, bool]]:
    """Each ring's points and whether it is a hole; large polygons first, so islands last."""
    polygons = [part for part in shapely.get_parts(area) if isinstance(part, shapely.Polygon)]
    for polygon in sorted(polygons, key=lambda each: -each.envelope.area):
        for number, ring in enumerate(shapely.get_rings(polygon)):
            yield shapely.get_coordinates(ring), number > 0
