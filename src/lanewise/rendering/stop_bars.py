"""Where each stop line is drawn. Those that lie in one place share the lane's width."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from lanewise.common.checks import Floats
from lanewise.maps.lane import distances_along
from lanewise.maps.map import Map
from lanewise.maps.signals import StopLine
from lanewise.rendering.tiles import LEFT, Tiles

ARROW_SPACING = 0.56  # m between the shafts of arrows in one place
_SAME_PLACE = 1.2  # m
_PARALLEL = 0.7  # the cosine of the angle up to which lines in one place are on one approach
_TURN_LENGTH = 25.0  # m after which a turn has shown where it leads
_MOST_LANES_IN_TURN = 5
# The angles of arrows, and those of turns from which each but the first is used.
_ARROWS, _SHARPEST = np.radians([0, 45, 90, 180]), np.radians([20, 50, 150])


class StopBar(NamedTuple):
    line: StopLine
    tile: int
    origin: Floats  # (2,): the middle of the lane
    axes: Floats  # (2, 2): ahead and to the left
    right: float  # m to the left of the origin, like `left`
    left: float
    arrow: float | None  # radians to the left; None if the line applies whichever way one goes

    def to_map(self, points: ArrayLike) -> Floats:
        """Points (n, 2), given as metres ahead and left of the origin."""
        return np.asarray(self.origin + np.asarray(points) @ self.axes)


def stop_bars(tiles: Tiles) -> list[StopBar]:
    """Those that share a lane's width follow each other, from right to left."""
    return [bar for lines in _by_place(tiles) for bar in _side_by_side(tiles, lines)]


def _by_place(tiles: Tiles) -> Iterator[list[StopLine]]:
    """They are on one lane, or at the starts of lanes that fan out from one."""
    lines = tiles.map.stop_lines
    points = [shapely.Point(line.point) for line in lines]
    directions = tiles.direction[[tiles.at(line.lane, line.s) for line in lines]]
    tree, is_left = shapely.STRtree(points), np.ones(len(lines), dtype=bool)
    for index, point in enumerate(points):
        if is_left[index]:
            near = np.sort(tree.query(point, "dwithin", _SAME_PLACE))
            near = near[is_left[near] & (directions[near] @ directions[index] > _PARALLEL)]
            is_left[near] = False
            yield [lines[each] for each in np.union1d(near, index)]


def _side_by_side(tiles: Tiles, lines: Sequence[StopLine]) -> Iterator[StopBar]:
    tile = tiles.at(lines[0].lane, lines[0].s)
    origin = np.array(lines[0].point)
    axes = np.array([tiles.direction[tile], tiles.outwards[LEFT, tile]])
    shown = sorted(_distinct(tiles.map, lines, axes), key=lambda each: each[0] or 0)
    # The inner ones are narrow, which leaves the outer ones' arrows room to turn.
    count, half = len(shown), max(tiles.width[tile], len(shown) * ARROW_SPACING) / 2
    edges = [-half, *(ARROW_SPACING * (np.arange(1, count) - count / 2)), half]
    for (arrow, line), (right, left) in zip(shown, itertools.pairwise(edges), strict=True):
        yield StopBar(line, tile, origin, axes, right, left, arrow)


def _distinct(
    map: Map, lines: Sequence[StopLine], axes: Floats
) -> list[tuple[float | None, StopLine]]:
    """One of each that would look alike, with its arrow. A light hides a sign for the same way."""
    is_fanned = len({line.lane for line in lines}) > 1
    ways = [(line.toward or (line.lane if is_fanned else None), line) for line in lines]
    lit = {way for way, line in ways if line.light}
    looks: dict[Hashable, tuple[float | None, StopLine]] = {}
    for way, line in ways:
        if line.light:
            light = map.lights[map.light_index(line)]
            arrow = _arrow(map, way, axes) if way else None
            looks.setdefault((arrow, light.cycle, light.offset), (arrow, line))
        elif lit.isdisjoint({way, None}):
            looks.setdefault(line.kind, (_arrow(map, way, axes) if way else None, line))
    return list(looks.values())


def _arrow(map: Map, way: str, axes: Floats) -> float:
    """The angle of the arrow that is most like the turn into the lane `way`."""
    lanes = [map.lane(way)]
    for _ in range(_MOST_LANES_IN_TURN):
        if len(lanes[-1].successors) != 1 or sum(each.length for each in lanes) > _TURN_LENGTH:
            break
        lanes.append(map.lane(lanes[-1].successors[0]))
    path = np.concatenate([each.center for each in lanes]) @ axes.T
    along = distances_along(path)
    s = np.linspace(0, min(along[-1], max(lanes[0].length, _TURN_LENGTH), 2 * _TURN_LENGTH), 20)
    ahead, left = (np.diff(np.interp(s, along, axis)) for axis in path.T)
    turn = np.unwrap(np.arctan2(left, ahead))[-1]
    return float(np.sign(turn) * _ARROWS[np.searchsorted(_SHARPEST, abs(turn))])
