"""Turns the lanes' curves into polylines, with as few points as their shape allows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lanewise._checks import Floats, InputError
from lanewise.maps.opendrive.cross_sections import CrossSections, lanes_outwards
from lanewise.maps.opendrive.records import Road, Section
from lanewise.maps.opendrive.tables import Indices

MOST_POINTS = 5_000_000  # on all borders together
_CHORD_ERROR = 0.005  # m
_HEIGHT_ERROR = 0.1  # m
_SHORTEST_STEP = 0.1  # m
_SHORTEST_STEP_FOR_HEIGHT = 5.0  # m
_SHORTEST_PIECE = 0.02  # m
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
    places = [
        (index, number, section)
        for index, road in enumerate(roads)
        for number, section in enumerate(road.sections)
        if any(lane.is_drivable for lane in section.lanes.values())
    ]
    if not places:
        raise InputError("no <road> has a <lane> to drive on")
    cross_sections = CrossSections(roads, [(index, section) for index, _, section in places])
    rows = [
        (row, start, end)
        for row, (index, _, section) in enumerate(places)
        for start, end in _smooth_stretches(roads[index], section)
    ]
    pieces = _Pieces(*(np.array(column) for column in zip(*rows, strict=True)))
    steps = pieces.split(_step_counts(pieces, cross_sections))

    sections, anchors, s = steps.places(np.array([0.0, 1.0]))
    is_kept = np.column_stack([np.ones(len(s), bool), np.diff(sections, append=-1) != 0])
    points = cross_sections.borders(sections, anchors, s)[:, is_kept]
    borders = np.stack([points.real, points.imag], axis=-1)
    heights = cross_sections.heights(sections, s)[is_kept]
    ends = np.cumsum(np.bincount(sections) + 1).tolist()

    strips = {}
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
    return strips


def _smooth_stretches(road: Road, section: Section) -> Iterator[tuple[float, float]]:
    lanes = lanes_outwards(section, 1) + lanes_outwards(section, -1)
    records = [road.geometries, road.offsets, *(lane.outline for lane in lanes)]
    start = section.start
    for s in sorted({record[0] for each in records for record in each}):
        if start + _SHORTEST_PIECE <= s <= section.end - _SHORTEST_PIECE:
            yield start, s
            start = s
    yield start, section.end


def _step_counts(pieces: _Pieces, cross_sections: CrossSections) -> Indices:
    """Into how many equal steps each piece must be split."""
    lengths = pieces.ends - pieces.starts
    counts = np.ones(len(lengths), np.intp)
    pending = np.arange(len(lengths))
    for _ in range(_ROUNDS):
        steps = _Pieces(*(column[pending] for column in pieces)).split(counts[pending])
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
        if counts.sum() * cross_sections.border_count > MOST_POINTS:
            raise InputError(f"the lanes' curves need more than {MOST_POINTS:,} points")
        if not len(pending):
            break
    return counts


def _chord_errors(probes: np.ndarray) -> Floats:
    """(...,): how far the probes (..., 5) stray from the line between the first and the last."""
    first, last = probes[..., :1], probes[..., -1:]
    errors: Floats = np.abs(probes[..., 1:-1] - first - (last - first) * _PROBES[1:-1]).max(axis=-1)
    return errors
