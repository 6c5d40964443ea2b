"""The limits that signs set. They go before those of roads and lanes."""

import collections
import itertools
from collections.abc import Collection, Mapping
from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import number
from lanewise.maps import speeds
from lanewise.maps.opendrive.coordinates import RoadCoordinates, is_in_junction
from lanewise.maps.opendrive.links import Key, lane_id
from lanewise.maps.opendrive.rules import SHORTEST_STRETCH, VARYING_LIMITS, Limit

_UNITS = {"274": "km/h", "274.1": "km/h", "R2-1": "mph"}  # of the signs that set a limit
_ENDS = {"278", "274.2", "282"}
SPEED_SIGNS = {*_UNITS, *_ENDS}


def limit_of(signal: Element, code: str) -> float | None:
    """m/s, or None if the sign ends a limit."""
    if code in _ENDS:
        return None
    if number(signal, "value", "0") <= 0:
        named = speeds.of_german_sign(f"{code}-{signal.get('subtype')}")
        if limit := named or speeds.of_german_sign(code):
            return limit
    unit = signal.get("unit") or _UNITS[code]
    return speeds.parse_limit(signal.get("value"), "<signal> value", unit)


def apply_speed_signs(
    signs: Mapping[Key, Collection[Limit]], coordinates: RoadCoordinates, omissions: Omissions
) -> None:
    """`signs` has each one's metres along its lane. A lane gets the limit that holds longest.

    A limit holds up to the next sign, the next road with a limit of its own, or a junction's end.
    """
    keys = {lane_id(key): key for key in coordinates.records} if signs else {}
    at_start: dict[Key, float | None] = {}
    pending = collections.deque(signs)
    while pending:
        key = pending.popleft()
        limit = max(signs[key], key=lambda sign: sign[0])[1] if key in signs else at_start[key]
        for heir in (keys[id] for id in coordinates.raw_lanes[lane_id(key)].successors):
            if heir not in at_start and _carries_on(key, heir, coordinates):
                at_start[heir] = limit
                pending.append(heir)

    for key in dict.fromkeys([*signs, *at_start]):
        raw = coordinates.raw_lanes[lane_id(key)]
        own = sorted(signs.get(key, ()), key=lambda sign: sign[0])
        changes = [(0.0, at_start.get(key)), *own, (raw.length, None)]
        metres: dict[float, float] = collections.defaultdict(float)
        for (start, limit), (end, _) in itertools.pairwise(changes):
            metres[limit or raw.speed_limit] += end - start
        raw.speed_limit = max(metres, key=metres.__getitem__)
        if sum(each > SHORTEST_STRETCH for each in metres.values()) > 1:
            omissions.add(VARYING_LIMITS, f"road {key[0]}")


def _carries_on(key: Key, heir: Key, coordinates: RoadCoordinates) -> bool:
    before, after = coordinates.roads[key[0]], coordinates.roads[heir[0]]
    if before is after:
        return True
    leaves_junction = is_in_junction(before) and not is_in_junction(after)
    return not leaves_junction and after.element.find(".//speed") is None
