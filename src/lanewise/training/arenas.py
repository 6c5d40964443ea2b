"""What an agent is trained on: our scenarios, or any Gymnasium vector environment."""

import abc
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError, finite_array
from lanewise.common.config import python_marker
from lanewise.envs.batch import seats_of
from lanewise.envs.spec import EnvSpec
from lanewise.fileio.reading import naming
from lanewise.policies.interface import Interface
from lanewise.rewards.reward import Discount
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.foreign import ForeignEnvironments, fitting_reward_scale
from lanewise.training.experience.teaching import Teacher
from lanewise.training.experience.worlds import Worlds
from lanewise.training.request import Request


class EnvSource(abc.ABC):
    usual_evaluation_episodes: int
    discount: float
    reward_scale = 1.0
    interface: Interface | None = None
    rewards: list[dict[str, Any]]  # each scenario's weights, for the record

    @abc.abstractmethod
    def settings(self, algo: dict[str, Any]) -> dict[str, Any]:
        """An algorithm's settings, with those that follow from the arena."""

    @abc.abstractmethod
    def open(self, count: int, threads: int, teacher: Any) -> Environments: ...

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Its keys of an experiment file."""


class ScenarioSource(EnvSource):
    usual_evaluation_episodes = 1000
    interface: Interface

    def __init__(
        self, request: Request, interfaces: Mapping[str, Interface], usual_actions: ActionsChoice
    ) -> None:
        """`interfaces` are those of the files that the run builds on, which it has to share."""
        observer, actions = request.get("observer"), request.get("actions")
        for path, interface in interfaces.items():
            with naming(path):
                observer = interface.make_observer(observer, any_graph=True)
            actions = actions or interface.actions
        self.env_spec = spec = EnvSpec.of(
            request["scenario"],
            usual_actions if actions is None else actions,
            "frenet" if observer is None else observer,
            request.get("reward"),
            {},
        )
        self._self_play = request.get("self_play", False)
        if self._self_play:
            with naming("self_play"):
                seats_of(spec)
        self.interface = Interface.of(spec.observer, spec.actions, spec.dt)
        for path, interface in interfaces.items():
            for field in ("actions", "dt"):
                if (has := getattr(interface, field)) != (wanted := getattr(self.interface, field)):
                    raise InputError(f"{path}: it has {field} {has}, but this run has {wanted}")
        self.discount = spec.reward.weights.discount
        self.rewards = [each.describe() for each in spec.rewards]

    def settings(self, algo: dict[str, Any]) -> dict[str, Any]:
        is_graph = self.interface.observer.get("name") == "graph"
        return {"encoder": "graph" if is_graph else "mlp"} | algo

    def open(self, count: int, threads: int, teacher: Any) -> Worlds:
        worlds = Worlds(self.env_spec, count, threads, self._self_play)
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
        } | ({"self_play": True} if self._self_play else {})


class ForeignReward(Discount):
    scale: PositiveFloat | None = None  # by which the trainer multiplies it


class GymnasiumSource(EnvSource):
    usual_evaluation_episodes = 100

    def __init__(self, request: Request) -> None:
        self._envs = request["scenario"]
        for key in sorted(request.keys() & {"actions", "observer"}):
            raise InputError(f"{key} is for scenarios: a vector environment has its own")
        reward = request.get("reward", {})
        if not isinstance(reward, Mapping):
            raise InputError("a vector environment has its own reward: set `discount` or `scale`")
        with naming("reward"):
            options = ForeignReward(**reward)
        self.discount = options.discount
        self.reward_scale = options.scale or fitting_reward_scale(self._envs, self.discount)
        self.rewards = [{"discount": self.discount, "scale": self.reward_scale}]

    def settings(self, algo: dict[str, Any]) -> dict[str, Any]:
        count = self._envs.num_envs
        if algo.get("num_envs", count) != count:
            raise InputError(f"num_envs is {algo['num_envs']}, but the environment has {count}")
        return algo | {"num_envs": count}

    def open(self, count: int, threads: int, teacher: Any) -> ForeignEnvironments:
        envs = ForeignEnvironments(self._envs)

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
