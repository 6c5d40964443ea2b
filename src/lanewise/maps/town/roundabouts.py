"""Roundabouts of one lane, whose ways in and out touch the ring."""

import cmath
import itertools
import math
from random import Random

import numpy as np

from lanewise.maps.signals import StopLine
from lanewise.maps.town.axis import chord_length, ease
from lanewise.maps.town.connectors import add_crosswalk, curve_between
from lanewise.maps.town.draft import Draft, DraftLane
from lanewise.maps.town.plan import Arm, Junction, UnfitError

_SHORTEST_ARC = 4.0  # m of ring between one arm's way in and the next one's way out
_LARGEST_RADIUS = 28.0  # m
_SPEED_LIMIT = 30 / 3.6  # m/s, where the ring's radius is below the next
_FAST_RADIUS = 20.0  # m
_YIELD_GAP = 1.2  # m from the ring's outer edge to the middle of a yield line


def size_ring(draw: Random, junction: Junction) -> None:
    """Draws the radii. Arms that lie close together need a larger ring."""
    takes_lorries = sum(arm.road.takes_lorries for arm in junction.arms) > 1
    slip = draw.uniform(14, 17) if takes_lorries else draw.uniform(8, 10.5)
    radius = draw.uniform(14, 22) if takes_lorries else draw.uniform(9, 16)
    offset = 2.3 + max(arm.road.median for arm in junction.arms) / 2
    angle = min(angle for *_, angle in junction.corners)
    while 2 * _spread(radius, slip, offset) + _SHORTEST_ARC / radius > angle:
        radius += 1
        if radius > _LARGEST_RADIUS:
            raise UnfitError("a roundabout's arms are too close together")
    junction.ring_radius, junction.kerb_radii = radius, [slip] * len(junction.arms)


def ring_reach(junction: Junction) -> float:
    """The metres from the centre to where the ways in begin to curve, at most."""
    radius, slip = junction.ring_radius, junction.kerb_radii[0]
    return (radius + slip) * math.cos(_spread(radius, slip, 0))


def build_roundabout(draft: Draft, junction: Junction) -> None:
    radius = junction.ring_radius
    width = 3.9 + (36 if junction.kerb_radii[0] > 12 else 12) / radius
    limit = min(arm.road.speed_limit for arm in junction.arms)
    limit = limit if radius > _FAST_RADIUS else _SPEED_LIMIT
    # Where each way out and in touches the ring, counter-clockwise.
    touches: list[tuple[float, DraftLane, bool]] = []
    for arm, is_entry in itertools.product(junction.arms, (False, True)):
        if arm.arriving if is_entry else arm.leaving:
            angle, lane = _slip(junction, arm, is_entry, width, limit)
            touches.append((angle, lane, is_entry))
            draft.lanes.append(lane)
    for arm in junction.arms:
        if arm.crosswalk_width:
            add_crosswalk(draft, arm)

    ids = [f"{junction.id}/ring{number}" for number in range(len(touches))]
    for index, (start, lane, is_entry) in enumerate(touches):
        following = (index + 1) % len(touches)
        end, next_lane, is_next_entry = touches[following]
        turn = (end - start) % math.tau
        count = math.ceil(turn * radius / chord_length(radius)) + 2
        spokes = np.exp(1j * np.linspace(start, start + turn, count))
        inner, outer = (junction.centre + (radius + side * width / 2) * spokes for side in (-1, 1))
        successors = [ids[following]] if is_next_entry else [ids[following], next_lane.id]
        draft.lanes.append(DraftLane(ids[index], inner, outer, limit, successors, priority=1))
        if is_entry:
            lane.successors.append(ids[index])
            outside = np.abs(lane.center - junction.centre) - radius - width / 2
            s = np.interp(-_YIELD_GAP, -outside, lane.distances)
            draft.stop_lines.append(StopLine(lane.id, float(s), "yield"))


def _spread(radius: float, slip: float, offset: float) -> float:
    """The radians between an arm and where a lane `offset` metres beside it touches the ring."""
    return math.asin((offset + slip) / (radius + slip))


def _slip(
    junction: Junction, arm: Arm, is_entry: bool, ring_width: float, limit: float
) -> tuple[float, DraftLane]:
    """An arm's way in or out, and the angle at which it touches the ring.

    Both are laid from the street to the ring, and the way out is then turned round.
    """
    street_lane, at, side = (arm.arriving[0], -1, 1) if is_entry else (arm.leaving[0], 0, -1)
    mouth = complex(street_lane.center[at])
    offset = side * ((mouth - junction.centre) / arm.direction).imag
    spread = _spread(junction.ring_radius, junction.kerb_radii[0], offset)
    angle = cmath.phase(arm.direction) + side * spread
    start, spoke = mouth - arm.apron * arm.direction, cmath.rect(1, angle)
    end = junction.centre + junction.ring_radius * spoke
    axis = curve_between(start, -arm.direction, end, side * 1j * spoke)
    s = np.linspace(0, axis.length, math.ceil(axis.length / chord_length(axis.least_radius)) + 1)
    center, normals = axis.poses(s)
    width = street_lane.width_at(at)
    half = side * normals * (width + (ring_width - width) * ease(s, 0, axis.length / 2)) / 2
    left = np.append(street_lane.left_border[at], center + half)[::side]
    right = np.append(street_lane.right_border[at], center - half)[::side]
    id = f"{junction.id}/{'in' if is_entry else 'out'}{junction.arms.index(arm)}"
    if is_entry:
        street_lane.successors.append(id)
    return angle, DraftLane(id, left, right, limit, [] if is_entry else [street_lane.id])
