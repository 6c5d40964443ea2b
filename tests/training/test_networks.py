import copy
import itertools

import gymnasium as gym
import numpy as np
import pytest
import torch
from learners import VARIANTS, policy_of, trainer_for
from scenes import finish

import lanewise as lw
from lanewise.observers.graph import graph_parts, node_count
from lanewise.training.networks.layers import Mlp, Normaliser
from lanewise.training.networks.optimiser import Optimiser
from lanewise.training.networks.warm_start import adapt_weights


def shaken(**request):
    """A trainer whose every weight matters, as after a long run."""
    trainer = trainer_for(iterations=2, **request)
    with torch.no_grad():
        for each in trainer.network.parameters():
            each += 0.2 * torch.randn_like(each)
    return trainer


def observations(observer="frenet", count=32, **fields):
    envs = gym.make_vec("lanewise/Merging-v0", count, observer=observer, **fields)
    envs.reset(seed=0)
    return [envs.step(np.arange(count) % 7)[0] for _ in range(3)]


def test_the_normaliser_matches_numpy():
    data = np.random.default_rng(0).normal(3, [2, 0], (1000, 2)).astype(np.float32)
    normaliser = Normaliser(2)
    for part in np.split(data, [10, 400]):
        normaliser.update(torch.tensor(part))
    np.testing.assert_allclose(normaliser.mean, data.mean(0), rtol=1e-5)
    np.testing.assert_allclose(normaliser.scale, [data[:, 0].std(), 0.05], rtol=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_numpy_policy_computes_what_the_torch_network_does(variant):
    trainer, name = shaken(**VARIANTS[variant]), variant.partition("-")[0]
    network, policy, memory = trainer.network.eval().requires_grad_(False), policy_of(trainer), None
    steps = torch.tensor(np.array(observations(VARIANTS[variant].get("observer", "frenet"))))
    features = steps[-1]
    if name == "ppo":
        starting, blank = torch.zeros(3, 32, dtype=torch.bool), torch.zeros(32, 4)
        expected = network.activations(steps, starting, blank).outputs[-32:]
    elif name == "iqn":
        fractions = (torch.arange(32)[None] + 0.5) / 32
        expected = network.quantiles(network.embed(features), fractions).mean(1)
    elif name in ("dqn", "qrdqn", "fqf"):
        recalled = network.memory and network.recall(steps, torch.zeros(32, 32))[0][-1]
        returns = network(features) if recalled is None else network.returns(recalled)
        expected = (returns.masses[..., None] * returns.atoms).sum(1)
    else:
        expected = network.layers(network.encode(features))
        expected = expected.tanh() if name == "sac" else expected
    for each in steps.numpy():
        outputs, memory = policy._outputs(each, memory)
    if getattr(trainer.settings, "dueling", False):  # whose state value is left out
        outputs, expected = outputs - outputs[:, :1], expected - expected[:, :1]
    np.testing.assert_allclose(outputs, expected, atol=2e-4)
    assert np.ptp(outputs, axis=0).max() > 0.01


@pytest.mark.parametrize("actions", ["macro", "continuous"])
def test_a_graph_agents_action_does_not_depend_on_the_order_of_the_vehicles(actions):
    policy = policy_of(shaken(observer="graph", actions=actions, algo={"num_envs": 8}))
    features = observations("graph")[-1]
    ego, nodes, edges = graph_parts(features)
    for seed in range(10):
        order = np.r_[0, 1 + np.random.default_rng(seed).permutation(6)]
        parts = (ego, nodes[:, order], edges[:, order][:, :, order])
        permuted = np.concatenate([each.reshape(32, -1) for each in parts], axis=1)
        assert not np.array_equal(permuted, features)
        np.testing.assert_allclose(policy(permuted), policy(features), atol=1e-5)
        np.testing.assert_allclose(
            *(policy._outputs(f, None)[0] for f in (permuted, features)), atol=1e-5
        )


def test_a_graph_agent_takes_any_number_of_nodes_and_heeds_the_edges_between_others():
    policy = policy_of(shaken(observer="graph", algo={"num_envs": 8}))
    few, many = (observations({"name": "graph", "nodes": n}, density="light")[-1] for n in (7, 20))
    assert not graph_parts(many)[1][:, 7:].any()  # so both see every vehicle
    np.testing.assert_allclose(*(policy._outputs(each, None)[0] for each in (few, many)), atol=1e-5)
    cut = few.copy()
    graph_parts(cut)[2][:, 1:, 1:] = 0
    assert not np.allclose(*(policy._outputs(each, None)[0] for each in (few, cut)), atol=1e-3)


def test_the_number_of_nodes_follows_from_the_size():
    sizes = {len(lw.make_observer("graph", nodes=n).feature_names): n for n in range(1, 33)}
    assert {size: n for size in range(5500) if (n := node_count(size))} == sizes


@pytest.fixture(scope="module")
def recurrent():
    policy = policy_of(shaken(algo={"num_envs": 8, "recurrent": True}, actions="continuous"))
    return lw.LearnedBehavior(policy, "frenet", "continuous")


def test_a_recurrent_agent_drives_through_plan_as_in_an_environment(recurrent):
    env, memory, ended = gym.make("lanewise/Merging-v0", actions="continuous"), None, False
    features, _ = env.reset(seed=1)
    while not ended:
        actions, memory = recurrent.policy.step(features[None], memory)
        features, _, *ends, _ = env.step(actions[0])
        ended = any(ends)
    merging, expected = lw.make_scenario("merging"), env.unwrapped.world.state(0)
    np.testing.assert_allclose(finish(merging, recurrent, 1).state(0), expected, atol=1e-3)
    forgetful = lw.LearnedBehavior(lambda f: recurrent.policy.step(f)[0], "frenet", "continuous")
    assert not np.allclose(finish(merging, forgetful, 1).state(0), expected, atol=1e-2)
    with pytest.raises(ValueError, match="needs its memory"):
        recurrent.policy(features[None])


def test_each_vehicle_and_each_copy_of_a_world_has_its_own_memory(recurrent):
    def start(behaviors):
        world = lw.make_scenario("highway").world(0)
        for id, behavior in zip(world.vehicle_ids, behaviors, strict=False):
            world.set_behavior(id, behavior)
        return world

    twin = lw.LearnedBehavior(copy.deepcopy(recurrent.policy), "frenet", "continuous")
    worlds = [start([recurrent, recurrent]), start([recurrent, twin])]
    for step in range(6):
        if step == 3:
            worlds.append(worlds[0].copy())
        recurrent.Plan(0.6, worlds[0].observe(0))  # asking ahead must not advance the memory
        for world in worlds:
            world.step(0.2)
    for id in worlds[0].vehicle_ids[:2]:
        assert len({each.state(id).tobytes() for each in worlds}) == 1


DISCRETE = ["ppo", "dqn-rainbow", "qrdqn", "iqn", "fqf", "dagger"]
PAIRS = [*itertools.product(DISCRETE[:3], [*DISCRETE, "ppo-recurrent"]), ("iqn", "iqn")]


@pytest.mark.parametrize(("first", "second"), [*PAIRS, ("ppo-graph", "iqn-graph")])
def test_a_trainer_that_adopts_an_agents_weights_acts_as_that_agent(first, second):
    source, target = shaken(**VARIANTS[first]), trainer_for(**VARIANTS[second])
    architectures = source.network.architecture, target.network.architecture
    target.adopt(adapt_weights(source.network.export(), *architectures))
    target.network.normaliser.update(torch.ones(1000, target.envs.features.shape[1]))
    features = observations(VARIANTS[first].get("observer", "frenet"))[-1]
    outputs = (policy_of(each)._outputs(features, None)[0] for each in (source, target))
    np.testing.assert_allclose(*outputs, atol=1e-4)


def test_leaving_implicit_quantiles_behind_keeps_most_actions():
    source, target = shaken(**VARIANTS["iqn"]), trainer_for(**VARIANTS["ppo"])
    architectures = source.network.architecture, target.network.architecture
    target.adopt(adapt_weights(source.network.export(), *architectures))
    features = observations(count=256)[-1]
    assert np.mean(policy_of(source)(features) == policy_of(target)(features)) > 0.8


def test_the_optimiser_matches_torchs_adam_with_clipping_and_a_falling_rate():
    torch.manual_seed(0)
    ours, inputs = Mlp([3, 5, 2], output_gain=1), torch.randn(20, 7, 3)
    theirs = copy.deepcopy(ours)
    optimiser = Optimiser(ours.parameters(), rate=0.05, max_norm=2)
    adam = torch.optim.Adam(theirs.parameters(), eps=1e-5)
    for step, batch in enumerate(inputs):
        optimiser.descend(ours(batch).square().mean(), step / 20)
        adam.param_groups[0]["lr"] = 0.05 * (1 - step / 20)
        adam.zero_grad()
        theirs(batch).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 2)
        adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
