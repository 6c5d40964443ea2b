"""From lanes as a file describes them to a map whose links can all be driven."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE, Lane
from lanewise.maps.map import MOST_LANES, Map
from lanewise.maps.sharing import shared_map

Points = NDArray[np.complex128]  # x + iy

NARROWEST_LANE = 0.01  # m at its widest
WIDEST_GAP = 1.0  # m between the centre lines of lanes that follow each other
_TAPERED = 0.5  # m; a lane this narrow at its end has run out
_SHARPEST_TURN = 2.1  # rad at one point; beyond it, the lane doubles back
_LONGEST_LOOP = 1000  # points

# Omissions that several formats share.
SOLID_LINES = "lines that forbid a lane change"
SECOND_DIRECTION = "the second direction of two-way lanes"


@dataclasses.dataclass
class RawLane:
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


def check_lane_count(count: int) -> None:
    if count == 0:
        raise InputError("the file has no lane to drive on")
    if count > MOST_LANES:
        raise InputError(f"a map may have at most {MOST_LANES:,} lanes, not {count:,}")


def build_map(raw_lanes: Sequence[RawLane], omissions: Omissions) -> Map:
    check_lane_count(len(raw_lanes))
    by_id = {raw.id: raw for raw in raw_lanes}
    shapes = dict(zip(by_id, _measure(raw_lanes), strict=True))
    for id in [id for id, shape in shapes.items() if shape.sharpest_turn > _SHARPEST_TURN]:
        _untangle(by_id[id])
        [shapes[id]] = _measure([by_id[id]])
    short = {id for id, shape in shapes.items() if shape.length < SHORTEST_LANE * 1.001}
    kept = {id for id, shape in shapes.items() if shape.width >= NARROWEST_LANE} - short
    for id in [id for id, shape in shapes.items() if id in kept and shape.area <= 0]:
        omissions.add("lanes whose left border lies on their right", id)
        kept.remove(id)

    def successors_of(raw: RawLane) -> Iterator[str]:
        for id, is_certain in _onward(raw, by_id, short).items():
            end = shapes[raw.id].end
            if id not in kept or _is_taper(end, shapes[id].start):
                continue
            fault = _fault(end, shapes[id].start)
            if fault is None:
                yield id
            elif is_certain:
                omissions.add(f"links between lanes that {fault}", f"{raw.id} to {id}")

    return shared_map(
        Lane(
            raw.id,
            raw.left_border,
            raw.right_border,
            speed_limit=raw.speed_limit,
            successors=list(successors_of(raw)),
            left=raw.left if raw.left in kept else None,
            right=raw.right if raw.right in kept else None,
            priority=raw.priority,
            elevation=raw.elevation,
        )
        for raw in raw_lanes
        if raw.id in kept
    )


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
    area: float  # m², negative if the borders have changed sides
    sharpest_turn: float  # rad at one point
    start: _End
    end: _End


def _measure(raw_lanes: Sequence[RawLane]) -> Iterator[_Shape]:
    left = _complex(np.concatenate([each.left_border for each in raw_lanes]))
    right = _complex(np.concatenate([each.right_border for each in raw_lanes]))
    centers, widths = (left + right) / 2, np.abs(left - right)
    counts = np.array([len(each.left_border) for each in raw_lanes])
    firsts = np.cumsum(counts) - counts
    lasts = firsts + counts - 1
    chords = np.diff(centers, append=0)
    chords[lasts] = 0
    lengths = np.add.reduceat(np.abs(chords), firsts).tolist()
    starts = map(_End, centers[firsts].tolist(), chords[firsts].tolist(), widths[firsts].tolist())
    ends = map(_End, centers[lasts].tolist(), chords[lasts - 1].tolist(), widths[lasts].tolist())
    widest = np.maximum.reduceat(widths, firsts).tolist()
    across = (left - right + np.roll(left - right, -1)) / 2
    areas = np.add.reduceat((across * chords.conj()).imag, firsts).tolist()
    sharpest = np.maximum.reduceat(_turns(np.roll(chords, 1), chords), firsts).tolist()
    return map(_Shape, lengths, widest, areas, sharpest, starts, ends)


def _complex(points: Floats) -> Points:
    return points[:, 0] + 1j * points[:, 1]


def _turns(before: Points, after: Points) -> Floats:
    """Radians between chords, or 0 if one has no length."""
    products = after * before.conj()
    return np.where(products == 0, 0.0, np.abs(np.angle(products)))


def _untangle(raw: RawLane) -> None:
    """Cut out the loops that a lane makes inside a bend tighter than its distance from it."""
    centers = _complex((raw.left_border + raw.right_border) / 2)
    rows = np.arange(len(centers))
    for _ in range(_LONGEST_LOOP):
        chords = np.diff(centers[rows])
        cusps = np.flatnonzero(_turns(chords[:-1], chords[1:]) > np.pi / 2) + 1
        if not len(cusps):
            break
        # Of two cusps in a row, the first is the corner that the loop started from.
        is_corner = (np.diff(cusps, append=0) == 1) & (np.diff(cusps, prepend=-1) > 1)
        rows = np.delete(rows, cusps[~is_corner])
    raw.left_border, raw.right_border = raw.left_border[rows], raw.right_border[rows]
    raw.elevation = np.broadcast_to(raw.elevation, len(centers))[rows]


def _onward(raw: RawLane, raw_lanes: Mapping[str, RawLane], short: set[str]) -> dict[str, bool]:
    """The lanes that follow, also across short ones, and whether the file is certain of each."""
    found: dict[str, bool] = {}
    pending = [raw]
    while pending:
        source = pending.pop()
        for id in (*source.successors, *source.guesses):
            if id in short and id not in found:
                pending.append(raw_lanes[id])
            found[id] = id in source.successors
    return found


def _is_taper(end: _End, start: _End) -> bool:
    """Whether one lane runs out, or opens, at the other's side, so that it takes a lane change."""
    reach = WIDEST_GAP + (end.width + start.width) / 2
    is_beside = WIDEST_GAP < abs(start.center - end.center) < reach
    return is_beside and min(end.width, start.width) < _TAPERED


def _fault(end: _End, start: _End) -> str | None:
    """Why one cannot drive from `end` on to `start`."""
    if abs(start.center - end.center) > WIDEST_GAP:
        return "lie apart"
    if (end.direction * start.direction.conjugate()).real < 0:
        return "face each other"
    return None
