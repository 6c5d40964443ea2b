"""Bridges without heights: roads that cross where the file has no junction."""

import collections
from collections.abc import Sequence

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.maps.raw_lanes import RawLane

_ON_TOP = 1.5  # m between centre lines, within which two lanes cannot be meant to lie side by side
_WITHIN_REACH = 6.0  # m between centre lines, within which cars on them might touch
_SHORT_ROAD = 15.0  # m; the junctions at its two ends may well overlap
_JUNCTION_SIZE = 50.0  # m from a shared junction, within which two roads are still meeting


def find_bridges(raw_lanes: Sequence[RawLane]) -> dict[str, list[str]]:
    """For each lane that has any, the lanes that it passes over or under."""
    lanes = [raw for raw in raw_lanes if raw.nodes]
    if not lanes:
        return {}
    centers = np.concatenate([(raw.left_border + raw.right_border) / 2 for raw in lanes])
    owners = np.repeat(np.arange(len(lanes)), [len(raw.left_border) for raw in lanes])
    lines = np.asarray(shapely.linestrings(centers, indices=owners))
    nodes = _nodes_near(lanes, shapely.length(lines))
    tree = shapely.STRtree(lines)

    def is_bridge(one: int, other: int) -> bool:
        if not (shared := [k for k in (0, 1) if nodes[one][k] & set(lanes[other].nodes or ())]):
            return True
        # A ramp may loop over the road that it has left.
        if min(lines[one].length, lines[other].length) < _JUNCTION_SIZE:
            return False
        crossings = lines[one].intersection(lines[other])
        ends = shapely.get_point(lines[one], [-k for k in shared])
        return not crossings.is_empty and shapely.distance(crossings, ends).min() > _JUNCTION_SIZE

    ones, others = tree.query(lines, "dwithin", _ON_TOP)
    pairs = zip(ones[ones < others].tolist(), others[ones < others].tolist(), strict=True)
    pending = [pair for pair in pairs if is_bridge(*pair)]

    # A crossing near a lane's end also involves the lanes that are linked or lie beside it.
    indices = {raw.id: index for index, raw in enumerate(lanes)}
    linked = collections.defaultdict(list)
    for index, raw in enumerate(lanes if pending else ()):
        for id in (*raw.successors, raw.left, raw.right):
            if id in indices:
                linked[index].append(indices[id])
                linked[indices[id]].append(index)
    passed: dict[int, set[int]] = collections.defaultdict(set)
    while pending:
        one, other = pending.pop()
        if other not in passed[one]:
            passed[one].add(other)
            pending += [(other, one)] + [
                (near, other)
                for near in linked[one]
                if shapely.dwithin(lines[near], lines[other], _WITHIN_REACH)
                and is_bridge(near, other)
            ]
    return {lanes[one].id: [lanes[k].id for k in sorted(passed[one])] for one in passed}


def _nodes_near(lanes: Sequence[RawLane], lengths: Floats) -> list[list[set[str]]]:
    """For the start and the end of each lane: its node, and those a few short roads away."""
    groups: dict[str, set[str]] = {node: {node} for raw in lanes for node in raw.nodes or ()}
    for raw, length in zip(lanes, lengths, strict=True):
        small, large = sorted((groups[node] for node in raw.nodes or ()), key=len)
        if length < _SHORT_ROAD and small is not large:
            large |= small
            groups.update(dict.fromkeys(small, large))
    return [[groups[node] for node in raw.nodes or ()] for raw in lanes]
