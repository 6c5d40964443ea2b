"""Steps per second beside envpool and highway-env, on equal lanes, vehicles and sub-steps.

Run it with `make perf` on an idle machine. Every simulator uses one thread and random actions, and
its time includes observations, rewards and resets. The simulators take turns, round after round,
because a machine's speed drifts; each ratio is the median of the rounds' ratios.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import envpool
import gymnasium as gym
import highway_env  # noqa: F401 (registers its environments)
import numpy as np
from rich.console import Console
from rich.table import Table

import lanewise  # noqa: F401 (registers its environments)

WORLDS = 1024
# Enough for episodes to have ended at all ages, which a fresh batch's have not.
WARM_UP_STEPS = 50

Step = Callable[[], int]  # does some work, and returns how many world steps it was
random = np.random.default_rng(0)


class Work(NamedTuple):
    envpool_id: str
    highway_env_id: str


WORKS = [Work("HighwayFast-v0", "highway-fast-v0"), Work("Highway-v0", "highway-v0")]


def batch_stepper(env: Any, choices: int, warm_up: int) -> Step:
    env.reset()

    def step() -> int:
        env.step(random.integers(choices, size=WORLDS))
        return WORLDS

    for _ in range(warm_up):
        step()
    return step


def highway_env_stepper(name: str) -> Step:
    env = gym.make(name)
    env.reset(seed=0)

    def step() -> int:
        _, _, terminated, truncated, _ = env.step(env.action_space.sample())
        if terminated or truncated:
            env.reset()
        return 1

    return step


def rate(step: Step, seconds: float) -> float:
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        steps += step()
    return steps / elapsed


def compare(work: Work, rounds: int, seconds: float) -> Table:
    pool = envpool.make_gymnasium(work.envpool_id, num_envs=WORLDS, num_threads=1)
    # The size of the work is read from the peer, not copied here.
    lanes, vehicles = pool.config["lanes_count"], pool.config["vehicles_count"] + 1
    substeps = pool.config["simulation_frequency"] // pool.config["policy_frequency"]
    dt = 1 / pool.config["policy_frequency"]
    fields = {"lanes": lanes, "vehicles": vehicles, "dt": dt, "substeps": substeps}
    ours = gym.make_vec("lanewise/Highway-v0", num_envs=WORLDS, threads=1, **fields)
    steppers = {
        "lanewise": batch_stepper(ours, 7, WARM_UP_STEPS),
        "envpool": batch_stepper(pool, pool.action_space.n, WARM_UP_STEPS // substeps),
        "highway-env": highway_env_stepper(work.highway_env_id),
    }
    rates = [{name: rate(step, seconds) for name, step in steppers.items()} for _ in range(rounds)]

    title = f"{work.envpool_id}: {lanes} lanes, {vehicles} vehicles, {substeps} sub-steps"
    table = Table("", "steps/s", "lanewise is faster by", "in any round", title=title)
    for name in steppers:
        ratios = [each["lanewise"] / each[name] for each in rates]
        table.add_row(
            name,
            f"{statistics.median(each[name] for each in rates):,.0f}",
            "" if name == "lanewise" else f"{statistics.median(ratios):,.1f}x",
            "" if name == "lanewise" else f"{min(ratios):,.1f} to {max(ratios):,.1f}x",
        )
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.5, help="of each turn")
    arguments = parser.parse_args()
    for each_work in WORKS:
        Console().print(compare(each_work, arguments.rounds, arguments.seconds))
