"""SUMO networks. A lane keeps its id, which in a junction starts with a colon."""

import cmath
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, Omissions, reading
from lanewise.fileio.xml import attribute, number, stream_xml
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import SOLID_LINES, WIDEST_GAP, RawLane, check_lane_count, rows_around
from lanewise.maps.repair.building import build_map
from lanewise.maps.repair.links import lane_between
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST
from lanewise.maps.sharing import MAP_CODEC

_DEFAULT_WIDTH = "3.2"  # m
_MINOR_LINKS = "mosw="  # states that give way; a light that is off blinks as "o"
_STOP_LINKS = "sw"
# A corner is rounded over so many metres to either side, and cut by so many, at most.
_LONGEST_ROUNDING, _DEEPEST_CUT = 8.0, 0.25
_SLIGHT_TURN = 0.12  # rad; at one point of a rounded corner


def load_sumo_network(path: PathLike, vehicle_class: str = "passenger") -> Map:
    """The lanes and links of a network that a class of vehicles may use."""
    with reading(path) as omissions:
        read = functools.partial(read_sumo, path, omissions, vehicle_class)
        return read_cached(path, ("sumo", vehicle_class), read, MAP_CODEC, omissions)


def read_sumo(path: PathLike, omissions: Omissions, vehicle_class: str = "passenger") -> Map:
    elements = stream_xml(path, "edge", "connection")
    network = _Network(vehicle_class, next(elements).get("lefthand") in ("true", "1"), omissions)
    for element in elements:
        if element.tag == "edge":
            network.add_edge(element)
        else:
            network.connections.append(element)
    return build_map(network.raw_lanes(), omissions)


class _Network:
    def __init__(self, vehicle_class: str, keeps_left: bool, omissions: Omissions) -> None:
        self.connections: list[Element] = []
        self._classes = {vehicle_class, "all"}
        self._keeps_left = keeps_left
        self._omissions = omissions
        self._open: dict[tuple[str, str], Element] = {}  # lanes by their edge's id and index
        self._nodes: dict[str, tuple[str, str]] = {}  # of the edges outside junctions

    def add_edge(self, edge: Element) -> None:
        id, function = attribute(edge, "id"), edge.get("function", "normal")
        if function == "crossing":
            self._omissions.add("crosswalks", id)
        if function not in ("normal", "internal"):
            return
        if function == "normal":
            self._nodes[id] = attribute(edge, "from"), attribute(edge, "to")
        for index, lane in enumerate(edge.iterfind("lane")):
            if self._allows(lane):
                self._open[id, lane.get("index", str(index))] = lane
                check_lane_count(len(self._open))

    def raw_lanes(self) -> list[RawLane]:
        lanes = dict(self._read_lanes())
        for (edge, index), lane in lanes.items():
            if index.isdecimal() and (inner := lanes.get((edge, str(int(index) + 1)))):
                left, right = (lane, inner) if self._keeps_left else (inner, lane)
                left.right, right.left = right.id, left.id
        by_id = {lane.id: lane for lane in lanes.values()}
        # Ways into a junction come first, since the lanes inside inherit from them.
        for link in sorted(self.connections, key=lambda link: link.get("from") not in self._nodes):
            source = lanes.get((attribute(link, "from"), attribute(link, "fromLane")))
            target = lanes.get((attribute(link, "to"), attribute(link, "toLane")))
            if source and target and source.nodes and self._allows(link):
                self._connect(link, source, target, by_id)
        # A lane in a junction that no permitted link leads into has got no nodes.
        return [lane for lane in by_id.values() if lane.nodes]

    def _allows(self, element: Element) -> bool:
        if allowed := element.get("allow"):
            return not self._classes.isdisjoint(allowed.split())
        return self._classes.isdisjoint(element.get("disallow", "").split())

    def _read_lanes(self) -> Iterator[tuple[tuple[str, str], RawLane]]:
        for (edge, index), lane in self._open.items():
            id = attribute(lane, "id")
            if lane.get("changeLeft") or lane.get("changeRight"):
                self._omissions.add(SOLID_LINES, id)
            with self._omissions.skipping("lanes", f"lane {id}"):
                rows = _rows(attribute(lane, "shape"), number(lane, "width", _DEFAULT_WIDTH))
                raw = RawLane(id, rows[:, :2], rows[:, 2:4], number(lane, "speed"))
                raw.elevation, raw.nodes = rows[:, 4], self._nodes.get(edge)
                yield (edge, index), raw

    def _connect(
        self, link: Element, source: RawLane, target: RawLane, lanes: dict[str, RawLane]
    ) -> None:
        """Adds a lane across the junction to `lanes` if the network was built without them."""
        assert source.nodes
        junction, state = source.nodes[1], link.get("state", "M")
        is_entry = link.get("from") in self._nodes
        gap = abs(target.center()[0] - source.center()[-1])
        if light := link.get("tl"):
            self._omissions.add("traffic lights", light)
        if state in _STOP_LINKS:
            self._omissions.add("stop signs", junction)
        inside = lanes.get(link.get("via", ""))
        if inside is None and is_entry and gap > WIDEST_GAP:
            inside = lane_between(source, target, f":{source.id}>{target.id}")
            lanes[inside.id] = inside
        if inside is not None:
            own = GIVES_WAY if state in _MINOR_LINKS else GOES_FIRST
            inside.priority = own if is_entry else source.priority
            inside.nodes = junction, junction
        source.successors = [*source.successors, (inside or target).id]


def _rows(shape: str, width: float) -> Floats:
    """A raw lane's rows from the text of its centre line."""
    points: list[tuple[complex, float]] = []
    for text in shape.split():
        try:
            x, y, z, *_ = (*map(float, text.split(",")), 0.0)
        except ValueError:
            x = y = z = math.nan
        if not abs(x) + abs(y) + abs(z) <= LARGEST_NUMBER:
            raise InputError(f"shape must be a list of points x,y or x,y,z, not {text!r:.40}")
        if not points or complex(x, y) != points[-1][0]:
            points.append((complex(x, y), z))
    if not points:
        raise InputError("shape has no points")
    center, directions, heights = map(np.array, zip(*_rounded(points), strict=True))
    return rows_around(center, directions, width, heights)


def _rounded(points: list[tuple[complex, float]]) -> Iterable[tuple[complex, complex, float]]:
    """Points, directions and heights. SUMO draws a bend as corners, which become parabolas."""
    chords = [b - a for (a, _), (b, _) in itertools.pairwise(points)] or [1]
    yield points[0][0], chords[0], points[0][1]
    for (corner, height), (before, after) in zip(
        points[1:-1], itertools.pairwise(chords), strict=True
    ):
        turn = abs(cmath.phase(after / before))
        deepest = 2 * _DEEPEST_CUT / max(math.sin(turn / 2), 1e-9)
        cut = min(0.48 * abs(before), 0.48 * abs(after), _LONGEST_ROUNDING, deepest)
        back, on = cut * before / abs(before), cut * after / abs(after)
        pieces = math.ceil(turn / _SLIGHT_TURN) + 1
        for t in (k / pieces for k in range(pieces + 1)):
            yield corner - (1 - t) ** 2 * back + t**2 * on, (1 - t) * back + t * on, height
    yield points[-1][0], chords[-1], points[-1][1]
