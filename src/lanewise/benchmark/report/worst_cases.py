"""Choosing each planner's worst episodes, and driving them again for the report."""

import functools
import heapq
import math
import pickle
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lanewise.benchmark.commands import RepeatCommands
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.driving import EpisodeTrace, run_episode
from lanewise.benchmark.execution.pools import Pool
from lanewise.benchmark.execution.workers import Worker, WorkerLost, set_deadline
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.report.page import CaseEpisode, WorstCase
from lanewise.benchmark.report.replays import Replay, make_replay

_CASES = 3  # for each scenario and behavior
_WORST_FIRST = ("error", "collision", "offroad", "timeout", "success")

EpisodeKey = tuple[str, str, int]  # scenario, behavior and seed


class _Rerun(NamedTuple):
    replay: Replay
    episode: EpisodeResult
    host_map: bytes | None  # pickled; only a running episode tells which map a host uses


def worst_cases(
    job: Job,
    journal: Journal,
    rows: Sequence[Mapping[str, Any]],
    pool: Pool,
    commands: RepeatCommands,
) -> list[WorstCase]:
    """For each of the summary's `rows`, its worst episodes beside another behavior's."""
    episodes: dict[EpisodeKey, EpisodeResult] = {}
    pairs: list[tuple[EpisodeKey, EpisodeKey | None]] = []
    ranked = sorted(rows, key=lambda each: -each["success_rate"])
    for row in rows:
        scenario, behavior = row["scenario"], row["behavior"]
        labels = [each["behavior"] for each in ranked if each["scenario"] == scenario]
        labels.remove(behavior)
        for seed, episode in _worst(journal, scenario, behavior):
            own = (scenario, behavior, seed)
            theirs = {(scenario, each, seed): journal.find(scenario, each, seed) for each in labels}
            others = {key: each for key, each in theirs.items() if each}
            # The strongest of those that did best on this seed.
            other = max(others, key=lambda key: _rank(others[key]), default=None)
            episodes |= {own: episode} | ({other: others[other]} if other else {})
            pairs.append((own, other))

    # One that hung or crashed would only do so again.
    repeatable = [key for key, episode in episodes.items() if not episode.lost_worker]
    reruns = dict(pool.map(_rerun_in_worker, repeatable))
    # Episodes on equal maps get the same object, so that the report holds that road once.
    host_map = functools.cache(pickle.loads)
    scene_map = functools.cache(lambda scenario, seed: job.scene(scenario, seed).map)

    @functools.cache
    def shown(key: EpisodeKey) -> CaseEpisode:
        (scenario, behavior, seed), episode = key, episodes[key]
        replay, again, map = None, episode, None
        if rerun := reruns.get(key):
            replay, again = rerun.replay, rerun.episode
            map = host_map(rerun.host_map) if rerun.host_map else scene_map(scenario, seed)
        return CaseEpisode(
            behavior,
            episode.outcome,
            bool(episode.values.get("at_fault")),
            episode.cause,
            commands.of_episode(*key),
            replay,
            map,
            replay_matches=(again.outcome, again.steps) == (episode.outcome, episode.steps),
        )

    return [
        WorstCase(
            own[0],
            own[2],
            episodes[own].scene if job.is_scene_set(own[0]) else "",
            shown(own),
            shown(other) if other else None,
        )
        for own, other in pairs
    ]


def _rank(episode: EpisodeResult) -> int:
    return _WORST_FIRST.index(episode.outcome)


def _worst(journal: Journal, scenario: str, behavior: str) -> list[tuple[int, EpisodeResult]]:
    def merit(item: tuple[int, EpisodeResult]) -> tuple[Any, ...]:
        episode = item[1]
        measures = (episode.values.get(name) for name in ("progress", "min_ttc", "min_gap"))
        defined = (math.inf if each is None else each for each in measures)
        return not episode.is_own_failure, _rank(episode), episode.lost_worker, *defined

    return heapq.nsmallest(_CASES, journal.episodes(scenario, behavior), key=merit)


def _rerun_in_worker(worker: Worker, key: EpisodeKey) -> _Rerun | None:
    try:
        return worker.call(_rerun, *key)
    except WorkerLost:
        return None


def _rerun(job: Job, scenario: str, behavior: str, seed: int) -> _Rerun | None:
    trace = EpisodeTrace([], [])
    episode = run_episode(job, scenario, behavior, seed, trace)
    if not trace.views:
        return None
    set_deadline("recording the replay")
    host_map = pickle.dumps(trace.views[0].map) if job.host else None
    return _Rerun(make_replay(trace.views, trace.plans), episode, host_map)
