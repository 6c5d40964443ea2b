"""From the root element to the lanes."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra
from lanewise.fileio.foreign import refuse_format
from lanewise.fileio.reading import Omissions
from lanewise.maps.borders import face_each_other, without_repeats
from lanewise.maps.lane import WIDEST_LANE
from lanewise.maps.lanelet2.elements import Elements, is_lanelet, read_elements
from lanewise.maps.lanelet2.library import Loaded, load
from lanewise.maps.lanelet2.rules import name_ignored, priorities, speed_limit
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import SOLID_LINES, RawLane, check_lane_count
from lanewise.maps.repair.building import build_map
from lanewise.maps.right_of_way import carry_into_junctions

DirectedWay = tuple[str, bool]  # its id, and whether traffic runs against it


def read_lanelet2(root: Element, omissions: Omissions, origin: tuple[float, float] | None) -> Map:
    root[:] = [each for each in root if each.get("action") != "delete"]
    if root.find("node") is None:
        raise InputError("<osm> has no <node>")
    if not any(map(is_lanelet, root.findall("relation"))):
        refuse_format(
            "plain OpenStreetMap data",
            "Without lanelets it has no lane to drive on; build a .net.xml from it with netconvert",
        )
    library = import_extra("lanelet2", "lanelet2")
    elements = read_elements(root, origin is None, omissions)
    if not elements.lanelets:
        check_lane_count(0)
    name_ignored(elements, omissions)
    try:
        raw_lanes = _raw_lanes(
            library, load(library, elements, origin, omissions), elements, omissions
        )
    except RuntimeError as error:  # how all the library's exceptions arrive
        raise InputError(str(error)) from None
    carry_into_junctions(raw_lanes)
    return build_map(raw_lanes, omissions, is_surveyed=True)


def _raw_lanes(
    library: Any, loaded: Loaded, elements: Elements, omissions: Omissions
) -> list[RawLane]:
    kinds = library.traffic_rules
    rules = kinds.create(kinds.Locations.Germany, kinds.Participants.VehicleCar)
    lanelets = {
        loaded.lanelets[each.id] + "/reverse" * each.inverted(): each
        for lanelet in sorted(loaded.map.laneletLayer, key=lambda each: each.id)
        for each in (lanelet, lanelet.invert())
        if rules.canPass(each) and len(each.leftBound) and len(each.rightBound)
    }
    check_lane_count(len(lanelets))
    starting: dict[tuple[int, int], list[str]] = {}
    for id, lanelet in lanelets.items():
        starting.setdefault(_corners(lanelet, 0), []).append(id)
    left_of = {way: id for id, each in lanelets.items() for way in _ways(each.rightBound, loaded)}
    right_of = {way: id for id, each in lanelets.items() for way in _ways(each.leftBound, loaded)}
    levels = priorities(elements)

    raw_lanes = []
    for id, lanelet in lanelets.items():
        own = loaded.lanelets[lanelet.id]
        with omissions.skipping("lanelets", f"lanelet {own}"):
            limit = speed_limit(elements.lanelets[own], elements, omissions)
            raw = _shaped(id, lanelet, limit, loaded, elements, omissions)
            raw.successors = starting.get(_corners(lanelet, -1), ())
            raw.left = _neighbour(_ways(lanelet.leftBound, loaded), left_of)
            raw.right = _neighbour(_ways(lanelet.rightBound, loaded), right_of)
            raw.priority = levels[own]
            for other in (lanelets[each] for each in (raw.left, raw.right) if each):
                # The library only judges lanelets that share a whole border.
                if _bound_ids(lanelet) & _bound_ids(other) and not rules.canChangeLane(
                    lanelet, other
                ):
                    omissions.add(SOLID_LINES)
            raw_lanes.append(raw)
    return raw_lanes


def _shaped(
    id: str, lanelet: Any, limit: float, loaded: Loaded, elements: Elements, omissions: Omissions
) -> RawLane:
    """The lane without its links."""
    borders = (
        np.array([(each.x, each.y, elements.nodes[loaded.nodes[each.id]].height) for each in bound])
        for bound in (lanelet.leftBound, lanelet.rightBound)
    )
    left, right = face_each_other(*borders)
    fits = np.hypot(*(left - right).T[:2]) <= WIDEST_LANE
    if 2 <= fits.sum() < len(fits):
        omissions.add("the far ends of bounds that overshoot their lanelet", id)
        left, right = left[fits], right[fits]
    left, right, elevation = without_repeats(left, right)
    return RawLane(id, left, right, limit, elevation=elevation)


def _corners(lanelet: Any, index: int) -> tuple[int, int]:
    return lanelet.leftBound[index].id, lanelet.rightBound[index].id


def _bound_ids(lanelet: Any) -> set[int]:
    return {lanelet.leftBound.id, lanelet.rightBound.id}


def _ways(bound: Any, loaded: Loaded) -> list[DirectedWay]:
    return [(id, against != bound.inverted()) for id, against in loaded.borders[bound.id].ways]


def _neighbour(ways: list[DirectedWay], lanes: Mapping[DirectedWay, str]) -> str | None:
    return next((lanes[way] for way in ways if way in lanes), None)
