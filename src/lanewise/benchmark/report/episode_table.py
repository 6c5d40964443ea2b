"""The episodes that the report lists, as arrays. `episodes.js` reads them."""

import array
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import Journal
from lanewise.benchmark.report.packing import pack, pack_floats, pack_integers
from lanewise.benchmark.report.reasons import REASONS

MOST_LISTED = 100_000  # episodes, of which each takes about 70 bytes of the page

# A text is given as its index among the table's texts, and `reasons` has a bit for each reason.
FACTS = ("outcome", "scene", "cause", "steps", "reasons", "events", "lostWorker")


class EpisodeTable:
    """A row for each scenario, behavior and listed seed, in that order.

    If a job has too many episodes, each scenario lists the seeds of the lowest mean score.
    """

    def __init__(
        self, job: Job, journal: Journal, behaviors: Sequence[str], names: Sequence[str]
    ) -> None:
        """`names` are those of the values to keep."""
        self.scenarios, self.behaviors, self.names = [*job.scenarios], behaviors, names
        pairs = len(self.scenarios) * len(behaviors)
        count = min(len(job.seeds), max(MOST_LISTED // pairs, 1))
        self.rows = np.arange(pairs * count).reshape(-1, len(behaviors), count)
        self.seeds = [_listed_seeds(job, journal, each, count) for each in self.scenarios]
        self._values = np.empty((len(names), self.rows.size), np.float32)
        self._facts = np.empty((len(FACTS), self.rows.size), np.int32)
        self._texts = {"": 0}
        self._events = array.array("i")  # of each: milliseconds, text, part, metric, other's id
        with np.errstate(over="ignore"):  # a custom metric may exceed float32
            for row, episode in enumerate(self._episodes(journal)):
                self._values[:, row] = [*map(episode.values.get, names)]
                self._facts[:, row] = self._note(episode)

    def key(self, row: int) -> tuple[str, str, int]:
        """A row's scenario, behavior and seed."""
        scenario, behavior, place = map(int, np.unravel_index(row, self.rows.shape))
        return self.scenarios[scenario], self.behaviors[behavior], self.seeds[scenario][place]

    def value(self, name: str) -> NDArray[np.float32]:
        """(rows,), with NaN where an episode defines none."""
        return np.asarray(self._values[self.names.index(name)])

    def fact(self, name: str) -> NDArray[np.int32]:
        """(rows,)"""
        return np.asarray(self._facts[FACTS.index(name)])

    def packed(self) -> dict[str, str]:
        """By the ids of the page's elements that hold them."""
        return {
            "values": pack_floats(self._values),
            "facts": pack_integers(self._facts),
            "events": pack_integers(np.reshape(self._events, (-1, 5)).T),
            "texts": pack([*self._texts]),
        }

    def _episodes(self, journal: Journal) -> Iterator[EpisodeResult]:
        listed = zip(self.scenarios, map(set, self.seeds), strict=True)
        for (scenario, seeds), behavior in itertools.product(listed, self.behaviors):
            yield from (
                each for seed, each in journal.episodes(scenario, behavior) if seed in seeds
            )

    def _note(self, episode: EpisodeResult) -> tuple[int, ...]:
        """Keep its events and texts, and return its `FACTS`."""
        for event in episode.events:
            other = "" if event.other_id is None else str(event.other_id)
            texts = map(self._index, (event.text, event.part, event.metric, other))
            self._events.extend((round(1000 * event.time), *texts))
        reasons = sum(1 << bit for bit, each in enumerate(REASONS) if each.holds_for(episode))
        texts = map(self._index, (episode.outcome, episode.scene, episode.cause))
        return *texts, episode.steps, reasons, len(episode.events), episode.lost_worker

    def _index(self, text: Any) -> int:
        return self._texts.setdefault(text, len(self._texts))


def _listed_seeds(job: Job, journal: Journal, scenario: str, count: int) -> Sequence[int]:
    if count == len(job.seeds):
        return job.seeds
    totals = np.zeros(len(job.seeds))
    for behavior in job.behaviors:
        totals += [
            each.values.get("score") or 0 for _, each in journal.episodes(scenario, behavior)
        ]
    return [job.seeds[place] for place in np.sort(np.argsort(totals, kind="stable")[:count])]
