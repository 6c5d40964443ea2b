"""PPO with attention over the nearest vehicles, in one file and in the manner of CleanRL.

It uses lanewise only for the vector environment, and to make an agent file of the result.
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import lanewise as lw

OBSERVER = lw.make_observer("nearest")
EGO_SIZE = OBSERVER.feature_names.index("vehicle_0.present")
VEHICLE_SIZE = sum(name.startswith("vehicle_0.") for name in OBSERVER.feature_names)

ENVS, ROLLOUT, MINIBATCH, EPOCHS = 256, 16, 512, 2
LEARNING_RATE, DISCOUNT, LAMBDA, CLIP, ENTROPY_WEIGHT = 3e-3, 0.99, 0.9, 0.2, 0.02
GAIN = 4.0  # brings the features' usual spread to about 1


class Agent(nn.Module):
    """The ego asks, and each vehicle that is present answers."""

    def __init__(self, actions: int, width: int = 32, heads: int = 4) -> None:
        super().__init__()
        self.ego = nn.Sequential(nn.Linear(EGO_SIZE, width), nn.ReLU())
        self.vehicle = nn.Sequential(nn.Linear(VEHICLE_SIZE, width), nn.ReLU())
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.trunk = nn.Sequential(nn.Linear(2 * width, 64), nn.ReLU())
        self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)
        nn.init.normal_(self.actor.weight, std=0.01)

    def hidden(self, observations: Tensor) -> Tensor:
        ego = self.ego(GAIN * observations[:, None, :EGO_SIZE])
        vehicles = observations[:, EGO_SIZE:].unflatten(1, (-1, VEHICLE_SIZE))
        everyone = torch.cat([ego, self.vehicle(GAIN * vehicles)], 1)
        absent = nn.functional.pad(vehicles[..., 0], (1, 0), value=1) == 0
        answer, _ = self.attention(ego, everyone, everyone, key_padding_mask=absent)
        return self.trunk(torch.cat([ego, answer], -1)[:, 0])

    def forward(self, observations: Tensor) -> Tensor:
        """A score for each action, which is all that an agent file needs."""
        return self.actor(self.hidden(observations))

    def policy_and_value(self, observations: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.hidden(observations)
        return Categorical(logits=self.actor(hidden), validate_args=False), self.critic(hidden)[
            :, 0
        ]


def train(scenario: str, steps: int, seed: int) -> Agent:
    torch.manual_seed(seed)
    envs = gym.make_vec("lanewise/Driving-v0", ENVS, scenario=scenario, observer=OBSERVER)
    agent = Agent(envs.single_action_space.n)
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5, fused=True)
    # Seeds from 2**63 on are never used by a benchmark.
    observation = torch.tensor(envs.reset(seed=2**63 + seed * ENVS)[0])
    ended, iterations = np.zeros(ENVS, bool), steps // (ENVS * ROLLOUT)

    for iteration in range(iterations):
        left = 1 - iteration / iterations
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * left

        # After an episode's end, one step only shows its last observation and resets. It values a
        # truncated episode, and is not learned from.
        rows = []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                policy, value = agent.policy_and_value(observation)
                action, acted = policy.sample(), ~ended
                following, reward, terminated, truncated, _ = envs.step(action.numpy())
                ended = terminated | truncated
                results = map(torch.tensor, (np.float32(reward), terminated, ended, acted))
                rows.append((observation, action, policy.log_prob(action), value, *results))
                observation = torch.tensor(following)
            last_value = agent.policy_and_value(observation)[1]
        seen, actions, logs, values, rewards, terminal, last, acted = map(
            torch.stack, zip(*rows, strict=True)
        )

        next_values = torch.cat([values[1:], last_value[None]])
        advantages = rewards + DISCOUNT * next_values * ~terminal - values
        for step in reversed(range(ROLLOUT - 1)):
            advantages[step] += DISCOUNT * LAMBDA * ~last[step] * advantages[step + 1]
        returns = (advantages + values)[acted]
        seen, actions, logs, advantages = (
            each[acted] for each in (seen, actions, logs, advantages)
        )
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        for _ in range(EPOCHS):
            for chosen in torch.randperm(len(seen)).chunk(ENVS * ROLLOUT // MINIBATCH):
                policy, value = agent.policy_and_value(seen[chosen])
                ratios = (policy.log_prob(actions[chosen]) - logs[chosen]).exp()
                clipped = ratios.clamp(1 - CLIP, 1 + CLIP)
                gains = torch.min(ratios * advantages[chosen], clipped * advantages[chosen])
                errors = (value - returns[chosen]) ** 2
                loss = (0.5 * errors - gains - ENTROPY_WEIGHT * left * policy.entropy()).mean()
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimiser.step()
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="merging")
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    torch.set_num_threads(1)
    trained = train(options.scenario, options.steps, options.seed)
    lw.save_agent("attention.safetensors", trained, observer=OBSERVER)
    [row] = lw.run_benchmark(
        [options.scenario], ["attention.safetensors"], "attention", episodes=1000, workers=0
    )
    print(f"{row['success_rate']:.1%} success on unseen episodes")
