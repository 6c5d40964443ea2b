"""Turns the lanes' curves into polylines, with as few points as their shape allows."""

import bisect
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.maps.opendrive.cross_sections import CrossSections, lanes_outwards
from lanewise.maps.opendrive.records import Road, Section
from lanewise.maps.opendrive.reference_lines import Geometry
from lanewise.maps.opendrive.tables import Cubic, Indices
from lanewise.maps.raw_lanes import Points

_BATCH = 1000  # roads that are sampled at once, which bounds the memory that it takes
_MOST_POINTS_OF_BATCH, _MOST_POINTS = 5_000_000, 25_000_000  # on all borders together
_CHORD_ERROR = 0.005  # m
_HEIGHT_ERROR = 0.1  # m
_SHORTEST_STEP = 0.1  # m
_SHORTEST_STEP_FOR_HEIGHT = 5.0  # m
_SHORTEST_PIECE = 0.02  # m
_CORNER_TURN = 0.01  # rad
_CORNER_JUMP = 0.02  # m
_CORNER_SIZE = 1.0  # m
_ROUNDS = 3
_PROBES = np.linspace(0, 1, 5)


class Strip(NamedTuple):
    """A lane in one section, towards rising s."""

    left: Floats  # (n, 2)
    right: Floats  # (n, 2)
    heights: Floats  # (n,)


class _Pieces(NamedTuple):
    """Stretches of sections within which no record starts, so that every border is smooth."""

    sections: Indices
    starts: Floats
    ends: Floats

    def select(self, rows: Indices) -> "_Pieces":
        return _Pieces(self.sections[rows], self.starts[rows], self.ends[rows])

    def split(self, counts: Indices) -> "_Pieces":
        """Each piece in that many equal steps."""
        owners = np.repeat(np.arange(len(counts)), counts)
        ranks = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        steps = ((self.ends - self.starts) / counts)[owners]
        starts = self.starts[owners] + ranks * steps
        return _Pieces(self.sections[owners], starts, starts + steps)

    def places(self, shares: Floats) -> tuple[Indices, Floats, Floats]:
        """The arguments of `CrossSections.borders`, for these shares of each piece."""
        s = self.starts[:, None] + (self.ends - self.starts)[:, None] * shares
        return self.sections, (self.starts + self.ends) / 2, s


def sample_lanes(roads: Sequence[Road]) -> dict[tuple[str, int, int], Strip]:
    """Every drivable lane, by its road's id, its section's index and its own id."""
    strips: dict[tuple[str, int, int], Strip] = {}
    left = _MOST_POINTS
    for first in range(0, len(roads), _BATCH):
        left -= _sample(roads[first : first + _BATCH], min(left, _MOST_POINTS_OF_BATCH), strips)
    return strips


def _sample(roads: Sequence[Road], most: int, strips: dict[tuple[str, int, int], Strip]) -> int:
    """Add the lanes of these roads to `strips`. Returns how many points that took."""
    places = [
        (index, number, section)
        for index, road in enumerate(roads)
        for number, section in enumerate(road.sections)
        if any(lane.is_drivable for lane in section.lanes.values())
    ]
    if not places:
        return 0
    cross_sections = CrossSections(roads, [(index, section) for index, _, section in places])
    rows = [
        (row, start, end)
        for row, (index, _, section) in enumerate(places)
        for start, end in _smooth_stretches(roads[index], section)
    ]
    pieces = _Pieces(*(np.array(column) for column in zip(*rows, strict=True)))
    steps = pieces.split(_step_counts(pieces, cross_sections, most // cross_sections.border_count))
    steps = _pin_corners(steps, cross_sections)

    sections, anchors, s = steps.places(np.array([0.0, 1.0]))
    is_kept = np.column_stack([np.ones(len(s), bool), np.diff(sections, append=-1) != 0])
    points = cross_sections.borders(sections, anchors, s)[:, is_kept]
    borders = np.stack([points.real, points.imag], axis=-1)
    heights = cross_sections.heights(sections, s)[is_kept]
    ends = np.cumsum(np.bincount(sections) + 1).tolist()

    for (index, number, section), first, last in zip(places, [0, *ends], ends, strict=False):
        for sign in (1, -1):
            for rank, lane in enumerate(lanes_outwards(section, sign)):
                if lane.is_drivable:
                    right = cross_sections.centre + (rank if sign > 0 else -rank - 1)
                    strips[roads[index].id, number, lane.id] = Strip(
                        borders[right + 1, first:last],
                        borders[right, first:last],
                        heights[first:last],
                    )
    return points.size


def _smooth_stretches(road: Road, section: Section) -> Iterator[tuple[float, float]]:
    outlines = [lane.outline for sign in (1, -1) for lane in lanes_outwards(section, sign)]
    breaks = _starts(road.geometries, section)
    for records in (road.offsets, *outlines):
        breaks += _starts(records, section)
    start = section.start
    for s in sorted(breaks):
        if start + _SHORTEST_PIECE <= s <= section.end - _SHORTEST_PIECE:
            yield start, s
            start = s
    yield start, section.end


def _starts(records: Sequence[Geometry | Cubic], section: Section) -> list[float]:
    """Where those of the records start that do so within the section."""
    first = bisect.bisect(records, section.start, key=operator.itemgetter(0))
    last = bisect.bisect(records, section.end, key=operator.itemgetter(0))
    return [record[0] for record in records[first:last]]


def _step_counts(pieces: _Pieces, cross_sections: CrossSections, most_steps: int) -> Indices:
    """Into how many equal steps each piece must be split."""
    _check_size(len(pieces.starts), most_steps)
    counts = np.ones(len(pieces.starts), np.intp)
    pending = np.arange(len(counts))
    for _ in range(_ROUNDS):
        steps = pieces.select(pending).split(counts[pending])
        sections, anchors, s = steps.places(_PROBES)
        errors = _chord_errors(cross_sections.borders(sections, anchors, s)).max(axis=0)
        height_errors = _chord_errors(cross_sections.heights(sections, s))
        step_lengths = steps.ends - steps.starts
        # A chord's error grows with the square of its length.
        factors = np.maximum(
            np.minimum(np.sqrt(errors / _CHORD_ERROR), step_lengths / _SHORTEST_STEP),
            np.minimum(
                np.sqrt(height_errors / _HEIGHT_ERROR), step_lengths / _SHORTEST_STEP_FOR_HEIGHT
            ),
        )
        worst = np.maximum.reduceat(factors, np.cumsum(counts[pending]) - counts[pending])
        pending, worst = pending[worst > 1], worst[worst > 1]
        counts[pending] = np.ceil(counts[pending] * worst)
        _check_size(int(counts.sum()), most_steps)
        if not len(pending):
            break
    return counts


def _check_size(steps: int, most_steps: int) -> None:
    if steps > most_steps:
        raise InputError(
            f"the curves of <planView> and <lanes> need over {_MOST_POINTS_OF_BATCH:,} points in "
            f"{_BATCH:,} roads, or over {_MOST_POINTS:,} in all"
        )


def _pin_corners(steps: _Pieces, cross_sections: CrossSections) -> _Pieces:
    """Split long steps just beside a kink or a jump, which would otherwise spread along them."""
    points = cross_sections.borders(*steps.places(np.array([0.0, 1.0])))
    chords = points[..., 1] - points[..., 0]
    turns = np.abs(np.angle(chords[:, 1:] * chords[:, :-1].conj())).max(axis=0)
    jumps = np.abs(points[:, 1:, 0] - points[:, :-1, 1]).max(axis=0)
    is_corner = ((turns > _CORNER_TURN) | (jumps > _CORNER_JUMP)) & (np.diff(steps.sections) == 0)
    is_long = steps.ends - steps.starts > 4 * _CORNER_SIZE
    after, before = (is_long & np.pad(is_corner, side) for side in ((1, 0), (0, 1)))

    cuts = np.column_stack(
        [steps.starts, steps.starts + _CORNER_SIZE, steps.ends - _CORNER_SIZE, steps.ends]
    )
    always = np.ones_like(is_long)
    return _Pieces(
        np.repeat(steps.sections, 1 + after + before),
        cuts[:, :-1][np.column_stack([always, after, before])],
        cuts[:, 1:][np.column_stack([after, before, always])],
    )


def _chord_errors(probes: Points | Floats) -> Floats:
    """(...,): how far the probes (..., 5) stray from the line between the first and the last."""
    first, last = probes[..., :1], probes[..., -1:]
    errors: Floats = np.abs(probes[..., 1:-1] - first - (last - first) * _PROBES[1:-1]).max(axis=-1)
    return errors
