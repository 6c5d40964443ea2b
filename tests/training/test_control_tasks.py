"""The trainers, with their default settings, on tasks that we did not write."""

import gymnasium as gym
import numpy as np
import pytest

import lanewise as lw

pytestmark = pytest.mark.slow


def mean_return(folder, name):
    """In a single environment, and so by none of the code that trained."""
    env, policy, total = gym.make(name), lw.load_policy(folder), 0.0
    for seed in range(50):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, reward, *ends, _ = env.step(policy(observation[None])[0])
            total, ended = total + reward, any(ends)
    return total / 50


@pytest.mark.parametrize("algo", ["ppo", "dqn", "qrdqn", "iqn", "fqf"])
def test_cart_pole(algo, tmp_path):
    steps = 500_000 if algo in ("ppo", "dqn") else 300_000
    lw.train(gym.make_vec("CartPole-v1", 64), tmp_path, algo=algo, steps=steps, progress=False)
    assert mean_return(tmp_path, "CartPole-v1") >= 450


def test_cart_pole_with_every_option_of_q_learning(tmp_path):
    algo = {"name": "dqn", "dueling": True, "noisy": True, "prioritized": True}
    lw.train(gym.make_vec("CartPole-v1", 64), tmp_path, algo=algo, steps=300_000, progress=False)
    assert mean_return(tmp_path, "CartPole-v1") >= 450


def test_pendulum(tmp_path):
    lw.train(gym.make_vec("Pendulum-v1", 16), tmp_path, algo="sac", steps=50_000, progress=False)
    assert mean_return(tmp_path, "Pendulum-v1") >= -200


def test_dagger_learns_cart_pole_from_a_function(tmp_path):
    def balance(observations):
        return (observations @ np.array([0.1, 0.5, 10, 1.5]) > 0).astype(int)

    envs = gym.make_vec("CartPole-v1", 64)
    lw.train(envs, tmp_path, algo="dagger", teacher=balance, steps=10_000, progress=False)
    assert mean_return(tmp_path, "CartPole-v1") >= 450
