"""Hands checked lanelets to the library, which projects them and finds their direction."""

import functools
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from lanewise.common.checks import InputError, finite_array
from lanewise.fileio.reading import Omissions
from lanewise.maps.lanelet2.elements import Border, Elements, check_degrees, tags_of

_NEAR_ZERO = 0.5  # degrees; there is only sea this close to latitude and longitude 0
_STRAY = 5.0  # degrees from most nodes; no map is as large


class Loaded(NamedTuple):
    """The library's map. Its ids are our own, since it would replace one that is 0."""

    map: Any
    nodes: Mapping[int, str]  # the file's ids
    borders: Mapping[int, Border]
    lanelets: Mapping[int, str]  # the file's ids
    project: Callable[[str], tuple[float, float]]  # from any node's id in the file to x and y


def load(
    library: Any, elements: Elements, origin: tuple[float, float] | None, omissions: Omissions
) -> Loaded:
    projector = _projector(library, elements, origin)
    root = Element("osm")

    def add(tag: str, tags: Mapping[str, str], **attributes: str) -> Element:
        element = SubElement(root, tag, attributes, id=str(len(root) + 1))
        for key, value in tags.items():
            SubElement(element, "tag", k=key, v=value)
        return element

    sides = [
        each for lanelet in elements.lanelets.values() for each in (lanelet.left, lanelet.right)
    ]
    nodes, borders, lanelets = {}, {}, {}
    for id in dict.fromkeys(id for border in sides for id in border.nodes):
        (latitude, longitude), height = elements.nodes[id]
        if elements.is_local:  # The library only reads degrees: those that project to the metres.
            place = projector.reverse(library.core.BasicPoint3d(latitude, longitude, 0.0))
            latitude, longitude = place.lat, place.lon
        add("node", {"ele": repr(height)}, lat=repr(latitude), lon=repr(longitude))
        nodes[id] = len(root)
    for border in dict.fromkeys(sides):
        way = add("way", tags_of(elements.ways[border.ways[0][0]]) | {"area": "no"})
        way.extend([Element("nd", ref=str(nodes[id])) for id in border.nodes])
        borders[border] = len(root)
    for id, lanelet in sorted(elements.lanelets.items(), key=lambda each: each[1].id):
        relation = add("relation", tags_of(lanelet.element))
        for role, border in (("left", lanelet.left), ("right", lanelet.right)):
            SubElement(relation, "member", type="way", role=role, ref=str(borders[border]))
        lanelets[len(root)] = id

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.osm"  # the library reads only files, and goes by their suffix
        ElementTree(root).write(path, encoding="utf-8")
        lanelet_map, errors = library.io.loadRobust(str(path), projector)
    for error in errors[1:]:  # the first line is a heading
        omissions.add("what the lanelet2 library cannot read", error.partition(": ")[2] or error)
    return Loaded(
        lanelet_map,
        {number: id for id, number in nodes.items()},
        {number: border for border, number in borders.items()},
        lanelets,
        functools.partial(_project, library, projector, elements),
    )


def _project(library: Any, projector: Any, elements: Elements, node: str) -> tuple[float, float]:
    place, height = elements.nodes[node]
    if elements.is_local:
        return place
    try:
        point = projector.forward(library.core.GPSPoint(*place, height))
    except RuntimeError as error:
        raise InputError(f"node {node}: {error}") from None
    return point.x, point.y


def _projector(library: Any, elements: Elements, origin: tuple[float, float] | None) -> Any:
    if elements.is_local:
        return library.projection.MercatorProjector(library.io.Origin(0.0, 0.0))
    places = np.array([node.place for node in elements.nodes.values()])
    typical = places[np.argsort(places[:, 0])[len(places) // 2]]
    places = places[np.abs(places - typical).max(axis=1) < _STRAY]
    if origin is None and np.abs(places).max() < _NEAR_ZERO:
        return library.projection.UtmProjector(library.io.Origin(0.0, 0.0))
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    latitude, longitude = middle if origin is None else finite_array("origin", origin, (2,))
    check_degrees("origin", latitude, longitude)
    return library.projection.LocalCartesianProjector(library.io.Origin(latitude, longitude))
