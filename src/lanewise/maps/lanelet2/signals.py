"""The regulatory elements that make drivers stop or yield. A file has no timings."""

import collections
from collections.abc import Iterable, Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

import shapely

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.maps import speeds
from lanewise.maps.lanelet2.elements import members, tags_of
from lanewise.maps.lanelet2.markings import Geometry, read_crosswalks
from lanewise.maps.raw_lanes import RawLane, as_complex
from lanewise.maps.signal_placing import BARE_LINES, IDLE_LIGHTS, Paint, Place, StopLinePlacer
from lanewise.maps.signals import Signals, StopKind, TrafficLight

_SIGNS: Mapping[str, StopKind] = {
    **dict.fromkeys(("de206", "usR1-1", "stop_sign", "stop"), "stop"),
    **dict.fromkeys(("de205", "usR1-2", "yield_sign", "yield"), "yield"),
}
_PRIORITY_SIGNS = ("de301", "de306")  # right-of-way elements say what follows from them
_READ_ELSEWHERE = ("speed_limit", "crosswalk")
_REACH = 30.0  # m before and after a lanelet within which its line may lie
_NEAR = 5.0  # m from a lanelet, within which a line that misses it still tells the place


def read_signals(
    geometry: Geometry, raw_lanes: Sequence[RawLane], lights_bare_lines: bool, omissions: Omissions
) -> Signals:
    """`lights_bare_lines` gives a light to each stop line that no regulatory element names."""
    reader = _Reader(geometry, raw_lanes, omissions)
    for id, relation in geometry.elements.relations.items():
        if tags_of(relation).get("type") == "regulatory_element":
            with omissions.skipping("regulatory elements", f"relation {id}"):
                reader.read_rule(id, relation)
    for id in reader.bare_lines():
        if not lights_bare_lines:
            omissions.add(BARE_LINES, f"way {id}")
            continue
        with omissions.skipping("stop lines", f"way {id}"):
            reader.add_light_at(id)
    crosswalks = read_crosswalks(geometry, reader.lanelets_lights, omissions)
    lights = [TrafficLight(id) for id in reader.light_ids.values()]
    return Signals(reader.placer.stop_lines(), crosswalks, lights)


class _Reader:
    def __init__(
        self, geometry: Geometry, raw_lanes: Sequence[RawLane], omissions: Omissions
    ) -> None:
        self._geometry, self._elements, self._omissions = geometry, geometry.elements, omissions
        self.placer = StopLinePlacer(raw_lanes)
        self.light_ids: dict[frozenset[str], str] = {}  # by the ways that stand for their heads
        self.lanelets_lights: dict[str, str] = {}
        self._governed = collections.defaultdict(list)  # by rule: the lanelets that refer to it
        for id, lanelet in self._elements.lanelets.items():
            for rule in members(lanelet.element, "relation", "regulatory_element"):
                self._governed[rule].append(id)

    def read_rule(self, id: str, rule: Element) -> None:
        subtype = tags_of(rule).get("subtype", "no subtype")
        kinds = [_SIGNS[code] for code in self._codes(rule) if code in _SIGNS]
        kind: StopKind = "stop" if "stop" in kinds or subtype == "all_way_stop" else "yield"
        if subtype == "traffic_light":
            self._read_light(id, rule)
        elif subtype in ("right_of_way", "all_way_stop"):
            is_marked = kinds or subtype == "all_way_stop" or members(rule, "way", "ref_line")
            for lanelet in members(rule, "relation", "yield"):
                # Autoware also lists the turns that give way inside a junction.
                if is_marked or not self._is_in_junction(lanelet):
                    self._add(self._places(rule, [lanelet]), kind)
        elif subtype == "traffic_sign" and kinds:
            self._add(self._places(rule, self._governed[id]), kind)
        elif subtype == "traffic_sign":
            self._read_other_sign(id, rule)
        elif subtype not in _READ_ELSEWHERE:
            self._omissions.add("regulatory elements", subtype)

    def bare_lines(self) -> list[str]:
        """The stop lines that no relation names."""
        named = {
            member.get("ref", "").strip()
            for relation in self._elements.relations.values()
            for member in relation.iterfind("member[@type='way']")
            if member.get("role") in ("ref_line", "refers")
        }
        ways = self._elements.ways.items()
        return [
            id for id, way in ways if id not in named and tags_of(way).get("type") == "stop_line"
        ]

    def add_light_at(self, way: str) -> None:
        light = self.light_ids[frozenset([way])] = f"stop line {way}"
        self._add(self.placer.approach_across(self._geometry.of_way(way)), "light", light)

    def _read_light(self, id: str, rule: Element) -> None:
        """Elements with the same heads are one light, which has the name of a head if any has."""
        heads = [way for way in members(rule, "way", "refers") if way in self._elements.ways]
        names = (tags_of(self._elements.ways[way]).get("name") for way in heads)
        name = next((each for each in names if each and each not in self.light_ids.values()), id)
        places = list(self._places(rule, self._governed[id]))
        light = self.light_ids.setdefault(frozenset(heads or [f"relation {id}"]), name)
        self._add(places, "light", light)
        self.lanelets_lights |= dict.fromkeys(self._governed[id], light)
        if not places and not self._governed[id]:
            self._omissions.add(IDLE_LIGHTS, f"relation {id}")

    def _read_other_sign(self, id: str, rule: Element) -> None:
        for code in self._codes(rule) or ["no code"]:
            if limit := speeds.of_german_sign(code.removeprefix("de")):
                for lane in self._lanes_of(self._governed[id]):
                    self.placer.lanes[lane].speed_limit = limit
            elif code not in _PRIORITY_SIGNS:
                self._omissions.add("traffic signs", code)

    def _add(self, places: Iterable[Place], kind: StopKind, light: str | None = None) -> None:
        for place in places:
            self.placer.add(place, kind, light)

    def _codes(self, rule: Element) -> list[str]:
        """Of the signs that a rule refers to."""
        signs = (self._elements.ways.get(id) for id in members(rule, "way", "refers"))
        codes = [tags_of(sign).get("subtype") for sign in signs if sign is not None]
        return [code for code in (*codes, tags_of(rule).get("sign_type")) if code]

    def _places(self, rule: Element, lanelets: Sequence[str]) -> Iterator[Place]:
        """Where these lanelets' traffic stops. Without any, that of the lanes across the line."""
        lines = []
        for id in members(rule, "way", "ref_line"):
            with self._omissions.skipping("stop lines", f"relation {rule.get('id')}"):
                lines.append(self._geometry.of_way(id))
        if not lanelets:
            yield from (place for line in lines for place in self.placer.approach_across(line))
        paint = collections.defaultdict(list)
        for line in lines:
            for lane, s in self.placer.crossings(line).items():
                paint[lane].append(s)
        for lanelet in lanelets:
            ways = [self._place_on(id, lines, paint) for id in self._lanes_of([lanelet])]
            # A two-way lanelet's signal is for those who have most of it behind them.
            yield from max(ways, key=self._progress, default=())

    def _place_on(self, lane: str, lines: Sequence[Floats], paint: Paint) -> list[Place]:
        raw = self.placer.lanes[lane]
        usual = Place(lane, 0.0 if self._is_in_junction(lane) else raw.length)
        reach = raw.length + _REACH
        if found := self.placer.at_paint(usual, paint, usual.s + _REACH, reach - usual.s):
            return found
        for line in lines:
            s = raw.s_of(as_complex(line).mean())
            point = raw.point_at(s)
            if shapely.LineString(line).distance(shapely.Point(point.real, point.imag)) < _NEAR:
                return [Place(lane, s)]
        return [usual]

    def _progress(self, places: Sequence[Place]) -> float:
        return places[0].s / max(self.placer.lanes[places[0].lane].length, _NEAR)

    def _lanes_of(self, lanelets: Sequence[str]) -> list[str]:
        ids = (id for lanelet in lanelets for id in (lanelet, f"{lanelet}/reverse"))
        return [id for id in ids if id in self.placer.lanes]

    def _is_in_junction(self, id: str) -> bool:
        """By Autoware's tag."""
        lanelet = self._elements.lanelets.get(id)
        return lanelet is not None and "turn_direction" in tags_of(lanelet.element)
