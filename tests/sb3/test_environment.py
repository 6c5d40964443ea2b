import functools
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from scenes import BRAKE, KEEP
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, load_results
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import lanewise as lw


class Speedometer(lw.Observer):
    feature_names = ("speed",)

    def observe(self, world):
        return [world.ego_state[4] / 50]


def monitored(scenario, **options):
    env = gym.make("lanewise/Driving-v0", scenario=scenario, **options)
    return Monitor(env, info_keywords=("outcome", "is_success"))


def with_reference(scenarios, count, threads=1, **options):
    """Our environment, and SB3's own over single ones, about to start the same episodes."""
    ours = lw.make_sb3_env(scenarios, count, threads=threads, **options)
    theirs = DummyVecEnv(
        [
            functools.partial(monitored, scenarios[index % len(scenarios)], **options)
            for index in range(count)
        ]
    )
    theirs.seed(ours.seed(5)[0])
    return ours, theirs


def random_actions(env, steps):
    env.action_space.seed(0)
    for _ in range(steps):
        yield np.array([env.action_space.sample() for _ in range(env.num_envs)])


@pytest.mark.parametrize(
    ("scenarios", "options"),
    [
        (["merging"], {}),
        (["merging"], {"actions": "continuous", "observer": "lidar", "threads": 2}),
        (["onramp", "roundabout"], {"actions": "primitives"}),
        (["merging"], {"observer": Speedometer(), "reward": {"pay": lambda _, action, __: action}}),
    ],
    ids=["macro", "continuous", "mixed", "python"],
)
def test_it_steps_as_sb3s_own_vector_of_monitored_environments(scenarios, options):
    ours, theirs = with_reference(scenarios, 4, time_limit=3, **options)
    truncations = set()
    for _ in range(2):  # the second reset cuts episodes short, and has no seed
        np.testing.assert_array_equal(ours.reset(), theirs.reset(), strict=True)
        for actions in random_actions(ours, 50):
            *arrays, infos = ours.step(actions)
            *expected_arrays, expected_infos = theirs.step(actions)
            for array, expected in zip(arrays, expected_arrays, strict=True):
                np.testing.assert_array_equal(array, expected, strict=True)
            for info, expected in zip(infos, expected_infos, strict=True):
                expected.pop("action_mask", None)
                del expected["reward_terms"], expected["costs"]
                if "episode" in expected:
                    assert 0 <= info["episode"].pop("t") < 60
                    del expected["episode"]["t"]
                    truncations.add(info["TimeLimit.truncated"])
                    np.testing.assert_array_equal(
                        info.pop("terminal_observation"), expected.pop("terminal_observation")
                    )
                assert info == expected
    assert truncations == {False, True}


def test_masks_are_those_of_the_observation_even_after_a_restart():
    ours, theirs = with_reference(["merging"], 3, time_limit=2)
    ours.reset()
    theirs.reset()
    seen = set()
    for actions in random_actions(ours, 40):
        ours.step(actions)
        _, _, dones, infos = theirs.step(actions)
        latest = np.where(dones, theirs.reset_infos, infos)
        masks = get_action_masks(ours)
        np.testing.assert_array_equal(masks, [each["action_mask"] for each in latest])
        np.testing.assert_array_equal(ours.env_method("action_masks", indices=2), masks[2:])
        seen |= set(map(tuple, masks))
    assert len(seen) > 1
    assert is_masking_supported(ours)
    assert not is_masking_supported(lw.make_sb3_env("merging", actions="continuous"))


def test_seeds_choose_training_episodes_that_neighbouring_seeds_do_not_share():
    env = lw.make_sb3_env("merging", 8)
    seeds = [*env.seed(0), *env.seed(1), *env.seed(), *env.seed(2**64 - 1)]
    assert len(set(seeds)) == 32
    assert all(2**63 <= seed < 2**64 for seed in seeds)


def test_a_models_seed_repeats_the_episodes_and_avoids_those_of_evaluation():
    starts = PPO("MlpPolicy", lw.make_sb3_env("merging", 4, seed=9), seed=0).env.reset()
    np.testing.assert_array_equal(starts, lw.make_sb3_env("merging", 4, seed=0).reset())
    evaluated, _ = gym.make_vec("lanewise/Merging-v0", num_envs=4).reset(seed=0)
    assert not (starts[:, None] == evaluated).all(axis=2).any()


def test_without_a_seed_two_environments_differ():
    first, second = (lw.make_sb3_env("merging", 2).reset() for _ in range(2))
    assert (first != second).any()


def test_later_steps_leave_earlier_results_alone():
    env = lw.make_sb3_env("merging", 2, seed=0, time_limit=0.4)
    env.reset()
    results = [env.step(np.array([KEEP, BRAKE])) for _ in range(2)]
    before = repr(results)
    for actions in random_actions(env, 3):
        env.step(actions)
    assert "terminal_observation" in before
    assert repr(results) == before


@pytest.mark.parametrize("name", ["", "second.monitor.csv"])
def test_sb3_reads_the_monitor_file_while_it_is_written(tmp_path, name):
    env = lw.make_sb3_env("merging", 4, monitor=tmp_path / "new" / name, seed=0)
    env.reset()
    infos = [info for actions in random_actions(env, 100) for info in env.step(actions)[3]]
    episodes = [info["episode"] for info in infos if "episode" in info]
    table = load_results(tmp_path / "new").sort_values("index")
    env.close()
    assert len(episodes) > 4
    for key in ("r", "l", "outcome", "is_success"):
        assert table[key].tolist() == pytest.approx([each[key] for each in episodes])


def test_an_earlier_monitor_file_is_kept(write):
    path = write("an earlier run", "monitor.csv")
    for monitor in (path, path.parent):
        with pytest.raises(ValueError, match=r"monitor: .*monitor\.csv: it exists"):
            lw.make_sb3_env("merging", monitor=monitor)
    with pytest.raises(ValueError, match="monitor: cannot create"):
        lw.make_sb3_env("merging", monitor=path / "below")
    assert path.read_text() == "an earlier run"


def test_evaluation_reports_raw_returns_under_normalization():
    ours, theirs = with_reference(["merging"], 3, time_limit=3)
    model = PPO("MlpPolicy", lw.make_sb3_env("merging"), seed=0)
    results = [
        evaluate_policy(model, VecNormalize(env), 6, return_episode_rewards=True)
        for env in (ours, theirs)
    ]
    assert len(results[0][0]) == 6
    assert results[0] == results[1]


def test_training_and_its_evaluation_callback_log_successes(tmp_path):
    training, evaluation = (
        VecNormalize(lw.make_sb3_env("merging", 4, time_limit=2, seed=seed)) for seed in (0, 1)
    )
    callback = EvalCallback(evaluation, eval_freq=16, n_eval_episodes=4, log_path=tmp_path)
    model = PPO("MlpPolicy", training, n_steps=32, n_epochs=1).learn(128, callback)
    assert len(model.ep_success_buffer) == len(model.ep_info_buffer) >= 12
    with np.load(tmp_path / "evaluations.npz") as log:
        assert log["successes"].shape == (2, 4)


def test_it_renders_what_the_single_environments_do():
    ours, theirs = with_reference(["merging"], 2, render_mode="rgb_array", dt=0.1)
    ours.reset()
    theirs.reset()
    np.testing.assert_array_equal(ours.render(), theirs.render(), strict=True)
    assert ours.metadata["render_fps"] == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"threads": 0}, "threads must be"),
        ({"seed": -1}, "seed must be"),
        ({"render_mode": "human"}, "unknown render mode"),
        ({"time_limt": 3}, "did you mean 'time_limit'"),
        ({"monitor": True}, "monitor must be the path"),
    ],
)
def test_a_bad_argument_is_named_and_leaves_no_file(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        lw.make_sb3_env(**{"scenario": "merging", "monitor": tmp_path} | options)
    assert not list(tmp_path.iterdir())


def test_misuse_is_refused():
    env = lw.make_sb3_env("merging", 2)
    for call in (lambda: env.step([KEEP, KEEP]), lambda: get_action_masks(env)):
        with pytest.raises(gym.error.ResetNeeded):
            call()
    env.reset()
    with pytest.raises(ValueError, match="macro action"):
        env.step([KEEP, 7])
    with pytest.raises(AttributeError, match="pass scenario fields"):
        env.set_attr("time_limit", 3)
    env.close()
    env.close()
    with pytest.raises(gym.error.ClosedEnvironmentError):
        env.reset()


@pytest.mark.parametrize("name", ["make_sb3_env", "behavior_from_sb3"])
def test_without_sb3_the_error_names_the_remedy(name):
    script = (
        f"import sys; sys.modules['stable_baselines3'] = None; import lanewise; lanewise.{name}(0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert b"pip install '.[sb3]'" in result.stderr.splitlines()[-1]
