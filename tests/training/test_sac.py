import functools
import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from learners import Counter, policy_of, trainer_for, vectorised

from lanewise.training.experience.replay import Transitions

BOX = gym.spaces.Box(np.float32([0, -3]), np.float32([10, -1]))


def learner(**settings):
    envs = vectorised(functools.partial(Counter, BOX))
    return trainer_for(envs, algo={"name": "sac", "capacity": 100, "warm_up_steps": 0, **settings})


@torch.no_grad()
def test_log_densities_match_torchs_squashed_gaussian():
    actor, features = learner().network, torch.rand(500, 2)
    actor.layers[-1].bias.fill_(0.3)
    actions, logs = actor.sample(features)
    normal = torch.distributions.Normal(actor.layers(actor.encode(features)), math.exp(-1))
    squashed = torch.distributions.TransformedDistribution(
        normal, torch.distributions.TanhTransform()
    )
    torch.testing.assert_close(logs, squashed.log_prob(actions).sum(-1), atol=1e-3, rtol=0)


def test_the_target_by_hand_takes_the_lower_critic_and_adds_the_entropy():
    sac = learner(initial_temperature=0.5)
    with torch.no_grad():
        for twin, value in zip((sac.targets.first, sac.targets.second), (7.0, 3.0), strict=True):
            twin[-1].weight.zero_()
            twin[-1].bias.fill_(value)
    sac.network.sample = lambda features: (torch.zeros(2, 2), torch.full((2,), -2.0))
    batch = Transitions(None, None, torch.ones(2), torch.tensor([0.5, 0]), torch.zeros(2, 2), None)
    assert sac.targets_of(batch).tolist() == pytest.approx([1 + 0.5 * (3 + 0.5 * 2), 1])


@pytest.mark.parametrize(("target_entropy", "rises"), [(5, True), (-5, False)])
def test_the_temperature_seeks_the_target_entropy_and_the_targets_trail(target_entropy, rises):
    sac = learner(target_entropy=target_entropy, initial_temperature=1, target_rate=0.25, updates=1)
    before = sac.targets.first[0].weight.clone()
    sac.iterate(0.0, np.random.default_rng(0))
    assert (sac.network.log_temperature > 0) == rises
    expected = 0.75 * before + 0.25 * sac.critics.first[0].weight
    assert not torch.equal(expected, before)
    torch.testing.assert_close(sac.targets.first[0].weight, expected)


def test_actions_are_scaled_to_the_environments_bounds():
    sac = learner()
    with torch.no_grad():
        sac.network.layers[-1].weight.zero_()
        sac.network.layers[-1].bias.copy_(torch.tensor([math.atanh(0.5), -30]))
    assert policy_of(sac)([[0, 0]])[0] == pytest.approx([7.5, -3])


@torch.no_grad()
def test_the_critics_units_follow_their_targets_and_never_stretch_an_estimate():
    critics, inputs = learner().critics, (torch.randn(5, 2), torch.rand(5, 2))
    before = critics(*inputs)
    for _ in range(500):
        critics.follow(torch.tensor([-200.0, -100, 0]))
    assert [critics.centre.item(), critics.spread.item()] == pytest.approx([-100, 100], abs=0.1)
    torch.testing.assert_close(critics(*inputs) - critics.centre, before, atol=1e-4, rtol=0)
    for _ in range(500):
        critics.follow(torch.tensor([-1.0, 0, 1]))
    torch.testing.assert_close(
        critics(*inputs) - critics.centre, before / 100, atol=1e-5, rtol=0.02
    )
