"""One world as a Gymnasium environment."""

import functools
import operator
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise._checks import InputError, episode_seed
from lanewise._native import core
from lanewise.behaviors.actions import ActionsChoice
from lanewise.envs.task import RENDER_MODES, Task
from lanewise.evaluators.reward import RewardChoice
from lanewise.observers.builtin import ObserverChoice
from lanewise.observers.observer import Features
from lanewise.rendering.frames import render
from lanewise.scenarios.making import ScenarioChoice
from lanewise.scenarios.scenario import Scenario
from lanewise.world.observed import ObservedWorld
from lanewise.world.outcome import Outcome
from lanewise.world.world import World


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
        self._task = Task.of(scenario, actions, observer, reward, fields)
        if len(self._task.scenarios) > 1:
            raise InputError("only a vector environment can mix scenarios")
        self.metadata = self._task.metadata(render_mode)
        self.render_mode = render_mode
        self.action_space = self._task.actions.space
        self.observation_space = self._task.observer.space
        self._world: World | None = None

    @property
    def scenario(self) -> Scenario:
        return self._task.scenarios[0]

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
        if seed is None:
            last = self._world._native.seed if self._world else int(self.np_random.integers(2**63))
            seed = int(core.next_episode_seed(np.uint64(last)))
        self._world = self.scenario.world(seed)
        return self._report(self._world.observe(self._world.ego_id))

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        world, reward, dt = self.world, self._task.reward, self._task.dt
        before = world._true_view(world._native.copy(), world.ego_id)
        command = self._task.actions._command(before, action, dt)
        world._planners.pop(world.ego_id, None)
        plans = world._gather_plans(dt)
        world._native.command_ego(command)
        world._move(dt, plans)
        after = world._true_view(world._native.copy(), world.ego_id)

        terms = reward.of_step(before, action, after)
        if before.outcome is not None:
            gymnasium.logger.warn("step() after the episode's end earns nothing: call reset()")
            terms = [0.0] * len(terms)
        features, info = self._report(after._as_perceived())
        info["reward_terms"] = dict(zip(reward.names, terms, strict=True))
        outcome = world.outcome
        if outcome is not None:
            info.update(outcome=outcome, is_success=outcome == Outcome.SUCCESS)
        truncated = outcome == Outcome.TIMEOUT
        total = functools.reduce(operator.add, terms)  # rounds as the vector environment's sum does
        return features, total, outcome is not None and not truncated, truncated, info

    def render(self) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            gymnasium.logger.warn("render() needs render_mode='rgb_array' at construction")
            return None
        return render(self.world)

    def _report(self, seen: ObservedWorld) -> tuple[Features, dict[str, Any]]:
        mask = self._task.actions._mask(seen)
        return self._task.observer._features(seen), {"action_mask": mask} if mask.size else {}
