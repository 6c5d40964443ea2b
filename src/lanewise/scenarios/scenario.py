"""What all scenarios share."""

import abc
import functools
from typing import Annotated, NamedTuple, Self, TypeVar

import pydantic
from pydantic import Field

from lanewise._checks import episode_seed
from lanewise._config import Config, NamedConfig
from lanewise._native import core
from lanewise.behaviors.rule_based import Effort, Gap, Headway, Share, Speed, Threshold
from lanewise.evaluators.reward import Weights
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.world.vehicle import CAR
from lanewise.world.world import World

SHORTEST_SUBSTEP = 0.001  # s; below it, float32 would lose a slow vehicle's motion
LONGEST_SUBSTEP = 0.25  # s; beyond it, lane tracking swings and cars could pass through each other

Value = TypeVar("Value")


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range goes from low to high, not from {ends[0]:g} to {ends[1]:g}")
    return ends


# Values are drawn uniformly from it.
Range = Annotated[tuple[Value, Value], pydantic.AfterValidator(_ordered)]
Spacing = Annotated[float, Field(gt=0, le=1000)]  # m, axle to axle
StartSpeed = Annotated[float, Field(ge=0, le=50)]  # m/s


class Drivers(Config):
    """The ranges of the background drivers' parameters, which are those of `mobil`."""

    desired_speed: Range[Speed]
    time_headway: Range[Headway]
    minimum_gap: Range[Gap] = (1.5, 2.5)
    max_acceleration: Range[Effort] = (1.2, 2.2)
    comfortable_braking: Range[Effort] = (1.5, 2.5)
    politeness: Range[Share] = (0.0, 0.4)
    threshold: Range[Threshold] = (0.1, 0.4)
    safe_braking: Range[Effort] = (2.0, 4.0)
    yielding_share: Share = 0.3  # of drivers who make room for a merging car


class Layout(NamedTuple):
    map: Map
    goal: Goal
    traffic: core.Traffic


class Scenario(NamedConfig):
    """A family of episodes, one for each seed. `make_scenario` makes one."""

    dt: float = Field(0.2, ge=0.001, le=10)  # s between an agent's decisions
    substeps: int = Field(4, ge=1, le=100)
    time_limit: float = Field(gt=0, le=3600)  # s
    speed_limit: Speed
    spacing: Range[Spacing]
    speed: Range[StartSpeed]
    drivers: Drivers

    @property
    def map(self) -> Map:
        return _layout_of(self).map

    @property
    def goal(self) -> Goal:
        return _layout_of(self).goal

    def world(self, seed: int = 0) -> World:
        """The start of an episode. Seeds below 2**63 are never trained on by `train`."""
        map, goal, traffic = _layout_of(self)
        substep = self.dt / self.substeps
        native = core.World(
            map._native, goal._native, traffic, self.time_limit, substep, episode_seed(seed)
        )
        return World(native, map, goal)

    @abc.abstractmethod
    def _lay_out(self) -> Layout: ...

    @abc.abstractmethod
    def _reward_weights(self) -> Weights: ...

    def _traffic(
        self, platoons: list[core.Platoon], window: tuple[float, float] | None = None
    ) -> core.Traffic:
        drivers = core.DriverRanges(**dict(self.drivers))
        return core.Traffic(platoons, self.spacing, self.speed, drivers, window)

    @pydantic.model_validator(mode="after")
    def _check_physics(self) -> Self:
        if not SHORTEST_SUBSTEP <= self.dt / self.substeps <= LONGEST_SUBSTEP:
            raise ValueError(
                f"dt / substeps is {self.dt / self.substeps:g} s, but a sub-step must last "
                f"{SHORTEST_SUBSTEP} to {LONGEST_SUBSTEP} s: change substeps"
            )
        closest = round(CAR.length + max(core.SPAWN_REACTION * self.speed[0], 1.0), 2)
        if self.spacing[0] < closest:
            raise ValueError(
                f"spacing: {self.spacing[0]:g} m is an impossible density. Cars {CAR.length:g} m "
                f"long at {self.speed[0]:g} m/s need {closest:g} m, axle to axle, to stop in time"
            )
        return self


@functools.lru_cache(maxsize=16)
def _layout_of(scenario: Scenario) -> Layout:
    return scenario._lay_out()
