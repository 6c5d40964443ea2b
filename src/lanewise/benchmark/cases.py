"""Choosing each planner's worst episodes, and driving them again for the report."""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import Any

from lanewise.benchmark.commands import Commands
from lanewise.benchmark.driving import Film, drive
from lanewise.benchmark.episodes import Episode
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.pools import Pool
from lanewise.benchmark.report.page import Case, Shown
from lanewise.benchmark.report.replays import Replay, record
from lanewise.benchmark.workers import Lost, Worker, allow

_CASES = 3  # for each scenario and behavior
_WORST_FIRST = ("error", "collision", "offroad", "timeout", "success")

Key = tuple[str, str, int]  # scenario, behavior and seed
Filmed = tuple[Replay, Episode] | None


def worst_cases(
    job: Job, journal: Journal, rows: Sequence[Mapping[str, Any]], pool: Pool, commands: Commands
) -> list[Case]:
    episodes: dict[Key, Episode] = {}
    pairs: list[tuple[Key, Key | None]] = []
    ranked = sorted(rows, key=lambda each: -each["success_rate"])
    for row in rows:
        scenario, behavior = row["scenario"], row["behavior"]
        rivals = [each["behavior"] for each in ranked if each["scenario"] == scenario]
        rivals.remove(behavior)
        for seed, episode in _worst(journal, scenario, behavior):
            own = (scenario, behavior, seed)
            theirs = {(scenario, each, seed): journal.find(scenario, each, seed) for each in rivals}
            others = {key: each for key, each in theirs.items() if each}
            # The strongest of those that did best on this seed.
            other = max(others, key=lambda key: _rank(others[key]), default=None)
            episodes |= {own: episode} | ({other: others[other]} if other else {})
            pairs.append((own, other))

    # One that hung or crashed would only do so again.
    films = dict(pool.map(_supervise, [key for key in episodes if not episodes[key].is_lost]))

    def shown(key: Key) -> Shown:
        episode, filmed = episodes[key], films.get(key)
        replay, again = filmed or (None, episode)
        return Shown(
            key[1],
            episode.outcome,
            bool(episode.values["at_fault"]),
            episode.cause,
            commands.of_episode(*key),
            replay,
            is_faithful=(again.outcome, again.steps) == (episode.outcome, episode.steps),
        )

    return [
        Case(own[0], own[2], shown(own), shown(other) if other else None) for own, other in pairs
    ]


def _rank(episode: Episode) -> int:
    return _WORST_FIRST.index(episode.outcome)


def _worst(journal: Journal, scenario: str, behavior: str) -> list[tuple[int, Episode]]:
    def merit(item: tuple[int, Episode]) -> tuple[Any, ...]:
        episode = item[1]
        measures = (episode.values.get(name) for name in ("progress", "min_ttc", "min_gap"))
        defined = (math.inf if each is None else each for each in measures)
        return not episode.is_own_failure, _rank(episode), episode.is_lost, *defined

    return heapq.nsmallest(_CASES, journal.episodes(scenario, behavior), key=merit)


def _supervise(worker: Worker, key: Key) -> Filmed:
    try:
        return worker.call(_film, *key)
    except Lost:
        return None


def _film(job: Job, scenario: str, behavior: str, seed: int) -> Filmed:
    film = Film([], [])
    episode = drive(job, scenario, behavior, seed, film)
    allow("recording the replay")
    return (record(film.views, film.plans), episode) if film.views else None
