"""A user's own observer, action set and networks."""

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import lanewise as lw

SMALL_GRID = {"name": "grid", "rows": 8, "columns": 4}


class Bars(lw.Observer):
    """A picture of bytes, and a matrix."""

    space = gym.spaces.Dict(
        {
            "speed": gym.spaces.Box(0, 255, (1, 4, 4), np.uint8),
            "own": gym.spaces.Box(-10, 10, (2, 1)),
        }
    )

    def observe(self, world):
        speed = np.full((1, 4, 4), int(5 * world.ego_state[4]))
        return {"speed": speed, "own": [[world.lane_offset], [world.target_side]]}


class TargetSpeeds(lw.Actions):
    """A lane, and one of three speeds to aim for."""

    space = gym.spaces.Tuple([gym.spaces.Discrete(3, start=-1), gym.spaces.Discrete(3)])

    def command(self, action, world):
        side, speed = action
        return lw.Command(np.clip(5 * speed - world.ego_state[4], -5, 2), side)


class Attention(nn.Module):
    """Over the first features, in groups of four. One weight is frozen, and one unused."""

    def __init__(self, space=None, width=8):
        super().__init__()
        self.embed, self.unused = nn.Linear(4, width), nn.Linear(2, 2)
        self.attention = nn.MultiheadAttention(width, 2, batch_first=True)
        self.gain = nn.Parameter(torch.ones(()), requires_grad=False)

    def forward(self, features):
        items = self.embed(features[:, :40].reshape(-1, 10, 4))
        return self.gain * self.attention(items[:, :1], items, items, need_weights=False)[0][:, 0]
