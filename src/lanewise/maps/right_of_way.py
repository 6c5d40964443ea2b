"""Right of way that a file gives to the lanes before a junction."""

import collections
from collections.abc import Sequence

from lanewise.maps.lane import distances_along
from lanewise.maps.raw_lanes import RawLane

GIVES_WAY, GOES_FIRST = -1, 1
_JUNCTION_SIZE = 25.0  # m


def carry_into_junctions(raw_lanes: Sequence[RawLane]) -> None:
    """Hand each lane's priority on to those that follow, since that is where paths cross."""
    by_id = {raw.id: raw for raw in raw_lanes}
    entries = collections.Counter(id for raw in raw_lanes for id in set(raw.successors))
    pending = [(raw, 0.0) for raw in raw_lanes if raw.priority]
    while pending:
        raw, travelled = pending.pop()
        for heir in (by_id[id] for id in raw.successors if id in by_id and entries[id] == 1):
            if not heir.priority:
                heir.priority = raw.priority
                onward = travelled + distances_along(heir.left_border)[-1]
                if onward < _JUNCTION_SIZE:
                    pending.append((heir, onward))
