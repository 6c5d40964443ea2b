"""Each road user has a kind and a goal of its own."""

import numpy as np
import pytest
from recording_files import moving_obstacle, recording
from scenes import Steady, straight_road

import lanewise as lw


def test_a_recordings_kinds_are_kept_whatever_their_size(write):
    types = {20: "truck", 21: "bus", 22: "motorcycle", 23: "bicycle", 24: "pedestrian"}
    others = "".join(moving_obstacle(id, 20 * (id - 17), type) for id, type in types.items())
    world = lw.make_scenario(write(recording(10, extra=others)), ego=10).world()
    expected = ["lorry", "bus", "motorcycle", "bicycle", "pedestrian"]
    for each in (world, world.copy(), world.observe(10).predict()):
        each.step(0.5)
        assert [each.kind(id) for id in types] == expected
        assert each.observe(10).other_kinds == expected
        assert each.observe(22).other_kinds == ["car", *expected[:2], *expected[3:]]


def test_the_ego_keeps_the_kind_of_the_vehicle_that_it_takes_over(write):
    path = write(recording(100, extra=moving_obstacle(20, 10, "bus", (12, 2.5))))
    assert lw.make_scenario(path, ego=20).world().kind(20) == "bus"


def test_plain_states_get_the_kind_that_their_size_suggests():
    states = [(0, 30 * k, 0, 0, 1) for k in range(1, 5)]
    bodies = [(4.5, 1.8, 1, 2.7), (12, 2.5, 2, 7), (0.5, 0.5, 0.2, 0.2), (4.5, 1.8, 1, 2.7)]
    view = lw.ObservedWorld.from_states(straight_road(), states, bodies=bodies, memory={})
    assert view.other_kinds == ["lorry", "pedestrian", "car"]


def test_the_kind_of_an_unknown_id_is_refused():
    world = lw.make_scenario("merging").world()
    assert world.kind(world.ego_id) == "car"
    with pytest.raises(KeyError, match="no vehicle 999"):
        world.kind(999)


@pytest.mark.parametrize("scenario", ["intersection", "roundabout"])
def test_a_background_car_is_shown_the_goal_that_it_then_drives_to(scenario):
    world, goals, last_lanes = lw.make_scenario(scenario).world(1), {}, {}
    others = set(world.vehicle_ids) - {world.ego_id}
    for id in others:
        goals[id] = world.observe(id).goal
    while others & set(world.vehicle_ids) and world.time < 120:
        last_lanes |= {id: world.observe(id).lane().id for id in others & set(world.vehicle_ids)}
        world.step(0.2)
    left = others - set(world.vehicle_ids)
    assert len({last_lanes[id] for id in left}) > 1
    assert all(last_lanes[id] in goals[id].sections for id in left)
    assert world.observe(world.ego_id).goal is world.goal


def test_a_planner_is_shown_the_goal_that_its_car_had():
    class Noting(Steady):
        def Plan(self, dt, world):
            shown[world.ego_id] = world.goal, world.distance_to_goal
            return super().Plan(dt, world)

    world, shown = lw.make_scenario("intersection").world(1), {}
    views = {id: world.observe(id) for id in world.vehicle_ids}
    for id in views:
        world.set_behavior(id, Noting())
    world.step(0.2)
    assert shown == {id: (view.goal, view.distance_to_goal) for id, view in views.items()}
    assert all(np.isfinite(distance) for _, distance in shown.values())


@pytest.mark.parametrize("size", [{"length": 0.5, "width": 0.5}, {}], ids=["person", "car"])
def test_a_constant_that_is_placed_across_the_lane_goes_straight_on(size):
    crossing = {"x": 100, "y": -1.4, "heading": np.pi / 2, "speed": 1.4, "behavior": "constant"}
    lanes = [{"id": "r", "center": [(0, 0), (500, 0)], "speed_limit": 14}]
    fields = {"map": lanes, "ego": {"lane": "r", "s": 20}, "placed": [crossing | size]}
    world = lw.make_scenario({"name": "map", **fields}).world()
    world.step(5)
    assert world.state(1)[1:] == pytest.approx([100, 5.6, np.pi / 2, 1.4], abs=1e-3)
