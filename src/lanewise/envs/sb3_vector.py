"""A native batch of worlds as a Stable-Baselines3 vector environment."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from lanewise.common.checks import episode_seed
from lanewise.envs.batch import TRAINING_SEEDS, Batch, Flags, Report
from lanewise.envs.sb3_monitor import BatchMonitor
from lanewise.envs.spec import EnvSpec, check_reset_options
from lanewise.fileio.files import PathLike
from lanewise.rendering.frames import render
from lanewise.world.outcome import OUTCOMES, Outcome


class DrivingVecEnv(VecEnv):
    """Runs the episodes that a `DummyVecEnv` of monitored `DrivingEnv`s would."""

    def __init__(
        self,
        spec: EnvSpec,
        num_envs: int,
        threads: int,
        render_mode: str | None,
        monitor: PathLike | None,
        seed: int | None,
    ) -> None:
        self._batch: Batch | None = Batch(spec, num_envs, threads)
        size = self._batch.size
        self.env_spec = spec
        self.render_mode = render_mode  # the base class asks `get_attr` for it
        super().__init__(size, spec.make_observation_space(), spec.make_action_space())
        self.metadata = spec.metadata(render_mode)
        self.seed(seed)
        self._masks: Flags | None = None  # None until the first reset
        # Last, so that a mistake in the other arguments leaves no file behind.
        self._monitor = BatchMonitor(size, monitor, "+".join(each.name for each in spec.scenarios))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Choose the next reset's episodes, and return their seeds.

        SB3's own `seed + i` would train on evaluation episodes, and give runs with neighbouring
        seeds nearly the same ones.
        """
        generator = np.random.default_rng(None if seed is None else episode_seed(seed))
        return list(super().seed(TRAINING_SEEDS[int(generator.integers(2**62))]))

    def reset(self) -> Any:
        batch = self._open_batch()
        for options in self._options:
            check_reset_options(options)
        seeds = batch.next_seeds() if None in self._seeds else np.array(self._seeds, np.uint64)
        report = batch.reset(np.ones(self.num_envs, bool), seeds)
        self._reset_seeds()
        self._reset_options()
        self._monitor.reset()
        self._masks = report.action_mask
        return self.env_spec.observation(report.features)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch = self._open_batch()
        if self._masks is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        report = batch.step(self.env_spec.actions.rows(self._actions, (self.num_envs,)))
        rewards = functools.reduce(np.add, report.terms)
        self._monitor.add(rewards)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        ended = report.outcomes != 0
        if ended.any():
            for index in np.flatnonzero(ended).tolist():
                infos[index] = self._finish(report, index)
            fresh = batch.reset(ended, batch.next_seeds())
            report.features[ended] = fresh.features[ended]
            report.action_mask[ended] = fresh.action_mask[ended]
        self._masks = report.action_mask
        return self.env_spec.observation(report.features), rewards.astype(np.float32), ended, infos

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        return [render(self._open_batch().world(index)) for index in range(self.num_envs)]

    def close(self) -> None:
        self._batch = None
        self._monitor.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        chosen = self._get_indices(indices)
        if attr_name == "render_mode":
            return [self.render_mode for _ in chosen]
        if attr_name == "action_masks" and isinstance(self.action_space, gymnasium.spaces.Discrete):
            return [functools.partial(self._action_mask, index) for index in chosen]
        raise AttributeError(f"the worlds of a native batch have no attribute {attr_name!r}")

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r} in a native batch: pass scenario fields to make_sb3_env"
        )

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        # SB3 asks this before it trusts `info["episode"]`.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _open_batch(self) -> Batch:
        if self._batch is None:
            raise gymnasium.error.ClosedEnvironmentError("the environment is closed")
        return self._batch

    def _action_mask(self, index: int) -> Flags:
        if self._masks is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return np.array(self._masks[index])

    def _finish(self, report: Report, index: int) -> dict[str, Any]:
        """The info of an environment whose episode has just ended."""
        outcome = OUTCOMES[report.outcomes.item(index)]
        assert outcome is not None
        return {
            "TimeLimit.truncated": outcome == Outcome.TIMEOUT,
            "terminal_observation": self.env_spec.observation(report.features[index].copy()),
            "episode": self._monitor.finish(index, outcome),
            "outcome": outcome,
            "is_success": outcome == Outcome.SUCCESS,
        }
