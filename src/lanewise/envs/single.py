"""One world as a Gymnasium environment."""

import functools
import operator
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import episode_seed
from lanewise.common.native import core
from lanewise.envs.spec import RENDER_MODES, EnvSpec, drawn_seeds, may_render
from lanewise.observers.builtin import NativeObserver, ObserverChoice, features_of
from lanewise.observers.observer import Features
from lanewise.rendering.frames import render
from lanewise.rewards.reward import RewardChoice
from lanewise.scenarios.making import ScenarioChoice
from lanewise.scenarios.scenario import Scenario
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.world import ObservedWorld, World

Sight = tuple[Features, dict[str, Any]]  # an observation and its info


class DrivingEnv(gymnasium.Env[Features, Any]):
    """`reset(seed=k)` starts `scenario.world(seed=k)`. Other keywords are scenario fields."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 5}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioChoice,
        *,
        actions: ActionsChoice = "macro",
        observer: ObserverChoice = "frenet",
        reward: RewardChoice = None,
        render_mode: str | None = None,
        **fields: Any,
    ) -> None:
        self.env_spec = EnvSpec.of(scenario, actions, observer, reward, fields).unmixed()
        self.metadata = self.env_spec.metadata(render_mode)
        self.render_mode = render_mode
        self.action_space = self.env_spec.actions.space
        self.observation_space = self.env_spec.observer.space
        self._world: World | None = None

    @property
    def scenario(self) -> Scenario:
        return self.env_spec.scenarios[0]

    @property
    def world(self) -> World:
        """The running episode. Behaviors set on its other vehicles drive them in `step`."""
        if self._world is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._world

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        if seed is not None:
            seed = episode_seed(seed)
        super().reset(seed=seed)
        if seed is None and self._world:
            seed = int(core.next_episode_seed(np.uint64(self._world.native.seed)))
        elif seed is None:
            seed = int(drawn_seeds(self.np_random, 1)[0])
        self._world = self.scenario.world(seed)
        if self._solo:
            return _with_info(*self._solo.show(self._world.native))
        return self._report(self._world.observe(self._world.ego_id))

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        world, spec = self.world, self.env_spec
        has_ended = world.native.outcome
        if self._solo and not world._planners:
            sight, terms, code = self._solo.play(world.native, spec.actions.numbers(action))
            features, info = _with_info(*sight)
        else:
            (features, info), terms = self._step_through_python(world, action)
            code = world.native.outcome
        if has_ended:
            gymnasium.logger.warn("step() after the episode's end earns nothing: call reset()")
            terms = [0.0] * len(terms)
        info["reward_terms"] = dict(zip(spec.reward.names, terms, strict=True))
        total = functools.reduce(operator.add, terms)  # rounds as the vector environment's sum does
        if (outcome := OUTCOMES[code]) is None:
            return features, total, False, False, info
        info.update(outcome=outcome, is_success=outcome == Outcome.SUCCESS)
        return features, total, outcome != Outcome.TIMEOUT, outcome == Outcome.TIMEOUT, info

    def render(self) -> NDArray[np.uint8] | None:
        return render(self.world) if may_render(self.render_mode) else None

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_solo"}

    @functools.cached_property
    def _solo(self) -> core.Solo | None:
        """The core's own step, unless the spec has parts in Python."""
        (scenario,), actions, observer, (reward,) = self.env_spec
        if not isinstance(observer, NativeObserver) or reward.functions or scenario.learned_traffic:
            return None
        return core.Solo(actions.native, observer.native, scenario.dt, reward.native)

    def _step_through_python(self, world: World, action: Any) -> tuple[Sight, list[float]]:
        dt = self.env_spec.dt
        before = world._true_view(world.native.copy(), world.ego_id)
        command = self.env_spec.actions.command(before, action, dt)
        world._planners.pop(world.ego_id, None)
        plans = world._gather_plans(dt)
        world.native.command_ego(command)
        world._move(dt, plans)
        after = world._true_view(world.native.copy(), world.ego_id)
        terms = self.env_spec.reward.of_step(before, action, after)
        return self._report(after.as_perceived()), terms

    def _report(self, seen: ObservedWorld) -> Sight:
        return _with_info(
            features_of(self.env_spec.observer, seen), self.env_spec.actions.mask(seen)
        )


def _with_info(features: Features, action_mask: NDArray[np.bool_]) -> Sight:
    return features, {"action_mask": action_mask} if action_mask.size else {}
