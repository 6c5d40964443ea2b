"""How a Stable-Baselines3 model was trained, from its environment and the caller's word."""

from collections.abc import Callable
from typing import Any, NamedTuple

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

from lanewise.behaviors.actions import ActionsChoice, ActionSet, make_actions
from lanewise.common.checks import InputError, duration_in_seconds
from lanewise.envs.sb3_vector import DrivingVecEnv
from lanewise.observers.builtin import NativeObserver
from lanewise.observers.making import ObserverChoice, make_observer
from lanewise.observers.observer import Observer
from lanewise.sb3.policy import takes_masks
from lanewise.sb3.wrappers import check_understood, look_through

_HOW_TO_NORMALIZE = "normalization is the VecNormalize that it was trained with, or False for none"


class Setup(NamedTuple):
    observer: Observer
    actions: ActionSet
    dt: float
    normalization: VecNormalize | None  # None unless observations are normalized


def setup_of(
    model: BaseAlgorithm,
    observer: ObserverChoice | None,
    actions: ActionsChoice | None,
    dt: float | None,
    normalization: object,
) -> Setup:
    tasks, found = ([], None) if model.env is None else look_through(model.env)
    if not tasks:
        needed: dict[str, object] = {"observer": observer, "actions": actions, "dt": dt}
        if model.env is None:
            needed["normalization"] = normalization
        _check_given(model, needed)
    setup = Setup(
        _agreed("observer", observer, make_observer, [each.observer for each in tasks]),
        _agreed("actions", actions, make_actions, [each.actions for each in tasks]),
        _agreed("dt", dt, lambda dt: duration_in_seconds("dt", dt), [each.dt for each in tasks]),
        _normalization(model, normalization, found),
    )
    for name, space, expected in (
        ("observer", setup.observer.space, model.observation_space),
        ("actions", setup.actions.space, model.action_space),
    ):
        if space != expected:
            raise InputError(f"{name}: its space is {space}, but the model's is {expected}")
    _check_masks(model)
    return setup


def _check_given(model: BaseAlgorithm, needed: dict[str, object]) -> None:
    missing = [name for name, value in needed.items() if value is None]
    if not missing:
        return
    cause = "has no environment" if model.env is None else "has no lanewise worlds in this process"
    hint = f"; {_HOW_TO_NORMALIZE}" if "normalization" in missing else ""
    raise InputError(f"the model {cause}, so pass its {', '.join(missing)}{hint}")


def _agreed(name: str, given: Any, make: Callable[[Any], Any], found: list[Any]) -> Any:
    """The one value that the caller and all the environments have."""
    first, *others = found if given is None else [make(given), *found]
    for other in others:
        if _identity(other) != _identity(first):
            source = "another" if given is None else "the keyword"
            raise InputError(
                f"{name}: an environment of the model has {other!r}, but {source} has {first!r}"
            )
    return first


def _identity(value: object) -> object:
    """Users' observers and action sets need not define equality."""
    if isinstance(value, Observer) and not isinstance(value, NativeObserver):
        return type(value), list(value.feature_names)
    return value.to_dict() if isinstance(value, ActionSet) else value


def _normalization(
    model: BaseAlgorithm, given: object, found: VecNormalize | None
) -> VecNormalize | None:
    if not (given is None or given is False or isinstance(given, VecNormalize)):
        raise InputError(
            "normalization must be a VecNormalize, such as VecNormalize.load(path, env), or False, "
            f"not {given!r:.80}"
        )
    if given is not None and given is not found and found is not None and found.norm_obs:
        raise InputError("normalization: the model's environment has its own, so leave this out")
    if given is None and found is None and _has_met_vec_normalize(model):
        raise InputError(
            "the model was trained with a VecNormalize that its environment now lacks, so pass "
            f"one: {_HOW_TO_NORMALIZE}"
        )
    chosen = found if given is None else given
    if not isinstance(chosen, VecNormalize) or not chosen.norm_obs:
        return None
    _check_statistics(model, chosen)
    return chosen


def _has_met_vec_normalize(model: BaseAlgorithm) -> bool:
    """A saved model keeps this one trace of it. Off-policy models set the attribute regardless."""
    return not isinstance(model, OffPolicyAlgorithm) and model._last_original_obs is not None  # noqa: SLF001


def _check_statistics(model: BaseAlgorithm, normalization: VecNormalize) -> None:
    check_understood(normalization)
    statistics, shape = normalization.obs_rms, model.observation_space.shape
    if not isinstance(statistics, RunningMeanStd) or statistics.mean.shape != shape:
        raise InputError(
            f"normalization: it is for {normalization.observation_space}, "
            f"but the model observes {model.observation_space}"
        )
    if model.num_timesteps and statistics.count < 1:
        raise InputError(
            "normalization: this VecNormalize has seen no observation, so it is not the one that "
            "the model was trained with; restore that with VecNormalize.load(path, env)"
        )


def _check_masks(model: BaseAlgorithm) -> None:
    env = model.env
    if env is None or isinstance(env.unwrapped, DrivingVecEnv) or not takes_masks(model.policy):
        return
    if env.has_attr("action_masks"):
        raise InputError(
            "the model's environment has action_masks of its own, which the behavior cannot call: "
            "train on make_sb3_env, whose masks it applies"
        )
