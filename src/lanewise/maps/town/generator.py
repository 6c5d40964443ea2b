"""A town for each seed."""

from random import Random
from typing import Literal, NamedTuple, get_args

import numpy as np
import shapely

from lanewise.common.checks import Floats, check_known, whole_number
from lanewise.maps.map import Map
from lanewise.maps.paths import Line
from lanewise.maps.sharing import shared_map
from lanewise.maps.town.draft import Draft, coordinates
from lanewise.maps.town.intersections import build_intersection
from lanewise.maps.town.junction_design import design_junctions
from lanewise.maps.town.layout import lay_out
from lanewise.maps.town.plan import Junction, Street, UnfitError
from lanewise.maps.town.roundabouts import build_roundabout
from lanewise.maps.town.street_design import design_street
from lanewise.maps.town.streets import build_street

Side = Literal["right", "left"]

_LEFT_HAND_SHARE = 0.3
_MOST_DRAWS = 1000  # about one in four fits
_LEAST_GAP = 2.0  # m between roads that do not meet


class Town(NamedTuple):
    """A generated road network.

    Attributes:
        map: its lanes and signals. Traffic enters on the lanes without a predecessor and leaves on
            those without a successor, except where they open or end beside another lane.
        side: the side of the road on which it drives.
        parking: the stretches along which cars may be parked. Each is a lane's id, its first and
            last `s`, and the metres from the lane's centre to a car's, positive to the left.
        crossing_places: (n, 4), x and y of both ends of the lines along which people may cross
            without a crosswalk. They end 1 m beyond the kerbs.
    """

    map: Map
    side: Side
    parking: list[tuple[str, float, float, float]]
    crossing_places: Floats


def generate_town(seed: int, *, side: Side | None = None, cramped: bool = False) -> Town:
    """The town of a seed. With the other `side`, it is the mirror image."""
    whole_number("seed", seed, 0, 2**64)
    draw = Random(int(seed))
    drawn: Side = "left" if draw.random() < _LEFT_HAND_SHARE else "right"
    side = drawn if side is None else side
    check_known("side", side, get_args(Side))
    for _ in range(_MOST_DRAWS):
        try:
            return _finished(_draft(draw, cramped), side)
        except UnfitError:
            continue
    raise RuntimeError(f"none of {_MOST_DRAWS} towns drawn from the seed {seed} fits together")


def _draft(draw: Random, is_cramped: bool) -> Draft:
    streets, junctions = lay_out(draw, is_cramped)
    design_junctions(draw, streets, junctions)
    designs = [design_street(draw, street) for street in streets]
    draft = Draft()
    outlines: dict[Street | Junction, Line] = {
        design.street: build_street(draw, draft, design) for design in designs
    }
    for junction in junctions:
        first = len(draft.lanes)
        if junction.control == "roundabout":
            build_roundabout(draft, junction)
        else:
            build_intersection(draw, draft, junction)
        outlines[junction] = np.concatenate([lane.right_border for lane in draft.lanes[first:]])
    _check_apart(outlines)
    return draft


def _check_apart(outlines: dict[Street | Junction, Line]) -> None:
    """A street has an outline, and a junction some points around which its outline is drawn."""
    parts = [*outlines]
    shapes = [
        shapely.Polygon(coordinates(line))
        if isinstance(part, Street)
        else shapely.LineString(coordinates(line)).convex_hull
        for part, line in outlines.items()
    ]
    meeting = {
        (arm.street, part) for part in parts if isinstance(part, Junction) for arm in part.arms
    }
    for a, b in shapely.STRtree(shapes).query(shapes, "dwithin", _LEAST_GAP).T.tolist():
        if a < b and (parts[a], parts[b]) not in meeting:
            raise UnfitError("two roads overlap")


def _finished(draft: Draft, side: Side) -> Town:
    is_mirrored = side == "left"
    lanes = [lane.finished(is_mirrored) for lane in draft.lanes]
    places = np.array(draft.crossing_places, dtype=complex).ravel()
    return Town(
        shared_map(lanes, draft.signals(is_mirrored), has_heavy_traffic=True),
        side,
        [(id, a, b, -offset if is_mirrored else offset) for id, a, b, offset in draft.parking],
        coordinates(places, is_mirrored).reshape(-1, 4),
    )
