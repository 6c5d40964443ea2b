"""From the root element to the lanes."""

import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions, naming
from lanewise.fileio.xml import attribute, number
from lanewise.maps.map import Map
from lanewise.maps.opendrive.ignored import name_ignored
from lanewise.maps.opendrive.links import Key, direct, lane_id, read_contacts
from lanewise.maps.opendrive.records import LaneRecord, Road, read_road
from lanewise.maps.opendrive.rules import priorities, speed_limits
from lanewise.maps.opendrive.sampling import sample_lanes
from lanewise.maps.raw_lanes import RawLane, check_lane_count
from lanewise.maps.repair.building import build_map


def read_opendrive(root: Element, omissions: Omissions, header_offset: bool) -> Map:
    roads: dict[str, Road] = {}
    for element in root.findall("road"):
        id = attribute(element, "id")
        if id in roads:
            raise InputError(f"two <road> elements have the id {id}")
        with naming(f"road {id}"):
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
    junctions = root.findall("junction")
    successors = direct(read_contacts(roads, junctions, omissions), records, omissions)
    limits = speed_limits(roads.values(), successors, omissions)
    levels = priorities(junctions, roads, omissions)

    raw_lanes = []
    for key, (left, right, heights) in sample_lanes(list(roads.values())).items():
        if not records[key].is_forward:
            left, right, heights = right[::-1], left[::-1], heights[::-1]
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
            )
        )
    map = build_map(raw_lanes, omissions)
    name_ignored(root, list(roads.values()), map, omissions)
    return map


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
