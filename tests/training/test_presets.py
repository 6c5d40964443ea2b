"""Presets, and what training does differently under `clean`."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from learners import SHORT, VARIANTS, policy_of, train_briefly, trainer_for

import lanewise as lw
from lanewise.policies.agent_file import AgentFile
from lanewise.training.trainers.ppo import FIRST_STRICTNESS


def parts_of(spec):
    return spec.observer.name, spec.actions.name, spec.reward.weights.red_light > 0


CLEAN, CLASSIC = ("scene", "smooth", True), ("frenet", "macro", False)


@pytest.mark.parametrize(
    ("scenario", "options", "parts"),
    [
        ("merging", {}, CLASSIC),
        ("merging", {"preset": "clean"}, CLEAN),
        ("town", {}, CLEAN),
        ("town", {"preset": "classic"}, CLASSIC),
        (["town", "motorway"], {}, CLEAN),
        (["town", "merging"], {}, CLASSIC),
        ("motorway", {"actions": "macro", "reward": {"red_light": 0}}, ("scene", "macro", False)),
    ],
)
def test_every_kind_of_environment_takes_its_parts_from_the_preset(scenario, options, parts):
    single = gym.make("lanewise/Driving-v0", scenario=scenario, **options).unwrapped
    vector = gym.make_vec("lanewise/Driving-v0", 2, scenario=scenario, **options)
    assert parts_of(single.env_spec) == parts_of(vector.env_spec) == parts
    assert parts_of(lw.make_sb3_env(scenario, 2, **options).env_spec) == parts
    assert parts_of(lw.make_parallel_env(scenario, **options).env_spec) == parts


def test_an_unknown_preset_is_refused():
    with pytest.raises(ValueError, match="did you mean 'clean'"):
        gym.make("lanewise/Merging-v0", preset="claen")


def test_a_run_keeps_its_preset_and_hands_it_on_with_its_agent(tmp_path):
    train_briefly(tmp_path / "first", preset="clean")
    assert json.loads((tmp_path / "first/config.json").read_text())["preset"] == "clean"
    with pytest.raises(ValueError, match="cannot be resumed with"):
        lw.train(out=tmp_path / "first", resume=True, preset="classic")
    train_briefly(tmp_path / "second", init=tmp_path / "first")
    training = AgentFile.read(tmp_path / "second").description.training
    assert training.rewards[0]["red_light"] > 0
    assert training.settings["lenient_until"] == 0  # it is no beginner
    first = AgentFile.read(tmp_path / "first").description.training
    assert training.settings["learning_rate"] == pytest.approx(first.settings["learning_rate"] / 10)


MASKED = [name for name in VARIANTS if "sac" not in name and "continuous" not in name]


@pytest.mark.parametrize("variant", MASKED)
def test_no_trainer_takes_an_impossible_action(variant):
    options = VARIANTS[variant] | {"actions": "smooth"}
    trainer = trainer_for(**options)
    with torch.no_grad():  # it would dearly like to, since `merging` has no oncoming lane
        trainer.network.layers[-1].bias.view(-1, 15)[:, 14] = 20
    batch, taken = trainer.envs, []
    remember = batch._remember
    batch._remember = lambda actions, acted: (
        taken.append(actions[acted]) or remember(actions, acted)
    )
    for iteration in range(8):
        trainer.iterate(0.2, np.random.default_rng(iteration))
    taken = np.concatenate(taken)
    assert len(taken) > 100 and 14 not in taken


def test_plan_learned_traffic_and_the_policy_heed_the_mask(tmp_path):
    train_briefly(tmp_path, preset="clean")
    file = AgentFile.read(tmp_path)
    file.weights["layers.2.bias"] = np.float32([0] * 7 + [50] + [0] * 6 + [99])  # pass, or brake
    file.write(path := tmp_path / "eager.safetensors")
    world = lw.make_scenario("merging", learned_traffic=path, spacing=(15, 15)).world(0)
    world.set_behavior(world.ego_id, lw.load_behavior(path))
    for _ in range(25):
        world.step(0.2)
    assert [world.state(each)[4] for each in world.vehicle_ids] == [0] * len(world.vehicle_ids)

    features, info = gym.make_vec("lanewise/Merging-v0", 1, preset="clean").reset(seed=0)
    policy = lw.load_policy(path)
    assert [*policy(features), *policy(features, action_mask=info["action_mask"])] == [14, 7]
    with pytest.raises(ValueError, match=r"action_mask must have shape \(1, 15\)"):
        policy(features, action_mask=[True] * 15)


def test_an_agent_of_ppo_learns_to_do_without_the_mask():
    trainer = trainer_for(preset="clean", algo={"num_envs": 64})
    with torch.no_grad():
        trainer.network.layers[-1].bias[14] = 4
    assert (policy_of(trainer)(trainer.envs.features) == 14).all()
    for iteration in range(12):
        trainer.iterate(0.0, np.random.default_rng(iteration))
    assert (policy_of(trainer)(trainer.envs.features) != 14).all()


@pytest.mark.parametrize(("progress", "strictness"), [(0, FIRST_STRICTNESS), (0.5, 1)])
def test_a_beginner_pays_a_share_of_its_penalties(progress, strictness):
    def returns(**options):
        algo = {"num_envs": 32, "gae_lambda": 1, "lenient_until": options.pop("until")}
        trainer = trainer_for(algo=algo, **options)
        return trainer.collect(np.random.default_rng(0), progress).returns

    weights = {"collision": 2 * strictness, "offroad": 2 * strictness}
    torch.testing.assert_close(returns(until=0.5), returns(until=0, reward=weights))


def test_training_drives_several_cars_of_a_town_and_evaluation_the_ego(tmp_path):
    town = {"name": "town", "network": 3, "time_limit": 20, "training_players": 5}
    envs = trainer_for([town, SHORT], preset="clean", algo={"num_envs": 10}).envs
    assert envs.batch.playing().reshape(5, 2).sum(axis=0).tolist() == [5, 1]
    assert len(set(envs.batch.player_ids()[::2])) == 5
    assert train_briefly(tmp_path, scenario=town, evaluation_episodes=3)["episodes"] == 3
