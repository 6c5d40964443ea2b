"""The score of an episode, from what was measured. docs/score.md explains it.

The weights and tolerances are frozen, since agents are trained and results compared by them.
"""

from collections.abc import Mapping

from lanewise.common.native import core

# Of the parts that are averaged. `lawful` and `progress` multiply that mean.
WEIGHTS = {"pace": 0.20, "margin": 0.25, "speed": 0.15, "comfort": 0.15, "courtesy": 0.25}
PARTS = ("lawful", "progress", *WEIGHTS)

# By part, the most of each metric that keeps its full marks. Beyond that it is 0, but for `speed`.
TOLERANCES: dict[str, dict[str, float]] = {
    "lawful": {"at_fault": 0, "crash_past_goal": 0, "red_lights": 0, "impossible": 0},
    "margin": {"close_calls": 0, "tailgating": core.MOST_TAILGATING},
    "speed": {"speeding": 0.02},
    "courtesy": {
        "forced_braking": core.MOST_FORCED_BRAKING,
        "people_cut_off": 0,
        "weaves": 0,
        "straddling": core.MOST_STRADDLING,
    },
}
MOST_SPEEDING = 2.23  # m/s over the limit on average, at which `speed` is 0
UNFINISHED_SHARE = 0.5  # of its progress that an episode keeps if it does not succeed

Values = Mapping[str, float | None]


def scored(outcome: str, measured: Values) -> dict[str, float]:
    """The score, the flag `clean`, the parts but `progress`, and the points lost to each part."""

    def value(name: str) -> float:
        return measured.get(name) or 0.0

    def keeps_to(part: str) -> bool:
        return all(value(name) <= most for name, most in TOLERANCES[part].items())

    is_lawful = keeps_to("lawful") and outcome != "offroad"
    parts = {
        "lawful": is_lawful * 0.5 ** (value("missed_stops") + value("solid_lines")),
        "pace": value("pace"),
        "margin": float(keeps_to("margin")),
        "speed": 1.0 if keeps_to("speed") else max(1 - value("speeding") / MOST_SPEEDING, 0.0),
        "comfort": value("comfortable"),
        "courtesy": float(keeps_to("courtesy")),
    }
    is_clean = outcome == "success" and all(parts[each] == 1 for each in parts.keys() - {"pace"})

    # Each factor costs its share of what the one before has left.
    lawful = 100 * parts["lawful"]
    at_stake = lawful * _progress(outcome, measured)
    lost = {"lawful": 100 - lawful, "progress": lawful - at_stake}
    lost |= {part: at_stake * weight * (1 - parts[part]) for part, weight in WEIGHTS.items()}
    score = at_stake - sum(lost[part] for part in WEIGHTS)
    return {
        "score": max(score, 0.0),
        "clean": float(is_clean),
        **parts,
        **{f"lost_{part}": points for part, points in lost.items()},
    }


def points_lost(values: Values) -> dict[str, float]:
    """By part, of an episode or of a row of means. They add up to 100 less the score."""
    return {part: values.get(f"lost_{part}") or 0.0 for part in PARTS}


def _progress(outcome: str, measured: Values) -> float:
    """One who misses an exit has covered nearly all the way, but must lose many points."""
    if outcome == "success":
        return 1.0
    covered = measured.get("progress")
    if covered is None:  # without a goal, there is only the way that the limits allow
        return measured.get("pace") or 0.0
    return UNFINISHED_SHARE * covered
