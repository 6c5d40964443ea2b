"""Prints digests of many episodes, which every build of the core has to give alike."""

import hashlib
import itertools

import gymnasium as gym
from scenes import ACTION_SETS, ALL_SCENARIOS, OBSERVERS

import lanewise as lw

policy = lw.load_policy("pretrained")
for scenario in ALL_SCENARIOS:
    digest = hashlib.sha256()
    for observer, actions in zip(OBSERVERS, itertools.cycle(ACTION_SETS)):
        options = {"scenario": scenario, "observer": observer, "actions": actions}
        envs = gym.make_vec("lanewise/Driving-v0", num_envs=16, **options)
        features, _ = envs.reset(seed=0)
        envs.action_space.seed(0)
        for _ in range(200):
            chosen = policy(features) if observer == "frenet" else envs.action_space.sample()
            features, rewards, *_ = envs.step(chosen)
            digest.update(features.tobytes() + rewards.tobytes())
    print(scenario, digest.hexdigest())
