"""The lane graph."""

import collections
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.maps.lane import Lane
from lanewise.maps.surface import surface_of

LARGEST_EXTENT = 100_000.0  # m across; float32 coordinates still resolve 4 mm there
# Within these two, the core can number every place on a map with one 32-bit integer.
MOST_LANES, MOST_LANE_METRES = 15_000, 3_000_000.0


class Projection(NamedTuple):
    """A point relative to a lane."""

    lane: Lane
    s: float  # m along the centre line
    offset: float  # m to its left
    heading: float  # rad; the lane's own, there


class Map:
    """Lanes and their links. A map never changes, and worlds share it."""

    def __init__(self, lanes: Iterable[Lane]) -> None:
        self._lanes = tuple(lanes)
        self._indices = {lane.id: index for index, lane in enumerate(self._lanes)}
        self._lane_goals: dict[str, Any] = {}
        self._check()
        descriptions = [self._describe(lane) for lane in self._lanes]
        self._drivable_area = surface_of(self._lanes)
        rings = shapely.get_rings(shapely.get_parts(self._drivable_area))
        # Most maps lie near their own origin, and then coordinates pass in and out unrounded.
        middle = np.reshape(self._drivable_area.bounds, (2, 2)).mean(axis=0)
        origin = np.round(middle / 1024) * 1024
        outline = [shapely.get_coordinates(ring) for ring in rings]
        try:
            self.native = core.Map(descriptions, outline, origin)
        except ValueError as error:
            raise InputError(str(error)) from None

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return self._lanes

    @property
    def drivable_area(self) -> shapely.Polygon | shapely.MultiPolygon:
        """A vehicle is off the road once any part of it is outside this."""
        return self._drivable_area

    def lane(self, id: str) -> Lane:
        return self._lanes[self.index_of(id)]

    def project(self, x: float, y: float, heading: float | None = None) -> Projection:
        """The nearest lane; given a heading, one that runs that way is preferred."""
        index, s, offset, lane_heading = self.native.project(x, y, heading)
        return Projection(self._lanes[index], s, offset, lane_heading)

    def __repr__(self) -> str:
        return f"<Map of {len(self._lanes)} lanes>"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._lanes,)

    def index_of(self, id: str) -> int:
        if id not in self._indices:
            raise InputError(f"the map has no lane {id!r}")
        return self._indices[id]

    def _check(self) -> None:
        if not 1 <= len(self._lanes) <= MOST_LANES:
            raise InputError(f"a map needs at least one lane, and may have {MOST_LANES:,}")
        id, uses = collections.Counter(lane.id for lane in self._lanes).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} lanes have the id {id!r}")
        points = np.concatenate([lane.center for lane in self._lanes])
        if np.ptp(points, axis=0).max() > LARGEST_EXTENT:
            raise InputError(f"a map may be at most {LARGEST_EXTENT / 1000:g} km across")
        if sum(lane.length for lane in self._lanes) > MOST_LANE_METRES:
            raise InputError(f"a map may hold at most {MOST_LANE_METRES / 1000:g} km of lanes")

    def _describe(self, lane: Lane) -> core.LaneDescription:
        def link(id: str | None) -> int:
            if id is not None and id not in self._indices:
                raise InputError(f"lane {lane.id!r} links to lane {id!r}, which the map lacks")
            return -1 if id is None else self._indices[id]

        if lane.id in (lane.left, lane.right):
            raise InputError(f"lane {lane.id!r} is its own neighbour")
        successors = [link(id) for id in lane.successors]
        return core.LaneDescription(
            lane.center,
            lane.width,
            lane.elevation,
            lane.speed_limit,
            successors,
            link(lane.left),
            link(lane.right),
            lane.priority,
            repr(lane.id),
        )
