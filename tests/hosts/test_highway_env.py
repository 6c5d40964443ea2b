import copy

import gymnasium as gym
import numpy as np
import pytest
from benchmarks import benchmark, untimed
from hosting import assert_same_features, road_along
from scenes import LEFT, Steady, always, seen

import lanewise as lw

pytest.importorskip("highway_env")
pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date")
IDLE = 1


def make(name="highway-fast-v0", **config):
    env = gym.make(name, config=config)
    env.reset(seed=0)
    return env, env.unwrapped.road.vehicles


def test_a_scene_there_has_the_features_of_that_scene_here():
    env, vehicles = make(vehicles_count=3)
    # There: the centre, with y and the heading towards the right, and lane 0 on the left.
    there = [(200, 0.4, 0.05, 25), (230, 0, 0, 20), (190, 4.3, -0.02, 27), (215, 4, 0, 22)]
    for vehicle, (x, y, vehicle.heading, vehicle.speed) in zip(vehicles, there, strict=True):
        vehicle.position = np.array([x, y], float)
    here = [(x - 1.5 * np.cos(h), -y + 1.5 * np.sin(h), -h, v) for x, y, h, v in there]
    view = lw.HighwayEnvHost(env).observe(vehicles[0])
    assert_same_features(view, seen(road_along([-8, -4, 0], 10_000, 4, 30), *here))
    assert (view.lane(1), view.lane(-1).id, view.follower(-1).speed) == (None, "0/1/1", 27)


@pytest.mark.parametrize("frequency", [1, 5])
def test_any_vehicle_follows_its_plan_until_it_is_taken_back(frequency):
    env, vehicles = make(policy_frequency=frequency, vehicles_count=2, initial_lane_id=1)
    host, ego, kinds = lw.HighwayEnvHost(env), vehicles[0], [*map(type, vehicles)]
    host.set_behavior(ego, always(LEFT))
    host.set_behavior(vehicles[2], Steady(1))
    for _ in range(3 * frequency):
        plans = host.drive(1 / frequency)
        copy.deepcopy(env).step(IDLE)  # as planners that search do
        env.step(IDLE)
        for vehicle, plan in plans.items():
            state = host.observe(vehicle).ego_state
            assert state == pytest.approx(plan[np.argmin(abs(plan[:, 0] - state[0]))], abs=2e-3)
    assert ego.lane_index[2] == 0
    for vehicle in vehicles:
        host.set_behavior(vehicle, None)
    assert [*map(type, vehicles)] == kinds


def test_the_merge_road_is_linked_and_its_obstacle_is_seen():
    env, vehicles = make("merge-v0")
    host = lw.HighwayEnvHost(env)
    ramp = host.map.lane("b/c/2")
    assert (host.map.lane("k/b/0").successors, ramp.left, ramp.successors) == (
        ("b/c/2",),
        "b/c/1",
        (),
    )
    host.set_behavior(merging := vehicles[-1], lw.load_behavior("gap-merge"))
    assert [2, 2] in host.observe(merging).other_bodies[:, :2].tolist()
    for _ in range(20):
        host.drive(1)
        env.step(IDLE)
    assert not merging.crashed and merging.lane_index[:2] == ("c", "d")


def test_misuse_is_explained():
    env, vehicles = make()
    host = lw.HighwayEnvHost(env)
    with pytest.raises(TypeError, match="name a vehicle by its object"):
        host.set_behavior(0, Steady())
    host.set_behavior(vehicles[0], Steady())
    with pytest.raises(ValueError, match="must cover the environment's step, 1 s"):
        host.drive(0.2)
    env.reset()
    with pytest.raises(ValueError, match="make a new HighwayEnvHost"):
        host.drive(1)
    with pytest.raises(ValueError, match="no environment of highway-env"):
        lw.HighwayEnvHost(gym.make("CartPole-v1"))


def test_the_benchmarks_rate_leaves_the_traffic_as_it_is():
    ends = []
    for frequency in (1, 5):
        env, vehicles = make(policy_frequency=frequency)
        for _ in range(3 * frequency):
            env.step(IDLE)
        ends.append([each.position for each in vehicles])
    assert np.array_equal(*ends)


def test_a_benchmark_takes_the_hosts_verdicts(tmp_path):
    behaviors = {"host": "host", "rushing": "constant(acceleration=3)", "swerving": Steady(0, 0.05)}
    rows, summary = benchmark(
        ["merge-v0"], behaviors, tmp_path, host="highway-env", episodes=1, seed=1
    )
    assert [row["outcome"] for row in rows] == ["success", "collision", "offroad"]
    assert (summary["host"], rows[1]["at_fault"]) == ("highway-env", "1")
    assert "--host highway-env" in summary["results"][0]["command"]


@pytest.mark.slow
def test_the_pretrained_agent_overtakes_there(tmp_path):
    options = {"host": "highway-env", "episodes": 4}
    rows, summary = benchmark(["highway-fast-v0"], ["pretrained-highway"], tmp_path, **options)
    assert summary["results"][0]["success_rate"] >= 0.75
    assert summary["results"][0]["mean_speed"] > 24
    again, _ = benchmark(
        ["highway-fast-v0"], ["pretrained-highway"], tmp_path, workers=2, **options
    )
    assert untimed(again) == untimed(rows)


def test_a_vehicle_that_is_given_back_aims_for_its_old_speed():
    env, vehicles = make(vehicles_count=1)
    host, wanted = lw.HighwayEnvHost(env), vehicles[1].target_speed
    host.set_behavior(vehicles[1], Steady(-5))
    host.drive(1)
    env.step(IDLE)
    host.set_behavior(vehicles[1], None)
    assert vehicles[1].target_speed == wanted > vehicles[1].speed + 4
