"""A graph network over the vehicles, whose result depends on neither their order nor padding."""

import torch
from torch import Tensor, nn

from lanewise.observers.graph import EDGE_SIZE, EGO_SIZE, NODE_SIZE, graph_parts
from lanewise.policies.architecture import ABSENT, GRAPH_GAIN


class MessagePassingRound(nn.Module):
    """Each node takes the largest of its incoming messages, channel by channel.

    A maximum, unlike a sum, keeps its size when traffic is denser than it was in training.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.edge = nn.Linear(EDGE_SIZE - 1, width)
        self.sender = nn.Linear(width, width)
        self.update = nn.Linear(2 * width, width)

    def forward(self, states: Tensor, edges: Tensor) -> Tensor:
        """The first r nodes' new states, from all (batch, n, width) and edges (batch, r, n, 5)."""
        # With the flag as one more input, a single product also sinks the absent edges.
        absent = edges.clone(memory_format=torch.contiguous_format)
        absent[..., 0] -= 1
        weight = nn.functional.pad(GRAPH_GAIN * self.edge.weight, (1, 0), value=ABSENT)
        messages = nn.functional.linear(absent, weight)
        messages += (self.sender(states) + self.edge.bias)[:, None]
        # Pooling with the channels last is several times faster than amax, above all backwards.
        largest = nn.functional.max_pool2d(messages.permute(0, 3, 1, 2), (1, edges.shape[2]))
        received = largest.permute(0, 2, 3, 1)[:, :, 0].relu()
        updated: Tensor = self.update(torch.cat([states[:, : edges.shape[1]], received], -1))
        return updated.relu_()


class GraphEncoder(nn.Module):
    def __init__(self, width: int, rounds: int) -> None:
        super().__init__()
        self.node = nn.Linear(NODE_SIZE, width)
        self.ego = nn.Linear(EGO_SIZE, width)
        self.rounds = nn.ModuleList(MessagePassingRound(width) for _ in range(rounds))
        for layer in (self.node, *self.rounds.modules()):
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight)
                nn.init.zeros_(layer.bias)
        nn.init.zeros_(self.ego.weight)  # so that at first the nodes differ as much as they can

    def forward(self, ego: Tensor, features: Tensor) -> Tensor:
        """The ego's normalised features, followed by its node's state after the last round."""
        _, nodes, edges = graph_parts(features.flatten(0, -2))
        states = (self.node(GRAPH_GAIN * nodes) + self.ego(ego.flatten(0, -2))[:, None]).relu_()
        *earlier, last = self.rounds
        for each in earlier:
            states = each(states, edges)
        own = last(states, edges[:, :1])  # only the ego's node is read
        return torch.cat([ego, own.reshape(*ego.shape[:-1], -1)], -1)
