"""Speed limits and right of way."""

import collections
import graphlib
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import number
from lanewise.maps import speeds
from lanewise.maps.opendrive.links import Key
from lanewise.maps.opendrive.records import LaneRecord, Road, Section

_BY_ROAD_TYPE = {
    "motorway": speeds.MOTORWAY,
    "rural": speeds.RURAL,
    "townExpressway": speeds.EXPRESSWAY,
    "lowSpeed": speeds.SLOW_STREET,
    "townLocal": speeds.SLOW_STREET,
    "townPrivate": speeds.SLOW_STREET,
    "bicycle": speeds.SLOW_STREET,
    "townPlayStreet": speeds.WALKING_PACE,
    "pedestrian": speeds.WALKING_PACE,
}
SHORTEST_STRETCH = 1.0  # m; a limit that holds for less is not worth a warning
VARYING_LIMITS = "changes of speed limit within a lane"

Limit = tuple[float, float | None]  # from this s on: m/s, or None if undefined


def speed_limits(
    roads: Iterable[Road], successors: Mapping[Key, Iterable[Key]], omissions: Omissions
) -> dict[Key, float]:
    """m/s for every drivable lane."""
    limits: dict[Key, float] = {}
    defaults: dict[Key, float] = {}
    heirs: set[Key] = set()
    for road in roads:
        place = f"road {road.id}"
        posted, usual = _road_limits(road, omissions)
        for index, section in enumerate(road.sections):
            default = _longest(_stretches(usual, section)) or speeds.TOWN
            for lane in (each for each in section.lanes.values() if each.is_drivable):
                key = road.id, index, lane.id
                stretches = _stretches(_lane_limits(lane, posted, place, omissions), section)
                if sum(each > SHORTEST_STRETCH for each in stretches.values()) > 1:
                    omissions.add(VARYING_LIMITS, place)
                if limit := _longest(stretches):
                    limits[key] = limit
                elif road.element.get("junction", "-1") != "-1":
                    heirs.add(key)
                defaults[key] = default

    limits |= {
        key: each for key, each in defaults.items() if key not in limits and key not in heirs
    }
    return defaults | speeds.inherit(limits, successors)


def priorities(
    junctions: Mapping[str, Element], roads: Mapping[str, Road], omissions: Omissions
) -> dict[str, int]:
    """By road id: above that of every road which must give way to it."""
    levels: dict[str, int] = {}
    for name, junction in junctions.items():
        below = collections.defaultdict(list)
        for record in junction.findall("priority"):
            high, low = record.get("high", ""), record.get("low", "")
            if high in roads and low in roads:
                below[high].append(low)
            elif high and low:  # both are optional before version 1.8
                omissions.add("priorities of missing roads", f"junction {name}")
        try:
            order = list(graphlib.TopologicalSorter(below).static_order())
        except graphlib.CycleError:
            omissions.add("priorities that go in a circle", f"junction {name}")
            continue
        for id in order:
            levels[id] = max((levels[low] + 1 for low in below[id]), default=0)
    return levels


def _road_limits(road: Road, omissions: Omissions) -> tuple[list[Limit], list[Limit]]:
    """Those that are posted, and those that go with the road's types."""
    types, place = [], f"road {road.id}"
    for record in road.element.findall("type"):
        with omissions.skipping("road types", place):
            types.append((number(record, "s", "0"), record))
    types.sort(key=lambda each: each[0])
    posted = [(s, _read_speed(each.find("speed"), place, omissions)) for s, each in types]
    return posted, [(s, _BY_ROAD_TYPE.get(each.get("type", ""))) for s, each in types]


def _lane_limits(
    lane: LaneRecord, posted: list[Limit], place: str, omissions: Omissions
) -> list[Limit]:
    """The road's limits, until the lane's own take over."""
    own: list[Limit] = []
    for record in lane.element.findall("speed"):
        with omissions.skipping("speed limits", place):
            own.append((lane.start + number(record, "sOffset", "0"), _limit_of(record)))
    own.sort(key=lambda each: each[0])
    return [each for each in posted if not own or each[0] < own[0][0]] + own


def _read_speed(element: Element | None, place: str, omissions: Omissions) -> float | None:
    if element is not None:
        with omissions.skipping("speed limits", place):
            return _limit_of(element)
    return None


def _limit_of(element: Element) -> float | None:
    """m/s, or None if undefined."""
    if element.get("max") == "undefined":
        return None
    speed = speeds.parse_speed(element.get("max"), "<speed> max", element.get("unit") or "m/s")
    return speed if speed > 0 else None  # exporters write 0 or -1 for "undefined"


def _stretches(limits: list[Limit], section: Section) -> dict[float, float]:
    """For how many metres of the section each limit holds."""
    metres: dict[float, float] = {}
    ends = [s for s, _ in limits[1:]] + [section.end]
    for (start, limit), end in zip(limits, ends, strict=False):
        length = min(end, section.end) - max(start, section.start)
        if limit is not None and length > 0:
            metres[limit] = metres.get(limit, 0.0) + length
    return metres


def _longest(stretches: dict[float, float]) -> float | None:
    return max(stretches, key=stretches.__getitem__, default=None)
