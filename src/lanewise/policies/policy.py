"""A trained network, in NumPy and the core, so that driving needs no torch."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.behaviors.actions import ActionSet
from lanewise.behaviors.learned import SteppingPolicy
from lanewise.common.checks import InputError, float_array
from lanewise.common.native import core
from lanewise.observers.graph import graph_parts
from lanewise.observers.shapes import flattened
from lanewise.policies.architecture import ABSENT, ENCODER, FEATURE_CLIP, GRAPH_GAIN, Architecture
from lanewise.policies.onnx_graph import OnnxGraph

Weights = NDArray[Any]  # of float32, but for the bytes of an encoder's graph


class NetworkPolicy(SteppingPolicy):
    """Takes the likeliest action, or the one with the highest return.

    With `cvar` below 1, a distributional network counts only that share of the returns, the worst.
    """

    def __init__(
        self, architecture: Architecture, weights: Mapping[str, Weights], cvar: float = 1.0
    ) -> None:
        cvar = float(float_array("cvar", cvar, ()))
        if not 0 < cvar <= 1:
            raise InputError(f"cvar must be above 0 and at most 1, not {cvar}")
        if cvar < 1 and not architecture.is_distributional:
            raise InputError("cvar needs an agent that was trained by qrdqn, iqn or fqf")
        self._architecture, self._weights, self._cvar = architecture, weights, cvar
        self._layers = architecture.layers
        self._perceptron = self._encoder = None
        if width := architecture.encoder_width:
            self._encoder = OnnxGraph(weights[ENCODER].tobytes(), architecture.features, width)
        elif not (architecture.graph_width or architecture.memory_size or architecture.quantiles):
            self._perceptron = core.Perceptron(
                weights["mean"].tolist(), weights["scale"].tolist(), FEATURE_CLIP
            )
            for name in self._layers:
                self._perceptron.add_layer(weights[f"{name}.weight"], weights[f"{name}.bias"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._architecture, self._weights, self._cvar)

    def heeds_masks(self, actions: ActionSet) -> bool:
        return actions.is_masked

    def step(
        self, features: Any, memory: Any = None, action_mask: ArrayLike | None = None
    ) -> tuple[Any, Weights | None]:
        """With an `action_mask` (batch, choices), it chooses among the possible actions alone."""
        rows, memory = self.step_in_rows(features, memory, action_mask)
        return self._architecture.action_space.structured(rows), memory

    def step_in_rows(
        self, features: Any, memory: Any = None, action_mask: ArrayLike | None = None
    ) -> tuple[NDArray[Any], Weights | None]:
        """Internal: the same, with each action as a row."""
        outputs, memory = self._outputs(self._checked(features), memory)
        if action_mask is not None:
            if (shape := np.shape(action_mask)) != outputs.shape:
                raise InputError(f"action_mask must have shape {outputs.shape}, not {shape}")
            outputs = np.where(action_mask, outputs, -np.inf)
        space = self._architecture.action_space
        return space.scaled(space.best(outputs)), memory

    def _outputs(self, features: Weights, memory: Weights | None) -> tuple[Weights, Weights | None]:
        """Each action's score, or the continuous actions before they are clipped."""
        architecture, weights = self._architecture, self._weights
        if self._perceptron:
            outputs = self._perceptron.apply(features)
            return np.tanh(outputs) if architecture.head == "tanh" else outputs, memory
        if self._encoder:
            values = self._encoder(features)
        else:
            values = (features[:, : architecture.features] - weights["mean"]) / weights["scale"]
            values = np.clip(values, -FEATURE_CLIP, FEATURE_CLIP)
        if not self._layers:
            return values, memory
        if architecture.graph_width:
            values = self._pass_messages(values, features)
        for layer in self._layers[:-2]:
            values = _relu(self._linear(layer, values))
        if architecture.memory_size:
            memory = self._remember(values, memory)
            values = values + self._linear("memory.output", memory)
        if architecture.is_distributional:
            return self._expected_returns(values), memory
        outputs = self._finish(values)
        return np.tanh(outputs) if architecture.head == "tanh" else outputs, memory

    def _checked(self, features: Any) -> Weights:
        if isinstance(features, Mapping) or np.ndim(features) > 2:
            features = flattened(features)
        array, architecture = np.asarray(features, np.float32), self._architecture
        if array.ndim != 2 or not architecture.takes(array.shape[1]):
            wanted = "a graph's size" if architecture.graph_width else architecture.features
            raise InputError(f"features must have shape (n, {wanted}), not {array.shape}")
        if np.count_nonzero(np.isfinite(array)) < array.size:  # quicker than all()
            raise InputError("features must be finite")
        return array

    def _linear(self, name: str, values: Weights) -> Weights:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return _affine(values, weight, bias)

    def _finish(self, embedding: Weights) -> Weights:
        return self._linear(self._layers[-1], _relu(self._linear(self._layers[-2], embedding)))

    def _pass_messages(self, ego: Weights, features: Weights) -> Weights:
        _, nodes, edges = graph_parts(features)
        states = _relu(
            self._linear("graph.node", GRAPH_GAIN * nodes) + self._linear("graph.ego", ego)[:, None]
        )
        rounds = self._architecture.graph_rounds or 0
        for number in range(rounds):
            name, receivers = f"graph.rounds.{number}", 1 if number == rounds - 1 else None
            incoming = edges[:, :receivers]
            messages = self._linear(f"{name}.edge", GRAPH_GAIN * incoming[..., 1:])
            messages += self._linear(f"{name}.sender", states)[:, None]
            messages += ABSENT * (incoming[..., :1] - 1)
            both = np.concatenate([states[:, :receivers], _relu(messages.max(axis=2))], axis=-1)
            states = _relu(self._linear(f"{name}.update", both))
        return np.concatenate([ego, states[:, 0]], axis=-1)

    def _remember(self, values: Weights, memory: Weights | None) -> Weights:
        """A step of a gated recurrent unit, with its gates in torch's order."""
        shape = (len(values), self._architecture.memory_size or 0)
        if memory is None:
            memory = np.zeros(shape, np.float32)
        elif np.shape(memory) != shape:
            raise InputError(f"memory must have shape {shape}, not {np.shape(memory)}")

        def gates(source: Weights, suffix: str) -> list[Weights]:
            weight, bias = (self._weights[f"memory.cell.{n}_{suffix}"] for n in ("weight", "bias"))
            return np.split(_affine(source, weight, bias), 3, axis=-1)

        seen, recalled = gates(values, "ih"), gates(memory, "hh")
        reset, keep = (0.5 + 0.5 * np.tanh(0.5 * (seen[k] + recalled[k])) for k in (0, 1))
        return np.asarray(keep * memory + (1 - keep) * np.tanh(seen[2] + reset * recalled[2]))

    def _expected_returns(self, embedding: Weights) -> Weights:
        """(batch, actions): the mean of the quantile function from 0 to `cvar`."""
        architecture = self._architecture
        count = architecture.quantiles or 1
        masses = np.full((1, count), 1 / count, np.float32)
        if architecture.head == "quantiles":
            returns = self._finish(embedding).reshape(len(embedding), count, -1)
            masses = tail_masses(count, self._cvar)
        else:
            if architecture.head == "fractions":
                logits = self._linear("fractions", embedding)
                masses = np.exp(logits - logits.max(axis=-1, keepdims=True))
                masses /= masses.sum(axis=-1, keepdims=True)
            fractions = self._cvar * (masses.cumsum(axis=-1) - masses / 2)
            waves = np.pi * np.arange(architecture.cosines or 0, dtype=np.float32)
            gates = _relu(self._linear("cosines", np.cos(fractions[..., None] * waves)))
            returns = self._finish(embedding[:, None] * gates)
        return np.asarray((masses[..., None] * returns).sum(axis=1))


def tail_masses(count: int, cvar: float) -> NDArray[Any]:
    """(1, count): what each of so many even quantiles weighs within the worst share `cvar`."""
    return np.diff(np.minimum(np.arange(count + 1) / (count * cvar), 1))[None]


def _affine(values: Weights, weight: Weights, bias: Weights) -> Weights:
    """One product for each of the batch, so that no row's rounding depends on the others."""
    rows = values.reshape(len(values), math.prod(values.shape[1:-1]), values.shape[-1])
    return np.asarray(rows @ weight.T + bias).reshape(*values.shape[:-1], len(bias))


def _relu(values: Weights) -> Weights:
    return np.maximum(values, 0)
