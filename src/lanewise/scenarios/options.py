"""The kinds of value that scenarios' fields take."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import pydantic
from pydantic import Field

from lanewise.behaviors.rule_based import Effort, Gap, Headway, Share, Speed, Threshold
from lanewise.common.config import Config
from lanewise.common.native import core

Value = TypeVar("Value")


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range goes from low to high, not from {ends[0]:g} to {ends[1]:g}")
    return ends


# Values are drawn uniformly from it.
Range = Annotated[tuple[Value, Value], pydantic.AfterValidator(_ordered)]
Spacing = Annotated[float, Field(gt=0, le=1000)]  # m, axle to axle
StartSpeed = Annotated[float, Field(ge=0, le=50)]  # m/s
TimeLimit = Annotated[float, Field(gt=0, le=3600)]  # s
# Absolute, so that a scenario means the same from any folder.
MapFile = Annotated[Path, pydantic.AfterValidator(Path.resolve)]
LaneWidth = Annotated[float, Field(ge=2.5, le=6)]  # m
Density = Literal["light", "medium", "dense"]


class Drivers(Config):
    """The ranges of the background drivers' parameters, which are those of `mobil`."""

    desired_speed: Range[Speed] | None = None
    # Of each lane's speed limit; it counts if there is no desired speed.
    limit_share: Range[Annotated[float, Field(ge=0.1, le=1.5)]] = (0.8, 1.0)
    time_headway: Range[Headway] = (1.0, 1.8)
    minimum_gap: Range[Gap] = (1.5, 2.5)
    max_acceleration: Range[Effort] = (1.2, 2.2)
    comfortable_braking: Range[Effort] = (1.5, 2.5)
    politeness: Range[Share] = (0.0, 0.4)
    threshold: Range[Threshold] = (0.1, 0.4)
    safe_braking: Range[Effort] = (2.0, 4.0)
    yielding_share: Share = 0.3  # of drivers who make room for a merging car

    @property
    def native(self) -> core.DriverRanges:
        return core.DriverRanges(**dict(self))
