"""Which episodes of two benchmarks belong together."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanewise.benchmark.comparison.stored_episodes import StoredEpisodes
from lanewise.benchmark.comparison.stored_results import StoredResults
from lanewise.benchmark.statistics.units import Numbers, paired_units
from lanewise.common.checks import InputError


class PairedEpisodes(NamedTuple):
    """One behavior in one scenario, before and after, on the seeds that both have."""

    scenario: str
    old_behavior: str
    behavior: str
    old: StoredEpisodes
    new: StoredEpisodes
    units: Numbers


def pair_episodes(
    old: StoredResults, new: StoredResults, behaviors: Sequence[str] | None
) -> list[PairedEpisodes]:
    """By behavior, and then by scenario. There is at least one."""
    scenarios = [each for each in new.scenarios if each in old.scenarios]
    if not scenarios:
        raise InputError(f"no scenario is in both: {_contrast(old, new, 'scenarios')}")
    for scenario in scenarios:
        _check_same_fields(scenario, old, new)
    pairs = []
    for old_label, label in _pair_behaviors(old, new, behaviors):
        for scenario in scenarios:
            before, after = (
                old.episodes.get((scenario, old_label)),
                new.episodes.get((scenario, label)),
            )
            if before and after:
                _, *places = np.intersect1d(before.seeds, after.seeds, return_indices=True)
                before, after = before.at(places[0]), after.at(places[1])
                if len(after.seeds):
                    _check_same_scenes(scenario, before, after)
                    if not new.scenario_fields.get(scenario, {}).get("host"):  # it may not repeat
                        _check_same_starts(scenario, before, after)
                    units = paired_units(before.units, after.units)
                    pairs.append(PairedEpisodes(scenario, old_label, label, before, after, units))
    if not pairs:
        raise InputError(
            f"{old.path} and {new.path} have no seed in common: benchmark both with the same --seed"
        )
    return pairs


def describe_unpaired(
    results: StoredResults, paired: dict[tuple[str, str], int], behaviors: Sequence[str]
) -> Iterator[str]:
    """A sentence if episodes of these behaviors are left out. `paired` counts the others."""
    left_out = {
        labels: count
        for labels, episodes in results.episodes.items()
        if labels[1] in behaviors and (count := len(episodes.seeds) - paired.get(labels, 0))
    }
    if left_out:
        scenarios, drivers = (", ".join(dict.fromkeys(x)) for x in zip(*left_out, strict=True))
        yield (
            f"Left out, since only {results.path} has them: {sum(left_out.values()):,} episodes of "
            f"{drivers} in {scenarios}."
        )


def _pair_behaviors(
    old: StoredResults, new: StoredResults, chosen: Sequence[str] | None
) -> list[tuple[str, str]]:
    """Equal labels pair up. If that leaves one on each side, these do too."""
    if chosen is not None:
        if isinstance(chosen, str) or len(chosen) != 2:
            raise InputError(f"behaviors must be the old label and the new one, not {chosen!r:.80}")
        for results, label in zip((old, new), chosen, strict=True):
            if label not in results.behaviors:
                known = ", ".join(results.behaviors)
                raise InputError(f"{results.path} has no behavior {label!r}, only {known}")
        return [(chosen[0], chosen[1])]
    shared = [each for each in new.behaviors if each in old.behaviors]
    gone, added = ([x for x in side.behaviors if x not in shared] for side in (old, new))
    if gone and added and len(gone) + len(added) > 2:
        raise InputError(
            f"cannot tell which behaviors to pair: {_contrast(old, new, 'behaviors')}. Name an old "
            "and a new one with --behaviors"
        )
    return [*zip(shared, shared, strict=True), *zip(gone, added, strict=False)]


def _contrast(old: StoredResults, new: StoredResults, what: str) -> str:
    return "; ".join(f"{each.path} has {', '.join(getattr(each, what))}" for each in (old, new))


def _check_same_fields(scenario: str, old: StoredResults, new: StoredResults) -> None:
    fields = (each.scenario_fields.get(scenario, {}) for each in (old, new))
    for field, before, after in _differences("", *fields):
        raise InputError(
            f"the scenario {scenario} differs: its {field} is {before!r:.60} in {old.path}, and "
            f"{after!r:.60} in {new.path}"
        )


def _differences(field: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """A later release may have more fields, and another checkout has its files elsewhere."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key in new):
            yield from _differences(f"{field}.{key}".lstrip("."), old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, items in enumerate(zip(old, new, strict=True)):
            yield from _differences(f"{field}[{place}]", *items)
    elif _without_folder(old) != _without_folder(new):
        yield field, old, new


def _without_folder(value: Any) -> Any:
    is_path = isinstance(value, str) and os.path.isabs(value)  # noqa: PTH117
    return Path(value).name if is_path else value


def _check_same_scenes(scenario: str, old: StoredEpisodes, new: StoredEpisodes) -> None:
    differs = (old.scenes != new.scenes) & (old.scenes != "") & (new.scenes != "")
    for place in np.flatnonzero(differs)[:1]:
        raise InputError(
            f"the scenario {scenario} differs: seed {new.seeds[place]} was in the scene "
            f"{old.scenes[place]}, and is now in {new.scenes[place]}"
        )


def _check_same_starts(scenario: str, old: StoredEpisodes, new: StoredEpisodes) -> None:
    """A few may differ by rounding on another machine."""
    is_known = ~np.isnan(old.starts - new.starts)
    differing = np.count_nonzero(is_known & (old.starts != new.starts))
    if differing > np.count_nonzero(is_known) / 2:
        raise InputError(
            f"the scenario {scenario} differs: {differing:,} of {len(new.seeds):,} episodes begin "
            "otherwise, as after a change to its fields, its files or lanewise's version"
        )
