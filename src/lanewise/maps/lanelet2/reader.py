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
from lanewise.maps.lanelet2.markings import DirectedWay, Geometry, solid_stretches
from lanewise.maps.lanelet2.rules import priorities, speed_limit
from lanewise.maps.lanelet2.signals import read_signals
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import RawLane, check_lane_count
from lanewise.maps.repair.building import build_map
from lanewise.maps.right_of_way import carry_into_junctions
from lanewise.maps.signals import NO_SIGNALS, SignalChoice


def read_lanelet2(
    root: Element, omissions: Omissions, origin: tuple[float, float] | None, signals: SignalChoice
) -> Map:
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
    try:
        loaded = load(library, elements, origin, omissions)
        geometry = Geometry(elements, loaded.project)
        raw_lanes = _raw_lanes(library, loaded, geometry, bool(signals), omissions)
    except RuntimeError as error:  # how all the library's exceptions arrive
        raise InputError(str(error)) from None
    carry_into_junctions(raw_lanes)
    is_recorded = signals == "recorded"
    found = read_signals(geometry, raw_lanes, is_recorded, omissions) if signals else NO_SIGNALS
    return build_map(raw_lanes, omissions, found, is_surveyed=True)


def _raw_lanes(
    library: Any, loaded: Loaded, geometry: Geometry, has_markings: bool, omissions: Omissions
) -> list[RawLane]:
    elements, kinds = geometry.elements, library.traffic_rules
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
            left, right = _ways(lanelet.leftBound, loaded), _ways(lanelet.rightBound, loaded)
            raw.left, raw.right = _neighbour(left, left_of), _neighbour(right, right_of)
            raw.priority = levels[own]
            if has_markings:
                raw.solid_left = solid_stretches(raw, left, True, geometry)
                raw.solid_right = solid_stretches(raw, right, False, geometry)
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


def _ways(bound: Any, loaded: Loaded) -> list[DirectedWay]:
    return [(id, against != bound.inverted()) for id, against in loaded.borders[bound.id].ways]


def _neighbour(ways: list[DirectedWay], lanes: Mapping[DirectedWay, str]) -> str | None:
    return next((lanes[way] for way in ways if way in lanes), None)
