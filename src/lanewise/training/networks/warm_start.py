"""One agent's weights as the start of another, which may learn by another algorithm."""

import numpy as np

from lanewise.common.checks import InputError
from lanewise.policies.architecture import ENCODER, Architecture
from lanewise.policies.policy import Weights

_SHARED = (
    "features",
    "action_space",
    "hidden_sizes",
    "graph_width",
    "graph_rounds",
    "encoder_width",
)


# The logits of good and bad actions lie about this many times as far apart as their returns.
LOGITS_PER_RETURN = 30.0


def check_adaptable(source: Architecture, target: Architecture) -> None:
    fields = [*_SHARED]
    if source.memory_size:
        fields.append("memory_size")
    if source.cosines and target.cosines:
        fields.append("cosines")
    for field in fields:
        if (has := getattr(source, field)) != (wanted := getattr(target, field)):
            raise InputError(f"its network has {field} {has!r}, but this run's has {wanted!r}")


def adapt_weights(
    weights: dict[str, Weights], source: Architecture, target: Architecture, gain: float = 1.0
) -> dict[str, Weights]:
    """Those of the target's tensors that the source determines, so that both act alike.

    Only two changes are approximate: between clipped actions and tanh, and leaving behind the
    implicit quantiles of IQN or FQF. `gain` multiplies the outputs, which changes no best action.
    """
    weights, shapes = dict(weights), target.shapes()
    *_, last_hidden, last = source.layers
    actions = source.action_space.size
    for name in (f"{last}.weight", f"{last}.bias"):
        weights[name] = weights[name] * np.float32(gain)
        if source.sizes[-1] != target.sizes[-1]:  # the quantiles' mean stands for each new one
            mean = weights[name].reshape(-1, actions, *weights[name].shape[1:]).mean(axis=0)
            weights[name] = np.concatenate([mean] * (target.sizes[-1] // actions))
    if target.cosines and not source.cosines:  # a gate that lets everything through
        weights["cosines.weight"] = np.zeros(shapes["cosines.weight"], np.float32)
        weights["cosines.bias"] = np.ones(shapes["cosines.bias"], np.float32)
    if source.cosines and not target.cosines:  # the mean gate, folded into the layer after it
        waves = np.cos(np.pi * np.outer(np.linspace(0, 1, 256), np.arange(source.cosines)))
        gates = np.maximum(waves @ weights["cosines.weight"].T + weights["cosines.bias"], 0)
        name = f"{last_hidden}.weight"
        weights[name] = weights[name] * gates.mean(axis=0).astype(np.float32)
    return {
        name: each
        for name, each in weights.items()
        if name == ENCODER or shapes.get(name) == each.shape
    }
