"""Statistics of whole episodes, in training, evaluation and recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats
from lanewise.envs.batch import Flags
from lanewise.rewards.reward import COSTS, MEAN_COSTS
from lanewise.training.experience.environments import Step
from lanewise.world.outcome import OUTCOMES


class EpisodeLog:
    """Sums each row's rewards, and counts the episodes that have ended.

    In self-play, the drive of each player is an episode, and a row may have several in turn.
    """

    def __init__(self, count: int, labels: Sequence[str], has_costs: bool = False) -> None:
        self.saved = ("running", "returns", "outcomes", *["costs"] * has_costs)
        self._labels = labels
        scenarios = max(len(labels), 1)
        self.scenario_of = np.arange(count) % scenarios
        self.running = np.zeros(count)
        self.returns: Floats = np.zeros(scenarios)
        self.outcomes: Floats = np.zeros((scenarios, len(OUTCOMES)))
        # These count as they arise, and not at the end of their episode.
        self.costs: Floats = np.zeros((scenarios, len(COSTS) * has_costs))

    def record(self, step: Step, counted: Flags | bool = True) -> None:
        """Add a step. Only episodes that end in the `counted` rows enter the figures."""
        self.running = self.running * ~step.starting + step.rewards
        self._count_costs(step.costs * counted)
        if (ended := (step.ended & step.acted & counted).nonzero()[0]).size:
            self._count(ended, self.running[ended], step.outcomes[ended])

    def record_stacked(self, steps: Step) -> None:
        """Add several steps, whose arrays are (steps, rows)."""
        sums, carried = np.empty_like(steps.rewards), ~steps.starting
        for index, rewards in enumerate(steps.rewards):
            sums[index] = self.running = self.running * carried[index] + rewards
        self._count_costs(steps.costs.sum(axis=0, dtype=np.float64))
        ended = np.flatnonzero(steps.ended & steps.acted)
        self._count(ended % len(self.running), sums.take(ended), steps.outcomes.take(ended))

    def drain(self) -> dict[str, Any]:
        """The figures of all episodes since the last call, and under `scenarios` of each's own."""
        sums = self.take_sums()
        figures = _figures(*(each.sum(axis=0) for each in sums))
        each = map(_figures, *sums)
        figures["scenarios"] = dict(zip(self._labels, each, strict=False))
        return figures

    def take_sums(self) -> tuple[Floats, Floats, Floats]:
        """Each scenario's returns, counts of outcomes and costs, which then start from 0 again."""
        sums = self.returns, self.outcomes, self.costs
        self.returns, self.outcomes, self.costs = map(np.zeros_like, sums)
        return sums

    def add_sums(self, returns: Floats, outcomes: Floats, costs: Floats) -> None:
        self.returns, self.outcomes = self.returns + returns, self.outcomes + outcomes
        self.costs = self.costs + costs

    def _count_costs(self, costs: NDArray[Any]) -> None:
        if self.costs.size:
            np.add.at(self.costs, self.scenario_of, costs.T)

    def _count(self, rows: NDArray[np.intp], returns: Floats, outcomes: NDArray[np.uint8]) -> None:
        scenarios = self.scenario_of[rows]
        np.add.at(self.returns, scenarios, returns)
        np.add.at(self.outcomes, (scenarios, outcomes), 1)


def _figures(returns: Any, outcomes: Floats, costs: Floats) -> dict[str, Any]:
    """If no episode has ended, their count stands alone."""
    count = int(outcomes.sum())
    figures: dict[str, Any] = {"episodes": count}
    if count:
        figures["mean_return"] = float(returns / count)
        totals = zip(COSTS, costs.tolist(), strict=False)
        figures |= {MEAN_COSTS[name]: total / count for name, total in totals}
    if count and not outcomes[0]:
        named = zip(OUTCOMES[1:], outcomes[1:].tolist(), strict=True)
        figures |= {f"{outcome}_rate": times / count for outcome, times in named}
    return figures
