"""Places that are given by an OpenDRIVE file's roads and lanes, drivable or not."""

import bisect
import cmath
import functools
import heapq
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lanewise.common.checks import InputError, check_known
from lanewise.common.native import core
from lanewise.fileio.cache import file_digest
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import by_id, parse_xml
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.maps.opendrive.coordinates import RoadCoordinates
from lanewise.maps.opendrive.cross_sections import lane_centre
from lanewise.maps.opendrive.records import Road, read_road

_PAST_END = 0.01  # m by which an `s` may lie beyond its road


class RoadPlace(NamedTuple):
    road: str
    s: float
    t: float  # m to the left of the reference line
    lane: int | None = None


class Stretch(NamedTuple):
    """A route's part on one road. `end` is the lesser if it runs against the road."""

    road: str
    start: float
    end: float


class Roads:
    def __init__(self, path: Path, map: Map) -> None:
        self.map, self._path = map, path

    @functools.cached_property
    def _coordinates(self) -> RoadCoordinates:
        return _read(self._path, file_digest(self._path))

    def road(self, id: str) -> Road:
        check_known("road", id, self._coordinates.roads)
        return self._coordinates.roads[id]

    def length(self, id: str) -> float:
        return self.road(id).sections[-1].end

    def pose(self, place: RoadPlace) -> tuple[complex, float]:
        """The point, and the heading of the reference line."""
        if not -_PAST_END <= place.s <= self.length(place.road) + _PAST_END:
            raise InputError(
                f"s must be from 0 to {self.length(place.road):g} m on road {place.road}, not "
                f"{place.s:g}"
            )
        point, tangent = self._coordinates.pose(self.road(place.road), place.s, place.t)
        return point, cmath.phase(tangent)

    def on_lane(self, id: str, lane: int, s: float, offset: float) -> RoadPlace:
        road = self.road(id)
        section = road.sections[self._section_at(road, s)]
        if lane != 0 and lane not in section.lanes:
            raise InputError(f"road {id} has no lane {lane} at s = {s:g} m")
        return RoadPlace(id, s, lane_centre(road, section, lane, s) + offset, lane)

    def lane_at(self, place: RoadPlace) -> int:
        if place.lane is not None:
            return place.lane
        road = self.road(place.road)
        section = road.sections[self._section_at(road, place.s)]
        miss = {id: abs(lane_centre(road, section, id, place.s) - place.t) for id in section.lanes}
        return min(miss, key=lambda id: (round(miss[id], 6), id), default=0)

    def runs_forward(self, place: RoadPlace) -> bool:
        """Whether the traffic of its lane goes towards rising s."""
        road = self.road(place.road)
        lane = road.sections[self._section_at(road, place.s)].lanes.get(self.lane_at(place))
        return lane is None or lane.is_forward

    def keeps_right(self, id: str) -> bool:
        return self.road(id).element.get("rule", "").strip().upper() != "LHT"

    def goal_of(self, lane: str, via: Sequence[str] = ()) -> core.Goal:
        return Goal(self.map, {lane: (0, math.inf)}, via=via).native

    def lanes_numbered(self, number: int) -> list[int]:
        """The indices of the map's lanes that have this id in their road."""
        return [k for k, lane in enumerate(self.map.lanes) if _key_of(lane.id)[2] == number]

    def reversed_lanes(self) -> list[int]:
        """The indices of the map's lanes that run towards falling s."""
        keys = ((k, _key_of(lane.id)) for k, lane in enumerate(self.map.lanes))
        return [k for k, key in keys if key[0] is not None and not self._is_forward(*key)]

    def lanes_between(self, points: Sequence[tuple[complex, float]]) -> list[str]:
        """The ids of the lanes on the shortest way through points, each with a heading."""
        places = [self.map.project(point.real, point.imag, heading) for point, heading in points]
        lanes = [places[0].lane.id]
        for place in places[1:]:
            lanes += self._way(lanes[-1], place.lane.id)
        return lanes

    def stretches_of(self, lanes: Sequence[str], first: RoadPlace | None) -> list[Stretch]:
        """Whole roads, but the first from that place on."""
        stretches = []
        keys = [key for key in map(_key_of, lanes) if key[0] is not None]
        for road, (key, *_) in itertools.groupby(keys, key=lambda key: key[0]):
            ends = (0.0, self.length(road))
            stretches.append(Stretch(road, *(ends if self._is_forward(*key) else ends[::-1])))
        if first and stretches and first.road == stretches[0].road:
            stretches[0] = stretches[0]._replace(start=first.s)
        return stretches

    def _way(self, start: str, end: str) -> list[str]:
        """Without the first lane."""
        queue, came_from = [(0.0, start, start)], dict[str, str]()
        while queue and end not in came_from:
            cost, id, before = heapq.heappop(queue)
            if id not in came_from:
                came_from[id], lane = before, self.map.lane(id)
                for each in filter(None, (*lane.successors, lane.left, lane.right)):
                    heapq.heappush(
                        queue, (cost + lane.length * (each in lane.successors) + 1, each, id)
                    )
        if end not in came_from:
            raise InputError(f"no way leads from lane {start} to lane {end}")
        way = []
        while end != start:
            way.append(end)
            end = came_from[end]
        return way[::-1]

    def _is_forward(self, road: str, section: int, lane: int) -> bool:
        return self.road(road).sections[section].lanes[lane].is_forward

    @staticmethod
    def _section_at(road: Road, s: float) -> int:
        return max(bisect.bisect(road.sections, s, key=lambda section: section.start) - 1, 0)


def place_along(stretches: Sequence[Stretch], distance: float) -> tuple[str, float, int]:
    """The road and the s at a distance along a route, and 1 if it runs along that road, or -1."""
    left = distance
    for road, start, end in stretches:
        if -_PAST_END <= left <= abs(end - start) + _PAST_END:
            sign = int(math.copysign(1, end - start))
            return road, start + sign * left, sign
        left -= abs(end - start)
    raise InputError(
        f"pathS must be from 0 to {distance - left:g} m on its route, not {distance:g}"
    )


def _key_of(lane: str) -> tuple:  # type: ignore[type-arg]
    """A lane's road, section and id. The lanes that bridge gaps in a map have none."""
    try:
        road, section, id = lane.rsplit("/", 2)
        return road, int(section), int(id)
    except ValueError:
        return None, None, None


@functools.lru_cache(maxsize=8)
def _read(path: Path, _digest: str) -> RoadCoordinates:
    roads, omissions = {}, Omissions()  # reading the map has warned of these
    root = parse_xml(path)
    if root.tag != "OpenDRIVE":
        raise InputError(f"{path} is no OpenDRIVE file, so it has no roads to give places by")
    for id, element in by_id(root, omissions, "road").items():
        with omissions.skipping("roads"):
            roads[id] = read_road(element, omissions)
    return RoadCoordinates(roads, {}, {})
