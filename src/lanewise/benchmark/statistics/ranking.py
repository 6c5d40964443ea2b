"""What a summary says about who is ahead. The report and the terminal only show it."""

from collections.abc import Mapping, Sequence
from typing import Any

from lanewise.benchmark.score import points_lost

SIGNIFICANCE = 0.05
# The keys in which behaviors are compared pair by pair, by the summary's list that holds them
COMPARISON_LISTS = {
    "comparisons": ("success_rate", "at_fault_rate"),
    "score_comparisons": ("score", "clean_rate"),
}
COMPARED = (*COMPARISON_LISTS["score_comparisons"], *COMPARISON_LISTS["comparisons"])

BEST_RULE = (
    "Standing still is safe and comfortable. So, except in score, clean rate and success, a "
    "planner is marked best only if it finishes at least half of the episodes and at least 90% as "
    "many as any other. It has to lead all that finish half, over all episodes and over the "
    "finished ones. An episode is finished if it succeeds and scores over 0."
)
_LEAST_SHARE_OF_MOST = 0.9
_WON_ONLY_BY_FINISHING = ("score", "clean_rate", "success_rate")
_LEAST_LOSS = 0.5  # points

Row = Mapping[str, Any]
Summary = Mapping[str, Any]


def rows_of(summary: Summary, scenario: str | None) -> list[Row]:
    """Those of one scenario, or of all together if it is None. The best comes first."""
    rows = [*summary["results"], *summary["overall"]]
    return ranked([row for row in rows if row["scenario"] == scenario])


def ranked(rows: Sequence[Row]) -> list[Row]:
    """By score. Of equal scores, the one with fewer errors and faults comes first."""
    return sorted(rows, key=lambda row: (-_score(row), row["error_rate"], row["at_fault_rate"]))


def rank_of(row: Row, rows: Sequence[Row]) -> int:
    """From 1. Equal scores share a rank."""
    return 1 + sum(_score(other) > _score(row) for other in rows)


def comparisons_of(
    summary: Summary, scenario: str | None, key: str
) -> dict[tuple[str, str], dict[str, Any]]:
    """By the own and the other behavior, both ways round. Differences are own minus other."""
    sign = 1 if summary["metrics"][key]["better"] == "higher" else -1
    found = {}
    for each in (each for name in COMPARISON_LISTS for each in summary[name]):
        if (each["scenario"], each["rate"]) != (scenario, key):
            continue
        for own, other, side in (("first", "second", 1), ("second", "first", -1)):
            verdict = "better" if sign * side * each["difference"] > 0 else "worse"
            found[each[own], each[other]] = {
                "difference": side * each["difference"],
                "interval": sorted(side * end for end in each["interval"]),
                "only_own": each[f"only_{own}"],
                "only_other": each[f"only_{other}"],
                "units": each["units"],
                "adjusted_p_value": each["adjusted_p_value"],
                "verdict": verdict if each["adjusted_p_value"] < SIGNIFICANCE else "unclear",
            }
    return found


def contenders(rows: Sequence[Row]) -> list[Row]:
    """The rows of one scenario that finish often enough for `BEST_RULE`."""
    least = _LEAST_SHARE_OF_MOST * max(row["finished"] for row in rows)
    return [row for row in rows if _finishes_half(row) and row["finished"] >= least]


def best_behaviors(rows: Sequence[Row], key: str, better: str | None) -> set[str]:
    """Those among one scenario's rows that are best by `BEST_RULE`, and better than some other."""
    if better is None:
        return set()

    def merits(among: Sequence[Row], when_finished: bool = False) -> dict[str, float]:
        values = {
            row["behavior"]: (row["when_finished"] if when_finished else row).get(key)
            for row in among
        }
        sign = 1 if better == "higher" else -1
        return {label: sign * _rounded(each) for label, each in values.items() if each is not None}

    if key in _WON_ONLY_BY_FINISHING:
        best = _highest(merits(rows))
    else:
        rivals = [row for row in rows if _finishes_half(row)]
        best = _highest(merits(rivals)) & {row["behavior"] for row in contenders(rows)}
        if over_finished := merits(rivals, when_finished=True):
            best &= _highest(over_finished)
    everyone = merits(rows)
    return {label for label in best if everyone[label] > min(everyone.values())}


def main_losses(row: Row) -> list[tuple[str, float]]:
    """The parts of the score that cost half a point or more, with the points, the most first."""
    losses = [(part, lost) for part, lost in points_lost(row).items() if lost >= _LEAST_LOSS]
    return sorted(losses, key=lambda each: -each[1])


def describe_units(row: Row) -> str:
    """Why intervals and tests count fewer than the row's episodes. It is empty if they do not."""
    reasons = {"scene": "each scene counts once", "identical": "identical episodes count once"}
    if not row["grouped_by"]:
        return ""
    return (
        f"Intervals and tests count {row['episodes']:,} episodes as {row['units']:,}, because "
        f"{' and '.join(reasons[each] for each in row['grouped_by'])}."
    )


def _finishes_half(row: Row) -> bool:
    return bool(2 * row["finished"] >= row["episodes"])


def _highest(merits: Mapping[str, float]) -> set[str]:
    return {label for label, merit in merits.items() if merit == max(merits.values())}


def _score(row: Row) -> float:
    return _rounded(row["score"] or 0)


def _rounded(value: float) -> float:
    """Means that should be equal may differ in their last bits."""
    return float(f"{value:.12g}")
