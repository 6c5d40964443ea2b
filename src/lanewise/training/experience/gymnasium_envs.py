"""Any Gymnasium vector environment with flat observations, in any of its autoreset modes."""

from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from lanewise.common.checks import InputError
from lanewise.policies.architecture import ActionSpace
from lanewise.policies.tensor_file import Tensors
from lanewise.training.experience.environments import Environments, Seeds, Step

VectorEnv = gymnasium.vector.VectorEnv[Any, Any, Any]

USUAL_RETURN = 4.0  # about the largest in our own scenarios
TRIAL_STEPS = 50


def feature_count(envs: VectorEnv) -> int:
    space = envs.single_observation_space
    if not isinstance(space, gymnasium.spaces.Box) or len(space.shape) != 1:
        raise InputError(
            f"observations must be a flat Box, not {space}: try Gymnasium's FlattenObservation"
        )
    return space.shape[0]


class GymnasiumEnvironments(Environments):
    seeds = Seeds(range(2**30, 2**31), 2**28, 2**29)  # many simulators take no more than 31 bits

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(
            envs.num_envs, feature_count(envs), ActionSpace.of(envs.single_action_space)
        )
        self._envs = envs
        self._mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))

    def reset(self, first_seed: int) -> None:
        features = _finite("an observation", self._envs.reset(seed=first_seed)[0], np.float32)
        everywhere = np.ones(self.count, bool)
        self._arrive(features, starting=everywhere, resting=~everywhere)

    def step(self, actions: NDArray[Any]) -> Step:
        observations, rewards, terminated, truncated, info = self._envs.step(
            actions.astype(self._envs.single_action_space.dtype)
        )
        terminated = np.array(terminated, bool)
        ended = terminated | np.asarray(truncated, bool)
        following = upcoming = _finite("an observation", observations, np.float32)
        if ended.any() and self._mode == AutoresetMode.SAME_STEP:
            if "final_obs" not in info:
                raise InputError("the environment resets in the same step, but hides its final_obs")
            following = upcoming.copy()
            following[ended] = np.stack(info["final_obs"][ended])
        elif ended.any() and self._mode == AutoresetMode.DISABLED:
            observations, _ = self._envs.reset(options={"reset_mask": ended.copy()})
            upcoming = _finite("an observation", observations, np.float32)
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
        step = trial.step(space.scaled(actions.argmax(axis=1) if space.choices else actions))
        sizes += np.abs(step.rewards[step.acted]).tolist()
    largest_return = float(np.mean(sizes)) / max(1 - discount, 0.001)
    return float(f"{USUAL_RETURN / max(largest_return, USUAL_RETURN):.2g}")


def _finite(what: str, values: Any, dtype: Any) -> NDArray[Any]:
    array = np.array(values, dtype)  # a copy: an environment may fill the same buffer again
    if not np.isfinite(array).all():
        raise InputError(f"the environment gave {what} that is not finite")
    return array
