"""The shapes of trajectories. A point is the complex x + iy."""

import cmath
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.maps.paths import points
from lanewise.scenarios.courses import polyline_course
from lanewise.scenarios.openscenario.document import Node

MOST_POINTS = 200_000
_STEP, _STEP_TURN = 0.25, 0.01  # m and rad, between the points of a curve
_NURBS_STEPS = 32  # for each control point


class Pose(NamedTuple):
    point: complex
    heading: float
    is_heading_given: bool = True


PoseOf = Callable[[Node], Pose]  # of the one position in an element


def course_of(shape: Node, pose_of: PoseOf, has_times: bool) -> Floats:
    """States (n, 5) of a <Shape>'s child. Without a start of its own, it begins at the origin."""
    if shape.tag == "Polyline":
        vertices = shape.all("Vertex")
        poses = [pose_of(each.child("Position")) for each in vertices]
        times = [each.number("time") for each in vertices] if has_times else None
        # A recorded drive may slide or reverse. Elsewhere the sides show the heading.
        is_recorded = has_times and all(each.is_heading_given for each in poses)
        headings = [each.heading for each in poses] if is_recorded else None
        return polyline_course(points([each.point for each in poses]), times, headings)
    if shape.tag == "Nurbs":
        return _nurbs(shape, pose_of, has_times)
    if shape.tag == "Clothoid":
        length, first = shape.number("length"), shape.number("curvature")
        change = shape.number("curvaturePrime", shape.number("curvatureDot", 0))
        course = _clothoid(pose_of(shape.child("Position")), first, first + change * length, length)
        return _timed([course], [shape.number(n) for n in ("startTime", "stopTime") if has_times])
    if shape.tag != "ClothoidSpline":
        raise shape.unplayable()
    segments, parts, end = shape.all("ClothoidSplineSegment"), [], Pose(0, 0)
    for each in segments or [shape.child("ClothoidSplineSegment")]:
        start = pose_of(given) if (given := each.find("PositionStart")) else end
        start = Pose(start.point, start.heading + each.number("hOffset", 0))
        curvatures = each.number("curvatureStart"), each.number("curvatureEnd")
        parts.append(part := _clothoid(start, *curvatures, each.number("length")))
        end = Pose(complex(*part[-1, 1:3]), part[-1, 3])
        _check_count(sum(map(len, parts)))
    if not has_times:
        return np.concatenate(parts)
    return _timed(
        parts, [*(each.number("timeStart") for each in segments), shape.number("timeEnd")]
    )


def pose_along(course: Floats, distance: float) -> Pose:
    """Beyond its ends, a course runs straight on."""
    line = course[:, 1] + 1j * course[:, 2]
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])
    heading = float(np.interp(distance, along, np.unwrap(course[:, 3])))
    beyond = distance - min(max(distance, 0), along[-1])
    return Pose(complex(np.interp(distance, along, line)) + cmath.rect(beyond, heading), heading)


def _clothoid(start: Pose, first: float, last: float, length: float) -> Floats:
    if not length > 0:
        raise InputError(f"a clothoid's length must be above 0, not {length:g}")
    tightest = max(abs(first), abs(last))
    steps = int(max(length / _STEP, length * tightest / _STEP_TURN)) + 1 if tightest else 1
    _check_count(steps)
    s = np.linspace(0, length, 2 * steps + 1)  # the ends of the steps, and their middles
    headings = start.heading + s * (first + s * (last - first) / (2 * length))
    line = start.point + np.append(0, np.cumsum(np.exp(1j * headings[1::2]) * length / steps))
    return np.column_stack([np.zeros(len(line)), points(line), headings[::2], np.zeros(len(line))])


def _timed(parts: Sequence[Floats], times: Sequence[float]) -> Floats:
    """Each part of even steps is driven at an even speed, from its time to the next."""
    for part, start, end in zip(parts, times, times[1:], strict=False):
        if end <= start:
            raise InputError("the times along a path must rise")
        part[:, 0] = np.linspace(start, end, len(part))
        part[:, 4] = np.hypot(*np.diff(part[:, 1:3], axis=0).T).sum() / (end - start)
    return np.concatenate(parts)


def _nurbs(shape: Node, pose_of: PoseOf, has_times: bool) -> Floats:
    controls, order = shape.all("ControlPoint"), shape.integer("order")
    knots = np.array([each.number("value") for each in shape.all("Knot")])
    weights = np.array([each.number("weight", 1) for each in controls])
    if not 2 <= order <= min(len(controls), 16) or len(knots) != len(controls) + order:
        raise InputError(
            "<Nurbs> needs an order from 2 to 16, as many control points or more, and as many "
            "knots as those two together"
        )
    if (np.diff(knots) < 0).any() or knots[order - 1] == knots[-order] or (weights <= 0).any():
        raise InputError("<Nurbs> needs rising knots, and weights above 0")
    _check_count(_NURBS_STEPS * len(controls))
    u = np.linspace(knots[order - 1], knots[-order], _NURBS_STEPS * len(controls))
    last_span = np.searchsorted(knots, knots[-order]) - 1
    spans = np.minimum(np.searchsorted(knots, u, "right") - 1, last_span)
    corners = points([pose_of(each.child("Position")).point for each in controls])
    times = [each.number("time") if has_times else 0 for each in controls]
    rows = np.column_stack([corners, times, np.ones(len(controls))]) * weights[:, None]

    # De Boor's algorithm, for all values of u at once.
    blend = [rows[spans - order + 1 + k] for k in range(order)]
    for level in range(1, order):
        for k in range(order - 1, level - 1, -1):
            low, high = knots[spans - order + 1 + k], knots[spans + 1 + k - level]
            share = ((u - low) / (high - low))[:, None]
            blend[k] = (1 - share) * blend[k - 1] + share * blend[k]
    curve = blend[-1][:, :3] / blend[-1][:, 3:]
    return polyline_course(curve[:, :2], curve[:, 2] if has_times else None)


def _check_count(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"a trajectory may take at most {MOST_POINTS:,} points to draw")
