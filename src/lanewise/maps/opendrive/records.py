"""A road's records, as the file gives them. Every `s` counts from the road's start."""

import itertools
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import attribute, child, integer, number
from lanewise.maps.opendrive.lane_kinds import is_for_cars
from lanewise.maps.opendrive.reference_lines import Geometry, read_geometry, roads_with_gaps
from lanewise.maps.opendrive.tables import Cubic

LONGEST_ROAD = 100_000.0  # m
MOST_LANES_A_SIDE = 50
_LENGTH_TOLERANCE = 0.5  # m between a road's length and that of its plan view
_WIDEST_JOINT = 0.1  # m between geometries whose positions are to confirm their order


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
    element: Element


class Road(NamedTuple):
    id: str
    element: Element
    geometries: list[Geometry]
    offsets: list[Cubic]
    elevations: list[Cubic]
    sections: list[Section]


def read_road(element: Element, omissions: Omissions) -> Road:
    id = attribute(element, "id")
    place = f"road {id}"
    geometries = _read_plan_view(child(element, "planView"), place, omissions)
    length = geometries[-1].s + geometries[-1].length
    if length > LONGEST_ROAD:
        raise InputError(f"a road may be at most {LONGEST_ROAD:g} m long, not {length:g}")
    with omissions.skipping("road lengths", place):
        if abs(number(element, "length") - length) > _LENGTH_TOLERANCE:
            omissions.add("road lengths that differ from the plan view's", place)

    rule = element.get("rule", "").strip().upper() or "RHT"
    check_known("<road> rule", rule, ("RHT", "LHT"))
    lanes = child(element, "lanes")
    offsets = _cubics(lanes.findall("laneOffset"), "s", place, omissions)
    if offsets and offsets[0][0] > _LENGTH_TOLERANCE:
        offsets.insert(0, (0.0, 0.0, 0.0, 0.0, 0.0))
    return Road(
        id,
        element,
        geometries,
        offsets,
        _cubics(element.findall("elevationProfile/elevation"), "s", place, omissions),
        _read_sections(lanes, length, rule == "RHT", place, omissions),
    )


def _read_plan_view(element: Element, place: str, omissions: Omissions) -> list[Geometry]:
    written = [read_geometry(each) for each in element.findall("geometry")]
    if not written:
        raise InputError("<planView> has no <geometry>")
    geometries = sorted(written, key=lambda each: (each.s, each.length))
    ends = [0.0] + [each.s + each.length for each in geometries]
    pairs = zip(geometries, ends, strict=False)
    faults = [(each.s, end) for each, end in pairs if abs(each.s - end) > _LENGTH_TOLERANCE]
    if not faults:
        return geometries
    # The positions tell whether the values of s or the lengths are to be trusted.
    starts = itertools.accumulate((each.length for each in written), initial=0.0)
    by_length = [each._replace(s=s) for each, s in zip(written, starts, strict=False)]
    for repaired in (by_length, geometries):
        rises = all(a.s < b.s or not a.length for a, b in itertools.pairwise(repaired))
        if rises and repaired[0].s == 0 and not roads_with_gaps([repaired], _WIDEST_JOINT):
            omissions.add("values of s or length that contradict the geometries' positions", place)
            return repaired
    raise InputError(
        "<geometry> s is {:g}, but the lengths before it lead to {:g}".format(*faults[0])
    )


def _read_sections(
    lanes: Element, length: float, keeps_right: bool, place: str, omissions: Omissions
) -> list[Section]:
    found = [(number(each, "s"), each) for each in lanes.findall("laneSection")]
    if not found:
        raise InputError("<lanes> has no <laneSection>")
    found.sort(key=lambda each: each[0])
    kept = [(s, each) for s, each in found if s <= length + _LENGTH_TOLERANCE]
    if not kept:
        raise InputError(f"<laneSection> s must lie on the road, from 0 to {length:g} m")
    if len(kept) < len(found) or kept[0][0] < -_LENGTH_TOLERANCE:
        omissions.add("parts of lane sections that lie beyond their road", place)

    sections: list[Section] = []
    for (s, element), end in zip(kept, [*(s for s, _ in kept[1:]), length], strict=True):
        section = Section(max(s, 0.0), max(s, end, 0.0), {}, element)
        for side, sign in (("left", 1), ("right", -1)):
            elements = element.findall(f"{side}/lane")
            if len(elements) > MOST_LANES_A_SIDE:
                raise InputError(f"<{side}> may hold at most {MOST_LANES_A_SIDE} lanes")
            for each in elements:
                with omissions.skipping("lanes", place):
                    lane = _read_lane(each, s, keeps_right, place, omissions)
                    if lane.id == 0 or lane.id in section.lanes:
                        raise InputError(f"<lane> id {lane.id} is repeated, or the centre lane's")
                    if lane.id * sign < 0:  # as netconvert writes left-hand junctions
                        omissions.add("<left> or <right> against the sign of a lane's id", place)
                    section.lanes[lane.id] = lane
        for sign in (1, -1) if sections and element.get("singleSide") in ("true", "1") else ():
            if not any(id * sign > 0 for id in section.lanes):
                _carry_on(sections[-1], section, sign)
        sections.append(section)
    return sections


def _carry_on(before: Section, section: Section, sign: int) -> None:
    """Continue one side's lanes through a section that only describes the other side."""
    for id, lane in before.lanes.items():
        if id * sign > 0:
            section.lanes[id] = lane._replace(predecessors=[id])
            before.lanes[id] = lane._replace(successors=[id])


def _read_lane(
    element: Element, start: float, keeps_right: bool, road: str, omissions: Omissions
) -> LaneRecord:
    id = integer(element, "id")
    place = f"lane {id} of {road}"
    is_drivable = is_for_cars(element, place, omissions)
    widths = element.findall("width")
    outline = _cubics(widths or element.findall("border"), "sOffset", place, omissions, start)
    if is_drivable and not outline:
        raise InputError(f"<lane> {id} has neither <width> nor <border>")
    links: dict[str, list[int]] = {"predecessor": [], "successor": []}
    for link in element.findall("link/*") if is_drivable else ():
        if link.tag in links:
            with omissions.skipping("lane links", place):
                links[link.tag].append(integer(link, "id"))
    is_forward = ((id < 0) == keeps_right) != (element.get("direction") == "reversed")
    has_border = bool(outline) and not widths
    return LaneRecord(
        id, element, start, is_drivable, is_forward, outline, has_border, *links.values()
    )


def _cubics(
    elements: list[Element], start_name: str, place: str, omissions: Omissions, origin: float = 0.0
) -> list[Cubic]:
    """Where one cannot be read, the one before it holds on."""
    cubics = []
    for each in elements:
        with omissions.skipping("records", place):
            b, c, d = number(each, "b", "0"), number(each, "c", "0"), number(each, "d", "0")
            cubics.append((origin + number(each, start_name), number(each, "a"), b, c, d))
    return sorted(cubics, key=lambda each: each[0])
