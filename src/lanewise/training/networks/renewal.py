"""Puts dormant units back to work (after Sokar et al., 2023).

A ReLU that is never on gets no gradient, so it stays off. In a long run most of a layer ends so.
"""

import math
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn

from lanewise.training.networks.actor_critic import ActorCritic
from lanewise.training.networks.optimiser import Optimiser
from lanewise.training.networks.team import Team

LEAST_ACTIVITY = 0.001  # the share of the steps in which a unit has to be on


@torch.no_grad()
def renew_dormant_units(
    network: ActorCritic, optimiser: Optimiser, features: Tensor, team: Team
) -> None:
    """Start each hidden unit of the actor afresh that is hardly ever on for `features` (n, size).

    Nothing reads a new unit until it has been trained, so the policy changes only in the few steps
    in which the old one was on.
    """
    random = torch.Generator().manual_seed(optimiser.count)  # alike in all members of a team
    values = network.encode(features)
    *hidden, last = cast(Iterable[nn.Linear], network.layers)
    for layer, following in zip(hidden, [*hidden[1:], last], strict=True):
        mean_input, _ = team.moments(values)
        values = layer(values).relu_()
        activity, _ = team.moments(values.sign())
        dormant = activity < LEAST_ACTIVITY

        drawn = torch.randn(int(dormant.sum()), layer.in_features, generator=random)
        weights = drawn.to(values.device) * math.sqrt(2 / layer.in_features)
        layer.weight[dormant] = weights
        layer.bias[dormant] = -weights @ mean_input  # so that it is on about half of the time
        readers = [following]
        if following is last and network.shared_trunk:
            readers.append(cast(nn.Linear, network.critic[0]))
        for reader in readers:
            reader.weight[:, dormant] = 0
