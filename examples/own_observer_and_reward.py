"""Train with an observer and a reward term written in Python."""

import tempfile
from typing import Any

import numpy as np

import lanewise as lw


class Gaps(lw.Observer):
    """The least that a merging car needs to know."""

    feature_names = (
        "speed",
        "offset",
        "target",
        "to_goal",
        "lane_end",
        "ahead",
        "left_ahead",
        "left_behind",
    )

    def observe(self, world: lw.ObservedWorld) -> np.ndarray:
        neighbours = world.leader(), world.leader(1), world.follower(1)
        gaps = [each.gap / 10 if each else np.inf for each in neighbours]
        own = [world.ego_state[4] / 20, world.lane_offset, world.target_side]
        lanes = [world.lane_changes_to_goal, world.distance_to_lane_end() / 40]
        return np.tanh([*own, *lanes, *gaps])


def indecision(before: lw.ObservedWorld, action: Any, after: lw.ObservedWorld) -> float:
    """A small price for turning back from a lane change."""
    return -0.1 if before.target_side == 1 and action == 6 else 0.0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        result = lw.train(
            "merging",
            folder,
            observer=Gaps(),
            reward={"indecision": indecision},
            algo={"name": "ppo", "num_envs": 64, "minibatch_size": 256},
            steps=150_000,
            evaluation_episodes=100,
        )
        # An agent file never runs code, so it needs its observer handed back.
        agent = lw.load_behavior(folder, observer=Gaps())

    world = lw.make_scenario("merging").world(seed=0)
    world.set_behavior(world.ego_id, agent)
    while world.outcome is None:
        world.step(agent.dt)
    print(
        f"{result['success_rate']:.0%} success on unseen episodes; seed 0 ends in {world.outcome}"
    )
