"""PPO's network."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lanewise.common.native import core
from lanewise.policies.architecture import FEATURE_CLIP, Architecture
from lanewise.training.networks.layers import Mlp
from lanewise.training.networks.network import Memory, Network


class Activations(NamedTuple):
    """What the actor and the critic make of features (steps, environments, size)."""

    outputs: Tensor  # the logits, or the means of continuous actions
    critics_inputs: Tensor
    memory: Tensor  # after the last step


class ActorCritic(Network):
    """The two share the graph and the memory, and with `shared_trunk` all hidden layers too.

    Continuous actions are Gaussian, with a learned deviation.
    """

    def __init__(
        self, architecture: Architecture, initial_deviation: float, shared_trunk: bool
    ) -> None:
        super().__init__(architecture, output_gain=0.01)
        size, hidden_sizes = architecture.memory_size or 0, architecture.hidden_sizes
        self.memory = Memory(architecture.embedding_size, size) if size else None
        self.shared_trunk = shared_trunk
        own = [hidden_sizes[-1]] if shared_trunk else [architecture.sizes[0] + size, *hidden_sizes]
        self.critic = Mlp([*own, 1], 0.1)
        self.discrete = bool(architecture.action_space.choices)
        if not self.discrete:
            start = torch.full((architecture.action_space.size,), math.log(initial_deviation))
            self.log_deviation = nn.Parameter(start)

    def start_with(self, odds: Sequence[float]) -> None:
        """Let the new policy take its choices with about these odds."""
        self.layers[-1].bias = nn.Parameter(torch.tensor(odds).log())

    def activations(self, features: Tensor, starting: Tensor, memory: Tensor) -> Activations:
        """The results have one row for each step of each environment."""
        inputs = self.encode(features.flatten(0, 1))
        embedding = self.layers.embed(inputs)
        if self.memory is not None:
            states = self.memory(embedding.reshape(*starting.shape, -1), starting, memory)
            rows, memory = states.flatten(0, 1), states[-1]
            embedding, inputs = embedding + self.memory.output(rows), torch.cat([inputs, rows], -1)
        hidden = self.layers.last_hidden(embedding)
        outputs = self.layers.output(hidden)
        return Activations(outputs, hidden if self.shared_trunk else inputs, memory)

    def value(self, activations: Activations) -> Tensor:
        critic = self.critic.output if self.shared_trunk else self.critic.forward
        return critic(activations.critics_inputs)[:, 0]

    def sample(self, outputs: Tensor) -> Tensor:
        if self.discrete:  # the Gumbel-max trick
            return (outputs - torch.rand_like(outputs).log_().neg_().log_()).max(-1).indices
        return outputs + self.log_deviation.exp() * torch.randn_like(outputs)

    def assess(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' log probabilities and the policy's entropies, each (n,)."""
        if self.discrete:
            # torch's softmax is several times faster with the few actions on the first axis.
            logs = outputs.T.contiguous().log_softmax(0)
            return logs.gather(0, actions[None])[0], -(logs.exp() * logs).sum(0)
        normal = torch.distributions.Normal(outputs, self.log_deviation.exp(), validate_args=False)
        return normal.log_prob(actions).sum(-1), normal.entropy().sum(-1)  # type: ignore[no-untyped-call]

    def native_twin(self) -> core.Network:
        """The same layers in the core, still to be loaded. It knows no graph and no memory."""
        offsets, offset = {}, 0
        for name, parameter in self.named_parameters():
            offsets[name], offset = offset, offset + parameter.numel()
        layers: list[tuple[int, int, int]] = []

        def add(name: str, source: int) -> int:
            for number, layer in enumerate(getattr(self, name)):
                layers.append((source, layer.out_features, offsets[f"{name}.{number}.weight"]))
                source = len(layers) - 1
            return source

        policy = add("layers", core.FROM_FEATURES)
        value = add("critic", policy - 1 if self.shared_trunk else core.FROM_FEATURES)
        if not self.discrete:
            layers.append((core.FROM_NOTHING, len(self.log_deviation), offsets["log_deviation"]))
        log_deviation = -1 if self.discrete else value + 1
        features = self.architecture.features
        return core.Network(features, FEATURE_CLIP, layers, policy, value, log_deviation)
