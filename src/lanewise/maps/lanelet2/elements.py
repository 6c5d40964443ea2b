"""The nodes, ways and relations of a file, as far as they make whole lanelets.

The library reads what is not a number as 0, takes one way for a border, and rejects the rules of
Autoware, so it is only given what has been checked here.
"""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions, parse_number
from lanewise.fileio.xml import by_id, integer, number

Tags = dict[str, str]
Place = tuple[float, float]  # latitude and longitude in degrees, or local x and y in metres


class Node(NamedTuple):
    place: Place
    height: float  # m


class Border(NamedTuple):
    nodes: tuple[str, ...]
    ways: tuple[tuple[str, bool], ...]  # the id of each, and whether it runs against `nodes`


class Lanelet(NamedTuple):
    id: int
    element: Element
    left: Border
    right: Border


class Elements(NamedTuple):
    """Each kind by its id."""

    is_local: bool  # whether places are in metres
    nodes: dict[str, Node]
    ways: dict[str, Element]
    relations: dict[str, Element]
    lanelets: dict[str, Lanelet]


def read_elements(root: Element, may_be_local: bool, omissions: Omissions) -> Elements:
    nodes, ways, relations = (by_id(root, omissions, tag) for tag in ("node", "way", "relation"))
    with_metres = sum("local_x" in tags_of(each) for each in nodes.values())
    is_local = may_be_local and with_metres >= sum(bool(each.get("lat")) for each in nodes.values())
    elements = Elements(is_local, {}, ways, relations, {})
    for id, node in nodes.items():
        with omissions.skipping("nodes", f"node {id}"):
            elements.nodes[id] = _read_node(node, is_local, omissions)
    for id, relation in relations.items():
        if is_lanelet(relation):
            with omissions.skipping("lanelets", f"lanelet {id}"):
                sides = (_border(relation, side, elements, omissions) for side in ("left", "right"))
                elements.lanelets[id] = Lanelet(integer(relation, "id"), relation, *sides)
    return elements


def tags_of(element: Element) -> Tags:
    return {each.get("k", ""): each.get("v", "") for each in element.findall("tag")}


def is_lanelet(relation: Element) -> bool:
    return tags_of(relation).get("type") == "lanelet"


def members(relation: Element, type: str, role: str) -> list[str]:
    """Their ids, each once."""
    found = (each for each in relation if (each.get("type"), each.get("role")) == (type, role))
    return list(dict.fromkeys(each.get("ref", "").strip() for each in found))


def check_degrees(name: str, latitude: float, longitude: float) -> None:
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise InputError(
            f"{name} needs a latitude within ±90 and a longitude within ±180 degrees, "
            f"not {latitude:g} and {longitude:g}"
        )


def _read_node(node: Element, is_local: bool, omissions: Omissions) -> Node:
    tags = tags_of(node)
    if is_local:
        x, y = (parse_number(tags.get(key), f"<tag> {key}") for key in ("local_x", "local_y"))
        place = x, y
    else:
        place = number(node, "lat"), number(node, "lon")
        check_degrees("<node>", *place)
    height = 0.0
    if tags.get("ele"):
        with omissions.skipping("heights", f"node {node.get('id')}"):
            height = parse_number(tags["ele"], "<tag> ele")
    return Node(place, height)


def _border(lanelet: Element, side: str, elements: Elements, omissions: Omissions) -> Border:
    ways = {id: _way_nodes(id, elements, omissions) for id in members(lanelet, "way", side)}
    if not ways:
        raise InputError(f"it has no {side} border")
    border = _joined(ways, elements.nodes)
    if len(border.ways) < len(ways):
        raise InputError(f"the ways of its {side} border do not form one line")
    return border


def _way_nodes(id: str, elements: Elements, omissions: Omissions) -> list[str]:
    if id not in elements.ways:
        raise InputError(f"<member> refers to way {id}, which the file lacks")
    nodes = [each.get("ref", "").strip() for each in elements.ways[id].findall("nd")]
    if len(nodes) < 2:
        raise InputError(f"way {id} needs at least two <nd> elements")
    for end in (nodes[0], nodes[-1]):
        if end not in elements.nodes:
            raise InputError(f"way {id} ends at node {end}, which is missing")
    for missing in (each for each in nodes if each not in elements.nodes):
        omissions.add("references to what the file lacks", f"way {id}: node {missing}")
    return [each for each in nodes if each in elements.nodes]


def _joined(ways: Mapping[str, Sequence[str]], nodes: Mapping[str, Node]) -> Border:
    """As many of the ways as lie end to end, in whatever order and direction they are given.

    The same ways always give the same border, so that two lanelets can share it.
    """
    starting = collections.defaultdict(list)
    for id in sorted(ways):
        starting[nodes[ways[id][0]].place].append((id, False))
        starting[nodes[ways[id][-1]].place].append((id, True))
    place = min(starting, key=lambda each: len(starting[each]))  # one that only one way touches
    line: list[str] = []
    used: dict[str, bool] = {}
    while found := next((each for each in starting[place] if each[0] not in used), None):
        id, used[id] = found
        part = ways[id][::-1] if used[id] else ways[id]
        line += part[1:] if line else part
        place = nodes[line[-1]].place
    return Border(tuple(line), tuple(used.items()))
