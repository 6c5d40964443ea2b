"""The lanelets of a CommonRoad file, versions 2018b and 2020a."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import Omissions, naming, parse_number
from lanewise.fileio.xml import attribute, child, child_number
from lanewise.maps import speeds
from lanewise.maps.borders import face_each_other, without_repeats
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import SECOND_DIRECTION, SOLID_LINES, RawLane
from lanewise.maps.repair.building import build_map
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST, carry_into_junctions

_NOT_FOR_CARS = {
    *("sidewalk", "crosswalk", "bicycleLane", "busLane", "busStop"),
    *("shoulder", "border", "parking", "restricted"),
}
_SPEED_BY_TYPE = {
    "urban": speeds.TOWN,
    "interstate": speeds.MOTORWAY,
    "highway": speeds.MOTORWAY,
    "country": speeds.RURAL,
    "rural": speeds.RURAL,
}
# The signs of Germany, which most countries' files borrow, and of the USA and Spain.
_SPEED_SIGNS = {"274", "274.1", "R2-1", "r301"}
_STOP_SIGNS = {"206", "R1-1", "r2"}
_YIELD_SIGNS = {"205", "R1-2", "r1", *_STOP_SIGNS}
_PRIORITY_SIGNS = {"301", "306", "r3"}


def read_lanelets(root: Element, omissions: Omissions) -> Map:
    version = attribute(root, "commonRoadVersion")
    if version not in ("2018b", "2020a"):
        raise InputError(f"<commonRoad> commonRoadVersion must be 2018b or 2020a, not {version!r}")
    lanelets = by_id(root, "lanelet")
    signs = by_id(root, "trafficSign")
    if root.find("trafficLight") is not None:
        omissions.add("traffic lights")

    raw_lanes: dict[str, RawLane] = {}
    successors: dict[str, dict[str, None]] = {id: {} for id in lanelets}
    posted: dict[str, float] = {}
    setting = _speed_of_setting(root)
    for id, lanelet in lanelets.items():
        with naming(f"lanelet {id}"):
            types = {(each.text or "").strip() for each in lanelet.findall("laneletType")}
            if "crosswalk" in types:
                omissions.add("crosswalks")
            if types & _NOT_FOR_CARS:
                continue
            successors[id] |= dict.fromkeys(references(lanelet, "successor", lanelets))
            for before in references(lanelet, "predecessor", lanelets):
                successors[before][id] = None
            usual = max((_SPEED_BY_TYPE.get(each, 0) for each in types), default=0)
            raw_lanes[id] = _raw_lane(lanelet, lanelets, setting or usual or speeds.TOWN, omissions)
            limit, raw_lanes[id].priority = _read_signs(lanelet, signs, omissions)
            if limit is not None:
                posted[id] = limit

    limits = speeds.inherit(posted, successors)
    for id, raw in raw_lanes.items():
        raw.successors = list(successors[id])
        raw.speed_limit = limits.get(id, raw.speed_limit)
    carry_into_junctions(list(raw_lanes.values()))
    return build_map(list(raw_lanes.values()), omissions)


def by_id(root: Element, *tags: str) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    for element in (each for each in root if each.tag in tags):
        id = attribute(element, "id")
        if elements.setdefault(id, element) is not element:
            raise InputError(f"two <{element.tag}> elements have the id {id}")
    return elements


def references(element: Element, tag: str, known: Mapping[str, Element]) -> Iterator[str]:
    """The ids that the children with this tag refer to."""
    for each in element.findall(tag):
        id = attribute(each, "ref")
        if id not in known:
            raise InputError(f"<{each.tag}> refers to {id}, which the file lacks")
        yield id


def read_points(element: Element, fewest: int) -> Floats:
    """(n, 3): its <point> children."""
    points = [
        (child_number(each, "x"), child_number(each, "y"), child_number(each, "z", "0"))
        for each in element.findall("point")
    ]
    if len(points) < fewest:
        raise InputError(f"<{element.tag}> needs at least {fewest} <point> elements")
    return np.array(points)


def is_static(obstacle: Element) -> bool:
    return obstacle.tag == "staticObstacle" or obstacle.findtext("role", "").strip() == "static"


def _raw_lane(
    lanelet: Element, lanelets: Mapping[str, Element], speed_limit: float, omissions: Omissions
) -> RawLane:
    id = attribute(lanelet, "id")
    left, right = (read_points(child(lanelet, tag), 2) for tag in ("leftBound", "rightBound"))
    if len(left) != len(right):
        left, right = face_each_other(left, right)
    left, right, heights = without_repeats(left, right)

    neighbours = {}
    for side in ("left", "right"):
        tag = f"adjacent{side.title()}[@drivingDir='same']"
        neighbours[side] = next(references(lanelet, tag, lanelets), None)
        if neighbours[side] and "solid" in lanelet.findtext(f"{side}Bound/lineMarking", ""):
            omissions.add(SOLID_LINES)
    if lanelet.find("stopLine") is not None:
        omissions.add("stop lines")
    if lanelet.find("userBidirectional") is not None:
        omissions.add(SECOND_DIRECTION, id)
    return RawLane(
        id,
        left,
        right,
        speed_limit,
        left=neighbours["left"],
        right=neighbours["right"],
        elevation=heights,
    )


def _read_signs(
    lanelet: Element, signs: Mapping[str, Element], omissions: Omissions
) -> tuple[float | None, int]:
    """The lanelet's speed limit in m/s, if it has one, and its priority."""
    limits = [_speed(each.text, "<speedLimit>") for each in lanelet.findall("speedLimit")]
    priority = 0
    for id in references(lanelet, "trafficSignRef", signs):
        for sign in signs[id].findall("trafficSignElement"):
            code = sign.findtext("trafficSignID", "").strip()
            if code in _SPEED_SIGNS:
                name = f"<additionalValue> of traffic sign {id}"
                limits.append(_speed(sign.findtext("additionalValue"), name))
            elif code in _YIELD_SIGNS:
                priority = GIVES_WAY
            elif code in _PRIORITY_SIGNS:
                priority = priority or GOES_FIRST
            else:
                omissions.add("traffic signs", code)
            if code in _STOP_SIGNS:
                omissions.add("the full stop at stop signs")
    return min(limits, default=None), priority


def _speed(text: str | None, name: str) -> float:
    if text is not None and text.strip().lower() == "inf":
        return speeds.MOTORWAY
    speed = parse_number(text, name)
    if speed <= 0:
        raise InputError(f"{name} must be above 0, not {speed:g}")
    return speed


def _speed_of_setting(root: Element) -> float | None:
    """By the scenario's tags. Converted files type even a motorway's lanelets as urban."""
    tags = root.get("tags", "").split() + [each.tag for each in root.findall("scenarioTags/*")]
    usual = {_SPEED_BY_TYPE[tag] for tag in tags if tag in _SPEED_BY_TYPE}
    return usual.pop() if len(usual) == 1 and speeds.TOWN not in usual else None
