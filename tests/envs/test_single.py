import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scenes import ACTION_SETS, BRAKE, KEEP, OBSERVERS, SCENARIOS, Steady, all_states, env_id

import lanewise as lw


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("actions", ACTION_SETS)
@pytest.mark.parametrize("observer", OBSERVERS)
def test_gymnasiums_checker_passes_without_a_warning(scenario, actions, observer):
    check_env(gym.make(env_id(scenario), actions=actions, observer=observer).unwrapped)


def test_a_seed_starts_the_scenarios_world_and_unseeded_episodes_keep_clear_of_typed_seeds():
    env = gym.make("lanewise/Highway-v0", lanes=3)
    env.reset(seed=11)
    expected = lw.make_scenario("highway", lanes=3).world(11)
    assert np.array_equal(all_states(env.unwrapped.world), all_states(expected))
    seeds = set()
    for _ in range(50):
        env.reset()
        seeds.add(env.unwrapped.world.native.seed)
    assert len(seeds) == 50
    assert min(seeds) >= 2**63


@pytest.mark.parametrize(
    ("action", "outcomes"), [(BRAKE, {"timeout"}), (KEEP, {"collision", "offroad"})]
)
def test_an_episode_ends_with_one_named_outcome(action, outcomes):
    env = gym.make("lanewise/Merging-v0")
    env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(action)
        assert ("outcome" in info) == (terminated or truncated)
    assert info["outcome"] in outcomes
    assert (truncated, terminated, info["is_success"]) == (action == BRAKE, action != BRAKE, False)
    with pytest.warns(UserWarning, match="after the episode's end"):
        assert env.step(action)[1] == 0


def test_behaviors_on_other_vehicles_drive_them():
    env = gym.make("lanewise/Merging-v0")
    env.reset(seed=0)
    world = env.unwrapped.world
    world.set_behavior(1, Steady(-2))
    speed = world.state(1)[4]
    env.step(KEEP)
    assert world.state(1)[4] == pytest.approx(speed - 0.4)


@pytest.mark.parametrize(
    ("actions", "action", "message"),
    [
        ("macro", 7, "7 is not a whole number from 0 to 6"),
        ("macro", -1, "-1 is not"),
        ("macro", 1.5, "1.5 is not"),
        ("macro", np.nan, "nan is not"),
        ("macro", [1, 2], r"shape \(\), not \(2,\)"),
        ("macro", "left", "must hold numbers"),
        ("macro", None, "must hold numbers"),
        ("primitives", 25, "from 0 to 24"),
        ("continuous", [0, np.nan], "nan is not finite"),
        ("continuous", [np.inf, 0], "inf is not finite"),
        ("continuous", [0, 0, 0], r"shape \(2,\), not \(3,\)"),
    ],
)
def test_a_bad_action_changes_nothing(actions, action, message):
    env, twin = (gym.make("lanewise/Merging-v0", actions=actions).unwrapped for _ in range(2))
    env.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step(action)
    good = env.action_space.sample()
    assert np.array_equal(env.step(good)[0], twin.step(good)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"action": "macro"}, "did you mean 'actions'"),
        ({"actions": "makro"}, "did you mean 'macro'"),
        ({"observer": "lidr"}, "did you mean 'lidar'"),
        ({"observer": {"name": "lidar", "ray": 8}}, "did you mean 'rays'"),
        ({"time_limt": 3}, "did you mean 'time_limit'"),
    ],
)
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_option_names_the_nearest(make, options, message):
    with pytest.raises(ValueError, match=message):
        make("lanewise/Merging-v0", **options)


@pytest.mark.parametrize("observer", OBSERVERS)
def test_a_copy_made_after_rendering_goes_on_identically(observer):
    env = gym.make("lanewise/Merging-v0", observer=observer, render_mode="rgb_array")
    env.reset(seed=0)
    env.step(5)
    env.render()
    before, twin = all_states(env.unwrapped.world), copy.deepcopy(env)
    ahead = [twin.step(BRAKE)[0] for _ in range(3)]
    assert np.array_equal(all_states(env.unwrapped.world), before)
    assert np.array_equal([env.step(BRAKE)[0] for _ in range(3)], ahead)
