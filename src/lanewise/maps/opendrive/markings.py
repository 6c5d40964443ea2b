"""What is painted on the roads: solid lines, stop lines and crosswalks."""

import cmath
import itertools
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import number
from lanewise.maps.crosswalk_shapes import axis_of, crosswalk_within
from lanewise.maps.lane import Stretch
from lanewise.maps.opendrive.coordinates import RoadCoordinates
from lanewise.maps.opendrive.links import Key, lane_id
from lanewise.maps.opendrive.records import Road, Section
from lanewise.maps.signals import Crosswalk

_USUAL_WIDTH = 4.0  # m of a crosswalk along its road
_FURTHEST_KERB = 25.0  # m
_WIDEST_GAP = 7.0  # m between two borders of one road


def is_crosswalk(element: Element) -> bool:
    """Of an <object>."""
    return element.get("type", "").lower() == "crosswalk"


def is_stop_line(element: Element) -> bool:
    """Of an <object>."""
    name = element.get("name", "").lower().replace("_", "")
    return "stopline" in name or element.get("subtype") == "stopLine"


def object_crosswalk(element: Element, road: Road, coordinates: RoadCoordinates) -> Crosswalk:
    _, tangent = coordinates.pose(road, number(element, "s"))
    return crosswalk_within(_outline(element, road, coordinates), 1j * tangent)


def object_line(element: Element, road: Road, coordinates: RoadCoordinates) -> Floats:
    """(2, 2): the ends of a stop line."""
    return np.array(axis_of(_outline(element, road, coordinates))[:2])


def signal_crosswalk(signal: Element, road: Road, coordinates: RoadCoordinates) -> Crosswalk:
    """Its stripes begin at its `s`, and are as long as its value. Its width spans the road."""
    stripes = number(signal, "value", "0")
    stripes = stripes if stripes > 0 else _USUAL_WIDTH
    side = {"+": 1, "-": -1}.get(signal.get("orientation", ""), 0)
    s = number(signal, "s") + side * stripes / 2
    middle, tangent = coordinates.pose(road, s, number(signal, "t", "0"))
    if (span := number(signal, "width", "0")) > 0:
        ends = np.array([-span / 2, span / 2])
    else:
        ends = _kerbs(middle, 1j * tangent, coordinates)
    start, end = middle + 1j * tangent * ends
    return Crosswalk((start.real, start.imag), (end.real, end.imag), stripes)


def mark_solid_lines(coordinates: RoadCoordinates, omissions: Omissions) -> None:
    for key, record in coordinates.records.items():
        raw = coordinates.raw_lanes[lane_id(key)]
        with omissions.skipping("road marks", f"road {key[0]}"):
            rising, falling = (_solid(key, step, coordinates) for step in (1, -1))
            sides = (rising, falling) if record.is_forward else (falling, rising)
            raw.solid_left, raw.solid_right = sides


def _solid(key: Key, step: int, coordinates: RoadCoordinates) -> list[Stretch]:
    """Where one may not leave a lane towards higher (1) or lower (-1) ids."""
    road, id = coordinates.roads[key[0]], key[2]
    section = road.sections[key[1]]
    # A lane's marks are those on its outer border. The centre lane's are named from the left.
    is_outwards = step * id > 0
    owner = id if is_outwards else id + step
    is_first_nearer = is_outwards if owner else id > 0
    marks = sorted(_marks(road, section, owner), key=lambda each: each[0])
    stretches: list[Stretch] = []
    for (start, mark), (end, _) in itertools.pairwise([*marks, (section.end, None)]):
        if end > section.start and mark is not None and _forbids(mark, step, is_first_nearer):
            low, high = sorted(coordinates.along_lane(key, s) for s in (start, end))
            stretches.append((low, high))
    return sorted(stretches)


def _marks(road: Road, section: Section, id: int) -> Iterator[tuple[float, Element | None]]:
    """Each with the `s` from which it holds."""
    if (lane := section.lanes.get(id)) is not None:
        start, marks = lane.start, lane.element.findall("roadMark")
    else:
        start, marks = section.start, [] if id else section.element.findall("center/lane/roadMark")
    return ((start + number(mark, "sOffset", "0"), mark) for mark in marks)


def _forbids(mark: Element, step: int, is_first_nearer: bool) -> bool:
    """Exporters write laneChange="none" on broken lines too, so that alone forbids nothing."""
    lines, allowed = mark.get("type", "").lower().split(), mark.get("laneChange")
    if allowed in ("increase", "decrease"):
        return (allowed == "increase") != (step > 0)
    if len(set(lines)) == 1 and allowed == "both":
        return False
    return bool(lines) and lines[0 if is_first_nearer else -1] == "solid"


def _outline(element: Element, road: Road, coordinates: RoadCoordinates) -> Floats:
    """(n, 2): the corners of an object's outline, or else of its box."""
    origin, tangent = coordinates.pose(road, number(element, "s"), number(element, "t", "0"))
    forward = tangent * cmath.exp(1j * number(element, "hdg", "0"))
    points = [
        coordinates.pose(road, number(each, "s"), number(each, "t"))[0]
        for each in element.iter("cornerRoad")
    ]
    local = [complex(number(each, "u"), number(each, "v")) for each in element.iter("cornerLocal")]
    if not points and not local:
        u, v = number(element, "length", "0") / 2, number(element, "width", "0") / 2
        local = [complex(u, v), complex(-u, v), complex(-u, -v), complex(u, -v)]
    points += [origin + forward * each for each in local]
    return np.column_stack([np.real(points), np.imag(points)])


def _kerbs(middle: complex, across: complex, coordinates: RoadCoordinates) -> Floats:
    """(2,): the metres from a point to the two sides of the road that it lies on."""
    ends = middle + across * np.array([-_FURTHEST_KERB, _FURTHEST_KERB])
    line = shapely.LineString(np.column_stack([ends.real, ends.imag]))
    borders = [
        shapely.LineString(border)
        for raw in coordinates.raw_lanes.values()
        for border in (raw.left_border, raw.right_border)
    ]
    crossed = shapely.STRtree(borders).query(line, "intersects")
    points = shapely.get_coordinates(shapely.intersection(line, [borders[k] for k in crossed]))
    offsets = np.sort(((points @ [1, 1j] - middle) / across).real)
    if len(offsets) < 2:
        raise InputError("it has no width, and lies on no road")
    roads = np.split(offsets, np.flatnonzero(np.diff(offsets) > _WIDEST_GAP) + 1)
    nearest: Floats = min(roads, key=lambda each: np.abs(each).min())
    return nearest[[0, -1]]
