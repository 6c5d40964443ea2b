"""What is measured. `cpp/measuring/` does the measuring, and users' functions."""

import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from lanewise.common.checks import InputError
from lanewise.common.config import Config
from lanewise.common.native import core
from lanewise.common.references import import_object, is_reference
from lanewise.world.outcome import Outcome
from lanewise.world.world import ObservedWorld

ERROR = "error"
OUTCOMES = (*map(str, Outcome), ERROR)

OwnMetric = Callable[[Sequence[ObservedWorld]], float | None]
_Seconds = Annotated[float, Field(ge=0, le=10)]
_Effort = Annotated[float, Field(gt=0, le=100)]  # m/s²


class Rss(Config):
    """The parameters of Responsibility-Sensitive Safety. The defaults are BARK's."""

    response_time: _Seconds = 0.2
    others_response_time: _Seconds = 0.2
    max_acceleration: _Effort = 1.7
    min_braking: _Effort = 1.69
    max_braking: _Effort = 1.7
    min_correct_braking: _Effort = 1.67
    lateral_acceleration: _Effort = 0.2
    lateral_braking: _Effort = 0.8
    lateral_margin: float = Field(default=0.1, ge=0, le=10)  # m

    @property
    def native(self) -> core.Rss:
        return core.Rss(**self.__dict__)


class Metric(NamedTuple):
    title: str
    unit: str
    better: Literal["higher", "lower"] | None
    meaning: str


def _share(title: str, better: Any, meaning: str) -> Metric:
    return Metric(title, "share", better, meaning)


def _peak(title: str, unit: str) -> Metric:
    return Metric(title, unit, "lower", f"An episode's highest {title.lower()}, filtered.")


# Shares of the episodes, each under its name with "_rate".
RATES = {
    "success": _share("Success", "higher", "The goal was reached in time."),
    "collision": _share("Collision", "lower", "The ego touched a vehicle, whoever's fault it was."),
    "offroad": _share("Off road", "lower", "A part of the ego left the road."),
    "timeout": _share("Timeout", "lower", "The time ran out."),
    ERROR: _share("Error", "lower", "The planner raised, hung, crashed or gave a bad trajectory."),
    "at_fault": _share("At fault", "lower", "A collision that nuPlan's rules blame on the ego."),
    "comfortable": _share("Comfortable", "higher", "The ride kept within all of nuPlan's bounds."),
}
# Means over the episodes that define them.
MEANS = {
    "mean_speed": Metric("Speed", "m/s", None, "The mean of the ego's speed after each step."),
    "progress": _share("Progress", "higher", "How much of the way to the goal was covered."),
    "min_ttc": Metric(
        "Time to collision", "s", "higher", "An episode's lowest at constant velocities, up to 3 s."
    ),
    "min_gap": Metric("Closest gap", "m", "higher", "An episode's least distance between bodies."),
    "rss_violation": _share(
        "RSS violation", "lower", "Of the time, too near a vehicle both along and across the lane."
    ),
    "max_acceleration": _peak("Acceleration", "m/s²"),
    "max_braking": _peak("Braking", "m/s²"),
    "max_lateral_acceleration": _peak("Lateral acceleration", "m/s²"),
    "max_jerk": _peak("Jerk", "m/s³"),
    "speeding": Metric("Speeding", "m/s", "lower", "The mean speed above the limit."),
    "forced_braking": Metric(
        "Forced braking", "m/s²", "lower", "The hardest braking that the ego caused another driver."
    ),
    "infeasible": _share("Infeasible", "lower", "Of the plans, those that no car could follow."),
}
# Quantiles of all timed calls.
TIMES = {
    "plan_time_median": Metric("Plan time", "s", "lower", "The median time of a call of Plan."),
    "plan_time_p99": Metric("Plan time, p99", "s", "lower", "One call in 100 takes longer."),
}
QUANTILES = dict(zip(TIMES, (0.5, 0.99), strict=True))
COLUMNS = (
    *("scenario", "behavior", "seed", "outcome", "steps", "at_fault", "comfortable"),
    *(*MEANS, *TIMES, "cause"),
)
_TAKEN = {*COLUMNS, *RATES, *(f"{name}_rate" for name in RATES)}
_TAKEN |= {"episodes", "intervals", "errors", "command"}


def own_metrics(given: Mapping[str, OwnMetric | str]) -> dict[str, OwnMetric]:
    """Checked, and imported where they are named as "module:function"."""
    metrics = {}
    for name, choice in given.items():
        if not re.fullmatch(r"[^\W\d]\w*", str(name)):
            raise InputError(f"a metric's name is made of letters, digits and _, not {name!r}")
        if name in _TAKEN:
            raise InputError(f"the results have a {name!r} already: name your metric otherwise")
        found = (
            import_object(choice) if isinstance(choice, str) and is_reference(choice) else choice
        )
        if not callable(found):
            raise InputError(f"metric {name!r} must be a function or 'module:name', not {choice!r}")
        metrics[name] = found
    return metrics


def own_value(name: str, metric: OwnMetric, views: Sequence[ObservedWorld]) -> float | None:
    value = metric(views)
    if value is None:
        return None
    if getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    if not isinstance(value, numbers.Real) or math.isinf(value):
        raise InputError(f"metric {name!r} must give a finite number or None, not {value!r:.80}")
    return None if math.isnan(value) else float(value)


def described(own: Mapping[str, OwnMetric]) -> dict[str, dict[str, Any]]:
    """All metrics, by their keys in the summary's rows."""
    metrics = {f"{name}_rate": each for name, each in RATES.items()} | MEANS | TIMES
    for name, function in own.items():
        first_line = (function.__doc__ or "Your own.").strip().partition("\n")[0]
        metrics[name] = Metric(name, "", None, first_line)
    return {key: each._asdict() for key, each in metrics.items()}
