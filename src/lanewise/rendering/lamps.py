"""Traffic lights, as shapes on the road that take their light's present colour."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.maps.signals import Crosswalk
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas
from lanewise.rendering.stop_bars import ARROW_SPACING, StopBar
from lanewise.rendering.tiles import Tiles
from lanewise.world.lights import LightColor

_BAR, _SHAFT, _RIM = 0.6, 0.32, 0.16  # m wide
_HEAD = np.array([(0, -0.5), (0.75, 0), (0, 0.5)])  # m ahead and to the left
_NECK, _U_TURN = 0.55, 1.0  # m from an arrow's bend to its head, and across a U
_BEND_SPACING = 1.6  # m from the bar to the first arrow's bend, and on to the next one's
_STRAIGHT, _PAST_BENDS = 1.4, 0.85  # m: the least length of a straight shaft, and its lead
_WALK_LAMP, _BEHIND_KERB = 0.4, 1.2  # m: half of its side, and to its middle
_MOST_TO_KERB = 4.0  # m beyond a crosswalk's end
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
LAMP_REACH = 8.0  # m from a lamp's point within which all of it lies


class Lamp(NamedTuple):
    light: str  # its id
    outline: Floats  # (n, 2)
    housing: Floats  # (n, 2): a little larger

    @classmethod
    def of(cls, light: str, shape: BaseGeometry) -> "Lamp":
        """`shape` is one polygon, whose holes are left out."""
        housing = shape.buffer(_RIM, join_style="mitre", mitre_limit=1.5)
        return cls(
            light, *map(shapely.get_coordinates, shapely.get_exterior_ring([shape, housing]))
        )


class Lamps:
    def __init__(self, tiles: Tiles, bars: Sequence[StopBar]) -> None:
        places = itertools.groupby(bars, key=lambda bar: (bar.tile, *bar.origin))
        self.all = [lamp for _, place in places for lamp in _for_vehicles(list(place))]
        self.all += [lamp for each in tiles.map.crosswalks for lamp in _for_people(each, tiles)]
        self._points = np.reshape([lamp.outline[0] for lamp in self.all], (-1, 2))

    def draw(self, canvas: Canvas, lights: Mapping[str, LightColor]) -> None:
        """Those whose id is not among the `lights` are off."""
        seen = [self.all[index] for index in np.flatnonzero(canvas.sees(self._points, LAMP_REACH))]
        for lamp in seen:
            canvas.polygon(lamp.housing, colors.HOUSING)
        for lamp in seen:
            canvas.polygon(lamp.outline, colors.LIGHTS[lights.get(lamp.light, "off")])


def _for_vehicles(bars: Sequence[StopBar]) -> Iterator[Lamp]:
    """The bars of one place. Their arrows lie beyond them, where waiting vehicles hide nothing."""
    for index, (bar, ahead) in enumerate(zip(bars, _bends(bars), strict=True)):
        if bar.line.light is None:
            continue
        shape: BaseGeometry = shapely.box(
            -_BAR / 2, bar.right + _RIM / 2, _BAR / 2, bar.left - _RIM / 2
        )
        if bar.arrow is not None:
            aside = ARROW_SPACING * (index - (len(bars) - 1) / 2)
            shape = shapely.union(shape, _arrow(aside, ahead, bar.arrow))
        yield Lamp.of(bar.line.light, shapely.transform(shape, bar.to_map))


def _bends(bars: Sequence[StopBar]) -> Floats:
    """The metres ahead at which each arrow turns: beyond those on the side that it turns to."""
    turns = np.array([bar.arrow or 0 for bar in bars])
    room = _BEND_SPACING * (turns != 0) + _U_TURN * (np.abs(turns) > np.pi / 2)
    from_right, from_left = np.cumsum(room * (turns < 0)), np.cumsum((room * (turns > 0))[::-1])
    bends = np.where(turns < 0, from_right, from_left[::-1])
    return np.where(turns == 0, max(bends.max() + _PAST_BENDS, _STRAIGHT), bends)


def _arrow(aside: float, ahead: float, angle: float) -> BaseGeometry:
    """It begins `aside` metres left of the origin, and turns by `angle` so far `ahead`."""
    axes = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    bend = np.array([ahead, aside])
    across = np.array([ahead, aside + np.sign(angle) * _U_TURN * (abs(angle) > np.pi / 2)])
    neck = across + _NECK * axes[0]
    shaft = shapely.LineString(np.array([(0, aside), bend, across, neck + _RIM * axes[0]]))
    head = shapely.Polygon(neck + _HEAD @ axes)
    return shapely.union(shaft.buffer(_SHAFT / 2, quad_segs=2, cap_style="flat"), head)


def _for_people(crosswalk: Crosswalk, tiles: Tiles) -> Iterator[Lamp]:
    """One behind each kerb, beside where they wait. A file's crosswalk need not end at the kerb."""
    if crosswalk.light is None:
        return
    ends = np.array([crosswalk.start, crosswalk.end])
    reach = np.arange(0, crosswalk.length / 2 + _MOST_TO_KERB, _WALK_LAMP / 2)
    for end in ends:
        outwards = (end - ends.mean(axis=0)) / (crosswalk.length / 2)
        axes = np.array([outwards, outwards[::-1] * (-1, 1)])
        beside = ends.mean(axis=0) + (crosswalk.width / 2 + _WALK_LAMP) * axes[1]
        probes = shapely.points(beside + np.outer(reach, outwards))
        is_on_road = np.isin(np.arange(len(reach)), tiles.tree.query(probes, "intersects")[0])
        kerbs = reach[:-1][is_on_road[:-1] & ~is_on_road[1:]]
        kerb = min(
            kerbs, key=lambda each: abs(each - crosswalk.length / 2), default=crosswalk.length / 2
        )
        middle = beside + (kerb + _BEHIND_KERB) * outwards
        yield Lamp.of(crosswalk.light, shapely.Polygon(middle + _WALK_LAMP * _SQUARE @ axes))
