"""A map's road, worked out once into shapes that are quick to draw."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas
from lanewise.rendering.lamps import Lamps
from lanewise.rendering.markings import STRIPE, Markings, markings_of, outer_borders
from lanewise.rendering.signs import Signs
from lanewise.rendering.stop_bars import StopBar, stop_bars
from lanewise.rendering.tiles import HEADROOM, Flags, Pairs, Tiles

_SHOULDER, _VERGE, _PAVEMENT = 0.45, 1.1, 2.6  # m beyond the road's edge
_SLIVER = 2.0  # m; narrower ground between pavements is paved too
_LINE, _BLOCK = 0.15, 0.5  # m wide
_ABUTMENT = 6.0  # m that a bridge reaches beyond the road under it
_MOST_DECKS = 4
_TOLERANCE = 0.01  # m


class Deck(NamedTuple):
    """The bridges of one level, and those above them."""

    tiles: Flags
    surface: BaseGeometry
    edges: BaseGeometry
    markings: Markings


class Roadway:
    def __init__(self, map: Map) -> None:
        self.tiles = tiles = Tiles(map)
        bars = stop_bars(tiles)
        self.decks = list(_decks(tiles, bars))  # from the lowest up
        self.has_junctions = bool(self.decks or tiles.is_crossed.any())
        road = map.drivable_area.simplify(_TOLERANCE)
        if map.crosswalks:  # people need somewhere to stand
            grown = road.buffer(_PAVEMENT + _SLIVER / 2, quad_segs=4)
            self._verge = grown.buffer(-_SLIVER / 2, quad_segs=4), colors.PAVEMENT
        else:
            self._verge = road.buffer(_VERGE, quad_segs=4), colors.VERGE
        self._asphalt = road.buffer(_SHOULDER, quad_segs=4)
        self._edges = road.boundary
        self._markings = markings_of(tiles, bars, np.ones(len(tiles), dtype=bool))
        self.lamps = Lamps(tiles, bars)
        self.signs = Signs(tiles, bars)

    def draw(self, canvas: Canvas, goal: BaseGeometry) -> None:
        """All of the road as if it were flat. The decks go on top."""
        canvas.area(*self._verge)
        canvas.area(self._asphalt, colors.ASPHALT)
        canvas.area(goal, colors.GOAL)
        _paint(canvas, self._edges, self._markings)

    def draw_deck(self, canvas: Canvas, deck: Deck, goal: BaseGeometry) -> None:
        canvas.lines(deck.edges, colors.PARAPET, 2 * _VERGE)
        canvas.lines(deck.edges, colors.ASPHALT, 2 * _SHOULDER)
        canvas.area(deck.surface, colors.ASPHALT)
        if deck.surface.intersects(goal):
            canvas.area(goal.intersection(deck.surface), colors.GOAL)
        _paint(canvas, deck.edges, deck.markings)

    def deck_over(self, point: Floats, elevation: float, reach: float) -> Deck | None:
        """The lowest that passes overhead within `reach` metres."""
        if not self.decks:
            return None
        near = self.tiles.tree.query(shapely.box(*(point - reach), *(point + reach)))
        overhead = near[self.tiles.elevation[near] >= elevation + HEADROOM]
        level = near[np.abs(self.tiles.elevation[near] - elevation) < HEADROOM]
        found = [deck for deck in self.decks if deck.tiles[overhead].any()]
        # A deck holds those above it too, so the one that carries the point must be passed over.
        clear = [deck for deck in found if not deck.tiles[level].any()]
        return clear[0] if clear else found[-1] if found else None


@functools.lru_cache(maxsize=8)
def roadway_of(map: Map) -> Roadway:
    return Roadway(map)


def _decks(tiles: Tiles, bars: Sequence[StopBar]) -> Iterator[Deck]:
    overpasses = tiles.overpasses
    for _ in range(_MOST_DECKS):
        if not len(overpasses.own):
            return
        upper = np.unique(overpasses.own)
        found, near = tiles.tree.query(shapely.points(tiles.center[upper]), "dwithin", _ABUTMENT)
        chosen = tiles.flags(near[np.abs(tiles.rise(Pairs(upper[found], near))) < HEADROOM / 2])
        # Growing the tiles a little closes the seams between lanes.
        surface = shapely.union_all(shapely.buffer(tiles.polygons[chosen], 0.1, join_style="mitre"))
        edges = outer_borders(tiles, chosen)
        yield Deck(chosen, surface.simplify(_TOLERANCE), edges, markings_of(tiles, bars, chosen))
        overpasses = overpasses.where(chosen[overpasses.other])


def _paint(canvas: Canvas, edges: BaseGeometry, markings: Markings) -> None:
    # From afar, lines of a whole pixel would outshine the road.
    pixels = 1 if canvas.view.scale > 4.5 else 2 / 3
    canvas.lines(edges, colors.PAINT, _LINE, pixels)
    canvas.lines(markings.lane_lines, colors.PAINT, _LINE, pixels)
    canvas.lines(markings.center_lines, colors.PAINT, 1.5 * _LINE, 1.5 * pixels)
    canvas.lines(markings.stripes, colors.ZEBRA, STRIPE, pixels)
    canvas.lines(markings.blocks, colors.PAINT, _BLOCK)
