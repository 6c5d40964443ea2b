import os
import sys
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from scenes import ALL_SCENARIOS, KEEP, env_id

import lanewise as lw

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or forks")


class Speedometer(lw.Observer):
    feature_names = ("speed", "time", "target")
    bounds = (-50, 50)

    def observe(self, world):
        return [world.ego_state[4], world.time, world.target_side]


def gained(before, action, after):
    return after.ego_state[4] - before.ego_state[4]


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or theirs.dtype == object:
        for mine, other in zip(ours, theirs, strict=True):
            if isinstance(other, dict | np.ndarray):
                assert_same(mine, other)
            else:
                assert mine == other
    else:
        assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"actions": "continuous", "observer": "lidar"},
        {"observer": Speedometer(), "reward": {"gained": gained}},
    ],
    ids=["default", "continuous", "python"],
)
def test_it_matches_gymnasiums_own_vector_environment(mode, options):
    options = options | {"time_limit": 2.0}  # so that some episodes are truncated
    ours = gym.make_vec("lanewise/Merging-v0", 5, autoreset_mode=mode, **options)
    theirs = gym.make_vec("lanewise/Merging-v0", 5, "sync", {"autoreset_mode": mode}, **options)
    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    ours.action_space.seed(0)
    ends = np.zeros(2)
    for _ in range(120):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        ends += result[2].sum(), result[3].sum()
        if mode == AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*(each.reset(options={"reset_mask": ended}) for each in (ours, theirs)))
    assert ends.min() > 0
    assert_same(*(each.reset(seed=[9, None, 7, None, 5]) for each in (ours, theirs)))


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_results_depend_on_neither_threads_nor_batch_size_nor_history(scenario):
    actions = np.random.default_rng(0).integers(7, size=(150, 200))

    def record(size, threads, first=0, history=0):
        envs = gym.make_vec(env_id(scenario), size, threads=threads)
        envs.reset(seed=999)
        for row in actions[:history]:
            envs.step(row[:size])
        envs.reset(seed=first)
        steps = [envs.step(row[first : first + size]) for row in actions]
        return np.array([np.column_stack(step[:4]) for step in steps])

    whole = record(200, 1)
    assert np.array_equal(record(200, 2), whole)
    assert np.array_equal(record(200, 5, history=30), whole)
    assert np.array_equal(record(1, 1, first=77), whole[:, 77:78])


def test_results_own_their_memory():
    envs = gym.make_vec("lanewise/Merging-v0", 4)
    envs.reset(seed=0)
    first = envs.step([KEEP] * 4)
    kept = [each.copy() for each in first[:4]]
    envs.step([KEEP] * 4)
    assert all(map(np.array_equal, first[:4], kept))


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([5, 5, 9], "9 for environment 2"),
        ([5, np.nan, 5], "nan for environment 1"),
        ([5, 5], r"shape \(3,\), not \(2,\)"),
        ([[5], [5], [5]], r"shape \(3,\), not \(3, 1\)"),
    ],
)
def test_one_bad_action_leaves_every_world_as_it_was(actions, message):
    envs, twin = (gym.make_vec("lanewise/Merging-v0", 3) for _ in range(2))
    envs.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        envs.step(actions)
    assert_same(envs.step([KEEP] * 3), twin.step([KEEP] * 3))


def test_misuse_is_explained():
    for options in ({"num_envs": 0}, {"num_envs": 10**9}, {"threads": 0}, {"autoreset_mode": "x"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            gym.make_vec("lanewise/Merging-v0", **options)
    envs = gym.make_vec("lanewise/Merging-v0", 2)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([KEEP] * 2)
    with pytest.raises(ValueError, match="3 seeds were given for 2"):
        envs.reset(seed=[1, 2, 3])
    envs.close()
    with pytest.raises(gym.error.ClosedEnvironmentError):
        envs.reset()


def test_other_threads_run_during_a_step_but_cannot_enter_it():
    envs = gym.make_vec("lanewise/Highway-v0", 2048, dt=10, substeps=100, render_mode="rgb_array")
    envs.reset(seed=0)
    stepping, refusals = threading.Thread(target=envs.step, args=([4] * 2048,)), []
    stepping.start()
    while stepping.is_alive() and not refusals:
        try:
            envs.unwrapped._batch.world(0)
        except RuntimeError as error:  # reached only if the step has released the GIL
            refusals.append(str(error))
    stepping.join()
    assert refusals == ["the environment is in use by another thread"]


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_step_and_close():
    envs = gym.make_vec("lanewise/Merging-v0", 64, threads=2)
    envs.reset(seed=0)
    if (child := os.fork()) == 0:
        try:
            envs.step([KEEP] * 64)
            envs.close()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@linux_only
def test_memory_stays_flat_and_stepping_opens_nothing():
    def churn(resets, constructions):
        for _ in range(resets):
            env.reset()
            env.step(KEEP)
        for _ in range(constructions):
            envs = gym.make_vec("lanewise/Highway-v0", 8, threads=2)
            envs.reset()
            envs.step([KEEP] * 8)
            envs.close()
        process = Path("/proc/self")
        pages = int((process / "statm").read_text().split()[1])
        children = (process / f"task/{os.getpid()}/children").read_text()
        return pages * os.sysconf("SC_PAGE_SIZE"), len(list((process / "fd").iterdir())), children

    env = gym.make("lanewise/Highway-v0")
    memory, *handles = churn(500, 100)
    memory_after, *handles_after = churn(10_000, 1000)
    assert memory_after - memory < 4e6
    assert handles_after == handles
