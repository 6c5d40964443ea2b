"""Names on a map that keep out of each other's way."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image, ImageDraw
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.canvas import View, font

_FONT = 12  # pixels
_PINS_IN_PICTURE = 110  # on a larger picture, a pin's letters grow to this share of it
_DISTANCES = np.geomspace(2.4, 26, 14)  # in letter heights, from a point to its label
_ANGLES = np.radians([-90, 90, 0, 180, -45, -135, 45, 135, -22, -158, 22, 158, -68, -112, 68, 112])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_OUTLINE = np.array([(-2, -1), (2, -1), (0, 0), (-2, 1), (2, 1)])  # about a label's, likewise
_CELL = 2  # pixels; of the grid that tells what is taken

Place = tuple[Floats, Floats]  # the pixel that a label stands for, and that of its middle


class _Label(NamedTuple):
    text: str
    size: int  # pixels
    fill: str
    point: Floats  # (2,) in pixels
    box: Floats  # (2, 2): two opposite corners


class Labels:
    """Collects labels for `image`, which shows `view`. Those with pointers keep off the `road`."""

    def __init__(self, image: Image.Image, view: View, road: BaseGeometry) -> None:
        self._draw, self._view, self._road = ImageDraw.Draw(image), view, road
        self._taken = np.zeros(np.array(view.size) // _CELL + 1, dtype=bool)
        self._labels: list[_Label] = []

    def keep_clear(self, points: Floats, metres: float) -> None:
        """No label is to come within so many metres of `points` (n, 2)."""
        reach = metres * self._view.scale
        for pixel in self._in_view(points):
            self._cells(pixel - reach, pixel + reach)[:] = True

    def name(self, text: str, points: Floats, aside: bool = False) -> None:
        """On the first of `points` (n, 2) that has room, or else `aside` with a pointer."""
        if len(pixels := self._in_view(points)):
            on_points = [] if aside else zip(pixels, pixels, strict=True)
            places = itertools.chain(on_points, self._around(pixels[0], _FONT))
            self._add(text, _FONT, colors.PAPER, places, pixels[0])

    def pin(self, text: str, points: Floats, fill: str) -> None:
        """Beside the first of `points` (n, 2) that is in view, large enough to be found."""
        if len(pixels := self._in_view(points)):
            size = max(_FONT + 2, max(self._view.size) // _PINS_IN_PICTURE)
            self._add(text, size, fill, self._around(pixels[0], size), pixels[0])

    def draw(self) -> None:
        for _, size, fill, point, box in self._labels:
            color = colors.POINTER if fill == colors.PAPER else fill
            self._draw.line([*point, *box.mean(axis=0)], color, size // _FONT)
            self._draw.ellipse([*point - 2, *point + 2], fill)
        for text, size, fill, _, box in self._labels:
            self._draw.rounded_rectangle(box.ravel().tolist(), size // 4, fill)
            self._draw.text(tuple(box.mean(axis=0)), text, colors.INK, font(size), "mm")

    def _around(self, point: Floats, size: int) -> Iterator[Place]:
        middles = point + size * np.multiply.outer(_DISTANCES, _DIRECTIONS).reshape(-1, 2)
        probes = self._view.to_map(middles[:, None] + size * _OUTLINE)
        on_road = shapely.intersects_xy(self._road, probes[..., 0], probes[..., 1]).any(axis=1)
        for index in np.argsort(on_road, kind="stable"):
            yield point, middles[index]

    def _add(self, text: str, size: int, fill: str, places: Iterable[Place], last: Floats) -> None:
        """If none of the `places` is free, it goes on `last` all the same."""
        half = np.array([font(size).getlength(text) + size / 2, 1.25 * size]) / 2
        free = (each for each in places if self._is_free(each[1] - half, each[1] + half))
        point, middle = next(free, (last, last))
        self._cells(middle - half, middle + half)[:] = True
        self._cells(point - 5, point + 5)[:] = True
        box = np.round([middle - half, middle + half])
        self._labels.append(_Label(text, size, fill, point, box))

    def _in_view(self, points: Floats) -> Floats:
        pixels = self._view.to_pixels(points)
        return pixels[((pixels >= 0) & (pixels < self._view.size)).all(axis=1)]

    def _is_free(self, low: Floats, high: Floats) -> bool:
        is_inside = (low >= 0).all() and (high < self._view.size).all()
        return bool(is_inside and not self._cells(low, high).any())

    def _cells(self, low: Floats, high: Floats) -> np.ndarray:
        (left, top), (right, bottom) = (np.maximum([low, high], 0) // _CELL).astype(int)
        return self._taken[left : right + 1, top : bottom + 1]
