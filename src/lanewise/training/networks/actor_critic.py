"""PPO's network."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from lanewise.common.native import core
from lanewise.policies.architecture import FEATURE_CLIP, Architecture
from lanewise.training.networks.layers import Mlp
from lanewise.training.networks.network import Memory, Network


class Activations(NamedTuple):
    """What the actor and the critic make of features (steps, environments, size)."""

    outputs: Tensor  # the logits of the choices, and then the means of continuous actions
    critics_inputs: Tensor
    memory: Tensor  # after the last step


class ActorCritic(Network):
    """The two share the encoder and the memory, and with `shared_trunk` all hidden layers too.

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
        space = architecture.action_space
        self.choices, self.discrete = space.choices, space.is_discrete
        if not self.discrete:
            start = torch.full((len(space.low),), math.log(initial_deviation))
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
        logits, means = outputs[:, : self.choices], outputs[:, self.choices :]
        if self.choices:  # the Gumbel-max trick
            chosen = (logits - torch.rand_like(logits).log_().neg_().log_()).max(-1).indices
        if self.discrete:
            return chosen
        drawn = means + self.log_deviation.exp() * torch.randn_like(means)
        return torch.cat([chosen[:, None], drawn], -1) if self.choices else drawn

    def assess(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' log probabilities and the entropies. Those are the choice's, if any."""
        if self.discrete:
            return _assess_choices(outputs, actions)
        means = outputs[:, self.choices :]
        normal: Any = torch.distributions.Normal(
            means, self.log_deviation.exp(), validate_args=False
        )
        logs = normal.log_prob(actions[:, -means.shape[1] :]).sum(-1)
        if not self.choices:
            return logs, normal.entropy().sum(-1)
        of_choices, entropies = _assess_choices(outputs[:, : self.choices], actions[:, 0].long())
        return logs + of_choices, entropies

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


def _assess_choices(logits: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    # torch's softmax is several times faster with the few actions on the first axis.
    logs = logits.T.contiguous().log_softmax(0)
    return logs.gather(0, chosen[None])[0], -(logs.exp() * logs).sum(0)
