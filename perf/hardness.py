"""How often constant and random actions succeed in a scenario, in each action set."""

import argparse
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

import lanewise as lw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import ACTION_SETS, first_episodes

EPISODES, FIRST_SEED = 100, 2**63  # seeds whose networks are built only once
GRID = [(a, steering) for a in (-0.2, 0, 0.05, 0.2, 1) for steering in (-0.02, 0, 0.02)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["town", "motorway"])
    for name in parser.parse_args().scenarios:
        scenario = lw.make_scenario(name, training_networks=EPISODES)
        for actions in ACTION_SETS:
            space = lw.make_actions(actions).space
            batch = gym.vector.utils.batch_space(space, EPISODES)
            batch.seed(0)
            policies = {"random": lambda _, batch=batch: batch.sample()}
            for a in GRID if space.shape else range(space.n):
                policies[f"always {a}"] = lambda _, a=a: np.array([a] * EPISODES)
            rates = {}
            for label, policy in policies.items():
                options = {"scenario": scenario, "actions": actions}
                outcomes, _ = first_episodes("driving", policy, EPISODES, FIRST_SEED, **options)
                rates[label] = np.mean(outcomes == "success")
            best = max(rates, key=lambda label: rates[label])
            print(f"{name}, {actions}: at most {rates[best]:.0%} ({best})")


if __name__ == "__main__":
    main()
