"""Trials: several episodes that a learner takes for one, as in RL² (Duan et al., 2016)."""

import numpy as np

from lanewise.envs.batch import Flags
from lanewise.training.experience.environments import Step


class Trials:
    """The memory and the return last from a trial's first episode to its last."""

    saved = ("ended", "is_between")

    def __init__(self, count: int, episodes: int) -> None:
        self._episodes = episodes
        self.ended = np.zeros(count, np.int64)  # episodes of each row's trial
        self.is_between = np.zeros(count, bool)  # two of them

    def starting(self, episodes_starting: Flags) -> Flags:
        return episodes_starting & ~self.is_between

    def joined(self, step: Step) -> Step:
        """The step as one of a trial. A rest between two episodes counts as a step of it."""
        starting, has_ended = self.starting(step.starting), step.ended & step.acted
        acted = step.acted | self.is_between
        self.ended = self.ended * ~starting + has_ended
        is_over = has_ended & (self.ended >= self._episodes)
        self.is_between = (self.is_between & ~step.starting) | (has_ended & ~is_over)
        return step._replace(
            starting=starting, acted=acted, ended=is_over, terminated=step.terminated & is_over
        )
