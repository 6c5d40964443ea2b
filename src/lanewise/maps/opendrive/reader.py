"""From the root element to the lanes."""

import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import by_id, number
from lanewise.maps.map import Map
from lanewise.maps.opendrive.coordinates import RoadCoordinates
from lanewise.maps.opendrive.ignored import name_ignored
from lanewise.maps.opendrive.links import Key, RoadLinks, direct, lane_id
from lanewise.maps.opendrive.loose_ends import join_loose_ends
from lanewise.maps.opendrive.nodes import lane_nodes
from lanewise.maps.opendrive.records import LaneRecord, Road, read_road
from lanewise.maps.opendrive.rules import priorities, speed_limits
from lanewise.maps.opendrive.sampling import Strip, sample_lanes
from lanewise.maps.opendrive.signals import read_signals
from lanewise.maps.raw_lanes import RawLane, check_lane_count
from lanewise.maps.repair.building import build_map
from lanewise.maps.signals import NO_SIGNALS


def read_opendrive(root: Element, omissions: Omissions, header_offset: bool, signals: bool) -> Map:
    roads: dict[str, Road] = {}
    for id, element in by_id(root, omissions, "road").items():
        with omissions.skipping("roads", f"road {id}"):
            roads[id] = read_road(element, omissions)
    offset = root.find("header/offset")
    if header_offset and offset is not None:
        roads = {id: _moved(road, offset) for id, road in roads.items()}

    records = {
        (road.id, index, lane.id): lane
        for road in roads.values()
        for index, section in enumerate(road.sections)
        for lane in section.lanes.values()
        if lane.is_drivable
    }
    check_lane_count(len(records))
    junctions = by_id(root, omissions, "junction")
    links = RoadLinks(roads, junctions, omissions)
    # Before version 1.5, a file had no way to say that traffic keeps left.
    if root.find("road[@rule]") is None and links.runs_backwards(records):
        omissions.add("the rule to keep right, since all junctions are entered on the left")
        records = {
            key: each._replace(is_forward=not each.is_forward) for key, each in records.items()
        }
    strips = {
        key: each if records[key].is_forward else _reversed(each)
        for key, each in sample_lanes(list(roads.values())).items()
    }
    successors = direct(links.contacts, records, omissions)
    join_loose_ends(strips, successors, links, omissions)
    limits = speed_limits(roads.values(), successors, omissions)
    levels = priorities(junctions, roads, omissions)
    nodes = lane_nodes(roads, records, successors)

    raw_lanes = []
    for key, (left, right, heights) in strips.items():
        raw_lanes.append(
            RawLane(
                lane_id(key),
                left,
                right,
                limits[key],
                successors=[lane_id(each) for each, sure in successors[key].items() if sure],
                guesses=[lane_id(each) for each, sure in successors[key].items() if not sure],
                left=_neighbour(key, 1, records),
                right=_neighbour(key, -1, records),
                priority=levels.get(key[0], 0),
                elevation=heights,
                nodes=nodes[key],
            )
        )
    coordinates = RoadCoordinates(roads, records, {raw.id: raw for raw in raw_lanes})
    found = read_signals(root, coordinates, levels, omissions) if signals else NO_SIGNALS
    map = build_map(raw_lanes, omissions, found)
    name_ignored(root, list(roads.values()), map, omissions)
    return map


def _reversed(strip: Strip) -> Strip:
    return Strip(strip.right[::-1], strip.left[::-1], strip.heights[::-1])


def _neighbour(key: Key, side: int, records: Mapping[Key, LaneRecord]) -> str | None:
    """The lane on the driver's left (1) or right (-1), if it runs the same way."""
    road, section, id = key
    is_forward = records[key].is_forward
    step = side if is_forward else -side
    other = road, section, id + step or step  # the centre lane has no width
    return lane_id(other) if other in records and records[other].is_forward == is_forward else None


def _moved(road: Road, offset: Element) -> Road:
    """The road, turned about the origin and then shifted as the header's <offset> says."""
    x, y, z, turn = (number(offset, name, "0") for name in ("x", "y", "z", "hdg"))
    rotation = complex(math.cos(turn), math.sin(turn))
    geometries = [
        each._replace(origin=each.origin * rotation + complex(x, y), heading=each.heading + turn)
        for each in road.geometries
    ]
    elevations = [(s, a + z, b, c, d) for s, a, b, c, d in road.elevations]
    return road._replace(geometries=geometries, elevations=elevations or [(0, z, 0, 0, 0)])
