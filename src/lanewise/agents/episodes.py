"""Statistics of whole episodes: those met in training, and those of a fixed evaluation."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise._checks import Floats
from lanewise.behaviors.learned import Policy
from lanewise.world.outcome import Outcome, outcome_rates


class EpisodeLog:
    """Sums each environment's rewards, and keeps the episodes that have ended."""

    def __init__(self, num_envs: int) -> None:
        self._running = np.zeros(num_envs)
        self._returns: list[float] = []
        self._outcomes: list[Outcome] = []

    def record(self, rewards: Floats, ended: NDArray[np.bool_], info: dict[str, Any]) -> None:
        self._running += rewards
        if not ended.any():
            return
        self._returns += self._running[ended].tolist()
        self._running[ended] = 0
        if "outcome" in info["final_info"]:
            self._outcomes += info["final_info"]["outcome"][ended].tolist()

    def drain(self) -> dict[str, float]:
        """The episodes since the last call. If there were none, their count stands alone."""
        summary = {"episodes": float(len(self._returns))}
        if self._returns:
            summary["mean_return"] = float(np.mean(self._returns))
        if self._outcomes:
            summary |= outcome_rates(self._outcomes)
        self._returns, self._outcomes = [], []
        return summary


def evaluate(
    policy: Policy, envs: gymnasium.vector.VectorEnv[Any, Any, Any], seeds: Sequence[int]
) -> dict[str, float]:
    """One episode for each seed, however many environments there are.

    Taking episodes as they finish instead would favour the short ones.
    """
    log = EpisodeLog(envs.num_envs)
    for first in range(0, len(seeds), envs.num_envs):
        chunk = list(seeds[first : first + envs.num_envs])
        running = np.arange(envs.num_envs) < len(chunk)
        features, _ = envs.reset(seed=chunk + chunk[:1] * (envs.num_envs - len(chunk)))  # type: ignore[arg-type]
        while running.any():
            features, rewards, terminated, truncated, info = envs.step(policy(features))
            ended = running & (terminated | truncated)
            log.record(rewards * running, ended, info)
            running &= ~ended
    return log.drain()
