"""Which lanes a car may drive on."""

from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import number

_DRIVABLE = {
    *("driving", "bidirectional", "shared", "entry", "exit", "mwyentry", "mwyexit"),
    *("onramp", "offramp", "connectingramp", "sliplane"),
}
_OTHER_TYPES = {
    *("none", "shoulder", "border", "curb", "median", "stop", "restricted", "parking"),
    *("biking", "sidewalk", "walking", "roadworks", "tram", "rail", "bus", "taxi", "hov"),
    *("special1", "special2", "special3"),
}
_OTHER_USERS = {
    *("pedestrian", "bicycle", "motorcycle", "bus", "taxi", "truck", "trucks"),
    *("delivery", "emergency", "hov"),
}


def is_for_cars(lane: Element, place: str, omissions: Omissions) -> bool:
    type = lane.get("type", "").strip().lower()
    if type not in _DRIVABLE:
        if type not in _OTHER_TYPES:
            omissions.add("lanes of unknown type", f"{place}: {lane.get('type', '')!r:.40}")
        return False
    if lane.get("roadWorks", "").lower() in ("true", "1"):
        omissions.add("lanes that are closed for road works", place)
        return False
    if records := lane.findall("access"):
        with omissions.skipping("access rules", place):
            if _bars_cars(records):
                omissions.add("lanes that are closed to cars", place)
                return False
    return True


def _bars_cars(records: list[Element]) -> bool:
    """Whether the rules do so all along the lane. Those that start together hold together."""
    users: dict[tuple[float, str], set[str]] = {}
    for record in records:
        # Since version 1.8, each user is a child.
        names = [record.get("restriction"), *(each.get("type") for each in record)]
        key = number(record, "sOffset", "0"), record.get("rule", "deny")
        users.setdefault(key, set()).update(name.lower() for name in names if name)
    return any(start <= 0 for start, _ in users) and all(
        names and names <= _OTHER_USERS if rule == "allow" else "passengercar" in names
        for (_, rule), names in users.items()
    )
