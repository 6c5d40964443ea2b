"""Positions, routes and trajectories, as far as they can be known before an episode."""

import cmath
import math
from typing import NamedTuple

from lanewise.common.checks import Floats, InputError
from lanewise.common.native import core
from lanewise.scenarios.openscenario.document import Node
from lanewise.scenarios.openscenario.entities import Entities
from lanewise.scenarios.openscenario.roads import RoadPlace, Roads, place_along
from lanewise.scenarios.openscenario.trajectories import Pose, course_of, pose_along

_FARTHEST = 100_000.0  # m from an entity or from the map's lanes
_IS_RELATIVE = {"relative": True, "absolute": False}
_RELATIVE = ("RelativeObjectPosition", "RelativeWorldPosition")
_ALONG_ROAD = ("RelativeLanePosition", "RelativeRoadPosition")


class Fixed(NamedTuple):
    """A position that does not depend on what happens in the episode."""

    pose: Pose
    place: RoadPlace | None = None


class Trajectory(NamedTuple):
    course: Floats  # states (n, 5), from the origin
    origin: core.Position
    end: Pose | None  # if it is fixed


class Positions:
    def __init__(self, roads: Roads, entities: Entities) -> None:
        self._roads, self._entities = roads, entities
        # By actor, while the initial actions are read. Then these places are exact on any road.
        self.known: dict[int, Fixed] = {}

    def native(self, holder: Node) -> core.Position:
        """The one position in an element."""
        if fixed := self.fixed_or_none(holder):
            return self._on_map(fixed.pose)
        node = holder.child()
        actor, (turn, is_relative) = self._entities.one(node), _orientation(node)
        axes, lanes = core.Axes.ROAD, None
        if node.tag in _RELATIVE:
            axes = core.Axes.ACTOR if node.tag == _RELATIVE[0] else core.Axes.MAP
            shift = node.number("dx", within=_FARTHEST), node.number("dy", within=_FARTHEST)
        else:
            *shift, lanes = _shift_along_road(node)  # type: ignore[assignment]
        base = core.Axes.ROAD if axes == core.Axes.ROAD else core.Axes.ACTOR
        return core.Position(
            actor, axes, *shift, lanes, turn, base if is_relative else core.Axes.MAP
        )

    def fixed(self, holder: Node) -> Fixed:
        if fixed := self.fixed_or_none(holder):
            return fixed
        raise holder.child().unplayable(f"within <{holder.tag}> of a route or trajectory")

    def fixed_or_none(self, holder: Node) -> Fixed | None:
        node, roads = holder.child(), self._roads
        match node.tag:
            case "WorldPosition":
                point = complex(node.number("x"), node.number("y"))
                return Fixed(Pose(point, node.number("h", 0, _FARTHEST), node.has("h")))
            case "RoadPosition":
                place = RoadPlace(node.text("roadId"), node.number("s"), node.number("t"))
                is_turned = node.find("Orientation") is not None
                return self._on_road(node, place, is_turned or roads.runs_forward(place))
            case "LanePosition":
                along = node.integer("laneId"), node.number("s"), node.number("offset", 0)
                place = roads.on_lane(node.text("roadId"), *along)
                return self._on_road(node, place, roads.runs_forward(place))
            case "RoutePosition":
                return self._on_route(node)
            case "TrajectoryPosition":
                shape = node.child("TrajectoryRef/Trajectory/Shape").child()
                course = course_of(shape, lambda each: self.fixed(each).pose, has_times=False)
                point, heading, _ = pose_along(course, node.number("s"))
                beside = point + cmath.rect(node.number("t", 0), heading + math.pi / 2)
                return Fixed(_turned(node, beside, heading))
            case tag if tag in _ALONG_ROAD:
                return self._beside_known(node)
            case tag if tag in _RELATIVE:
                return None
        raise node.unplayable()

    def route(self, route: Node) -> list[str]:
        """The ids of its lanes."""
        waypoints = [self.fixed(each).pose for each in route.all("Waypoint/Position")]
        if len(waypoints) < 2:
            raise InputError("<Route> needs two of <Waypoint>")
        return self._roads.lanes_between([each[:2] for each in waypoints])

    def trajectory(self, trajectory: Node, actor: int, has_times: bool) -> Trajectory:
        if trajectory.flag("closed", False):
            raise trajectory.unplayable("that is closed")
        shape = trajectory.child("Shape").child()
        first = shape.find("Position") or shape.find("*/Position")
        if shape.tag == "ClothoidSpline":
            first = shape.child("ClothoidSplineSegment").find("PositionStart")
        if first and (fixed := self.fixed_or_none(first)):
            start = fixed.pose.point
            course = course_of(shape, lambda each: self._from(start, each), has_times)
            end = Pose(start + complex(*course[-1, 1:3]), course[-1, 3])
            return Trajectory(course, self._on_map(Pose(start, 0)), end)
        if first and shape.tag == "Clothoid":
            course = course_of(shape, lambda _: Pose(0, 0), has_times)
            return Trajectory(course, self.native(first), None)
        # All its points move with one entity, as that stands when the action begins.
        anchor = self._entities.one(first.child()) if first else actor
        course = course_of(
            shape, lambda each: _from_entity(each, self._entities, anchor), has_times
        )
        return Trajectory(course, core.Position(anchor), None)

    def _from(self, origin: complex, holder: Node) -> Pose:
        pose = self.fixed(holder).pose
        if abs(pose.point - origin) > _FARTHEST:
            raise InputError(f"a trajectory must stay within {_FARTHEST:g} m of its start")
        return pose._replace(point=pose.point - origin)

    def _on_map(self, pose: Pose) -> core.Position:
        map, point = self._roads.map, pose.point
        if abs(point - complex(*map.lanes[0].center[0])) > 2 * _FARTHEST:
            raise InputError(f"the point ({point.real:g}, {point.imag:g}) is far from the map")
        return core.Position.on_map(map.native, point.real, point.imag, pose.heading)

    def _on_road(self, node: Node, place: RoadPlace, faces_forward: bool) -> Fixed:
        point, heading = self._roads.pose(place)
        return Fixed(_turned(node, point, heading + math.pi * (not faces_forward)), place)

    def _on_route(self, node: Node) -> Fixed:
        roads, route = self._roads, node.child("RouteRef/Route")
        first = self.fixed(route.child("Waypoint/Position")).place
        stretches = roads.stretches_of(self.route(route), first)
        given = node.child("InRoutePosition").child()
        if given.tag not in ("FromLaneCoordinates", "FromRoadCoordinates") or not stretches:
            raise given.unplayable()
        road, s, sign = place_along(stretches, given.number("pathS"))
        # Left and right are those of the route's first road, as far as the route goes.
        side = sign * int(math.copysign(1, stretches[0].end - stretches[0].start))
        if given.tag == "FromRoadCoordinates":
            return self._on_road(node, RoadPlace(road, s, side * given.number("t")), sign > 0)
        lane = given.integer("laneId")
        if side < 0:  # files number the lane by either road, and mean one that leads on
            is_forward = (lane < 0) == roads.keeps_right(road)
            lane *= 1 if is_forward == (sign > 0) else -1
        place = roads.on_lane(road, lane, s, side * given.number("laneOffset", 0))
        return self._on_road(node, place, sign > 0)

    def _beside_known(self, node: Node) -> Fixed | None:
        roads, known = self._roads, self.known.get(self._entities.one(node))
        if known is None or known.place is None or node.has("dsLane"):
            return None
        (road, s, t, _), (ahead, aside, lanes) = known.place, _shift_along_road(node)
        if not 0 <= s + ahead <= roads.length(road):
            return None
        place = RoadPlace(road, s + ahead, t + aside)
        if lanes is not None:
            own = roads.lane_at(known.place)
            lane = own + lanes  # the centre lane has no width, and is not counted
            lane += int(math.copysign(1, lanes)) if lanes and own * lane <= 0 else 0
            place = roads.on_lane(road, lane, s + ahead, aside)
        faces_forward = math.cos(known.pose.heading - roads.pose(known.place)[1]) >= 0
        return self._on_road(node, place, faces_forward)


def _orientation(node: Node) -> tuple[float, bool]:
    """A heading, and whether it counts from the position's own."""
    if (given := node.find("Orientation")) is None:
        return 0.0, True
    return given.number("h", 0, _FARTHEST), given.choice("type", _IS_RELATIVE, "absolute")


def _turned(node: Node, point: complex, heading: float) -> Pose:
    turn, is_relative = _orientation(node)
    return Pose(point, turn + heading * is_relative, not is_relative)


def _shift_along_road(node: Node) -> tuple[float, float, int | None]:
    """Metres ahead and to the left, and lanes to the left."""
    ahead = node.number("dsLane" if node.has("dsLane") else "ds", within=_FARTHEST)
    if node.tag == "RelativeRoadPosition":
        return ahead, node.number("dt", within=_FARTHEST), None
    return ahead, node.number("offset", 0, _FARTHEST), round(node.number("dLane", within=100))


def _from_entity(holder: Node, entities: Entities, actor: int) -> Pose:
    node = holder.child()
    if node.tag != "RelativeObjectPosition" or entities.one(node) != actor:
        raise node.unplayable("in a trajectory that starts where an entity is")
    turn, is_relative = _orientation(node)
    if not is_relative:
        raise node.unplayable("with an absolute heading in a trajectory")
    point = complex(node.number("dx", within=_FARTHEST), node.number("dy", within=_FARTHEST))
    return Pose(point, turn, is_heading_given=False)
