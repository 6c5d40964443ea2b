import gymnasium as gym
import numpy as np
import pytest
import torch
from scenes import ACTION_SETS

from lanewise.agents.episodes import EpisodeLog, evaluate
from lanewise.agents.networks import Normaliser
from lanewise.agents.ppo import ActorCritic, Ppo, advantages_of
from lanewise.agents.settings import PpoSettings


def same_step(count, **options):
    return gym.make_vec("lanewise/Merging-v0", count, autoreset_mode="SameStep", **options)


def trainer(envs, **settings):
    return Ppo(envs, PpoSettings(**settings), 0.5, 0, torch.device("cpu"))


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


def test_a_timeout_bootstraps_from_the_final_observation_and_not_the_next_episodes_first():
    ppo = trainer(same_step(4, time_limit=0.2), rollout_steps=1)
    twin = same_step(4, time_limit=0.2)
    twin.reset(seed=0)
    ppo.normaliser.update = lambda _: None
    samples = ppo.collect()
    _, rewards, _, truncated, info = twin.step(samples.actions.numpy())
    assert truncated.all()
    final = ppo.model.value(ppo.normaliser(torch.tensor(np.stack(info["final_obs"]))))
    np.testing.assert_allclose(samples.returns, rewards + 0.5 * final.detach().numpy(), atol=1e-5)


@pytest.mark.parametrize("space", [gym.spaces.Discrete(4), gym.spaces.Box(-1, 1, (2,))])
@torch.no_grad()
def test_samples_and_their_probabilities_match_torchs_distributions(space):
    torch.manual_seed(0)
    model, features = ActorCritic(3, space, PpoSettings()), torch.ones(20_000, 3)
    model.actor[-1].bias.normal_()
    actions, outputs = model.sample(features), model.actor(features)
    if model.discrete:
        expected = torch.distributions.Categorical(logits=outputs)
        torch.testing.assert_close(
            actions.bincount() / 20_000, expected.probs[0], atol=0.015, rtol=0
        )
    else:
        deviation = PpoSettings().initial_deviation
        expected = torch.distributions.Independent(
            torch.distributions.Normal(outputs, deviation), 1
        )
        assert (actions - outputs).std() == pytest.approx(deviation, rel=0.02)
    logs, entropy = model.assess(features, actions)
    torch.testing.assert_close(logs, expected.log_prob(actions))
    torch.testing.assert_close(entropy, expected.entropy().mean())


def test_the_normaliser_matches_numpy():
    data = np.random.default_rng(0).normal(3, [2, 0], (1000, 2)).astype(np.float32)
    normaliser = Normaliser(2)
    for part in np.split(data, [10, 400]):
        normaliser.update(torch.tensor(part))
    np.testing.assert_allclose(normaliser.mean, data.mean(0), rtol=1e-5)
    np.testing.assert_allclose(normaliser.scale, [data[:, 0].std(), 0.05], rtol=1e-4)


@pytest.mark.parametrize("actions", ACTION_SETS)
def test_the_exported_policy_acts_as_the_torch_network(actions):
    envs = same_step(64, actions=actions)
    ppo = trainer(envs)
    ppo.iterate(0.0)
    features, _ = envs.reset(seed=1)
    outputs = ppo.model.actor(ppo.normaliser(torch.tensor(features))).detach()
    expected = outputs.argmax(-1) if ppo.model.discrete else outputs.clamp(-1, 1)
    np.testing.assert_allclose(ppo.policy()(features), expected, atol=1e-5)


def test_evaluation_is_the_same_for_1_and_64_environments():
    def policy(features):
        return (features[:, 0] * 1e4).astype(int) % 7

    results = [evaluate(policy, same_step(count), range(100)) for count in (1, 64)]
    assert results[0]["episodes"] == 100
    assert results[0] == pytest.approx(results[1])


def test_no_finished_episode_is_logged_as_a_count_of_zero_and_not_as_nan():
    log = EpisodeLog(2)
    log.record(np.ones(2), np.zeros(2, bool), {})
    assert log.drain() == {"episodes": 0}
