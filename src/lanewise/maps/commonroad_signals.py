"""The lights, stop lines, crosswalks and solid lines of a CommonRoad file."""

import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError, check_known, duration_in_seconds
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import by_id, child, child_number, number
from lanewise.maps.commonroad_elements import read_points, references, words
from lanewise.maps.commonroad_signs import country_of, stop_kind
from lanewise.maps.crosswalk_shapes import crosswalk_between
from lanewise.maps.light_cycles import joined, with_fallback
from lanewise.maps.raw_lanes import WHOLE_LANE, RawLane, as_complex
from lanewise.maps.signal_placing import (
    ALL_TURNS,
    BARE_LINES,
    IDLE_LIGHTS,
    Place,
    StopLinePlacer,
    Turn,
)
from lanewise.maps.signals import Crosswalk, LightState, Phase, Signals, TrafficLight

_STATES: Mapping[str, LightState] = {
    "red": "red",
    "redYellow": "red",
    "yellow": "yellow",
    "green": "green",
    "inactive": "off",
}
_DIRECTIONS = ("all", "left", "straight", "right", "leftStraight", "straightRight", "leftRight")
_SOLID = {"solid", "broad_solid", "solid_solid", "curb"}
# A double line names its left part first. These have their solid part towards the lanelet.
_SOLID_INSIDE = {"left": "dashed_solid", "right": "solid_dashed"}


class _Light(NamedTuple):
    timing: TrafficLight
    turns: frozenset[Turn]


def read_signals(
    root: Element,
    lanelets: Mapping[str, Element],
    raw_lanes: Mapping[str, RawLane],
    omissions: Omissions,
) -> Signals:
    """It also gives the raw lanes their solid lines."""
    reader = _Reader(root, raw_lanes, omissions)
    crosswalks = []
    for id, lanelet in lanelets.items():
        if id in raw_lanes:
            _mark_solid_lines(raw_lanes[id], lanelets)
            reader.add_stop_lines(id, lanelet)
        elif "crosswalk" in words(lanelet, "laneletType"):
            with omissions.skipping("crosswalks", f"lanelet {id}"):
                crosswalks.append(reader.crosswalk(lanelet))
    named = {each.get("ref", "").strip() for each in root.iter("trafficLightRef")}
    for id in (each for each in reader.lights if each not in named):
        omissions.add(IDLE_LIGHTS, id)
    return Signals(reader.placer.stop_lines(), crosswalks, [*reader.timings.values()])


class _Reader:
    def __init__(
        self, root: Element, raw_lanes: Mapping[str, RawLane], omissions: Omissions
    ) -> None:
        self._omissions = omissions
        self._light_elements = by_id(root, omissions, "trafficLight")
        self._signs = by_id(root, omissions, "trafficSign")
        self._country = country_of(root)
        self._turns = dict(_listed_turns(root))
        self._inner = {successor for _, successor in self._turns}
        self.placer = StopLinePlacer(raw_lanes.values())
        self.lights: dict[str, _Light] = {}
        for id, element in self._light_elements.items():
            with omissions.skipping("traffic lights", f"traffic light {id}"):
                self.lights[id] = _Light(_read_timing(id, element, root), _read_turns(element))
        self.timings = {id: light.timing for id, light in self.lights.items()}

    def add_stop_lines(self, id: str, lanelet: Element) -> None:
        painted = lanelet.find("stopLine")
        owners = [lanelet] if painted is None else [lanelet, painted]
        lights = self._lights_of(*owners)
        kinds = [
            kind
            for owner in owners
            for sign in references(owner, "trafficSignRef", self._signs, self._omissions)
            if (kind := stop_kind(self._signs[sign], self._country))
        ]
        if not lights and not kinds:
            if painted is not None:
                self._omissions.add(BARE_LINES, f"lanelet {id}")
            return
        place = Place(id, self.placer.lanes[id].length)
        if painted is None and not lights and self._is_in_junction(id):
            place = Place(id, 0.0)
        elif painted is not None and painted.find("point") is not None:
            with self._omissions.skipping("points of stop lines", f"lanelet {id}"):
                place = self._place_of(id, painted)
        # Signs hold where the lights are switched off.
        is_lit = any(state != "off" for light in lights for state, _ in light.timing.cycle)
        if is_lit or not kinds or not all(light.timing.cycle for light in lights):
            self._add_lights(place, lights)
        for kind in kinds:
            self.placer.add(place, kind)

    def crosswalk(self, lanelet: Element) -> Crosswalk:
        left, right = (read_points(child(lanelet, tag), 2) for tag in ("leftBound", "rightBound"))
        lights = [light.timing.id for light in self._lights_of(lanelet)]
        return crosswalk_between(left[:, :2], right[:, :2], lights[0] if lights else None)

    def _lights_of(self, *owners: Element) -> list[_Light]:
        """Those for the fewest turns come first."""
        ids = dict.fromkeys(
            id
            for owner in owners
            for id in references(owner, "trafficLightRef", self._light_elements, self._omissions)
        )
        lights = (self.lights[id] for id in ids if id in self.lights)
        return sorted(lights, key=lambda light: len(light.turns))

    def _is_in_junction(self, id: str) -> bool:
        """By the file's word, or else if the lanelet leads from a fork to a join."""
        placer = self.placer
        return id in self._inner or (
            any(len(placer.successors(each)) > 1 for each in placer.predecessors[id])
            and [len(placer.predecessors[each]) > 1 for each in placer.successors(id)] == [True]
        )

    def _place_of(self, id: str, painted: Element) -> Place:
        points = read_points(painted, 1)[:, :2]
        crossed = self.placer.crossings(points) if len(points) > 1 else {}
        return Place(id, crossed.get(id, self.placer.lanes[id].s_of(as_complex(points).mean())))

    def _add_lights(self, place: Place, lights: list[_Light]) -> None:
        successors = self.placer.successors(place.lane)
        if not successors or all(light.turns == ALL_TURNS for light in lights):
            self._add_light(place, lights)
            return
        for id in successors:
            turns = self._turns.get((place.lane, id)) or self.placer.turns(place.lane, id)
            self._add_light(place._replace(toward=id), [x for x in lights if x.turns & turns])

    def _add_light(self, place: Place, lights: list[_Light]) -> None:
        if lights:
            timing = functools.reduce(with_fallback, (light.timing for light in lights))
            self.timings[timing.id] = timing
            self.placer.add(place, "light", timing.id)


def _read_timing(id: str, light: Element, root: Element) -> TrafficLight:
    if light.findtext("active", "").strip().lower() in ("false", "0"):
        return TrafficLight(id, [("off", 1.0)])
    if (cycle := light.find("cycle")) is None:
        return TrafficLight(id)
    dt = duration_in_seconds("<commonRoad> timeStepSize", number(root, "timeStepSize"))
    phases = joined(_read_phase(each, dt) for each in cycle.findall("cycleElement"))
    return TrafficLight(id, phases, child_number(cycle, "timeOffset", "0") * dt)


def _read_phase(element: Element, dt: float) -> Phase:
    check_known("<color>", color := element.findtext("color", "").strip(), _STATES)
    if (steps := child_number(element, "duration")) < 0:
        raise InputError(f"<duration> must be at least 0, not {steps:g}")
    return _STATES[color], steps * dt


def _read_turns(light: Element) -> frozenset[Turn]:
    direction = light.findtext("direction", "").strip() or "all"
    check_known("<direction>", direction, _DIRECTIONS)
    return frozenset(turn for turn in ALL_TURNS if turn in direction.lower()) or ALL_TURNS


def _listed_turns(root: Element) -> Iterator[tuple[tuple[str, str], set[Turn]]]:
    """For a lanelet and its successor, the turn as which the file's intersections list it."""
    for incoming in root.iterfind("intersection/incoming"):
        for lanelet in incoming.iterfind("incomingLanelet"):
            for turn in ALL_TURNS:
                for prefix in ("successors", "outgoing"):
                    for each in incoming.iterfind(prefix + turn.title()):
                        yield (lanelet.get("ref", "").strip(), each.get("ref", "").strip()), {turn}


def _mark_solid_lines(raw: RawLane, lanelets: Mapping[str, Element]) -> None:
    """A line counts if either of the lanelets on its two sides names it."""
    for side, other_side in (("left", "right"), ("right", "left")):
        markings = words(lanelets[raw.id], f"{side}Bound/lineMarking")
        if (neighbour := getattr(raw, side)) is not None:
            markings |= words(lanelets[neighbour], f"{other_side}Bound/lineMarking")
        if markings & {*_SOLID, _SOLID_INSIDE[side]}:
            setattr(raw, f"solid_{side}", WHOLE_LANE)
