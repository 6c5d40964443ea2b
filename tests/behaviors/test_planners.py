import numpy as np
import pytest
from scenes import (
    ALL_SCENARIOS,
    all_states,
    finish,
    lane,
    on_ring,
    ring_road,
    run,
    seen,
    straight_road,
    world_of,
)

import lanewise as lw
from lanewise.behaviors.memory import overrule
from lanewise.common.native import core


@pytest.fixture(params=["lattice", "mcts"])
def name(request):
    return request.param


@pytest.fixture
def planner(name):
    return lw.load_behavior(name)


class Checked(lw.BehaviorModel):
    """Passes on a planner's trajectories, once it has seen that a car could drive all of each."""

    def __init__(self, planner):
        self.planner = planner

    def Plan(self, dt, world):
        trajectory = self.planner.Plan(dt, world)
        covered = trajectory[-1, 0] - trajectory[0, 0]
        assert covered >= max(dt - 1e-6, 1.5)
        assert np.isfinite(trajectory).all()
        assert core.infeasibility_of(trajectory, covered, world.ego_body.wheelbase) == ""
        return trajectory


def driven(planner, road, *vehicles, **options):
    world = world_of(road, *vehicles, **options)
    world.set_behavior(0, Checked(planner))
    return world


def suited_to(scenario, name):
    """Only tight gaps lead through the traffic of highway in time."""
    return lw.load_behavior(name, **({"time_headway": 0.02} if scenario == "highway" else {}))


@pytest.mark.parametrize("scenario", [*ALL_SCENARIOS, "motorway", "town"])
def test_it_solves_each_scenario_with_feasible_trajectories(name, scenario):
    """Rather than cut someone off, it may run out of time now and then."""
    made, planner = lw.make_scenario(scenario), suited_to(scenario, name)
    outcomes = [finish(made, Checked(planner), 1_000_000 + k).outcome for k in range(3)]
    assert outcomes.count("success") >= 2 and set(outcomes) <= {"success", "timeout"}


def success_rate(scenario, planner, episodes):
    made = lw.make_scenario(scenario)
    return np.mean([finish(made, planner, seed).outcome == "success" for seed in range(episodes)])


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "episodes"), [("merging", 50), ("highway", 20)])
def test_in_a_hurry_it_succeeds_nine_times_in_ten(name, scenario, episodes):
    assert success_rate(scenario, lw.load_behavior(name, time_headway=0.02), episodes) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "least"), [("merging", 0.8), ("intersection", 0.9)])
def test_with_its_defaults_it_mostly_gets_through_dense_traffic(planner, scenario, least):
    assert success_rate(scenario, planner, 20) >= least


@pytest.mark.parametrize("scenario", ["merging", "highway", "intersection", "roundabout"])
def test_hidden_driver_parameters_do_not_change_the_plan(planner, scenario):
    world = lw.make_scenario(scenario).world(seed=1)
    run(world, 2, vehicle=world.ego_id)
    altered = world.copy()
    for id in set(world.vehicle_ids) - {world.ego_id}:
        altered.set_behavior(id, lw.load_behavior("mobil", desired_speed=3, time_headway=4))

    plans = [planner.Plan(0.2, each.observe(each.ego_id)) for each in (world, altered)]
    np.testing.assert_array_equal(*plans)
    for each in (world, altered):
        each.step(1.0)
    assert not np.array_equal(all_states(world), all_states(altered))


def test_the_seed_does_not_change_the_plan(planner):
    placed = [{"lane": "west/in", "s": 100, "speed": 9}, {"lane": "east/in", "s": 100, "speed": 9}]
    ego = {"lane": "south/in", "s": 100, "speed": 9}
    goal = {"sections": [{"lane": "west/out", "start": 10, "end": 30}]}
    scenario = lw.make_scenario(
        {
            "name": "map",
            "map": "intersection",
            "vehicles": 3,
            "ego": ego,
            "goal": goal,
            "placed": placed,
        }
    )
    worlds = [scenario.world(seed) for seed in (0, 1)]
    np.testing.assert_array_equal(*map(all_states, worlds))
    plans = [planner.Plan(0.2, each.observe(each.ego_id)) for each in worlds]
    np.testing.assert_array_equal(*plans)


def test_an_overtaking_is_planned_and_carried_out(planner):
    world = driven(planner, straight_road(2), (10, 0, 0, 25), (70, 0, 0, 15))
    states = run(world, 10)
    assert world.outcome is None
    assert states[-1, 1] > world.state(1)[1] + 20
    assert states[:, 4].min() > 24
    assert states[:, 4].max() == pytest.approx(30, abs=0.01)


def test_it_stops_behind_a_car_that_blocks_the_road(planner):
    world = driven(planner, straight_road(), (10, 0, 0, 25), (120, 0, 0, 0))
    run(world, 15)
    assert world.outcome is None
    assert world.state(0)[4] < 0.1
    assert 0.5 < world.observe(0).leader().gap < 4


def test_it_pulls_out_from_behind_a_standing_car(planner):
    world = driven(planner, straight_road(2), (10, 0, 0, 0), (20, 0, 0, 0))
    assert run(world, 9)[-1, 1] > 50
    assert world.outcome is None


def test_without_a_goal_it_leaves_a_lane_that_ends(planner):
    road = lw.Map(
        [
            lane("main", [(0, 0), (600, 0)], right="ramp"),
            lane("ramp", [(0, -3.5), (100, -3.5)], left="main"),
        ]
    )
    world = driven(planner, road, (10, -3.5, 0, 15), (12, 0, 0, 15))
    assert run(world, 12)[-1, 1] > 150
    assert world.outcome is None


@pytest.mark.parametrize("dt", [0.05, 0.13, 0.5, 1.0])
def test_it_keeps_to_a_ring_at_any_step(name, dt):
    planner = lw.load_behavior(name, desired_speed=10, horizon=4)
    world = driven(planner, ring_road(), on_ring(60, 0, 5))
    states = run(world, 12, dt)
    assert world.outcome is None
    assert states[-1, 4] == pytest.approx(10, abs=0.1)
    radius = np.hypot(*states[-1, 1:3])
    assert min(abs(radius - 60), abs(radius - 56.5)) < 0.1


def test_it_drives_on_views_from_plain_data_at_utm_coordinates(planner):
    road, memory = straight_road(2, origin=(5e5, 5e6)), {}
    ego = np.array([0, 5e5 + 10, 5e6, 0, 20])
    for _ in range(60):
        parked = [ego[0], 5e5 + 90, 5e6, 0, 0]
        view = lw.ObservedWorld.from_states(road, [ego, parked], memory=memory)
        ego = Checked(planner).Plan(0.1, view)[2]
    assert ego[1] > 5e5 + 120
    assert ego[2] == pytest.approx(5e6 + 3.5, abs=0.2)


def test_planning_twice_at_one_moment_does_no_harm(planner):
    world = lw.make_scenario("highway").world(seed=2)
    world.set_behavior(world.ego_id, planner)
    run(world, 1, vehicle=world.ego_id)
    twin = world.copy()
    for _ in range(10):
        plans = [planner.Plan(dt, twin.observe(twin.ego_id)) for dt in (0.2, 3.0, 0.2)]
        np.testing.assert_array_equal(plans[0], plans[2])
        world.step(0.2)
        twin.step(0.2)
    np.testing.assert_array_equal(all_states(world), all_states(twin))


def test_it_goes_on_from_the_lane_that_someone_else_steered_for(planner):
    road = straight_road(2)
    world = world_of(road, (10, 0, 0, 30))
    planner.Plan(0.2, world.observe(0))
    world.native.set_command(0, core.Command(0, 1))
    world.step(0.8)
    view = world.observe(0)
    overrule(planner, view)
    planner.Plan(0.2, view)
    assert planner.intended_command(view).lane_shift == view.target_side == 1


def test_one_planner_drives_several_background_cars(name):
    planner = lw.load_behavior(name, horizon=5)
    world = lw.make_scenario("highway").world(seed=0)
    others = [id for id in world.vehicle_ids if id != world.ego_id][:3]
    for id in others:
        world.set_behavior(id, Checked(planner))
    run(world, 6, vehicle=world.ego_id)
    assert world.collisions == []


@pytest.mark.parametrize(
    "conditions", [{"observation_noise": 0.2}, {"action_noise": 0.1}, {"action_delay": 1}]
)
def test_it_merges_under_imperfect_conditions(name, conditions):
    planner = lw.load_behavior(name, time_headway=0.5)
    scenario = lw.make_scenario("merging", **conditions)
    assert [finish(scenario, planner, seed).outcome for seed in range(3)] == ["success"] * 3


@pytest.mark.parametrize("ego", [(50, 0, np.pi, 10), (50, 0, 1.5, 10), (50, 9e5, 0, 10)])
def test_a_vehicle_that_has_lost_its_road_stops(planner, ego):
    trajectory = Checked(planner).Plan(3.0, seen(straight_road(), ego))
    assert trajectory[-1, 4] == 0


@pytest.mark.parametrize("dt", [1e-4, 0.2, 3600])
def test_absurd_scenes_still_get_a_feasible_trajectory(planner, dt):
    generator = np.random.default_rng(0)
    for road in (straight_road(20, length=30), ring_road(radius=8)):
        for count in (1, 5, 200):
            vehicles = generator.uniform([-10, -5, -1, 0], [40, 10, 1, 200], (count, 4))
            bodies = generator.uniform([1, 0.1, 0, 0.1], [100, 10, 1, 50], (count, 4))
            Checked(planner).Plan(dt, seen(road, *vehicles, bodies=bodies))


@pytest.mark.parametrize(
    ("name", "least"), [("lattice", {"beam_width": 1}), ("mcts", {"iterations": 1})]
)
def test_the_least_search_still_drives(name, least):
    planner = lw.load_behavior(name, horizon=3, **least)
    assert planner.to_dict().items() >= {"name": name, **least}.items()
    assert run(driven(planner, straight_road(), (10, 0, 0, 0)), 5)[-1, 4] > 10


@pytest.mark.parametrize(
    "options", [{"horizon": 0}, {"horizon": 2.5}, {"desired_speed": -1}, {"time_headway": np.nan}]
)
def test_bad_parameters_are_refused_by_name(name, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lw.load_behavior(name, **options)
