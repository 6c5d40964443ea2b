import collections
import json
import subprocess
import sys

import numpy as np
import pytest
from learners import SHORT, VARIANTS, train_briefly
from stored import FORMAT_1

import lanewise as lw
from lanewise.envs.batch import Players
from lanewise.envs.spec import EnvSpec
from lanewise.policies.tensor_file import CHECKPOINT
from lanewise.training.experience.evaluation import evaluate
from lanewise.training.experience.worlds import Worlds

RECURRENT = FORMAT_1 / "runs" / "ppo-recurrent"


def worlds_of(scenario, count, threads=1):
    return Worlds(EnvSpec.of(scenario, "macro", "frenet", None, {}), count, threads, Players.ALL)


@pytest.mark.parametrize(("count", "threads"), [(1, 1), (40, 2)])
def test_an_evaluation_counts_the_cars_of_the_parallel_environment(count, threads, agent):
    pytest.importorskip("pettingzoo")
    env, outcomes, total = lw.make_parallel_env("merging"), collections.Counter(), 0
    for seed in range(7):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            actions = {name: agent.policy(seen[name][None])[0] for name in env.agents}
            seen, rewards, _, _, infos = env.step(actions)
            total += sum(rewards.values())
            outcomes.update(info["outcome"] for info in infos.values() if "outcome" in info)
    figures = evaluate(agent.policy, worlds_of("merging", count, threads), 0, 7)
    assert figures["episodes"] == outcomes.total()
    assert figures["mean_return"] == pytest.approx(total / outcomes.total())
    assert figures["success_rate"] == outcomes["success"] / outcomes.total()


def test_each_seat_starts_acts_and_ends_in_turn():
    worlds, random = (
        worlds_of([SHORT, SHORT | {"name": "roundabout"}], 60),
        np.random.default_rng(0),
    )
    worlds.reset(0)
    driving, episodes = np.zeros(worlds.count, bool), 0
    for _ in range(60):
        step = worlds.step(random.integers(7, size=worlds.count))
        assert not (step.starting & driving).any()
        assert np.array_equal(step.acted, driving | step.starting)
        assert not step.ended[~step.acted].any()
        assert not step.rewards[~step.acted].any()
        driving, episodes = step.acted & ~step.ended, episodes + step.ended.sum()
    assert episodes > worlds.count


@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("ppo-recurrent", {"self_play": True}),
        ("dqn-rainbow", {"self_play": True}),
        ("ppo", {"self_play": True, "scenario": SHORT | {"late_players": True, "action_delay": 1}}),
        ("ppo", {"self_play": True, "scenario": [[SHORT, SHORT | {"name": "roundabout"}]]}),
        ("sac", {"self_play": True, "algo": VARIANTS["sac"]["algo"] | {"capacity": 200}}),
        ("ppo", {"scenario": SHORT | {"learned_traffic": {"agent": RECURRENT, "share": 0.5}}}),
    ],
)
def test_a_resumed_run_ends_as_an_uninterrupted_one(variant, options, tmp_path):
    options = options | {"steps": 800}
    whole = train_briefly(tmp_path / "whole", variant, **options)
    train_briefly(tmp_path / "parts", variant, callbacks=[lambda r: r["steps"] > 300], **options)
    parts = lw.train(out=tmp_path / "parts", resume=True, progress=False)
    assert parts["steps"] == whole["steps"]
    first, second = (max((tmp_path / run / "checkpoints").iterdir()) for run in ("whole", "parts"))
    tensors = [CHECKPOINT.read(each)[1] for each in (first, second)]
    assert all(np.array_equal(tensors[0][name], tensors[1][name]) for name in tensors[0])


@pytest.mark.spawning
def test_the_command_writes_an_ordinary_agent_and_counts_cars(tmp_path):
    brief = ["--steps", "100", "--evaluation-episodes", "3"]
    command = ["train", "merging", "--self-play", *brief, "--out", tmp_path / "run"]
    printed = subprocess.check_output([sys.executable, "-m", "lanewise", *command], text=True)
    cars = sum(len(lw.make_scenario("merging").world(2**62 + k).vehicle_ids) for k in range(3))
    assert f"On {cars} cars in unseen episodes" in printed
    assert json.loads((tmp_path / "run" / "config.json").read_text())["self_play"] is True
    assert isinstance(lw.load_behavior(tmp_path / "run"), lw.LearnedBehavior)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "dagger"}, "not for dagger"),
        ({"self_play": "yes"}, "self_play is True or False"),
        ({"scenario": "single_lane"}, "self_play: single_lane has no generated or recorded cars"),
    ],
)
def test_what_it_cannot_do_is_refused(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train_briefly(tmp_path, **{"self_play": True} | options)


def test_a_run_cannot_turn_to_self_play_when_resumed(tmp_path):
    train_briefly(tmp_path)
    with pytest.raises(ValueError, match="self_play"):
        lw.train(out=tmp_path, resume=True, self_play=True)


@pytest.mark.slow
def test_the_cars_learn_to_merge_among_themselves(tmp_path):
    result = lw.train("merging", tmp_path, self_play=True, steps=4_000_000, progress=False)
    assert result["success_rate"] >= 0.97
    assert result["collision_rate"] <= 0.01
