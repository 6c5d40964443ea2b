"""Schedules for the chance of a random action."""

from typing import Annotated, Any

import numpy as np
import pydantic
from pydantic import Field

from lanewise.common.checks import Floats
from lanewise.common.config import NamedConfig, by_name, make_named


class ConstantSchedule(NamedConfig):
    name = "constant"
    epsilon: float = Field(0.05, ge=0, le=1)

    def at(self, progress: float) -> float:
        return self.epsilon


class LinearSchedule(NamedConfig):
    name = "linear"
    start: float = Field(default=1.0, ge=0, le=1)
    end: float = Field(default=0.02, ge=0, le=1)
    until: float = Field(
        default=0.2, gt=0, le=1
    )  # the share of the run after which it stays at `end`

    def at(self, progress: float) -> float:
        return self.start + (self.end - self.start) * min(progress / self.until, 1)


Schedule = ConstantSchedule | LinearSchedule
_SCHEDULES: dict[str, type[Any]] = by_name(ConstantSchedule, LinearSchedule)


def _schedules(choice: Any) -> tuple[Schedule, ...]:
    """One schedule or a list. A number stands for a constant."""
    if not isinstance(choice, list | tuple):
        choice = [choice]
    if not choice:
        raise ValueError("at least one schedule is needed")
    return tuple(
        ConstantSchedule(epsilon=each)
        if isinstance(each, int | float)
        else make_named("schedule", _SCHEDULES, each, {})
        for each in choice
    )


Exploration = Annotated[
    tuple[Schedule, ...],
    pydantic.PlainValidator(_schedules),
    pydantic.PlainSerializer(lambda schedules: [each.to_dict() for each in schedules]),
]


def epsilons(schedules: tuple[Schedule, ...], count: int, progress: float) -> Floats:
    """For each of `count` environments, which the schedules share in equal, consecutive slices."""
    values = np.array([each.at(progress) for each in schedules])
    return np.asarray(values[np.arange(count) * len(schedules) // count])
