"""The part of a map that replays show."""

from collections.abc import Collection

import numpy as np
import shapely

from lanewise.benchmark.report.packing import pack
from lanewise.benchmark.report.replays import Replay
from lanewise.benchmark.report.shapes import ShapeCanvas
from lanewise.maps.map import Map
from lanewise.rendering.roadway import roadway_of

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
        {"origin": origin.tolist(), "hasJunctions": roadway.has_junctions, "shapes": canvas.shapes}
    )
