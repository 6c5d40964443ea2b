"""A snapshot of a Stable-Baselines3 policy and its observation statistics."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize
from torch.overrides import TorchFunctionMode

from lanewise.behaviors.actions import ActionSet
from lanewise.behaviors.learned import Masks, SteppingPolicy
from lanewise.common.checks import Floats
from lanewise.observers.observer import Features


class Sb3Policy(SteppingPolicy):
    """Its memory is the `state` of SB3's `predict`, which is None but for recurrent policies."""

    def __init__(self, policy: BasePolicy, normalization: VecNormalize | None) -> None:
        self._policy = _snapshot(policy)
        self._normalize = None if normalization is None else _Normalizer(normalization)

    def heeds_masks(self, actions: ActionSet) -> bool:
        """MaskablePPO does, as in training."""
        return takes_masks(self._policy)

    def step(
        self, features: Features, memory: Any = None, action_mask: Masks | None = None
    ) -> tuple[ArrayLike, Any]:
        options: dict[str, Any] = {} if action_mask is None else {"action_masks": action_mask}
        if self._normalize is not None:
            features = self._normalize(features)
        return self._policy.predict(features, memory, deterministic=True, **options)


def takes_masks(policy: BasePolicy) -> bool:
    return "action_masks" in inspect.signature(policy.predict).parameters


class _Normalizer:
    """`VecNormalize.normalize_obs`, without the environment and its later updates."""

    def __init__(self, source: VecNormalize) -> None:
        assert isinstance(source.obs_rms, RunningMeanStd)
        self._mean: Floats = source.obs_rms.mean.copy()
        self._deviation: Floats = np.sqrt(source.obs_rms.var + source.epsilon)
        self._limit: float = source.clip_obs

    def __call__(self, features: Features) -> Features:
        scaled = (features - self._mean) / self._deviation
        return np.asarray(np.clip(scaled, -self._limit, self._limit), np.float32)


def _snapshot(policy: BasePolicy) -> BasePolicy:
    """A copy without the optimizers, on the CPU, where single decisions are fastest."""
    left_out = {id(each.optimizer): None for each in policy.modules() if hasattr(each, "optimizer")}
    with _Detaching():
        return copy.deepcopy(policy, left_out).cpu()


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` pass the results of the last update, which SB3's distributions hold on to."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))
