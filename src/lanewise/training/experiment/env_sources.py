"""What an agent is trained on: our scenarios, or any Gymnasium vector environment."""

import abc
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError, finite_array
from lanewise.common.config import python_marker
from lanewise.envs.batch import seats_of
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.reading import naming
from lanewise.policies.interface import Interface
from lanewise.rewards.reward import Discount
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.gymnasium_envs import (
    GymnasiumEnvironments,
    VectorEnv,
    fitting_reward_scale,
)
from lanewise.training.experience.teaching import Teacher
from lanewise.training.experience.worlds import Worlds
from lanewise.training.experiment.episode_length import longest_episode
from lanewise.training.experiment.ppo_defaults import usual_ppo_settings
from lanewise.training.experiment.request import TrainingRequest


class EnvSource(abc.ABC):
    """Opens a run's environments, and says what follows from them for its other settings."""

    self_play = False
    usual_evaluation_episodes: int
    discount: float
    reward_scale = 1.0
    interface: Interface | None = None
    rewards: list[dict[str, Any]]  # each scenario's weights, for the record

    @abc.abstractmethod
    def algo_options(self, algo: dict[str, Any]) -> dict[str, Any]:
        """An algorithm's settings, with those that follow from the environments."""

    @abc.abstractmethod
    def open(self, count: int, threads: int, teacher: Any) -> Environments:
        """About `count` environments, which `teacher` advises unless it is None."""

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Its keys of an experiment file."""


class ScenarioSource(EnvSource):
    """Our own worlds, of one scenario or of several in equal parts."""

    usual_evaluation_episodes = 1000
    interface: Interface

    def __init__(
        self,
        scenario: ScenarioChoices,
        request: TrainingRequest,
        interfaces: Mapping[str, Interface],
        usual_actions: ActionsChoice,
    ) -> None:
        """`interfaces` are those of the files that the run builds on, which it has to share."""
        observer, actions = request.observer, request.actions
        for path, interface in interfaces.items():
            with naming(path):
                observer = interface.make_observer(observer, any_graph=True)
            actions = actions or interface.actions
        self.env_spec = spec = EnvSpec.of(
            scenario,
            usual_actions if actions is None else actions,
            "frenet" if observer is None else observer,
            request.reward,
            {},
        )
        self.self_play = bool(request.self_play)
        if self.self_play:
            with naming("self_play"):
                seats_of(spec)
        self.interface = Interface.of(spec.observer, spec.actions, spec.dt)
        for path, interface in interfaces.items():
            for field in ("actions", "dt"):
                if (has := getattr(interface, field)) != (wanted := getattr(self.interface, field)):
                    raise InputError(f"{path}: it has {field} {has}, but this run has {wanted}")
        self.discount = spec.reward.weights.discount
        self.rewards = [each.describe() for each in spec.rewards]

    @property
    def is_native(self) -> bool:
        """Whether the core observes and rewards by itself, without the user's Python code."""
        return "python" not in self.interface.observer and not self.env_spec.reward.functions

    def longest_episode(self, first_seed: int) -> int:
        """The most steps that a world's episode can have, in any of the scenarios."""
        spec = self.env_spec
        seconds = max(longest_episode(each, first_seed, self.self_play) for each in spec.scenarios)
        return max(math.ceil(seconds / spec.dt), 1)

    def algo_options(self, algo: dict[str, Any]) -> dict[str, Any]:
        observer = self.interface.observer.get("name")
        options = {"encoder": "graph" if observer == "graph" else "mlp"} | algo
        if options["name"] != "ppo" or options["encoder"] != "mlp" or options.get("recurrent"):
            return options
        seats = seats_of(self.env_spec) if self.self_play else 1
        return usual_ppo_settings(algo.keys(), observer, seats, self.is_native) | options

    def open(self, count: int, threads: int, teacher: Any) -> Worlds:
        worlds = Worlds(self.env_spec, count, threads, self.self_play)
        if teacher is not None:
            worlds.teacher = Teacher(teacher, worlds)
        return worlds

    def to_dict(self) -> dict[str, Any]:
        reward = self.env_spec.reward
        return {
            "scenario": [each.to_dict() for each in self.env_spec.scenarios],
            "actions": self.interface.actions,
            "observer": self.interface.observer,
            "reward": {
                name: value for name, value in reward.describe().items() if name in reward.terms
            },
        } | ({"self_play": True} if self.self_play else {})


class GymnasiumReward(Discount):
    scale: PositiveFloat | None = None  # by which the trainer multiplies it


class GymnasiumSource(EnvSource):
    """A vector environment of the user's, with its own observations, actions and reward."""

    usual_evaluation_episodes = 100

    def __init__(self, envs: VectorEnv, request: TrainingRequest) -> None:
        self._envs = envs
        for key, value in (("actions", request.actions), ("observer", request.observer)):
            if value is not None:
                raise InputError(f"{key} is for scenarios: a vector environment has its own")
        reward: Any = {} if request.reward is None else request.reward
        if not isinstance(reward, Mapping):
            raise InputError("a vector environment has its own reward: set `discount` or `scale`")
        with naming("reward"):
            options = GymnasiumReward(**reward)
        self.discount = options.discount
        self.reward_scale = options.scale or fitting_reward_scale(self._envs, self.discount)
        self.rewards = [{"discount": self.discount, "scale": self.reward_scale}]

    def algo_options(self, algo: dict[str, Any]) -> dict[str, Any]:
        count = self._envs.num_envs
        if algo.get("num_envs", count) != count:
            raise InputError(f"num_envs is {algo['num_envs']}, but the environment has {count}")
        return algo | {"num_envs": count}

    def open(self, count: int, threads: int, teacher: Any) -> GymnasiumEnvironments:
        envs = GymnasiumEnvironments(self._envs)

        def advise() -> NDArray[Any]:
            actions = finite_array(
                "the teacher's actions", teacher(envs.features), envs.advice.shape
            )
            space = envs.action_space
            if space.choices and not np.isin(actions - space.first, range(space.choices)).all():
                raise InputError("the teacher's actions are not among the environment's")
            return actions

        if teacher is not None:
            envs.teacher = advise
        return envs

    def to_dict(self) -> dict[str, Any]:
        spec = self._envs.unwrapped.spec
        marker = {"python": spec.id} if spec else python_marker(self._envs.unwrapped)
        return {"scenario": [marker], "reward": self.rewards[0]}
