import numpy as np
import pytest
import torch
from learners import train_briefly
from scenes import finish
from stored import FORMAT_1
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lanewise as lw

FIXTURE = FORMAT_1 / "agent.safetensors"
MERGING = lw.make_scenario("merging")


def success_through_plan(folder, scenario=MERGING, episodes=200):
    agent = lw.load_behavior(folder)
    return np.mean([finish(scenario, agent, seed).outcome == "success" for seed in range(episodes)])


def test_ppo_learns_to_merge_and_logs_it(tmp_path):
    result = lw.train("merging", tmp_path, steps=500_000, evaluation_episodes=200, progress=False)
    assert result["success_rate"] > 0.8
    assert success_through_plan(tmp_path) > 0.8
    events = EventAccumulator(str(tmp_path)).Reload()
    rates = [event.value for event in events.Scalars("training/success_rate")]
    assert rates[0] < 0.2 < rates[-1]
    assert events.Scalars("evaluation/success_rate")[-1].step == result["steps"]


@pytest.mark.slow
def test_ppo_learns_to_merge_with_continuous_actions(tmp_path):
    lw.train("merging", tmp_path, actions="continuous", steps=4_000_000, progress=False)
    assert success_through_plan(tmp_path) > 0.9


@pytest.mark.slow
def test_dqn_learns_to_merge(tmp_path):
    lw.train("merging", tmp_path, algo="dqn", steps=1_500_000, progress=False)
    assert success_through_plan(tmp_path) > 0.95


def test_a_budget_of_steps_gives_the_same_file_and_leaves_torchs_generator_alone(tmp_path):
    state = torch.get_rng_state()
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        train_briefly(tmp_path / name, seed=seed)
    first, again, other = (
        (tmp_path / n / "agent.safetensors").read_bytes() for n in ("first", "again", "other")
    )
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), state)


class Speedometer(lw.Observer):
    feature_names = ("speed",)

    def observe(self, world):
        return [world.ego_state[4] / 50]


def test_a_users_observer_and_reward_train_an_agent(tmp_path):
    def near_five(before, action, after):
        return 1 - abs(after.ego_state[4] - 5) / 5

    lonely = lw.make_scenario("highway", lanes=1, vehicles=1, speed=(0, 10), time_limit=5)
    algo = {"num_envs": 32, "rollout_steps": 16, "minibatch_size": 64}
    lw.train(
        lonely,
        tmp_path,
        algo=algo,
        observer=Speedometer(),
        reward=near_five,
        steps=20_000,
        evaluation_episodes=8,
        progress=False,
    )
    with pytest.raises(ValueError, match=r"Speedometer.*observer="):
        lw.load_behavior(tmp_path)
    agent = lw.load_behavior(tmp_path, observer=Speedometer())
    assert [finish(lonely, agent, seed).state(0)[4] for seed in range(5)] == pytest.approx(
        [5] * 5, abs=1
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 5}, "not both"),
        ({"steps": 0}, "steps: input should be greater than 0"),
        ({"algo": "pop"}, "did you mean 'ppo'"),
        ({"algo": {"name": "ppo", "learning_rat": 1}}, "did you mean 'learning_rate'"),
        (
            {"algo": {"name": "ppo", "num_envs": 65536, "rollout_steps": 4096}},
            "num_envs times rollout_steps",
        ),
        ({"algo": "dqn", "actions": "continuous"}, "dqn needs discrete actions"),
        ({"algo": "sac", "actions": "macro"}, "sac needs continuous actions"),
        ({"algo": {"name": "sac", "recurrent": True}}, "unknown option 'recurrent'"),
        ({"algo": "bc"}, "bc needs demonstrations"),
        ({"algo": "dagger"}, "dagger needs a teacher"),
        ({"algo": "dagger", "teacher": "gapmerge"}, "did you mean 'gap-merge'"),
        ({"algo": "dagger", "teacher": 3}, "a teacher is a name"),
        ({"teacher": "idm"}, "teacher is for dagger, not for ppo"),
        (
            {"init": FIXTURE},
            r"its network has hidden_sizes \(64, 64\), but this run's has \(8, 8\)",
        ),
        ({"init": FIXTURE, "actions": "continuous"}, "it has actions"),
        (
            {"algo": "bc", "demonstrations": FIXTURE},
            "not a file of demonstrations, but a lanewise agent",
        ),
        ({"resume": "elsewhere"}, "resume is True or False"),
        ({"algo": {"learning_rate": 1e300}}, "learning_rate: input should be less"),
        ({"algo": {"name": "qrdqn", "quantiles": 256, "minibatch_size": 32768}}, "may be at most"),
        ({"callbacks": print}, "callbacks must be a list"),
        ({"scenario": None}, "name a scenario"),
        ({"scenario": None, "resume": True}, "holds no run to resume"),
        ({"device": "abacus"}, "device 'abacus' cannot be used"),
        ({"device": "cuda:99"}, "device 'cuda:99' cannot be used"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        train_briefly(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["agent.safetensors", "config.json", "progress.csv", "run.json"])
def test_a_users_file_is_never_overwritten(name, tmp_path):
    for each in (name, "run.json"):
        (tmp_path / each).write_text('{"format": 1, "versions": {"mine": 1}}')
    for resume in (False, True):
        with pytest.raises(ValueError, match=f"{name} exists already"):
            train_briefly(tmp_path, resume=resume)


def test_another_run_is_never_overwritten(tmp_path):
    train_briefly(tmp_path, steps=16)
    with pytest.raises(ValueError, match="holds a run: resume it"):
        train_briefly(tmp_path)


def test_a_run_that_diverges_at_once_saves_nothing_and_can_be_replaced(tmp_path):
    with pytest.raises(ValueError, match="diverged"):
        train_briefly(tmp_path, reward={"speed": 1e38})
    assert not (tmp_path / "agent.safetensors").exists()
    assert train_briefly(tmp_path)["steps"] >= 160
