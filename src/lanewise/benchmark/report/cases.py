"""Choosing the episodes to replay, and the stretch of each.

Behaviors share seeds wherever they can, so that one replay serves as a case of its own behavior
and stands beside the cases of others.
"""

import collections
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.metrics import ERROR
from lanewise.benchmark.report.episode_table import EpisodeTable
from lanewise.benchmark.report.reasons import REASONS, Reason
from lanewise.world.outcome import Outcome

MOST_CASES = 3  # of a reason, for each scenario and behavior; a part of the score has one
WHOLE = 40.0  # s that an episode may last and be replayed whole
BEFORE, AFTER = 20.0, 5.0  # s around the event of a longer one
_LEAST_BEFORE = 8.0  # s; with so much before an event, another's stretch does for it
_MOST_FRAMES = 400
# Episodes to drive again for each scenario and behavior: the fewest, the most, and their share.
# Beyond that go the first case of each reason, one behavior beside it, and all cases of these.
_FEWEST_RERUNS, _MOST_RERUNS, _RERUN_SHARE = 6, 30, 0.06
_OWN_CRASHES = ("at_fault", "offroad")
_MOST_CLIPS = 2500  # more would not fit into the page


class Clip(NamedTuple):
    """A stretch of an episode."""

    row: int  # in the table of episodes
    steps: range  # it may go on beyond the episode's end


class Case(NamedTuple):
    """An episode that shows a reason."""

    clip: Clip
    reason: Reason
    place: int  # among the cases of its scenario, behavior and reason


def choose_cases(job: Job, journal: Journal, table: EpisodeTable) -> list[Case]:
    """For each scenario and behavior, the worst in each part and a few of each other reason."""
    cases = []
    for scenario, rows in zip(table.scenarios, table.rows, strict=True):
        dt = job.dt(scenario)
        stretches = collections.defaultdict[int, list[range]](list)  # by seed
        for row, reason, place in _chosen_rows(table, rows):
            *_, seed = key = table.key(row)
            episode = journal.find(*key)
            assert episode
            steps = _stretch(episode, reason, dt, stretches[seed])
            cases.append(Case(Clip(row, steps), reason, place))
    return cases


def choose_clips(job: Job, table: EpisodeTable, cases: Sequence[Case]) -> list[Clip]:
    """Those that are worth driving again, the most needed first."""
    ordered = sorted(cases, key=lambda case: (case.place, REASONS.index(case.reason)))
    others = {case.clip: _beside(table, case.clip) for case in ordered}
    firsts = [case.clip for case in ordered if not case.place]
    needed = [*firsts, *(each for clip in firsts for each in others[clip][:1])]
    needed += [case.clip for case in ordered if case.reason.name in _OWN_CRASHES]
    wanted = [each for clip in others for each in (clip, *others[clip][:1])]
    wanted += [each for clips in others.values() for each in clips]

    share = min(max(_RERUN_SHARE * len(job.seeds), _FEWEST_RERUNS), _MOST_RERUNS)
    room = share * len(table.behaviors)
    reruns = collections.defaultdict[str, set[int]](set)  # rows, by scenario
    chosen: dict[Clip, None] = {}
    for number, clip in enumerate([*needed, *wanted]):
        rows = reruns[table.key(clip.row)[0]]
        has_room = number < len(needed) or clip.row in rows or len(rows) < room
        # An episode that hung or crashed would only do so again.
        if has_room and not table.fact("lostWorker")[clip.row]:
            rows.add(clip.row)
            chosen[clip] = None
    return [*chosen][:_MOST_CLIPS]


def _chosen_rows(table: EpisodeTable, rows: NDArray[np.intp]) -> Iterator[tuple[int, Reason, int]]:
    """Among a scenario's `rows` (behaviors, seeds), each case's row, reason and place."""
    scores, reasons = table.value("score")[rows], table.fact("reasons")[rows]
    hardness, is_lost = -scores.mean(axis=0), table.fact("lostWorker")[rows]
    is_taken = np.zeros(rows.shape[1], bool)
    # Any failure shows its kind, so those come last and take the seeds that the others had to.
    for bit, reason in sorted(enumerate(REASONS), key=lambda each: each[1].is_failure):
        losses = np.zeros(rows.shape) if reason.is_failure else 100 - scores
        losses = table.value(reason.metric)[rows] if reason.part else losses
        for behavior, holds in enumerate(reasons >> bit & 1):
            # The last key counts most.
            keys = -hardness, scores[behavior], ~is_taken, is_lost[behavior], -losses[behavior]
            order = np.lexsort(keys)
            chosen = order[holds[order] == 1][: 1 if reason.part else MOST_CASES]
            is_taken[chosen] = True
            yield from ((int(row), reason, k) for k, row in enumerate(rows[behavior, chosen]))


def _stretch(episode: EpisodeResult, reason: Reason, dt: float, taken: list[range]) -> range:
    """The steps to show. They are one of those `taken` on the episode's seed, or join them."""
    last, event = episode.steps, reason.event_in(episode)
    # Being slow has no one moment.
    is_lasting = event.metric == Outcome.TIMEOUT if event else episode.outcome != ERROR
    if is_lasting or last * dt <= WHOLE:
        start, length, needed = 0, max(last, math.ceil(WHOLE / dt)), (0, last)
    else:
        step = min(math.ceil(event.time / dt), last) if event else last
        length = math.ceil((BEFORE + AFTER) / dt)
        start = max(min(step + math.ceil(AFTER / dt), last) - length, 0)
        needed = max(step - math.ceil(_LEAST_BEFORE / dt), 0), step
    stride = math.ceil(length / _MOST_FRAMES)
    for each in taken:
        if each.start <= needed[0] and needed[1] <= each[-1] and each.step <= stride:
            return each
    taken.append(range(start, start + length + stride, stride))
    return taken[-1]


def _beside(table: EpisodeTable, clip: Clip) -> list[Clip]:
    """The same stretch of the other behaviors on that seed, the highest score first."""
    scenario, behavior, place = np.unravel_index(clip.row, table.rows.shape)
    rows = np.delete(table.rows[scenario, :, place], behavior)
    best_first = rows[np.argsort(-table.value("score")[rows], kind="stable")]
    return [Clip(int(row), clip.steps) for row in best_first]
