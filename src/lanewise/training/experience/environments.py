"""A batch of environments as the trainers see it, whoever wrote them and however they reset."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from lanewise.behaviors.action_space import ActionSpace
from lanewise.common.checks import Floats
from lanewise.envs.batch import Flags
from lanewise.observers.observer import Features
from lanewise.observers.shapes import size_of
from lanewise.policies.tensor_file import Tensors


class Step(NamedTuple):
    """One entry for each environment. No step spans two episodes."""

    features: Features  # that were acted on
    starting: Flags  # those are an episode's first
    acted: Flags  # false where the environment was resting, and the rest means nothing
    rewards: Floats
    terminated: Flags
    ended: Flags  # terminated or truncated
    following: Features  # where `ended`, the episode's last
    outcomes: NDArray[np.uint8]  # indices into OUTCOMES; 0 in an environment that has none
    # Of `features` and of `following`. They have no columns unless the actions are masked.
    masks: Flags
    following_masks: Flags
    costs: NDArray[np.float32]  # (COSTS, environments), or no rows unless the run has limits
    penalties: NDArray[Any]  # the part of `rewards` that comes from PENALTY_TERMS


class Seeds(NamedTuple):
    """Ranges of episodes that never overlap."""

    training: range
    choosing: int  # the first of those that pick the best agent
    reporting: int  # the first of those that judge it


class Environments(abc.ABC):
    """Arrays have a row for each environment, which is a seat of a world.

    The episode of a world with several seats lasts until none of its rows is playing. Until then,
    a resting row may start again with a new player, though never in the step in which its last
    player ended.
    """

    seeds: Seeds

    def __init__(
        self,
        count: int,
        observation_space: Space[Any],
        action_space: ActionSpace,
        labels: Sequence[str] = (),
    ) -> None:
        self.count, self.action_space = count, action_space
        self.observation_space, feature_count = observation_space, size_of(observation_space)
        self.seats = 1  # environments in a world: `seat * worlds + world` is the index of each
        self.evaluation_seats = 1  # the same in those of `for_evaluation`
        self.has_costs = False
        self.first_odds: Sequence[float] = ()  # of the choices, for a new policy
        self.labels = labels  # of the scenarios
        self.scenario_of = np.arange(count) % max(len(labels), 1)  # changed only in place
        self.features: Features = np.zeros((count, feature_count), np.float32)  # to act on next
        self.masks: Flags = np.zeros((count, 0), bool)  # of the possible actions, if heeded
        self.starting: Flags = np.ones(count, bool)
        self.resting: Flags = np.zeros(count, bool)  # has no player, so its action is ignored
        # Asked after every step and reset, since it may remember what it has seen.
        self.teacher: Callable[[], NDArray[Any]] | None = None
        self.advice = action_space.zeros(count)

    @property
    def worlds(self) -> int:
        return self.count // self.seats

    def typical_features(self) -> Features:
        """A sample to normalise by."""
        return self.features

    def masks_of(self, rows: Any) -> Flags | None:
        """As a policy takes them."""
        return self.masks[rows] if self.masks.size else None

    @abc.abstractmethod
    def reset(self, first_seed: int) -> None:
        """World `i` starts the episode with seed `first_seed + i`."""

    def reset_for_training(self, random: np.random.Generator) -> None:
        seeds = self.seeds.training
        self.reset(seeds[int(random.integers(len(seeds) - self.count))])

    @abc.abstractmethod
    def step(self, actions: NDArray[Any]) -> Step:
        """`actions` are rows, in the environments' own units."""

    def stop_at_ends(self, stops: bool) -> None:  # noqa: B027
        """Say that a world may rest after its episode, since nobody needs the next one."""

    @abc.abstractmethod
    def for_evaluation(self, episodes: int) -> "Environments":
        """Others like these for `episodes` of each scenario, or these if no more can be made."""

    @abc.abstractmethod
    def state_dict(self) -> Tensors: ...

    @abc.abstractmethod
    def load_state_dict(self, state: Tensors) -> None:
        """Take up the saved episodes if that can be done, and else keep the running ones."""

    def _arrive(self, features: Features, starting: Flags, resting: Flags) -> None:
        self.features, self.starting, self.resting = features, starting, resting
        if self.teacher:
            self.advice = self.action_space.unscaled(self.teacher())
