"""Stop signs, yield signs and speed limits, and where they stand beside the road."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane
from lanewise.rendering.canvas import Canvas
from lanewise.rendering.sign_faces import Face, draw_face
from lanewise.rendering.stop_bars import StopBar
from lanewise.rendering.tiles import LEFT, RIGHT, Tiles

_RADII, _LEGIBLE = (1.3, 2.8), 12.0  # m, the least and the most; and the pixels that we aim at
_SMALLEST = 5.5  # pixels of radius, under which signs are mere clutter
_KERB = 0.8  # m from the road to a sign's edge
_ASIDE = np.arange(0.0, 20.0, 0.5)  # m from a lane's border at which the road may end
_BACK = np.array([1.5, 4.0, 6.5, 9.0])  # m before its place at which a sign may stand
_APART = 5.0  # m between two signs
_SAME_SIGN = 9.0  # m within which one sign does for the lanes of a road
_PARALLEL = 0.8  # the cosine of the angle up to which those lanes run alongside
_SHORTEST_ROAD = 15.0  # m; a shorter lane's limit gets no sign
_INTO_ROAD = 10.0  # m from its start to its limit's sign


class Sign(NamedTuple):
    face: Face
    foot: Floats  # (2,): the point of its edge that is nearest to the road
    outwards: Floats  # (2,): the unit vector away from the road
    direction: Floats  # (2,): that of the traffic which it is for

    def middle(self, radius: float) -> Floats:
        return self.foot + radius * self.outwards


class Signs:
    def __init__(self, tiles: Tiles, bars: Sequence[StopBar]) -> None:
        wanted = [(bar.line.kind, bar.tile) for bar in bars if bar.line.kind != "light"]
        self.all = _set_up(tiles, list(dict.fromkeys([*wanted, *_new_limits(tiles)])))
        self._points = np.reshape([sign.foot for sign in self.all], (-1, 2))

    def middles(self, radius: float) -> Floats:
        """(n, 2): where they are if each has this radius in metres."""
        return np.reshape([sign.middle(radius) for sign in self.all], (-1, 2))

    def draw(self, canvas: Canvas) -> None:
        radius = sign_radius(canvas.view.scale)
        if radius * canvas.view.scale >= _SMALLEST:
            for index in np.flatnonzero(canvas.sees(self._points, 2 * radius)):
                draw_face(canvas, self.all[index].face, self.all[index].middle(radius), radius)


def sign_radius(scale: float) -> float:
    """In metres, in a picture with so many pixels per metre."""
    return min(max(_LEGIBLE / scale, _RADII[0]), _RADII[1])


def _new_limits(tiles: Tiles) -> Iterator[tuple[Face, int]]:
    """A tile near the start of each road that can be reached from one with another limit.

    The lanes that join roads do not count, since files often give turns a limit of their own.
    """
    map = tiles.map
    is_joining = tiles.in_junction | tiles.flags(tiles.overlaps.own)
    shares = np.bincount(tiles.lane, is_joining) / np.bincount(tiles.lane)
    roads = {
        lane.id
        for lane, share in zip(map.lanes, shares, strict=True)
        if lane.length >= _SHORTEST_ROAD and share < 0.5
    }
    for lane in map.lanes:
        passed, pending = set(), list(lane.successors) if lane.id in roads else []
        while pending:
            following = map.lane(pending.pop())
            if following.id in roads and _limit(following) != _limit(lane):
                yield _limit(following), tiles.at(following.id, _INTO_ROAD)
            elif following.id not in roads and following.id not in passed:
                passed.add(following.id)
                pending += following.successors


def _limit(lane: Lane) -> Face:
    return f"{3.6 * lane.speed_limit:.0f}"


def _set_up(tiles: Tiles, wanted: Sequence[tuple[Face, int]]) -> list[Sign]:
    """Each face at the first free place beside its tile, unless the same one stands there."""
    if not wanted:
        return []
    opposed = [(tiles.alignment(pairs) < -_PARALLEL).sum() for pairs in tiles.beside]
    sides = (LEFT, RIGHT) if opposed[RIGHT] > opposed[LEFT] else (RIGHT, LEFT)
    crosswalks = shapely.STRtree([each.polygon for each in tiles.map.crosswalks])
    signs: list[Sign] = []
    middles = np.empty((0, 2))
    for face, tile in wanted:
        for sign in (each for side in sides for each in _beside(tiles, face, tile, side)):
            middle = sign.middle(_RADII[0])
            distances = np.hypot(*(middles - middle).T)
            near = [signs[index] for index in np.flatnonzero(distances < _SAME_SIGN)]
            if any(
                each.face == face and each.direction @ sign.direction > _PARALLEL for each in near
            ):
                break
            point = shapely.Point(middle)
            if (distances > _APART).all() and not len(
                crosswalks.query(point, "dwithin", _APART / 2)
            ):
                signs.append(sign)
                middles = np.vstack([middles, middle])
                break
    return signs


def _beside(tiles: Tiles, face: Face, tile: int, side: int) -> Iterator[Sign]:
    """The places with room for a sign, if only lanes of the tile's direction lie between."""
    direction, outwards = tiles.direction[tile], tiles.outwards[side, tile]
    for back in _BACK:
        start = tiles.borders[side, tile].mean(axis=0) - back * direction
        feet = start + np.outer(_ASIDE + _KERB, outwards)
        middles = shapely.points(feet + _RADII[0] * outwards)
        taken, by = tiles.tree.query(middles, "dwithin", _RADII[0] + _KERB / 2)
        free = np.setdiff1d(np.arange(len(feet)), taken)
        if len(free) and (tiles.direction[by[taken < free[0]]] @ direction > 0).all():
            yield Sign(face, feet[free[0]], outwards, direction)
