"""Drawing in map coordinates."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats

_OVERSCAN = 3.0  # m beyond the picture's edge, where the cut ends of wide lines stay unseen


class View(NamedTuple):
    """A rectangle of the map around `center`, in which `heading` points to the right."""

    center: Floats
    scale: float  # pixels per metre
    size: tuple[int, int]  # pixels across and down
    heading: float = 0.0

    def to_pixels(self, points: ArrayLike) -> Floats:
        """Points (..., 2) as columns and rows."""
        turned = (np.asarray(points) - self.center) @ self._axes
        return np.asarray(self.scale * turned + np.divide(self.size, 2))

    def to_map(self, pixels: ArrayLike) -> Floats:
        from_middle = np.asarray(pixels) - np.divide(self.size, 2)
        return np.asarray(self.center + from_middle @ self._axes / self.scale)

    @property
    def reach(self) -> Floats:
        """(2,): the most that x and y differ from the centre's."""
        return np.asarray(np.abs(self._axes) @ self.size / (2 * self.scale))

    @property
    def _axes(self) -> Floats:
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return np.array([[cos, sin], [sin, -cos]])


class Canvas:
    """Pillow does not smooth edges, so it draws `oversampling` times too large and scales down."""

    def __init__(self, view: View, background: str, oversampling: int = 3) -> None:
        self.view, self._oversampling = view, oversampling
        size = (view.size[0] * oversampling, view.size[1] * oversampling)
        self._large = view._replace(scale=view.scale * oversampling, size=size)
        self._image = Image.new("RGB", size, background)
        self._draw = ImageDraw.Draw(self._image)
        self._reach = view.reach + _OVERSCAN

    def sees(self, points: Floats, within: ArrayLike) -> NDArray[np.bool_]:
        """Whether anything `within` so many metres of each of `points` (n, 2) may be in view."""
        outside = (np.abs(points - self.view.center) - self._reach).max(axis=-1)
        return np.asarray(outside < np.asarray(within))

    def polygon(self, points: ArrayLike, color: str) -> None:
        self._draw.polygon(self._pixels(points), fill=color)

    def area(self, area: BaseGeometry, color: str) -> None:
        """Fill polygons, and leave their holes as they are."""
        for part in () if area.is_empty else self._visible_parts(area):
            if not isinstance(part, shapely.Polygon):
                continue
            shell, *holes = self._paths(shapely.get_rings(part))
            kept = [self._cut_out(hole) for hole in holes]
            self._draw.polygon(shell, fill=color)
            for patch, corner, mask in kept:
                self._image.paste(patch, corner, mask)

    def line(self, points: ArrayLike, color: str, metres: float) -> None:
        self._stroke([self._pixels(points)], color, metres, pixels=1)

    def lines(self, lines: BaseGeometry, color: str, metres: float, pixels: float = 1) -> None:
        """They are `metres` wide, or `pixels` if that is more."""
        if not lines.is_empty:
            self._stroke(self._paths(self._visible_parts(lines)), color, metres, pixels)

    def text(self, middle: ArrayLike, text: str, color: str, metres: float) -> None:
        """Upright in the picture, in a bold font whose size is `metres`."""
        size = round(metres * self._large.scale)
        column, row = self._pixels(middle)
        self._draw.text((column, row), text, color, font(size), "mm", stroke_width=round(size / 40))

    def finish(self) -> Image.Image:
        return self._image.reduce(self._oversampling)

    def _stroke(self, paths: list[list[float]], color: str, metres: float, pixels: float) -> None:
        width = round(max(metres * self.view.scale, pixels) * self._oversampling)
        joint = "curve" if width > 2 * self._oversampling else None  # slow; thin lines need none
        for path in paths:
            self._draw.line(path, color, width, joint)

    def _cut_out(self, path: list[float]) -> tuple[Image.Image, tuple[int, int], Image.Image]:
        """What lies within a ring now, as the arguments that paste it back."""
        pixels = np.reshape(path, (-1, 2)).astype(int)
        (left, top), (right, bottom) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
        patch = self._image.crop((left, top, right + 1, bottom + 1))
        mask = Image.new("1", patch.size)
        ImageDraw.Draw(mask).polygon((pixels - (left, top)).ravel().tolist(), fill=1)
        return patch, (left, top), mask

    def _visible_parts(self, geometry: BaseGeometry) -> NDArray[np.object_]:
        low, high = self.view.center - self._reach, self.view.center + self._reach
        try:
            visible = shapely.clip_by_rect(geometry, *low, *high)
        except shapely.errors.GEOSException:  # the quick way fails on slivers at the window's edge
            visible = shapely.intersection(geometry, shapely.box(*low, *high))
        parts = shapely.get_parts(visible)
        return np.asarray(parts[~shapely.is_empty(parts)])

    def _paths(self, lines: NDArray[np.object_]) -> list[list[float]]:
        """Each line's pixels. Converting all at once is many times faster."""
        pixels = self._pixels(shapely.get_coordinates(lines))
        ends = (2 * shapely.get_num_coordinates(lines).cumsum()).tolist()
        return [pixels[start:end] for start, end in itertools.pairwise([0, *ends])]

    def _pixels(self, points: ArrayLike) -> list[float]:
        pixels: list[float] = self._large.to_pixels(points).ravel().tolist()
        return pixels


@functools.cache
def font(pixels: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)
