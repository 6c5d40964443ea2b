"""Lanelet2 maps, through the library of that name."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree

import numpy as np

from lanewise.common.checks import Floats, InputError, finite_array, whole_number
from lanewise.common.extras import import_extra
from lanewise.fileio.reading import Omissions, naming, parse_number
from lanewise.fileio.xml import integer, number
from lanewise.maps.borders import face_each_other, without_repeats
from lanewise.maps.lane import WIDEST_LANE
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import SOLID_LINES, RawLane
from lanewise.maps.repair.building import build_map
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST, carry_into_junctions

_NEAR_ZERO = 0.5  # degrees; there is only sea this close to latitude and longitude 0
_RULES_READ = ("right_of_way", "speed_limit")


def read_lanelet2(root: Element, omissions: Omissions, origin: tuple[float, float] | None) -> Map:
    library = import_extra("lanelet2", "lanelet2")
    root[:] = [each for each in root if each.get("action") != "delete"]
    _check_references(root)
    _remove_unread_relations(root, omissions)
    heights = {integer(node, "id"): _tag_number(node, "ele", "0") for node in root.findall("node")}
    projector = _projector(library, root.findall("node"), origin)
    try:
        lanelet_map = _load(library, root, projector, omissions)
        return build_map(_raw_lanes(library, lanelet_map, heights, omissions), omissions)
    except RuntimeError as error:  # how all the library's exceptions arrive
        raise InputError(str(error)) from None


def _tags(element: Element) -> dict[str, str]:
    return {each.get("k", ""): each.get("v", "") for each in element.findall("tag")}


def _tag_number(node: Element, key: str, default: str | None = None) -> float:
    return parse_number(_tags(node).get(key, default), f"node {node.get('id')}: <tag> {key}")


def _check_references(root: Element) -> None:
    """The library reads what is not a number as 0, and goes on without what is missing."""
    known: set[tuple[str, int]] = set()
    for element in (each for each in root if each.tag in ("node", "way", "relation")):
        key = element.tag, integer(element, "id")
        whole_number(f"<{element.tag}> id", key[1], -(2**63), 2**63 - 1)
        if key in known:
            raise InputError(f"two <{element.tag}> elements have the id {key[1]}")
        known.add(key)
    for owner in root:
        with naming(f"{owner.tag} {owner.get('id')}"):
            for each in (*owner.findall("nd"), *owner.findall("member")):
                kind, id = each.get("type", "node"), integer(each, "ref")
                if (kind, id) not in known:
                    raise InputError(f"<{each.tag}> refers to {kind} {id}, which the file lacks")


def _remove_unread_relations(root: Element, omissions: Omissions) -> None:
    """Areas and most rules are of no use here, and the library rejects the rules of Autoware."""
    unread = set()
    for relation in root.findall("relation"):
        tags = _tags(relation)
        if tags.get("type") == "regulatory_element" and tags.get("subtype") not in _RULES_READ:
            unread.add(relation.get("id"))
            if tags.get("subtype") == "traffic_light":
                omissions.add("traffic lights")
            else:
                omissions.add("regulatory elements", tags.get("subtype", "no subtype"))
        elif tags.get("type") == "multipolygon":
            unread.add(relation.get("id"))
        elif tags.get("type") == "lanelet" and tags.get("subtype") == "crosswalk":
            omissions.add("crosswalks")
    root[:] = [each for each in root if each.tag != "relation" or each.get("id") not in unread]
    for relation in root.findall("relation"):
        for member in relation.findall("member[@type='relation']"):
            if member.get("ref") in unread:
                relation.remove(member)
    if root.find("way/tag[@k='type'][@v='stop_line']") is not None:
        omissions.add("stop lines")


def _projector(library: Any, nodes: list[Element], origin: tuple[float, float] | None) -> Any:
    if not nodes:
        raise InputError("<osm> has no <node>")
    if origin is None and all("local_x" in _tags(node) for node in nodes):
        # The library only reads degrees, so give it those that project to the local coordinates.
        projector = library.projection.MercatorProjector(library.io.Origin(0.0, 0.0))
        for node in nodes:
            x, y = _tag_number(node, "local_x"), _tag_number(node, "local_y")
            place = projector.reverse(library.core.BasicPoint3d(x, y, 0.0))
            node.attrib |= {"lat": repr(place.lat), "lon": repr(place.lon)}
        return projector

    places = np.array([_degrees(node) for node in nodes])
    if origin is None and np.abs(places).max() < _NEAR_ZERO:
        return library.projection.UtmProjector(library.io.Origin(0.0, 0.0))
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    latitude, longitude = middle if origin is None else finite_array("origin", origin, (2,))
    _check_degrees("origin", latitude, longitude)
    return library.projection.LocalCartesianProjector(library.io.Origin(latitude, longitude))


def _degrees(node: Element) -> tuple[float, float]:
    with naming(f"node {node.get('id')}"):
        latitude, longitude = number(node, "lat"), number(node, "lon")
        _check_degrees("<node>", latitude, longitude)
    return latitude, longitude


def _check_degrees(name: str, latitude: float, longitude: float) -> None:
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise InputError(
            f"{name} needs a latitude within ±90 and a longitude within ±180 degrees, "
            f"not {latitude:g} and {longitude:g}"
        )


def _load(library: Any, root: Element, projector: Any, omissions: Omissions) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.osm"  # the library reads only files, and goes by their suffix
        ElementTree(root).write(path, encoding="utf-8")
        lanelet_map, errors = library.io.loadRobust(str(path), projector)
    for error in errors[1:]:  # the first line is a heading
        omissions.add("what the lanelet2 library cannot read", error.strip("\t- "))
    return lanelet_map


def _raw_lanes(
    library: Any, lanelet_map: Any, heights: Mapping[int, float], omissions: Omissions
) -> list[RawLane]:
    kinds = library.traffic_rules
    rules = kinds.create(kinds.Locations.Germany, kinds.Participants.VehicleCar)
    lanelets = {
        _lane_id(each): each
        for lanelet in sorted(lanelet_map.laneletLayer, key=lambda each: each.id)
        for each in (lanelet, lanelet.invert())
        if rules.canPass(each) and len(each.leftBound) and len(each.rightBound)
    }
    starting: dict[tuple[int, int], list[str]] = {}
    for id, lanelet in lanelets.items():
        if min(len(lanelet.leftBound), len(lanelet.rightBound)) < 2:
            raise InputError(f"lanelet {id}: each of its ways needs at least two <nd> elements")
        starting.setdefault(_corners(lanelet, 0), []).append(id)
    left_of = {_bound_key(each.rightBound): id for id, each in lanelets.items()}
    right_of = {_bound_key(each.leftBound): id for id, each in lanelets.items()}

    yielding, leading = (_in_role(lanelet_map, role) for role in ("yield", "right_of_way"))

    raw_lanes = []
    for id, lanelet in lanelets.items():
        borders = (_points(each, heights) for each in (lanelet.leftBound, lanelet.rightBound))
        left, right = face_each_other(*borders)
        fits = np.hypot(*(left - right).T[:2]) <= WIDEST_LANE
        if 2 <= fits.sum() < len(fits):
            omissions.add("the far ends of bounds that overshoot their lanelet", id)
            left, right = left[fits], right[fits]
        left, right, elevation = without_repeats(left, right)
        raw = RawLane(
            id,
            left,
            right,
            rules.speedLimit(lanelet).speedLimitMPS,
            successors=starting.get(_corners(lanelet, -1), ()),
            left=left_of.get(_bound_key(lanelet.leftBound)),
            right=right_of.get(_bound_key(lanelet.rightBound)),
            priority=GIVES_WAY * (lanelet.id in yielding) + GOES_FIRST * (lanelet.id in leading),
            elevation=elevation,
        )
        for other in (raw.left, raw.right):
            if other is not None and not rules.canChangeLane(lanelet, lanelets[other]):
                omissions.add(SOLID_LINES)
        raw_lanes.append(raw)
    carry_into_junctions(raw_lanes)
    return raw_lanes


def _lane_id(lanelet: Any) -> str:
    return f"{lanelet.id}/reverse" if lanelet.inverted() else str(lanelet.id)


def _corners(lanelet: Any, index: int) -> tuple[int, int]:
    return lanelet.leftBound[index].id, lanelet.rightBound[index].id


def _bound_key(bound: Any) -> tuple[int, bool]:
    return bound.id, bound.inverted()


def _points(bound: Iterable[Any], heights: Mapping[int, float]) -> Floats:
    return np.array([(point.x, point.y, heights[point.id]) for point in bound])


def _in_role(lanelet_map: Any, role: str) -> set[int]:
    """The ids of the lanelets to which any regulatory element gives this role."""
    rules = (each for each in lanelet_map.regulatoryElementLayer if role in each.roles)
    return {lanelet.id for rule in rules for lanelet in rule.parameters[role]}
