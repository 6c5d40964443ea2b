"""What all trainers share."""

import abc
from collections.abc import Iterable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lanewise.observers.observer import Features
from lanewise.policies.architecture import Architecture
from lanewise.policies.policy import Weights
from lanewise.training.experience.environments import Environments, Step
from lanewise.training.experience.episodes import EpisodeLog
from lanewise.training.networks.network import Network
from lanewise.training.networks.optimiser import Optimiser
from lanewise.training.networks.team import Team
from lanewise.training.trainers.settings import AlgorithmSettings

OwnSettings = TypeVar("OwnSettings", bound=AlgorithmSettings)


class TrainerContext(NamedTuple):
    """What every trainer is built from, beside its algorithm's settings."""

    envs: Environments  # already reset
    architecture: Architecture
    discount: float
    reward_scale: float
    device: torch.device
    examples: tuple[Features, NDArray[Any]] | None = None  # features and actions to imitate
    threads: int = 1
    limits: Mapping[str, float] = {}  # on the mean costs of an episode


class Trainer(abc.ABC, Generic[OwnSettings]):
    """Draws its random numbers from torch's generator and the one that `iterate` is given.

    The run seeds both for each iteration, so `saved` names all that a checkpoint needs.
    """

    saved: tuple[str, ...] = ("envs", "episodes", "steps", "network", "optimiser")
    network: Network

    def __init__(self, context: TrainerContext, settings: OwnSettings) -> None:
        self.envs, self.discount, self.device = context.envs, context.discount, context.device
        self.settings, self._reward_scale = settings, context.reward_scale
        self.team = Team()
        self.episodes = EpisodeLog(self.envs.count, self.envs.labels, self.envs.has_costs)
        self.episodes.scenario_of = self.envs.scenario_of  # which a curriculum changes
        self.steps = 0

    @abc.abstractmethod
    def iterate(self, progress: float, random: np.random.Generator) -> Mapping[str, Tensor]:
        """Collect one rollout and learn, and return the losses. `progress` goes from 0 to 1."""

    def adopt(self, weights: Mapping[str, Weights]) -> None:
        """Start from another agent's weights."""
        self.network.adopt(weights)

    def act(self, actions: NDArray[Any]) -> Step:
        """Step the environments by the network's actions."""
        step = self.envs.step(self.envs.action_space.scaled(actions))
        self.episodes.record(step)
        self.steps += int(np.count_nonzero(step.acted))
        return step._replace(rewards=self._reward_scale * step.rewards)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        narrow = array.astype(np.float32) if array.dtype == np.float64 else array
        return torch.from_numpy(narrow).to(self.device)

    def optimiser_of(self, parameters: Iterable[Tensor], rate: float | None = None) -> Optimiser:
        settings = self.settings
        return Optimiser(parameters, rate or settings.learning_rate, settings.max_gradient_norm)
