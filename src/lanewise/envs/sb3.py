"""The way in to the Stable-Baselines3 environment. Importing this imports neither SB3 nor torch."""

from typing import TYPE_CHECKING, Any

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.extras import import_extra
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.files import PathLike
from lanewise.observers.making import ObserverChoice
from lanewise.rewards.reward import RewardChoice

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make_sb3_env(
    scenario: ScenarioChoices,
    num_envs: int = 1,
    *,
    threads: int = 1,
    preset: str | None = None,
    actions: ActionsChoice | None = None,
    observer: ObserverChoice | None = None,
    reward: RewardChoice = None,
    render_mode: str | None = None,
    monitor: PathLike | None = None,
    seed: int | None = None,
    **fields: Any,
) -> "VecEnv":
    """A native batch of worlds as a Stable-Baselines3 `VecEnv`. Other keywords are scenario fields.

    Args:
        scenario: one, or a list that the environments take in turn.
        monitor: a folder in which to create `monitor.csv`, or a new file whose name ends so.
        seed: chooses the episodes, all of them training episodes. A model's own seed replaces it.
    """
    import_extra("stable_baselines3", "sb3")
    from lanewise.envs.sb3_vector import DrivingVecEnv

    spec = EnvSpec.of(scenario, actions, observer, reward, fields, num_envs, preset)
    return DrivingVecEnv(spec, num_envs, threads, render_mode, monitor, seed)
