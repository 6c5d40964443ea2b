"""Driving chosen episodes again, to record their replays."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import NamedTuple

from lanewise.benchmark.execution.driving import EpisodeTrace, run_episode
from lanewise.benchmark.execution.pools import Pool
from lanewise.benchmark.execution.workers import Worker, WorkerLost, set_deadline
from lanewise.benchmark.job import Job
from lanewise.benchmark.report.cases import Clip
from lanewise.benchmark.report.episode_table import EpisodeTable
from lanewise.benchmark.report.replays import Replay, make_replay


class _Rerun(NamedTuple):
    row: int
    key: tuple[str, str, int]  # scenario, behavior and seed
    stretches: tuple[range, ...]


def record_replays(table: EpisodeTable, clips: Sequence[Clip], pool: Pool) -> dict[Clip, Replay]:
    """In the order of `clips`, but without those whose episodes could not be driven again."""
    stretches: dict[int, list[range]] = {}
    for row, steps in clips:
        stretches.setdefault(row, []).append(steps)
    reruns = [_Rerun(row, table.key(row), tuple(each)) for row, each in stretches.items()]
    # Seed by seed, so that a worker still has the scene and its road from the episode before.
    reruns.sort(key=lambda each: each.key[::2])
    found = {
        # Many replays bring the same squares of road, of which one copy is enough.
        Clip(rerun.row, steps): replay._replace(road=tuple(map(sys.intern, replay.road)))
        for rerun, replays in pool.map(_rerun_in_worker, reruns)
        for steps, replay in zip(rerun.stretches, replays, strict=False)
    }
    return {clip: found[clip] for clip in clips if clip in found}


def _rerun_in_worker(worker: Worker, rerun: _Rerun) -> list[Replay]:
    try:
        return worker.call(_record, rerun)
    except WorkerLost:
        return []


def _record(job: Job, rerun: _Rerun) -> list[Replay]:
    trace = EpisodeTrace([], [])
    episode = run_episode(
        dataclasses.replace(job, metrics={}, trajectories=False), *rerun.key, trace
    )
    set_deadline("recording the replay")
    return [make_replay(trace, steps, episode) for steps in rerun.stretches if trace.views]
