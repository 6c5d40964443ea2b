"""Which lane leads to which: between sections, between roads and through junctions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import integer
from lanewise.maps.opendrive.records import LaneRecord, Road

Key = tuple[str, int, int]  # a lane: its road's id, its section's index and its own id
Successors = dict[Key, dict[Key, bool]]  # of each lane, and whether the file is certain of them

_LINK_TAGS = {False: "link/predecessor", True: "link/successor"}  # by whether at the road's end
_FEWEST_ENTRIES = 3  # from which the side of the traffic can be told
_NO_LINK = ("", "-1")  # ids by which exporters say that there is none


class Contact(NamedTuple):
    """Two lanes that the file says touch, each with its start or its end in s."""

    first: Key
    first_at_end: bool
    second: Key
    second_at_end: bool
    is_certain: bool = True  # False if the file leaves open which ends are meant


def lane_id(key: Key) -> str:
    return "{}/{}/{}".format(*key)


class RoadLinks:
    """What the file says of which roads and lanes touch."""

    def __init__(
        self, roads: Mapping[str, Road], junctions: Mapping[str, Element], omissions: Omissions
    ) -> None:
        self.contacts: list[Contact] = []
        self._entries: list[Contact] = []  # those by which lanes enter junctions
        self._roads, self._junctions, self._omissions = roads, junctions, omissions
        self._pairs: dict[frozenset[str], None] = {}  # of linked roads
        for road in roads.values():
            self.contacts += _between_sections(road)
            for at_end in _LINK_TAGS:
                self._read_link(road, at_end)
        for id, junction in junctions.items():
            for connection in junction.findall("connection"):
                if "virtual" in (junction.get("type"), connection.get("type")):
                    omissions.add("virtual junctions", f"junction {id}")
                else:
                    self._read_connection(id, connection)
        # Each lane, with the sections into which it has a link.
        self._linked = {(each.first, each.second[:2]) for each in self.contacts}
        self._linked |= {(each.second, each.first[:2]) for each in self.contacts}
        for contact in (each for each in self.contacts if each.is_certain):
            for road_id, section, lane in (contact.first, contact.second):
                if lane != 0 and lane not in roads[road_id].sections[section].lanes:
                    omissions.add("links to missing lanes", f"{road_id}/{section}/{lane}")

    def leaves_open(self, first: Key, second: Key) -> bool:
        """Whether the roads of two lanes adjoin, and neither lane has a link into the other's."""
        if (first, second[:2]) in self._linked or (second, first[:2]) in self._linked:
            return False
        one, other = self._roads[first[0]], self._roads[second[0]]
        if one is other or frozenset((one.id, other.id)) in self._pairs:
            return True
        return any(
            inner.element.get("junction", "-1") == junction_at(outer, at_end)
            for inner, outer in ((one, other), (other, one))
            for at_end in _LINK_TAGS
        )

    def runs_backwards(self, lanes: Mapping[Key, LaneRecord]) -> bool:
        """Whether all the lanes that are said to enter junctions are driven away from them."""
        enters = [
            lanes[each.first].is_forward == each.first_at_end
            for each in self._entries
            if each.is_certain and each.first in lanes
        ]
        return len(enters) >= _FEWEST_ENTRIES and not any(enters)

    def without_lane_links(self) -> list[frozenset[str]]:
        """The pairs of linked roads of which no two lanes are linked."""
        linked = {frozenset((each.first[0], each.second[0])) for each in self.contacts}
        return [pair for pair in self._pairs if pair not in linked]

    def _read_link(self, road: Road, at_end: bool) -> None:
        link, place = road.element.find(_LINK_TAGS[at_end]), f"road {road.id}"
        if link is None:
            return
        id, kind = link.get("elementId", "").strip(), link.get("elementType")
        if kind == "junction" or (not kind and id in self._junctions and id not in self._roads):
            if id not in self._junctions and id not in _NO_LINK:
                self._omissions.add("links to missing junctions", f"{place} to junction {id}")
        elif (other := self._road(link, "elementId", place)) is None:
            return
        elif link.get("elementS") is not None:
            self._omissions.add("links into the middle of a road", place)
        else:
            self._pairs[frozenset((road.id, other.id))] = None
            self.contacts += _between_roads(road, at_end, other, _contact_points(link))

    def _read_connection(self, junction: str, connection: Element) -> None:
        place = f"junction {junction}"
        name = "linkedRoad" if "linkedRoad" in connection.attrib else "connectingRoad"
        incoming = self._road(connection, "incomingRoad", place)
        if incoming is None or (onward := self._road(connection, name, place)) is None:
            return
        self._pairs[frozenset((incoming.id, onward.id))] = None
        # Both ends of a road may lie at one junction. The lanes' positions then decide.
        ends = [each for each in (False, True) if junction_at(incoming, each) == junction]
        pairs = [(a, b) for a in ends or (False, True) for b in _contact_points(connection)]
        for link in connection.findall("laneLink"):
            with self._omissions.skipping("lane links", place):
                for at_end, onward_end in pairs:
                    first = _key(incoming, at_end, integer(link, "from"))
                    second = _key(onward, onward_end, integer(link, "to"))
                    contact = Contact(first, at_end, second, onward_end, len(pairs) == 1)
                    self.contacts.append(contact)
                    if name == "connectingRoad":  # a direct junction lists both directions
                        self._entries.append(contact)

    def _road(self, link: Element, name: str, place: str) -> Road | None:
        id = link.get(name, "").strip()
        if id not in self._roads and id not in _NO_LINK:
            self._omissions.add("links to missing roads", f"{place} to road {id}")
        return self._roads.get(id)


def direct(
    contacts: Sequence[Contact], lanes: Mapping[Key, LaneRecord], omissions: Omissions
) -> Successors:
    """From contacts to the links that drivable lanes have in their own direction."""
    successors: Successors = {key: {} for key in lanes}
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
    road: Road, at_end: bool, other: Road, other_ends: list[bool]
) -> Iterator[Contact]:
    for lane in road.sections[-1 if at_end else 0].lanes.values():
        for id in lane.successors if at_end else lane.predecessors:
            for other_end in other_ends:
                first, second = _key(road, at_end, lane.id), _key(other, other_end, id)
                yield Contact(first, at_end, second, other_end, len(other_ends) == 1)


def junction_at(road: Road, at_end: bool) -> str | None:
    link = road.element.find(_LINK_TAGS[at_end])
    if link is None or link.get("elementType") != "junction":
        return None
    id = link.get("elementId", "").strip()
    return None if id in _NO_LINK else id


def _contact_points(link: Element) -> list[bool]:
    """Whether the link meets the other road's end; both if it does not say."""
    point = link.get("contactPoint", "").lower()
    return [point == "end"] if point in ("start", "end") else [False, True]


def _key(road: Road, at_end: bool, lane: int) -> Key:
    return road.id, len(road.sections) - 1 if at_end else 0, lane
