"""A road's records, as the file gives them. Every `s` counts from the road's start."""

import itertools
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import attribute, child, integer, number
from lanewise.maps import speeds
from lanewise.maps.opendrive.reference_lines import Geometry, read_geometry
from lanewise.maps.opendrive.tables import Cubic

LONGEST_ROAD = 100_000.0  # m
MOST_LANES_A_SIDE = 50
_LENGTH_TOLERANCE = 0.5  # m between a road's length and that of its plan view

_DRIVABLE = {
    *("driving", "bidirectional", "entry", "exit", "mwyentry", "mwyexit"),
    *("onramp", "offramp", "connectingramp", "sliplane"),
}
_UNITS = {"m/s": 1.0, "km/h": speeds.KILOMETRES_PER_HOUR, "mph": speeds.MILES_PER_HOUR}

Limit = tuple[float, float | None]  # from this s on: m/s, or None if undefined


class LaneRecord(NamedTuple):
    id: int
    element: Element
    start: float  # of the section that describes it
    is_drivable: bool
    is_forward: bool  # driven towards rising s
    outline: list[Cubic]  # widths, or the outer border's distances from the reference line
    has_border: bool
    predecessors: list[int]
    successors: list[int]


class Section(NamedTuple):
    start: float
    end: float
    lanes: dict[int, LaneRecord]  # without the centre lane


class Road(NamedTuple):
    id: str
    element: Element
    geometries: list[Geometry]
    offsets: list[Cubic]
    elevations: list[Cubic]
    sections: list[Section]


def read_road(element: Element, omissions: Omissions) -> Road:
    id = attribute(element, "id")
    length = number(element, "length")
    if not 0 <= length <= LONGEST_ROAD:
        raise InputError(f"<road> length must be from 0 to {LONGEST_ROAD:g} m, not {length:g}")
    geometries = [read_geometry(each) for each in child(element, "planView").findall("geometry")]
    if not geometries:
        raise InputError("<planView> has no <geometry>")
    geometries.sort(key=lambda each: (each.s, each.length))
    ends = [0.0] + [each.s + each.length for each in geometries]
    for geometry, end in zip(geometries, ends, strict=False):
        if abs(geometry.s - end) > _LENGTH_TOLERANCE:
            raise InputError(
                f"<geometry> s is {geometry.s:g}, but the lengths before it lead to {end:g}"
            )
    if abs(ends[-1] - length) > _LENGTH_TOLERANCE:
        omissions.add("road lengths that differ from the plan view's", f"road {id}")

    rule = element.get("rule", "RHT").upper()
    check_known("<road> rule", rule, ("RHT", "LHT"))
    lanes = child(element, "lanes")
    offsets = _cubics(lanes.findall("laneOffset"), "s")
    if offsets and offsets[0][0] > _LENGTH_TOLERANCE:
        offsets.insert(0, (0.0, 0.0, 0.0, 0.0, 0.0))
    return Road(
        id,
        element,
        geometries,
        offsets,
        _cubics(element.findall("elevationProfile/elevation"), "s"),
        _read_sections(lanes, ends[-1], keeps_right=rule == "RHT"),
    )


def read_speed(element: Element | None) -> float | None:
    """m/s, or None if undefined."""
    if element is None or element.get("max") == "undefined":
        return None
    if element.get("max") == "no limit":
        return speeds.MOTORWAY
    unit = element.get("unit") or "m/s"
    check_known("<speed> unit", unit, _UNITS)
    speed = number(element, "max") * _UNITS[unit]
    return speed if speed > 0 else None  # exporters write 0 or -1 for "undefined"


def _read_sections(lanes: Element, length: float, keeps_right: bool) -> list[Section]:
    elements = sorted(lanes.findall("laneSection"), key=lambda each: number(each, "s"))
    if not elements:
        raise InputError("<lanes> has no <laneSection>")
    starts = [number(each, "s") for each in elements]
    if starts[0] < -_LENGTH_TOLERANCE or starts[-1] > length + _LENGTH_TOLERANCE:
        raise InputError(f"<laneSection> s must lie on the road, from 0 to {length:g} m")

    sections: list[Section] = []
    for element, (start, end) in zip(elements, itertools.pairwise([*starts, length]), strict=True):
        section = Section(start, max(start, end), {})
        for side, sign in (("left", 1), ("right", -1)):
            found = element.findall(f"{side}/lane")
            if len(found) > MOST_LANES_A_SIDE:
                raise InputError(f"<{side}> may hold at most {MOST_LANES_A_SIDE} lanes")
            for each in found:
                lane = _read_lane(each, start, keeps_right)
                if lane.id * sign <= 0 or lane.id in section.lanes:
                    raise InputError(f"<lane> id {lane.id} is repeated or wrong for <{side}>")
                section.lanes[lane.id] = lane
            if not found and sections and element.get("singleSide") in ("true", "1"):
                _carry_on(sections[-1], section, sign)
        sections.append(section)
    return sections


def _carry_on(before: Section, section: Section, sign: int) -> None:
    """Continue one side's lanes through a section that only describes the other side."""
    for id, lane in before.lanes.items():
        if id * sign > 0:
            section.lanes[id] = lane._replace(predecessors=[id])
            before.lanes[id] = lane._replace(successors=[id])


def _read_lane(element: Element, start: float, keeps_right: bool) -> LaneRecord:
    id = integer(element, "id")
    is_drivable = element.get("type", "").lower() in _DRIVABLE
    widths = element.findall("width")
    outline = _cubics(widths or element.findall("border"), "sOffset", start)
    if is_drivable and not outline:
        raise InputError(f"<lane> {id} has neither <width> nor <border>")
    links = element.find("link") if is_drivable else None
    predecessors, successors = (
        [] if links is None else [integer(each, "id") for each in links.findall(tag)]
        for tag in ("predecessor", "successor")
    )
    is_forward = ((id < 0) == keeps_right) != (element.get("direction") == "reversed")
    has_border = bool(outline) and not widths
    return LaneRecord(
        id, element, start, is_drivable, is_forward, outline, has_border, predecessors, successors
    )


def _cubics(elements: list[Element], start_name: str, origin: float = 0.0) -> list[Cubic]:
    cubics = [
        (
            origin + number(each, start_name),
            number(each, "a"),
            number(each, "b", "0"),
            number(each, "c", "0"),
            number(each, "d", "0"),
        )
        for each in elements
    ]
    return sorted(cubics, key=lambda each: each[0])
