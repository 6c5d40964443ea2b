"""From a Stable-Baselines3 model to a behavior. Importing this imports neither SB3 nor torch."""

from typing import TYPE_CHECKING, Literal

from lanewise.behaviors.actions import ActionsChoice
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.common.checks import InputError
from lanewise.common.extras import import_extra
from lanewise.observers.making import ObserverChoice

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.vec_env import VecNormalize


def behavior_from_sb3(
    model: "BaseAlgorithm",
    *,
    observer: ObserverChoice | None = None,
    actions: ActionsChoice | None = None,
    dt: float | None = None,
    normalization: "VecNormalize | Literal[False] | None" = None,
) -> LearnedBehavior:
    """A behavior that acts as `model.predict(..., deterministic=True)` does now.

    The keywords say how the model was trained. They are read from its environment if it has one,
    and are all needed if it has none.

    Args:
        model: of Stable-Baselines3 or sb3-contrib. Later training does not reach the behavior.
        normalization: the `VecNormalize` that it was trained with, or False for none.
    """
    import_extra("stable_baselines3", "sb3")
    from stable_baselines3.common.base_class import BaseAlgorithm

    from lanewise.sb3.policy import Sb3Policy
    from lanewise.sb3.setup import setup_of

    if not isinstance(model, BaseAlgorithm):
        raise InputError(
            f"model must be a Stable-Baselines3 model, such as PPO.load(path), not {model!r:.80}"
        )
    setup = setup_of(model, observer, actions, dt, normalization)
    policy = Sb3Policy(model.policy, setup.normalization)
    return LearnedBehavior(policy, setup.observer, setup.actions, setup.dt)
