"""Proximal policy optimisation (Schulman et al., 2017) in torch, for any network and device."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lanewise.common.native import core
from lanewise.rewards.reward import COST_WEIGHTS
from lanewise.training.experience.environments import Step
from lanewise.training.experience.trials import Trials
from lanewise.training.networks.actor_critic import Activations, ActorCritic
from lanewise.training.networks.layers import IMPOSSIBLE, masked
from lanewise.training.networks.renewal import renew_dormant_units
from lanewise.training.trainers.constraints import Multipliers
from lanewise.training.trainers.sampling import draw_counts, sampling_weights
from lanewise.training.trainers.settings import PpoSettings
from lanewise.training.trainers.trainer import Trainer, TrainerContext

LOSSES = ("policy_loss", "value_loss", "entropy", "clipped_share")
# The share of its penalties that a beginner pays. At their full size, it would learn never to try
# what it cannot yet do, such as changing lanes.
FIRST_STRICTNESS = 0.03
RENEWAL_UPDATES, RENEWAL_STEPS = 1000, 32768  # how often dormant units are sought, and in how many

Indices = NDArray[np.int64]


class Decisions(NamedTuple):
    """What the network made of a rollout's steps. Each is (steps, environments, ...)."""

    actions: Tensor
    log_probabilities: Tensor
    values: Tensor  # with one more step, for the observations after the last
    final_values: Tensor  # where an episode has ended: 0, or its last observation's if it was cut


class Rollout(NamedTuple):
    """Each is (steps, environments, ...)."""

    features: Tensor
    starting: Tensor
    acted: Tensor
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor
    weights: Tensor  # of the steps in the loss, which make up for how often they are drawn
    masks: Tensor

    def acted_steps(self) -> Indices:
        """Their numbers in the flattened rollout."""
        return np.flatnonzero(self.acted.cpu().numpy())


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
    rows, carried = errors.unbind(), (discount * gae_lambda * ~ended).unbind()
    for step in reversed(range(len(rows) - 1)):
        rows[step].addcmul_(carried[step], rows[step + 1])
    return errors


class Ppo(Trainer[PpoSettings]):
    """For actions of any kind. In a team, each member brings a part of a minibatch."""

    saved: tuple[str, ...] = (*Trainer.saved, "memory")
    network: ActorCritic

    def __init__(self, context: TrainerContext, settings: PpoSettings) -> None:
        super().__init__(context, settings)
        architecture = context.architecture
        self.network = ActorCritic(architecture, settings.initial_deviation, settings.shared_trunk)
        if odds := self.envs.first_odds:
            self.network.start_with(odds)
        self.network.to(self.device)
        self._update_normaliser()
        self.optimiser = self.optimiser_of(self.network.parameters())
        size = architecture.memory_size or 0
        self._draws_steps = settings.sample_share < 1 and not settings.recurrent
        self.memory = torch.zeros(self.envs.count, size, device=self.device)
        self.multipliers = Multipliers(context.limits) if context.limits else None
        if self.multipliers:
            self.saved = (*self.saved, "multipliers")
        self.trials = Trials(self.envs.count, settings.trial_episodes)
        if settings.trial_episodes > 1:
            self.saved = (*self.saved, "trials")

    def iterate(self, progress: float, random: np.random.Generator) -> dict[str, Tensor]:
        first_memory, updates_before = self.memory, self.optimiser.count
        rollout = self.collect(random, progress)
        losses = self.learn(rollout, first_memory, self.minibatches(rollout, random), progress)
        self._keep_plastic(rollout, updates_before, progress, random)
        # A sample is enough. It waits until now, so that the update sees what the actor saw.
        self._update_normaliser()
        weights = self.multipliers.weights if self.multipliers else {}
        figures = {COST_WEIGHTS[name]: torch.tensor(each) for name, each in weights.items()}
        return dict(zip(LOSSES, losses, strict=True)) | figures

    def _keep_plastic(
        self, rollout: Rollout, updates_before: int, progress: float, random: np.random.Generator
    ) -> None:
        """In a long run, the gradient's noise piles up in the weights, and units fall dormant."""
        settings, updates = self.settings, self.optimiser.count
        if settings.weight_decay:
            strength = settings.weight_decay * (updates - updates_before)
            self.optimiser.decay_weights(strength, progress)
        is_due = updates // RENEWAL_UPDATES > updates_before // RENEWAL_UPDATES
        if settings.renew_dormant and is_due:
            steps = random.permutation(rollout.acted_steps())
            features = rollout.features.flatten(0, 1)[self.tensor(steps[:RENEWAL_STEPS])]
            renew_dormant_units(self.network, self.optimiser, features, self.team)

    @torch.no_grad()
    def collect(self, random: np.random.Generator, progress: float = 0.0) -> Rollout:
        steps, decisions = self.drive(random)
        acted, rewards = self.tensor(steps.acted), steps.rewards
        if progress < self.settings.lenient_until:
            strictness = FIRST_STRICTNESS ** (1 - progress / self.settings.lenient_until)
            rewards = rewards - (1 - strictness) * steps.penalties
        if self.multipliers:
            self.multipliers.adapt(steps, progress, self.team)
            rewards = self.multipliers.charged(rewards, steps)
        advantages = advantages_of(
            self.tensor(rewards),
            decisions.values,
            decisions.final_values,
            self.tensor(steps.ended),
            self.discount,
            self.settings.gae_lambda,
        )
        mean, variance = self.team.moments(advantages.masked_select(acted)[:, None])
        normalised = (advantages - mean) / (variance.sqrt() + 1e-8)
        return Rollout(
            self.tensor(steps.features),
            self.tensor(steps.starting),
            acted,
            decisions.actions,
            decisions.log_probabilities,
            normalised,
            advantages + decisions.values[:-1],
            sampling_weights(normalised, acted) if self._draws_steps else acted.float(),
            self.tensor(steps.masks),
        )

    def drive(self, random: np.random.Generator) -> tuple[Step, Decisions]:
        """Step the environments through a rollout. The steps' arrays are stacked."""
        network, envs, length = self.network, self.envs, self.settings.rollout_steps
        steps, outputs, actions, values = [], [], [], []
        final_values = torch.zeros(length, envs.count, device=self.device)
        for index in range(length + 1):
            starting = self.trials.starting(envs.starting)
            activations = self._activations(envs.features, starting, self.memory)
            values.append(network.value(activations))
            if index == length:
                break
            self.memory = activations.memory
            outputs.append(masked(activations.outputs, self.tensor(envs.masks)))
            actions.append(network.sample(outputs[-1]))
            steps.append(step := self.trials.joined(self.act(actions[-1].cpu().numpy())))
            if (cut := (step.ended & ~step.terminated).nonzero()[0]).size:
                last = self._activations(
                    step.following[cut], np.zeros(len(cut), bool), self.memory[cut]
                )
                final_values[index, cut] = network.value(last)
        logs = network.assess(torch.cat(outputs), torch.cat(actions))[0].reshape(length, -1)
        decisions = Decisions(torch.stack(actions), logs, torch.stack(values), final_values)
        return Step(*map(np.stack, zip(*steps, strict=True))), decisions

    def minibatches(self, rollout: Rollout, random: np.random.Generator) -> Iterator[Indices]:
        """Those of all epochs: environments for a recurrent network, and else acted steps."""
        size = self.settings.minibatch_size
        if self.network.memory:
            items = np.arange(self.envs.count)
            parts = min(math.ceil(rollout.acted.numel() / size), len(items))
        else:
            items = rollout.acted_steps()
            parts = max(math.ceil(self.team.count(len(items)) / (self.team.size * size)), 1)
        for _ in range(self.settings.epochs):
            drawn = items
            if self._draws_steps:
                weights = rollout.weights.cpu().numpy().take(items)
                drawn = items.repeat(draw_counts(self.settings.sample_share / weights, random))
            yield from np.array_split(random.permutation(drawn), parts)

    def learn(
        self, rollout: Rollout, memory: Tensor, minibatches: Iterator[Indices], progress: float
    ) -> Tensor:
        """Update on each minibatch in turn, and return the last one's LOSSES."""
        for chosen in minibatches:
            batch, first_memory = self.select(rollout, memory, chosen)
            loss, losses = self.loss(batch, first_memory, progress)
            gradient = self.team.mean(self.optimiser.gradient(loss), int(batch.acted.sum()))
            self.optimiser.descend_along(gradient, progress)
        return losses

    def select(self, rollout: Rollout, memory: Tensor, chosen: Indices) -> tuple[Rollout, Tensor]:
        """A minibatch, and its first memory. Single steps become sequences of one."""
        indices = self.tensor(chosen)
        if self.network.memory:
            return Rollout(*(each[:, indices] for each in rollout)), memory[indices]
        steps = (each.flatten(0, 1).index_select(0, indices)[None] for each in rollout)
        return Rollout(*steps), memory

    def loss(self, batch: Rollout, memory: Tensor, progress: float) -> tuple[Tensor, Tensor]:
        """What an update lowers, and the LOSSES."""
        network, settings = self.network, self.settings
        activations = network.activations(batch.features, batch.starting, memory)
        rows = Rollout(*(column.flatten(0, 1) for column in batch))
        outputs = masked(activations.outputs, rows.masks)
        logs, entropies = network.assess(outputs, rows.actions)
        ratios = (logs - rows.log_probabilities).exp()
        clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_losses = -torch.min(ratios * rows.advantages, clipped * rows.advantages)
        value_losses = (network.value(activations) - rows.returns) ** 2
        parts = torch.stack([policy_losses, value_losses, entropies, ratios != clipped])
        count = rows.acted.sum().clamp(min=1)
        losses, shares = (parts * rows.weights).sum(-1) / count, rows.weights / count
        policy_loss, value_loss, entropy, _ = losses
        entropy_weight, revival_weight = self.exploration_weights(progress)
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        if revival_weight:  # the entropy has no hold on a choice that has all but died out
            logits = outputs[:, : network.choices]
            possible = logits > IMPOSSIBLE
            surprises = -(logits.log_softmax(-1) * possible).sum(-1) / possible.sum(-1)
            loss = loss + revival_weight * (surprises * shares).sum()
        if rows.masks.shape[-1]:  # so that the agent hardly ever needs the mask
            stray = activations.outputs.logsumexp(-1) - outputs.logsumexp(-1)
            loss = loss + core.STRAY_WEIGHT * (stray * shares).sum()
        return loss, losses

    def exploration_weights(self, progress: float) -> tuple[float, float]:
        """Those of the entropy and of the revival."""
        left = (1 - progress) * bool(self.network.choices)
        return self.settings.entropy_weight * left, self.settings.revival_weight * left

    def _activations(
        self, features: np.ndarray, starting: np.ndarray, memory: Tensor
    ) -> Activations:
        return self.network.activations(
            self.tensor(features[None]), self.tensor(starting[None]), memory
        )

    def _update_normaliser(self) -> None:
        normaliser = self.network.normaliser
        if not normaliser.size:
            return
        features = self.tensor(self.envs.typical_features())[:, : normaliser.size]
        normaliser.take_in(self.team.count(len(features)), *self.team.moments(features))
