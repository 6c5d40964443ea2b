"""Random actions for a long time: 100 million steps with --thorough, and else 2 million."""

import itertools
import mmap
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scenes import ACTION_SETS, ALL_SCENARIOS, OBSERVERS

import lanewise as lw

WORLDS = 64 * len(ALL_SCENARIOS)
HOLD = 0.8  # the chance that an action is kept, so that episodes get further than by jitter


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("observer", "actions"), [*itertools.product(OBSERVERS, ACTION_SETS)])
def test_features_stay_in_their_space_and_memory_flat(observer, actions, is_thorough):
    options = {"scenario": ALL_SCENARIOS, "observer": observer, "actions": actions}
    envs = gym.make_vec("lanewise/Driving-v0", num_envs=WORLDS, threads=2, **options)
    steps = 1 + (10**8 if is_thorough else 2 * 10**6) // (WORLDS * 12)
    random, (low, high) = np.random.default_rng(0), lw.make_observer(observer).bounds
    envs.reset(seed=0)
    envs.action_space.seed(0)
    chosen, episodes = envs.action_space.sample(), 0
    for step in range(steps):
        changes = random.random(WORLDS) > HOLD
        chosen[changes] = envs.action_space.sample()[changes]
        features, rewards, terminated, truncated, _ = envs.step(chosen)
        assert low <= features.min() <= features.max() <= high  # and so no NaN
        assert np.isfinite(rewards).all()
        episodes += np.count_nonzero(terminated | truncated)
        if step == 100:
            memory = resident_bytes()
    assert episodes > WORLDS
    assert resident_bytes() - memory < 4e6
