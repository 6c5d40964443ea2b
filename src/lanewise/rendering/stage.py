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


def draw_road(canvas: Canvas, map: Map, scene: Snapshot | None) -> list[Figure]:
    """Draw the road, the goal and whoever is under a bridge. Returns those left to draw on top."""
    roadway = roadway_of(map)
    goal: BaseGeometry = scene.goal.polygon if scene and scene.goal else shapely.Polygon()
    placed: list[tuple[Figure, Deck | None]] = [
        (figure, roadway.deck_over(figure.state[1:3], figure.elevation, figure.body.length))
        for figure in (_in_view(canvas, scene) if scene else [])
    ]
    roadway.draw(canvas, goal)
    for deck in roadway.decks:
        for figure, cover in placed:
            if cover is deck:
                figure.draw(canvas)
        roadway.draw_deck(canvas, deck, goal)
    if scene and any(figure is scene.ego and cover is not None for figure, cover in placed):
        scene.ego.draw_outline(canvas)
    return [figure for figure, cover in placed if cover is None]


def _in_view(canvas: Canvas, scene: Snapshot) -> list[Figure]:
    """The ego comes last, so that nobody hides it."""
    ids = sorted(scene.figures, key=lambda id: (id == scene.ego_id, id))
    figures = [scene.figures[id] for id in ids]
    points = np.array([each.state[1:3] for each in figures])
    seen = canvas.sees(points, within=[each.body.length for each in figures])
    return list(itertools.compress(figures, seen))
