"""What all environments are made from: scenarios, an action set, an observer and a reward."""

import collections
import copy
import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.common.checks import InputError, check_known, whole_number
from lanewise.common.native import core
from lanewise.envs.presets import CLASSIC, Preset, preset_for
from lanewise.envs.spaces import taking_boolean_masks
from lanewise.fileio.files import valid_text
from lanewise.observers.builtin import NativeObserver
from lanewise.observers.making import ObserverChoice, make_observer
from lanewise.observers.observer import Features, Observer
from lanewise.observers.shapes import structured
from lanewise.rewards.reward import Reward, RewardChoice
from lanewise.scenarios.making import ScenarioChoice, make_with
from lanewise.scenarios.scenario import Scenario
from lanewise.scenarios.scene import Scene

RENDER_MODES = ["rgb_array"]
ScenarioChoices = ScenarioChoice | Sequence[ScenarioChoice]


class EnvSpec(NamedTuple):
    """How a learner meets one scenario or several."""

    scenarios: Sequence[Scenario]
    actions: ActionSet
    observer: Observer
    rewards: Sequence[Reward]  # by scenario; they differ in their default weights alone
    names: Sequence[str]  # by scenario, as it was given; two may be alike
    preset: Preset = CLASSIC

    @classmethod
    def of(
        cls,
        scenario: ScenarioChoices,
        actions: ActionsChoice | None,
        observer: ObserverChoice | None,
        reward: RewardChoice,
        fields: Mapping[str, Any],
        num_envs: int | None = None,
        preset: str | None = None,
    ) -> Self:
        """A list is a mix. If it is longer than `num_envs`, it is one set of scenes.

        What is None comes from the preset.
        """
        choices: Sequence[Any] = scenario if isinstance(scenario, list | tuple) else [scenario]
        if num_envs is not None and len(choices) > whole_number("num_envs", num_envs, 1, 2**63):
            choices = [choices]
        keywords = ("scenario", "preset", "actions", "observer", "reward")
        scenarios = [make_with(each, fields, keywords) for each in choices]
        if not scenarios:
            raise InputError("the list of scenarios is empty")
        if len(steps := sorted({each.dt for each in scenarios})) > 1:
            raise InputError(f"one agent has one time step, but the scenarios have {steps}: set dt")
        usual = preset_for(scenarios, preset)
        # One learner has one discount.
        weights = [usual.weights_in(each.scene_for(0)) for each in scenarios]
        shared = {"discount": max(each.discount for each in weights)}
        rewards = [Reward(each.model_copy(update=shared), reward) for each in weights]
        return cls(
            scenarios,
            make_actions(usual.actions if actions is None else actions),
            make_observer(usual.observer if observer is None else observer),
            rewards,
            _names_of(choices, scenarios),
            usual,
        )

    @property
    def dt(self) -> float:
        return self.scenarios[0].dt

    @property
    def reward(self) -> Reward:
        """For what all scenarios' rewards share: the terms, the user's functions, the discount."""
        return self.rewards[0]

    def make_action_space(self) -> gymnasium.Space[Any]:
        """Of one environment."""
        return taking_boolean_masks(self.actions.space)

    def make_observation_space(self) -> gymnasium.Space[Any]:
        """Of one environment."""
        return copy.deepcopy(self.observer.space)

    def observation(self, features: Features) -> Any:
        """Flat features (..., size) as the observer's space has them."""
        return structured(self.observer.space, features)

    @property
    def needs_views(self) -> bool:
        """Whether the user's Python code is shown the world at each step."""
        return self.has_python_observer or self.actions.needs_view or bool(self.reward.functions)

    @property
    def is_native(self) -> bool:
        """Whether the core acts, observes and rewards by itself."""
        return self.actions.is_native and not self.needs_views

    @property
    def has_python_observer(self) -> bool:
        return not isinstance(self.observer, NativeObserver)

    @property
    def native(self) -> core.AgentInterface:
        observer = self.observer.native if isinstance(self.observer, NativeObserver) else None
        return core.AgentInterface(self.actions.native, observer, self.dt)

    def reward_in(self, scene: Scene) -> Reward:
        """The scenes of a set may differ in their default weights, too."""
        shared = {"discount": self.reward.weights.discount}
        return Reward(self.preset.weights_in(scene).model_copy(update=shared), self.reward.terms)

    def with_reward_weights(self, changes: Mapping[str, float]) -> Self:
        rewards = [Reward(each.weights, {**each.terms, **changes}) for each in self.rewards]
        return self._replace(rewards=rewards)

    def labels(self) -> list[str]:
        """For reports: each scenario's name or file name, numbered where two would be alike."""
        names = [*map(valid_text, self.names)]
        return [
            f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
            for index, name in enumerate(names)
        ]

    def metadata(self, render_mode: str | None) -> dict[str, Any]:
        if render_mode is not None:
            check_known("render mode", render_mode, RENDER_MODES)
        return {"render_modes": RENDER_MODES, "render_fps": 1 / self.dt}


def _names_of(choices: Sequence[Any], scenarios: Sequence[Scenario]) -> list[str]:
    """Files and folders go by their names, or by their paths if they would be alike."""
    names, paths = [], []
    for choice, scenario in zip(choices, scenarios, strict=True):
        is_path = isinstance(choice, str | os.PathLike)
        label = choice.label if isinstance(choice, Scenario) else scenario.label
        names.append(Path(choice).name if is_path and Path(choice).is_file() else label)
        paths.append(os.fspath(choice) if is_path else label)
    counts = collections.Counter(names)
    return [path if counts[name] > 1 else name for name, path in zip(names, paths, strict=True)]


def check_reset_options(options: object, known: Collection[str] = ()) -> None:
    """Unknown keys are no error, since wrappers pass on the options that they take themselves."""
    if not options:
        return
    if not isinstance(options, Mapping):
        raise InputError(f"the options of reset must be a dict, not {options!r:.80}")
    if unknown := [key for key in options if key not in known]:
        takes = f"It takes only {', '.join(known)}" if known else "It takes none"
        warnings.warn(
            f"reset ignores the unknown options {unknown!r:.200}. {takes}: a scenario's fields "
            "are given when the environment is made",
            stacklevel=3,
        )


def drawn_seeds(random: np.random.Generator, count: int) -> NDArray[np.uint64]:
    """For first episodes that were given no seed. Like all later ones, they lie above 2**63."""
    return np.asarray(core.next_episode_seed(random.integers(2**63, size=count, dtype=np.uint64)))


def may_render(render_mode: str | None) -> bool:
    if render_mode is None:
        gymnasium.logger.warn("render() needs render_mode='rgb_array' at construction")
    return render_mode is not None
