"""From a road's own coordinates to the map's, and to places on its lanes."""

import bisect
from collections.abc import Mapping

import numpy as np

from lanewise.maps.opendrive.links import Key, lane_id
from lanewise.maps.opendrive.records import LaneRecord, Road
from lanewise.maps.opendrive.reference_lines import ReferenceLines
from lanewise.maps.raw_lanes import RawLane

_AT_END = 0.01  # m


class RoadCoordinates:
    def __init__(
        self,
        roads: Mapping[str, Road],
        records: Mapping[Key, LaneRecord],
        raw_lanes: Mapping[str, RawLane],
    ) -> None:
        """`records` has the drivable lanes, with the directions in which they are driven."""
        self.roads, self.records, self.raw_lanes = roads, records, raw_lanes
        self._lines: dict[str, ReferenceLines] = {}

    def pose(self, road: Road, s: float, t: float = 0.0) -> tuple[complex, complex]:
        """The point, and the unit vector along the reference line."""
        if road.id not in self._lines:
            self._lines[road.id] = ReferenceLines([road.geometries])
        anchor = np.clip([s], 0, road.sections[-1].end)
        points, tangents = self._lines[road.id](np.zeros(1, np.intp), anchor, anchor[:, None])
        tangent = complex(tangents[0, 0])
        return complex(points[0, 0]) + tangent * complex(s - anchor[0], t), tangent

    def lanes_at(self, road: Road, s: float) -> list[Key]:
        """The drivable ones."""
        index = max(bisect.bisect(road.sections, s, key=lambda section: section.start) - 1, 0)
        keys = ((road.id, index, id) for id in road.sections[index].lanes)
        return [key for key in keys if key in self.records]

    def along_lane(self, key: Key, s: float) -> float:
        """The metres from a lane's start to where it passes this `s` of its road."""
        road, raw = self.roads[key[0]], self.raw_lanes[lane_id(key)]
        start, end, *_ = road.sections[key[1]]
        if start + _AT_END < s < end - _AT_END:
            return raw.s_of(self.pose(road, s)[0])
        return raw.length if (s > (start + end) / 2) == self.records[key].is_forward else 0.0


def is_in_junction(road: Road) -> bool:
    return road.element.get("junction", "-1").strip() not in ("", "-1")
