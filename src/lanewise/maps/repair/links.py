"""Which lanes follow each other, and closing the gaps between those that do."""

import collections
import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import distances_along
from lanewise.maps.raw_lanes import WIDEST_GAP, RawLane, as_complex, rows_around
from lanewise.maps.repair.shapes import End, Shape

_WIDEST_CLOSED_GAP = 25.0  # m; a link across more is taken for a mistake
_TAPERED = 0.5  # m; a lane this narrow at its end has run out
_SHORT = 5.0  # m; the direction of a shorter lane may be noise
_RUN_UP = 2.5  # m along a lane for each metre of a gap that it has to cross


def drivable_links(
    raw: RawLane,
    raw_lanes: Mapping[str, RawLane],
    shapes: Mapping[str, Shape],
    passed_over: set[str],
    omissions: Omissions,
) -> list[str]:
    """The successors of a lane among `shapes`, also across the lanes that are `passed_over`."""
    links, own = [], shapes[raw.id]
    for id, is_certain in _onward(raw, raw_lanes, passed_over).items():
        if id not in raw_lanes and is_certain:
            omissions.add("links to lanes that the file lacks", f"{raw.id} to {id}")
        if id not in shapes or _is_taper(own.end, shapes[id].start):
            continue
        fault = _fault(own, shapes[id], _WIDEST_CLOSED_GAP if is_certain else WIDEST_GAP)
        if fault is None:
            links.append(id)
        elif is_certain:
            omissions.add(f"links between lanes that {fault}", f"{raw.id} to {id}")
    return links


def close_gaps(
    raw_lanes: Sequence[RawLane], shapes: Mapping[str, Shape], omissions: Omissions
) -> list[RawLane]:
    """Redraws the end of a lane that no other link uses, or else adds a lane. Returns all lanes."""
    by_id = {raw.id: raw for raw in raw_lanes}
    entries = collections.Counter(id for raw in raw_lanes for id in raw.successors)
    added = []
    for raw in raw_lanes:
        for following in [by_id[id] for id in raw.successors]:
            gap = abs(shapes[following.id].start.center - shapes[raw.id].end.center)
            if gap <= WIDEST_GAP:
                continue
            omissions.add("gaps between linked lanes, now closed", f"{raw.id} to {following.id}")
            if len(raw.successors) == 1:
                kept = _without_end(raw.rows(), _RUN_UP * gap)
                raw.set_rows(np.vstack([kept, curve_between(kept, following.rows())[1:]]))
            elif entries[following.id] == 1:
                kept = _without_end(following.rows()[::-1], _RUN_UP * gap)[::-1]
                following.set_rows(np.vstack([curve_between(raw.rows(), kept)[:-1], kept]))
            else:
                added.append(across := lane_between(raw, following, f"{raw.id}>{following.id}"))
                raw.successors = [across.id if id == following.id else id for id in raw.successors]
    return [*raw_lanes, *added]


def lane_between(source: RawLane, target: RawLane, id: str) -> RawLane:
    """A lane from the end of `source` to the start of `target`, which is its successor."""
    nodes = source.nodes and (source.nodes[1], source.nodes[1])
    across = dataclasses.replace(
        target, id=id, successors=[target.id], guesses=(), left=None, right=None, nodes=nodes
    )
    across.solid_left = across.solid_right = ()
    across.set_rows(curve_between(source.rows(), target.rows()))
    return across


def curve_between(before: Floats, after: Floats) -> Floats:
    """The rows of a cubic Bézier curve from the end of some rows to the start of others."""
    ends = np.array([before[-1], after[0]])
    left, right = as_complex(ends[:, :2]), as_complex(ends[:, 2:4])
    start, end = (left + right) / 2
    # This reach makes a right angle nearly an arc.
    leaving, arriving = 0.39 * abs(end - start) * np.exp(1j * np.angle(-1j * (left - right)))
    t = np.linspace(0, 1, 17)
    points = np.array([start, start + leaving, end - arriving, end])
    center = points @ np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    directions = np.diff(points) @ np.array([(1 - t) ** 2, 2 * t * (1 - t), t**2])
    widths, heights = (np.interp(t, (0, 1), each) for each in (np.abs(left - right), ends[:, 4]))
    return rows_around(center, directions, widths, heights)


def _without_end(rows: Floats, metres: float) -> Floats:
    """At least half of the rows' length stays."""
    along = distances_along((rows[:, :2] + rows[:, 2:4]) / 2)
    cut = max(along[-1] - metres, along[-1] / 2)
    return np.vstack([rows[along < cut], [np.interp(cut, along, column) for column in rows.T]])


def _onward(
    raw: RawLane, raw_lanes: Mapping[str, RawLane], passed_over: set[str]
) -> dict[str, bool]:
    """The lanes that follow, and whether the file is certain of each."""
    found: dict[str, bool] = {}
    pending = [raw]
    while pending:
        source = pending.pop()
        for id in (*source.successors, *source.guesses):
            if id in passed_over and id not in found:
                pending.append(raw_lanes[id])
            found[id] = id in source.successors
    return found


def _is_taper(end: End, start: End) -> bool:
    """Whether one lane runs out, or opens, at the other's side, so that it takes a lane change."""
    reach = WIDEST_GAP + (end.width + start.width) / 2
    is_beside = WIDEST_GAP < abs(start.center - end.center) < reach
    return is_beside and min(end.width, start.width) < _TAPERED


def _fault(before: Shape, after: Shape, widest_gap: float) -> str | None:
    """Why one cannot drive from one lane on to the other."""
    end, start = before.end, after.start
    if abs(start.center - end.center) > widest_gap:
        return "lie apart"
    is_opposed = (end.direction * start.direction.conjugate()).real < 0
    # A short lane that steps aside may seem to run backwards.
    leads_back = ((end.center - before.start.center) / (after.end.center - start.center or 1)).real
    if is_opposed and leads_back < 0 and min(before.length, after.length) > _SHORT:
        return "face each other"
    return None
