"""Proximal policy optimisation (Schulman et al., 2017), for discrete and continuous actions."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanewise.policies.architecture import Architecture
from lanewise.training.networks.layers import Mlp
from lanewise.training.networks.network import Memory, Network
from lanewise.training.trainers.settings import PpoSettings
from lanewise.training.trainers.trainer import Trainer, TrainerContext


class Activations(NamedTuple):
    """What the actor and the critic go on, for features (steps, environments, size)."""

    embedding: Tensor
    critics_inputs: Tensor
    memory: Tensor  # after the last step


class ActorCritic(Network):
    """The two share the graph and the memory, if there are any, and nothing else.

    Continuous actions are Gaussian, with a learned deviation.
    """

    def __init__(self, architecture: Architecture, initial_deviation: float) -> None:
        super().__init__(architecture, output_gain=0.01)
        size = architecture.memory_size or 0
        self.memory = Memory(architecture.embedding_size, size) if size else None
        self.critic = Mlp([architecture.sizes[0] + size, *architecture.hidden_sizes, 1], 0.1)
        self.discrete = bool(architecture.action_space.choices)
        if not self.discrete:
            start = torch.full((architecture.action_space.size,), math.log(initial_deviation))
            self.log_deviation = nn.Parameter(start)

    def activations(self, features: Tensor, starting: Tensor, memory: Tensor) -> Activations:
        """The results have one row for each step of each environment."""
        encoded = self.encode(features.flatten(0, 1))
        embedding = self.layers.embed(encoded)
        if self.memory is None:
            return Activations(embedding, encoded, memory)
        states = self.memory(embedding.reshape(*starting.shape, -1), starting, memory)
        rows = states.flatten(0, 1)
        return Activations(
            embedding + self.memory.output(rows), torch.cat([encoded, rows], -1), states[-1]
        )

    def value(self, activations: Activations) -> Tensor:
        values: Tensor = self.critic(activations.critics_inputs)[:, 0]
        return values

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


class Rollout(NamedTuple):
    """Each is (steps, environments, ...)."""

    features: Tensor
    starting: Tensor
    acted: Tensor
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


def advantages_of(
    rewards: Tensor,
    values: Tensor,
    final_values: Tensor,
    ended: Tensor,
    discount: float,
    gae_lambda: float,
) -> Tensor:
    """Generalised advantage estimates (steps, environments).

    `values` has one more row than the rest, for the observations after the last step. Where an
    episode has `ended`, the next row is no part of it, and `final_values` counts instead: 0 after
    a termination, the value of the final observation after a truncation.
    """
    errors = rewards + discount * torch.where(ended, final_values, values[1:]) - values[:-1]
    carried = discount * gae_lambda * ~ended
    for step in reversed(range(len(errors) - 1)):
        errors[step] += carried[step] * errors[step + 1]
    return errors


class Ppo(Trainer[PpoSettings]):
    saved = (*Trainer.saved, "memory")
    network: ActorCritic

    def __init__(self, context: TrainerContext, settings: PpoSettings) -> None:
        super().__init__(context, settings)
        self.network = ActorCritic(context.architecture, settings.initial_deviation).to(self.device)
        self.network.normaliser.update(self.tensor(self.envs.typical_features()))
        self.optimiser = self.optimiser_of(self.network.parameters())
        size = context.architecture.memory_size or 0
        self.memory = torch.zeros(self.envs.count, size, device=self.device)

    def iterate(self, progress: float, random: np.random.Generator) -> dict[str, Tensor]:
        first_memory = self.memory
        rollout = self.collect()
        losses = {}
        for _ in range(self.settings.epochs):
            for batch, memory in self._minibatches(rollout, first_memory):
                losses = self.update(batch, memory, progress)
        # A sample is enough. It waits until now, so that the update sees what the actor saw.
        self.network.normaliser.update(self.tensor(self.envs.typical_features()))
        return losses

    @torch.no_grad()
    def collect(self) -> Rollout:
        network, envs, length = self.network, self.envs, self.settings.rollout_steps
        steps, outputs, actions, values = [], [], [], []
        final_values = torch.zeros(length, envs.count, device=self.device)
        for index in range(length + 1):
            activations = self._activations(envs.features, envs.starting, self.memory)
            values.append(network.value(activations))
            if index == length:
                break
            self.memory = activations.memory
            outputs.append(network.layers.finish(activations.embedding))
            actions.append(network.sample(outputs[-1]))
            steps.append(step := self.act(actions[-1].cpu().numpy()))
            if (cut := (step.ended & ~step.terminated).nonzero()[0]).size:
                last = self._activations(
                    step.following[cut], np.zeros(len(cut), bool), self.memory[cut]
                )
                final_values[index, cut] = network.value(last)

        def stacked(name: str) -> Tensor:
            return self.tensor(np.stack([getattr(step, name) for step in steps]))

        estimates, acted = torch.stack(values), stacked("acted")
        advantages = advantages_of(
            stacked("rewards"),
            estimates,
            final_values,
            stacked("ended"),
            self.discount,
            self.settings.gae_lambda,
        )
        logs, _ = network.assess(torch.cat(outputs), torch.cat(actions))
        centred = advantages - _mean(advantages, acted)
        return Rollout(
            stacked("features"),
            stacked("starting"),
            acted,
            torch.stack(actions),
            logs.reshape(length, -1),
            centred / (_mean(centred**2, acted).sqrt() + 1e-8),
            advantages + estimates[:-1],
        )

    def update(self, batch: Rollout, memory: Tensor, progress: float) -> dict[str, Tensor]:
        network, settings = self.network, self.settings
        activations = network.activations(batch.features, batch.starting, memory)
        rows = Rollout(*(column.flatten(0, 1) for column in batch))
        logs, entropies = network.assess(network.layers.finish(activations.embedding), rows.actions)
        ratios = (logs - rows.log_probabilities).exp()
        clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_losses = -torch.min(ratios * rows.advantages, clipped * rows.advantages)
        value_losses = (network.value(activations) - rows.returns) ** 2
        parts = torch.stack([policy_losses, value_losses, entropies, ratios != clipped])
        policy_loss, value_loss, entropy, clipped_share = _mean(parts, rows.acted)

        entropy_weight = settings.entropy_weight * (1 - progress) * network.discrete
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        self.optimiser.descend(loss, progress)
        return {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "clipped_share": clipped_share,
        }

    def _activations(
        self, features: np.ndarray, starting: np.ndarray, memory: Tensor
    ) -> Activations:
        return self.network.activations(
            self.tensor(features[None]), self.tensor(starting[None]), memory
        )

    def _minibatches(self, rollout: Rollout, memory: Tensor) -> Iterator[tuple[Rollout, Tensor]]:
        """Whole sequences for a recurrent network, and else single steps, as sequences of one."""
        length = self.settings.rollout_steps if self.network.memory else 1
        columns = [each.reshape(length, -1, *each.shape[2:]) for each in rollout]
        order = torch.randperm(columns[0].shape[1], device=self.device)
        parts = min(math.ceil(rollout.acted.numel() / self.settings.minibatch_size), len(order))
        for chosen in order.tensor_split(parts):
            if self.network.memory:
                yield Rollout(*(each[:, chosen] for each in columns)), memory[chosen]
            else:
                yield Rollout(*(each[0].index_select(0, chosen)[None] for each in columns)), memory


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    """Over the last axes, those of `counted`, and only where it is true."""
    total = (values * counted).flatten(-counted.ndim).sum(-1)
    return total / counted.sum().clamp(min=1)
