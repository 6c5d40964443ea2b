"""Any Gymnasium vector environment whose observations are boxes, in any of its autoreset modes."""

from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from lanewise.behaviors.action_space import ActionSpace
from lanewise.common.checks import InputError
from lanewise.observers.shapes import flattened
from lanewise.policies.tensor_file import Tensors
from lanewise.training.experience.environments import Environments, Seeds, Step

VectorEnv = gymnasium.vector.VectorEnv[Any, Any, Any]

USUAL_RETURN = 4.0  # about the largest in our own scenarios
TRIAL_STEPS = 50


class GymnasiumEnvironments(Environments):
    seeds = Seeds(range(2**30, 2**31), 2**28, 2**29)  # many simulators take no more than 31 bits

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(
            envs.num_envs, envs.single_observation_space, ActionSpace.of(envs.single_action_space)
        )
        self._envs = envs
        self._mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))

    def reset(self, first_seed: int) -> None:
        features = _features(self._envs.reset(seed=first_seed)[0])
        everywhere = np.ones(self.count, bool)
        self._arrive(features, starting=everywhere, resting=~everywhere)

    def step(self, actions: NDArray[Any]) -> Step:
        dtype = self._envs.single_action_space.dtype  # None for a Dict or a Tuple
        given = self.action_space.structured(actions)
        observations, rewards, terminated, truncated, info = self._envs.step(
            given if dtype is None else given.astype(dtype)
        )
        terminated = np.array(terminated, bool)
        ended = terminated | np.asarray(truncated, bool)
        following = upcoming = _features(observations)
        if ended.any() and self._mode == AutoresetMode.SAME_STEP:
            if "final_obs" not in info:
                raise InputError("the environment resets in the same step, but hides its final_obs")
            following = upcoming.copy()
            following[ended] = [flattened(each, 0) for each in info["final_obs"][ended]]
        elif ended.any() and self._mode == AutoresetMode.DISABLED:
            observations, _ = self._envs.reset(options={"reset_mask": ended.copy()})
            upcoming = _features(observations)
        step = Step(
            self.features,
            self.starting,
            ~self.resting,
            _finite("a reward", rewards, np.float64),
            terminated,
            ended,
            following,
            np.zeros(self.count, np.uint8),
            self.masks,
            self.masks,
            np.zeros((0, self.count), np.float32),
            np.zeros(self.count),
        )
        if self._mode == AutoresetMode.NEXT_STEP:
            self._arrive(upcoming, starting=self.resting, resting=ended)
        else:
            self._arrive(upcoming, starting=ended, resting=np.zeros_like(ended))
        return step

    def for_evaluation(self, episodes: int) -> Self:
        return self

    def state_dict(self) -> Tensors:
        return {}

    def load_state_dict(self, state: Tensors) -> None:
        """Gymnasium has no way to save an episode."""


def fitting_reward_scale(envs: VectorEnv, discount: float) -> float:
    """Shrinks returns to the size that the trainers' defaults suit, going by random actions."""
    trial, random = GymnasiumEnvironments(envs), np.random.default_rng(0)
    trial.reset_for_training(random)
    space, sizes = trial.action_space, []
    for _ in range(TRIAL_STEPS):
        actions = random.uniform(-1, 1, (trial.count, space.size))
        step = trial.step(space.scaled(space.best(actions)))
        sizes += np.abs(step.rewards[step.acted]).tolist()
    largest_return = float(np.mean(sizes)) / max(1 - discount, 0.001)
    return float(f"{USUAL_RETURN / max(largest_return, USUAL_RETURN):.2g}")


def _features(observations: Any) -> NDArray[np.float32]:
    return _finite("an observation", flattened(observations), np.float32)


def _finite(what: str, values: Any, dtype: Any) -> NDArray[Any]:
    array = np.array(values, dtype)  # a copy: an environment may fill the same buffer again
    if not np.isfinite(array).all():
        raise InputError(f"the environment gave {what} that is not finite")
    return array
