"""Whatever is done to an environment works, or raises an error that says what to do."""

import copy
import gc
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
from scenes import ACTION_SETS, OBSERVERS, Steady, all_states

import lanewise as lw

MERGING = "lanewise/Merging-v0"
NOISY = {"observation_noise": 0.3, "action_noise": 0.1, "action_delay": 1}


class Fragile(lw.Observer):
    feature_names = ("time",)
    bounds = (0, 100)
    is_broken = False

    def observe(self, world):
        if self.is_broken:
            raise ZeroDivisionError
        return [world.time]


@pytest.mark.parametrize(
    "options",
    [{"threads": 2}, NOISY, {"observer": Fragile(), "reward": {"own": lambda a, _, b: b.time}}],
    ids=["threads", "noise", "python"],
)
def test_a_deep_copy_of_a_vector_environment_goes_on_alike_and_apart(options):
    envs = gym.make_vec(MERGING, num_envs=40, **options)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(7, size=(30, 40))
    envs.step(actions[0])
    twin = copy.deepcopy(envs)
    first = [envs.step(each)[:4] for each in actions]
    envs.close()
    np.testing.assert_equal([twin.step(each)[:4] for each in actions], first)


def test_an_environment_is_pickled_before_its_first_reset_and_refused_after():
    env = gym.make(MERGING, observer="lidar")
    twin = pickle.loads(pickle.dumps(env))
    assert np.array_equal(env.reset(seed=1)[0], twin.reset(seed=1)[0])
    running = [env, env.unwrapped.world, gym.make_vec(MERGING), lw.make_parallel_env("merging")]
    for each in running:
        with pytest.raises(TypeError, match=r"cannot be pickled\. Use copy\.deepcopy"):
            pickle.dumps(each)


@pytest.mark.parametrize("call", [lambda envs: envs.step([0] * 4), lambda envs: envs.reset()])
def test_a_call_that_raised_midway_asks_for_a_reset(call):
    observer = Fragile()
    envs = gym.make_vec(MERGING, num_envs=4, observer=observer)
    envs.reset(seed=0)
    observer.is_broken = True
    with pytest.raises(ZeroDivisionError):
        call(envs)
    observer.is_broken = False
    with pytest.raises(gym.error.ResetNeeded, match="did not finish"):
        envs.step([0] * 4)
    envs.reset(seed=0)
    assert envs.step([0] * 4)[0] == pytest.approx(0.2)


def test_a_behavior_that_raises_leaves_the_single_environment_as_it_was():
    env = gym.make(MERGING)
    env.reset(seed=0)
    world = env.unwrapped.world
    before = all_states(world)
    world.set_behavior(
        world.vehicle_ids[-1], lw.LearnedBehavior(lambda _: 1 / 0, "frenet", "macro")
    )
    with pytest.raises(ZeroDivisionError):
        env.step(0)
    assert np.array_equal(all_states(world), before)


def test_views_and_results_outlive_their_environment():
    env, envs = gym.make("lanewise/Highway-v0"), gym.make_vec(MERGING, num_envs=64, threads=2)
    env.reset(seed=0)
    views = [env.unwrapped.world.observe(id) for id in env.unwrapped.world.vehicle_ids]
    features, _ = envs.reset(seed=0)
    kept = features.copy(), [view.other_states for view in views]
    for _ in range(5):
        env.step(0)
        envs.step([2] * 64)
    env.close()
    envs.close()
    del env, envs
    gc.collect()
    np.testing.assert_equal((features, [view.other_states for view in views]), kept)
    assert lw.load_behavior("mobil").Plan(0.2, views[-1])[0, 0] == 0


def test_two_threads_on_one_world_take_turns():
    world = lw.make_scenario("highway").world()

    def drive():
        for _ in range(200):
            world.step(0.1)

    threads = [threading.Thread(target=drive) for _ in range(2)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert world.time == pytest.approx(40)


@pytest.mark.parametrize(
    "options",
    [NOISY, *({"observer": each} for each in OBSERVERS), *({"actions": a} for a in ACTION_SETS)],
    ids=str,
)
def test_the_cores_step_and_the_one_through_python_agree(options):
    """A reward term in Python sends the single environment the long way round."""
    quick = gym.make(MERGING, **options)
    slow = gym.make(MERGING, reward={"nothing": lambda *_: 0}, **options)
    quick.action_space.seed(0)
    np.testing.assert_equal(quick.reset(seed=0), slow.reset(seed=0))
    for _ in range(60):
        action = quick.action_space.sample()
        first, second = quick.step(action), slow.step(action)
        del second[4]["reward_terms"]["nothing"]
        np.testing.assert_equal(first, second)
        if "outcome" in first[4]:
            np.testing.assert_equal(quick.reset(), slow.reset())


def test_a_wrapper_of_a_built_in_driver_is_not_taken_for_that_driver():
    class Wrapper(Steady):
        def __getattr__(self, name):
            return getattr(lw.load_behavior("idm"), name)

    world = lw.make_scenario("highway").world()
    speed = world.state(0)[4]
    world.set_behavior(0, Wrapper(-3.0))
    world.step(1.0)
    assert world.state(0)[4] == pytest.approx(speed - 3)


def test_a_world_is_copied_with_the_views_that_a_planner_remembers():
    class Remembering(Steady):
        def Plan(self, dt, world):
            world.memory.setdefault("views", []).append(world)
            return super().Plan(dt, world)

    world = lw.make_scenario("merging").world()
    world.set_behavior(0, Remembering())
    world.step(0.2)
    twin = world.copy()
    twin.step(0.2)
    assert [view.time for view in twin.observe(0).memory["views"]] == [0, 0.2]
    assert len(world.observe(0).memory["views"]) == 1
