"""Comparing two benchmarks, as a gate in continuous integration does."""

import numbers
from collections.abc import Iterator, Sequence
from typing import Any

from lanewise.benchmark.comparison.loss_tests import fewest_units, have_scores, loss_tests
from lanewise.benchmark.comparison.pairing import PairedEpisodes, describe_unpaired, pair_episodes
from lanewise.benchmark.comparison.stored_results import StoredResults
from lanewise.benchmark.comparison.worse_episodes import worse_episodes
from lanewise.common.checks import InputError, whole_number
from lanewise.fileio.files import PathLike

TOLERANCE = 0.1  # points
LIMIT = 10  # episodes


def compare_benchmarks(
    old: PathLike,
    new: PathLike,
    *,
    behaviors: Sequence[str] | None = None,
    tolerance: float = TOLERANCE,
    limit: int = LIMIT,
) -> dict[str, Any]:
    """Pair the episodes of two benchmarks by scenario, behavior and seed, and test for a loss.

    Between equally good planners, it finds one in at most 5% of the calls.

    Args:
        old: the folder of the earlier benchmark, or its `summary.json` or `episodes.csv`.
        new: the same, of the later one.
        behaviors: an old label and a new one, to compare only these. By default equal labels are
            paired, and if that leaves one on each side, these are too.
        tolerance: the points by which an episode's score may change and count as unchanged.
        limit: how many of the episodes that got worse to list.

    Returns:
        A dict with `is_worse`, which is true if any loss is significant; the `tests`, each with its
        `scenario`, `behavior`, `metric`, the means `old` and `new`, `adjusted_p_value` and
        `is_worse`; the number of `worse_episodes`; the `worst` of them, each with its `seed`, the
        points `lost` by part, and the `command` that replays it; and `notes` on what was left out.
    """
    if not isinstance(tolerance, numbers.Real) or not 0 <= float(tolerance) < 100:
        raise InputError(f"tolerance must be at least 0 and under 100 points, not {tolerance!r}")
    limit = whole_number("limit", limit, 0, 10**9)
    before, after = StoredResults(old), StoredResults(new)
    pairs = pair_episodes(before, after, behaviors)
    tests = loss_tests(pairs, tolerance)
    count, worst = worse_episodes(pairs, after, tolerance, limit)
    return {
        "is_worse": any(each["is_worse"] for each in tests),
        "tests": tests,
        "worse_episodes": count,
        "worst": worst,
        "notes": [*_notes(before, after, pairs, behaviors), *_notes_on_units(tests)],
    }


def _notes(
    old: StoredResults,
    new: StoredResults,
    pairs: Sequence[PairedEpisodes],
    chosen: Sequence[str] | None,
) -> Iterator[str]:
    paired = {(each.scenario, each.old_behavior): len(each.units) for each in pairs}
    yield from describe_unpaired(old, paired, chosen[:1] if chosen else old.behaviors)
    paired = {(each.scenario, each.behavior): len(each.units) for each in pairs}
    yield from describe_unpaired(new, paired, chosen[1:] if chosen else new.behaviors)
    if not have_scores(pairs):
        path = new.path if pairs[0].old.has_scores else old.path
        yield f"{path} has no score, so success is tested in its place."
    for each in (old, new):
        if not each.scenario_fields:
            yield f"{each.path} has no summary.json, so its scenarios' fields are not checked."


def _notes_on_units(tests: Sequence[dict[str, Any]]) -> Iterator[str]:
    if any(each["units"] < each["episodes"] for each in tests if each["scenario"] is not None):
        yield "Each scene of a set counts once, and so do identical episodes."
    fewest = fewest_units(len(tests))
    too_few = {x["scenario"]: None for x in tests if x["units"] < fewest and not x["is_worse"]}
    if scenarios := [each for each in too_few if each is not None]:
        yield (
            f"Too few different episodes or scenes to show any loss in {', '.join(scenarios)}: "
            f"that takes at least {fewest}."
        )
