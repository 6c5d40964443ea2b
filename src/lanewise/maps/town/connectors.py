"""The lanes within junctions."""

import math

import numpy as np

from lanewise.maps.town.axis import Axis, chord_length, ease
from lanewise.maps.town.draft import Draft, DraftLane
from lanewise.maps.town.movements import Movement
from lanewise.maps.town.plan import Arm, UnfitError

STOP_LINE_GAP = 1.0  # m from a stop line to its crosswalk

_TIGHTEST_RADIUS = 5.0  # m
_SWING, _MOST_WIDENING = 26.0, 2.2  # m² and m: a curve is wider by the first over its radius
_WIDENING_LENGTH = 5.0  # m
_STRAIGHT_RADIUS = 400.0  # m; a gentler curve needs no widening


def connect(id: str, movement: Movement) -> DraftLane:
    """A lane that is straight over both aprons, and between them as gently curved as it can be."""
    source, target = movement.source, movement.target
    before, after = source.arriving[movement.source_lane], target.leaving[movement.target_lane]
    start = complex(before.center[-1]) - source.apron * source.direction
    end = complex(after.center[0]) - target.apron * target.direction
    axis = curve_between(start, -source.direction, end, target.direction)
    radius = axis.least_radius
    if radius < _TIGHTEST_RADIUS:
        raise UnfitError("a turn is too tight")
    s, widening = np.array([0, axis.length]), np.zeros(2)
    if radius < _STRAIGHT_RADIUS:
        s = np.linspace(0, axis.length, math.ceil(axis.length / chord_length(radius)) + 1)
        widening = ease(np.minimum(s, axis.length - s), 0, _WIDENING_LENGTH)
        widening *= min(_SWING / radius, _MOST_WIDENING)
    elif axis.bends:
        s, widening = np.linspace(0, axis.length, 4), np.zeros(4)
    center, normals = axis.poses(s)
    width = before.width_at(-1) + (after.width_at(0) - before.width_at(-1)) * s / axis.length
    half = normals * (width + widening) / 2
    before.successors.append(id)
    return DraftLane(
        id,
        np.concatenate([before.left_border[-1:], center + half, after.left_border[:1]]),
        np.concatenate([before.right_border[-1:], center - half, after.right_border[:1]]),
        min(before.speed_limit, after.speed_limit),
        [after.id],
    )


def curve_between(start: complex, heading: complex, end: complex, end_heading: complex) -> Axis:
    """One arc, or two where the line has to shift sideways. The headings are unit vectors."""
    span, turn = (end - start) / heading, end_heading / heading
    reach = abs(span) / 4
    options = [Axis([start, start + reach * heading, end - reach * end_heading, end])]
    if abs(turn.imag) > 0.05:
        after = span.imag / turn.imag  # m from where the two tangents meet to the end
        before = span.real - after * turn.real
        if min(before, after) > 0:
            options.append(Axis([start, start + before * heading, end]))
    return max(options, key=lambda axis: axis.least_radius)


def add_crosswalk(draft: Draft, arm: Arm, light: str | None = None) -> None:
    """Lays it over the arm's apron."""
    arriving, leaving = arm.arriving, arm.leaving
    start = arriving[-1].right_border[-1] if arriving else leaving[0].left_border[0]
    end = leaving[-1].right_border[0] if leaving else arriving[0].left_border[-1]
    inwards = -arm.direction * (STOP_LINE_GAP + arm.crosswalk_width / 2)
    draft.crosswalks.append((start + inwards, end + inwards, arm.crosswalk_width, light))
