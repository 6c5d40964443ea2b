"""Fitting a map onto a page: north up, and a long thin one cut into strips."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.rendering.canvas import View

GAP = 12  # pixels around and between the panels
_MARGIN = 8.0  # m around the road
_THINNEST = 110  # pixels across a panel
_CLOSEST = 12.0  # pixels per metre
_MOST_STRIPS = 10
_NEARLY = 0.8  # of the legible scale, which a slightly larger page makes up
_WORTH_CUTTING = 1.8  # times the scale in one piece


class Panel(NamedTuple):
    corner: tuple[int, int]  # the column and row of its top left pixel
    view: View


def lay_out(area: BaseGeometry, legible: float, side: int, longest_side: int) -> list[Panel]:
    """Panels at one scale that show all of `area`, from west to east or from north to south.

    They fill about `side` pixels. To reach `legible` pixels per metre, the area is first cut
    into strips, and then the page grows up to `longest_side`.
    """
    bounds = _bounds(area)
    along = int(np.ptp(bounds, axis=0).argmax())
    options = [_strips(area, along, count) for count in range(1, _MOST_STRIPS + 1)]
    scales = np.array([side / _page_metres(each, along) for each in options])
    best = int(np.minimum(scales, legible).argmax())
    if scales[0] > _NEARLY * legible or scales[best] < _WORTH_CUTTING * scales[0]:
        best = 0
    scale = float(np.clip(legible, scales[best], scales[best] * longest_side / side))
    scale = min(scale, _CLOSEST)

    panels, corner = [], [0, 0]
    for strip in options[best]:
        width, height = np.maximum(np.ceil(np.ptp(strip, axis=0) * scale), _THINNEST).astype(int)
        view = View(strip.mean(axis=0), scale, (int(width), int(height)))
        panels.append(Panel((corner[0], corner[1]), view))
        corner[1 - along] += view.size[1 - along] + GAP
    return panels


def _bounds(area: BaseGeometry) -> Floats:
    """(2, 2): the lowest and the highest x and y, with the margin."""
    return np.asarray(np.reshape(area.bounds, (2, 2)) + np.array([[-_MARGIN], [_MARGIN]]))


def _strips(area: BaseGeometry, along: int, count: int) -> list[Floats]:
    """The bounds of equally long pieces, each only as wide as what lies in it."""
    whole = _bounds(area)
    cuts = np.linspace(whole[0, along], whole[1, along], count + 1)
    strips = []
    for ends in np.column_stack([cuts[:-1], cuts[1:]]):
        strip = whole.copy()
        strip[:, along] = ends
        if not (piece := area.intersection(shapely.box(*strip.ravel()))).is_empty:
            strip[:, 1 - along] = _bounds(piece)[:, 1 - along]
            strips.append(strip)
    return strips[::-1] if along else strips


def _page_metres(strips: list[Floats], along: int) -> float:
    """The longer side of the strips when they are stacked."""
    sizes = np.ptp(strips, axis=1)
    return float(max(sizes[0, along], sizes[:, 1 - along].sum()))
