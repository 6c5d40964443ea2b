"""The lane graph."""

import collections
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.maps.lane import Lane
from lanewise.maps.neighbours import misplaced_neighbours
from lanewise.maps.signal_linking import completed, describe
from lanewise.maps.signals import Crosswalk, Signals, StopLine, TrafficLight
from lanewise.maps.surface import Area, outline_of, surface_of, widened

LARGEST_EXTENT = 100_000.0  # m across; float32 coordinates still resolve 4 mm there
# Within these two, the core can number every place on a map with one 32-bit integer.
MOST_LANES, MOST_LANE_METRES = 150_000, 15_000_000.0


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


class MapParts(NamedTuple):
    """All that a map is made from."""

    lanes: Sequence[Lane]
    signals: Signals = Signals()
    may_widen: bool = False  # the road, where a car needs it
    has_heavy_traffic: bool = False  # so that conflicts allow for lorries' and buses' swept paths
    surface_digest: str = ""  # tells maps of the same lanes apart, if the road is more than those


class Map:
    """A road network: lanes, their links and their signals. It never changes, and worlds share it.

    `Map(lanes)` makes one from `Lane` objects, and `load_map` reads one from a file. A `ValueError`
    names a lane whose id is used twice, or whatever refers to a lane or a light that the map lacks.
    """

    def __init__(
        self,
        lanes: Iterable[Lane],
        *,
        stop_lines: Iterable[StopLine] = (),
        crosswalks: Iterable[Crosswalk] = (),
        lights: Iterable[TrafficLight] = (),
    ) -> None:
        signals = Signals(tuple(stop_lines), tuple(crosswalks), tuple(lights))
        self._set_up(MapParts(tuple(lanes), signals), None)

    @classmethod
    def build(cls, parts: MapParts, surface: Area | None = None) -> Self:
        """Internal: `surface` is that of an earlier map of these lanes, which need no new check."""
        map = cls.__new__(cls)
        cls._set_up(map, parts, surface)
        return map

    def _set_up(self, parts: MapParts, surface: Area | None) -> None:
        self._parts, self._lanes = parts, tuple(parts.lanes)
        self._indices = {lane.id: index for index, lane in enumerate(self._lanes)}
        self._routes: dict[tuple[str, ...], core.Goal] = {}
        descriptions = [self._describe(lane) for lane in self._lanes]
        if surface is None:
            self._check()
        self._signals = completed(parts.signals, {lane.id: lane for lane in self._lanes})
        self._drivable_area = self._surface = surface or surface_of(self._lanes)
        # Most maps lie near their own origin, and then coordinates pass in and out unrounded.
        middle = np.reshape(self._surface.bounds, (2, 2)).mean(axis=0)
        origin = np.round(middle / 1024) * 1024

        def widen(corners: Floats) -> list[Floats]:
            self._drivable_area = widened(self._surface, corners.reshape(-1, 4, 2))
            return outline_of(self._drivable_area)

        try:
            self.native = core.Map(
                descriptions,
                describe(self._signals, self._indices),
                outline_of(self._surface),
                origin,
                widen if parts.may_widen else None,
                parts.has_heavy_traffic,
            )
        except ValueError as error:
            raise InputError(str(error)) from None

    def parts(self) -> tuple[MapParts, Area]:
        """Internal: the arguments from which `build` makes it again."""
        return self._parts, self._surface

    def widened_lanes(self) -> list[Lane]:
        """Internal: the lanes beside which the road was widened."""
        return [self._lanes[index] for index in self.native.widened_lanes()]

    @property
    def lanes(self) -> tuple[Lane, ...]:
        """All lanes, in the order in which they were given."""
        return self._lanes

    @property
    def stop_lines(self) -> Sequence[StopLine]:
        """The lines at which its lights, stop signs and yield signs apply."""
        return self._signals.stop_lines

    @property
    def crosswalks(self) -> Sequence[Crosswalk]:
        """Its marked crossings for people on foot."""
        return self._signals.crosswalks

    @property
    def lights(self) -> Sequence[TrafficLight]:
        """Its traffic lights, each with the cycle that it was given or that was planned for it."""
        return self._signals.lights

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
        return type(self).build, self.parts()

    def index_of(self, id: str) -> int:
        """Internal: the lane's place in `lanes`, by which the core knows it."""
        if id not in self._indices:
            raise InputError(f"the map has no lane {id!r}")
        return self._indices[id]

    def light_index(self, of: StopLine | Crosswalk | str) -> int:
        """Internal: the place in `lights` of a light, given by its id or by what it governs.

        It is -1 for a stop line or a crosswalk without one.
        """
        if not isinstance(of, StopLine | Crosswalk | str):
            raise InputError(f"expected a stop line, a crosswalk or a light's id, not {of!r:.80}")
        id = of if isinstance(of, str) else of.light
        if id is None and not (isinstance(of, StopLine) and of.kind == "light"):
            return -1
        if id not in self._light_indices:
            raise InputError(f"the map has no light {id!r}: take stop lines from its stop_lines")
        return self._light_indices[id]

    @functools.cached_property
    def _light_indices(self) -> dict[str | None, int]:
        return {light.id: index for index, light in enumerate(self.lights)}

    def route_to(self, *ids: str) -> core.Goal:
        """Internal: the core's goal of being anywhere on one of these lanes.

        It is kept, since finding the ways to it takes a search of all lanes.
        """
        if ids not in self._routes:
            sections = [(self.index_of(id), 0, self.lane(id).length) for id in ids]
            self._routes[ids] = core.Goal(self.native, sections, [core.Arrival(self.native)], [])
        return self._routes[ids]

    def _check(self) -> None:
        if not 1 <= len(self._lanes) <= MOST_LANES:
            raise InputError(f"a map needs at least one lane, and may have {MOST_LANES:,}")
        id, uses = collections.Counter(lane.id for lane in self._lanes).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} lanes have the id {id!r}")
        check_size([lane.center for lane in self._lanes])
        for index, side, fault in misplaced_neighbours(self._lanes):
            lane = self._lanes[index]
            raise InputError(
                f"lane {lane.id!r}: its {side} neighbour {getattr(lane, side)!r} {fault}"
            )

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
            [link(id) for id in lane.separated_from],
            lane.solid_left,
            lane.solid_right,
        )


def check_size(centers: Sequence[Floats]) -> None:
    """Refuses lanes, given by their centre lines (n, 2), that are too large for a map."""
    points = np.concatenate(centers)
    if np.ptp(points, axis=0).max() > LARGEST_EXTENT:
        raise InputError(f"a map may be at most {LARGEST_EXTENT / 1000:g} km across")
    steps = np.hypot(*np.diff(points, axis=0).T)
    steps[np.cumsum([len(line) for line in centers[:-1]], dtype=int) - 1] = 0  # between lanes
    if steps.sum() > MOST_LANE_METRES:
        raise InputError(f"a map may hold at most {MOST_LANE_METRES / 1000:,g} km of lanes")
