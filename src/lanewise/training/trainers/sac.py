"""Soft actor-critic (Haarnoja et al., 2018), with a learned temperature."""

import copy
import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from lanewise.policies.architecture import Architecture
from lanewise.policies.policy import Weights
from lanewise.training.experience.replay import Replay, Transitions
from lanewise.training.experience.sum_tree import Rows
from lanewise.training.networks.layers import Mlp, Normaliser
from lanewise.training.networks.network import Encoder, Network
from lanewise.training.trainers.off_policy import OffPolicy
from lanewise.training.trainers.settings import SacSettings
from lanewise.training.trainers.trainer import TrainerContext

LOG_DEVIATIONS = (-8.0, 1.0)
INITIAL_LOG_DEVIATION = -1.0
ACTION_GAIN = 4.0  # lets the few actions weigh in among the many features
STATISTICS_RATE = 0.02  # at which the critics' units follow their targets, each update
SMALLEST_SPREAD = 1e-3


class Actor(Network):
    """A Gaussian, squashed by tanh."""

    def __init__(self, architecture: Architecture, initial_temperature: float) -> None:
        super().__init__(architecture, output_gain=0.01)
        self.log_deviation = nn.Linear(architecture.hidden_sizes[-1], architecture.sizes[-1])
        nn.init.zeros_(self.log_deviation.weight)
        nn.init.constant_(self.log_deviation.bias, INITIAL_LOG_DEVIATION)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(initial_temperature)))

    def sample(self, features: Tensor, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Actions (n, size) and their log densities (n,). `noise` is standard normal."""
        hidden = self.layers.last_hidden(self.embed(features))
        log_deviations = self.log_deviation(hidden).clamp(*LOG_DEVIATIONS)
        noise = torch.randn_like(log_deviations) if noise is None else noise
        drawn = self.layers[-1](hidden) + log_deviations.exp() * noise
        gaussian = -0.5 * (noise**2 + math.log(2 * math.pi)) - log_deviations
        # log(1 - tanh²), in a form that stays finite
        log_slopes = 2 * (math.log(2) - drawn - nn.functional.softplus(-2 * drawn))
        return drawn.tanh(), (gaussian - log_slopes).sum(-1)


class Critics(Encoder):
    """Two estimates of the return, of which the lower one counts.

    They work in units of their targets' mean and spread. Until a driver has once reached its goal,
    all its returns are nearly equal, and differences that small would drown in a network's noise.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, architecture: Architecture, normaliser: Normaliser) -> None:
        super().__init__(architecture, normaliser)
        inputs, *hidden, actions = architecture.sizes
        self.first, self.second = (Mlp([inputs + actions, *hidden, 1], 0.1) for _ in range(2))
        self.register_buffer("centre", torch.zeros(()))
        self.register_buffer("spread", torch.ones(()))

    def forward(self, encoded: Tensor, actions: Tensor) -> Tensor:
        """(2, n)"""
        inputs = torch.cat([encoded, ACTION_GAIN * actions], -1)
        both = torch.stack([self.first(inputs)[:, 0], self.second(inputs)[:, 0]])
        return self.centre + self.spread * both

    @torch.no_grad()
    def follow(self, targets: Tensor) -> None:
        """A narrower spread shrinks the estimates' errors with it. A wider one must not stretch
        the estimates, or they would widen their own targets without end."""
        spread = self.spread.lerp(targets.std(), STATISTICS_RATE).clamp(min=SMALLEST_SPREAD)
        shrinking = (self.spread / spread).clamp(max=1)
        for parameter in (*self.first[-1].parameters(), *self.second[-1].parameters()):
            parameter.mul_(shrinking)
        self.spread.copy_(spread)
        self.centre.lerp_(targets.mean(), STATISTICS_RATE)


class Sac(OffPolicy[SacSettings]):
    saved = (*OffPolicy.saved, "critics", "targets", "critics_optimiser", "noise", "patience")
    network: Actor

    def __init__(self, context: TrainerContext, settings: SacSettings) -> None:
        super().__init__(context, settings)
        self.network = Actor(context.architecture, settings.initial_temperature).to(self.device)
        self.critics = Critics(context.architecture, self.network.normaliser).to(self.device)
        self.targets = copy.deepcopy(self.critics)
        self.targets.normaliser = self.network.normaliser
        self.optimiser = self.optimiser_of(self.network.parameters())
        self.critics_optimiser = self.optimiser_of(self.critics.parameters())
        self.replay = Replay(self.envs, settings.capacity, self.discount, settings.n_step)
        self.noise = torch.randn(self.envs.count, self.envs.action_space.size, device=self.device)
        self.patience = 0.0  # the share of the run in which only the critics learn

    def adopt(self, weights: Mapping[str, Weights]) -> None:
        super().adopt(weights)
        self.patience = 0.1  # new critics would lead a trained actor astray

    def explore(self, features: Tensor, progress: float, random: np.random.Generator) -> np.ndarray:
        # Noise that is drawn anew at each step averages out long before it could change a lane.
        kept = self.settings.noise_persistence
        self.noise = kept * self.noise + math.sqrt(1 - kept**2) * torch.randn_like(self.noise)
        return self.network.sample(features, self.noise)[0].cpu().numpy()

    @property
    def temperature(self) -> Tensor:
        """In the reward's units; it is learned in the critics'."""
        return self.critics.spread * self.network.log_temperature.detach().exp()

    @torch.no_grad()
    def targets_of(self, batch: Transitions) -> Tensor:
        actions, logs = self.network.sample(batch.following)
        values = self.targets(self.targets.encode(batch.following), actions).amin(0)
        targets: Tensor = batch.returns + batch.discounts * (values - self.temperature * logs)
        return targets

    def update(self, rows: Rows, progress: float) -> dict[str, Tensor]:
        batch = self.transitions(rows)
        targets = self.targets_of(batch)
        self.critics.follow(targets)
        self.targets.follow(targets)
        encoded, spread = self.critics.encode(batch.features), self.critics.spread
        critic_loss = ((self.critics(encoded, batch.actions) - targets) ** 2).mean()
        self.critics_optimiser.descend(critic_loss / spread**2, progress)

        actions, logs = self.network.sample(batch.features)
        values, entropy = self.critics(encoded.detach(), actions).amin(0), -logs.mean()
        actor_loss = -values.mean() - self.temperature * entropy
        excess = entropy.detach() - self.settings.target_entropy * actions.shape[1]
        if progress >= self.patience:
            loss = actor_loss / spread + self.network.log_temperature * excess
            self.optimiser.descend(loss, progress)

        with torch.no_grad():
            pairs = zip(self.targets.parameters(), self.critics.parameters(), strict=True)
            for target, critic in pairs:
                target.lerp_(critic, self.settings.target_rate)
        return {
            "policy_loss": actor_loss,
            "value_loss": critic_loss,
            "entropy": entropy,
            "temperature": self.temperature,
        }
