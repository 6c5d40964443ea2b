"""Our own worlds as the trainers' environments, which a checkpoint can bring back exactly."""

import collections
import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.envs.batch import TRAINING_SEEDS, Batch, Flags, seats_of
from lanewise.envs.spec import EnvSpec
from lanewise.observers.observer import Features
from lanewise.policies.architecture import ActionSpace
from lanewise.policies.tensor_file import Tensors
from lanewise.training.experience.environments import Environments, Seeds, Step
from lanewise.world.outcome import OUTCOMES, Outcome

_TIMEOUT = OUTCOMES.index(Outcome.TIMEOUT)


class Worlds(Environments):
    """An episode is saved as its seed and the actions so far, and restored by driving it again.

    That holds nothing of the core's layout, and also rebuilds what a Python observer, reward or
    teacher remembers.
    """

    seeds = Seeds(TRAINING_SEEDS, 2**61, 2**62)  # all above any seed that is typed

    def __init__(self, spec: EnvSpec, count: int, threads: int, self_play: bool = False) -> None:
        """`count` is rounded up to whole worlds, of which the scenarios have equal parts."""
        scenarios, seats = len(spec.scenarios), seats_of(spec) if self_play else 1
        size = math.ceil(count / (scenarios * seats)) * scenarios
        self.batch = Batch(spec, size, threads, self_play)
        space = ActionSpace.of(spec.actions.space)
        super().__init__(self.batch.rows, len(spec.observer.feature_names), space, spec.labels())
        self.spec, self.seats = spec, self.batch.seats
        self._threads, self._self_play = threads, self_play
        self._ages = np.zeros(size, np.int64)  # steps since each world's episode began
        self._actions: collections.deque[NDArray[Any]] = collections.deque()  # since the oldest did

    def typical_features(self) -> Features:
        is_seen = self.features.any(axis=1)  # an empty seat's are zeros
        return self.features[is_seen] if self._self_play and is_seen.any() else self.features

    def reset(self, first_seed: int) -> None:
        self._take_seats(self._reset(first_seed), np.ones(self.count, bool))

    def step(self, actions: NDArray[Any]) -> Step:
        report = self.batch.step(actions)
        ended = report.outcomes != 0
        step = Step(
            self.features,
            self.starting,
            ~self.resting,
            report.terms.sum(axis=0),
            ended & (report.outcomes != _TIMEOUT),
            ended,
            report.features,
            report.outcomes,
        )
        self._ages = (self._ages + 1) * step.acted.reshape(self.seats, -1).any(axis=0)
        self._actions.append(actions)
        for _ in range(len(self._actions) - self._ages.max()):
            self._actions.popleft()
        self._take_seats(report.features, may_start=self.resting)
        return step

    def for_evaluation(self, episodes: int) -> "Worlds":
        count = episodes * len(self.labels) * self.seats
        return Worlds(self.spec, count, self._threads, self._self_play)

    def state_dict(self) -> Tensors:
        return {
            "seeds": self.batch.seeds(),
            "ages": self._ages,
            "actions": np.array(self._actions),
            "features": self.features,
        }

    def load_state_dict(self, state: Tensors) -> None:
        history = state["actions"]
        for index in range(len(history) + 1):
            # Each episode starts just in time. Until then, its world drives on to no purpose.
            due = state["ages"] == len(history) - index
            report = self.batch.step(history[index - 1]) if index else None
            features = self.batch.reset(due, state["seeds"]).features
            restarted = np.tile(due, self.seats)
            if report:
                features = np.where(restarted[:, None], features, report.features)
            self._take_seats(features, may_start=restarted | self.resting)
        self._ages, self._actions = state["ages"], collections.deque(history)
        if not np.array_equal(self.features, state["features"]):
            warnings.warn(
                "the saved episodes came out differently when driven again, so this run will not "
                "end exactly as an uninterrupted one",
                stacklevel=1,
            )

    def _reset(self, first_seed: int) -> Features:
        self._ages = np.zeros(self.worlds, np.int64)
        seeds = np.arange(self.worlds, dtype=np.uint64) + np.uint64(first_seed)
        return self.batch.reset(np.ones(self.worlds, bool), seeds).features

    def _take_seats(self, features: Features, may_start: Flags) -> None:
        """A seat rests from its player's outcome until it is given another car."""
        playing = self.batch.playing()
        self._arrive(features, starting=may_start & playing, resting=~playing)
