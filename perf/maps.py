"""What a step on a map costs, beside a step on `highway` with as many vehicles.

    python perf/maps.py Town04.xodr

Both run in the vector environment on one thread, with random macro actions; observations, rewards
and resets are included. They take turns, and each ratio is the median of the rounds' ratios.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import lanewise as lw

WARM_UP_STEPS = 150  # enough for episodes to have ended at all ages
STEPS_A_TURN = 50


def timer(scenario: lw.Scenario, worlds: int) -> Callable[[], float]:
    """A function that takes a turn, and returns the seconds for one step of one world."""
    envs: Any = gym.make_vec("lanewise/Driving-v0", num_envs=worlds, scenario=scenario)
    envs.reset(seed=0)
    random = np.random.default_rng(0)

    def run(steps: int = STEPS_A_TURN) -> float:
        actions = random.integers(7, size=(steps, worlds))
        start = time.perf_counter()
        for each in actions:
            envs.step(each)
        return (time.perf_counter() - start) / steps / worlds

    run(WARM_UP_STEPS)
    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("--vehicles", type=int, nargs="+", default=[40, 200])
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    for vehicles in arguments.vehicles:
        timers = [
            timer(lw.make_scenario(name, vehicles=vehicles), arguments.worlds)
            for name in (arguments.map, "highway")
        ]
        rounds = [[each() for each in timers] for _ in range(arguments.rounds)]
        on_map, on_highway = (1e6 * statistics.median(each) for each in zip(*rounds, strict=True))
        ratios = [first / second for first, second in rounds]
        print(
            f"{vehicles} vehicles: {on_map:.1f} µs on the map, {on_highway:.1f} µs on highway: "
            f"{statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
        )
