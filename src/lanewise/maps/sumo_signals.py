"""The stop lines, crosswalks and lights of a SUMO network, which follow from its connections."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.fileio.xml import integer
from lanewise.maps.signals import Crosswalk, Signals, StopKind, StopLine, TrafficLight
from lanewise.maps.sumo_programs import Program, running_programs

_SIGNS: Mapping[str | None, StopKind] = {"s": "stop", "w": "stop", "m": "yield"}  # by link state


class Turn(NamedTuple):
    """A connection that the map has."""

    link: Element
    lane: str
    stop_at: float  # m along that lane
    successor: str
    is_entry: bool  # it leads into a junction, and does not begin inside


class Crossing(NamedTuple):
    edge: str
    center: Floats  # (n, 2)
    width: float


class SignalReader:
    def __init__(self, programs: Iterable[Program], keeps_left: bool, omissions: Omissions) -> None:
        self._programs, self._omissions = running_programs(programs), omissions
        self._across_oncoming = ("r", "R", "T") if keeps_left else ("l", "L", "t")  # values of dir
        self._lights: dict[str, TrafficLight] = {}

    def read(
        self, turns: Sequence[Turn], crossings: Iterable[Crossing], links: Iterable[Element]
    ) -> Signals:
        """`links` are all connections, also those of people on foot."""
        lines, crosswalks = [*self._stop_lines(turns)], [*self._crosswalks(crossings, links)]
        return Signals(lines, crosswalks, [*self._lights.values()])

    def _stop_lines(self, turns: Sequence[Turn]) -> Iterator[StopLine]:
        main_roads = {turn.link.get("from") for turn in turns if turn.link.get("state") == "M"}
        by_lane = collections.defaultdict(list)
        for turn in turns:
            by_lane[turn.lane].append(self._line_of(turn, turn.link.get("from") in main_roads))
        for lines in by_lane.values():
            if {line and line.kind for line in lines} in ({"stop"}, {"yield"}):
                lines = [line and dataclasses.replace(line, toward=None) for line in lines[:1]]
            yield from filter(None, lines)

    def _line_of(self, turn: Turn, is_on_main_road: bool) -> StopLine | None:
        link, light = turn.link, None
        kind = _SIGNS.get(link.get("state")) if turn.is_entry else None
        # One who turns off the main road gives way to oncoming traffic, but not to the side roads.
        if kind == "yield" and is_on_main_road and link.get("dir") in self._across_oncoming:
            return None
        with self._omissions.skipping("traffic lights", f"tl {link.get('tl')}"):
            if self._allows_only_turn_on_red(link):
                kind = "stop"
            elif light := self._light_of(link):
                kind = "light"
        return kind and StopLine(turn.lane, turn.stop_at, kind, toward=turn.successor, light=light)

    def _crosswalks(
        self, crossings: Iterable[Crossing], links: Iterable[Element]
    ) -> Iterator[Crosswalk]:
        ways_onto = {link.get("to"): link for link in links if link.get("tl")}
        for edge, center, width in crossings:
            with self._omissions.skipping("crosswalks", f"edge {edge}"):
                light = self._light_of(ways_onto[edge]) if edge in ways_onto else None
                yield Crosswalk(center[0], center[-1], width, light=light)

    def _allows_only_turn_on_red(self, link: Element) -> bool:
        program = self._programs.get(link.get("tl", ""))
        if program is None or (index := integer(link, "linkIndex")) < 0:
            return False
        letters = {*program.letters_of(index)}
        return "s" in letters and letters.isdisjoint("Gg")

    def _light_of(self, link: Element) -> str | None:
        if not (controller := link.get("tl")) or (index := integer(link, "linkIndex")) < 0:
            return None
        if controller not in self._programs:  # as at a level crossing
            self._omissions.add("traffic lights without a program, now off", controller)
        program = self._programs.get(controller, Program(controller, "", "off", 0.0, ()))
        light = program.light_of(index)
        self._lights[light.id] = light
        return light.id
