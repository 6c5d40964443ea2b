import gymnasium as gym
import numpy as np
import pytest
import torch
from learners import MODES, VARIANTS, Counter, trainer_for, vectorised

import lanewise as lw
from lanewise.training.trainers.ppo import advantages_of

RANDOM = np.random.default_rng(0)


def test_advantages_by_hand():
    """Three environments: one runs on, one terminates and one is truncated, after two steps."""
    advantages = advantages_of(
        rewards=torch.tensor([[1.0] * 3, [2.0] * 3, [3.0] * 3]),
        values=torch.tensor([[10.0] * 3, [20.0] * 3, [30.0] * 3, [40.0] * 3]),
        final_values=torch.tensor([[0.0, 0, 0], [0, 0, 100], [0, 0, 0]]),
        ended=torch.tensor([[False] * 3, [False, True, True], [False] * 3]),
        discount=0.5,
        gae_lambda=0.5,
    )
    last = 3 + 20 - 30
    middle = [2 + 15 - 20 + last / 4, 2 - 20, 2 + 50 - 20]
    assert advantages.tolist() == [[1 + each / 4 for each in middle], middle, [last] * 3]


@pytest.mark.parametrize("mode", MODES)
def test_a_truncation_bootstraps_from_the_final_observation_and_a_termination_does_not(mode):
    algo = {"rollout_steps": 8, "gae_lambda": 1}
    ppo = trainer_for(vectorised(Counter, 1, mode), algo=algo, reward={"discount": 0.5, "scale": 1})
    ppo.network.encode = lambda features: features
    ppo.network.value = lambda activations: activations.critics_inputs @ torch.tensor([1000.0, 8.0])
    rollout = ppo.collect(RANDOM)
    final = 1000 + 3 * 8  # the value of episode 1 after step 3
    terminated = [1 + 5 + 25, 10 + 50, 100]
    truncated = [31 + final / 8, 60 + final / 4, 100 + final / 2]
    assert rollout.returns[rollout.acted][:6].tolist() == terminated + truncated
    assert ppo.steps == rollout.acted.sum()


@pytest.mark.parametrize("actions", ["macro", "continuous"])
@torch.no_grad()
def test_samples_and_their_probabilities_match_torchs_distributions(actions):
    ppo = trainer_for(actions=actions, algo={"num_envs": 1})
    network = ppo.network
    outputs = torch.randn(ppo.envs.action_space.size).expand(20_000, -1)
    drawn = network.sample(outputs)
    if network.discrete:
        expected = torch.distributions.Categorical(logits=outputs)
        torch.testing.assert_close(drawn.bincount() / 20_000, expected.probs[0], atol=0.015, rtol=0)
    else:
        deviation = ppo.settings.initial_deviation
        expected = torch.distributions.Independent(
            torch.distributions.Normal(outputs, deviation), 1
        )
        assert (drawn - outputs).std() == pytest.approx(deviation, rel=0.02)
    logs, entropies = network.assess(outputs, drawn)
    torch.testing.assert_close(logs, expected.log_prob(drawn))
    torch.testing.assert_close(entropies, expected.entropy())


@pytest.mark.parametrize("variant", ["ppo", "ppo-recurrent", "ppo-graph"])
@torch.no_grad()
def test_an_update_sees_the_probabilities_that_the_actor_acted_on(variant):
    ppo = trainer_for(
        **VARIANTS[variant] | {"algo": VARIANTS[variant]["algo"] | {"rollout_steps": 24}}
    )
    for each in ppo.network.parameters():
        each += 0.3 * torch.randn_like(each)
    ppo.collect(RANDOM)
    first_memory, rollout = ppo.memory, ppo.collect(RANDOM)
    assert rollout.starting[1:].any()
    for chosen in ppo.minibatches(rollout, RANDOM):
        batch, memory = ppo.select(rollout, first_memory, chosen)
        outputs = ppo.network.activations(batch.features, batch.starting, memory).outputs
        logs, _ = ppo.network.assess(outputs, batch.actions.flatten())
        torch.testing.assert_close(logs, batch.log_probabilities.flatten(), atol=1e-4, rtol=0)


class Recall(gym.Env):
    """Shows a sign at the start, and pays for repeating it three steps later."""

    observation_space, action_space = gym.spaces.Box(-1, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign, self.time = self.np_random.integers(2), 0
        return np.float32([2 * self.sign - 1]), {}

    def step(self, action):
        self.time += 1
        ended = self.time == 4
        return np.float32([0]), float(ended and action == self.sign), ended, False, {}


@pytest.mark.parametrize(("recurrent", "low", "high"), [(True, 0.99, 1), (False, 0.3, 0.7)])
def test_only_a_recurrent_agent_learns_what_needs_a_memory(recurrent, low, high, tmp_path):
    algo = {
        "recurrent": recurrent,
        "rollout_steps": 8,
        "minibatch_size": 128,
        "learning_rate": 0.01,
    }
    result = lw.train(vectorised(Recall, 32), tmp_path, algo=algo, steps=8000, progress=False)
    assert low <= result["mean_return"] <= high
