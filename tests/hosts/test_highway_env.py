import copy
import itertools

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
    env = gym.make(name, config=config, disable_env_checker=True)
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


def test_the_roundabout_is_a_task_in_which_the_generalist_gets_round(tmp_path):
    _, summary = benchmark(
        ["roundabout-v0"], ["generalist"], tmp_path, host="highway-env", episodes=4
    )
    [row] = summary["results"]
    assert row["success_rate"] >= 0.75 and row["mean_speed"] > 3


def test_a_vehicle_that_is_given_back_aims_for_its_old_speed():
    env, vehicles = make(vehicles_count=1)
    host, wanted = lw.HighwayEnvHost(env), vehicles[1].target_speed
    host.set_behavior(vehicles[1], Steady(-5))
    host.drive(1)
    env.step(IDLE)
    host.set_behavior(vehicles[1], None)
    assert vehicles[1].target_speed == wanted > vehicles[1].speed + 4


def alone_on(name, **config):
    """An environment that observes nothing, which is quicker, and is rid of its traffic."""
    unobserved = {"type": "AttributesObservation", "attributes": []}
    env, vehicles = make(name, policy_frequency=5, observation=unobserved, **config)
    vehicles[:] = [env.unwrapped.vehicle]
    return env.unwrapped


def add_driver(env, index, s, speed, destination):
    from highway_env.vehicle.behavior import IDMVehicle

    vehicle = IDMVehicle.make_on_lane(env.road, index, s, speed).plan_route_to(destination)
    vehicle.enable_lane_change = False
    env.road.vehicles.append(vehicle)
    return vehicle


def steps(env, host, seconds):
    """Yields after each step of the road alone, to which the environment would add traffic."""
    for _ in range(5 * seconds):
        host.drive(0.2)
        for _ in range(3):
            env.road.act()
            env.road.step(1 / 15)
            env.steps += 1
        yield


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("roundabout-v1", {"sxs/sxr/0", "exs/exr/0", "nxs/nxr/0", "wxs/wxr/0"}),
        ("roundabout-generic-v1", {"sxs/sxr/0", "exs/exr/0", "nxs/nxr/0", "wxs/wxr/0"}),
        ("intersection-v2", {f"il{k}/o{k}/0" for k in range(4)}),
        ("racetrack-v1", set()),
        ("racetrack-large-v1", set()),
        ("racetrack-oval-v1", set()),
        ("u-turn-v1", {"c/d/0", "c/d/1"}),
        ("two-way-v0", {"a/b/0", "a/b/1", "b/a/0"}),
        ("exit-v1", {"2/exit/0", *(f"2/3/{k}" for k in range(6))}),
    ],
)
def test_lanes_end_only_where_the_roads_do(name, ends):
    map = lw.HighwayEnvHost(alone_on(name)).map
    assert {lane.id for lane in map.lanes if not lane.successors} == ends


@pytest.mark.parametrize(
    ("name", "start", "destination", "behavior"),
    [
        ("roundabout-v1", (("ser", "ses", 0), 125), "nxr", "pretrained"),
        ("roundabout-v1", (("we", "sx", 0), 5), "exr", "idm"),
        ("roundabout-generic-v1", (("ses", "se", 0), 5), "exr", "gap-merge"),
        *(("intersection-v2", (("o0", "ir0", 0), 85), f"o{k}", "idm") for k in (1, 2, 3)),
    ],
)
def test_a_vehicle_follows_its_route(name, start, destination, behavior):
    env = alone_on(name)
    env.road.vehicles.clear()
    vehicle, host = add_driver(env, *start, 8, destination), lw.HighwayEnvHost(env)
    host.set_behavior(vehicle, lw.load_behavior(behavior))
    for _ in steps(env, host, 20):
        assert vehicle.on_road
        if len(vehicle.route) == 1:
            break
    assert vehicle.lane_index[1] == destination


def test_a_vehicle_that_is_given_back_in_a_junction_keeps_its_route():
    env = alone_on("intersection-v2")
    env.road.vehicles.clear()
    vehicle, host = add_driver(env, ("o0", "ir0", 0), 90, 8, "o1"), lw.HighwayEnvHost(env)
    host.set_behavior(vehicle, Steady())  # straight on, which is not its way
    for _ in steps(env, host, 5):
        if vehicle.lane_index[:2] == ("ir0", "il2"):
            host.set_behavior(vehicle, None)
    assert vehicle.lane_index == ("il1", "o1", 0)


@pytest.mark.parametrize(
    ("name", "minor", "major"),
    [
        ("intersection-v2", (("o0", "ir0", 0), 80, 8, "o1"), (("o1", "ir1", 0), 70, 9, "o3")),
        ("roundabout-v1", (("ser", "ses", 0), 122, 8, "nxr"), (("wx", "we", 1), 10, 10, "nxr")),
        (
            "roundabout-generic-v1",
            (("ses", "se", 0), 3, 8, "nxr"),
            (("wx", "we", 1), 12, 10, "nxr"),
        ),
    ],
)
def test_the_minor_road_gives_way(name, minor, major):
    env = alone_on(name)
    env.road.vehicles.clear()
    ours, theirs, host = add_driver(env, *minor), add_driver(env, *major), lw.HighwayEnvHost(env)
    host.set_behavior(ours, lw.load_behavior("idm"))
    host.set_behavior(theirs, lw.load_behavior("constant"))  # it would not brake
    ways = np.array([(ours.position.copy(), theirs.position.copy()) for _ in steps(env, host, 11)])
    apart = np.linalg.norm(ways[:, None, 0] - ways[None, :, 1], axis=2)
    our_step, their_step = np.argwhere(apart < 2)[0]  # at the first place that both pass
    assert our_step > their_step and not ours.crashed


def test_a_vehicle_laps_the_racetrack():
    env = alone_on("racetrack-v1")
    ego, host = env.vehicle, lw.HighwayEnvHost(env)
    host.set_behavior(ego, lw.load_behavior("idm"))
    visits = [(ego.lane_index[0], ego.on_road) for _ in steps(env, host, 48)]
    assert [each for each, _ in itertools.groupby(visits)][:10] == [(n, True) for n in "abcdefghia"]
