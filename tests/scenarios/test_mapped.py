"""A map alone: drawn traffic, starts and goals."""

import numpy as np
import pytest
from scenes import all_states, finish

import lanewise as lw

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")


def on(road, **fields):
    return lw.make_scenario({"name": "map", "map": road}, **fields)


def test_the_seed_draws_the_start_the_goal_and_the_traffic():
    scenario = on("roundabout", distance=150)
    worlds = [scenario.world(seed) for seed in range(40)]
    assert len({world.observe(0).lane().id for world in worlds}) >= 4
    assert len({tuple(world.goal.sections) for world in worlds}) >= 4
    assert all(0.6 * 140 < world.observe(0).distance_to_goal <= 150 for world in worlds)
    assert scenario.goal is None
    again = on("roundabout", distance=150).world(7)
    np.testing.assert_array_equal(all_states(again), all_states(worlds[7]))
    assert again.goal.sections == worlds[7].goal.sections


def test_the_count_and_the_starting_lane_can_be_chosen():
    scenario = on("intersection", vehicles=30, ego={"lane": "north/in"})
    for seed in range(10):
        world = scenario.world(seed)
        assert (len(world.vehicle_ids), world.observe(0).lane().id) == (30, "north/in")


def test_drivers_keep_to_their_share_of_the_speed_limit():
    world = on("highway", vehicles=20, drivers={"limit_share": (0.5, 0.5)}).world()
    world.step(20)
    assert np.median(world.observe(0).other_states[:, 4]) == pytest.approx(0.5 * 33, rel=0.02)


def test_a_goal_behind_every_start_is_refused():
    with pytest.raises(ValueError, match="no way leads there"):
        on("intersection", ego={"lane": "north/out"}, goal={"sections": [{"lane": "south/out"}]})


def test_the_way_to_a_goal_is_the_shortest_round_the_ring():
    goal = {"sections": [{"lane": "north/out", "start": 10}]}
    scenario = on("roundabout", vehicles=1, ego={"lane": "south/in", "s": 30}, goal=goal)
    way = ["south/in", "south/entry", "south/onward", "east/past", "east/onward", "north/exit"]
    expected = sum(scenario.map.lane(id).length for id in way) - 30 + 10
    assert scenario.world().observe(0).distance_to_goal == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("name", ["Town01", "Town04", "MONAEast", "fabriksgatan"])
def test_the_baseline_reaches_the_drawn_goals_of_a_real_map(data, name):
    scenario = lw.make_scenario(data / "opendrive" / f"{name}.xodr", vehicles=10)
    baseline = lw.load_behavior("gap-merge")
    outcomes = [finish(scenario, baseline, seed).outcome for seed in range(50)]
    assert set(outcomes) <= {"success", "timeout"}
    assert outcomes.count("success") >= 45


def test_the_baseline_merges_from_the_ending_lane_of_a_real_site(data):
    path = data / "opendrive" / "DR_DEU_Merging_MT_v01_centered.xodr"
    scenario = lw.make_scenario(path, ego={"lane": "0/0/-3"})
    assert scenario.world().observe(0).distance_to_lane_end() < 50
    baseline = lw.load_behavior("gap-merge")
    assert {finish(scenario, baseline, seed).outcome for seed in range(40)} == {"success"}
