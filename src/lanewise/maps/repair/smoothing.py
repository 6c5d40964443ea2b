"""Rounding the kinks and sideways jumps that no car could follow, in and between junctions.

All lanes are sampled into one graph of points, in which linked lanes share the point at their
joint. Around each rough place, points are moved until no three in a row bend too sharply. So a
bend spreads as far as it has to, also across joints, but a road of some length stays as it is,
unless it doubles back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats
from lanewise.fileio.reading import Omissions
from lanewise.maps.raw_lanes import Points, RawLane, as_complex, rows_around
from lanewise.maps.repair.shapes import turns

Indices = NDArray[np.intp]

_SPACING = 1.0  # m between samples, at most
_ROUGH_RADIUS, _SMOOTH_RADIUS = 2.4, 4.5  # m; a bend under the first is opened out to the second
_CUSP_RADIUS = 0.7  # m
_REACH = 12  # samples from a rough place that may move
_ROUNDS = 400
_SHARED_MOBILITY = 0.1  # of the points that several ways use, compared with those of one way
_SHARED_LENGTH = 8.0  # m before a fork and after a join
_SHORT_ROAD = 10.0  # m; a lane this short is as good as part of its junctions
_UNMOVED = 0.002  # m


def smooth(raw_lanes: Sequence[RawLane], omissions: Omissions) -> None:
    samples = _Samples(raw_lanes)
    moves = _opening_moves(samples.points, samples.triples, samples.mobility * ~samples.is_on_road)
    # Only a cusp is worth moving a road for.
    moves += _opening_moves(samples.points + moves, samples.triples, samples.mobility, _CUSP_RADIUS)
    moves = moves[samples.point_of]
    for index in np.unique(samples.lane_of[np.abs(moves) > _UNMOVED]):
        first, end = samples.firsts[index : index + 2]
        _move(raw_lanes[index], samples.s[first:end], moves[first:end])
        omissions.add("corners too sharp for a car, now rounded", raw_lanes[index].id)


class _Samples:
    """Evenly spaced samples of all lanes, laid end to end."""

    def __init__(self, raw_lanes: Sequence[RawLane]) -> None:
        centers = np.concatenate([raw.center() for raw in raw_lanes])
        lasts = np.cumsum([len(raw.left_border) for raw in raw_lanes]) - 1
        steps = np.abs(np.diff(centers, prepend=centers[0]))
        steps[lasts[:-1] + 1] = 1  # from one lane to the next
        along = np.cumsum(steps)
        starts = along[np.append(0, lasts[:-1] + 1)]
        lengths = along[lasts] - starts
        counts = np.ceil(lengths / _SPACING).astype(np.intp) + 1
        self.firsts: Indices = np.append(0, np.cumsum(counts))
        self.lane_of: Indices = np.repeat(np.arange(len(raw_lanes)), counts)
        numbers = np.arange(self.firsts[-1]) - self.firsts[self.lane_of]
        self.s: Floats = numbers * (lengths / (counts - 1))[self.lane_of]
        self.points: Points = np.interp(starts[self.lane_of] + self.s, along, centers)

        indices = {raw.id: index for index, raw in enumerate(raw_lanes)}
        links = [(indices[raw.id], indices[id]) for raw in raw_lanes for id in raw.successors]
        sources, targets = np.array(links, np.intp).reshape(-1, 2).T
        ends, beginnings = self.firsts[sources + 1] - 1, self.firsts[targets]
        self.point_of = _joined(len(self.points), ends, beginnings)
        inner = np.flatnonzero((numbers > 0) & (numbers < counts[self.lane_of] - 1))
        rows = [[inner - 1, inner, inner + 1], [ends - 1, ends, beginnings + 1]]
        self.triples: Indices = self.point_of[np.concatenate(rows, axis=1)]  # (3, n), in a row

        forks, joins = (np.bincount(each, minlength=len(counts)) > 1 for each in (sources, targets))
        is_shared = forks[self.lane_of] & (self.s > lengths[self.lane_of] - _SHARED_LENGTH)
        is_shared |= joins[self.lane_of] & (self.s < _SHARED_LENGTH)
        self.mobility = np.ones(len(self.points))
        self.mobility[self.point_of[is_shared]] = _SHARED_MOBILITY
        is_road = np.array([not raw.is_in_junction for raw in raw_lanes]) & (lengths > _SHORT_ROAD)
        self.is_on_road = np.zeros(len(self.points), bool)
        self.is_on_road[self.point_of[is_road[self.lane_of]]] = True


def _joined(count: int, these: Indices, those: Indices) -> Indices:
    """For each of `count` samples, the lowest of those that the pairs make one with it."""
    labels = np.arange(count)
    while (labels[these] != labels[those]).any():
        np.minimum.at(labels, these, labels[those])
        np.minimum.at(labels, those, labels[these])
    return labels


def _bends(points: Points, triples: Indices) -> Floats:
    """The curvature in 1/m at the middle of each triple."""
    before, after = np.diff(points[triples], axis=0)
    # Between close samples, a slight turn is no obstacle.
    spans: Floats = np.maximum((np.abs(before) + np.abs(after)) / 2, _SPACING / 2)
    return turns(before, after) / spans


def _opening_moves(
    points: Points, triples: Indices, mobility: Floats, radius: float = _ROUGH_RADIUS
) -> Points:
    """How far each point has to move to open out the bends that are tighter than `radius`."""
    near = triples[:, _bends(points, triples) > 1 / radius]
    if not near.size:
        return np.zeros_like(points)
    is_free = np.zeros(len(points), bool)
    for _ in range(_REACH // 2):
        is_free[near] = True
        near = triples[:, is_free[triples].any(axis=0)]
    return _relax(points, near, is_free * mobility)


def _relax(points: Points, triples: Indices, mobility: Floats) -> Points:
    """Every round pulls the sharp triples a little straighter."""
    used, local = np.unique(triples, return_inverse=True)
    local = local.reshape(triples.shape)
    now, weights = points[used], mobility[used][local] * [[-1], [2], [-1]]
    shares = weights / np.maximum(np.array([-1, 2, -1]) @ weights, 1e-9)
    for _ in range(_ROUNDS):
        excess = 1 - 1 / np.maximum(_SMOOTH_RADIUS * _bends(now, local), 1)
        if excess.max() < 0.02:
            break
        is_sharp = excess > 0
        sharp = local[:, is_sharp]
        pulls = shares[:, is_sharp] * excess[is_sharp] * (np.array([1, -2, 1]) @ now[sharp])
        uses = np.bincount(sharp.ravel(), minlength=len(now))
        np.add.at(now, sharp, pulls / np.maximum(uses[sharp] / 2, 1))
    moves = np.zeros_like(points)
    moves[used] = now - points[used]
    return moves


def _move(raw: RawLane, s: Floats, moves: Points) -> None:
    """Moves a lane's samples at `s`, and keeps its own rows where they stay."""
    rows, center = raw.rows(), raw.center()
    along = np.append(0, np.abs(np.diff(center)).cumsum())
    line = np.interp(s, along, center) + moves
    widths = np.abs(as_complex(rows[:, :2] - rows[:, 2:4]))
    redrawn = rows_around(
        line, np.gradient(line), np.interp(s, along, widths), np.interp(s, along, rows[:, 4])
    )
    # Two samples more to each side lead over to the rows that stay.
    is_redrawn = np.convolve(np.abs(moves) > _UNMOVED, np.ones(5))[2:-2] > 0
    stays = np.interp(along, s, is_redrawn.astype(float)) < 1e-6
    order = np.argsort(np.concatenate([along[stays], s[is_redrawn]]))
    raw.set_rows(np.concatenate([rows[stays], redrawn[is_redrawn]])[order])
