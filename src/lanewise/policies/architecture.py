"""The shape of a policy network, on which its torch form, its NumPy form and its file agree."""

import itertools
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from lanewise.behaviors.action_space import ActionSpace
from lanewise.common.config import LATER, Config
from lanewise.observers.graph import EDGE_SIZE, EGO_SIZE, NODE_SIZE, node_count

ENCODER = "encoder"  # the tensor that holds its graph
FEATURE_CLIP = 10.0  # standard deviations
# A graph's nodes and edges cannot be normalised one by one, since their order must not matter.
GRAPH_GAIN = 4.0  # brings their usual spread to about 1
ABSENT = 1e4  # taken off the message along an edge that is not there, so that it never counts

Width = Annotated[int, Field(ge=1, le=4096)]
HiddenSizes = Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)]
Rounds = Annotated[int, Field(ge=1, le=8)]
Count = Annotated[int, Field(ge=1, le=256)]
Head = Literal["plain", "tanh", "quantiles", "implicit", "fractions"]


class Architecture(Config):
    """The layers from features to actions. The manual's page on file formats has the formulas."""

    features: int = Field(ge=1)  # those that are normalised: all, or the ego's of a graph
    action_space: ActionSpace
    hidden_sizes: tuple[Width, ...] = Field(max_length=16)  # none if the encoder does it all
    graph_width: Width | None = None
    graph_rounds: Rounds | None = None
    memory_size: Width | None = None
    head: Head = "plain"
    quantiles: Count | None = None
    cosines: Count | None = None
    # An ONNX graph that takes the features as they are. Its name is only ever shown.
    encoder: Annotated[str | None, LATER] = None
    encoder_width: Annotated[int | None, LATER] = Field(None, ge=1, le=2**16)

    @property
    def is_distributional(self) -> bool:
        return self.head in ("quantiles", "implicit", "fractions")

    @property
    def sizes(self) -> list[int]:
        """The widths from the encoded features to the outputs."""
        atoms = self.quantiles if self.head == "quantiles" and self.quantiles else 1
        encoded = self.encoder_width or self.features + (self.graph_width or 0)
        if not self.hidden_sizes:
            return [encoded]
        return [encoded, *self.hidden_sizes, atoms * self.action_space.size]

    @property
    def embedding_size(self) -> int:
        """The width before the last hidden layer, where a memory or quantile fractions join in."""
        return self.sizes[-3]

    @property
    def layers(self) -> list[str]:
        """The names of those between `sizes`."""
        return [f"layers.{k}" for k in range(len(self.sizes) - 1)]

    def takes(self, size: int) -> bool:
        """Whether an observation may have so many features. A graph's may have any nodes."""
        return bool(node_count(size)) if self.graph_width else size == self.features

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every tensor of the policy, by name, but for the bytes of an encoder."""
        shapes: dict[str, tuple[int, ...]] = {}
        if not self.encoder:
            shapes |= {"mean": (self.features,), "scale": (self.features,)}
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

    def _is_encoder_alone(self) -> bool:
        is_plain = self.head == "plain" and not self.memory_size
        return is_plain and self.encoder_width == self.action_space.size

    @pydantic.model_validator(mode="after")
    def _check_parts(self) -> Self:
        fits = (
            bool(self.graph_width) == bool(self.graph_rounds)
            and (not self.graph_width or self.features == EGO_SIZE)
            and bool(self.quantiles) == self.is_distributional
            and bool(self.cosines) == (self.head in ("implicit", "fractions"))
            and (not self.is_distributional or self.action_space.is_discrete)
            and bool(self.encoder) == bool(self.encoder_width)
            and not (self.encoder and self.graph_width)
            and (self.hidden_sizes or self._is_encoder_alone())
        )
        if not fits:
            raise ValueError("the network's parts do not fit together")
        return self
