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
from lanewise.envs.batch import Players, seats_of
from lanewise.envs.presets import CLEAN, preset_for
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.reading import naming
from lanewise.observers.shapes import structured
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
from lanewise.training.experiment.limits import checked_limits
from lanewise.training.experiment.ppo_defaults import settings_for_clean, settings_for_plain_network
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.experiment.schedule import Schedule, checked_schedule
from lanewise.training.trainers.encoders import usual_encoder

USUAL_SPREAD = 1.5  # of a good driver's returns under the preset `clean`


class EnvSource(abc.ABC):
    """Opens a run's environments, and says what follows from them for its other settings."""

    self_play = False
    limits: Mapping[str, float] = {}
    schedule: Schedule = ()
    held_out: EnvSpec | None = None  # scenarios that are evaluated on, and decide nothing
    usual_evaluation_episodes: int
    discount: float
    reward_scale = 1.0
    interface: Interface | None = None
    rewards: list[dict[str, Any]]  # each scenario's weights, for the record

    def replaces(self, evaluation: Mapping[str, Any], best_return: float) -> bool:
        """Whether a policy with these figures is to be kept instead of an earlier one."""
        return bool(evaluation["mean_return"] >= best_return)

    @abc.abstractmethod
    def algo_options(self, algo: dict[str, Any]) -> dict[str, Any]:
        """An algorithm's settings, with those that follow from the environments."""

    @abc.abstractmethod
    def open(self, count: int, threads: int, teacher: Any) -> Environments:
        """About `count` environments, which `teacher` advises unless it is None."""

    def open_held_out(self, threads: int) -> Environments | None:
        return None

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
        usual_actions: ActionsChoice | None,
    ) -> None:
        """`interfaces` are those of the files that the run builds on, which it has to share."""
        preset, observer, actions = request.preset, request.observer, request.actions
        for path, interface in interfaces.items():
            with naming(path):
                observer = interface.make_observer(observer, any_graph=True)
                if "python" in interface.actions:
                    actions = interface.make_actions(actions)
            actions = actions or interface.actions
            if preset is None and interface.actions.get("name") == CLEAN.actions:
                preset = CLEAN.name
        self.env_spec = spec = EnvSpec.of(
            scenario,
            usual_actions if actions is None else actions,
            observer,
            request.reward,
            {},
            preset=preset,
        )
        self.self_play, self._is_beginner = bool(request.self_play), request.init is None
        self.limits = {} if request.limits is None else checked_limits(request.limits)
        # Limits are on the ego's episodes, and a teacher advises the ego alone.
        needs_ego = self.limits or request.teacher is not None or request.demonstrations
        if request.algo_options.get("trial_episodes", 1) != 1:
            if self.self_play or self.limits:
                raise InputError("trial_episodes goes with neither self_play nor limits")
            needs_ego = True
        self._players = (
            Players.ALL if self.self_play else Players.EGO if needs_ego else Players.TRAINING
        )
        with naming("self_play"):
            self._seats = seats_of(spec, self._players)
        self.interface = Interface.of(spec.observer, spec.actions, spec.dt)
        for path, interface in interfaces.items():
            for field in ("actions", "dt"):
                if (has := getattr(interface, field)) != (wanted := getattr(self.interface, field)):
                    raise InputError(f"{path}: it has {field} {has}, but this run has {wanted}")
        self.discount = spec.reward.weights.discount
        self.rewards = [each.describe() for each in spec.rewards]
        if request.schedule is not None:
            self.schedule = checked_schedule(request.schedule, spec.labels())
        if request.evaluate_on is not None:
            with naming("evaluate_on"):
                self.held_out = self._same_task_in(request.evaluate_on)

    def longest_episode(self, first_seed: int) -> int:
        """The most steps that a world's episode can have, in any of the scenarios."""
        spec = self.env_spec
        seconds = max(longest_episode(each, first_seed, self.self_play) for each in spec.scenarios)
        return max(math.ceil(seconds / spec.dt), 1)

    def replaces(self, evaluation: Mapping[str, Any], best_return: float) -> bool:
        if self.limits:  # the highest return would be that of a policy that breaks them
            return True
        # A few rare mishaps decide a mean return here, so the later policy gets the benefit of the
        # doubt: two standard errors.
        doubt = 2 * USUAL_SPREAD / math.sqrt(evaluation["episodes"])
        return super().replaces(evaluation, best_return - doubt * (self.env_spec.preset == CLEAN))

    def algo_options(self, algo: dict[str, Any]) -> dict[str, Any]:
        observer = self.interface.observer.get("name")
        options = {"encoder": "graph"} if observer == "graph" else {}
        options = usual_encoder(self.env_spec.observer.space) | options | algo
        if options["name"] != "ppo":
            return options
        usual: dict[str, Any] = {}
        if self.env_spec.preset == CLEAN:
            usual = settings_for_clean(self._seats, self._is_beginner)
        is_recurrent = options.get("recurrent") or options.get("trial_episodes", 1) != 1
        if options["encoder"] == "mlp" and not is_recurrent:
            usual |= settings_for_plain_network(
                algo.keys(), observer, self._seats, self.self_play, self.env_spec.is_native
            )
        return usual | options

    def open(self, count: int, threads: int, teacher: Any) -> Worlds:
        worlds = Worlds(self.env_spec, count, threads, self._players, bool(self.limits))
        if teacher is not None:
            worlds.teacher = Teacher(teacher, worlds)
        return worlds

    def open_held_out(self, threads: int) -> Worlds | None:
        players = Players.ALL if self.self_play else Players.EGO
        return self.held_out and Worlds(self.held_out, 1, threads, players, bool(self.limits))

    def to_dict(self) -> dict[str, Any]:
        reward, preset = self.env_spec.reward, self.env_spec.preset
        names_preset = CLEAN in (preset, preset_for(self.env_spec.scenarios, None))
        optional = {
            "preset": names_preset and preset.name,
            "limits": self.limits,
            "self_play": self.self_play,
            "schedule": self.schedule,
            "evaluate_on": self.held_out and [each.to_dict() for each in self.held_out.scenarios],
        }
        return {
            "scenario": [each.to_dict() for each in self.env_spec.scenarios],
            "actions": self.interface.actions,
            "observer": self.interface.observer,
            "reward": {
                name: value for name, value in reward.describe().items() if name in reward.terms
            },
        } | {key: value for key, value in optional.items() if value}

    def _same_task_in(self, scenario: ScenarioChoices) -> EnvSpec:
        own = self.env_spec
        spec = EnvSpec.of(
            scenario, own.actions, own.observer, own.reward.terms, {}, preset=own.preset.name
        )
        if spec.dt != own.dt:
            raise InputError(f"its dt is {spec.dt:g} s, but the agent's is {own.dt:g} s")
        return spec


class GymnasiumReward(Discount):
    scale: PositiveFloat | None = None  # by which the trainer multiplies it


class GymnasiumSource(EnvSource):
    """A vector environment of the user's, with its own observations, actions and reward."""

    usual_evaluation_episodes = 100

    def __init__(self, envs: VectorEnv, request: TrainingRequest) -> None:
        self._envs = envs
        if request.limits:
            raise InputError("limits are for scenarios, not for another vector environment")
        for key in ("schedule", "evaluate_on"):
            if key in request.given():
                raise InputError(f"{key} is for scenarios, not for another vector environment")
        for key in ("preset", "actions", "observer"):
            if key in request.given():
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
        return usual_encoder(self._envs.single_observation_space) | algo | {"num_envs": count}

    def open(self, count: int, threads: int, teacher: Any) -> GymnasiumEnvironments:
        envs = GymnasiumEnvironments(self._envs)

        def advise() -> NDArray[Any]:
            observations = structured(envs.observation_space, envs.features)
            actions = finite_array(
                "the teacher's actions", teacher(observations), envs.advice.shape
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
