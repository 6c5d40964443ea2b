"""The obstacles and planning problems of a CommonRoad file, versions 2018b and 2020a."""

import functools
import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError, duration_in_seconds
from lanewise.fileio.cached_reading import read_cached
from lanewise.fileio.files import PathLike
from lanewise.fileio.foreign import refuse_foreign_root
from lanewise.fileio.reading import Omissions, reading
from lanewise.fileio.xml import attribute, by_id, child, child_number, integer, number, parse_xml
from lanewise.maps.commonroad import is_static, read_lanelets
from lanewise.maps.commonroad_elements import references
from lanewise.maps.map import Map
from lanewise.recordings.codec import RECORDING_CODEC
from lanewise.recordings.commonroad_shapes import SEMI_TRAILER, read_box, read_region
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


def read_commonroad(path: PathLike, *, signals: bool = True) -> Recording:
    """The file's map, obstacles and planning problems, with one warning of all that is ignored."""
    with reading(path) as omissions:
        read = functools.partial(_read_recording, path, omissions, signals)
        return read_cached(path, ("CommonRoad", signals), read, RECORDING_CODEC, omissions)


def _read_recording(path: PathLike, omissions: Omissions, signals: bool) -> Recording:
    root = parse_xml(path)
    if root.tag != "commonRoad":
        refuse_foreign_root(root.tag)
        raise InputError(f"the root element is <{root.tag}>, not <commonRoad>")
    dt = duration_in_seconds("<commonRoad> timeStepSize", number(root, "timeStepSize"))
    map = read_lanelets(root, omissions, signals)
    lanelets = by_id(root, omissions, "lanelet")

    obstacles = by_id(root, omissions, "obstacle", "staticObstacle", "dynamicObstacle")
    obstacles = {id: each for id, each in obstacles.items() if _is_replayable(each, omissions)}
    vehicles = []
    for id, element in obstacles.items():
        with omissions.skipping("obstacles", f"obstacle {id}"):
            vehicles.append(_read_obstacle(element, dt, lanelets, omissions))
    for tag in ("phantomObstacle", "environmentObstacle"):
        if root.find(tag) is not None:
            omissions.add(f"<{tag}> elements")

    problems = []
    for id, element in (posed := by_id(root, omissions, "planningProblem")).items():
        with omissions.skipping("planning problems", f"planning problem {id}"):
            problems.append(_read_problem(element, dt, lanelets, map, omissions))
    # Without all of either, the file would pose another task than it is meant to.
    if obstacles and not vehicles:
        raise InputError("the file has no obstacle to replay")
    if posed and not problems:
        raise InputError("the file has no planning problem to solve")
    title = f"{root.get('benchmarkID', '').strip()}:{attribute(root, 'commonRoadVersion')}"
    return Recording(map, dt, tuple(vehicles), tuple(problems), title)


def _is_replayable(obstacle: Element, omissions: Omissions) -> bool:
    if obstacle.findtext("type", "").strip() == "roadBoundary":  # its box would cover the road
        omissions.add("road boundary obstacles", obstacle.attrib["id"])
    elif any(obstacle.find(tag) is not None for tag in ("occupancySet", "probabilityDistribution")):
        omissions.add("obstacles without a single trajectory", obstacle.attrib["id"])
    else:
        return True
    return False


def _read_obstacle(
    element: Element, dt: float, lanelets: Lanelets, omissions: Omissions
) -> RecordedVehicle:
    stands = is_static(element)
    states = _read_states(element, dt, lanelets, omissions)
    box = read_box(shape := child(element, "shape"), may_turn=stands)
    if shape.find(SEMI_TRAILER) is not None and any(map(_middle, element.iter("hitchAngle"))):
        omissions.add("the angles of trailers", element.attrib["id"])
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


def _read_problem(
    element: Element, dt: float, lanelets: Lanelets, map: Map, omissions: Omissions
) -> PlanningProblem:
    start = _read_states(element, dt, lanelets, omissions)[0]
    child(element, "goalState")
    goals = element.findall("goalState")
    targets = [_read_target(each, dt, lanelets, map, omissions) for each in goals]
    return PlanningProblem(integer(element, "id"), start, tuple(targets))


def _read_target(
    goal: Element, dt: float, lanelets: Lanelets, map: Map, omissions: Omissions
) -> Target:
    first, last = _interval(child(goal, "time"))
    speed, heading = (
        None if each is None else _interval(each)
        for each in (goal.find("velocity"), goal.find("orientation"))
    )
    target = Target((first * dt, last * dt), speed=speed, heading=heading)
    position = goal.find("position")
    if position is None:
        return target
    lanes = tuple(references(position, "lanelet", lanelets, omissions))
    has_shapes = any(each.tag != "lanelet" for each in position)
    if lanes and not has_shapes and {lane.id for lane in map.lanes}.issuperset(lanes):
        return target._replace(lanes=lanes)
    return target._replace(area=read_region(position, (lanelets[id] for id in lanes)))


def _read_states(owner: Element, dt: float, lanelets: Lanelets, omissions: Omissions) -> Floats:
    """(n, 5): the initial state of an obstacle or a problem, and those of its trajectory."""
    place = f"{owner.tag} {owner.get('id')}"
    states = [_read_state(child(owner, "initialState"), lanelets, omissions)]
    for each in [] if is_static(owner) else owner.findall("trajectory/state"):
        with omissions.skipping("states", place):
            states.append(_read_state(each, lanelets, omissions))
    all_rows = np.array(states)
    _, firsts, own = np.unique(all_rows[:, 0], return_index=True, return_inverse=True)
    rows = all_rows[firsts]
    for step in all_rows[(all_rows[:, 1:3] != rows[own, 1:3]).any(axis=1), 0]:
        omissions.add("states that repeat a time", f"{place} at step {step:g}")
    rows[:, 0] *= dt
    headings, along, across = rows[:, 3:].T
    speeds = np.hypot(along, np.nan_to_num(across))
    # Without an orientation, the two velocities are a point mass's, along x and y.
    return complete_states(rows[:, :3], headings, speeds, rows[:, 4:])


def _read_state(state: Element, lanelets: Lanelets, omissions: Omissions) -> tuple[float, ...]:
    """Time step, x, y, orientation, velocity and velocityY; NaN for those that are missing."""
    position = child(state, "position")
    point = position.find("point")
    if point is not None:
        x, y = child_number(point, "x"), child_number(point, "y")
    else:
        named = (lanelets[id] for id in references(position, "lanelet", lanelets, omissions))
        x, y = shapely.get_coordinates(read_region(position, named).centroid)[0]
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
