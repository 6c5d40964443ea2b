"""Proximal policy optimisation (Schulman et al., 2017), for discrete and continuous actions."""

import math
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

from lanewise.agents.episodes import EpisodeLog
from lanewise.agents.networks import Normaliser, export, mlp
from lanewise.agents.policy import MlpPolicy
from lanewise.agents.settings import PpoSettings


class ActorCritic(nn.Module):
    """Takes normalised features. Continuous actions are Gaussian, with a learned deviation."""

    def __init__(self, features: int, actions: gymnasium.Space[Any], settings: PpoSettings) -> None:
        super().__init__()
        self.discrete = isinstance(actions, gymnasium.spaces.Discrete)
        outputs = gymnasium.spaces.flatdim(actions)
        self.actor = mlp([features, *settings.hidden_sizes, outputs], output_gain=0.01)
        self.critic = mlp([features, *settings.hidden_sizes, 1], output_gain=0.1)
        if not self.discrete:
            start = math.log(settings.initial_deviation)
            self.log_deviation = nn.Parameter(torch.full((outputs,), start))

    def value(self, features: Tensor) -> Tensor:
        values: Tensor = self.critic(features).squeeze(-1)
        return values

    def sample(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.actor(features)
        if self.discrete:  # the Gumbel-max trick
            return (outputs - torch.rand_like(outputs).log_().neg_().log_()).argmax(-1)
        return outputs + self.log_deviation.exp() * torch.randn_like(outputs)

    def assess(self, features: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' log probabilities (n,), and the policy's mean entropy."""
        outputs = self.actor(features)
        if self.discrete:
            # torch's softmax is several times faster with the few actions on the first axis.
            logs = outputs.T.contiguous().log_softmax(0)
            return logs.gather(0, actions[None])[0], -(logs.exp() * logs).sum(0).mean()
        normal = torch.distributions.Normal(outputs, self.log_deviation.exp(), validate_args=False)
        return normal.log_prob(actions).sum(-1), normal.entropy()[0].sum()  # type: ignore[no-untyped-call]


class Samples(NamedTuple):
    """A row for each step of each environment."""

    features: Tensor  # normalised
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
    episode has `ended`, the next row belongs to a new one, and `final_values` counts instead: 0
    after a termination, the value of the final observation after a truncation.
    """
    errors = rewards + discount * torch.where(ended, final_values, values[1:]) - values[:-1]
    carried = discount * gae_lambda * ~ended
    for step in reversed(range(len(errors) - 1)):
        errors[step] += carried[step] * errors[step + 1]
    return errors


class Ppo:
    """Learns on a vector environment that resets in the same step."""

    def __init__(
        self,
        envs: gymnasium.vector.VectorEnv[Any, Any, Any],
        settings: PpoSettings,
        discount: float,
        seed: int,
        device: torch.device,
    ) -> None:
        self.envs, self.settings, self.discount, self.device = envs, settings, discount, device
        size = gymnasium.spaces.flatdim(envs.single_observation_space)
        self.normaliser = Normaliser(size).to(device)
        self.model = ActorCritic(size, envs.single_action_space, settings).to(device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), eps=1e-5, fused=True)
        self.episodes = EpisodeLog(envs.num_envs)
        self.steps = 0
        self._observations = self._tensor(envs.reset(seed=seed)[0])
        self.normaliser.update(self._observations)

    def policy(self) -> MlpPolicy:
        return export(self.normaliser, self.model.actor, self.model.discrete)

    def iterate(self, progress: float) -> dict[str, float]:
        """Collect one rollout and learn from it. `progress` goes from 0 to 1 over the run."""
        return self.update(self.collect(), remaining=1 - progress)

    @torch.no_grad()
    def collect(self) -> Samples:
        settings = self.settings
        observations, actions, rewards, ended = [self._observations], [], [], []
        final_values = torch.zeros(settings.rollout_steps, self.envs.num_envs, device=self.device)
        for step in range(settings.rollout_steps):
            actions.append(self.model.sample(self.normaliser(observations[-1])))
            following, reward, terminated, truncated, info = self.envs.step(
                actions[-1].cpu().numpy()
            )
            observations.append(self._tensor(following))
            rewards.append(reward)
            ended.append(terminated | truncated)
            self.episodes.record(reward, ended[-1], info)
            if (cut_short := truncated & ~terminated).any():
                final = self.normaliser(self._tensor(np.stack(info["final_obs"][cut_short])))
                final_values[step, torch.as_tensor(cut_short)] = self.model.value(final)
        self.steps += final_values.numel()
        self._observations = observations[-1]

        raw = torch.stack(observations)
        features = self.normaliser(raw)
        self.normaliser.update(raw[-1])  # a sample is enough, and must wait until now
        values = self.model.value(features)
        advantages = advantages_of(
            self._tensor(np.stack(rewards)),
            values,
            final_values,
            torch.as_tensor(np.stack(ended), device=self.device),
            self.discount,
            settings.gae_lambda,
        ).flatten()
        features, taken = features[:-1].flatten(0, 1), torch.cat(actions)
        logs, _ = self.model.assess(features, taken)
        scaled = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        return Samples(features, taken, logs, scaled, advantages + values[:-1].flatten())

    def update(self, samples: Samples, remaining: float) -> dict[str, float]:
        settings = self.settings
        self.optimiser.param_groups[0]["lr"] = settings.learning_rate * remaining
        entropy_weight = settings.entropy_weight * remaining * self.model.discrete
        for _ in range(settings.epochs):
            order = torch.randperm(len(samples.actions), device=self.device)
            for rows in order.split(settings.minibatch_size):  # type: ignore[no-untyped-call]
                batch = Samples(*(column.index_select(0, rows) for column in samples))
                logs, entropy = self.model.assess(batch.features, batch.actions)
                ratios = (logs - batch.log_probabilities).exp()
                clipped = ratios.clamp(1 - settings.clip_range, 1 + settings.clip_range)
                policy_loss = -torch.min(
                    ratios * batch.advantages, clipped * batch.advantages
                ).mean()
                value_loss = nn.functional.mse_loss(self.model.value(batch.features), batch.returns)
                loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
                self.optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(
                    self.model.parameters(), settings.max_gradient_norm, foreach=True
                )
                self.optimiser.step()
        return {  # of the last minibatch
            "policy_loss": policy_loss.item(),
            "value_loss": value_loss.item(),
            "entropy": entropy.item(),
            "clipped_share": (ratios != clipped).float().mean().item(),
        }

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
