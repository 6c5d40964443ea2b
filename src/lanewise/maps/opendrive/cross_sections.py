"""Where the borders between lanes lie, at any place along any road."""

from collections.abc import Sequence

import numpy as np

from lanewise.common.checks import Floats
from lanewise.maps.opendrive.records import LaneRecord, Road, Section
from lanewise.maps.opendrive.reference_lines import ReferenceLines
from lanewise.maps.opendrive.tables import Cubics, Indices
from lanewise.maps.raw_lanes import Points


def lanes_outwards(section: Section, sign: int) -> list[LaneRecord]:
    """The lanes on the left (1) or right (-1), from the centre to the last drivable one."""
    lanes = [section.lanes[id] for id in sorted(section.lanes, key=abs) if id * sign > 0]
    while lanes and not lanes[-1].is_drivable:
        lanes.pop()
    return lanes


class CrossSections:
    """Those of all lane sections, which are known by their index in `sections`.

    Borders are numbered from right to left. Border `centre` is the centre lane, and the k-th lane
    on its left lies between `centre + k - 1` and `centre + k`. A section with fewer lanes than
    the widest repeats its outermost border.
    """

    def __init__(self, roads: Sequence[Road], sections: Sequence[tuple[int, Section]]) -> None:
        """Each of `sections` comes with the index of its road."""
        self._reference_lines = ReferenceLines([road.geometries for road in roads])
        self._offsets = Cubics([road.offsets for road in roads])
        self._elevations = Cubics([road.elevations for road in roads])
        self._roads = np.array([road for road, _ in sections])
        self._left, self._right = (
            _Side([lanes_outwards(section, sign) for _, section in sections], sign)
            for sign in (1, -1)
        )
        self.centre = self._right.lane_count
        self.border_count = self._right.lane_count + 1 + self._left.lane_count

    def borders(self, sections: Indices, anchors: Floats, s: Floats) -> Points:
        """(border_count, n, m): at `s` (n, m), each row by the records at its anchor (n,)."""
        roads = self._roads[sections]
        points, tangents = self._reference_lines(roads, anchors, s)
        centre = self._offsets(roads, anchors, s)
        left, right = (side(sections, anchors, s, centre) for side in (self._left, self._right))
        borders: Points = points + 1j * tangents * np.array([*right[::-1], centre, *left])
        return borders

    def heights(self, sections: Indices, s: Floats) -> Floats:
        """(n, m): the elevation at `s` (n, m)."""
        roads = np.repeat(self._roads[sections], s.shape[1])
        return self._elevations(roads, s.ravel(), s.reshape(-1, 1)).reshape(s.shape)


class _Side:
    """The lanes left or right of the centre lane, in all sections."""

    def __init__(self, sections: Sequence[Sequence[LaneRecord]], sign: int) -> None:
        lanes = [lane for section in sections for lane in section]
        self._sign = sign
        self._counts = np.array([len(section) for section in sections])
        self._firsts = np.cumsum(self._counts) - self._counts
        self._outlines = Cubics([lane.outline for lane in lanes] or [[]])
        self._has_border = np.array([lane.has_border for lane in lanes])
        self._border_signs = np.array([_border_sign(lane, sign) for lane in lanes])
        self.lane_count = int(self._counts.max())

    def __call__(
        self, sections: Indices, anchors: Floats, s: Floats, centre: Floats
    ) -> list[Floats]:
        """Each lane's outer border (n, m), in metres left of the reference line."""
        borders = [centre]
        for rank in range(self.lane_count):
            rows = np.flatnonzero(self._counts[sections] > rank)
            lanes = self._firsts[sections[rows]] + rank
            values = self._outlines(lanes, anchors[rows], s[rows])
            border = borders[-1].copy()
            to_border = self._sign * (self._border_signs[lanes, None] * values - border[rows])
            widths = np.where(self._has_border[lanes, None], to_border, values)
            border[rows] += self._sign * np.maximum(widths, 0)
            borders.append(border)
        return borders[1:]


def _border_sign(lane: LaneRecord, side: int) -> int:
    """Borders are t coordinates, but some exporters give those on the right as distances."""
    is_distance = lane.has_border and side < 0 and all(a >= 0 for _, a, *_ in lane.outline)
    return -1 if is_distance else 1


def lane_centre(road: Road, section: Section, lane: int, s: float) -> float:
    """The metres left of the reference line of any one lane's middle, drivable or not."""
    sign = 1 if lane > 0 else -1
    ids = sorted((id for id in section.lanes if 0 < id * sign <= abs(lane)), key=abs)
    first, at = np.zeros(1, np.intp), np.array([s])
    centre = Cubics([road.offsets])(first, at, at[:, None])
    side = _Side([[section.lanes[id] for id in ids]], sign)
    return float(np.mean([centre, centre, *side(first, at, at[:, None], centre)][-2:]))
