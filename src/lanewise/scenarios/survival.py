"""The goal of a test case, which is to get through it."""

import math
from collections.abc import Mapping
from typing import Any

import shapely

from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map


class SurvivalGoal(Goal):
    """Reached by lasting for `duration` seconds, wherever. Any sections only show the way."""

    def __init__(
        self, map: Map, duration: float, sections: Mapping[str, tuple[float, float]]
    ) -> None:
        self._arguments = (map, duration, sections)
        self._time = duration, math.inf
        self._set_up(map, sections, [core.Arrival(map.native, self._time, is_anywhere=True)])

    @property
    def polygon(self) -> shapely.geometry.base.BaseGeometry:
        return shapely.Polygon()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments
