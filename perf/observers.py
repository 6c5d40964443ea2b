"""What each observer adds to a step of the vector environment, in CPU time on one thread.

The environments take the same actions in turn, so they drive the same episodes. One of them
observes next to nothing, and its time is subtracted.
"""

import argparse
import time
from typing import Any

import gymnasium as gym
import numpy as np

import lanewise  # noqa: F401  (it registers the environments)

WORLDS, STEPS = 128, 200
BARE = {"name": "frenet", "blocks": ["goal"]}
OBSERVERS = ("frenet", "scene")
KEEP, SLOW_DOWN = 0, 3


def step_times(scenario: str, observers: list[Any]) -> np.ndarray:
    """(STEPS, observers), in microseconds for each world."""
    envs = [
        gym.make_vec("lanewise/Driving-v0", WORLDS, scenario=scenario, observer=each, threads=1)
        for each in observers
    ]
    for env in envs:
        env.reset(seed=0)
    random, times = np.random.default_rng(0), np.zeros((STEPS, len(envs)))
    for step in range(STEPS):
        actions = random.choice([KEEP, SLOW_DOWN], WORLDS, p=[0.9, 0.1])
        for k in random.permutation(len(envs)):
            start = time.process_time()
            envs[k].step(actions)
            times[step, k] = (time.process_time() - start) * 1e6 / WORLDS
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["intersection", "motorway"])
    for scenario in parser.parse_args().scenarios:
        times = step_times(scenario, [BARE, *OBSERVERS])
        added = np.median(times[:, 1:] - times[:, :1], axis=0)
        costs = ", ".join(f"{name} +{us:.1f}" for name, us in zip(OBSERVERS, added, strict=True))
        print(f"{scenario}: a step takes {np.median(times[:, 0]):.1f} µs; {costs}")


if __name__ == "__main__":
    main()
