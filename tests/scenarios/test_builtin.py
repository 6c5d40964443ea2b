"""What is particular to each of the scenarios with inflows and junctions."""

import gymnasium as gym
import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import check_env
from scenes import ALL_SCENARIOS, env_id, finish, footprints

import lanewise as lw

BASELINE = lw.load_behavior("gap-merge")


@pytest.mark.parametrize("name", ALL_SCENARIOS)
def test_each_has_an_environment_that_passes_gymnasiums_checks(name):
    check_env(gym.make(env_id(name)).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["onramp", "intersection", "roundabout", "exit"])
def test_traffic_keeps_flowing_in(name):
    world = lw.make_scenario(name).world(0)
    world.set_behavior(0, BASELINE)
    first = set(world.vehicle_ids)
    world.step(120)
    assert first & set(world.vehicle_ids) == {0}
    assert len(world.vehicle_ids) > 0.6 * len(first)


def test_onramp_traffic_drives_at_motorway_speed():
    world = lw.make_scenario("onramp").world(1)
    world.step(10)
    speeds = world.observe(0).other_states[:, 4]
    assert 18 < np.median(speeds) <= speeds.max() <= 28


def test_the_intersections_ego_turns_left_between_two_streams():
    world = finish(lw.make_scenario("intersection"), BASELINE, seed=0)
    assert world.outcome == "success"
    assert abs(world.state(0)[3]) == pytest.approx(np.pi, abs=0.05)
    start = lw.make_scenario("intersection").world(0)
    assert start.state(0)[3] == pytest.approx(np.pi / 2)
    assert set(np.round(np.cos(start.observe(0).other_states[:, 3]))) == {-1, 1}


@pytest.mark.parametrize(
    ("exit", "heading"), [("east", 0), ("north", 0.5), ("west", 1), ("south", -0.5)]
)
def test_the_roundabout_is_left_by_the_named_exit(exit, heading):
    world = finish(lw.make_scenario("roundabout", exit=exit, density="light"), BASELINE, seed=0)
    assert world.outcome == "success"
    assert np.cos(world.state(0)[3] - np.pi * heading) > 0.99


def test_rolling_through_the_single_lanes_goal_is_no_success():
    scenario = lw.make_scenario("single_lane")
    assert finish(scenario, lw.load_behavior("idm"), seed=0).outcome != "success"
    world = finish(scenario, BASELINE, seed=0)
    assert world.outcome == "success"
    assert world.state(0)[4] <= 0.3 + 1e-4
    assert world.goal.polygon.contains(shapely.Point(world.state(0)[1:3]))
    assert len({scenario.world(seed).goal for seed in range(30)}) > 5


def test_parked_cars_narrow_the_street_but_leave_its_middle_free():
    scenario = lw.make_scenario("single_lane")
    middle = shapely.LineString(scenario.map.lane("street").center)
    for seed in range(20):
        world = scenario.world(seed)
        before = footprints(world)[1:]
        clearances = shapely.distance(middle, before) - 1
        assert 0.15 < clearances.min() <= clearances.max() < 0.5
        world.step(5)
        assert footprints(world)[1:] == before
        assert world.observe(0).leader() is None


@pytest.mark.parametrize(("speeds", "outcome"), [((5, 15), "success"), ((20, 25), "timeout")])
def test_a_merge_with_a_goal_speed_ends_anywhere_in_the_through_lane(speeds, outcome):
    world = finish(lw.make_scenario("merging", goal_speed=speeds, time_limit=10), BASELINE, seed=1)
    assert world.outcome == outcome
    if outcome == "success":
        assert world.time < finish(lw.make_scenario("merging"), BASELINE, seed=1).time - 1


def test_traffic_queues_up_at_a_merges_dead_end():
    world = lw.make_scenario("merging", dead_end=True, time_limit=60).world(0)
    world.set_behavior(0, BASELINE)
    ids = set(world.vehicle_ids)
    for _ in range(300):
        world.step(0.2)
    assert set(world.vehicle_ids) == ids
    assert max(world.state(each)[4] for each in ids) < 0.1
