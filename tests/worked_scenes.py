"""Measuring an episode on a straight road, where every figure can be worked by hand.

Cars are 5 x 2 m, with 4 m before the axle. The ego starts at x = 100 on y = 0, and the goal starts
at x = 900. Lanes are 4 m wide, with a limit of 30 m/s, and the second one lies at y = 4.
"""

from scenes import Steady

import lanewise as lw
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.rss import Rss
from lanewise.common.native import core

NOSE = 4


class Scripted(lw.BehaviorModel):
    """Its controls are a function of the time."""

    def __init__(self, controls):
        self.controls = controls

    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, *self.controls(world.time), dt)


def car(x, speed, y=0.0, heading=0.0, behavior="constant"):
    return {"x": x, "y": y, "heading": heading, "speed": speed, "behavior": behavior}


def scene(speed, *others, seconds=2.0, y=0.0, oncoming=False, goal=900, own=None, **fields):
    road, beside = {"width": 4.0, "speed_limit": 30}, [(0, 4), (1000, 4)]
    lanes = [
        road | {"id": "own", "center": [(0, 0), (1000, 0)], **(own or {})},
        road | {"id": "left", "center": beside[::-1] if oncoming else beside},
    ]
    if not oncoming:
        lanes[0]["left"], lanes[1]["right"] = "left", "own"
    return {
        "name": "map",
        "map": lanes,
        "ego": {"x": 100, "y": y, "speed": speed},
        "goal": {"sections": [{"lane": "own", "start": goal, "end": goal + 50}]},
        "placed": others,
        "vehicles": 1 + len(others),
        "time_limit": seconds,
        **fields,
    }


def crossing(ego, *others, **fields):
    """The ego's side road runs north, across a main road. They meet at s = 100 on both."""
    lanes = [
        {"id": "main", "center": [(-100, 0), (200, 0)], "priority": 1, "speed_limit": 14},
        {"id": "side", "center": [(0, -100), (0, 100)], "speed_limit": 14},
    ]
    return {
        "name": "map",
        "map": lanes,
        "ego": {"lane": "side", **ego},
        "goal": {"sections": [{"lane": "side", "start": 130, "end": 150}]},
        "placed": others,
        "vehicles": 1 + len(others),
        "time_limit": 20,
        **fields,
    }


def measured(scenario, driver=None, seed=0, others=()):
    """The episode's result. `others` are the behaviors of the vehicles 1, 2 and so on."""
    scenario = lw.make_scenario(scenario)
    world = scenario.world(seed)
    meter = core.Meter(world.native, Rss().native)
    for id, behavior in [(world.ego_id, driver or Steady()), *enumerate(others, 1)]:
        world.set_behavior(id, behavior)
    while world.outcome is None:
        world.step_measured(scenario.dt, meter)
    return EpisodeResult.measured(world.outcome, meter)
