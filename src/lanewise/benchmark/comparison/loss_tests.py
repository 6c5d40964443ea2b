"""Whether the losses are more than chance, with at most 5% false alarms over all tests together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.comparison.pairing import PairedEpisodes
from lanewise.benchmark.comparison.stored_episodes import OUTCOMES, StoredEpisodes
from lanewise.benchmark.statistics import inference
from lanewise.benchmark.statistics.ranking import SIGNIFICANCE
from lanewise.benchmark.statistics.units import Numbers, joined_units, renumbered

_BAD_WHEN_HIGH = "at_fault_rate"


def loss_tests(pairs: Sequence[PairedEpisodes], tolerance: float) -> list[dict[str, Any]]:
    """For each behavior, in each scenario and in all of them: its score, and its faults."""
    keys = ["score" if have_scores(pairs) else "success_rate", _BAD_WHEN_HIGH]
    tests: list[dict[str, Any]] = []
    for behavior in dict.fromkeys(each.behavior for each in pairs):
        own = [each for each in pairs if each.behavior == behavior]
        groups: list[tuple[str | None, list[PairedEpisodes], Numbers]]
        groups = [(each.scenario, [each], each.units) for each in own]
        groups += [(None, own, _pooled_units(own))] if len(own) > 1 else []
        for scenario, group, units in groups:
            labels = {
                "scenario": scenario,
                "behavior": behavior,
                "old_behavior": own[0].old_behavior,
            }
            tests += [labels | _test(group, units, key, tolerance) for key in keys]
    adjusted = inference.holm_adjusted([each["p_value"] for each in tests])
    return [
        test | {"adjusted_p_value": p, "is_worse": p < SIGNIFICANCE}
        for test, p in zip(tests, adjusted, strict=True)
    ]


def have_scores(pairs: Sequence[PairedEpisodes]) -> bool:
    return pairs[0].old.has_scores and pairs[0].new.has_scores


def fewest_units(tests: int) -> int:
    """With fewer, even a loss in every unit is not significant among so many tests."""
    return int(np.log2(tests / SIGNIFICANCE)) + 1


def _test(
    pairs: Sequence[PairedEpisodes], units: Numbers, key: str, tolerance: float
) -> dict[str, Any]:
    old = np.concatenate([_values(each.old, key) for each in pairs])
    new = np.concatenate([_values(each.new, key) for each in pairs])
    losses = new - old if key == _BAD_WHEN_HIGH else old - new
    if key == "score":
        losses[np.abs(losses) <= tolerance] = 0
    sums = np.bincount(units, losses)
    return {
        "metric": key,
        "episodes": len(units),
        "units": len(sums),
        "old": float(old.mean()),
        "new": float(new.mean()),
        "p_value": inference.sign_flip_p_value(sums),
    }


def _values(episodes: StoredEpisodes, key: str) -> NDArray[np.float64]:
    if key == "score":
        return episodes.scores
    flags = (
        episodes.at_fault
        if key == _BAD_WHEN_HIGH
        else episodes.outcomes == OUTCOMES.index("success")
    )
    return np.asarray(flags, float)


def _pooled_units(pairs: Sequence[PairedEpisodes]) -> Numbers:
    """Episodes of one seed are one unit, as a planner draws the same numbers in each scenario."""
    units = joined_units([each.units for each in pairs])
    seeds = renumbered(np.concatenate([each.new.seeds for each in pairs]).view(np.int64))
    is_alone = np.bincount(units)[units] == 1
    return renumbered(np.where(is_alone, -1 - seeds, units))
