import collections

import gymnasium as gym
import numpy as np
import pytest

import lanewise as lw

pytest.importorskip("pettingzoo")


def drive(env, seed, choose):
    """Each step's results."""
    observations, _ = env.reset(seed=seed)
    while env.agents:
        results = env.step({agent: choose(observations[agent]) for agent in env.agents})
        observations = results[0]
        yield results


# The first remarks on an episode with fewer cars than the most; the second is about its own games.
@pytest.mark.filterwarnings("ignore:No agents present but not all possible_agents")
@pytest.mark.filterwarnings("ignore:The old environment creation API")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("merging", {}),
        ("merging", {"actions": "continuous", "observer": "lidar"}),
        ("highway", {"vehicles": 12, "actions": "primitives"}),
        ("intersection", {"observer": "graph"}),
        ("roundabout", {}),
    ],
)
def test_pettingzoos_own_tests_pass(name, options):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    parallel_api_test(lw.make_parallel_env(name, **options), num_cycles=300)
    parallel_seed_test(lambda: lw.make_parallel_env(name, **options))


def test_the_cars_see_and_move_as_in_a_world_whose_cars_all_plan(agent):
    env, world = lw.make_parallel_env("merging"), lw.make_scenario("merging").world(3)
    observations, infos = env.reset(seed=3)
    ids = {name: info["vehicle_id"] for name, info in infos.items()}
    assert sorted(ids.values()) == world.vehicle_ids
    assert ids["car_0"] == world.ego_id
    for id in ids.values():
        world.set_behavior(id, agent)
    while len(env.agents) == len(ids):
        actions = {name: agent.policy(observations[name][None])[0] for name in ids}
        observations, *_ = env.step(actions)
        world.step(0.2)
        for name, id in ids.items():  # the ego's speed, offset and heading
            expected = agent.observer.observe(world.observe(id))
            np.testing.assert_allclose(observations[name][:5], expected[:5], atol=1e-3)
    assert world.time > 1


def test_the_egos_rewards_are_those_of_the_gymnasium_environment(agent_path):
    traffic = {"learned_traffic": agent_path}
    env = lw.make_parallel_env("merging", **traffic)
    single = gym.make("lanewise/Merging-v0", **traffic)
    single.reset(seed=1)
    for step in drive(env, 1, lambda _: 1):
        observation, reward, terminated, truncated, info = single.step(1)
        assert list(step[0]) == ["car_0"]
        assert np.array_equal(step[0]["car_0"], observation)
        assert [each["car_0"] for each in step[1:4]] == [
            pytest.approx(reward),
            terminated,
            truncated,
        ]
    assert step[4]["car_0"]["outcome"] == info["outcome"]


def test_each_outcome_is_the_cars_own():
    env, counts = lw.make_parallel_env("merging", time_limit=7), collections.Counter()
    finish = lw.make_scenario("merging").goal.polygon.bounds[0]
    for seed in range(6):
        for _, rewards, terminated, truncated, infos in drive(env, seed, lambda _: 0):
            world = env._batch.world(0)
            for agent, info in infos.items():
                id, outcome = info["vehicle_id"], info.get("outcome")
                has_collided = any(id in pair for pair in world.collisions)
                if outcome == "offroad":  # it may go on to collide within the step
                    assert not world.map.drivable_area.covers(world.footprint(id))
                else:
                    assert (outcome == "collision") == has_collided
                if not has_collided:
                    assert (outcome == "success") == (world.state(id)[1] >= finish)
                assert truncated[agent] == (outcome == "timeout")
                assert terminated[agent] == (outcome not in (None, "timeout"))
                assert info["reward_terms"]["goal"] == 3 * (outcome == "success")
                assert rewards[agent] == pytest.approx(sum(info["reward_terms"].values()))
                counts[outcome] += 1
    assert all(counts[each] for each in lw.Outcome)


def test_python_observers_and_rewards_get_each_cars_own_view():
    class Own(lw.Observer):
        feature_names, bounds = ("id", "calls"), (0, 1000)

        def observe(self, world):
            world.memory["calls"] = world.memory.get("calls", 0) + 1
            return [world.ego_id, world.memory["calls"]]

    def reward(before, action, after):
        return before.ego_id + 100 * action + 1000 * (after.outcome is not None)

    env = lw.make_parallel_env("merging", observer=Own(), reward=reward)
    for calls, (seen, rewards, *_, infos) in enumerate(drive(env, 0, lambda _: 1), start=2):
        for agent, info in infos.items():
            assert seen[agent].tolist() == [info["vehicle_id"], calls]
            assert rewards[agent] == info["vehicle_id"] + 100 + 1000 * ("outcome" in info)


def test_it_renders():
    env = lw.make_parallel_env("merging", render_mode="rgb_array")
    for _ in drive(env, 0, lambda _: 2):
        pass
    assert env.render().shape[2] == 3


def test_bad_input_is_named_and_changes_nothing():
    env, twin = lw.make_parallel_env("merging"), lw.make_parallel_env("merging")
    with pytest.raises(gym.error.ResetNeeded):
        env.step({})
    env.reset(seed=0)
    twin.reset(seed=0)
    good = dict.fromkeys(env.agents, 0)
    for actions, message in [
        ({"car_0": 0}, "car_1 is still driving"),
        (good | {"car_2": 7}, "car_2: macro action 7"),
        (good | {"car_2": [0, 1]}, "car_2: macro action must have shape"),
        (good | {"bus": 0}, "no agent 'bus'"),
        ([0], "must map each agent"),
    ]:
        with pytest.raises(ValueError, match=message):
            env.step(actions)
    assert env.step(good)[1] == twin.step(good)[1]
    with pytest.raises(ValueError, match="it has one player"):
        lw.make_parallel_env("single_lane")


def test_each_car_has_an_action_space_with_its_own_generator():
    env = lw.make_parallel_env("merging")
    first, second = (env.action_space(car) for car in env.possible_agents[:2])
    first.seed(0)
    second.seed(0)
    assert [first.sample() for _ in range(20)] == [second.sample() for _ in range(20)]
