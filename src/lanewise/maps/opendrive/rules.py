"""Speed limits and right of way."""

import collections
import graphlib
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions, naming
from lanewise.fileio.xml import number
from lanewise.maps import speeds
from lanewise.maps.opendrive.links import Key
from lanewise.maps.opendrive.records import LaneRecord, Limit, Road, Section, read_speed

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
_SHORTEST_STRETCH = 1.0  # m; a limit that holds for less is not worth a warning


def speed_limits(
    roads: Iterable[Road], successors: Mapping[Key, Iterable[Key]], omissions: Omissions
) -> dict[Key, float]:
    """m/s for every drivable lane."""
    limits: dict[Key, float] = {}
    defaults: dict[Key, float] = {}
    heirs: set[Key] = set()
    for road in roads:
        with naming(f"road {road.id}"):
            types = sorted(road.element.findall("type"), key=lambda each: number(each, "s"))
            posted = [(number(each, "s"), read_speed(each.find("speed"))) for each in types]
            usual = [(number(each, "s"), _BY_ROAD_TYPE.get(each.get("type", ""))) for each in types]
            for index, section in enumerate(road.sections):
                default = _longest(_stretches(usual, section)) or speeds.TOWN
                for lane in (each for each in section.lanes.values() if each.is_drivable):
                    key = road.id, index, lane.id
                    stretches = _stretches(_lane_limits(lane, posted), section)
                    if sum(each > _SHORTEST_STRETCH for each in stretches.values()) > 1:
                        omissions.add("changes of speed limit within a lane", f"road {road.id}")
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
    junctions: Sequence[Element], roads: Mapping[str, Road], omissions: Omissions
) -> dict[str, int]:
    """By road id: above that of every road which must give way to it."""
    levels: dict[str, int] = {}
    for junction in junctions:
        with naming(f"junction {junction.get('id')}"):
            below = collections.defaultdict(list)
            for record in junction.findall("priority"):
                high, low = record.get("high"), record.get("low")
                if not high or not low:  # both are optional before version 1.8
                    continue
                for id in (high, low):
                    if id not in roads:
                        raise InputError(f"<priority> names road {id}, which the file lacks")
                below[high].append(low)
            try:
                order = list(graphlib.TopologicalSorter(below).static_order())
            except graphlib.CycleError:
                omissions.add("priorities that go in a circle", f"junction {junction.get('id')}")
                continue
            for id in order:
                levels[id] = max((levels[low] + 1 for low in below[id]), default=0)
    return levels


def _lane_limits(lane: LaneRecord, posted: list[Limit]) -> list[Limit]:
    """The road's limits, until the lane's own take over."""
    records = lane.element.findall("speed")
    if not records:
        return posted
    own = [(lane.start + number(each, "sOffset", "0"), read_speed(each)) for each in records]
    own.sort(key=lambda each: each[0])
    return [each for each in posted if each[0] < own[0][0]] + own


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
