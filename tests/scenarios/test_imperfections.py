"""Observation noise, action noise and action delay."""

import gymnasium as gym
import numpy as np
import pytest
from scenes import BRAKE, KEEP, LEFT, Steady, all_states, run

import lanewise as lw

EMPTY = {"vehicles": 1, "speed": (20, 20)}


def speeds_under(actions, **fields):
    env = gym.make("lanewise/Highway-v0", **EMPTY, **fields)
    env.reset(seed=0)
    speeds = [20.0]
    for action in actions:
        env.step(action)
        speeds.append(env.unwrapped.world.state(0)[4])
    return np.array(speeds)


def test_observation_noise_has_its_deviation_and_changes_nothing_else():
    noisy, clean = (
        lw.make_scenario("highway", observation_noise=each).world(0) for each in (0.5, 0)
    )
    errors = []
    for _ in range(50):
        view = noisy.observe(0)
        errors.append(view.other_states - clean.observe(0).other_states)
        np.testing.assert_array_equal(view.ego_state, noisy.state(0))
        np.testing.assert_array_equal(view.other_states, noisy.observe(0).other_states)
        for world in (noisy, clean):
            world.set_behavior(0, Steady())
            world.step(0.02)
    np.testing.assert_allclose(np.concatenate(errors).std(axis=0), [0, 0.5, 0.5, 0, 0.5], atol=0.03)
    np.testing.assert_array_equal(all_states(noisy), all_states(clean))
    np.testing.assert_array_equal(noisy.observe(1).other_states, clean.observe(1).other_states)


def test_rewards_come_from_the_true_world():
    envs = [gym.make("lanewise/Merging-v0", observation_noise=each) for each in (1.0, 0)]
    first = [env.reset(seed=0)[0] for env in envs]
    assert not np.array_equal(*first)
    for _ in range(8):
        assert envs[0].step(KEEP)[1] == envs[1].step(KEEP)[1]


@pytest.mark.parametrize("delay", [1, 3, 10])
def test_an_action_takes_effect_so_many_steps_late(delay):
    actions = [BRAKE, 2, 1] + [KEEP] * 11
    late, prompt = speeds_under(actions, action_delay=delay), speeds_under(actions)
    np.testing.assert_array_equal(late, [20] * delay + list(prompt[:-delay]))


def test_a_delayed_lane_change_moves_one_lane_and_shows_at_once():
    env = gym.make("lanewise/Highway-v0", **EMPTY, action_delay=5)
    seed = next(k for k in range(9) if env.unwrapped.scenario.world(k).observe(0).lane(1))
    env.reset(seed=seed)
    world = env.unwrapped.world
    lane = int(world.observe(0).lane().id)
    env.step(LEFT)
    assert world.observe(0).target_side == 1
    for step in range(35):
        assert step > 4 or abs(world.observe(0).lane_offset) < 0.02
        env.step(KEEP)
    assert (int(world.observe(0).lane().id), world.observe(0).target_side) == (lane + 1, 0)


def test_action_noise_has_its_deviation():
    accelerations = np.diff(speeds_under([KEEP] * 190, action_noise=0.1)) / 0.2
    assert accelerations.std() == pytest.approx(0.1 * 4, rel=0.15)


def test_a_python_planner_is_delayed_too():
    world = lw.make_scenario("highway", **EMPTY, action_delay=2).world(0)
    world.set_behavior(0, Steady(-5))
    np.testing.assert_allclose(run(world, 0.8)[:, 4], [20, 20, 19, 18], atol=1e-4)


def test_a_rule_based_driver_is_not_spared():
    def speeds(**fields):
        world = lw.make_scenario("highway", **fields).world(0)
        world.set_behavior(0, lw.load_behavior("idm"))
        return run(world, 10)[:, 4]

    for field in ("observation_noise", "action_noise", "action_delay"):
        assert 0.01 < np.abs(speeds(**{field: 1}) - speeds()).max() < 8


def test_a_rule_based_driver_that_obeys_through_controls_changes_lanes_in_one_go():
    """A plan that crosses the line counts its target lane from the other side."""
    for seed in range(5):
        paths = []
        for noise in (0, 1e-6):
            world = lw.make_scenario("merging", spacing=(60, 70), action_noise=noise).world(seed)
            world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
            paths.append(run(world, 7)[:, 2])
        assert np.ptp(paths[0]) > 3
        np.testing.assert_allclose(*paths, atol=0.2)


def test_an_agent_drives_alike_in_the_batch_and_through_plan(agent):
    scenario = lw.make_scenario("merging", observation_noise=0.2, action_noise=0.1, action_delay=1)
    envs = gym.make_vec("lanewise/Driving-v0", num_envs=10, scenario=scenario)
    observations, _ = envs.reset(seed=0)
    worlds = [scenario.world(seed) for seed in range(10)]
    for world in worlds:
        world.set_behavior(0, agent)
    for _ in range(6):
        observations, *_ = envs.step(agent.policy(observations))
        for world, features in zip(worlds, observations, strict=True):
            world.step(0.2)
            np.testing.assert_array_equal(agent.observer.observe(world.observe(0)), features)
