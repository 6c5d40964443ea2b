"""Road and road users, drawn from the ground up."""

import itertools

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.maps.map import Map
from lanewise.rendering.canvas import Canvas
from lanewise.rendering.figures import Figure
from lanewise.rendering.roadway import Deck, roadway_of
from lanewise.rendering.snapshot import Snapshot


def draw_road(canvas: Canvas, map: Map, snapshot: Snapshot | None) -> list[Figure]:
    """Draw the road, the goal, whoever is under a bridge, and the signals. Returns the others."""
    roadway = roadway_of(map)
    goal: BaseGeometry = snapshot.goal.polygon if snapshot and snapshot.goal else shapely.Polygon()
    placed: list[tuple[Figure, Deck | None]] = [
        (figure, roadway.deck_over(figure.state[1:3], figure.elevation, figure.body.length))
        for figure in (_in_view(canvas, snapshot) if snapshot else [])
    ]
    roadway.draw(canvas, goal)
    for deck in roadway.decks:
        for figure, cover in placed:
            if cover is deck:
                figure.draw(canvas)
        roadway.draw_deck(canvas, deck, goal)
    roadway.lamps.draw(canvas, snapshot.lights if snapshot else {})
    roadway.signs.draw(canvas)
    if snapshot and any(figure is snapshot.ego and cover is not None for figure, cover in placed):
        snapshot.ego.draw_outline(canvas)
    return [figure for figure, cover in placed if cover is None]


def _in_view(canvas: Canvas, snapshot: Snapshot) -> list[Figure]:
    """The ego comes last, so that nobody hides it."""
    ids = sorted(snapshot.figures, key=lambda id: (id == snapshot.ego_id, id))
    figures = [snapshot.figures[id] for id in ids]
    points = np.array([each.state[1:3] for each in figures])
    seen = canvas.sees(points, within=[each.body.length for each in figures])
    return list(itertools.compress(figures, seen))
