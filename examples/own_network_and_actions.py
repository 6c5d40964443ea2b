"""A network and an action set of your own, under lanewise's PPO, with two observers at once."""

import tempfile
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

import lanewise as lw


class LaneAndSpeed(lw.Actions):
    """A discrete change of lane, and a continuous speed to aim for."""

    space = gym.spaces.Dict(
        {"side": gym.spaces.Discrete(3, start=-1), "speed": gym.spaces.Box(4, 14, (1,))}
    )

    def command(self, action: Any, world: lw.ObservedWorld) -> lw.Command:
        lacking = action["speed"][0] - world.ego_state[4]
        return lw.Command(np.clip(lacking, -5, 2), lane_change=action["side"])


class Strips(nn.Module):
    """Sums up each row of the picture, and puts the other observer's features beside them."""

    def __init__(self, space: gym.spaces.Dict) -> None:
        super().__init__()
        channels, _, columns = space["grid"].shape
        self.row = nn.Linear(channels * columns, 4)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        rows = observations["grid"].transpose(1, 2).flatten(2)
        return torch.cat([self.row(rows).relu().flatten(1), 4 * observations["frenet"]], 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        result = lw.train(
            "merging",
            folder,
            observer=[{"name": "grid", "rows": 8, "columns": 8}, "frenet"],
            actions=LaneAndSpeed(),
            algo={"encoder": Strips, "num_envs": 64, "minibatch_size": 256},
            steps=40_000,
            evaluation_episodes=50,
        )
        # The file holds the network as a graph. Only the actions are code, and are handed back.
        agent = lw.load_behavior(folder, actions=LaneAndSpeed())

    world = lw.make_scenario("merging").world(seed=0)
    world.set_behavior(world.ego_id, agent)
    while world.outcome is None:
        world.step(agent.dt)
    print(
        f"{result['success_rate']:.0%} success on unseen episodes; seed 0 ends in {world.outcome}"
    )
