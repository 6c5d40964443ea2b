"""Observations and actions that are no flat arrays, in every kind of environment."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector.utils import iterate
from own_parts import SMALL_GRID, Bars, TargetSpeeds
from scenes import finish

import lanewise as lw
from lanewise.behaviors.action_space import ActionSpace

Box, Discrete = gym.spaces.Box, gym.spaces.Discrete
TASKS = {
    "grid": {"observer": SMALL_GRID},
    "several": {"observer": [SMALL_GRID, "frenet"], "actions": "mixed"},
    "all discrete": {"actions": {"name": "mixed", "accelerations": [-3, 0, 2]}},
    "own": {"observer": {"bars": Bars(), "rays": "lidar"}, "actions": TargetSpeeds()},
}
tasks = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


@tasks
def test_gymnasiums_checks_pass(task):
    check_env(gym.make("lanewise/Merging-v0", **task).unwrapped, skip_render_check=True)


@tasks
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_gives_what_single_ones_do(task, mode):
    task = task | {"time_limit": 1}
    ours = gym.make_vec("lanewise/Merging-v0", 3, autoreset_mode=mode, **task)
    theirs = gym.vector.SyncVectorEnv(
        [lambda: gym.make("lanewise/Merging-v0", **task)] * 3, autoreset_mode=mode
    )
    ours.action_space.seed(0)
    np.testing.assert_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    for _ in range(13):
        actions = ours.action_space.sample()
        found, wanted = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(found[:4], wanted[:4])
        np.testing.assert_equal([*found[4].get("final_obs", ())], [*wanted[4].get("final_obs", ())])
        assert found[0] in ours.observation_space


@tasks
def test_pettingzoo_takes_them(task):
    env = lw.make_parallel_env("merging", **task)
    env.reset(seed=0)
    observations, *_ = env.step({each: env.action_space(each).sample() for each in env.agents})
    assert all(observations[each] in env.observation_space(each) for each in env.agents)


@tasks
def test_a_policy_drives_through_plan_as_in_the_environment(task):
    env = gym.make("lanewise/Merging-v0", time_limit=2, **task)
    space = gym.vector.utils.batch_space(env.action_space, 1)
    observations = gym.vector.utils.batch_space(env.observation_space, 1)
    space.seed(3)
    action = space.sample()

    def policy(batch):
        assert batch in observations
        return action

    behavior = lw.LearnedBehavior(
        policy, task.get("observer", "frenet"), task.get("actions", "macro")
    )
    world = finish(env.unwrapped.scenario, behavior, seed=1)
    env.reset(seed=1)
    while "outcome" not in env.step(next(iterate(space, action)))[4]:
        pass
    np.testing.assert_allclose(world.state(0), env.unwrapped.world.state(0), atol=1e-3)


def test_the_parts_of_a_dict_are_what_each_observer_sees():
    view = lw.make_scenario("merging").world().observe(0)
    both = lw.make_observer({"z": SMALL_GRID, "a": "frenet"})
    wanted = {
        "z": lw.make_observer(SMALL_GRID).observe(view),
        "a": lw.make_observer().observe(view),
    }
    np.testing.assert_equal(both.observe(view), wanted)
    assert lw.make_observer(both.to_dict()) == both


@pytest.mark.parametrize(("lane", "pedal", "macro"), [(0, 1, 2), (0, -1, 4), (1, 0, 5), (2, 0, 6)])
def test_mixed_actions_mean_what_those_of_macro_do(lane, pedal, macro):
    states = []
    for name, action in (("mixed", {"lane": lane, "acceleration": [pedal]}), ("macro", macro)):
        env = gym.make("lanewise/Highway-v0", actions=name).unwrapped
        env.reset(seed=1)
        for _ in range(3):
            env.step(action)
        states.append(env.world.state(0))
    np.testing.assert_equal(*states)


def test_sb3_learns_from_a_dict_and_its_model_drives():
    from stable_baselines3 import PPO

    envs = lw.make_sb3_env("merging", 2, observer=[SMALL_GRID, "frenet"], time_limit=1)
    model = PPO("MultiInputPolicy", envs, n_steps=8, batch_size=16, seed=0).learn(16)
    assert finish(lw.make_scenario("merging", time_limit=1), lw.behavior_from_sb3(model), 0).outcome


@pytest.mark.parametrize(
    "space",
    [
        gym.spaces.Dict({"b": Discrete(3, start=-1), "a": Box(2, 5, (2,)), "c": Discrete(4)}),
        gym.spaces.Tuple([Box(0, 1, (1,)), Box(-3, 0, (2,))]),
        gym.spaces.MultiDiscrete([2, 5, 3]),
    ],
)
def test_actions_come_back_from_their_rows(space):
    layout, batch = ActionSpace.of(space), gym.vector.utils.batch_space(space, 50)
    batch.seed(0)
    actions = batch.sample()
    np.testing.assert_equal(layout.structured(layout.rows(actions, (50,))), actions)
    assert ActionSpace(**layout.to_dict()) == layout


class Careless(TargetSpeeds):
    def __init__(self, result):
        self.result = result

    def command(self, action, world):
        return self.result


@pytest.mark.parametrize(
    ("actions", "action", "words"),
    [
        ("mixed", 1, "an action needs the keys"),
        ("mixed", {"lane": 3, "acceleration": [0]}, "'lane' must be a whole number from 0 to 2"),
        ("mixed", {"lane": 0, "acceleration": [np.nan]}, "'acceleration' must be finite"),
        (TargetSpeeds(), (0,), "an action needs 2 parts"),
        (Careless((1, 0)), (0, 0), "must be a lanewise.Command"),
        (Careless(lw.Command(np.nan)), (0, 0), "Careless must be finite"),
        (Careless(lw.Command(0, 1, 0.1)), (0, 0), "of 0 if it steers"),
    ],
)
def test_a_wrong_action_or_command_is_named(actions, action, words):
    env = gym.make("lanewise/Merging-v0", actions=actions).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match=words):
        env.step(action)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"own": [[0], [0]]}, "has no key 'speed'"),
        ({"own": [0, 0], "speed": np.zeros((1, 4, 4))}, r"own must have shape \(2, 1\)"),
        ({"own": [[0], [11]], "speed": np.zeros((1, 4, 4))}, "gave 11 for 'own.1.0'"),
    ],
)
def test_a_wrong_observation_is_named(result, words):
    observer = Bars()
    observer.observe = lambda world: result
    with pytest.raises(ValueError, match=words):
        gym.make("lanewise/Merging-v0", observer=observer).reset(seed=0)
