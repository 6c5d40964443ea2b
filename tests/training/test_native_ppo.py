"""The core's PPO, with the torch trainer as its oracle."""

import copy

import numpy as np
import pytest
import torch
from learners import SHORT, Counter, trainer_for, vectorised

from lanewise.training.networks.layers import masked
from lanewise.training.run.building import seed_iteration
from lanewise.training.run.checkpoints import state_of
from lanewise.training.trainers.native_ppo import NativePpo
from lanewise.training.trainers.ppo import Ppo

SMALL = {"num_envs": 40, "rollout_steps": 24, "minibatch_size": 300, "sample_share": 0.5}
SHAPES = {
    "usual": {"algo": SMALL},
    "continuous": {"algo": SMALL, "actions": "continuous"},
    "one layer": {"algo": SMALL | {"hidden_sizes": [1]}},
    "odd widths": {"algo": SMALL | {"hidden_sizes": [37, 5, 250]}, "observer": "lidar"},
    "shared": {"algo": SMALL | {"shared_trunk": True, "hidden_sizes": [256, 21]}},
    "shared, continuous": {"algo": SMALL | {"shared_trunk": True}, "actions": "continuous"},
    "self-play": {"algo": SMALL, "observer": "scene", "self_play": True},
    "masked": {"algo": SMALL | {"revival_weight": 0.1}, "preset": "clean"},
}
RUNS = {
    "one scenario": {},
    "continuous": {"actions": "continuous"},
    "self-play": {"self_play": True},
    "clean, with limits": {"preset": "clean", "limits": {"collision": 0.1}},
    "training players": {"scenario": SHORT | {"training_players": 3}, "preset": "clean"},
    "scene set": {"scenario": [[SHORT, {"name": "onramp", "time_limit": 2}]]},
    "learned traffic": {"scenario": SHORT | {"learned_traffic": [{"agent": "pretrained"}]}},
}


def generator(seed=0):
    return np.random.default_rng(seed)


@torch.no_grad()
def disturb(ppo, by):
    ppo.optimiser.vector += by * torch.randn_like(ppo.optimiser.vector)


def stale_rollout(**options):
    """A trainer, and a rollout of an earlier policy, so that some ratios are clipped."""
    ppo = trainer_for(**options)
    assert type(ppo) is NativePpo
    disturb(ppo, 0.1)
    rollout = ppo.collect(generator())
    disturb(ppo, 0.03)
    return ppo, rollout


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 67, 700, 5000])
def test_gradients_and_losses_are_torchs(shape, count):
    ppo, rollout = stale_rollout(**SHAPES[shape])
    chosen = generator().choice(np.flatnonzero(rollout.acted), count)
    loss, expected_losses = ppo.loss(*ppo.select(rollout, ppo.memory, chosen), 0.25)
    expected = ppo.optimiser.gradient(loss)
    losses = ppo.learn(rollout, ppo.memory, iter([chosen]), 0.25)
    torch.testing.assert_close(losses, expected_losses.detach(), rtol=1e-4, atol=1e-5)
    assert (ppo.gradient - expected).abs().max() < 2e-5 * expected.abs().max()
    assert count < 700 or shape == "one layer" or losses[3] > 0  # some ratios were clipped


@pytest.mark.parametrize("shape", ["usual", "shared, continuous"])
@pytest.mark.parametrize("max_norm", [0.01, 1000])
def test_the_updates_of_an_iteration_are_torchs(shape, max_norm):
    algo = SHAPES[shape]["algo"] | {"max_gradient_norm": max_norm}
    results = []
    for trainer in (NativePpo, Ppo):
        ppo, rollout = stale_rollout(**SHAPES[shape] | {"algo": algo})
        before = ppo.optimiser.vector.clone()
        trainer.learn(ppo, rollout, ppo.memory, ppo.minibatches(rollout, generator()), 0.5)
        results.append((ppo.optimiser.vector - before, ppo.optimiser.mean_square))
        assert ppo.optimiser.count >= 6
    for ours, torchs in zip(*results, strict=True):
        assert (ours - torchs).norm() < 1e-3 * torchs.norm()


@pytest.mark.parametrize("run", RUNS)
@torch.no_grad()
def test_a_rollout_is_what_stepping_by_its_actions_gives(run):
    ppo, twin = (trainer_for(algo=SMALL, **RUNS[run]) for _ in range(2))
    disturb(ppo, 0.1)
    for seed in range(2):
        steps, decisions = ppo.drive(generator(seed))
        for index, actions in enumerate(decisions.actions.numpy()):
            expected = twin.act(actions)
            for name, array in expected._asdict().items():
                rows = (
                    expected.acted if name.startswith(("features", "following", "masks")) else ...
                )
                ours = getattr(steps, name)[index][rows]
                np.testing.assert_array_equal(ours, array[rows].astype(ours.dtype), name)
        np.testing.assert_equal(state_of(ppo.envs), state_of(twin.envs))
        np.testing.assert_equal(state_of(ppo.episodes), state_of(twin.episodes))
        assert ppo.steps == twin.steps

    def seen(features):
        return ppo.network.activations(torch.from_numpy(features[None]), None, None)

    acted, cut = steps.acted, steps.ended & ~steps.terminated
    activations = seen(steps.features[acted])
    outputs = masked(activations.outputs, torch.from_numpy(steps.masks[acted]))
    logs, _ = ppo.network.assess(outputs, decisions.actions[acted])
    close = {"atol": 1e-4, "rtol": 1e-4}
    torch.testing.assert_close(decisions.log_probabilities[acted], logs, **close)
    torch.testing.assert_close(
        decisions.values[:-1][acted], ppo.network.value(activations), **close
    )
    final_values = ppo.network.value(seen(steps.following[cut]))
    torch.testing.assert_close(decisions.final_values[cut], final_values, **close)
    assert cut.any() != ("preset" in RUNS[run])  # `clean` ends for good at its deadline
    assert not decisions.final_values[steps.terminated].any()


@pytest.mark.parametrize("actions", ["macro", "continuous"])
@torch.no_grad()
def test_actions_are_drawn_as_the_policy_says(actions):
    ppo = trainer_for(actions=actions)
    last = ppo.network.layers[-1]
    last.weight.zero_()
    last.bias.copy_(torch.linspace(-1, 1, len(last.bias)))
    rollout = ppo.collect(generator())
    drawn = rollout.actions[rollout.acted]
    if ppo.network.discrete:
        shares = drawn.bincount() / len(drawn)
        torch.testing.assert_close(shares, last.bias.softmax(0), atol=0.012, rtol=0)
    else:
        scores = (drawn - last.bias) / ppo.settings.initial_deviation
        moments = [(scores**power).mean().item() for power in (1, 2, 4)]
        assert moments == pytest.approx([0, 1, 3], rel=0.06, abs=0.03)
        assert abs(scores.prod(1).mean()) < 0.03


@pytest.mark.parametrize("run", RUNS)
def test_the_number_of_threads_changes_no_bit(run):
    trainers = [trainer_for(iterations=3, algo=SMALL, threads=n, **RUNS[run]) for n in (1, 3)]
    np.testing.assert_equal(*map(state_of, trainers))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"algo": {"hidden_sizes": [256, 256]}}, NativePpo),
        ({"algo": {"hidden_sizes": [257, 8]}}, Ppo),
        ({"algo": {"recurrent": True}}, Ppo),
        ({"observer": "graph"}, Ppo),
    ],
)
def test_the_core_trains_the_plain_networks(options, expected):
    assert type(trainer_for(**options)) is expected


@pytest.mark.parametrize(
    "options",
    [{"scenario": vectorised(Counter, 4)}, {"reward": lambda before, action, after: 1.0}],
)
def test_it_learns_from_what_python_code_has_to_step(options):
    ppo = trainer_for(algo={"num_envs": 4, "rollout_steps": 4}, **options)
    before = copy.deepcopy(state_of(ppo.network))
    ppo.iterate(0.0, seed_iteration(0, 1))
    assert ppo.gradient.any() and ppo.episodes.running.any()
    assert not np.array_equal(state_of(ppo.network)["layers.0.weight"], before["layers.0.weight"])


@pytest.mark.parametrize("actions", ["macro", "continuous"])
def test_a_network_that_has_diverged_leaves_the_worlds_whole(actions):
    ppo = trainer_for(algo=SMALL, actions=actions)
    disturb(ppo, float("nan"))
    assert ppo.iterate(0.0, generator())["value_loss"].isnan()
    assert np.isfinite(ppo.envs.features).all()


def test_drawn_samples_give_the_whole_rollouts_gradient_on_average():
    ppo, rollout = stale_rollout(algo={"num_envs": 64})
    assert ppo.settings.sample_share == 0.25
    steps, random = np.flatnonzero(rollout.acted), generator()

    def gradient(rollout, chosen):
        return ppo.optimiser.gradient(ppo.loss(*ppo.select(rollout, ppo.memory, chosen), 0)[0])

    whole = gradient(rollout._replace(weights=rollout.acted.float()), steps)
    draws = [np.concatenate([*ppo.minibatches(rollout, random)]) for _ in range(100)]
    assert {len(each) for each in draws} <= {len(steps) // 2 + k for k in (-1, 0, 1, 2)}
    assert (gradient(rollout, np.concatenate(draws)) - whole).norm() < 0.02 * whole.norm()
    sizes = rollout.advantages.flatten().abs()
    assert sizes[draws[0]].mean() > 1.3 * sizes[steps].mean()


@pytest.mark.parametrize(
    ("options", "share", "shared_trunk"),
    [
        ({}, 0.25, False),
        ({"observer": "scene"}, 0.25, True),
        ({"observer": "scene", "self_play": True}, 0.125, True),
        ({"algo": {"epochs": 4}}, 1, False),
        ({"algo": {"recurrent": True}}, 1, False),
        ({"reward": lambda before, action, after: 1.0}, 1, False),
        ({"scenario": vectorised(Counter, 4)}, 1, False),
    ],
)
def test_steps_are_left_out_only_where_they_are_cheap(options, share, shared_trunk):
    settings = trainer_for(**options).settings
    assert (settings.sample_share, settings.shared_trunk) == (share, shared_trunk)
