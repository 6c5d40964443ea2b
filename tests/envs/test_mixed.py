"""Batches of several scenarios."""

import json

import gymnasium as gym
import numpy as np
import pytest
import safetensors
from stored import FORMAT_1

import lanewise as lw

FILE = FORMAT_1 / "scenario.toml"
MIX = ["merging", "roundabout", FILE, {"name": "map", "map": "intersection"}]


def check_against_single_environments(scenarios, steps, **options):
    count = 2 * len(scenarios) + 1
    envs = gym.make_vec(
        "lanewise/Driving-v0", num_envs=count, scenario=scenarios, threads=2, **options
    )
    made = envs.unwrapped.scenarios
    reference = gym.vector.SyncVectorEnv(
        [
            lambda k=k: gym.make("lanewise/Driving-v0", scenario=made[k % len(made)], **options)
            for k in range(count)
        ]
    )
    np.testing.assert_array_equal(envs.reset(seed=3)[0], reference.reset(seed=3)[0])
    envs.action_space.seed(0)
    endings = 0
    for _ in range(steps):
        actions = envs.action_space.sample()
        results = envs.step(actions)[:4]
        for ours, theirs in zip(results, reference.step(actions)[:4], strict=True):
            np.testing.assert_array_equal(ours, theirs)
        endings += np.sum(results[2] | results[3])
    assert endings >= len(scenarios)


def test_each_row_of_a_mixed_batch_is_its_own_scenarios():
    check_against_single_environments(MIX, steps=250)


def test_python_code_sees_each_rows_own_map_and_goal():
    def way_left(before, action, after):
        return len(after.map.lanes) + after.goal.polygon.area

    check_against_single_environments(
        MIX, steps=120, reward={"way_left": way_left}, observation_noise=0.3
    )


@pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")
@pytest.mark.parametrize("reactive", [False, True])
def test_real_maps_and_recordings_mix(data, reactive):
    recording = lw.make_scenario(data / "commonroad" / "USA_US101-4_1_T-1.xml", reactive=reactive)
    scenarios = [recording, data / "opendrive" / "fabriksgatan.xodr", "merging"]
    check_against_single_environments(scenarios, steps=150, dt=0.2)


def test_a_mix_trains_and_the_agent_file_names_it(tmp_path):
    algo = {"name": "ppo", "num_envs": 6, "rollout_steps": 8, "minibatch_size": 16}
    lw.train(MIX, tmp_path, algo=algo, steps=100, evaluation_episodes=4, progress=False)
    with safetensors.safe_open(tmp_path / "agent.safetensors", "numpy") as file:
        trained_on = json.loads(file.metadata()["lanewise"])["training"]["scenarios"]
    assert [lw.make_scenario(each) for each in trained_on] == [
        lw.make_scenario(each) for each in MIX
    ]


def test_what_cannot_be_mixed_is_refused():
    with pytest.raises(ValueError, match=r"one time step.*set dt"):
        gym.make_vec(
            "lanewise/Driving-v0",
            num_envs=2,
            scenario=["merging", lw.make_scenario("exit", dt=0.1)],
        )


def test_a_list_that_is_longer_than_the_environments_is_a_set():
    envs = gym.make_vec("lanewise/Driving-v0", num_envs=3, scenario=MIX)
    single = gym.make("lanewise/Driving-v0", scenario=MIX)
    for first in (0, 3):
        observations, _ = envs.reset(seed=first)
        for seed, observation in enumerate(observations, start=first):
            alone = gym.make("lanewise/Driving-v0", scenario=MIX[seed % len(MIX)])
            assert np.array_equal(observation, alone.reset(seed=seed)[0])
            assert np.array_equal(observation, single.reset(seed=seed)[0])
