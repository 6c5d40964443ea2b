import json
import pickle

import numpy as np
import pytest
from scenes import ALL_SCENARIOS, all_states

import lanewise as lw


def test_merging_has_its_stated_dimensions():
    scenario = lw.make_scenario("merging")
    assert [lane.center[-1, 0] for lane in scenario.map.lanes] == [125, 74]
    assert (scenario.goal.sections["through"][0], scenario.time_limit) == (94, 20)
    ranks = set()
    for seed in range(200):
        world = scenario.world(seed)
        states = all_states(world)
        for y, end in ((0, 45), (-3.5, 25)):
            x = np.sort(states[states[:, 2] == y, 1])
            assert np.diff(x).min() >= 7 - 1e-4
            assert np.diff(x).max() <= 12 + 1e-4
            assert end - 12 < x[-1] <= end
        assert 9 <= states[:, 4].min() <= states[:, 4].max() <= 11
        assert world.observe(world.ego_id).lane().id == "ending"
        ranks.add(int(np.searchsorted(x, world.state(world.ego_id)[1])))
    assert ranks >= {0, 1, 2}


def test_highway_has_its_stated_dimensions():
    scenario = lw.make_scenario("highway")
    assert (len(scenario.map.lanes), scenario.time_limit, scenario.speed_limit) == (4, 40, 33)
    for seed in range(20):
        world = scenario.world(seed)
        gaps = [leader.gap for id in world.vehicle_ids if (leader := world.observe(id).leader())]
        assert (len(world.vehicle_ids), len(gaps)) == (40, 36)
        assert 25 - 1e-3 <= min(gaps) <= max(gaps) <= 55 + 1e-3
        assert world.observe(0).distance_to_goal == pytest.approx(1000, abs=1e-3)


@pytest.mark.parametrize("acceleration", [-5, 0, 0.4])
def test_highway_traffic_stays_around_the_ego(acceleration):
    world = lw.make_scenario("highway").world(0)
    world.set_behavior(0, lw.load_behavior("constant", acceleration=acceleration))
    for _ in range(38):
        known = set(world.vehicle_ids)
        world.step(1)
        view = world.observe(0)
        distances = np.linalg.norm(view.other_states[:, 1:3] - view.ego_state[1:3], axis=1)
        assert len(distances) == 39
        assert np.mean(distances < 340) > 0.75
        assert all(distances[~np.isin(view.other_ids, list(known))] > 120)  # nobody pops up nearby


@pytest.mark.parametrize(("lanes", "vehicles"), [(3, 21), (1, 1), (4, 3), (5, 1000)])
def test_lanes_and_vehicles_are_as_asked(lanes, vehicles):
    scenario = lw.make_scenario("highway", lanes=lanes, vehicles=vehicles)
    for seed in range(5):
        world = scenario.world(seed)
        world.step(2)
        assert (len(world.map.lanes), len(world.vehicle_ids)) == (lanes, vehicles)
        assert (world.outcome, world.collisions) == (None, [])


@pytest.mark.parametrize("name", ALL_SCENARIOS)
def test_a_scenario_is_frozen_and_round_trips(name):
    scenario = lw.make_scenario(name, time_limit=7, drivers={"yielding_share": 0})
    assert scenario.drivers.desired_speed == lw.make_scenario(name).drivers.desired_speed
    assert lw.make_scenario(json.loads(json.dumps(scenario.to_dict()))) == scenario
    assert pickle.loads(pickle.dumps(scenario)) == scenario
    with pytest.raises(ValueError, match="frozen"):
        scenario.dt = 1


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("mergin", {}, "did you mean 'merging'"),
        ("highway", {"lane": 3}, "unknown option 'lane'; did you mean 'lanes'"),
        ("highway", {"drivers": {"politness": (0, 1)}}, "drivers: .*did you mean 'politeness'"),
        ("highway", {"lanes": 0}, "lanes: input should be greater"),
        ("highway", {"lanes": 2.5}, "lanes: input should be a valid integer"),
        ("highway", {"vehicles": 10**9}, "vehicles: input should be less"),
        ("highway", {"vehicles": 4000, "lanes": 1}, "km of road"),
        ("highway", {"spacing": (7, 20)}, "impossible density"),
        ("merging", {"spacing": (4, 6)}, "impossible density"),
        ("merging", {"speed": (11, 9)}, "speed: a range goes from low to high"),
        ("merging", {"dt": float("nan")}, "dt: input should be a finite number"),
        ("merging", {"dt": 2}, "change substeps"),
    ],
)
def test_a_bad_option_is_named(name, fields, message):
    with pytest.raises(ValueError, match=message):
        lw.make_scenario(name, **fields)


def test_a_changed_copy_has_its_own_road():
    scenario = lw.make_scenario("highway")
    assert len(scenario.model_copy(update={"lanes": 2}).map.lanes) == 2 != len(scenario.map.lanes)
