import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from benchmarks import benchmark

import lanewise as lw
from lanewise.policies.agent_file import PRETRAINED, AgentFile, agent_path
from lanewise.training.experiment.experiment_file import read_experiment_file

NETWORK_WRITER = Path(__file__).parents[2] / "examples" / "sumo_networks.py"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*ignored")
@pytest.mark.parametrize("name", PRETRAINED)
def test_an_agent_is_small_and_came_from_the_experiment_beside_it(name, tmp_path, monkeypatch):
    path = agent_path(name)
    assert path.stat().st_size < 1_000_000
    monkeypatch.chdir(tmp_path)
    config = Path(shutil.copy(path.with_suffix(".toml"), tmp_path))
    if "networks/" in config.read_text(encoding="utf-8"):
        pytest.importorskip("sumo")
        subprocess.run([sys.executable, NETWORK_WRITER, "networks", "--count", "2"], check=True)
    lw.train(config=config, out="run", steps=1, evaluation_episodes=1, progress=False)
    stored, again = (AgentFile.read(each).description for each in (path, "run"))
    assert stored.network == again.network
    layout = stored.driving.layout and again.driving.layout  # format 1 has none
    assert stored.driving == again.driving.model_copy(update={"layout": layout})
    added_since = {
        "sample_share": 1,
        "shared_trunk": False,
        "revival_weight": 0,
        "lenient_until": 0,
        "trial_episodes": 1,
        "weight_decay": 0,
        "renew_dormant": False,
    }
    assert added_since | stored.training.settings == again.training.settings
    for key in ("algo", "seed"):
        assert getattr(stored.training, key) == getattr(again.training, key)
    for before, now in zip(stored.training.rewards, again.training.rewards, strict=True):
        assert now == dict.fromkeys(now, 0) | before  # terms that came later weigh nothing
    scenarios = ([*map(lw.make_scenario, each.training.scenarios)] for each in (stored, again))
    assert next(scenarios) == next(scenarios)


def test_the_generalists_second_run_keeps_the_network_and_the_roads_of_its_first():
    folder = agent_path("generalist").parent
    first, second = (
        read_experiment_file(folder / f"{name}.toml") for name in ("generalist-base", "generalist")
    )
    assert first.algo_options["hidden_sizes"] == second.algo_options["hidden_sizes"]
    assert all(each in second.scenario for each in first.scenario)


def test_the_generalist_brakes_fully_for_an_obstacle_that_leaves_no_other_way(tmp_path):
    scenario = {"urgent": {"name": "hazards", "hazard": "obstacle", "urgency": 1, "time_limit": 10}}
    [row] = lw.run_benchmark(scenario, ["generalist"], tmp_path, episodes=60, progress=False)
    assert row["collision_rate"] <= 0.1


def test_the_generalist_cruises_without_turns_of_throttle_and_brake():
    env, policy = gym.make("lanewise/Motorway-v0", preset="clean"), lw.load_policy("generalist")
    reversals = []
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        world, speeds = env.unwrapped.world, []
        while world.outcome is None:
            [action] = policy(observation[None], action_mask=info["action_mask"][None])
            observation, *_, info = env.step(action)
            speeds.append(world.state(world.ego_id)[4])
        changes = np.diff(speeds, 2) / 0.2  # m/s², from step to step
        reversals.extend(changes[1:] * changes[:-1] < -0.01)
    assert np.mean(reversals) < 0.1


def test_pretrained_drives_the_built_in_scenarios(tmp_path):
    _, summary = benchmark("standard-v1", ["pretrained"], tmp_path, episodes=30)
    for row in summary["results"]:
        assert row["collision_rate"] + row["offroad_rate"] <= 0.1
        assert row["success_rate"] >= 0.8 or row["scenario"] == "highway"


@pytest.mark.slow
def test_the_generalist_drives_well_in_every_scenario(tmp_path):
    _, summary = benchmark("standard-v2", ["generalist"], tmp_path, episodes=20)
    for row in summary["results"]:
        assert row["collision_rate"] + row["offroad_rate"] <= 0.1, row["scenario"]
        assert row["success_rate"] >= 0.75 and row["score"] >= 65, row["scenario"]
    [overall] = summary["overall"]
    assert overall["score"] >= 84 and overall["comfortable_rate"] >= 0.85
