"""The size of each raw lane, and where it starts and ends."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from lanewise.common.checks import Floats
from lanewise.maps.raw_lanes import Points, RawLane, as_complex

_SHARPEST_TURN = 2.1  # rad at one point; beyond it, the lane doubles back
_LONGEST_LOOP = 1000  # points


@dataclasses.dataclass
class End:
    """Where a lane starts or ends; points and vectors are complex."""

    center: complex
    direction: complex
    width: float


@dataclasses.dataclass
class Shape:
    length: float
    width: float  # at the widest
    area: float  # m², negative if the borders have changed sides
    sharpest_turn: float  # rad at one point
    start: End
    end: End


def untangled_shapes(raw_lanes: Sequence[RawLane]) -> dict[str, Shape]:
    """Cuts the loops out of the lanes that have any, and measures all."""
    shapes = {}
    for raw, shape in zip(raw_lanes, measure(raw_lanes), strict=True):
        if shape.sharpest_turn > _SHARPEST_TURN:
            _untangle(raw)
            [shape] = measure([raw])
        shapes[raw.id] = shape
    return shapes


def measure(raw_lanes: Sequence[RawLane]) -> Iterator[Shape]:
    left = as_complex(np.concatenate([each.left_border for each in raw_lanes]))
    right = as_complex(np.concatenate([each.right_border for each in raw_lanes]))
    centers, widths = (left + right) / 2, np.abs(left - right)
    counts = np.array([len(each.left_border) for each in raw_lanes])
    firsts = np.cumsum(counts) - counts
    lasts = firsts + counts - 1
    chords = np.diff(centers, append=0)
    chords[lasts] = 0
    lengths = np.add.reduceat(np.abs(chords), firsts).tolist()
    starts = map(End, centers[firsts].tolist(), chords[firsts].tolist(), widths[firsts].tolist())
    ends = map(End, centers[lasts].tolist(), chords[lasts - 1].tolist(), widths[lasts].tolist())
    widest = np.maximum.reduceat(widths, firsts).tolist()
    across = (left - right + np.roll(left - right, -1)) / 2
    areas = np.add.reduceat((across * chords.conj()).imag, firsts).tolist()
    sharpest = np.maximum.reduceat(turns(np.roll(chords, 1), chords), firsts).tolist()
    return map(Shape, lengths, widest, areas, sharpest, starts, ends)


def turns(before: Points, after: Points) -> Floats:
    """Radians between chords, or 0 if one has no length."""
    products = after * before.conj()
    return np.where(products == 0, 0.0, np.abs(np.angle(products)))


def _untangle(raw: RawLane) -> None:
    """Cut out the loops that a lane makes inside a bend tighter than its distance from it."""
    centers = raw.center()
    kept = np.arange(len(centers))
    for _ in range(_LONGEST_LOOP):
        chords = np.diff(centers[kept])
        cusps = np.flatnonzero(turns(chords[:-1], chords[1:]) > np.pi / 2) + 1
        if not len(cusps):
            break
        # Of two cusps in a row, the first is the corner that the loop started from.
        is_corner = (np.diff(cusps, append=0) == 1) & (np.diff(cusps, prepend=-1) > 1)
        kept = np.delete(kept, cusps[~is_corner])
    raw.set_rows(raw.rows()[kept])
