"""Checking that lanes' neighbours lie where they are said to."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

_SHARES = np.linspace(0.1, 0.9, 5)  # of a lane's length, at which it is compared
_STEP = 0.1  # m over which a direction is measured
_GAP = 0.5  # m between lanes that are still alongside


def misplaced_neighbours(lanes: Sequence[Any]) -> Iterator[tuple[int, str, str]]:
    """The lane's index, "left" or "right", and what is wrong. It takes lanes and raw lanes.

    Lanes that fork or join overlap at their ends, so it is the bulk of the way that counts.
    """
    indices = {lane.id: index for index, lane in enumerate(lanes)}
    links = [
        (index, indices[id], side)
        for index, lane in enumerate(lanes)
        for id, side in ((lane.left, 1), (lane.right, -1))
        if id is not None
    ]
    if not links:
        return
    left = np.concatenate([lane.left_border for lane in lanes])
    right = np.concatenate([lane.right_border for lane in lanes])
    counts = np.array([len(lane.left_border) for lane in lanes])
    firsts = np.cumsum(counts) - counts
    centers = (left + right) / 2
    lines = np.asarray(shapely.linestrings(centers, indices=np.repeat(range(len(lanes)), counts)))
    lengths = shapely.length(lines)
    half_widths = np.maximum.reduceat(np.hypot(*(left - right).T), firsts) / 2
    points, along = centers @ [1, 1j], np.zeros(len(centers))
    along[1:] = np.abs(np.diff(points)).cumsum()

    def pose(lane: Any, s: Any) -> tuple[Any, Any]:
        behind, ahead = (
            np.interp(along[firsts[lane]] + np.clip(s + step, 0, lengths[lane]), along, points)
            for step in (-_STEP, _STEP)
        )
        return (behind + ahead) / 2, np.exp(1j * np.angle(ahead - behind))

    own, other, sides = np.array(links).T[..., None]
    here, direction = pose(own, _SHARES * lengths[own])
    s = shapely.line_locate_point(lines[other], shapely.points(here.real, here.imag))
    there, its_direction = pose(other, s)
    apart = (there - here) / direction
    is_alongside = (s > 0) & (s < lengths[other])
    is_alongside &= np.abs(apart) < half_widths[own] + half_widths[other] + _GAP
    opposed = (is_alongside & ((its_direction / direction).real < 0)).sum(axis=1)
    across = (is_alongside & (-sides * apart.imag > half_widths[own])).sum(axis=1)
    for k in np.flatnonzero(2 * np.maximum(opposed, across) > is_alongside.sum(axis=1)):
        fault = "runs the other way" if opposed[k] >= across[k] else "lies on its other side"
        yield int(own[k, 0]), "left" if sides[k, 0] > 0 else "right", fault
