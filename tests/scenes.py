"""Small roads, hand-placed worlds and scripted drivers that many tests share."""

import gymnasium as gym
import numpy as np

import lanewise as lw
from lanewise.behaviors import actions
from lanewise.observers import builtin as observers

OBSERVERS = [name for name in observers.OBSERVERS if name not in ("grid", "dict")]  # the flat ones
ACTION_SETS = [name for name, kind in actions.ACTION_SETS.items() if kind.is_native]
SCENARIOS = ["merging", "highway"]
ALL_SCENARIOS = [*SCENARIOS, "onramp", "intersection", "single_lane", "roundabout", "exit"]
KEEP, BRAKE, LEFT, RIGHT = 0, 4, 5, 6


def lane(id, center, width=3.5, speed_limit=30.0, **links):
    return lw.Lane.from_center(id, center, width, speed_limit=speed_limit, **links)


def straight_road(lanes=1, length=1000.0, origin=(0.0, 0.0), heading=0.0):
    """Lane k runs 3.5 k metres to the left of lane 0."""
    turn = np.array([[np.cos(heading), np.sin(heading)], [-np.sin(heading), np.cos(heading)]])
    return lw.Map(
        lane(
            str(k),
            np.array([(0, 3.5 * k), (length, 3.5 * k)]) @ turn + origin,
            left=str(k + 1) if k + 1 < lanes else None,
            right=str(k - 1) if k else None,
        )
        for k in range(lanes)
    )


def arc(radius, start, end, center=(0.0, 0.0)):
    angles = np.linspace(start, end, 2 + int(abs(end - start) * radius * 8))
    return center + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def ring_road(radius=60.0, parts=4):
    """Two lanes, counter-clockwise, each cut into `parts`. `outer0` starts at (radius, 0)."""
    lanes = []
    for k in range(parts):
        angles = 2 * np.pi * k / parts, 2 * np.pi * (k + 1) / parts
        after = (k + 1) % parts
        lanes += [
            lane(f"outer{k}", arc(radius, *angles), successors=[f"outer{after}"], left=f"inner{k}"),
            lane(
                f"inner{k}",
                arc(radius - 3.5, *angles),
                successors=[f"inner{after}"],
                right=f"outer{k}",
            ),
        ]
    return lw.Map(lanes)


def on_ring(radius, angle, speed):
    return radius * np.cos(angle), radius * np.sin(angle), angle + np.pi / 2, speed


def seen(road, *vehicles, **options):
    """The view of the first of some vehicles, each (x, y, heading, speed)."""
    return lw.ObservedWorld.from_states(
        road, [(0, *each) for each in vehicles], memory={}, **options
    )


def world_of(road, *vehicles, behavior=None, **options):
    world = seen(road, *vehicles, **options).predict()
    if behavior is not None:
        for id in world.vehicle_ids:
            world.set_behavior(id, behavior)
    return world


def features(view, observer="frenet", **options):
    made = lw.make_observer(observer, **options)
    return dict(zip(made.feature_names, made.observe(view), strict=True))


def unsquash(feature, half_scale):
    return half_scale * feature / (1 - abs(feature))


class Steady(lw.BehaviorModel):
    def __init__(self, acceleration=0.0, steering=0.0):
        self.acceleration, self.steering = acceleration, steering

    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, self.acceleration, self.steering, dt)


def always(action, actions="macro", **options):
    return lw.LearnedBehavior(lambda batch: [action] * len(batch), "frenet", actions, **options)


def run(world, seconds, dt=0.2, vehicle=0):
    """The vehicle's state after each step."""
    states = []
    for _ in range(round(seconds / dt)):
        world.step(dt)
        states.append(world.state(vehicle))
    return np.array(states)


def finish(scenario, behavior, seed, dt=None):
    world = scenario.world(seed)
    world.set_behavior(world.ego_id, behavior)
    while world.outcome is None:
        world.step(dt or scenario.dt)
    return world


def all_states(world):
    return np.array([world.state(id) for id in world.vehicle_ids])


def footprints(world):
    return [world.footprint(id) for id in world.vehicle_ids]


def env_id(scenario):
    return f"lanewise/{scenario.title().replace('_', '')}-v0"


def first_episodes(name, policy, count, seed=0, /, **options):
    """Outcomes and returns of `count` seeds in the vector environment."""
    envs = gym.make_vec(env_id(name), num_envs=count, **options)
    observations, _ = envs.reset(seed=seed)
    outcomes, returns = np.full(count, "", dtype=object), np.zeros(count)
    while (running := outcomes == "").any():
        observations, rewards, _, _, info = envs.step(policy(observations))
        returns += rewards * running
        if "outcome" in info:
            ended = running & info["_outcome"]
            outcomes[ended] = info["outcome"][ended]
    return outcomes, returns
