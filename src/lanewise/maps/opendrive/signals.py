"""The lights and signs of an OpenDRIVE file. It has no timings."""

import collections
import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import integer, number
from lanewise.maps.opendrive import markings
from lanewise.maps.opendrive.coordinates import RoadCoordinates, is_in_junction
from lanewise.maps.opendrive.links import Key, lane_id
from lanewise.maps.opendrive.records import Road
from lanewise.maps.opendrive.rules import Limit
from lanewise.maps.opendrive.speed_signs import SPEED_SIGNS, apply_speed_signs, limit_of
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST, carry_into_junctions
from lanewise.maps.signal_placing import (
    ALL_TURNS,
    BARE_LINES,
    IDLE_LIGHTS,
    Place,
    StopLinePlacer,
    Turn,
)
from lanewise.maps.signals import Crosswalk, Signals, StopKind, TrafficLight

_ARROW_LIGHTS = {"1000010", "1000011", "1000012"}
_LIGHTS = {"1000001", "1000009", *_ARROW_LIGHTS}
_ARROWS: Mapping[str, Collection[Turn]] = {  # by subtype
    "10": ("left",),
    "20": ("right",),
    "30": ("straight",),
    "40": ("left", "straight"),
    "50": ("straight", "right"),
}
# The map plans the lights of the crosswalks that need one.
_PEOPLES_LIGHTS = {"1000002", "1000007", "1000013"}
_SIGNS: Mapping[str, StopKind] = {"206": "stop", "R1-1": "stop", "205": "yield", "R1-2": "yield"}
_PRIORITY_SIGNS = {"301", "306"}
_STOP_LINE, _CROSSWALK = "294", "1000003"
_PAINT_BEHIND, _PAINT_AHEAD = 20.0, 8.0  # m from a signal within which its line is painted
_PAST_THE_END = 5.0  # m by which a signal may stand beyond its road
_PARALLEL = math.cos(math.radians(35))


class _Use(NamedTuple):
    """A signal on one lane, by its own element or by a reference."""

    signal: Element
    key: Key
    place: Place


class _Stop(NamedTuple):
    """Nobody can wait inside a junction, so its place may lie before its signal."""

    signal: Element
    kind: StopKind
    place: Place
    before: float  # m


def read_signals(
    root: Element, coordinates: RoadCoordinates, ranked: Collection[str], omissions: Omissions
) -> Signals:
    """It also gives the raw lanes their solid lines, and the limits and priorities of signs.

    The roads in `ranked` have their priority from their junction.
    """
    markings.mark_solid_lines(coordinates, omissions)
    reader = _Reader(coordinates, omissions)
    for road in coordinates.roads.values():
        reader.read_road(road)
    apply_speed_signs(reader.speed_signs, coordinates, omissions)
    reader.set_priorities(ranked)
    lights = reader.add_stop_lines(root)
    return Signals(reader.placer.stop_lines(), reader.crosswalks, lights)


class _Reader:
    def __init__(self, coordinates: RoadCoordinates, omissions: Omissions) -> None:
        self._coordinates, self._omissions = coordinates, omissions
        self.placer = StopLinePlacer(coordinates.raw_lanes.values())
        self.crosswalks: list[Crosswalk] = []
        self.speed_signs: dict[Key, list[Limit]] = collections.defaultdict(list)
        self._uses: list[_Use] = []
        self._painted: list[tuple[str, list[Place]]] = []  # each line's name and crossings
        self._signals = [
            signal
            for road in coordinates.roads.values()
            for signal in road.element.iterfind("signals/signal")
        ]
        self._by_id = {_id(signal): signal for signal in reversed(self._signals)}
        self._inner = {
            lane_id(key) for key in coordinates.records if is_in_junction(coordinates.roads[key[0]])
        }

    def read_road(self, road: Road) -> None:
        for element in road.element.iterfind("signals/*"):
            name = f"road {road.id}: signal {_id(element)}".strip()
            if element.tag == "signalReference" and _id(element) not in self._by_id:
                self._omissions.add("references to missing signals", name)
            elif element.tag in ("signal", "signalReference"):
                with self._omissions.skipping("signals", name):
                    self._read_signal(element, road, name)
        for element in road.element.iterfind("objects/object"):
            name = f"road {road.id}: object {_id(element)}".strip()
            with self._omissions.skipping("objects", name):
                if markings.is_crosswalk(element):
                    crosswalk = markings.object_crosswalk(element, road, self._coordinates)
                    self.crosswalks.append(crosswalk)
                elif markings.is_stop_line(element):
                    line = markings.object_line(element, road, self._coordinates)
                    crossed = self.placer.crossings(line).items()
                    self._painted.append((name, [Place(*each) for each in crossed]))

    def set_priorities(self, ranked: Collection[str]) -> None:
        levels = {
            use.place.lane: level
            for codes, level in ((_PRIORITY_SIGNS, GOES_FIRST), (_SIGNS, GIVES_WAY))
            for use in self._uses
            if _code(use.signal) in codes
        }
        records, lanes = self._coordinates.records, self.placer.lanes
        free = [lanes[lane_id(key)] for key in records if key[0] not in ranked]
        for raw in free:
            raw.priority = levels.get(raw.id, 0)
        carry_into_junctions(free)

    def add_stop_lines(self, root: Element) -> list[TrafficLight]:
        paint = collections.defaultdict(list)
        for _, places in self._painted:
            for place in places:
                paint[place.lane].append(place.s)
        lights = self._light_ids(root)
        used = set()
        for signal, kind, start, before in self._stops():
            places = self.placer.at_paint(start, paint, _PAINT_BEHIND, before + _PAINT_AHEAD)
            used |= {place[:2] for place in places}
            is_arrow = _code(signal) in _ARROW_LIGHTS and start.lane not in self._inner
            arrows = _ARROWS.get(signal.get("subtype", ""), ALL_TURNS) if is_arrow else ALL_TURNS
            for place in places or [start]:
                for each in self.placer.by_arrows(place, arrows):
                    self.placer.add(each, kind, lights.get(signal))
        for name, places in self._painted:
            if used.isdisjoint(place[:2] for place in places):
                self._omissions.add(BARE_LINES, name)
        for signal in (each for each in self._signals if _is_light(each) and each not in lights):
            self._omissions.add(IDLE_LIGHTS, f"signal {_id(signal)}")
        return [TrafficLight(id) for id in dict.fromkeys(lights.values())]

    def _stops(self) -> list[_Stop]:
        """A round light or a stop sign on one turn also holds for the others that have none."""
        stops = []
        for signal, _, place in self._uses:
            if _is_light(signal):
                stops.append(_Stop(signal, "light", *self._junction_entry(place)))
            elif kind := _SIGNS.get(_code(signal)):
                entry = (place, 0.0) if kind == "yield" else self._junction_entry(place)
                stops.append(_Stop(signal, kind, *entry))
        taken = {self._junction_entry(stop.place)[0].lane for stop in stops}
        return stops + [
            stop._replace(place=Place(turn, 0.0))
            for stop in stops
            if stop.place.lane in self._inner and stop.kind != "yield"
            if _code(stop.signal) not in _ARROW_LIGHTS
            for incoming in self.placer.predecessors[stop.place.lane]
            for turn in self.placer.successors(incoming)
            if turn not in taken
        ]

    def _read_signal(self, element: Element, road: Road, name: str) -> None:
        signal = element if element.tag == "signal" else self._by_id[_id(element)]
        code = _code(signal)
        if code == _CROSSWALK:
            if element is signal:
                self.crosswalks.append(markings.signal_crosswalk(signal, road, self._coordinates))
        elif code == _STOP_LINE:
            self._painted.append((name, [place for _, place in self._governed(element, road)]))
        elif code in SPEED_SIGNS:
            limit = limit_of(signal, code)
            for key, place in self._governed(element, road):
                self.speed_signs[key].append((place.s, limit))
        elif _is_light(signal) or code in _SIGNS or code in _PRIORITY_SIGNS:
            self._uses += [_Use(signal, *each) for each in self._governed(element, road)]
        elif code not in _PEOPLES_LIGHTS and "allway" not in signal.get("name", "").lower():
            what = "changing signals" if signal.get("dynamic") == "yes" else "traffic signs"
            self._omissions.add(what, f"type {signal.get('type')}")

    def _governed(self, element: Element, road: Road) -> Iterator[tuple[Key, Place]]:
        """The lanes that its <validity> names, or else those that run in its orientation."""
        s, end = number(element, "s"), road.sections[-1].end
        if not -_PAST_THE_END <= s <= end + _PAST_THE_END:
            raise InputError(f"<{element.tag}> s must lie on the road, from 0 to {end:g} m")
        keys = self._coordinates.lanes_at(road, s)
        ranges = [
            sorted((integer(each, "fromLane"), integer(each, "toLane")))
            for each in element.iterfind("validity")
        ]
        if ranges:
            keys = [key for key in keys if any(low <= key[2] <= high for low, high in ranges)]
        against = {"+": False, "-": True}.get(element.get("orientation", "").strip())
        facing = [key for key in keys if self._coordinates.records[key].is_forward != against]
        # Exporters reverse the orientation, which shows where it leaves none of the lanes meant.
        are_meant = ranges or (element.tag == "signalReference" and is_in_junction(road))
        for key in facing or (keys if are_meant else ()):
            yield key, Place(lane_id(key), self._coordinates.along_lane(key, s))

    def _junction_entry(self, place: Place) -> tuple[Place, float]:
        """Where the way through a place enters its junction, and the metres from there."""
        if place.lane not in self._inner:
            return place, 0.0
        way, inside = [place.lane], place.s
        while len(before := self.placer.predecessors[way[-1]]) == 1:
            if before[0] in way or before[0] not in self._inner:
                break
            way.append(before[0])
            inside += self.placer.lanes[before[0]].length
        return Place(way[-1], 0.0), inside

    def _light_ids(self, root: Element) -> dict[Element, str]:
        """The signals of one controller are one light, as far as they face along one axis."""
        controllers = {
            control.get("signalId", "").strip(): controller
            for controller in reversed(root.findall("controller"))
            for control in controller.iterfind("control")
        }
        axes: dict[Element, list[tuple[complex, str]]] = collections.defaultdict(list)
        uses: collections.Counter[str] = collections.Counter()
        ids: dict[Element, str] = {}
        for signal, _, place in self._uses:
            if signal in ids or not _is_light(signal):
                continue
            direction = self.placer.direction_at(*self._junction_entry(place)[0][:2])
            known = axes[controllers.get(name := _id(signal), signal)]
            alike = (id for axis, id in known if abs((axis / direction).real) > _PARALLEL)
            if (id := next(alike, None)) is None:
                uses[name] += 1
                id = name if uses[name] == 1 else f"{name} ({uses[name]})"
                known.append((direction, id))
            ids[signal] = id
        return ids


def _id(element: Element) -> str:
    return element.get("id", "").strip()


def _code(signal: Element) -> str:
    code = signal.get("type", "").strip()
    return code.replace(".", "") if code.startswith("1.000.") else code


def _is_light(signal: Element) -> bool:
    return _code(signal) in _LIGHTS or _code(signal).lower().replace("_", "") == "trafficlight"
