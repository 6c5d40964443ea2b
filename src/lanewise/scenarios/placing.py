"""Lanes, signals, vehicles and goals as a scenario file spells them out."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from pydantic import Field

from lanewise.behaviors.rule_based import RULE_BASED, Idm, NativeBehavior, Speed
from lanewise.common.checks import Floats, InputError
from lanewise.common.config import LATER, Config, by_name, make_named
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.sharing import with_signals
from lanewise.maps.signals import Crosswalk, Phase, Point, Signals, StopKind, StopLine, TrafficLight
from lanewise.scenarios.options import Range, StartSpeed
from lanewise.scenarios.script_steps import MOST_STEPS, Step
from lanewise.scenarios.survival import SurvivalGoal
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import CAR, Body

Size = Annotated[float, Field(ge=0.2, le=30)]  # m

_ROUNDING = 1e-3  # m by which an `s` that went through float32 may pass the end of its lane


class Spelled(Config):
    # Lane ids are text, but people write `lane = 3`.
    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)


class LaneFields(Spelled):
    id: str
    center: tuple[tuple[float, float], ...]
    width: float | tuple[float, ...] = 3.5
    speed_limit: Speed
    successors: tuple[str, ...] = ()
    left: str | None = None
    right: str | None = None
    priority: int = 0
    solid_left: tuple[tuple[float, float], ...] = ()
    solid_right: tuple[tuple[float, float], ...] = ()

    def build(self) -> Lane:
        return Lane.from_center(**dict(self))


class StopLineFields(Spelled):
    lane: str
    s: float | None = None  # the lane's end by default
    kind: StopKind
    toward: str | None = None
    light: str | None = None

    def build(self, map: Map) -> StopLine:
        s = map.lane(self.lane).length if self.s is None else self.s
        return StopLine(self.lane, s, self.kind, toward=self.toward, light=self.light)


class CrosswalkFields(Spelled):
    start: Point
    end: Point
    width: float = 4.0
    light: str | None = None

    def build(self) -> Crosswalk:
        return Crosswalk(**dict(self))


class LightFields(Spelled):
    id: str
    cycle: tuple[Phase, ...] = ()
    offset: float = 0.0

    def build(self) -> TrafficLight:
        return TrafficLight(**dict(self))


def with_given_signals(
    map: Map,
    stop_lines: Sequence[StopLineFields],
    crosswalks: Sequence[CrosswalkFields],
    lights: Sequence[LightFields],
) -> Map:
    """The map with these on top of its own."""
    added = Signals(
        [each.build(map) for each in stop_lines],
        [each.build() for each in crosswalks],
        [each.build() for each in lights],
    )
    return with_signals(map, added) if any(added) else map


class Stretch(Spelled):
    lane: str
    start: float = 0.0
    end: float | None = None  # the lane's by default


class GoalFields(Config):
    sections: tuple[Stretch, ...] = ()
    speed: Range[StartSpeed] | None = None
    survive: Annotated[bool, LATER] = False  # until the time limit; sections only show the way

    def build(self, map: Map, time_limit: float | None = None) -> Goal:
        sections = {
            each.lane: (each.start, map.lane(each.lane).length if each.end is None else each.end)
            for each in self.sections
        }
        if len(sections) < len(self.sections):
            raise InputError("goal: a lane may have only one section")
        if not self.survive:
            return Goal(map, sections, speed=self.speed)
        if time_limit is None:
            raise InputError("goal: survive needs a scenario with a time limit")
        return SurvivalGoal(map, time_limit, Goal(map, sections).sections if sections else {})

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.sections or self.survive):
            raise ValueError("give at least one of sections, or survive = true")
        if self.survive and self.speed:
            raise ValueError("survive asks for no speed")
        return self


class Start(Spelled):
    """Where a vehicle's rear axle starts: on a lane, or at a point of the map."""

    lane: str | None = None
    s: float | None = None
    offset: float = Field(default=0.0, ge=-50, le=50)
    x: float | None = None
    y: float | None = None
    heading: float | None = None  # the lane's by default
    turn: Annotated[float, LATER] = Field(default=0.0, ge=-7, le=7)  # rad to the left of that
    speed: StartSpeed | None = None  # 0 by default
    length: Size = CAR.length
    width: Size = CAR.width

    @property
    def is_fixed(self) -> bool:
        return self.s is not None or self.x is not None

    @property
    def body(self) -> Body:
        return Body.of_size(self.length, self.width)

    def state_on(self, map: Map) -> Floats:
        if self.lane is None:
            assert self.x is not None and self.y is not None
            x, y, heading = self.x, self.y, map.project(self.x, self.y).heading
        else:
            length = map.lane(self.lane).length
            if self.s is None or not 0 <= self.s <= length + _ROUNDING:
                raise InputError(
                    f"s must be from 0 to {length:g} m on lane {self.lane!r}, not {self.s}"
                )
            x, y, heading = map.native.pose(map.index_of(self.lane), self.s)
            x, y = x - self.offset * math.sin(heading), y + self.offset * math.cos(heading)
        heading = (heading if self.heading is None else self.heading) + self.turn
        return np.array([0, x, y, heading, self.speed or 0])

    @pydantic.model_validator(mode="after")
    def _check_position(self) -> Self:
        on_lane = self.lane is not None and self.x is None and self.y is None
        at_point = self.x is not None and self.y is not None and self.lane is None
        if not (on_lane or (at_point and self.s is None and self.offset == 0)):
            raise ValueError("give either lane and s, with an offset if you like, or x and y")
        return self


class Parked(NativeBehavior):
    name = "parked"

    def control(self) -> core.Command:
        return core.Command.parked()


_BEHAVIORS: Mapping[str, type[NativeBehavior]] = {**RULE_BASED, **by_name(Parked)}


def _behavior(choice: Any) -> NativeBehavior:
    try:
        return make_named("behavior", _BEHAVIORS, choice, {})
    except InputError as error:
        if "unknown behavior" in str(error):
            raise InputError(
                f"{error}. Files run no code: give others with World.set_behavior"
            ) from None
        raise


class Vehicle(Start):
    id: int | None = Field(None, ge=1, lt=2**53)  # its place in the list by default
    behavior: Annotated[
        NativeBehavior,
        pydantic.PlainValidator(_behavior),
        pydantic.PlainSerializer(lambda behavior: behavior.to_dict()),
    ] = Idm()
    kind: Annotated[Kind | None, LATER] = None  # by its size by default
    script: Annotated[tuple[Step, ...] | None, LATER] = Field(None, max_length=MOST_STEPS)

    def control(self) -> core.Command | core.Driver:
        return self.behavior.control() if self.script is None else core.Command.scripted()

    @pydantic.model_validator(mode="after")
    def _check_behavior(self) -> Self:
        if isinstance(self.behavior, Parked) and self.speed:
            raise ValueError("a parked vehicle has no speed")
        if self.script is not None and self.behavior != Idm():
            raise ValueError("give either a behavior or a script")
        return self
