"""The lanes within junctions."""

import math

import numpy as np

from lanewise.maps.town.axis import Axis, chord_length, ease
from lanewise.maps.town.draft import Draft, DraftLane
from lanewise.maps.town.movements import Movement
from lanewise.maps.town.plan import Arm, UnfitError

STOP_LINE_GAP = 1.0  # m from a stop line to its crosswalk

_TIGHTEST_RADIUS = 4.6  # m
_SWING, _MOST_WIDENING = 26.0, 2.2  # m² and m: a curve is wider by the first over its radius
_CRAMPED_WIDENING = 0.3  # m at most, in a cramped town
_WIDENING_LENGTH = 3.0  # m
_APRON_NARROWING = 0.3  # m of width for each metre, at most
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
        most = min(_SWING / radius, _CRAMPED_WIDENING if source.road.is_cramped else _MOST_WIDENING)
        # A long vehicle is not yet straight when the curve ends.
        last = min(most, _APRON_NARROWING * target.apron)
        widening = last + (most - last) * ease(s, axis.length, axis.length - _WIDENING_LENGTH)
        widening *= ease(s, 0, _WIDENING_LENGTH)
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
    """Lays it over the arm's apron, which is the first or last segment of the junction's lanes."""
    leaving = {lane.id for lane in arm.leaving}
    entered = {id for lane in arm.arriving for id in lane.successors}
    share = (STOP_LINE_GAP + arm.crosswalk_width / 2) / arm.apron
    points = [
        complex(border[mouth] + share * (border[inner] - border[mouth]))
        for lane in draft.lanes
        if lane.id in entered or not leaving.isdisjoint(lane.successors)
        for mouth, inner in [(0, 1) if lane.id in entered else (-1, -2)]
        for border in (lane.left_border, lane.right_border)
    ]
    points.sort(key=lambda point: (point / arm.direction).imag)
    draft.crosswalks.append((points[0], points[-1], arm.crosswalk_width, light))
