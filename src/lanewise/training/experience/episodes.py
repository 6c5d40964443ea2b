"""Statistics of whole episodes: those met in training, and those of a fixed evaluation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise.common.checks import Floats, InputError
from lanewise.policies.policy import NetworkPolicy
from lanewise.training.experience.environments import Environments, Step
from lanewise.world.outcome import OUTCOMES

LONGEST_EPISODE = 100_000  # steps


class EpisodeLog:
    """Sums each environment's rewards, and counts the episodes that have ended."""

    saved = ("running", "returns", "outcomes")

    def __init__(self, count: int, labels: Sequence[str]) -> None:
        self._labels = labels
        scenarios = max(len(labels), 1)
        self._scenario_of = np.arange(count) % scenarios
        self.running = np.zeros(count)
        self.returns = np.zeros(scenarios)
        self.outcomes = np.zeros((scenarios, len(OUTCOMES)))

    def record(self, step: Step) -> None:
        self.running = self.running * ~step.starting + step.rewards
        if (ended := step.ended.nonzero()[0]).size:
            scenarios = self._scenario_of[ended]
            np.add.at(self.returns, scenarios, self.running[ended])
            np.add.at(self.outcomes, (scenarios, step.outcomes[ended]), 1)

    def drain(self) -> dict[str, Any]:
        """The figures of all episodes since the last call, and under `scenarios` of each's own."""
        figures = _figures(self.returns.sum(), self.outcomes.sum(axis=0))
        each = map(_figures, self.returns, self.outcomes)
        figures["scenarios"] = dict(zip(self._labels, each, strict=False))
        self.returns[:] = self.outcomes[:] = 0
        return figures


def _figures(returns: float, outcomes: Floats) -> dict[str, Any]:
    """If no episode has ended, their count stands alone."""
    count = int(outcomes.sum())
    figures: dict[str, Any] = {"episodes": count}
    if count:
        figures["mean_return"] = float(returns / count)
    if count and not outcomes[0]:
        named = zip(OUTCOMES[1:], outcomes[1:].tolist(), strict=True)
        figures |= {f"{outcome}_rate": times / count for outcome, times in named}
    return figures


def evaluate(
    policy: NetworkPolicy, envs: Environments, first_seed: int, episodes: int
) -> dict[str, Any]:
    """`episodes` of each scenario, on consecutive seeds, however many environments there are.

    Taking episodes as they finish instead would favour the short ones. In self-play, the figures
    count each car of each episode.
    """
    log, total = EpisodeLog(envs.count, envs.labels), episodes * max(len(envs.labels), 1)
    actions = envs.action_space.scaled(envs.action_space.zeros(envs.count))
    for batch in range(math.ceil(total / envs.worlds)):
        envs.reset(first_seed + batch * envs.worlds)
        is_wanted = np.arange(envs.count) % envs.worlds < total - batch * envs.worlds
        running, memory = is_wanted & ~envs.resting, None
        for _ in range(LONGEST_EPISODE):
            actions[running], memory = policy.step(envs.features[running], memory)
            step = envs.step(actions)
            log.record(step._replace(ended=step.ended & running))
            memory = None if memory is None else memory[~step.ended[running]]
            running &= ~step.ended
            if not running.any():
                break
        else:
            raise InputError(
                f"an episode outlasted {LONGEST_EPISODE:,} steps: give it a time limit"
            )
    return log.drain()
