"""Right of way that a file gives to the lanes before a junction."""

import collections
from collections.abc import Sequence

from lanewise.maps.drafts import Draft
from lanewise.maps.lane import distances_along

GIVES_WAY, GOES_FIRST = -1, 1
_JUNCTION_SIZE = 25.0  # m


def carry_into_junctions(drafts: Sequence[Draft]) -> None:
    """Hand each lane's priority on to those that follow, since that is where paths cross."""
    by_id = {draft.id: draft for draft in drafts}
    entries = collections.Counter(id for draft in drafts for id in set(draft.successors))
    pending = [(draft, 0.0) for draft in drafts if draft.priority]
    while pending:
        draft, travelled = pending.pop()
        for heir in (by_id[id] for id in draft.successors if id in by_id and entries[id] == 1):
            if not heir.priority:
                heir.priority = draft.priority
                onward = travelled + distances_along(heir.left_border)[-1]
                if onward < _JUNCTION_SIZE:
                    pending.append((heir, onward))
