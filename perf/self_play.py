"""Trains one policy by self-play on `merging`, and counts its cars over unseen episodes.

The budget is in steps, so the figures do not depend on the machine's speed. The count is made
twice: by the outcomes of the PettingZoo environment, and from the states of a `World` in which
the agent drives the ego through `Plan` and all other cars as learned traffic.
"""

import argparse
import collections
from pathlib import Path

import numpy as np

import lanewise as lw

EPISODES = 1000


def outcomes_in_parallel_env(run: Path) -> collections.Counter[str]:
    env, policy = lw.make_parallel_env("merging"), lw.load_policy(run)
    counts = collections.Counter[str]()
    for seed in range(EPISODES):
        observations, _ = env.reset(seed=seed)
        while env.agents:
            actions = policy(np.stack([observations[agent] for agent in env.agents]))
            observations, *_, infos = env.step(dict(zip(env.agents, actions, strict=True)))
            counts.update(str(info["outcome"]) for info in infos.values() if "outcome" in info)
    return counts


def outcomes_in_world(run: Path) -> collections.Counter[str]:
    """Stricter: a collision counts even if it comes after the goal."""
    scenario = lw.make_scenario("merging", learned_traffic=[{"agent": run, "share": 1}])
    agent, counts = lw.load_behavior(run), collections.Counter[str]()
    # Past the goal, the ego keeps up with the convoy, as the other cars do.
    idm = lw.load_behavior("idm", time_headway=0.05, minimum_gap=0.5)
    assert scenario.goal
    finish = scenario.goal.polygon.bounds[0]  # the road runs along x
    for seed in range(EPISODES):
        world = scenario.world(seed)
        world.set_behavior(world.ego_id, agent)
        cars, through = {*world.vehicle_ids}, set()
        while world.time < scenario.time_limit and (cars - through) & {*world.vehicle_ids}:
            world.step(scenario.dt)
            through |= {id for id in world.vehicle_ids if world.state(id)[1] >= finish}
            if world.outcome:
                world.set_behavior(world.ego_id, idm)
        collided = {id for pair in world.collisions for id in pair}
        counts.update(success=len(through - collided), collision=len(collided))
        counts.update(other=len(cars - through - collided))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a finished run there is kept")
    parser.add_argument("--steps", type=int, default=4_000_000, help="of single cars")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    budget = {"steps": options.steps, "seed": options.seed, "threads": 1}
    result = lw.train("merging", options.out, self_play=True, resume=True, **budget)
    print(f"Trained for {result['steps']:,} steps in {result['seconds']:.0f} s.")
    for title, count in (("PettingZoo", outcomes_in_parallel_env), ("World", outcomes_in_world)):
        counts = count(options.out)
        shares = (f"{times / counts.total():.2%} {name}" for name, times in counts.most_common())
        print(f"{title}: of {counts.total():,} cars in {EPISODES:,} episodes,", ", ".join(shares))


if __name__ == "__main__":
    main()
