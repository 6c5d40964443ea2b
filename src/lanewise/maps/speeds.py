"""Units of speed, and the limits that hold where a file gives none. All in m/s."""

import collections
import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import parse_number

KILOMETRES_PER_HOUR = 1 / 3.6
MILES_PER_HOUR = 0.44704

WALKING_PACE = 7 * KILOMETRES_PER_HOUR
SLOW_STREET = 30 * KILOMETRES_PER_HOUR
TOWN = 50 * KILOMETRES_PER_HOUR
EXPRESSWAY = 80 * KILOMETRES_PER_HOUR
RURAL = 100 * KILOMETRES_PER_HOUR
MOTORWAY = 130 * KILOMETRES_PER_HOUR  # also stands for "no limit"

_UNITS = {
    **dict.fromkeys(("m/s", "mps", "ms"), 1.0),
    **dict.fromkeys(("km/h", "kmh", "kph", "kmph"), KILOMETRES_PER_HOUR),
    **dict.fromkeys(("mph", "mi/h", "m/h"), MILES_PER_HOUR),
}
_UNIT = re.compile(r"(?<=[\d.\s])[a-z/]+$")
_UNLIMITED = ("no limit", "none", "unlimited", "inf")
_GERMAN_SIGN = re.compile(r"274(?:[._]1)?-(5|15|25|[1-9]\d?0)")  # ends in its km/h

Key = TypeVar("Key")
Limit = TypeVar("Limit")


def parse_speed(text: str | None, name: str, unit: str) -> float:
    """From a text such as "30 km/h". A bare number is in `unit`."""
    if text is None:
        raise InputError(f"{name} is missing")
    if (text := text.strip().lower()) in _UNLIMITED:
        return MOTORWAY
    if found := _UNIT.search(text):
        text, unit = text[: found.start()], found[0]
    check_known(f"{name} unit", unit := unit.strip().lower(), _UNITS)
    return parse_number(text, name) * _UNITS[unit]


def parse_limit(text: str | None, name: str, unit: str) -> float:
    speed = parse_speed(text, name, unit)
    if speed <= 0:
        raise InputError(f"{name} must be above 0, not {text}")
    return speed


def of_german_sign(code: str) -> float | None:
    """The limit that a sign's code tells by itself, as "274-60" does."""
    if found := _GERMAN_SIGN.fullmatch(code):
        return int(found[1]) * KILOMETRES_PER_HOUR
    return {"274.1": SLOW_STREET, "274_1": SLOW_STREET, "310": TOWN}.get(code)


def inherit(
    limits: Mapping[Key, Limit], successors: Mapping[Key, Iterable[Key]]
) -> dict[Key, Limit]:
    """`limits`, and for the lanes downstream that have none, that of the nearest before them."""
    known = dict(limits)
    pending = collections.deque(known)
    while pending:
        lane = pending.popleft()
        for heir in successors.get(lane, ()):
            if heir not in known:
                known[heir] = known[lane]
                pending.append(heir)
    return known
