"""The programs of SUMO's traffic lights. Each link of a program becomes one of our lights."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lanewise.common.checks import InputError
from lanewise.fileio.reading import Omissions, naming, parse_integer, parse_number
from lanewise.fileio.xml import attribute, stream_xml
from lanewise.maps.signals import LightState, TrafficLight

# By the letter in a phase. "u" is red with yellow, and "s" red with an optional turn after a stop.
LETTERS: Mapping[str, LightState] = {
    "G": "green",
    "g": "green-yield",
    **dict.fromkeys("yY", "yellow"),
    **dict.fromkeys("rus", "red"),
    **dict.fromkeys("oO", "off"),
}
PROGRAM_TAGS = ("tlLogic", "WAUT")


class Program(NamedTuple):
    """A <tlLogic>. One without phases sets the offset of an earlier one, or switches lights off."""

    controller: str
    name: str
    kind: str
    offset: float  # s
    phases: tuple[tuple[float, str], ...]  # seconds, and a letter for each link

    def letters_of(self, link: int) -> str:
        if any(link >= len(state) for _, state in self.phases):
            raise InputError(f"a phase has no state for linkIndex {link}")
        return "".join(state[link] for _, state in self.phases)

    def light_of(self, link: int) -> TrafficLight:
        id = light_id(self.controller, link)
        if not self.phases:
            return TrafficLight(id, [("off", 1.0)])
        if self.kind == "NEMA":  # its phases run side by side, so the map has to make a plan
            return TrafficLight(id)
        timed = zip(self.letters_of(link), self.phases, strict=True)
        runs = itertools.groupby(timed, key=lambda each: LETTERS[each[0]])
        cycle = [(state, sum(seconds for _, (seconds, _) in run)) for state, run in runs]
        return TrafficLight(id, cycle, self.offset)


def light_id(controller: str, link: int) -> str:
    return f"{controller}:{link}"


def link_of(light: str) -> tuple[str, int] | None:
    """The reverse of `light_id`; None for an id of another form."""
    controller, _, link = light.rpartition(":")
    return (controller, int(link)) if controller and link.isdecimal() else None


def read_programs(elements: Iterable[Element], omissions: Omissions) -> Iterator[Program]:
    """From elements with the `PROGRAM_TAGS`."""
    for element in elements:
        if element.tag == "WAUT":
            omissions.add("switches between signal programs", element.get("id", ""))
            continue
        with omissions.skipping("signal programs", f"tlLogic {element.get('id')}"):
            offset, kind = element.get("offset", "0"), element.get("type", "static")
            yield Program(
                attribute(element, "id"),
                element.get("programID", ""),
                kind,
                0.0 if offset == "begin" else parse_time(offset, "<tlLogic> offset"),
                tuple(map(_read_phase, _in_order(element.findall("phase"), kind))),
            )


def programs_in(files: Iterable[Path], omissions: Omissions) -> list[Program]:
    """Those of additional files and of the files that they include, as SUMO loads them."""
    programs: list[Program] = []
    seen: set[Path] = set()

    def read(file: Path) -> None:
        if (file := file.resolve()) in seen:
            return
        seen.add(file)
        with naming(file):
            for element in itertools.islice(stream_xml(file, "include", *PROGRAM_TAGS), 1, None):
                if element.tag == "include":
                    read(file.parent / attribute(element, "href"))
                else:
                    programs.extend(read_programs([element], omissions))

    for file in files:
        read(file)
    return programs


def running_programs(programs: Iterable[Program]) -> dict[str, Program]:
    """By controller. SUMO starts with the one that it has loaded last."""
    running: dict[str, Program] = {}
    for program in programs:
        earlier = running.get(program.controller)
        if program.name == "off" or program.kind == "off":
            running[program.controller] = program._replace(phases=())
        elif program.phases:
            running[program.controller] = program
        elif earlier and earlier.name == program.name:
            running[program.controller] = earlier._replace(offset=program.offset)
    return running


def parse_time(text: str, name: str) -> float:
    """Seconds, from a number or from [days:]hours:minutes:seconds."""
    parts = [parse_number(part, name) for part in reversed(text.split(":"))]
    return sum(map(math.prod, zip(parts, (1, 60, 3600, 86400), strict=False)))


def _read_phase(phase: Element) -> tuple[float, str]:
    seconds = parse_time(attribute(phase, "duration"), "<phase> duration")
    state = attribute(phase, "state")
    if seconds <= 0:
        raise InputError(f"<phase> duration must be above 0, not {seconds:g}")
    if not {*state} <= LETTERS.keys():
        raise InputError(f"<phase> state may hold the letters {''.join(LETTERS)}: {state!r:.40}")
    return seconds, state


def _in_order(phases: list[Element], kind: str) -> list[Element]:
    """Those that repeat. In a program that is not static, `next` only lists what may follow."""
    if kind != "static" or not phases:
        return phases
    order: dict[int, None] = {}
    index = 0
    while index not in order:
        order[index] = None
        following = phases[index].get("next", "").split() or [str((index + 1) % len(phases))]
        if not 0 <= (index := parse_integer(following[0], "<phase> next")) < len(phases):
            raise InputError(f"<phase> next must be the number of a phase, not {index}")
    return [phases[each] for each in itertools.dropwhile(index.__ne__, order)]
