"""The obstacles and planning problems of a CommonRoad file, versions 2018b and 2020a."""

import cmath
import functools
import math
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats, InputError, duration_in_seconds
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import Omissions, naming, reading
from lanewise.fileio.xml import child, child_number, integer, number, parse_xml
from lanewise.maps.commonroad import by_id, is_static, read_lanelets, read_points, references
from lanewise.maps.map import Map
from lanewise.recordings.codec import RECORDING_CODEC
from lanewise.recordings.motion import complete_states
from lanewise.recordings.recording import (
    Interval,
    PlanningProblem,
    RecordedVehicle,
    Recording,
    Target,
)
from lanewise.world.kinds import Kind, kind_of_size

_MOTOR_VEHICLES: Mapping[str, Kind] = {
    "car": "car",
    "taxi": "car",
    "priorityVehicle": "car",
    "parkedVehicle": "car",
    "truck": "lorry",
    "bus": "bus",
    "motorcycle": "motorcycle",
}
_KINDS: Mapping[str, Kind] = {**_MOTOR_VEHICLES, "bicycle": "bicycle", "pedestrian": "pedestrian"}
_LARGEST_OBSTACLE = 1000.0  # m

Lanelets = Mapping[str, Element]


class _Box(NamedTuple):
    """Relative to the state of its obstacle."""

    length: float
    width: float
    center: complex
    turn: float = 0.0


def read_commonroad(path: PathLike) -> Recording:
    """The file's map, obstacles and planning problems, with one warning of all that is ignored."""
    with reading(path) as omissions:
        read = functools.partial(_read_recording, path, omissions)
        return read_cached(path, ("CommonRoad",), read, RECORDING_CODEC, omissions)


def _read_recording(path: PathLike, omissions: Omissions) -> Recording:
    root = parse_xml(path)
    if root.tag != "commonRoad":
        raise InputError(f"the root element is <{root.tag}>, not <commonRoad>")
    dt = duration_in_seconds("<commonRoad> timeStepSize", number(root, "timeStepSize"))
    map = read_lanelets(root, omissions)
    lanelets = by_id(root, "lanelet")

    vehicles = []
    for id, element in by_id(root, "obstacle", "staticObstacle", "dynamicObstacle").items():
        with naming(f"obstacle {id}"):
            if _is_replayable(element, omissions):
                vehicles.append(_read_obstacle(element, dt, lanelets))
    for tag in ("phantomObstacle", "environmentObstacle"):
        if root.find(tag) is not None:
            omissions.add(f"<{tag}> elements")

    problems = []
    for id, element in by_id(root, "planningProblem").items():
        with naming(f"planning problem {id}"):
            problems.append(_read_problem(element, dt, lanelets, map))
    return Recording(map, dt, tuple(vehicles), tuple(problems))


def _is_replayable(obstacle: Element, omissions: Omissions) -> bool:
    if obstacle.findtext("type", "").strip() == "roadBoundary":  # its box would cover the road
        omissions.add("road boundary obstacles", obstacle.attrib["id"])
    elif any(obstacle.find(tag) is not None for tag in ("occupancySet", "probabilityDistribution")):
        omissions.add("obstacles without a single trajectory", obstacle.attrib["id"])
    else:
        return True
    return False


def _read_obstacle(element: Element, dt: float, lanelets: Lanelets) -> RecordedVehicle:
    stands = is_static(element)
    trajectory = [] if stands else element.findall("trajectory/state")
    states = _read_states([child(element, "initialState"), *trajectory], dt, lanelets)
    box = _read_box(child(element, "shape"), may_turn=stands)
    if not 0 < min(box[:2]) <= max(box[:2]) <= _LARGEST_OBSTACLE:
        raise InputError(f"<shape> must have an area and be at most {_LARGEST_OBSTACLE:g} m long")
    shifts = box.center * np.exp(1j * states[:, 3])
    states[:, 1:4] += np.column_stack([shifts.real, shifts.imag, np.full(len(states), box.turn)])
    if stands:
        states[:, 4] = 0
    type = element.findtext("type", "").strip()
    is_unnamed = type in ("", "unknown") and not stands
    kind = kind_of_size(box.length, box.width) if is_unnamed else _KINDS.get(type, "object")
    return RecordedVehicle(
        integer(element, "id"), box.length, box.width, states, kind, type in _MOTOR_VEHICLES, stands
    )


def _read_box(shape: Element, may_turn: bool) -> _Box:
    """The box around a shape. That of a moving obstacle must point the way it heads."""
    if len(shape) == 1 and shape[0].tag == "rectangle":
        box = _read_rectangle(shape[0])
        if may_turn or box.turn == 0:
            return box
    region = _read_region(shape)
    turn = 0.0
    if may_turn and region.area > 0 and shape.find("circle") is None:
        corners = shapely.get_coordinates(shapely.oriented_envelope(region)) @ [1, 1j]
        turn = math.remainder(cmath.phase(max(np.diff(corners), key=abs)), math.pi)
    rear, right, front, left = affinity.rotate(region, -turn, (0, 0), use_radians=True).bounds
    center = complex(rear + front, right + left) / 2 * cmath.rect(1, turn)
    return _Box(front - rear, left - right, center, turn)


def _read_problem(element: Element, dt: float, lanelets: Lanelets, map: Map) -> PlanningProblem:
    start = _read_states([child(element, "initialState")], dt, lanelets)[0]
    child(element, "goalState")
    targets = [_read_target(each, dt, lanelets, map) for each in element.findall("goalState")]
    return PlanningProblem(integer(element, "id"), start, tuple(targets))


def _read_target(goal: Element, dt: float, lanelets: Lanelets, map: Map) -> Target:
    first, last = _interval(child(goal, "time"))
    speed, heading = (
        None if each is None else _interval(each)
        for each in (goal.find("velocity"), goal.find("orientation"))
    )
    target = Target((first * dt, last * dt), speed=speed, heading=heading)
    position = goal.find("position")
    if position is None:
        return target
    lanes = tuple(references(position, "lanelet", lanelets))
    if len(lanes) == len(position) > 0 and {lane.id for lane in map.lanes}.issuperset(lanes):
        return target._replace(lanes=lanes)
    return target._replace(area=_read_region(position, lanelets))


def _read_states(elements: list[Element], dt: float, lanelets: Lanelets) -> Floats:
    rows = np.array(sorted(_read_state(each, lanelets) for each in elements))
    repeats = np.flatnonzero(np.diff(rows[:, 0]) == 0)
    if len(repeats):
        raise InputError(f"two states have the <time> {rows[repeats[0], 0]:g}")
    rows[:, 0] *= dt
    headings, along, across = rows[:, 3:].T
    speeds = np.hypot(along, np.nan_to_num(across))
    # Without an orientation, the two velocities are a point mass's, along x and y.
    return complete_states(rows[:, :3], headings, speeds, rows[:, 4:])


def _read_state(state: Element, lanelets: Lanelets) -> tuple[float, ...]:
    """Time step, x, y, orientation, velocity and velocityY; NaN for those that are missing."""
    position = child(state, "position")
    point = position.find("point")
    if point is not None:
        x, y = child_number(point, "x"), child_number(point, "y")
    else:
        x, y = shapely.get_coordinates(_read_region(position, lanelets).centroid)[0]
    heading = _middle(state.find("orientation"))
    along, across = _middle(state.find("velocity")), _middle(state.find("velocityY"))
    return _middle(child(state, "time")), x, y, heading, along, across


def _middle(interval: Element | None) -> float:
    return math.nan if interval is None else sum(_interval(interval)) / 2


def _interval(element: Element) -> Interval:
    if element.find("exact") is not None:
        return (child_number(element, "exact"),) * 2
    start, end = child_number(element, "intervalStart"), child_number(element, "intervalEnd")
    if start > end:
        raise InputError(f"the interval of <{element.tag}> ends before it starts")
    return start, end


def _read_region(element: Element, lanelets: Lanelets | None = None) -> BaseGeometry:
    """The union of the shapes and lanelets that are the element's children."""
    parts = [_read_shape(each) for each in element if each.tag != "lanelet"]
    for id in references(element, "lanelet", lanelets or {}):
        left, right = (
            read_points(child((lanelets or {})[id], tag), 2) for tag in ("leftBound", "rightBound")
        )
        parts.append(shapely.Polygon(np.concatenate([right, left[::-1]])[:, :2]))
    if not parts:
        raise InputError(f"<{element.tag}> is empty")
    return shapely.union_all(shapely.make_valid(parts))


def _read_shape(element: Element) -> BaseGeometry:
    match element.tag:
        case "rectangle":
            length, width, center, turn = _read_rectangle(element)
            outline = shapely.box(-length / 2, -width / 2, length / 2, width / 2)
            turned = affinity.rotate(outline, turn, (0, 0), use_radians=True)
            return affinity.translate(turned, center.real, center.imag)
        case "circle":
            center = _read_center(element)
            return shapely.Point(center.real, center.imag).buffer(_size(element, "radius"))
        case "polygon":
            return shapely.Polygon(read_points(element, 3)[:, :2])
        case "shapeGroup" if element.find("shapeGroup") is None:
            return _read_region(element)
        case "shapeGroup":
            raise InputError("a <shapeGroup> cannot hold another")
    raise InputError(f"<{element.tag}> is not a <rectangle>, <circle> or <polygon>")


def _read_rectangle(element: Element) -> _Box:
    length, width = _size(element, "length"), _size(element, "width")
    return _Box(length, width, _read_center(element), child_number(element, "orientation", "0"))


def _read_center(shape: Element) -> complex:
    center = shape.find("center")
    return 0j if center is None else complex(child_number(center, "x"), child_number(center, "y"))


def _size(shape: Element, tag: str) -> float:
    size = child_number(shape, tag)
    if size <= 0:
        raise InputError(f"<{tag}> of <{shape.tag}> must be above 0, not {size:g}")
    return size
