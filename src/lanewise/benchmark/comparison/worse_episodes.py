"""The episodes that got worse."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.comparison.pairing import PairedEpisodes
from lanewise.benchmark.comparison.stored_episodes import OUTCOMES, StoredEpisodes
from lanewise.benchmark.comparison.stored_results import StoredResults
from lanewise.benchmark.score import PARTS

# A collision counts 1 more if it is the ego's fault.
_SEVERITY = {"success": 0, "timeout": 1, "collision": 2, "offroad": 3, "error": 4}
_SEVERITIES = np.array([_SEVERITY[outcome] for outcome in OUTCOMES])


def worse_episodes(
    pairs: Sequence[PairedEpisodes], new: StoredResults, tolerance: float, limit: int
) -> tuple[int, list[dict[str, Any]]]:
    """How many there are, and the worst of them, among which no two are identical.

    One is worse if it lost points. If it neither lost nor won any, its outcome decides.
    """
    count, found = 0, []
    for pair in pairs:
        lost = np.nan_to_num(pair.old.scores - pair.new.scores)
        lost[np.abs(lost) <= tolerance] = 0
        graver = _severities(pair.new) - _severities(pair.old)
        places = np.flatnonzero(np.where(lost != 0, lost, graver) > 0)
        count += len(places)
        changes = np.column_stack([-lost.round(2), -graver, pair.units])[places]
        for place in places[np.unique(changes, axis=0, return_index=True)[1][:limit]]:
            found.append((lost[place], graver[place], pair, place))
    found.sort(key=lambda each: each[:2], reverse=True)
    return count, [_described(pair, place, new, tolerance) for *_, pair, place in found[:limit]]


def _severities(episodes: StoredEpisodes) -> NDArray[np.int64]:
    return np.asarray(_SEVERITIES[episodes.outcomes] + episodes.at_fault)


def _described(
    pair: PairedEpisodes, place: int, new: StoredResults, tolerance: float
) -> dict[str, Any]:
    seed, lost = int(pair.new.seeds[place]), {}
    if pair.old.has_scores and pair.new.has_scores:
        more = zip(PARTS, (pair.new.lost[place] - pair.old.lost[place]).tolist(), strict=True)
        lost = {part: each for part, each in sorted(more, key=lambda x: -x[1]) if each > tolerance}
    return {
        "scenario": pair.scenario,
        "behavior": pair.behavior,
        "seed": seed,
        "scene": pair.new.scenes[place],
        "old": _side(pair.old, place),
        "new": _side(pair.new, place),
        "lost": lost,
        "command": new.command(pair.scenario, pair.behavior, seed),
    }


def _side(episodes: StoredEpisodes, place: int) -> dict[str, Any]:
    return {
        "score": float(episodes.scores[place]) if episodes.has_scores else None,
        "outcome": OUTCOMES[episodes.outcomes[place]],
        "at_fault": bool(episodes.at_fault[place]),
        "cause": episodes.causes[place],
    }
