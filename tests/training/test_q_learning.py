import gymnasium as gym
import numpy as np
import pytest
import torch
from learners import Counter, policy_of, trainer_for, vectorised
from sb3_contrib.common.utils import quantile_huber_loss

import lanewise as lw
from lanewise.training.experience.replay import Transitions
from lanewise.training.networks.layers import NoisyLinear
from lanewise.training.trainers.exploration import epsilons
from lanewise.training.trainers.fqf import fraction_losses
from lanewise.training.trainers.qrdqn import quantile_huber_losses
from lanewise.training.trainers.settings import DqnSettings

tensor = torch.tensor


def learner(name, count=1, **settings):
    algo = {"name": name, "capacity": 999, **settings}
    return trainer_for(vectorised(Counter, count), algo=algo, reward={"scale": 1})


@torch.no_grad()
def always(layers, outputs):
    layers[-1].weight.zero_()
    layers[-1].bias.copy_(tensor(outputs))


def test_the_quantile_huber_loss_by_hand():
    quantiles, fractions = tensor([[0.0, 2.0]]), tensor([[0.25, 0.75]])
    losses = quantile_huber_losses(
        quantiles, fractions, tensor([[0.5, 5]]), tensor([[0.6, 0.4]]), 1
    )
    # The first is under both targets, by 0.5 and 5. The second is 1.5 over one, 3 under the other.
    first = 0.6 * 0.25 * 0.5**2 / 2 + 0.4 * 0.25 * (5 - 0.5)
    second = 0.6 * (1 - 0.75) * (1.5 - 0.5) + 0.4 * 0.75 * (3 - 0.5)
    assert losses.tolist() == pytest.approx([(first + second) / 2])


def test_the_quantile_huber_loss_and_its_gradient_match_sb3s():
    torch.manual_seed(0)
    quantiles, targets = torch.randn(9, 4, requires_grad=True), 2 * torch.randn(9, 5)
    fractions, masses = (torch.arange(4)[None] + 0.5) / 4, torch.full((1, 5), 0.2)
    ours = quantile_huber_losses(quantiles, fractions, targets, masses, 1.0).mean()
    theirs = quantile_huber_loss(quantiles, targets, sum_over_quantiles=False)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each, quantiles) for each in (ours, theirs)))


def test_the_fraction_gradient_by_hand_and_against_the_wasserstein_distance():
    """The quantile function is τ², and the borders are 0, 0.2, 0.6 and 1."""
    borders = tensor([[0.2, 0.6]], dtype=torch.float64, requires_grad=True)
    fraction_losses(borders, borders**2, tensor([[0.1, 0.4, 0.8]]) ** 2).sum().backward()
    by_hand = [2 * 0.04 - 0.01 - 0.16, 2 * 0.36 - 0.16 - 0.64]
    assert borders.grad[0].tolist() == pytest.approx(by_hand)

    def distance(inner):
        edges = np.array([0, *inner, 1])
        grid = edges[:-1] + np.diff(edges) * np.linspace(0, 1, 20_001)[:, None]
        return np.abs(grid**2 - grid[10_000] ** 2).mean(axis=0) @ np.diff(edges)

    inner = np.array([0.2, 0.6])
    slopes = [(distance(inner + h) - distance(inner - h)) / 2e-3 for h in 1e-3 * np.eye(2)]
    assert slopes == pytest.approx(by_hand, abs=1e-3)


@pytest.mark.parametrize(("double", "value"), [(True, 10.0), (False, 20.0)])
def test_targets_by_hand_with_and_without_double_q(double, value):
    dqn = learner("dqn", double=double)
    always(dqn.network.layers, [2.0, 1.0])
    always(dqn.target.layers, [10.0, 20.0])
    features = torch.zeros(2, 2)
    targets, _ = dqn.targets_of(
        Transitions(features, None, tensor([1.0, 1]), tensor([0.5, 0]), features, torch.ones(2, 0))
    )
    assert targets.tolist() == [[1 + 0.5 * value], [1]]


def test_a_distributions_target_is_that_of_the_action_with_the_best_mean():
    qrdqn = learner("qrdqn", quantiles=2, double=False)
    always(qrdqn.target.layers, [0.0, 4.0, 6.0, 5.0])  # action 0 has the atoms 0 and 6
    features = torch.zeros(1, 2)
    atoms, masses = qrdqn.targets_of(
        Transitions(features, None, tensor([1.0]), tensor([0.5]), features, torch.ones(1, 0))
    )
    assert (atoms.tolist(), masses.tolist()) == ([[3.0, 3.5]], [[0.5, 0.5]])


def test_dueling_by_hand():
    network = learner("dqn", dueling=True).network
    always(network.layers, [1.0, 5.0])
    always(network.value, [10.0])
    assert network(torch.zeros(1, 2)).atoms.tolist() == [[[8.0, 12.0]]]


def test_an_update_weighs_its_losses_and_sets_the_priorities_to_the_errors():
    dqn = learner("dqn", prioritized=True, priority_exponent=1, priority_correction=1, n_step=1)
    dqn.iterate(0.0, np.random.default_rng(0))
    always(dqn.network.layers, [0.0, 0.0])
    rows = np.array([0, 1])  # whose rewards are 1 and 10
    dqn.replay.tree.set(rows, np.array([1.0, 4.0]))
    assert dqn.update(rows, 0.0)["value_loss"].item() == pytest.approx((0.5 + 9.5 / 4) / 2)
    assert dqn.replay.tree.get(rows) == pytest.approx([1, 10], abs=0.002)


@torch.no_grad()
def test_a_noisy_layer_has_the_variance_of_factorised_noise_and_draws_it_for_each_row():
    torch.manual_seed(0)
    layer, inputs = NoisyLinear(4, 3), torch.full((40_000, 4), 2.0)
    noise = layer(inputs) - layer.eval()(inputs)
    square = (2 / np.pi) ** 0.5  # the mean square of sign(x) sqrt(|x|)
    expected = square * 0.25**2 * (4 * 2**2 * square + 1)
    assert noise.var(0).tolist() == pytest.approx([expected] * 3, rel=0.04)


def test_schedules_share_the_environments_in_slices():
    linear = {"name": "linear", "start": 0.8, "end": 0.2, "until": 0.5}
    schedules = DqnSettings(exploration=[0.1, linear]).exploration
    assert epsilons(schedules, 4, 0.25) == pytest.approx([0.1, 0.1, 0.5, 0.5])
    assert epsilons(schedules, 4, 0.9) == pytest.approx([0.1, 0.1, 0.2, 0.2])
    assert epsilons(DqnSettings(noisy=True).exploration, 1, 0) == [0]

    dqn = learner("dqn", count=100, exploration=[0.0, 1.0])
    always(dqn.network.layers, [1.0, 0.0])
    actions = dqn.explore(torch.zeros(100, 2), 0.0, np.random.default_rng(0))
    assert actions[:50].sum() == 0
    assert 15 < actions[50:].sum() < 35


class Gamble(gym.Env):
    """Action 0 pays 1. Action 1 pays 2 on average: 4, or with a chance of a quarter -4."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        gamble = -4.0 if self.np_random.random() < 0.25 else 4.0
        return np.zeros(1, np.float32), gamble if action else 1.0, True, False, {}


@pytest.mark.parametrize("name", ["qrdqn", "iqn", "fqf"])
def test_a_distributional_agent_gambles_unless_it_is_loaded_risk_averse(name, tmp_path):
    algo = {"name": name, "capacity": 4000, "warm_up_steps": 0, "minibatch_size": 64}
    algo |= {"exploration": 1.0, "hidden_sizes": [16, 16], "learning_rate": 0.01, "updates": 16}
    lw.train(
        vectorised(Gamble, 16), tmp_path, algo=algo, reward={"scale": 1}, steps=2000, progress=False
    )
    choices = [lw.load_policy(tmp_path, cvar=cvar)([[0.2]])[0] for cvar in (1.0, 0.25)]
    assert choices == [1, 0]


def test_cvar_by_hand():
    qrdqn = learner("qrdqn", quantiles=4)
    always(qrdqn.network.layers, [-8.0, 1, 0, 1, 4, 1, 12, 1])
    for cvar, expected in ((1, 2), (0.5, -4), (0.375, -16 / 3), (0.01, -8)):
        scores, _ = policy_of(qrdqn, cvar)._outputs(np.zeros((1, 2), np.float32), None)
        assert scores[0] == pytest.approx([expected, 1])
