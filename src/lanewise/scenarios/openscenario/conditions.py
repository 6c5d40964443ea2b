"""OpenSCENARIO's triggers and conditions."""

from collections.abc import Callable
from typing import Any

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.scenarios.openscenario.document import RULES, Node
from lanewise.scenarios.openscenario.entities import Entities
from lanewise.scenarios.openscenario.positions import Positions
from lanewise.scenarios.openscenario.variables import Variables
from lanewise.scenarios.storyboard import NOBODY, Condition, Element, Trigger, state_of

Find = Callable[[str, str], Element]  # by the type and the name of a storyboard's element

_RULES = dict(zip(RULES, core.Rule.__members__.values(), strict=True))
_EDGES = dict(
    zip(
        ("none", "rising", "falling", "risingOrFalling"),
        core.Edge.__members__.values(),
        strict=True,
    )
)
_STATES: dict[str, core.Phase | core.Change] = {
    **{f"{name.lower()}State": each for name, each in core.Phase.__members__.items()},
    **{f"{name.lower()}Transition": each for name, each in core.Change.__members__.items()},
}
_AXES = {"entity": core.Axes.ACTOR, **dict.fromkeys(("road", "lane", "trajectory"), core.Axes.ROAD)}
_DIRECTIONS = {
    "longitudinal": core.Direction.ALONG,
    "lateral": core.Direction.ACROSS,
    **dict.fromkeys(("euclidianDistance", "cartesianDistance"), core.Direction.STRAIGHT),
}
_SPACINGS = {
    "DistanceCondition": core.Quantity.DISTANCE,
    "RelativeDistanceCondition": core.Quantity.DISTANCE,
    "TimeHeadwayCondition": core.Quantity.HEADWAY,
    "TimeToCollisionCondition": core.Quantity.TIME_TO_COLLISION,
}
_MOTIONS = {
    "SpeedCondition": core.Quantity.SPEED,
    "RelativeSpeedCondition": core.Quantity.SPEED,
    "AccelerationCondition": core.Quantity.ACCELERATION,
}
_REACHED = {  # with the attribute that they have to reach
    "TraveledDistanceCondition": (core.Quantity.TRAVELLED, "value"),
    "StandStillCondition": (core.Quantity.STANDING, "duration"),
    "EndOfRoadCondition": (core.Quantity.AT_END_OF_ROAD, "duration"),
    "OffroadCondition": (core.Quantity.OFF_ROAD, "duration"),
}


class Conditions:
    def __init__(self, entities: Entities, positions: Positions, variables: Variables) -> None:
        self._entities, self._positions, self._variables = entities, positions, variables

    def trigger(self, node: Node | None, find: Find) -> Trigger:
        groups = [each.all("Condition") for each in node.all("ConditionGroup")] if node else []
        return [[self._condition(each, find) for each in group] for group in groups if group]

    def _condition(self, node: Node, find: Find) -> Condition:
        timing: dict[str, Any] = {
            "edge": node.choice("conditionEdge", _EDGES, "none"),
            "delay": node.number("delay", 0),
        }
        if timing["delay"] < 0:
            raise InputError(f"<Condition> delay must be 0 or more, not {timing['delay']:g}")
        if (by_entity := node.find("ByEntityCondition")) is not None:
            subjects = by_entity.child("TriggeringEntities")
            (quantity, rule, value), details = self._of_entities(
                by_entity.child("EntityCondition").child()
            )
            return core.Condition(
                quantity,
                rule,
                value,
                self._entities.several(subjects.all("EntityRef") or [subjects.child("EntityRef")]),
                subjects.choice("triggeringEntitiesRule", {"any": False, "all": True}),
                **details,
                **timing,
            )
        given = node.child("ByValueCondition").child()
        if given.tag == "SimulationTimeCondition":
            return core.Condition(core.Quantity.TIME, *_comparison(given), **timing)
        if given.tag in ("ParameterCondition", "VariableCondition"):
            value = self._variables.number_for(given.text("value"))
            rule, index = given.choice("rule", _RULES), self._variables.index_of(given)
            return core.Condition(core.Quantity.VARIABLE, rule, value, [index], **timing)
        if given.tag == "StoryboardElementStateCondition":
            names = given.text("storyboardElementType"), given.text("storyboardElementRef")
            return state_of(lambda: find(*names), given.choice("state", _STATES), **timing)
        raise given.unplayable()

    def _of_entities(self, node: Node) -> tuple[tuple[Any, Any, float], dict[str, Any]]:
        """The quantity, rule and value, and the further arguments of the core's condition."""
        distance, at_most = core.Quantity.DISTANCE, core.Rule.AT_MOST
        if node.tag in _SPACINGS:
            return (_SPACINGS[node.tag], *_comparison(node)), self._spacing(node)
        if node.tag in _MOTIONS:
            if node.text("direction", "longitudinal") != "longitudinal":
                raise node.unplayable(f"with the direction {node.text('direction')!r:.20}")
            other = {"other": self._entities.one(node)} if node.has("entityRef") else {}
            return (_MOTIONS[node.tag], *_comparison(node)), other
        if node.tag in _REACHED:
            quantity, name = _REACHED[node.tag]
            return (quantity, core.Rule.AT_LEAST, node.number(name)), {}
        if node.tag == "ReachPositionCondition":
            position = self._positions.native(node.child("Position"))
            return (distance, at_most, node.number("tolerance")), {"position": position}
        if node.tag == "CollisionCondition":
            if len(others := self._entities.several([node.child()])) != 1:
                raise node.unplayable("with more than one other entity, or none,")
            return (distance, at_most, 0), {"other": others[0], "is_between_bodies": True}
        angle = node.text("angleType", ""), node.text("coordinateSystem", "world")
        if node.tag == "AngleCondition" and angle == ("heading", "world"):
            heading = core.Position(NOBODY, heading=node.number("angle", within=1e5))
            test = core.Quantity.HEADING_ERROR, at_most, node.number("angleTolerance")
            return test, {"position": heading}
        raise node.unplayable()

    def _spacing(self, node: Node) -> dict[str, Any]:
        is_along_route = node.flag("alongRoute", False)  # as version 1.0 says it
        axes, direction = (
            ("road", "longitudinal") if is_along_route else ("entity", "euclidianDistance")
        )
        holder = node.find("TimeToCollisionConditionTarget") or node
        if position := holder.find("Position"):
            target: dict[str, Any] = {"position": self._positions.native(position)}
        else:
            target = {"other": self._entities.one(holder.find("EntityRef") or node)}
        return target | {
            "is_between_bodies": node.flag("freespace"),
            "axes": node.choice("coordinateSystem", _AXES, axes),
            "direction": node.choice("relativeDistanceType", _DIRECTIONS, direction),
        }


def _comparison(node: Node) -> tuple[core.Rule, float]:
    return node.choice("rule", _RULES), node.number("value")
