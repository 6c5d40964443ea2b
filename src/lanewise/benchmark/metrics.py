"""The table of all built-in metrics. `cpp/measuring/` measures them, and score.py adds the score.

A value that either reports needs one entry in `METRICS`, under the same name. It is then in
episodes.csv, summary.json and the report.
"""

from typing import Any

from lanewise.benchmark.metric import ERROR, SHARE, Group, Kind, Metric
from lanewise.benchmark.score import MOST_SPEEDING, PARTS, TOLERANCES, UNFINISHED_SHARE, WEIGHTS

__all__ = ["ERROR", "METRICS", "SHARE", "Metric", "metrics_of"]


def _outcome(name: str, title: str, meaning: str, **more: Any) -> Metric:
    return Metric(name, title, SHARE, "lower", meaning, "outcome", "outcome", **more)


def _peak(name: str, title: str, unit: str, most: float, **more: Any) -> Metric:
    meaning = f"An episode's highest {title.lower()}, filtered."
    bound = f"Comfort is lost above {most:.2f} {unit}."
    return Metric(name, title, unit, "lower", meaning, "mean", "comfort", bound, **more)


def _bound(name: str, unit: str = "") -> str:
    [(part, most)] = [(part, each[name]) for part, each in TOLERANCES.items() if name in each]
    lost = "The score is 0" if part == "lawful" else f"{part.capitalize()} is lost"
    return f"{lost} above {most:g} {unit}." if most else f"{lost} after one."


def _fault(name: str, title: str, unit: str, group: Group, meaning: str, **more: Any) -> Metric:
    more = {"bound": more.get("bound") or _bound(name, unit), "is_new": True} | more
    return Metric(name, title, unit, "lower", meaning, group=group, **more)


def _part(name: str, title: str, meaning: str) -> Metric:
    weight = WEIGHTS.get(name)
    bound = f"It is worth {100 * weight:g} points." if weight else "It multiplies the score."
    after_error = None if weight else 0.0
    more: dict[str, Any] = {"bound": bound, "after_error": after_error, "is_new": True}
    return Metric(name, title, SHARE, "higher", meaning, group="score", **more)


def _loss(part: str) -> Metric:
    meaning = f"The points by which {part} lowers the score."
    more: dict[str, Any] = {"after_error": 100.0 * (part == "lawful"), "is_new": True}
    return Metric(f"lost_{part}", f"Lost to {part}", "", "lower", meaning, group="score", **more)


_HALVES = "Each one halves the score."

_SCORE = [
    Metric(
        "score",
        "Score",
        "",
        "higher",
        "100 x lawful x progress x the weighted mean of pace, margin, speed, comfort and courtesy.",
        group="score",
        after_error=0.0,
        is_new=True,
    ),
    Metric(
        "clean",
        "Clean",
        SHARE,
        "higher",
        "A lawful success with full marks in every part but pace.",
        kind="flag",
        group="score",
        is_new=True,
    ),
    _part(
        "lawful",
        "Lawful",
        "0 after a collision at fault, leaving the road, a red light, impossible motion or an "
        "error. Each missed stop sign or crossed solid line halves it.",
    ),
    _part(
        "pace",
        "Pace",
        "The mean speed along the route as a share of the limits, while no red light is ahead.",
    ),
    _part("margin", "Margin", "1 if there is no close call and no tailgating for long, else 0."),
    _part("speed", "Speed limits", f"1 less the mean speeding as a share of {MOST_SPEEDING} m/s."),
    _part("comfort", "Comfort", "1 if the ride keeps within all of nuPlan's bounds, else 0."),
    _part(
        "courtesy",
        "Courtesy",
        "1 if nobody has to brake hard, people are let across and the lane is kept, else 0.",
    ),
    *map(_loss, PARTS),
]

_OUTCOMES = [
    Metric(
        "success", "Success", SHARE, "higher", "The goal was reached in time.", "outcome", "outcome"
    ),
    _outcome(
        "collision",
        "Collision",
        "The ego touched a vehicle, whoever's fault it was.",
        in_terminal=(1, "collision"),
    ),
    _outcome(
        "offroad",
        "Off road",
        "A part of the ego left the road.",
        bound="The score is 0.",
        in_terminal=(3, "offroad"),
    ),
    _outcome("timeout", "Timeout", "The time ran out.", in_terminal=(4, "timeout")),
    _outcome(
        ERROR,
        "Error",
        "The planner raised, hung, crashed or gave a bad trajectory.",
        bound="The score is 0.",
        in_terminal=(5, "error"),
    ),
]

_MEASURED = [
    _fault(
        "at_fault",
        "At fault",
        SHARE,
        "safety",
        "A collision that nuPlan's rules blame on the ego.",
        kind="flag",
        in_leaderboard=True,
        in_terminal=(2, "at fault"),
        is_new=False,
    ),
    Metric(
        "comfortable",
        "Comfortable",
        SHARE,
        "higher",
        "The ride kept within all of nuPlan's bounds.",
        kind="flag",
        group="comfort",
    ),
    Metric(
        "mean_speed",
        "Speed",
        "m/s",
        None,
        "The mean of the ego's speed after each step.",
        group="outcome",
        in_leaderboard=True,
        in_terminal=(6, "m/s"),
    ),
    Metric(
        "progress",
        "Progress",
        SHARE,
        "higher",
        "How much of the way to the goal was covered.",
        group="score",
        bound=f"It multiplies the score, and {UNFINISHED_SHARE:g} does too without a success.",
        after_error=0.0,
        in_hosts=False,  # a host judges by a goal of its own
    ),
    Metric(
        "min_ttc",
        "Time to collision",
        "s",
        "higher",
        "An episode's lowest at constant velocities, up to 3 s.",
        group="safety",
    ),
    Metric(
        "min_gap",
        "Closest gap",
        "m",
        "higher",
        "An episode's least distance between bodies.",
        group="safety",
    ),
    Metric(
        "rss_violation",
        "RSS violation",
        SHARE,
        "lower",
        "Of the time, too near a vehicle both along and across the lane.",
        group="safety",
    ),
    _peak("max_acceleration", "Acceleration", "m/s²", 2.40),
    _peak("max_braking", "Braking", "m/s²", 4.05),
    _peak("max_lateral_acceleration", "Lateral acceleration", "m/s²", 4.89),
    _peak("max_jerk", "Jerk", "m/s³", 8.37),
    _peak("max_longitudinal_jerk", "Longitudinal jerk", "m/s³", 4.13, is_new=True),
    _peak("max_yaw_rate", "Yaw rate", "rad/s", 0.95, is_new=True),
    _peak("max_yaw_acceleration", "Yaw acceleration", "rad/s²", 1.93, is_new=True),
    _fault(
        "speeding",
        "Speeding",
        "m/s",
        "law",
        "The mean speed above the limit.",
        bound=f"Points are lost above {TOLERANCES['speed']['speeding']} m/s, and all of this "
        f"part's at {MOST_SPEEDING} m/s.",
        is_new=False,
    ),
    _fault(
        "forced_braking",
        "Forced braking",
        "m/s²",
        "safety",
        "The hardest braking that the ego caused another driver.",
        in_hosts=False,  # a host does not tell its drivers' controls
        is_new=False,
    ),
    _fault("red_lights", "Red lights", "", "law", "How many were run in an episode."),
    _fault(
        "missed_stops",
        "Missed stop signs",
        "",
        "law",
        "How many were passed without a full stop in the 5 m before the line.",
        bound=_HALVES,
    ),
    _fault(
        "solid_lines",
        "Solid lines",
        "",
        "law",
        "How often the middle of the rear axle left a lane over one.",
        bound=_HALVES,
    ),
    _fault(
        "people_cut_off",
        "People cut off",
        "",
        "law",
        "How many on a crosswalk were passed within 3 m as they came up to the ego's path.",
    ),
    _fault(
        "weaves",
        "Weaves",
        "",
        "law",
        "How often a sideways move of 0.5 m was reversed for the third time in 15 s.",
    ),
    _fault(
        "straddling",
        "Straddling",
        "s",
        "law",
        "The longest drive with the body over a lane's border, and nothing to go round.",
    ),
    Metric(
        "min_headway",
        "Least headway",
        "s",
        "higher",
        "An episode's least gap to the vehicle ahead, divided by the ego's speed.",
        group="safety",
        is_new=True,
    ),
    _fault(
        "tailgating",
        "Tailgating",
        "s",
        "safety",
        "The time at a headway under 0.5 s, unless the start or a cut-in forced it.",
    ),
    _fault(
        "close_calls",
        "Close calls",
        "",
        "safety",
        "How often a collision was under 0.95 s away, unless the start or a cut-in forced it.",
    ),
    Metric(
        "impact_speed",
        "Impact speed",
        "m/s",
        "lower",
        "The speed of the two bodies relative to each other in a collision.",
        group="safety",
        is_new=True,
    ),
    _fault(
        "crash_past_goal",
        "Crash past the goal",
        SHARE,
        "safety",
        "The goal was reached within 2 s of a crash at fault that braking could not prevent.",
        kind="flag",
    ),
    _fault(
        "impossible",
        "Impossible motion",
        SHARE,
        "planner",
        "The ego really moved as no car could.",
        kind="flag",
    ),
    Metric(
        "infeasible",
        "Infeasible",
        SHARE,
        "lower",
        "Of the plans, those that no car could follow.",
        group="planner",
    ),
    Metric(
        "plan_time_median",
        "Plan time",
        "s",
        "lower",
        "The median time of a call of Plan.",
        kind="quantile",
        group="planner",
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
        group="planner",
        quantile=0.99,
    ),
]

METRICS = [*_SCORE, *_OUTCOMES, *_MEASURED]  # in the order in which results list them


def metrics_of(*kinds: Kind) -> list[Metric]:
    return [metric for metric in METRICS if metric.kind in kinds]
