"""What the built-in scenarios share."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import pydantic

from lanewise.behaviors.rule_based import Speed
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.scenarios.options import Density, Drivers, Range, Spacing, StartSpeed
from lanewise.scenarios.scene import Layout, Scene
from lanewise.world.vehicle import CAR

FIRST_AXLE = CAR.rear_overhang + 0.1  # m from the start of a lane


class Spacings(NamedTuple):
    """For each density, the range of metres from axle to axle."""

    light: tuple[float, float]
    medium: tuple[float, float]
    dense: tuple[float, float]


class GeneratedScenario(Scene):
    spacings: ClassVar[Spacings]
    _USUALLY_HAS_LATE_PLAYERS = False

    speed_limit: Speed
    density: Density = "medium"
    spacing: Range[Spacing] | None = None  # in place of the density's
    speed: Range[StartSpeed]
    drivers: Drivers

    @property
    def _spacing(self) -> tuple[float, float]:
        return self.spacing or self.spacings._asdict()[self.density]

    def _stream(
        self,
        road: Map,
        lane: str,
        end: float,
        start: float = FIRST_AXLE,
        *,
        reach: float = 0,
        **options: Any,
    ) -> core.Platoon:
        """Cars from `start` to `end`, with others following. They drive `reach` metres further."""
        count = int((end + reach - start) / self._spacing[0]) + 1
        return core.Platoon(road.index_of(lane), start, end, count, has_inflow=True, **options)

    def _layout_of(self, road: Map, goals: Sequence[Goal], **parts: Any) -> Layout:
        trips = [core.Trip(goal.native, self.time_limit) for goal in goals]
        traffic = core.Traffic(
            trips, self._spacing, self.speed, self.drivers.native, has_classic_rules=True, **parts
        )
        return Layout(road, goals, traffic)

    @pydantic.model_validator(mode="after")
    def _check_density(self) -> Self:
        closest = round(CAR.length + max(core.SPAWN_REACTION * self.speed[0], 1.0), 2)
        if self._spacing[0] < closest:
            raise ValueError(
                f"spacing: {self._spacing[0]:g} m is an impossible density. Cars {CAR.length:g} m "
                f"long at {self.speed[0]:g} m/s need {closest:g} m, axle to axle, to stop in time"
            )
        return self


def lone_ego(road: Map, lane: str, s: float, speed: tuple[float, float]) -> core.Platoon:
    return core.Platoon(road.index_of(lane), s, s, count=1, may_hold_ego=True, speed=speed)
