"""SUMO networks. A lane keeps its id, which in a junction starts with a colon."""

import cmath
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, Omissions, naming, reading
from lanewise.fileio.xml import attribute, child, number, parse_xml, stream_xml
from lanewise.maps.map import Map
from lanewise.maps.raw_lanes import WHOLE_LANE, WIDEST_GAP, RawLane, check_lane_count, rows_around
from lanewise.maps.repair.building import build_map
from lanewise.maps.repair.links import lane_between
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST
from lanewise.maps.sharing import MAP_CODEC
from lanewise.maps.sumo_programs import PROGRAM_TAGS, Program, programs_in, read_programs
from lanewise.maps.sumo_signals import Crossing, SignalReader, Turn

_DEFAULT_WIDTH = "3.2"  # m
_MINOR_LINKS = "mosw="  # states that give way; a light that is off blinks as "o"
# A corner is rounded over so many metres to either side, and cut by so many, at most.
_LONGEST_ROUNDING, _DEEPEST_CUT = 8.0, 0.25
_SLIGHT_TURN = 0.12  # rad; at one point of a rounded corner


def load_sumo_network(
    path: PathLike, vehicle_class: str = "passenger", additional_files: Iterable[Path] = ()
) -> Map:
    """The lanes and links of a network that a class of vehicles may use."""
    with reading(path) as omissions:
        return _read_cached(
            path, omissions, vehicle_class, programs_in(additional_files, omissions)
        )


def read_configuration(path: PathLike, omissions: Omissions) -> Map:
    """The network that a .sumocfg names, with the signal programs of its additional files."""
    root = parse_xml(path)

    def files(*options: str) -> list[Path]:
        given = (each for each in root.iter() if each.tag in options)
        listed = ",".join(each.get("value") or each.get("v") or each.text or "" for each in given)
        return [Path(path).parent / name.strip() for name in listed.split(",") if name.strip()]

    if len(networks := files("net-file", "net", "n")) != 1:
        raise InputError(f"<net-file> must name one network, and names {len(networks)}")
    programs = programs_in(files("additional-files", "additional", "a"), omissions)
    with naming(networks[0]):
        return _read_cached(networks[0], omissions, "passenger", programs)


def _read_cached(
    path: PathLike, omissions: Omissions, vehicle_class: str, programs: Sequence[Program]
) -> Map:
    read = functools.partial(read_sumo, path, omissions, vehicle_class, programs)
    return read_cached(path, ("sumo", vehicle_class, programs), read, MAP_CODEC, omissions)


def read_sumo(
    path: PathLike,
    omissions: Omissions,
    vehicle_class: str = "passenger",
    later_programs: Sequence[Program] = (),
) -> Map:
    elements = stream_xml(path, "edge", "connection", *PROGRAM_TAGS)
    keeps_left = next(elements).get("lefthand") in ("true", "1")
    network = _Network(vehicle_class, keeps_left, omissions)
    programs: list[Program] = []
    for element in elements:
        if element.tag == "edge":
            network.add_edge(element)
        elif element.tag == "connection":
            network.connections.append(element)
        else:
            programs += read_programs([element], omissions)
    lanes = network.raw_lanes()
    reader = SignalReader([*programs, *later_programs], keeps_left, omissions)
    signals = reader.read(network.turns, network.crossings, network.connections)
    return build_map(lanes, omissions, signals)


class _Network:
    def __init__(self, vehicle_class: str, keeps_left: bool, omissions: Omissions) -> None:
        self.connections: list[Element] = []
        self.crossings: list[Crossing] = []
        self.turns: list[Turn] = []  # once the lanes have been read
        self._classes = {vehicle_class, "all"}
        self._keeps_left = keeps_left
        self._omissions = omissions
        self._open: dict[tuple[str, str], Element] = {}  # lanes by their edge's id and index
        self._nodes: dict[str, tuple[str, str]] = {}  # of the edges outside junctions
        self._stop_offsets: dict[str, float] = {}  # m before a lane's end, by its id

    def add_edge(self, edge: Element) -> None:
        id, function = attribute(edge, "id"), edge.get("function", "normal")
        if function == "crossing":
            with self._omissions.skipping("crosswalks", f"edge {id}"):
                lane = child(edge, "lane")
                center = np.array([(z.real, z.imag) for z, _ in _points(attribute(lane, "shape"))])
                self.crossings.append(Crossing(id, center, number(lane, "width", _DEFAULT_WIDTH)))
        if function not in ("normal", "internal"):
            return
        if function == "normal":
            self._nodes[id] = attribute(edge, "from"), attribute(edge, "to")
        # Their order counts: some networks give all lanes of an edge in a junction the index 0.
        for index, lane in enumerate(edge.iterfind("lane")):
            if self._allows(lane):
                self._open[id, str(index)] = lane
                check_lane_count(len(self._open))
                self._note_stop_offset(lane, edge)

    def raw_lanes(self) -> list[RawLane]:
        lanes = dict(self._read_lanes())
        for (edge, index), lane in lanes.items():
            if inner := lanes.get((edge, str(int(index) + 1))):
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

    def _allows(self, element: Element, only: str = "allow", but: str = "disallow") -> bool:
        """Whether our class is among those that one attribute lists, or not among the other's."""
        if allowed := element.get(only):
            return not self._classes.isdisjoint(allowed.split())
        return self._classes.isdisjoint(element.get(but, "").split())

    def _note_stop_offset(self, lane: Element, edge: Element) -> None:
        id = lane.get("id", "")
        for offset in (lane.findall("stopOffset") or edge.findall("stopOffset"))[:1]:
            if self._allows(offset, "vClasses", "exceptions"):
                with self._omissions.skipping("stop offsets", f"lane {id}"):
                    self._stop_offsets[id] = number(offset, "value")

    def _read_lanes(self) -> Iterator[tuple[tuple[str, str], RawLane]]:
        for (edge, index), lane in self._open.items():
            id = attribute(lane, "id")
            with self._omissions.skipping("lanes", f"lane {id}"):
                rows = _rows(attribute(lane, "shape"), number(lane, "width", _DEFAULT_WIDTH))
                raw = RawLane(id, rows[:, :2], rows[:, 2:4], number(lane, "speed"))
                raw.elevation, raw.nodes = rows[:, 4], self._nodes.get(edge)
                raw.solid_left, raw.solid_right = (
                    () if self._allows(lane, side, "") else WHOLE_LANE
                    for side in ("changeLeft", "changeRight")
                )
                yield (edge, index), raw

    def _connect(
        self, link: Element, source: RawLane, target: RawLane, lanes: dict[str, RawLane]
    ) -> None:
        """Adds a lane across the junction to `lanes` if the network was built without them."""
        assert source.nodes
        junction, state = source.nodes[1], link.get("state", "M")
        is_entry = link.get("from") in self._nodes
        gap = abs(target.center()[0] - source.center()[-1])
        inside = lanes.get(link.get("via", ""))
        if inside is None and is_entry and gap > WIDEST_GAP:
            inside = lane_between(source, target, f":{source.id}>{target.id}")
            lanes[inside.id] = inside
        if inside is not None:
            own = GIVES_WAY if state in _MINOR_LINKS else GOES_FIRST
            inside.priority = own if is_entry else source.priority
            inside.nodes = junction, junction
        source.successors = [*source.successors, successor := (inside or target).id]
        stop_at = source.length - self._stop_offsets.get(source.id, 0.0)
        self.turns.append(Turn(link, source.id, stop_at, successor, is_entry))


def _rows(shape: str, width: float) -> Floats:
    """A raw lane's rows from the text of its centre line."""
    center, directions, heights = map(np.array, zip(*_rounded(_points(shape)), strict=True))
    return rows_around(center, directions, width, heights)


def _points(shape: str) -> list[tuple[complex, float]]:
    """Each with its height."""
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
    return points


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
