"""Ctrl-C stops the core's long calls. Each of these would otherwise take far longer."""

import contextlib
import signal

import gymnasium as gym
import numpy as np
import pytest
from scenes import all_states

import lanewise as lw
from lanewise.common.native import core
from lanewise.envs.spec import EnvSpec

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")


@contextlib.contextmanager
def interrupted():
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)  # of this process's own time
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_a_world_stops_after_a_whole_substep():
    scenario = lw.make_scenario("highway", vehicles=400)
    world, twin = scenario.world(), scenario.world()
    with interrupted():
        world.step(3600)
    assert 0 < world.time < 3600
    twin.step(world.time)
    assert np.array_equal(all_states(world), all_states(twin))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_stops_and_asks_for_a_reset(threads):
    fields = {"dt": 10, "substeps": 100, "vehicles": 200, "time_limit": 100}
    envs = gym.make_vec("lanewise/Highway-v0", num_envs=2000, threads=threads, **fields)
    first, _ = envs.reset(seed=0)
    with interrupted():
        envs.step(np.zeros(2000, int))
    assert min(envs._batch.world(index).time for index in (0, 1999)) == 0
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(np.zeros(2000, int))
    assert np.array_equal(envs.reset(seed=0)[0], first)


def test_a_search_stops():
    view, found = lw.make_scenario("highway").world().observe(0), []
    options = {"time_headway": 1, "horizon": 20, "iterations": 100_000}
    search = map(core.plan, *zip(("mcts", view.native, None, 0.2, options)))
    with interrupted():
        found.extend(search)  # with no Python between the call's end and the list
    assert found == []


def test_filling_a_batch_stops():
    spec, size, filled = EnvSpec.of("merging", "continuous", "nearest", None, {}), 50_000, []
    batch = core.Batch(spec.native, size, core.AtEnd.RESTART)
    scene, reward = spec.scenarios[0].native, spec.reward.native
    filling = map(batch.set_scene, *zip((range(size), scene, reward)))
    with interrupted():
        filled.extend(filling)
    assert filled == []
