"""Weight decay and the renewal of dormant units, which keep a long run of PPO learning."""

import copy

import numpy as np
import pytest
import torch
from learners import trainer_for

import lanewise as lw
from lanewise.training.networks.renewal import renew_dormant_units
from lanewise.training.trainers.ppo import RENEWAL_UPDATES

SMALL = {"num_envs": 16, "rollout_steps": 16, "minibatch_size": 64, "hidden_sizes": [24, 20, 16]}


@torch.no_grad()
def with_dormant_units(**settings):
    """A trainer in which the first three units of each hidden layer are never on."""
    ppo = trainer_for(algo=SMALL | settings)
    for layer in list(ppo.network.layers)[:-1]:
        layer.bias[:3] = -1000
    return ppo


@torch.no_grad()
def activities(network, features):
    values, shares = network.encode(features), []
    for layer in list(network.layers)[:-1]:
        values = layer(values).relu()
        shares.append((values > 0).float().mean(0))
    return shares


@pytest.mark.parametrize("shared_trunk", [False, True])
def test_renewal_wakes_dormant_units_and_changes_neither_policy_nor_value(shared_trunk):
    ppo = with_dormant_units(shared_trunk=shared_trunk)
    rollout = ppo.collect(np.random.default_rng(0))
    features, before = rollout.features.flatten(0, 1), copy.deepcopy(ppo.network)
    renew_dormant_units(ppo.network, ppo.optimiser, features, ppo.team)

    assert all(each[:3].min() > 0.1 for each in activities(ppo.network, features))
    old, new = (
        each.activations(rollout.features, rollout.starting, ppo.memory)
        for each in (before, ppo.network)
    )
    torch.testing.assert_close(new.outputs, old.outputs)
    torch.testing.assert_close(ppo.network.value(new), before.value(old))


@pytest.mark.parametrize("renews", [False, True])
def test_ppo_renews_dormant_units_if_it_is_asked_to(renews):
    ppo = with_dormant_units(renew_dormant=renews)
    ppo.optimiser.count = RENEWAL_UPDATES - 1
    ppo.iterate(0, np.random.default_rng(0))
    assert (ppo.network.layers[0].bias[0] > -999) == renews


def test_weights_decay_as_in_torchs_adamw_and_biases_do_not():
    plain, decayed = (trainer_for(algo=SMALL | {"weight_decay": each}) for each in (0, 0.5))
    for ppo in (plain, decayed):
        ppo.iterate(0.25, np.random.default_rng(0))
    first = plain.network.layers[0]
    oracle = torch.optim.AdamW(
        [first.weight], 0.75 * plain.settings.learning_rate, weight_decay=0.5
    )
    first.weight.grad = torch.zeros_like(first.weight)
    for _ in range(plain.optimiser.count):
        oracle.step()
    torch.testing.assert_close(decayed.network.layers[0].weight, first.weight, rtol=1e-4, atol=0)
    torch.testing.assert_close(decayed.network.layers[0].bias, first.bias)


def test_a_network_with_a_memory_cannot_be_renewed(tmp_path):
    with pytest.raises(ValueError, match="renew_dormant"):
        lw.train("merging", tmp_path, algo={"recurrent": True, "renew_dormant": True}, steps=1)
