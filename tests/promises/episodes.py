"""Driving environments and worlds through the public interface, and noting what happens."""

import random

import gymnasium as gym
import numpy as np

import lanewise as lw

from .values import values

STATE = ("t", "x", "y", "heading", "speed")


def scripted_action(space, generator, is_calm):
    """A calm driver goes straight and lasts long. The other takes any action."""
    # Python promises the sequence of random() for a seed; NumPy and Gymnasium promise nothing.
    first, second = generator.random(), generator.random()
    if isinstance(space, gym.spaces.Box):
        return np.float32([2 * first - 1, (2 * second - 1) * (0.01 if is_calm else 0.6)])
    straight = {7: (0, 1, 2, 3), 25: (7, 12, 17, 22)}  # of macro, and of primitives
    choices = straight[space.n] if is_calm else range(space.n)
    return choices[int(first * len(choices))]


def feature_values(features, names, row="env"):
    """Features of shape (steps, rows, features), in far less space than all of them would take.

    Any feature that differs at any step moves two sums: that of its step and that of its feature.
    The middle and the last step are kept whole.
    """
    features, names = np.array(features), [f"feature {name}" for name in names]
    kept = [len(features) // 2, len(features) - 1]
    # Unequal weights, so that two features cannot trade places unnoticed.
    weighted = features * np.linspace(1, 2, len(names))
    return {
        "feature names": values(names, "feature"),
        "sum of each step's features": values(np.float32(weighted.sum(2)), "step", row),
        "sum of each feature": values(np.float32(features.sum((0, 1), dtype=float)), names),
        "features": values(features[kept, :2], [f"step {step}" for step in kept], row, names),
    }


class Transitions:
    """What an environment returns. Step 0 is the reset, and a row is an environment or a car."""

    def __init__(self, observer, row):
        self.names, self.row = lw.make_observer(observer).feature_names, row
        self.features, self.steps = [], []

    def add(self, features, infos, rewards=0.0, terminated=False, truncated=False):
        """`infos` has one flat or nested dict for each row."""
        self.features.append(np.array(features))
        ends = {"reward": rewards, "terminated": terminated, "truncated": truncated}
        ends = {key: np.broadcast_to(each, len(infos)) for key, each in ends.items()}
        self.steps.append(
            [
                {key: each[row] for key, each in ends.items()} | dict(_flattened(info))
                for row, info in enumerate(infos)
            ]
        )

    def values(self):
        found = feature_values(self.features, self.names, self.row)
        examples = {key: each for step in self.steps for row in step for key, each in row.items()}
        for key, example in examples.items():
            blank = np.zeros_like(example)
            array = np.array([[row.get(key, blank) for row in step] for step in self.steps])
            found[key] = values(array, *("step", self.row, "entry")[: array.ndim])
        return found


def _flattened(info, prefix=""):
    for key, each in info.items():
        if isinstance(each, dict):
            yield from _flattened(each, f"{prefix}{key}.")
        else:
            yield prefix + key, each.value if isinstance(each, lw.Outcome) else each


def _info_of(infos, row):
    """One environment's part of Gymnasium's batched info."""
    return {
        key: _info_of(each, row) if isinstance(each, dict) else each[row]
        for key, each in infos.items()
        if not key.startswith("_") and infos[f"_{key}"][row]
    }


def vector_episodes(scenario, *, steps=45, num_envs=2, agent=None, observer="frenet", **options):
    """Scripted actions, or an agent's, in the vector environment."""
    policy = agent and lw.load_behavior(agent).policy
    observer = lw.load_behavior(agent).observer if agent else observer
    envs = gym.make_vec(
        "lanewise/Driving-v0", num_envs, scenario=scenario, observer=observer, **options
    )
    log, generator, rows = Transitions(observer, "env"), random.Random(0), range(num_envs)
    features, infos = envs.reset(seed=3)
    log.add(features, [_info_of(infos, row) for row in rows])
    for _ in range(steps):
        actions = [scripted_action(envs.single_action_space, generator, row == 0) for row in rows]
        features, *ends, infos = envs.step(policy(features) if policy else np.array(actions))
        log.add(features, [_info_of(infos, row) for row in rows], *ends)
    envs.close()
    return log.values()


def single_episodes(scenario, *, steps=60, observer="frenet", others=None, **options):
    """Scripted actions in the single environment, which is reset without a seed after each end."""
    env = gym.make("lanewise/Driving-v0", scenario=scenario, observer=observer, **options)
    log, generator, episodes, has_ended = Transitions(observer, "env"), random.Random(1), 0, True
    for _ in range(steps):
        if has_ended:
            features, info = env.reset(seed=None if episodes else 5)
            log.add([features], [info])
            _set_others(env.unwrapped.world, others)
            episodes += 1
        action = scripted_action(env.action_space, generator, episodes % 2 == 1)
        features, reward, terminated, truncated, info = env.step(action)
        log.add([features], [info], reward, terminated, truncated)
        has_ended = terminated or truncated
    env.close()
    return log.values()


def self_play_episode(scenario, *, agent=None):
    """One whole episode in PettingZoo. The row of a car that is not playing is zero."""
    env, policy = lw.make_parallel_env(scenario), agent and lw.load_behavior(agent).policy
    log, generator = Transitions("frenet", "car"), random.Random(2)
    features, infos = env.reset(seed=4)
    cars, blank = list(env.agents), np.zeros_like(features["car_0"])

    def in_rows(by_car, absent):
        return [by_car.get(car, absent) for car in cars]

    def action_of(car):
        if policy:
            return policy(features[car][None])[0]
        return scripted_action(env.action_space(car), generator, cars.index(car) % 3 != 1)

    log.add(in_rows(features, blank), in_rows(infos, {}))
    while env.agents:
        features, *ends, infos = env.step({car: action_of(car) for car in env.agents})
        ends = map(in_rows, ends, (0.0, False, False))
        log.add(in_rows(features, blank), in_rows(infos, {}), *ends)
    found = log.values() | {
        "cars": values(cars, "car"),
        "seats": values(env.possible_agents, "seat"),
    }
    # With dozens of cars, each value of each step would take up most of the file.
    for name, (array, axes) in list(found.items()):
        if axes == ("step", "car") and array.dtype.kind == "f":
            del found[name]
            found[f"{name}, summed over cars"] = values(np.float32(array.sum(1, float)), "step")
            found[f"{name}, summed over steps"] = values(np.float32(array.sum(0, float)), "car")
    return found


class Follower(lw.BehaviorModel):
    """A planner in Python, which steers for the goal's lane and keeps a count in its memory."""

    def Plan(self, dt, world):
        world.memory["calls"] = calls = world.memory.get("calls", 0) + 1
        leader, speed = world.leader(), world.ego_state[4]
        room = min(leader.gap if leader else 100, world.distance_to_lane_end())
        acceleration = -4.0 if room < speed + 2 else 0.3 * (world.speed_limit - speed)
        side = np.sign(world.lane_changes_to_goal) if calls > 5 else 0
        sideways = 1.5 * (3.5 * side - world.lane_offset) - 2.5 * speed * world.heading_error
        steering = np.clip(2.7 * sideways / max(speed, 3) ** 2, -0.3, 0.3)
        return lw.single_track(world.ego_state, min(acceleration, 3), steering, dt)


def behavior_named(name):
    return Follower() if name == "python" else lw.load_behavior(name)


def _set_others(world, name):
    """Give one behavior object to every second vehicle other than the ego."""
    if name:
        behavior = behavior_named(name)
        for vehicle in [each for each in world.vehicle_ids if each != world.ego_id][::2]:
            world.set_behavior(vehicle, behavior)


def world_episode(scenario, behavior, *, others=None, steps=250, dt=0.2, seed=1, **fields):
    """A `World`, up to its outcome or for so many steps."""
    world = lw.make_scenario(scenario, **fields).world(seed=seed)
    world.set_behavior(world.ego_id, behavior_named(behavior))
    _set_others(world, others)
    ego, traffic, counts = [], [], []
    while world.outcome is None and len(ego) < steps:
        world.step(dt)
        states = np.array([world.state(each) for each in world.vehicle_ids])
        ego.append(world.state(world.ego_id))
        traffic.append(states[:, 1:].mean(0))
        counts.append(len(states))
    ids = [f"vehicle {each}" for each in world.vehicle_ids]
    return {
        "outcome": values(world.outcome.value if world.outcome else ""),
        "ego": values(np.float32(ego), "step", STATE),
        "vehicles": values(counts, "step"),
        "mean of all vehicles": values(np.float32(traffic[::5]), "fifth step", STATE[1:]),
        "last ids": values([world.ego_id, *world.vehicle_ids], "entry"),
        "last states": values(np.float32(states), ids, STATE),
        "collisions": values(np.array(world.collisions, int).reshape(-1, 2), "pair", "entry"),
    }
