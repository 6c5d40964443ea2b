"""Rule-based drivers where lanes cross, join and fork, on roads small enough to reason about."""

import itertools

import numpy as np
import pytest
import shapely
from scenes import arc, footprints, lane, world_of

import lanewise as lw

IDM = lw.load_behavior("idm", desired_speed=10)
NORTH = np.pi / 2


def crossing(**northbound):
    return lw.Map(
        [lane("east", [(-200, 0), (300, 0)]), lane("north", [(0, -200), (0, 300)], **northbound)]
    )


def arrivals(world, has_passed, seconds=30):
    """The ids in the order in which they pass, checking with shapely that none ever touch."""
    order = []
    for _ in range(10 * seconds):
        world.step(0.1)
        assert not any(a.intersects(b) for a, b in itertools.combinations(footprints(world), 2))
        order += [id for id in world.vehicle_ids if id not in order and has_passed(world.state(id))]
    assert world.collisions == []
    return order


def past_the_middle(state):
    return max(state[1:3]) > 1


@pytest.mark.parametrize(("priority", "order"), [(1, [1, 0]), (-1, [0, 1]), (0, [1, 0])])
def test_priority_decides_and_then_who_comes_from_the_right(priority, order):
    world = world_of(
        crossing(priority=priority), (-60, 0, 0, 10), (0, -60, NORTH, 10), behavior=IDM
    )
    assert arrivals(world, past_the_middle, 15) == order


def test_the_one_with_priority_does_not_slow_down():
    world = world_of(crossing(priority=-1), (-60, 0, 0, 10), (0, -55, NORTH, 10), behavior=IDM)
    for _ in range(60):
        world.step(0.2)
        assert world.state(0)[4] > 9.9


def test_a_wide_gap_is_taken():
    world = world_of(crossing(priority=-1), (-150, 0, 0, 10), (0, -20, NORTH, 5), behavior=IDM)
    assert arrivals(world, past_the_middle, 20) == [1, 0]


def test_an_endless_stream_lets_a_patient_driver_in():
    stream = [(-15 - 22 * k, 0, 0, 10) for k in range(9)]
    world = world_of(crossing(priority=-1), (0, -10, NORTH, 0), *stream, behavior=IDM)
    order = arrivals(world, past_the_middle)
    assert sorted(order) == list(range(10))
    assert 2 < order.index(0) < 9


def test_four_who_arrive_at_once_all_get_through():
    road = lw.make_scenario("intersection").map
    starts = [(1.75 - 40j) * 1j**k for k in range(4)]
    cars = [(at.real, at.imag, NORTH * (k + 1), 8) for k, at in enumerate(starts)]
    world = world_of(road, *cars, behavior=IDM)
    assert len(arrivals(world, lambda state: np.hypot(*state[1:3]) > 45, 25)) == 4


def test_nobody_blocks_a_junction_that_they_could_not_leave():
    cars = [(9, 0, 0, 0), (-40, 0, 0, 10), (0, -150, NORTH, 10)]
    world = world_of(crossing(priority=-1), *cars, behavior=IDM)
    world.set_behavior(0, lw.load_behavior("constant"))
    world.step(25)
    assert world.footprint(1).bounds[2] < -1
    assert world.state(2)[2] > 50


def test_traffic_stops_for_a_car_that_stands_in_the_junction():
    world = world_of(crossing(priority=-1), (0, -1, NORTH, 0), (-80, 0, 0, 10), behavior=IDM)
    world.set_behavior(0, lw.load_behavior("constant"))
    world.step(30)
    assert (world.collisions, round(world.state(1)[4], 1)) == ([], 0)


@pytest.mark.parametrize(("elevation", "collisions"), [(6.0, []), (0.0, [(0, 1)])])
def test_cars_on_a_bridge_pass_over_those_below(elevation, collisions):
    world = world_of(crossing(elevation=elevation), (-30, 0, 0, 10), (0, -30, NORTH, 10))
    for id in (0, 1):
        world.set_behavior(id, lw.load_behavior("constant"))
    world.step(2.8)
    assert world.footprint(0).intersects(world.footprint(1))
    seen = lw.make_observer("nearest")
    sees_it = seen.observe(world.observe(0))[seen.feature_names.index("vehicle_0.present")]
    assert (world.collisions, sees_it) == (collisions, len(collisions))


def test_nobody_gives_way_to_a_bridge():
    world = world_of(crossing(elevation=6.0), (-60, 0, 0, 10), (0, -60, NORTH, 10), behavior=IDM)
    world.step(8)
    assert (world.state(0)[1], world.state(1)[2]) == pytest.approx((20, 20), abs=0.01)


@pytest.mark.parametrize("head_start", np.linspace(-12, 12, 9))
def test_two_lanes_that_join_take_turns(head_start):
    bend = arc(100, np.pi / 2 + 1, np.pi / 2, center=(0, -100))
    road = lw.Map(
        [
            lane("main", [(-150, 0), (0, 0)], successors=["on"]),
            lane("slip", bend, successors=["on"]),
            lane("on", [(0, 0), (400, 0)]),
        ]
    )
    on_slip = (-100 * np.sin(0.8), 100 * np.cos(0.8) - 100, 0.8, 10)
    world = world_of(road, (head_start - 80, 0, 0, 10), on_slip, behavior=IDM)
    assert len(arrivals(world, lambda state: state[1] > 20, 20)) == 2


def test_a_car_that_stops_just_past_a_fork_is_not_run_into():
    road = lw.Map(
        [
            lane("in", [(-100, 0), (0, 0)], successors=["on", "off"]),
            lane("on", [(0, 0), (100, 0)]),
            lane("off", arc(30, np.pi / 2, 0, center=(0, -30))),
        ]
    )
    turning = (30 * np.sin(0.2), 30 * np.cos(0.2) - 30, -0.2, 0)
    world = world_of(road, turning, (-70, 0, 0, 10), behavior=IDM)
    world.set_behavior(0, lw.load_behavior("constant"))
    world.step(30)
    assert world.observe(0).lane().id == "off"
    assert 0 < world.footprint(0).distance(world.footprint(1)) < 4


def test_only_those_who_turn_off_slow_down_for_a_forks_bend():
    road = lw.Map(
        [
            lane("in", [(-100, 0), (0, 0)], successors=["on", "off"]),
            lane("on", [(0, 0), (100, 0)]),
            lane("off", arc(10, np.pi / 2, 0, center=(0, -10)), successors=["south"]),
            lane("south", [(10, -10), (10, -100)]),
        ]
    )
    for target, slowest in (("on", 10), ("south", np.sqrt(2.5 * 10))):
        goal = lw.Goal(road, {target: (40, 60)})
        world, speeds = world_of(road, (-90, 0, 0, 10), behavior=IDM, goal=goal), []
        while world.outcome is None:
            world.step(0.2)
            speeds.append(world.state(0)[4])
        assert world.outcome == "success"
        assert 0.85 * slowest < min(speeds) < 1.05 * slowest


@pytest.mark.parametrize("degrees", [10, 20, 30])
def test_a_kink_between_lanes_is_taken_within_them(degrees):
    turn = np.exp(1j * np.radians(degrees))
    side = 1.75j * (1 + turn) / abs(1 + turn) / np.cos(np.radians(degrees) / 2)
    left = np.array([-60 + 1.75j, side, (60 + 1.75j) * turn])
    right = np.array([-60 - 1.75j, -side, (60 - 1.75j) * turn])
    left, right = (np.column_stack([each.real, each.imag]) for each in (left, right))
    road = lw.Map(
        [
            lw.Lane("a", left[:2], right[:2], speed_limit=14, successors=["b"]),
            lw.Lane("b", left[1:], right[1:], speed_limit=14),
        ]
    )
    surface = shapely.Polygon([*left, *right[::-1]])
    world = world_of(road, (-55, 0, 0, 10), behavior=IDM)
    while np.hypot(*world.state(0)[1:3]) < 40 or world.state(0)[1] < 0:
        world.step(0.1)
        assert surface.covers(world.footprint(0))
        assert world.time < 20
