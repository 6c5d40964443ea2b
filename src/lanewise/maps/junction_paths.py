"""The ways that lead from stop lines through their junctions."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from lanewise.maps.lane import Lane
from lanewise.maps.signals import StopLine

JUNCTION_SIZE = 25.0  # m past a stop line within which a path takes another lane
_LONGEST_PATH = 60.0  # m
_EXIT = 8.0  # m past the junction, where a crosswalk may lie
_MOST_PATHS = 32  # from one line
_HALF_WIDTH = 1.1  # m to either side of a path


def paths_from(
    lines: Sequence[StopLine], all_lines: Sequence[StopLine], lanes: Mapping[str, Lane]
) -> list[list[BaseGeometry]]:
    """For each line, the centre lines through its junction, or up to the next light."""
    ends = {line.lane: line.s for line in all_lines if line.kind == "light"}
    return [list(itertools.islice(_paths(line, lanes, ends), _MOST_PATHS)) for line in lines]


def area_along(paths: Sequence[BaseGeometry]) -> BaseGeometry:
    """What cars cover that follow these paths."""
    return shapely.union_all(shapely.buffer(paths, _HALF_WIDTH, cap_style="flat"))


def direction_at(line: StopLine, lanes: Mapping[str, Lane]) -> complex:
    """The unit vector along which traffic crosses a line."""
    lane = lanes[line.lane]
    before, after = np.interp([line.s - 1, line.s + 1], lane.distances, lane.center @ [1, 1j])
    return complex(np.exp(1j * np.angle(after - before)))


def _paths(
    line: StopLine, lanes: Mapping[str, Lane], ends: Mapping[str, float]
) -> Iterator[BaseGeometry]:
    """The centre lines from a stop line through its junction. `ends` has the other lines' s."""
    pending = [([lanes[line.lane]], -line.s, math.inf)]  # and the metres to its last lane's start
    while pending:
        way, start, reach = pending.pop()
        last, end = way[-1], start + way[-1].length
        if reach == math.inf and end >= JUNCTION_SIZE:
            # A long lane is the road beyond the junction, of which only the start counts.
            is_road = len(way) > 1 and last.length > _LONGEST_PATH
            reach = (JUNCTION_SIZE if is_road else min(end, _LONGEST_PATH)) + _EXIT
        if len(way) > 1 and last.id in ends:
            reach = min(reach, start + ends[last.id])
        onward = [line.toward] if line.toward and len(way) == 1 else last.successors
        if onward and end < reach and len(way) < _MOST_PATHS:
            pending += [([*way, lanes[id]], end, reach) for id in onward]
        else:
            whole = shapely.LineString(np.concatenate([lane.center for lane in way]))
            yield substring(whole, line.s, line.s + min(end, reach))
