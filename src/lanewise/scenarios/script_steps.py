"""What a placed road user does and when, as a scenario file spells it out."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from pydantic import Field

from lanewise.common.config import Config
from lanewise.common.native import core
from lanewise.fileio.reading import LARGEST_NUMBER
from lanewise.maps.map import Map
from lanewise.scenarios.courses import polyline_course
from lanewise.scenarios.options import StartSpeed
from lanewise.scenarios.storyboard import EGO, Condition, Element, after

GRAVITY = 9.81  # m/s²
MOST_STEPS, MOST_POINTS = 100, 1000
USUAL_DURATION = 3.0  # s, of a move to the side

Seconds = Annotated[float, Field(ge=0, le=3600)]
Metres = Annotated[float, Field(ge=0, le=10_000)]
Coordinate = Annotated[float, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
Point = tuple[Coordinate, Coordinate]


class When(Config):
    """All that is given has to hold. Distances run along the road, from body to body."""

    time: Seconds | None = None
    gap: Metres | None = None  # between it and the ego, at most
    lead: Metres | None = None  # by which it is ahead of the ego, at least
    headway: Seconds | None = None  # of the ego behind it, at most
    at: Point | None = None  # it is abreast of this point
    ego_at: Point | None = None
    delay: Seconds = 0.0

    def conditions(self, map: Map, actor: int) -> Iterator[Condition]:
        quantity, rule = core.Quantity, core.Rule

        def along(what: core.Quantity, how: core.Rule, value: float, **to: Any) -> core.Condition:
            road: dict[str, Any] = {"axes": core.Axes.ROAD, "direction": core.Direction.ALONG}
            return core.Condition(what, how, value, is_between_bodies=True, **road, **to)

        if self.time is not None:
            yield core.Condition(quantity.TIME, rule.AT_LEAST, self.time)
        if self.gap is not None:
            yield along(quantity.DISTANCE, rule.AT_MOST, self.gap, other=actor)
        if self.lead is not None:
            yield along(quantity.LEAD, rule.AT_LEAST, self.lead, other=actor)
        if self.headway is not None:
            yield along(quantity.HEADWAY, rule.AT_MOST, self.headway, other=actor)
        for who, point in ((actor, self.at), (EGO, self.ego_at)):
            if point:
                position = core.Position.on_map(map.native, *point)
                yield along(quantity.DISTANCE, rule.AT_MOST, 0, subjects=[who], position=position)


class Step(Config):
    """A change of speed, a move to the side or along a path, or one of each."""

    when: When = When()
    speed: StartSpeed | None = None
    acceleration: float = Field(2.0, gt=0, le=GRAVITY)  # m/s², up or down
    change_lanes: int | None = Field(None, ge=-16, le=16)  # to its left
    offset: float | None = Field(None, ge=-50, le=50)  # m to the left of the centre line
    duration: float | None = Field(None, ge=0.1, le=3600)  # s
    lateral_speed: float | None = Field(None, ge=0.01, le=20)  # m/s at its peak
    path: tuple[Point, ...] | None = Field(None, min_length=1, max_length=MOST_POINTS)

    @property
    def moves_sideways(self) -> bool:
        return self.change_lanes is not None or self.offset is not None

    def actions(self, map: Map) -> Iterator[Any]:
        shape, measure = core.Shape, core.Measure
        if self.speed is not None:
            evenly = core.Transition(shape.LINEAR, measure.RATE, self.acceleration)
            yield core.ChangeSpeed(core.Speed(self.speed), evenly)
        if self.moves_sideways:
            pace = (
                (measure.RATE, self.lateral_speed)
                if self.lateral_speed
                else (measure.TIME, self.duration or USUAL_DURATION)
            )
            transition = core.Transition(shape.SINUSOIDAL, *pace)
            yield core.MoveSideways(
                transition, shift=self.change_lanes or 0, offset=self.offset or 0
            )
        if self.path:
            first = self.path[0]
            course = polyline_course(np.subtract(self.path, first))
            yield core.FollowCourse(course, core.Position.on_map(map.native, *first))

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.speed is None and not self.moves_sideways and not self.path:
            raise ValueError("a step needs speed, change_lanes, offset or path")
        if self.path and self.moves_sideways:
            raise ValueError("a step with a path cannot have change_lanes or offset")
        if self.duration and self.lateral_speed:
            raise ValueError("give either duration or lateral_speed")
        if (self.duration or self.lateral_speed) and not self.moves_sideways:
            raise ValueError(
                "duration and lateral_speed are for change_lanes and offset; a change of speed "
                "takes acceleration"
            )
        if self.path:
            polyline_course(self.path)
        return self


def elements_of(steps: Sequence[Step], map: Map, actor: int) -> list[Element]:
    """A step without a condition of its own follows the one before."""
    elements: list[Element] = []
    for step in steps:
        conditions = [*step.when.conditions(map, actor)] or [*(after(e) for e in elements[-1:])]
        actions = [Element(action=each, actor=actor) for each in step.actions(map)]
        # The wait begins when the step does, so the conditions need not go on holding.
        waited = core.Condition(core.Quantity.TIME, core.Rule.AT_LEAST, 0, delay=step.when.delay)
        delayed = Element(actions, start=[[waited]])
        elements.append(Element([delayed], start=[conditions]))
    return elements
