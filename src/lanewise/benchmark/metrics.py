"""The table of all built-in metrics. `cpp/measuring/` does the measuring.

A value that the core's `Meter::metrics()` reports needs one entry in `METRICS`, under the same
name. It is then in episodes.csv, summary.json and the report.
"""

import dataclasses
from typing import Literal

ERROR = "error"  # the outcome of an episode that broke off
SHARE = "share"  # the unit of a value from 0 to 1, which is shown as a percentage

# How episodes are summed up:
#   outcome   the share of episodes that end so
#   flag      the share of episodes whose value is 1, and not 0
#   mean      the mean over the episodes that define a value
#   quantile  a quantile of the times of all timed calls of Plan
Kind = Literal["outcome", "flag", "mean", "quantile"]


@dataclasses.dataclass(frozen=True)
class Metric:
    """What a metric means, how it is summed up, and where it is shown."""

    name: str  # its column in episodes.csv, unless it is an outcome
    title: str
    unit: str
    better: Literal["higher", "lower"] | None
    meaning: str
    kind: Kind = "mean"
    quantile: float = 0.0  # from 0 to 1, for that kind
    after_error: float | None = None  # the value of an episode that broke off; a flag's is 0
    in_hosts: bool = True  # false for a mean that cannot be measured in another simulator
    in_leaderboard: bool = False  # whether the report's first table has a column for it
    in_terminal: tuple[int, str] | None = None  # its column's position and heading there

    @property
    def is_rate(self) -> bool:
        return self.kind in ("outcome", "flag")

    @property
    def key(self) -> str:
        """Its key in the rows of summary.json."""
        return f"{self.name}_rate" if self.is_rate else self.name

    def to_dict(self) -> dict[str, str | None]:
        """Its description in summary.json."""
        return {key: getattr(self, key) for key in ("title", "unit", "better", "meaning")}


def _peak(name: str, title: str, unit: str) -> Metric:
    return Metric(name, title, unit, "lower", f"An episode's highest {title.lower()}, filtered.")


# In the order in which results list them.
METRICS = [
    Metric("success", "Success", SHARE, "higher", "The goal was reached in time.", kind="outcome"),
    Metric(
        "collision",
        "Collision",
        SHARE,
        "lower",
        "The ego touched a vehicle, whoever's fault it was.",
        kind="outcome",
        in_terminal=(1, "collision"),
    ),
    Metric(
        "offroad",
        "Off road",
        SHARE,
        "lower",
        "A part of the ego left the road.",
        kind="outcome",
        in_terminal=(3, "offroad"),
    ),
    Metric(
        "timeout",
        "Timeout",
        SHARE,
        "lower",
        "The time ran out.",
        kind="outcome",
        in_terminal=(4, "timeout"),
    ),
    Metric(
        ERROR,
        "Error",
        SHARE,
        "lower",
        "The planner raised, hung, crashed or gave a bad trajectory.",
        kind="outcome",
        in_terminal=(5, "error"),
    ),
    Metric(
        "at_fault",
        "At fault",
        SHARE,
        "lower",
        "A collision that nuPlan's rules blame on the ego.",
        kind="flag",
        in_leaderboard=True,
        in_terminal=(2, "at fault"),
    ),
    Metric(
        "comfortable",
        "Comfortable",
        SHARE,
        "higher",
        "The ride kept within all of nuPlan's bounds.",
        kind="flag",
    ),
    Metric(
        "mean_speed",
        "Speed",
        "m/s",
        None,
        "The mean of the ego's speed after each step.",
        in_leaderboard=True,
        in_terminal=(6, "m/s"),
    ),
    Metric(
        "progress",
        "Progress",
        SHARE,
        "higher",
        "How much of the way to the goal was covered.",
        after_error=0.0,
        in_hosts=False,  # a host judges by a goal of its own
    ),
    Metric(
        "min_ttc",
        "Time to collision",
        "s",
        "higher",
        "An episode's lowest at constant velocities, up to 3 s.",
        in_leaderboard=True,
    ),
    Metric("min_gap", "Closest gap", "m", "higher", "An episode's least distance between bodies."),
    Metric(
        "rss_violation",
        "RSS violation",
        SHARE,
        "lower",
        "Of the time, too near a vehicle both along and across the lane.",
    ),
    _peak("max_acceleration", "Acceleration", "m/s²"),
    _peak("max_braking", "Braking", "m/s²"),
    _peak("max_lateral_acceleration", "Lateral acceleration", "m/s²"),
    _peak("max_jerk", "Jerk", "m/s³"),
    Metric("speeding", "Speeding", "m/s", "lower", "The mean speed above the limit."),
    Metric(
        "forced_braking",
        "Forced braking",
        "m/s²",
        "lower",
        "The hardest braking that the ego caused another driver.",
        in_hosts=False,  # a host does not tell its drivers' controls
    ),
    Metric(
        "infeasible", "Infeasible", SHARE, "lower", "Of the plans, those that no car could follow."
    ),
    Metric(
        "plan_time_median",
        "Plan time",
        "s",
        "lower",
        "The median time of a call of Plan.",
        kind="quantile",
        quantile=0.5,
        in_leaderboard=True,
        in_terminal=(7, "plan ms"),
    ),
    Metric(
        "plan_time_p99",
        "Plan time, p99",
        "s",
        "lower",
        "One call in 100 takes longer.",
        kind="quantile",
        quantile=0.99,
    ),
]


def metrics_of(*kinds: Kind) -> list[Metric]:
    return [metric for metric in METRICS if metric.kind in kinds]


def episode_columns() -> list[str]:
    """The columns of episodes.csv that come before those of custom metrics."""
    measured = [metric.name for metric in metrics_of("flag", "mean", "quantile")]
    return ["scenario", "behavior", "seed", "outcome", "steps", *measured, "cause"]
