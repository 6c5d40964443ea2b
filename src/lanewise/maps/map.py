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

Area = shapely.Polygon | shapely.MultiPolygon


class Projection(NamedTuple):
    """A point relative to a lane.

    Attributes:
        lane: the lane.
        s: metres along its centre line.
        offset: metres to the left of its centre line.
        heading: the lane's own direction there, in radians.
    """

    lane: Lane
    s: float
    offset: float
    heading: float


class Map:
    """A road network: lanes and their links. A map never changes, and worlds share it.

    `Map(lanes)` makes one from `Lane` objects, and `load_map` reads one from a file. A `ValueError`
    names a lane whose id is used twice, or that links to a lane that the map lacks.
    """

    def __init__(self, lanes: Iterable[Lane]) -> None:
        self._set_up(lanes, None)

    @classmethod
    def with_area(cls, lanes: Iterable[Lane], drivable_area: Area) -> Self:
        """Internal: the map of lanes whose drivable area has been worked out before."""
        map = cls.__new__(cls)
        cls._set_up(map, lanes, drivable_area)
        return map

    def _set_up(self, lanes: Iterable[Lane], drivable_area: Area | None) -> None:
        self._lanes = tuple(lanes)
        self._indices = {lane.id: index for index, lane in enumerate(self._lanes)}
        self._routes: dict[str, core.Goal] = {}
        self._check()
        descriptions = [self._describe(lane) for lane in self._lanes]
        self._drivable_area = drivable_area or surface_of(self._lanes)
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
        """All lanes, in the order in which they were given."""
        return self._lanes

    @property
    def drivable_area(self) -> shapely.Polygon | shapely.MultiPolygon:
        """The surface of all lanes. A vehicle is off the road once any part of it is outside."""
        return self._drivable_area

    def lane(self, id: str) -> Lane:
        """The lane with this id. It raises a `ValueError` if there is none."""
        return self._lanes[self.index_of(id)]

    def project(self, x: float, y: float, heading: float | None = None) -> Projection:
        """Find the lane nearest to a point, and where the point lies relative to it.

        Given a `heading` in radians, a lane that runs that way is preferred. The result has the
        fields `lane`, `s` and `offset` (metres along its centre line and to the left of it), and
        `heading` (the lane's own there).
        """
        index, s, offset, lane_heading = self.native.project(x, y, heading)
        return Projection(self._lanes[index], s, offset, lane_heading)

    def __repr__(self) -> str:
        return f"<Map of {len(self._lanes)} lanes>"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._lanes,)

    def index_of(self, id: str) -> int:
        """Internal: the lane's place in `lanes`, by which the core knows it."""
        if id not in self._indices:
            raise InputError(f"the map has no lane {id!r}")
        return self._indices[id]

    def route_to(self, id: str) -> core.Goal:
        """Internal: the core's goal of being anywhere on one lane.

        It is kept, since finding the ways to it takes a search of all lanes.
        """
        if id not in self._routes:
            whole = (self.index_of(id), 0, self.lane(id).length)
            self._routes[id] = core.Goal(self.native, [whole], [core.Arrival(self.native)], [])
        return self._routes[id]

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
