"""The shape of a policy network, on which its torch form, its NumPy form and its file agree."""

import itertools
from typing import Annotated, Any, Literal, Self

import gymnasium
import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic import Field

from lanewise.common.checks import InputError
from lanewise.common.config import Config
from lanewise.observers.graph import EDGE_SIZE, EGO_SIZE, NODE_SIZE, node_count

FEATURE_CLIP = 10.0  # standard deviations
# A graph's nodes and edges cannot be normalised one by one, since their order must not matter.
GRAPH_GAIN = 4.0  # brings their usual spread to about 1
ABSENT = 1e4  # taken off the message along an edge that is not there, so that it never counts

Width = Annotated[int, Field(ge=1, le=4096)]
HiddenSizes = Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)]
Rounds = Annotated[int, Field(ge=1, le=8)]
Count = Annotated[int, Field(ge=1, le=256)]
Head = Literal["plain", "tanh", "quantiles", "implicit", "fractions"]


class ActionSpace(Config):
    """Discrete, with `choices` from `first` on, or a box from `low` to `high`."""

    choices: int = Field(default=0, ge=0)
    first: int = 0
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @classmethod
    def of(cls, space: gymnasium.Space[Any]) -> Self:
        if isinstance(space, gymnasium.spaces.Discrete):
            return cls(choices=int(space.n), first=int(space.start))
        if isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1 and space.is_bounded():
            return cls(low=space.low.tolist(), high=space.high.tolist())
        raise InputError(f"actions must be Discrete, or a flat and bounded Box, not {space}")

    @property
    def size(self) -> int:
        """How many outputs a network needs."""
        return self.choices or len(self.low)

    def zeros(self, *shape: int) -> NDArray[Any]:
        """Room for a network's actions."""
        if self.choices:
            return np.zeros(shape, np.int64)
        return np.zeros((*shape, self.size), np.float32)

    def scaled(self, actions: NDArray[Any]) -> NDArray[Any]:
        """A network's actions, which count from 0 or lie within ±1, as the environment's."""
        if self.choices:
            return np.asarray(actions + self.first) if self.first else actions
        low, high = np.float32(self.low), np.float32(self.high)  # type: ignore[arg-type]
        return np.asarray(np.clip((low + high) / 2 + (high - low) / 2 * actions, low, high))

    def unscaled(self, actions: NDArray[Any]) -> NDArray[Any]:
        if self.choices:
            return np.asarray(actions - self.first, np.int64)
        low, high = np.array(self.low), np.array(self.high)
        spans = np.where(high > low, high - low, 1)
        return np.asarray(np.clip((2 * actions - low - high) / spans, -1, 1), np.float32)

    @pydantic.model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.choices) == bool(self.low) or len(self.low) != len(self.high):
            raise ValueError("actions have either choices, or as many lows as highs")
        return self


class Architecture(Config):
    """The layers from features to actions. The manual's page on file formats has the formulas."""

    features: int = Field(ge=1)  # those that are normalised: all, or the ego's of a graph
    action_space: ActionSpace
    hidden_sizes: HiddenSizes
    graph_width: Width | None = None
    graph_rounds: Rounds | None = None
    memory_size: Width | None = None
    head: Head = "plain"
    quantiles: Count | None = None
    cosines: Count | None = None

    @property
    def is_distributional(self) -> bool:
        return self.head in ("quantiles", "implicit", "fractions")

    @property
    def sizes(self) -> list[int]:
        """The widths from the encoded features to the outputs."""
        atoms = self.quantiles if self.head == "quantiles" and self.quantiles else 1
        encoded = self.features + (self.graph_width or 0)
        return [encoded, *self.hidden_sizes, atoms * self.action_space.size]

    @property
    def embedding_size(self) -> int:
        """The width before the last hidden layer, where a memory or quantile fractions join in."""
        return self.sizes[-3]

    @property
    def layers(self) -> list[str]:
        """The names of those between `sizes`."""
        return [f"layers.{k}" for k in range(len(self.hidden_sizes) + 1)]

    def takes(self, size: int) -> bool:
        """Whether an observation may have so many features. A graph's may have any nodes."""
        return bool(node_count(size)) if self.graph_width else size == self.features

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every tensor of the policy, by name."""
        shapes: dict[str, tuple[int, ...]] = {"mean": (self.features,), "scale": (self.features,)}
        linear = dict(zip(self.layers, itertools.pairwise(self.sizes), strict=True))
        if width := self.graph_width:
            linear |= {"graph.node": (NODE_SIZE, width), "graph.ego": (EGO_SIZE, width)}
            for name in (f"graph.rounds.{k}" for k in range(self.graph_rounds or 0)):
                linear[f"{name}.edge"] = (EDGE_SIZE - 1, width)
                linear[f"{name}.sender"] = (width, width)
                linear[f"{name}.update"] = (2 * width, width)
        if memory := self.memory_size:
            linear["memory.output"] = (memory, self.embedding_size)
            for suffix, inputs in (("ih", self.embedding_size), ("hh", memory)):
                shapes[f"memory.cell.weight_{suffix}"] = (3 * memory, inputs)
                shapes[f"memory.cell.bias_{suffix}"] = (3 * memory,)
        if self.cosines:
            linear["cosines"] = (self.cosines, self.embedding_size)
        if self.head == "fractions" and self.quantiles:
            linear["fractions"] = (self.embedding_size, self.quantiles)
        for name, (inputs, outputs) in linear.items():
            shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
        return shapes

    @pydantic.model_validator(mode="after")
    def _check_parts(self) -> Self:
        fits = (
            bool(self.graph_width) == bool(self.graph_rounds)
            and (not self.graph_width or self.features == EGO_SIZE)
            and bool(self.quantiles) == self.is_distributional
            and bool(self.cosines) == (self.head in ("implicit", "fractions"))
            and (not self.is_distributional or self.action_space.choices)
        )
        if not fits:
            raise ValueError("the network's parts do not fit together")
        return self
