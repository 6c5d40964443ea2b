"""A planning problem's goal."""

import functools
import math
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.recordings.recording import PlanningProblem, Target
from lanewise.world.vehicle import Body

# CommonRoad's vehicle type 2. Problems are posed for such cars; a wider one may start off the road.
PROBLEM_CAR = Body(length=4.508, width=1.61, rear_overhang=0.831, wheelbase=2.579)
_AXLE_TO_CENTER = PROBLEM_CAR.length / 2 - PROBLEM_CAR.rear_overhang  # m
_SEAM = 0.05  # m; between the lanes of one target


class TargetGoal(Goal):
    """Reached when the ego meets all conditions of one target. The sections only show the way.

    As for CommonRoad's own checker, only the states at the file's time steps count. Of several
    targets, `time` spans all, and `speed` and `heading` are None.
    """

    def __init__(self, map: Map, problem: PlanningProblem, dt: float) -> None:
        self._arguments, self.problem = (map, problem, dt), problem
        targets, start = problem.targets, problem.start[0]
        self._areas, arrivals, times = [], [], []
        sections: dict[str, tuple[float, float]] = {}
        for target in targets:
            first, last = (time - start for time in target.time)
            outline = None
            if not (area := _area_of(map, target)).is_empty:
                rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
                outline = [shapely.get_coordinates(ring) for ring in rings]
                sections |= {id: (0.0, map.lane(id).length) for id in target.lanes}
                sections |= _sections_in(map, target.area) if target.area else {}
                self._areas.append(area)
            times.append((first, last))
            arrivals.append(
                core.Arrival(
                    map.native, (first, last), target.speed, target.heading, outline, period=dt
                )
            )
        self._set_up(map, sections, arrivals)
        self._time = min(first for first, _ in times), max(last for _, last in times)
        if len(targets) == 1:
            self._speed, self._heading = targets[0].speed, targets[0].heading

    @functools.cached_property
    def polygon(self) -> BaseGeometry:
        return shapely.union_all(self._areas)

    def steps_to_reach(self, states: Floats) -> int:
        """Internal: the first later one of states (n, 5) that reaches it, or else the last."""
        rows = np.column_stack([states[:, 0], centres_of(states), states[:, 3:]]).tolist()
        return next(
            (k for k, row in enumerate(rows) if k and self.native.is_reached(*row)), len(rows) - 1
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


def centres_of(states: Floats) -> Floats:
    """(n, 2): where the middle of a problem's car is in each of its states (n, 5)."""
    directions = np.column_stack([np.cos(states[:, 3]), np.sin(states[:, 3])])
    return np.asarray(states[:, 1:3] + _AXLE_TO_CENTER * directions)


def _area_of(map: Map, target: Target) -> BaseGeometry:
    lanes = shapely.make_valid([map.lane(id).polygon() for id in target.lanes], method="structure")
    joined = shapely.union_all(shapely.buffer(lanes, _SEAM, join_style="mitre"))
    return shapely.union_all([joined.buffer(-_SEAM, join_style="mitre"), target.area])


def _sections_in(map: Map, area: BaseGeometry) -> dict[str, tuple[float, float]]:
    """Where the rear axle is while the centre is in `area`, on the lanes that come closest."""
    lines = np.array([shapely.LineString(lane.center) for lane in map.lanes])
    distances = shapely.distance(lines, area)
    reached = area.buffer(distances.min() + 0.1)
    sections = {}
    for index in np.flatnonzero(shapely.intersects(lines, reached)):
        inside = shapely.points(shapely.get_coordinates(lines[index].intersection(reached)))
        s = shapely.line_locate_point(lines[index], inside) - _AXLE_TO_CENTER
        sections[map.lanes[index].id] = (max(s.min(), 0.0), max(s.max(), math.ulp(1)))
    return sections
