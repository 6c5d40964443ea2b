"""From lanes as a file describes them to a map whose links can all be driven."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lanewise._checks import Floats, InputError
from lanewise._reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE, Lane
from lanewise.maps.map import MOST_LANES, Map

NARROWEST_LANE = 0.01  # m at its widest
WIDEST_GAP = 1.0  # m between the centre lines of lanes that follow each other
SOLID_LINES = "lines that forbid a lane change"
_TAPERED = 0.5  # m; a lane this narrow at its end has run out


@dataclasses.dataclass
class Draft:
    """The arguments of a `Lane`, which may yet prove too small to keep or wrongly linked."""

    id: str
    left_border: Floats
    right_border: Floats
    speed_limit: float
    _: dataclasses.KW_ONLY
    successors: Sequence[str] = ()
    guesses: Sequence[str] = ()  # successors if they fit, and no fault of the file's if not
    left: str | None = None
    right: str | None = None
    priority: int = 0
    elevation: Floats | float = 0.0


def build_map(drafts: Sequence[Draft], omissions: Omissions) -> Map:
    if not drafts:
        raise InputError("the file has no lane to drive on")
    if len(drafts) > MOST_LANES:
        raise InputError(f"a map may have at most {MOST_LANES:,} lanes, not {len(drafts):,}")
    by_id = {draft.id: draft for draft in drafts}
    shapes = dict(zip(by_id, _measure(drafts), strict=True))
    short = {id for id, shape in shapes.items() if shape.length < SHORTEST_LANE * 1.001}
    kept = {id for id, shape in shapes.items() if shape.width >= NARROWEST_LANE} - short

    lanes = []
    for draft in (each for each in drafts if each.id in kept):
        successors = []
        for id, is_certain in _onward(draft, by_id, short).items():
            if id not in kept:
                continue
            fault = _fault(shapes[draft.id].end, shapes[id].start)
            if fault is None:
                successors.append(id)
            elif fault and is_certain:
                omissions.add(f"links between lanes that {fault}", f"{draft.id} to {id}")
        lanes.append(
            Lane(
                draft.id,
                draft.left_border,
                draft.right_border,
                speed_limit=draft.speed_limit,
                successors=successors,
                left=draft.left if draft.left in kept else None,
                right=draft.right if draft.right in kept else None,
                priority=draft.priority,
                elevation=draft.elevation,
            )
        )
    return Map(lanes)


@dataclasses.dataclass
class _End:
    """Where a lane starts or ends; points and vectors are complex."""

    center: complex
    direction: complex
    width: float


@dataclasses.dataclass
class _Shape:
    length: float
    width: float  # at the widest
    start: _End
    end: _End


def _measure(drafts: Sequence[Draft]) -> Iterator[_Shape]:
    left = np.concatenate([each.left_border for each in drafts]) @ [1, 1j]
    right = np.concatenate([each.right_border for each in drafts]) @ [1, 1j]
    centers, widths = (left + right) / 2, np.abs(left - right)
    counts = np.array([len(each.left_border) for each in drafts])
    firsts = np.cumsum(counts) - counts
    lasts = firsts + counts - 1
    chords = np.diff(centers, append=0)
    chords[lasts] = 0
    lengths = np.add.reduceat(np.abs(chords), firsts).tolist()
    starts = map(_End, centers[firsts].tolist(), chords[firsts].tolist(), widths[firsts].tolist())
    ends = map(_End, centers[lasts].tolist(), chords[lasts - 1].tolist(), widths[lasts].tolist())
    return map(_Shape, lengths, np.maximum.reduceat(widths, firsts).tolist(), starts, ends)


def _onward(draft: Draft, drafts: Mapping[str, Draft], short: set[str]) -> dict[str, bool]:
    """The lanes that follow, also across short ones, and whether the file is certain of each."""
    found: dict[str, bool] = {}
    pending = [draft]
    while pending:
        source = pending.pop()
        for id in (*source.successors, *source.guesses):
            if id in short and id not in found:
                pending.append(drafts[id])
            found[id] = id in source.successors
    return found


def _fault(end: _End, start: _End) -> str | None:
    """Why one cannot drive from `end` on to `start`; empty if that is as it should be."""
    gap = abs(start.center - end.center)
    if gap > WIDEST_GAP:
        # A lane that runs out, or opens, at the side of another is reached by changing lanes.
        is_taper = min(end.width, start.width) < _TAPERED
        return "" if is_taper and gap < (end.width + start.width) / 2 + WIDEST_GAP else "lie apart"
    if (end.direction * start.direction.conjugate()).real < 0:
        return "face each other"
    return None
