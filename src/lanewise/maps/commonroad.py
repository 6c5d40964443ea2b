"""The lanelets of a CommonRoad file, versions 2018b and 2020a."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import attribute, by_id, child
from lanewise.maps import speeds
from lanewise.maps.borders import face_each_other, without_repeats
from lanewise.maps.commonroad_elements import read_points, references, words
from lanewise.maps.commonroad_signals import read_signals
from lanewise.maps.commonroad_signs import country_of, read_signs
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import SECOND_DIRECTION, RawLane, check_lane_count
from lanewise.maps.repair.building import build_map
from lanewise.maps.right_of_way import carry_into_junctions
from lanewise.maps.signals import NO_SIGNALS

_NOT_FOR_CARS = {
    *("sidewalk", "crosswalk", "bicycleLane", "busLane", "busStop"),
    *("shoulder", "border", "parking", "restricted", "restricted_area"),
}
_OTHER_USERS = {
    *("truck", "bus", "priorityVehicle", "motorcycle", "taxi"),
    *("bicycle", "pedestrian", "train"),
}
_SPEED_BY_TYPE = {
    "urban": speeds.TOWN,
    "interstate": speeds.MOTORWAY,
    "highway": speeds.MOTORWAY,
    "country": speeds.RURAL,
    "rural": speeds.RURAL,
}


def read_lanelets(root: Element, omissions: Omissions, signals: bool) -> Map:
    version = attribute(root, "commonRoadVersion")
    if version not in ("2018b", "2020a"):
        raise InputError(f"<commonRoad> commonRoadVersion must be 2018b or 2020a, not {version!r}")
    lanelets = by_id(root, omissions, "lanelet")
    for_cars = {id: each for id, each in lanelets.items() if _is_for_cars(each)}
    check_lane_count(len(for_cars))
    raw_lanes: dict[str, RawLane] = {}
    setting = _speed_of_setting(root)
    for id, lanelet in for_cars.items():
        types = words(lanelet, "laneletType")
        usual = max((_SPEED_BY_TYPE.get(each, 0) for each in types), default=0)
        with omissions.skipping("lanelets", f"lanelet {id}"):
            raw_lanes[id] = _raw_lane(lanelet, lanelets, setting or usual or speeds.TOWN, omissions)

    successors: dict[str, dict[str, None]] = {id: {} for id in raw_lanes}
    for id in raw_lanes:
        onward = references(lanelets[id], "successor", lanelets, omissions)
        successors[id] |= dict.fromkeys(each for each in onward if each in raw_lanes)
        for before in references(lanelets[id], "predecessor", lanelets, omissions):
            successors.get(before, {})[id] = None
    for id, raw in raw_lanes.items():
        raw.successors = list(successors[id])
    _apply_signs(root, lanelets, raw_lanes, omissions)
    found = read_signals(root, lanelets, raw_lanes, omissions) if signals else NO_SIGNALS
    return build_map([*raw_lanes.values()], omissions, found, is_surveyed=True, has_one_green=True)


def is_static(obstacle: Element) -> bool:
    return obstacle.tag == "staticObstacle" or obstacle.findtext("role", "").strip() == "static"


def _is_for_cars(lanelet: Element) -> bool:
    users = words(lanelet, "userOneWay") | words(lanelet, "userBidirectional")
    is_for_others = bool(users) and users <= _OTHER_USERS
    return not is_for_others and _NOT_FOR_CARS.isdisjoint(words(lanelet, "laneletType"))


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
        neighbours[side] = next(references(lanelet, tag, lanelets, omissions), None)
    if words(lanelet, "userBidirectional") - _OTHER_USERS:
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


def _apply_signs(
    root: Element,
    lanelets: Mapping[str, Element],
    raw_lanes: Mapping[str, RawLane],
    omissions: Omissions,
) -> None:
    signs = by_id(root, omissions, "trafficSign")
    country = country_of(root)
    posted: dict[str, float | None] = {}  # None where a limit ends
    for id, raw in raw_lanes.items():
        own = references(lanelets[id], "trafficSignRef", signs, omissions)
        rules = read_signs((signs[each] for each in own), country, omissions)
        for each in lanelets[id].findall("speedLimit"):
            with omissions.skipping("speed limits", f"lanelet {id}"):
                rules.limits.append(speeds.parse_limit(each.text, "<speedLimit>", "m/s"))
        if rules.limit or rules.ends_limit:
            posted[id] = rules.limit
        raw.priority = rules.priority
    limits = speeds.inherit(posted, {id: raw.successors for id, raw in raw_lanes.items()})
    for id, raw in raw_lanes.items():
        raw.speed_limit = limits.get(id) or raw.speed_limit
    carry_into_junctions(list(raw_lanes.values()))


def _speed_of_setting(root: Element) -> float | None:
    """By the scenario's tags. Converted files type even a motorway's lanelets as urban."""
    tags = root.get("tags", "").split() + [each.tag for each in root.findall("scenarioTags/*")]
    usual = {_SPEED_BY_TYPE[tag] for tag in tags if tag in _SPEED_BY_TYPE}
    return usual.pop() if len(usual) == 1 and speeds.TOWN not in usual else None
