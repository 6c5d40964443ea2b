"""The agent file: safetensors weights, and a JSON description in their metadata."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final, Literal

import numpy as np
import safetensors
import safetensors.numpy

from lanewise._checks import InputError
from lanewise._config import Config
from lanewise._files import replacing
from lanewise.agents.policy import MlpPolicy, Weights
from lanewise.behaviors.actions import make_actions
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.observers.builtin import NativeObserver, make_observer
from lanewise.observers.observer import Observer

AGENT_FILE_NAME = "agent.safetensors"
FORMAT: Final = 1
_KEY = "lanewise"


class Description(Config):
    format: Literal[1]
    network: Literal["mlp"]
    # A built-in observer's options, or {"python": its class's name}, which is only ever shown.
    observer: dict[str, Any]
    feature_names: list[str]
    actions: dict[str, Any]
    dt: float
    sha256: str  # of the tensors
    training: dict[str, Any]  # for people to read


def save_agent(path: Path, agent: LearnedBehavior, training: Mapping[str, Any]) -> None:
    policy, observer = agent.policy, agent.observer
    assert isinstance(policy, MlpPolicy)
    tensors = {"mean": policy.mean, "scale": policy.scale}
    for index, (weight, bias) in enumerate(policy.layers):
        tensors |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    description = Description(
        format=FORMAT,
        network="mlp",
        observer=observer.to_dict()
        if isinstance(observer, NativeObserver)
        else {"python": f"{type(observer).__module__}:{type(observer).__qualname__}"},
        feature_names=list(observer.feature_names),
        actions=agent.actions.to_dict(),
        dt=agent.dt,
        sha256=_digest(tensors),
        training=dict(training),
    )
    with replacing(path) as temporary:
        temporary.write_bytes(
            safetensors.numpy.save(tensors, {_KEY: description.model_dump_json()})
        )


def load_agent(path: Path, observer: Observer | None = None) -> LearnedBehavior:
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such agent file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = _describe(file.metadata() or {})
            names = file.keys()
            if odd := [name for name in names if file.get_slice(name).get_dtype() != "F32"]:
                raise InputError(f"tensor {odd[0]!r} is not float32")
            tensors = {name: file.get_tensor(name) for name in names}
        return _assemble(description, tensors, observer)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: truncated, or not a safetensors file ({error})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _describe(metadata: Mapping[str, str]) -> Description:
    if _KEY not in metadata:
        raise InputError("a safetensors file, but not a lanewise agent")
    try:
        fields = json.loads(metadata[_KEY])
        format = fields["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("the agent's description is damaged") from None
    if format != FORMAT:
        raise InputError(f"format {format!r}, but this lanewise reads format {FORMAT}: upgrade it")
    return Description(**fields)


def _assemble(
    description: Description, tensors: dict[str, Weights], observer: Observer | None
) -> LearnedBehavior:
    if _digest(tensors) != description.sha256:
        raise InputError("the weights are damaged: they do not match their checksum")
    if observer is None and "python" in description.observer:
        raise InputError(
            f"the agent was trained with the observer {description.observer['python']}, and files "
            "never run code: pass it as load_behavior(path, observer=...) or --observer"
        )
    observer = make_observer(description.observer if observer is None else observer)
    if list(observer.feature_names) != description.feature_names:
        raise InputError(
            f"{type(observer).__name__} lacks the features that the agent learned from"
        )
    actions = make_actions(description.actions)

    def take(name: str, *shape: int) -> Weights:
        if name not in tensors or tensors[name].shape != shape:
            raise InputError(f"tensor {name!r} is missing, or its shape is not {shape}")
        if not np.isfinite(tensors[name]).all():
            raise InputError(f"tensor {name!r} is not finite")
        return tensors[name]

    width = len(description.feature_names)
    mean, scale = take("mean", width), take("scale", width)
    if (scale <= 0).any():
        raise InputError("tensor 'scale' is not positive")
    choices = actions._native.choices
    layers = []
    count = max(1, sum(name.endswith(".bias") for name in tensors))
    for index in range(count):
        weight, bias = f"layers.{index}.weight", f"layers.{index}.bias"
        outputs = (choices or 2) if index == count - 1 else np.size(tensors.get(bias, ()))
        layers.append((take(weight, outputs, width), take(bias, outputs)))
        width = outputs
    policy = MlpPolicy(mean, scale, tuple(layers), discrete=choices > 0)
    return LearnedBehavior(policy, observer, actions, description.dt)


def _digest(tensors: Mapping[str, Weights]) -> str:
    return hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()
