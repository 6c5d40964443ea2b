"""Units of speed, and the limits that hold where a file gives none. All in m/s."""

import collections
from collections.abc import Iterable, Mapping
from typing import TypeVar

KILOMETRES_PER_HOUR = 1 / 3.6
MILES_PER_HOUR = 0.44704

WALKING_PACE = 7 * KILOMETRES_PER_HOUR
SLOW_STREET = 30 * KILOMETRES_PER_HOUR
TOWN = 50 * KILOMETRES_PER_HOUR
EXPRESSWAY = 80 * KILOMETRES_PER_HOUR
RURAL = 100 * KILOMETRES_PER_HOUR
MOTORWAY = 130 * KILOMETRES_PER_HOUR  # also stands for "no limit"

Key = TypeVar("Key")


def inherit(
    limits: Mapping[Key, float], successors: Mapping[Key, Iterable[Key]]
) -> dict[Key, float]:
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
