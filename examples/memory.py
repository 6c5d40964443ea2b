"""Two uses of a memory: a DQN that cannot see speeds, and an agent that gets to know drivers."""

import argparse
import tempfile
from typing import Any

import gymnasium as gym

import lanewise as lw


def without_velocities(env: gym.Env) -> gym.Env:
    """CartPole's observation is the cart's place and speed, and the pole's angle and its rate."""
    space = gym.spaces.Box(env.observation_space.low[::2], env.observation_space.high[::2])
    return gym.wrappers.TransformObservation(env, lambda each: each[::2], space)


def balance(recurrent: bool, steps: int, seed: int) -> float:
    """The mean steps, of 500, for which the pole stays up."""
    envs = gym.make_vec("CartPole-v1", 32, "sync", wrappers=[without_velocities])
    algo = {"name": "dqn", "recurrent": recurrent, "updates": 4, "minibatch_size": 256}
    with tempfile.TemporaryDirectory() as folder:
        result = lw.train(envs, folder, algo=algo, steps=steps, seed=seed, evaluation_episodes=32)
    return result["mean_return"]


def passing(script: list[dict[str, Any]]) -> dict[str, Any]:
    """The ego comes up to a slow car in the next lane, whose driver follows the script."""
    return {
        "name": "map",
        "map": [
            {"id": "right", "center": [(0, 0), (400, 0)], "speed_limit": 20, "left": "left"},
            {"id": "left", "center": [(0, 3.5), (400, 3.5)], "speed_limit": 20, "right": "right"},
        ],
        "dt": 0.5,
        "time_limit": 7,
        "ego": {"lane": "right", "s": 10, "speed": 20},
        "goal": {"survive": True},
        "parameters": {"s": {"from": 45, "to": 65, "step": 2}},
        "placed": [{"lane": "left", "s": "$s", "speed": 6, "script": script}],
    }


# Nothing tells the two apart until it is too late to brake from full speed.
STYLES = [passing([]), passing([{"when": {"gap": 8}, "change_lanes": -1, "duration": 1.2}])]


def get_to_know(recurrent: bool, steps: int, seed: int) -> list[float]:
    """The mean return in the first, second and third episode among drivers of one style."""
    with tempfile.TemporaryDirectory() as folder:
        result = lw.train(
            STYLES,
            folder,
            algo={"trial_episodes": 3, "recurrent": recurrent},
            actions={"name": "primitives", "accelerations": [-5, 0, 4], "steering_angles": [0]},
            reward={"goal": 0, "collision": 4, "speed": 0.5, "time": 0},
            steps=steps,
            seed=seed,
            evaluation_episodes=220,
        )
    return [each["mean_return"] for each in result["by_episode"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the usual steps")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for has_memory in (False, True):
        name = "With a memory" if has_memory else "Without one"
        length = balance(has_memory, int(options.share * 150_000), options.seed)
        returns = get_to_know(has_memory, int(options.share * 1_500_000), options.seed)
        print(f"{name}: the pole stays up for {length:.0f} steps")
        print(f"{name}: a trial's episodes earn", ", ".join(f"{each:.2f}" for each in returns))
