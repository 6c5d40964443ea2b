"""Joins the lanes of linked roads where the file leaves out their own links."""

import itertools
from collections.abc import Mapping

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE, distances_along
from lanewise.maps.opendrive.links import Key, RoadLinks, Successors, lane_id
from lanewise.maps.opendrive.sampling import Strip

_MEETING = 1.0  # m between the centres of two lanes' ends
_NARROWEST_END = 1.0  # m; a narrower lane tapers out or opens there, and is meant to have no link


def join_loose_ends(
    strips: Mapping[Key, Strip], successors: Successors, links: RoadLinks, omissions: Omissions
) -> None:
    """Add to `successors` where a lane without a link meets a lane of an adjoining road.

    `strips` run the way that they are driven.
    """
    (ending, ends, leaving), (starting, starts, arriving) = (_ends(strips, row) for row in (-1, 0))
    entered = {key for onward in successors.values() for key in onward}
    loose_ends = [k for k, key in enumerate(ending) if not successors[key]]
    loose_starts = [k for k, key in enumerate(starting) if key not in entered]
    pairs = _nearest(ends, loose_ends, starts)
    pairs += [(end, start) for start, end in _nearest(starts, loose_starts, ends)]
    for end, start in pairs:
        source, target = ending[end], starting[start]
        is_new = target not in successors[source] and source != target
        if is_new and leaving[end] @ arriving[start] > 0 and links.leaves_open(source, target):
            successors[source][target] = False
            place = f"{lane_id(source)} to {lane_id(target)}"
            omissions.add("the lack of a link between lanes that meet", place)

    driven = {road for road, _, _ in strips}
    joined = {frozenset((key[0], other[0])) for key, each in successors.items() for other in each}
    for pair in links.without_lane_links():
        if pair <= driven and pair not in joined:
            roads = " and ".join(sorted(pair))
            omissions.add("links between roads whose lanes neither meet nor are linked", roads)


def _ends(strips: Mapping[Key, Strip], row: int) -> tuple[list[Key], Floats, Floats]:
    """The lanes that a car can enter (0) or leave (-1), their centres there, and vectors across."""
    rows = np.array([(strip.left[row], strip.right[row]) for strip in strips.values()])
    lengths = np.array([distances_along(strip.left)[-1] for strip in strips.values()])
    across = rows[:, 0] - rows[:, 1]
    is_open = (np.hypot(*across.T) >= _NARROWEST_END) & (lengths >= SHORTEST_LANE)
    keys = list(itertools.compress(strips, is_open))
    return keys, rows.mean(axis=1)[is_open], across[is_open]


def _nearest(points: Floats, chosen: list[int], others: Floats) -> list[tuple[int, int]]:
    """Each chosen row of `points` (n, 2) that meets a row of `others` (m, 2), and that row."""
    tree = shapely.STRtree(np.asarray(shapely.points(others)))
    found = tree.query_nearest(shapely.points(points[chosen]), _MEETING, all_matches=False)
    return [(chosen[own], other) for own, other in found.T.tolist()]
