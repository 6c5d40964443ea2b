"""Evaluating a policy on a fixed range of episodes."""

import math
from typing import Any

import numpy as np

from lanewise.common.checks import InputError
from lanewise.policies.policy import NetworkPolicy, Weights
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.episodes import EpisodeLog

LONGEST_EPISODE = 100_000  # steps
MOST_ROWS = 1024  # of the environments that evaluate; more would be no faster


def evaluation_envs(envs: Environments, episodes: int) -> Environments:
    """The smallest batch like `envs` that drives `episodes` of each scenario in the fewest rounds.

    Every world is stepped in every round, so a last round that is mostly empty would waste time.
    """
    rows_per_episode = max(len(envs.labels), 1) * envs.evaluation_seats
    rounds = math.ceil(episodes / max(MOST_ROWS // rows_per_episode, 1))
    return envs.for_evaluation(math.ceil(episodes / rounds))


def evaluate(
    policy: NetworkPolicy, envs: Environments, first_seed: int, episodes: int, trial: int = 1
) -> dict[str, Any]:
    """The figures of `episodes` of each scenario, on consecutive seeds.

    They do not depend on the number of environments. Taking episodes as they finish instead would
    favour the short ones. In self-play, the figures count each player of each episode. With a
    `trial` of several, each episode is followed by so many in all, through which the memory lasts.
    """
    whole, *logs = (EpisodeLog(envs.count, envs.labels, envs.has_costs) for _ in range(1 + trial))
    total = episodes * max(len(envs.labels), 1)
    envs.stop_at_ends(True)
    for done in range(0, total, envs.worlds):
        memories = None
        for number, log in enumerate(logs):
            envs.reset(first_seed + number * total + done)
            worlds = min(total - done, envs.worlds)
            memories = _drive_first_episodes(policy, envs, worlds, log, memories)
    envs.stop_at_ends(False)
    for log in logs:
        whole.add_sums(log.returns, log.outcomes, log.costs)
    return whole.drain() | ({"by_episode": [log.drain() for log in logs]} if trial > 1 else {})


def _drive_first_episodes(
    policy: NetworkPolicy,
    envs: Environments,
    worlds: int,
    log: EpisodeLog,
    memories: Weights | None = None,
) -> Weights | None:
    """Log every player of the episodes that the first `worlds` worlds have just begun.

    A world's episode lasts until none of its rows is playing. Until then, a row whose player has
    ended may be taken by a new one. A recurrent policy's memories are (rows, size), and those with
    which the rows have ended are returned.
    """
    actions = envs.action_space.scaled(envs.action_space.zeros(envs.count))
    playing = np.tile(np.arange(envs.worlds) < worlds, envs.seats) & ~envs.resting
    last = None
    for _ in range(LONGEST_EPISODE):
        memory = None if memories is None else memories[playing]
        actions[playing], memory = policy.step_in_rows(
            envs.features[playing], memory, envs.masks_of(playing)
        )
        step = envs.step(actions)
        log.record(step, counted=playing)
        if memory is not None:
            # All other rows get zeros, which is the memory that a new player starts with.
            memories = np.zeros((envs.count, memory.shape[1]), memory.dtype)
            last = memories.copy() if last is None else last
            memories[playing] = memory
            ended = playing & step.ended
            if (shown := ended & envs.resting).any():  # as in training, it sees how it has ended
                memories[shown] = policy.step_in_rows(step.following[shown], memories[shown])[1]
            last[ended], memories[ended] = memories[ended], 0

        # A row that has ended and plays again at once is in its world's next episode.
        occupied = (~envs.resting & ~step.ended).reshape(envs.seats, envs.worlds)
        playing = (occupied & playing.reshape(occupied.shape).any(axis=0)).ravel()
        if not playing.any():
            return last
    raise InputError(f"an episode outlasted {LONGEST_EPISODE:,} steps: give it a time limit")
