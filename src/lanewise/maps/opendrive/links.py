"""Which lane leads to which: between sections, between roads and through junctions."""

import collections
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import Omissions, naming
from lanewise.fileio.xml import attribute, integer
from lanewise.maps.opendrive.records import LaneRecord, Road

Key = tuple[str, int, int]  # a lane: its road's id, its section's index and its own id

_LINK_TAGS = {False: "link/predecessor", True: "link/successor"}  # by whether at the road's end


class Contact(NamedTuple):
    """Two lanes that the file says touch, each with its start or its end in s."""

    first: Key
    first_at_end: bool
    second: Key
    second_at_end: bool
    is_certain: bool = True  # False if the file leaves open which ends are meant


def lane_id(key: Key) -> str:
    return "{}/{}/{}".format(*key)


def read_contacts(
    roads: Mapping[str, Road], junctions: Sequence[Element], omissions: Omissions
) -> list[Contact]:
    junction_ids = {attribute(each, "id") for each in junctions}
    contacts: list[Contact] = []
    for road in roads.values():
        contacts += _between_sections(road)
        with naming(f"road {road.id}"):
            for at_end, tag in _LINK_TAGS.items():
                link = road.element.find(tag)
                if link is None or _is_blank(link, "elementId", roads):
                    continue
                if link.get("elementType") == "junction":
                    _check_exists(link, "elementId", "junction", junction_ids)
                elif link.get("elementS") is not None:
                    omissions.add("links into the middle of a road", f"road {road.id}")
                else:
                    contacts += _between_roads(road, at_end, link, roads)
    for junction in junctions:
        id = attribute(junction, "id")
        with naming(f"junction {id}"):
            for connection in junction.findall("connection"):
                if "virtual" in (junction.get("type"), connection.get("type")):
                    omissions.add("virtual junctions", f"junction {id}")
                elif not _is_blank(connection, "incomingRoad", roads):
                    contacts += _through_junction(id, connection, roads)
    for contact in (each for each in contacts if each.is_certain):
        for road_id, section, lane in (contact.first, contact.second):
            if lane != 0 and lane not in roads[road_id].sections[section].lanes:
                omissions.add("links to missing lanes", f"{road_id}/{section}/{lane}")
    return contacts


def direct(
    contacts: Sequence[Contact], lanes: Mapping[Key, LaneRecord], omissions: Omissions
) -> dict[Key, dict[Key, bool]]:
    """Each drivable lane's successors, and whether the file is certain of them."""
    successors: dict[Key, dict[Key, bool]] = collections.defaultdict(dict)
    for first, first_at_end, second, second_at_end, is_certain in contacts:
        if first not in lanes or second not in lanes:
            continue
        first_leaves = lanes[first].is_forward == first_at_end
        second_leaves = lanes[second].is_forward == second_at_end
        if first_leaves != second_leaves:
            source, target = (first, second) if first_leaves else (second, first)
            successors[source][target] = is_certain or successors[source].get(target, False)
        elif is_certain:
            pair = " and ".join(sorted(map(lane_id, (first, second))))
            omissions.add("links between lanes that face each other", pair)
    return successors


def _between_sections(road: Road) -> Iterator[Contact]:
    for index in range(1, len(road.sections)):
        before, after = (
            [lane for lane in road.sections[k].lanes.values() if lane.is_drivable]
            for k in (index - 1, index)
        )
        pairs = [(lane.id, other) for lane in before for other in lane.successors]
        pairs += [(other, lane.id) for lane in after for other in lane.predecessors]
        # Some exporters write no links within a road. The lanes' positions then decide.
        for first, second in pairs or [(a.id, b.id) for a in before for b in after]:
            keys = (road.id, index - 1, first), (road.id, index, second)
            yield Contact(keys[0], True, keys[1], False, is_certain=bool(pairs))


def _between_roads(
    road: Road, at_end: bool, link: Element, roads: Mapping[str, Road]
) -> Iterator[Contact]:
    other = roads[_check_exists(link, "elementId", "road", roads)]
    other_ends = _contact_points(link)
    for lane in road.sections[-1 if at_end else 0].lanes.values():
        for id in lane.successors if at_end else lane.predecessors:
            for other_end in other_ends:
                first, second = _key(road, at_end, lane.id), _key(other, other_end, id)
                yield Contact(first, at_end, second, other_end, len(other_ends) == 1)


def _through_junction(
    junction: str, connection: Element, roads: Mapping[str, Road]
) -> Iterator[Contact]:
    name = "linkedRoad" if "linkedRoad" in connection.attrib else "connectingRoad"
    incoming = roads[_check_exists(connection, "incomingRoad", "road", roads)]
    onward = roads[_check_exists(connection, name, "road", roads)]
    # Both ends of a road may lie at one junction. The lanes' positions then decide.
    ends = [each for each in (False, True) if _junction_at(incoming, each) == junction]
    pairs = [(a, b) for a in ends or (False, True) for b in _contact_points(connection)]
    for link in connection.findall("laneLink"):
        for at_end, onward_end in pairs:
            first = _key(incoming, at_end, integer(link, "from"))
            second = _key(onward, onward_end, integer(link, "to"))
            yield Contact(first, at_end, second, onward_end, len(pairs) == 1)


def _junction_at(road: Road, at_end: bool) -> str | None:
    link = road.element.find(_LINK_TAGS[at_end])
    if link is None or link.get("elementType") != "junction":
        return None
    return attribute(link, "elementId")


def _contact_points(link: Element) -> list[bool]:
    """Whether the link meets the other road's end; both if it does not say."""
    point = link.get("contactPoint")
    if not point:
        return [False, True]
    check_known(f"<{link.tag}> contactPoint", point, ("start", "end"))
    return [point == "end"]


def _key(road: Road, at_end: bool, lane: int) -> Key:
    return road.id, len(road.sections) - 1 if at_end else 0, lane


def _is_blank(link: Element, name: str, roads: Mapping[str, Road]) -> bool:
    """Whether it is an exporter's way of writing that there is no link."""
    return link.get(name, "") in ("", "-1") and link.get(name) not in roads


def _check_exists(link: Element, name: str, kind: str, ids: Container[str]) -> str:
    id = attribute(link, name)
    if id not in ids:
        raise InputError(f"<{link.tag}> links to {kind} {id}, which the file lacks")
    return id
