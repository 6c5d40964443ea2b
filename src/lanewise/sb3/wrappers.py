"""Looking through a Stable-Baselines3 model's environment, for what lies between it and a world."""

from typing import Any

import gymnasium
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from lanewise.common.checks import InputError
from lanewise.envs.sb3_vector import DrivingVecEnv
from lanewise.envs.single import DrivingEnv
from lanewise.envs.spec import EnvSpec

# These pass observations and actions on as they are, but for VecNormalize, which is reproduced.
_UNDERSTOOD = (
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecNormalize,
    vec_env.VecVideoRecorder,
    Monitor,
    gymnasium.Wrapper,
    gymnasium.RewardWrapper,
    wrappers.HumanRendering,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)
_ON_THE_PATH = ("reset", "step", "step_async", "step_wait", "normalize_obs", "_normalize_obs")


def look_through(env: vec_env.VecEnv) -> tuple[list[EnvSpec], vec_env.VecNormalize | None]:
    """The tasks of the worlds, if they can be seen, and the `VecNormalize`, if there is one."""
    normalizers = []
    while isinstance(env, vec_env.VecEnvWrapper):
        check_understood(env)
        if isinstance(env, vec_env.VecNormalize):
            normalizers.append(env)
        env = env.venv
    active = [each for each in normalizers if each.norm_obs]
    if len(active) > 1:
        raise _refusal("a second VecNormalize")
    return _tasks(env), next(iter(active or normalizers), None)


def check_understood(wrapper: object) -> None:
    """A subclass of a known wrapper will do, unless it replaces a method that data go through."""
    if _methods(type(wrapper)) not in map(_methods, _UNDERSTOOD):
        raise _refusal(type(wrapper).__name__)


def _tasks(env: vec_env.VecEnv) -> list[EnvSpec]:
    if isinstance(env, DrivingVecEnv):
        return [env.env_spec]
    if isinstance(env, vec_env.DummyVecEnv):
        cores = [_unwrap(each) for each in env.envs]
        return [each.env_spec for each in cores if type(each) is DrivingEnv]
    if isinstance(env, vec_env.SubprocVecEnv):  # its wrappers cannot be listed, only asked for
        for kind in (
            gymnasium.ObservationWrapper,
            gymnasium.ActionWrapper,
            wrappers.FrameStackObservation,
            wrappers.MaxAndSkipObservation,
        ):
            if any(env.env_is_wrapped(kind)):
                raise _refusal(kind.__name__)
    return []


def _unwrap(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    while isinstance(env, gymnasium.Wrapper):
        check_understood(env)
        env = env.env
    return env


def _methods(kind: type) -> list[Any]:
    return [getattr(kind, name, None) for name in _ON_THE_PATH]


def _refusal(wrapper: str) -> InputError:
    return InputError(
        f"the model's environment is wrapped in {wrapper}, which may change observations or "
        "actions in a way that the behavior would not. If it changes neither, load the model "
        "without an environment and pass observer, actions, dt and normalization"
    )
