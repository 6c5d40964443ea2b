"""Names what an OpenDRIVE file holds that changes driving, and that a map cannot."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import number
from lanewise.maps.map import Map
from lanewise.maps.opendrive.markings import is_crosswalk, is_stop_line
from lanewise.maps.opendrive.records import LaneRecord, Road
from lanewise.maps.opendrive.reference_lines import ReferenceLines, roads_with_gaps
from lanewise.maps.raw_lanes import SECOND_DIRECTION, WIDEST_GAP

_FLAT_OBJECTS = {"roadmark", "patch", "parkingspace", "roadsurface", "wind"}
_HEADROOM = 3.0  # m; objects above this are not in the way


def name_ignored(root: Element, roads: Sequence[Road], map: Map, omissions: Omissions) -> None:
    if root.find(".//include") is not None:
        omissions.add("included files")
    for index in roads_with_gaps([road.geometries for road in roads], WIDEST_GAP):
        omissions.add("gaps between geometries", f"road {roads[index].id}")
    for road in roads:
        for section in road.sections:
            for lane in section.lanes.values():
                if lane.is_drivable:
                    _name_lane_rules(lane, f"road {road.id}", omissions)
    _name_objects(roads, map, omissions)


def _name_lane_rules(lane: LaneRecord, place: str, omissions: Omissions) -> None:
    element = lane.element
    if element.get("type") == "bidirectional" or element.get("direction") == "both":
        omissions.add(SECOND_DIRECTION, place)
    if element.find("access") is not None:
        omissions.add("access rules", place)


def _name_objects(roads: Sequence[Road], map: Map, omissions: Omissions) -> None:
    places = []
    for index, road in enumerate(roads):
        for element in road.element.findall("objects/object"):
            with omissions.skipping("objects", f"road {road.id}"):
                places += [(index, s, t) for s, t in _obstacle_places(element)]
    if not places:
        return
    indices, s, t = (np.array(column) for column in zip(*places, strict=True))
    points, tangents = ReferenceLines([road.geometries for road in roads])(indices, s, s[:, None])
    points = (points + 1j * tangents * t[:, None]).ravel()
    for index in indices[shapely.contains_xy(map.drivable_area, points.real, points.imag)]:
        omissions.add("objects on the road", f"road {roads[index].id}")


def _obstacle_places(element: Element) -> Iterator[tuple[float, float]]:
    """The s and t at which an object stands, or at which its rows start, if a car could hit it."""
    is_flat = element.get("type", "").lower() in _FLAT_OBJECTS
    is_paint = is_crosswalk(element) or is_stop_line(element)
    if not is_flat and not is_paint and number(element, "zOffset", "0") < _HEADROOM:
        if element.get("height") and number(element, "height") == 0:
            return
        s, t = element.get("s"), element.get("t")
        for each in element.findall("repeat") or [element]:
            yield number(each, "s", s), number(each, "tStart", t)
