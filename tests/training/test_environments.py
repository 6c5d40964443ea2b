import functools

import gymnasium as gym
import numpy as np
import pytest
from learners import MODES, VARIANTS, Counter, counters, policy_of, trainer_for, vectorised

import lanewise as lw
from lanewise.envs.spec import EnvSpec
from lanewise.training.experience.episodes import EpisodeLog
from lanewise.training.experience.evaluation import evaluate
from lanewise.training.experience.gymnasium_envs import GymnasiumEnvironments
from lanewise.training.experience.worlds import Worlds


def worlds_of(count, scenario="merging", **fields):
    return Worlds(EnvSpec.of(scenario, "macro", "frenet", None, fields), count, threads=1)


def test_our_worlds_step_as_our_gymnasium_environment_does():
    ours = worlds_of(8, time_limit=3)
    theirs = GymnasiumEnvironments(gym.make_vec("lanewise/Merging-v0", 8, time_limit=3))
    for each in (ours, theirs):
        each.reset(5)
    for actions in np.random.default_rng(0).integers(7, size=(50, 8)):
        for own, other in zip(ours.step(actions)[:7], theirs.step(actions)[:7], strict=True):
            np.testing.assert_allclose(own, other)


@pytest.mark.parametrize("taken", [0, 1, 16, 17, 70])
def test_saved_worlds_go_on_exactly_as_the_running_ones(taken):
    fields = {"time_limit": 3, "observation_noise": 0.2, "action_delay": 1}
    running, restored = (worlds_of(16, ["merging", "roundabout"], **fields) for _ in range(2))
    running.reset(1)
    restored.reset(99)
    actions = np.random.default_rng(0).integers(7, size=(taken + 30, 16))
    for each in actions[:taken]:
        running.step(each)
    restored.load_state_dict(running.state_dict())
    for each in actions[taken:]:
        np.testing.assert_equal(restored.step(each), running.step(each))
    assert len(running.state_dict()["actions"]) <= 15  # no more than an episode's


def test_evaluation_is_the_same_for_1_and_64_environments():
    policy = policy_of(trainer_for(iterations=3, **VARIANTS["ppo-recurrent"]))
    one, many = (evaluate(policy, worlds_of(count, time_limit=4), 0, 100) for count in (1, 64))
    assert one.pop("scenarios").keys() == many.pop("scenarios").keys() == {"merging"}
    assert one["episodes"] == 100
    assert one == pytest.approx(many)


@pytest.mark.parametrize("mode", MODES)
def test_the_log_counts_whole_episodes_and_none_as_a_count_of_zero(mode):
    envs, log = counters(mode, count=2), EpisodeLog(2, ())
    log.record(envs.step(np.zeros(2, int)))
    assert log.drain() == {"episodes": 0, "scenarios": {}}
    for _ in range(6):
        log.record(envs.step(np.zeros(2, int)))
    assert log.drain() == {"episodes": 4, "mean_return": 111, "scenarios": {}}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("algo", "space"),
    [
        ("dqn", gym.spaces.Discrete(3, start=-7)),
        ("ppo", gym.spaces.Box(2, 3, (3,), np.float64)),
        ("sac", gym.spaces.Box(0.1, 0.7, (1,))),
    ],
)
def test_any_flat_environment_gets_actions_from_its_own_space(algo, space, mode, tmp_path):
    envs = vectorised(functools.partial(Counter, space), 4, mode)
    settings = VARIANTS[algo]["algo"]
    result = lw.train(
        envs, tmp_path, algo=settings, steps=64, evaluation_episodes=3, progress=False
    )
    assert (result["episodes"], result["mean_return"]) == (3, 111)
    assert space.contains(lw.load_policy(tmp_path)([[0, 0]])[0])
    with pytest.raises(ValueError, match="cannot drive: use load_policy"):
        lw.load_behavior(tmp_path)


def test_large_rewards_are_scaled_down_for_learning_but_reported_as_they_are():
    trainer = trainer_for(gym.make_vec("CartPole-v1", 2), reward={"discount": 0.98})
    assert trainer.act(np.zeros(2, int)).rewards.tolist() == [4 / 50] * 2
    assert trainer.episodes.running.tolist() == [1, 1]


class Broken(Counter):
    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, np.nan, *rest


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: gym.make("FrozenLake-v1"), {}, "observations must be a Box or a Dict"),
        (lambda: Counter(gym.spaces.MultiBinary(2)), {}, "actions must be Discrete, or a flat"),
        (lambda: Counter(gym.spaces.Box(0, np.inf, (1,))), {}, "bounded Box"),
        (Counter, {"algo": "sac"}, "sac needs continuous actions"),
        (Counter, {"observer": "lidar"}, "observer is for scenarios"),
        (Counter, {"algo": {"num_envs": 9}}, "num_envs is 9, but the environment has 1"),
        (Counter, {"algo": {"encoder": "graph"}}, "needs the graph observer"),
        (Counter, {"reward": {"goal": 1}}, "reward: unknown option 'goal'"),
        (Counter, {"algo": "dagger", "teacher": lambda _: [2]}, "not among the environment's"),
        (Broken, {}, "gave a reward that is not finite"),
    ],
)
def test_an_unfit_environment_is_refused_with_the_cause(make, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        lw.train(vectorised(make), tmp_path, steps=10, progress=False, **options)


def test_one_of_our_own_vector_environments_gives_an_agent_that_drives(tmp_path):
    envs = gym.make_vec("lanewise/Merging-v0", 6, observer="nearest", time_limit=1)
    lw.train(envs, tmp_path, steps=10, evaluation_episodes=2, progress=False)
    assert lw.load_behavior(tmp_path).observer.name == "nearest"
    assert '"num_envs": 6' in (tmp_path / "config.json").read_text()
