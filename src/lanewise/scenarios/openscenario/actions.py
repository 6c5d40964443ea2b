"""OpenSCENARIO's actions, as elements of a script."""

import math
from collections.abc import Callable
from typing import Any

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.scenarios.openscenario.document import Node
from lanewise.scenarios.openscenario.entities import Entities
from lanewise.scenarios.openscenario.positions import Positions
from lanewise.scenarios.openscenario.roads import Roads
from lanewise.scenarios.openscenario.trajectories import Pose
from lanewise.scenarios.openscenario.variables import Variables
from lanewise.scenarios.storyboard import EGO, NOBODY, Element, one_after_another

FASTEST = 150.0  # m/s
_FARTHEST = 100_000.0  # m

_WRAPPERS = {
    *("PrivateAction", "GlobalAction", "LongitudinalAction", "LateralAction", "RoutingAction"),
    *("InfrastructureAction", "TrafficSignalAction", "TrafficAction", "TrailerAction"),
}
_WITHOUT_MOTION = {"EnvironmentAction", "AppearanceAction", "SetMonitorAction"}
_SHAPES = {name.lower(): shape for name, shape in core.Shape.__members__.items()}
_MEASURES = {name: getattr(core.Measure, name.upper()) for name in ("time", "distance", "rate")}
_TIMINGS = {"absolute": core.Timing.ABSOLUTE, "relative": core.Timing.RELATIVE}
_SIDES = {"any": 0, "leadingReferencedEntity": 1, "trailingReferencedEntity": -1}


class Actions:
    """Each method that is named after an action gives the core's, an element, or None."""

    def __init__(
        self, roads: Roads, entities: Entities, positions: Positions, variables: Variables
    ) -> None:
        self._roads, self._entities, self._positions = roads, entities, positions
        self._variables = variables
        self._has_controller = [each.has_controller for each in entities.all]
        # What the file means the ego to do, which a behavior has to be told in other ways.
        self.ego_speed = 0.0  # m/s, the highest
        self.ego_destination: str | None = None  # a lane

    def element(self, node: Node, actors: list[int]) -> Element:
        """For a <PrivateAction>, a <GlobalAction> or the like."""
        while node.tag in _WRAPPERS:
            node = node.child()
        if node.tag in _WITHOUT_MOTION:
            return Element()
        if node.tag in ("VariableAction", "ParameterAction"):
            return Element(action=self._set_variable(node))
        if node.tag == "EntityAction":
            node, actors = node.child(), self._entities.several([node])
        if node.tag not in _READERS:
            raise node.unplayable()
        if not actors:
            raise InputError(f"<{node.tag}> has no actor")
        made = [(_READERS[node.tag](self, node, actor), actor) for actor in actors]
        return Element(
            [
                action if isinstance(action, Element) else Element(action=action, actor=actor)
                for action, actor in made
                if action is not None
            ]
        )

    def speed(self, node: Node, actor: int) -> Any:
        target = node.child("SpeedActionTarget").child()
        transition = _transition(node.child("SpeedActionDynamics"))
        if target.tag == "AbsoluteTargetSpeed":
            speed = self._absolute_speed(target, "value", actor)
        else:
            speed = _relative_speed(target, self._entities.one(target))
        limits = self._entities.all[actor].limits
        return core.ChangeSpeed(speed, transition, target.flag("continuous", False), *limits)

    def speed_profile(self, node: Node, actor: int) -> Element:
        steps = []
        for entry in node.all("SpeedProfileEntry"):
            speed = self._absolute_speed(entry, "speed", actor)
            if node.has("entityRef"):
                speed = core.Speed(entry.number("speed", within=FASTEST), self._entities.one(node))
            evenly = core.Transition(core.Shape.LINEAR, core.Measure.TIME, entry.number("time"))
            steps.append(Element(action=core.ChangeSpeed(speed, evenly), actor=actor))
        return one_after_another(steps)

    def keep_gap(self, node: Node, _actor: int) -> Any:
        if node.has("distance") == node.has("timeGap"):
            raise InputError(f"<{node.tag}> needs either distance or timeGap")
        limits = node.find("DynamicConstraints")
        names = ("maxAcceleration", "maxDeceleration", "maxSpeed")
        acceleration, braking, top_speed = (
            abs(limits.number(name, math.inf)) if limits else math.inf for name in names
        )
        return core.KeepGap(
            self._entities.one(node),
            node.number("distance", 0, _FARTHEST),
            node.number("timeGap", 0, 1000),
            node.flag("freespace"),
            node.choice("displacement", _SIDES, "any"),
            acceleration,
            braking,
            top_speed,
            node.flag("continuous"),
        )

    def synchronise(self, node: Node, _actor: int) -> Any:
        master = self._entities.one(node, "masterEntityRef")
        speed, steady = None, None
        if final := node.find("FinalSpeed/*"):
            is_absolute = final.tag == "AbsoluteSpeed"
            value = final.number("value", within=FASTEST)
            speed = core.Speed(value) if is_absolute else _relative_speed(final, master)
            steady = final.find("*")
        return core.Synchronise(
            master,
            self._positions.native(node.child("TargetPosition")),
            self._positions.native(node.child("TargetPositionMaster")),
            speed,
            steady.number("distance", 0) if steady else 0,
            steady.number("time", 0) if steady else 0,
            node.number("targetTolerance", 0),
            node.number("targetToleranceMaster", 0),
        )

    def change_lane(self, node: Node, _actor: int) -> Any:
        target = node.child("LaneChangeTarget").child()
        transition = _transition(node.child("LaneChangeActionDynamics"))
        offset = node.number("targetLaneOffset", 0, 1000)
        if target.tag == "RelativeTargetLane":
            shift, other = round(target.number("value", within=100)), self._entities.one(target)
            return core.MoveSideways(transition, lane_of=other, shift=shift, offset=offset)
        if not (lanes := self._roads.lanes_numbered(target.integer("value"))):
            raise target.unplayable(f"for lane {target.text('value')}, which is not for cars,")
        return core.MoveSideways(transition, lanes=lanes, offset=offset)

    def change_offset(self, node: Node, _actor: int) -> Any:
        target, dynamics = (
            node.child("LaneOffsetTarget").child(),
            node.child("LaneOffsetActionDynamics"),
        )
        most = dynamics.number("maxLateralAcc", math.inf)
        shape = dynamics.choice("dynamicsShape", _SHAPES)
        other = self._entities.one(target) if target.has("entityRef") else NOBODY
        return core.MoveSideways(
            core.Transition(shape, core.Measure.ACCELERATION, most),
            lane_of=other,
            offset=target.number("value", within=1000),
            offset_of=other,
            is_continuous=node.flag("continuous"),
        )

    def teleport(self, node: Node, _actor: int) -> Any:
        return core.Teleport(self._positions.native(node.child("Position")))

    def delete(self, node: Node, actor: int) -> Any:
        if actor == EGO:
            raise node.unplayable("for the ego")
        return core.Remove()

    def assign_route(self, node: Node, actor: int) -> Any:
        lanes = self._positions.route(node.child("Route"))
        return core.TakeRoute(self._roads.goal_of(self._heading_for(lanes[-1], actor), lanes))

    def acquire_position(self, node: Node, actor: int) -> Any:
        lane = self._lane_at(self._positions.fixed(node.child("Position")).pose)
        return core.TakeRoute(self._roads.goal_of(self._heading_for(lane, actor)))

    def follow_trajectory(self, node: Node, actor: int) -> Any:
        given = node.find("TrajectoryRef/Trajectory") or node.child("Trajectory")
        timing = node.find("TimeReference/Timing")
        course, origin, end = self._positions.trajectory(given, actor, timing is not None)
        if end:
            self._heading_for(self._lane_at(end), actor)
        clock = core.Timing.NONE
        if timing:
            clock, scale = timing.choice("domainAbsoluteRelative", _TIMINGS), timing.number("scale")
            if not scale > 0:
                raise InputError(f"<Timing> scale must be above 0, not {scale:g}")
            course[:, 0] = course[:, 0] * scale + timing.number("offset")
            if (fastest := course[:, 4].max() / scale) > FASTEST:
                raise InputError(f"its times ask for {fastest:g} m/s, and {FASTEST:g} is the most")
            course[:, 4] /= scale
            self.ego_speed = max(self.ego_speed, fastest * (actor == EGO))
        return core.FollowCourse(course, origin, node.number("initialDistanceOffset", 0), clock)

    def controller(self, node: Node, actor: int) -> None:
        """A controller is the simulator's own code. The ego's place is a behavior's to take."""
        for each in list(node) if node.tag == "ControllerAction" else [node]:
            if each.tag == "OverrideControllerValueAction":
                if any(part.flag("active") for part in each):
                    raise each.unplayable()
                continue
            self._has_controller[actor] |= each.tag == "AssignControllerAction"
            domains = ("lateral", "longitudinal", "activateLateral", "activateLongitudinal")
            is_active = any(each.flag(name, False) for name in domains)
            if is_active and self._has_controller[actor] and actor != EGO:
                raise each.unplayable(f"for {self._entities.all[actor].name}, who is not the ego,")

    def visibility(self, node: Node, _actor: int) -> None:
        if not (node.flag("traffic") and node.flag("sensors")):
            raise node.unplayable("that hides an entity")

    def _absolute_speed(self, node: Node, name: str, actor: int) -> core.Speed:
        speed = node.number(name, within=FASTEST)
        self.ego_speed = max(self.ego_speed, speed * (actor == EGO))
        return core.Speed(speed)

    def _heading_for(self, lane: str, actor: int) -> str:
        if actor == EGO:
            self.ego_destination = lane
        return lane

    def _lane_at(self, pose: Pose) -> str:
        return self._roads.map.project(pose.point.real, pose.point.imag, pose.heading).lane.id

    def _set_variable(self, node: Node) -> Any:
        index, change = self._variables.index_of(node), node.child()
        if change.tag == "SetAction":
            return core.SetVariable(index, self._variables.number_for(change.text("value")))
        rule = change.child("Rule").child()
        value = rule.number("value")
        return core.SetVariable(index, *((value, 1) if rule.tag == "AddValue" else (0, value)))


_READERS: dict[str, Callable[[Actions, Node, int], Any]] = {
    "SpeedAction": Actions.speed,
    "SpeedProfileAction": Actions.speed_profile,
    "LongitudinalDistanceAction": Actions.keep_gap,
    "SynchronizeAction": Actions.synchronise,
    "LaneChangeAction": Actions.change_lane,
    "LaneOffsetAction": Actions.change_offset,
    "TeleportAction": Actions.teleport,
    "AddEntityAction": Actions.teleport,
    "DeleteEntityAction": Actions.delete,
    "AssignRouteAction": Actions.assign_route,
    "AcquirePositionAction": Actions.acquire_position,
    "FollowTrajectoryAction": Actions.follow_trajectory,
    "ControllerAction": Actions.controller,
    "ActivateControllerAction": Actions.controller,
    "VisibilityAction": Actions.visibility,
}


def _transition(node: Node) -> core.Transition:
    shape = node.choice("dynamicsShape", _SHAPES)
    if shape == core.Shape.STEP:
        return core.Transition(shape, core.Measure.TIME, 0)
    # Files give a rate of braking with either sign.
    return core.Transition(
        shape, node.choice("dynamicsDimension", _MEASURES), abs(node.number("value"))
    )


def _relative_speed(node: Node, other: int) -> core.Speed:
    value = node.number("value", within=FASTEST)
    is_factor = node.choice("speedTargetValueType", {"delta": False, "factor": True})
    return core.Speed(0, other, value) if is_factor else core.Speed(value, other)
