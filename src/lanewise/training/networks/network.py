"""The policy network in torch. Its parameters have the names that they have in the agent file."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from lanewise.policies.architecture import ENCODER, Architecture
from lanewise.policies.policy import Weights
from lanewise.training.networks.graph import GraphEncoder
from lanewise.training.networks.layers import Mlp, Normaliser
from lanewise.training.networks.onnx_module import OnnxModule


class WithEncoder(Architecture):
    """An architecture whose encoder is a torch module. Each network makes its own."""

    make_encoder: Callable[[], OnnxModule] = Field(exclude=True)


class Encoder(nn.Module):
    """From an observer's features to the inputs of a multilayer perceptron."""

    def __init__(self, architecture: Architecture, normaliser: Normaliser | None = None) -> None:
        super().__init__()
        self.encoder = (
            architecture.make_encoder() if isinstance(architecture, WithEncoder) else None
        )
        # Such a module gets the features as they are.
        self.normaliser = normaliser or Normaliser(0 if self.encoder else architecture.features)
        width, rounds = architecture.graph_width, architecture.graph_rounds
        self.graph = GraphEncoder(width, rounds) if width and rounds else None

    def encode(self, features: Tensor) -> Tensor:
        if self.encoder:
            return self.encoder.forward(features)
        normalised = self.normaliser.forward(features)
        return self.graph(normalised, features) if self.graph else normalised


class Network(Encoder):
    """Trainers subclass it, and may add parameters that only training needs."""

    def __init__(self, architecture: Architecture, output_gain: float, noisy: bool = False) -> None:
        super().__init__(architecture)
        self.architecture = architecture
        self.layers = Mlp(architecture.sizes, output_gain, noisy)

    def embed(self, features: Tensor) -> Tensor:
        return self.layers.embed(self.encode(features))

    def export(self) -> dict[str, Weights]:
        """A copy of the policy's tensors, which further training leaves as it is."""
        state = self.state_dict() | {"mean": self.normaliser.mean, "scale": self.normaliser.scale}
        weights = {name: state[name].cpu().numpy().copy() for name in self.architecture.shapes()}
        if self.encoder:
            weights[ENCODER] = np.frombuffer(self.encoder.graph(), np.uint8)
        return weights

    def adopt(self, weights: Mapping[str, Weights]) -> None:
        tensors = {name: torch.tensor(each) for name, each in weights.items()}
        if self.encoder:
            self.encoder.adopt(weights[ENCODER].tobytes())
        else:
            self.normaliser.fix(tensors.pop("mean"), tensors.pop("scale"))
        self.load_state_dict(tensors, strict=False)


class Memory(nn.Module):
    """A gated recurrent unit whose state is added to an embedding. At first it adds nothing."""

    def __init__(self, embedding_size: int, size: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(embedding_size, size)
        self.output = nn.Linear(size, embedding_size)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, embeddings: Tensor, starting: Tensor, state: Tensor) -> Tensor:
        """The states after each step (steps, batch, size). An episode's start clears the state."""
        states = []
        for embedding, kept in zip(embeddings, (~starting[..., None]).float(), strict=True):
            state = self.cell(embedding, state * kept)
            states.append(state)
        return torch.stack(states)
