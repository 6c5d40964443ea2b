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
from lanewise.envs.spaces import taking_boolean_masks
from lanewise.envs.spec import RENDER_MODES, EnvSpec, check_reset_options, drawn_seeds, may_render
from lanewise.observers.making import ObserverChoice, features_of
from lanewise.observers.observer import Features
from lanewise.rendering.frames import render
from lanewise.rewards.reward import COSTS, RewardChoice
from lanewise.scenarios.making import ScenarioChoice
from lanewise.scenarios.scenario import Scenario
from lanewise.world.outcome import OUTCOMES, Outcome
from lanewise.world.world import World

# The features, the action mask, the reward's terms, an index into OUTCOMES, and the costs.
StepResult = tuple[Features, NDArray[np.bool_], list[float], int, list[float]]


class DrivingEnv(gymnasium.Env[Any, Any]):
    """The `gymnasium.Env` that `gymnasium.make("lanewise/...")` makes.

    It takes `scenario`, `preset`, `actions`, `observer`, `reward` and `render_mode`, and other
    keywords are scenario fields. It has all that Gymnasium defines for an environment, such as
    `action_space`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 5}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioChoice,
        *,
        preset: str | None = None,
        actions: ActionsChoice | None = None,
        observer: ObserverChoice | None = None,
        reward: RewardChoice = None,
        render_mode: str | None = None,
        **fields: Any,
    ) -> None:
        self.env_spec = EnvSpec.of(scenario, actions, observer, reward, fields, 1, preset)
        self.metadata = self.env_spec.metadata(render_mode)
        self.render_mode = render_mode
        self._needs_python = self.env_spec.needs_views
        self.action_space = self.env_spec.make_action_space()
        self.observation_space = self.env_spec.make_observation_space()
        self._world: World | None = None
        self._seed = 0  # of the running episode

    @property
    def scenario(self) -> Scenario:
        """The scenario from which its episodes come."""
        return self.env_spec.scenarios[0]

    @property
    def world(self) -> World:
        """The running episode. Behaviors set on its other vehicles drive them in `step`."""
        if self._world is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._world

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start `scenario.world(seed)`. Without a seed, the last episode's decides the next."""
        check_reset_options(options)
        if seed is not None:
            seed = episode_seed(seed)
        super().reset(seed=seed)
        if seed is None and self._world:
            seed = int(core.next_episode_seed(np.uint64(self._seed)))
        elif seed is None:
            seed = int(drawn_seeds(self.np_random, 1)[0])
        self._world, self._seed = self.scenario.world(seed), seed
        self._adopt(self._batch)
        features, action_mask, *_ = self._batch.observe_one()
        if self.env_spec.has_python_observer:
            features = features_of(self.env_spec.observer, self._world.observe(self._world.ego_id))
        return self.env_spec.observation(features), _info(action_mask)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Drive the ego by an action for one `dt`. A timeout truncates the episode."""
        world, spec = self.world, self.env_spec
        view = world.observe(world.ego_id) if spec.actions.needs_view else None
        has_ended = world.native.outcome
        numbers = spec.actions.numbers(spec.actions.rows(action), view)
        if self._needs_python or world.has_planners:
            features, action_mask, terms, code, costs = self._step_with_python(action, numbers)
        else:
            world.log_states()
            features, action_mask, terms, code, costs = self._batch.step_one(numbers, ())
        observation, info = spec.observation(features), _info(action_mask)
        if has_ended:
            gymnasium.logger.warn("step() after the episode's end earns nothing: call reset()")
            terms, costs = [0.0] * len(terms), [0.0] * len(costs)
        info["reward_terms"] = dict(zip(spec.reward.names, terms, strict=True))
        info["costs"] = dict(zip(COSTS, costs, strict=True))
        total = functools.reduce(operator.add, terms)  # rounds as the vector environment's sum does
        if (outcome := OUTCOMES[code]) is None:
            return observation, total, False, False, info
        info.update(outcome=outcome, is_success=outcome == Outcome.SUCCESS)
        return observation, total, outcome != Outcome.TIMEOUT, outcome == Outcome.TIMEOUT, info

    def render(self) -> NDArray[np.uint8] | None:
        """The world from above, as (height, width, 3), if `render_mode` is "rgb_array"."""
        return render(self.world) if may_render(self.render_mode) else None

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_batch"}
        return state | {"_monitor": self._world and self._batch.first_monitor}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if monitor := vars(self).pop("_monitor", None):
            self._batch.first_monitor = monitor
        self.action_space = taking_boolean_masks(self.action_space)  # which pickling undoes

    @functools.cached_property
    def _batch(self) -> core.Batch:
        """A batch of the one world. A copy of the environment makes its own."""
        batch = core.Batch(self.env_spec.native, 1, core.AtEnd.CONTINUE, has_costs=True)
        self._adopt(batch)
        return batch

    def _adopt(self, batch: core.Batch) -> None:
        scene = self.scenario.scene_for(self._seed)
        reward = self.env_spec.reward if scene is self.scenario else self.env_spec.reward_in(scene)
        batch.adopt(0, self.world.native, reward.native)

    def _step_with_python(self, action: Any, numbers: list[float]) -> StepResult:
        world, spec = self.world, self.env_spec
        before = world.true_view(world.ego_id)
        world.remove_planner(world.ego_id)
        move = functools.partial(self._batch.step_one, numbers)
        features, action_mask, terms, code, costs = world.step_by(spec.dt, move)
        after = world.true_view(world.ego_id)
        terms += spec.reward.users_terms(before, action, after)
        if spec.has_python_observer:
            features = features_of(spec.observer, after.as_perceived())
        return features, action_mask, terms, code, costs


def _info(action_mask: NDArray[np.bool_]) -> dict[str, Any]:
    return {"action_mask": action_mask} if action_mask.size else {}
