"""What the observer `scene` foresees of driving on, against closed forms and against driving on."""

import gymnasium as gym
import numpy as np
import pytest
import shapely
from observers.scene_maps import (
    ACCELERATION,
    DISTANCE,
    NORTH,
    SOUTH,
    TIME,
    WEST,
    Scene,
    bound_for,
    crossroads,
    street,
    unscaled,
)

import lanewise as lw
from lanewise.world.vehicle import CAR, corners

NAMES = lw.make_observer("scene").feature_names
FREE, CLEARANCE = (3, 12), (0.5, 2)
HOLD, GENTLY, SLOWER, LEFT, PASS = 0, 1, 4, 9, 14


def seconds_from_rest(distance):
    return np.sqrt(2 * distance / 1.5)


def at_line(*others, **signs):
    road = crossroads(**signs or {"w": "yield", "e": "yield"})
    return Scene(road, (-16, -2, 0, 0), *others, goal=bound_for(road, "e"))


@pytest.mark.parametrize("away", [50, 70, 95])
def test_the_margin_to_a_car_with_priority(away):
    scene = at_line((-2, away, SOUTH, 14))
    clear = seconds_from_rest(scene.real("conflict_0.own_exit", DISTANCE))
    distance = scene.real("conflict_0.entry", DISTANCE)
    margin = scene.real("giving_way.margin", TIME)
    after = seconds_from_rest(scene.real("conflict_0.own_entry", DISTANCE)) - scene.real(
        "conflict_0.leaves_in", TIME
    )
    # Where the other can also turn in behind, it takes a little longer to get clear.
    assert max(distance / 14 - clear - 1, after) - 0.01 <= margin
    assert margin <= max(distance / 14 - clear, after) + 0.01
    assert (scene["giving_way.forced_braking"] > 0) == (margin < 0)
    assert (scene["giving_way.entry"] < 1) == (margin < 1.5)
    assert (scene["going_first.margin"], scene["going_first.entry"]) == (1, 1)


def test_a_car_that_is_passing_does_not_hide_the_next():
    second = (2, -55, NORTH, 14)
    alone, both = at_line(second), at_line((-2, -1, SOUTH, 14), second)
    assert both.real("giving_way.forced_braking", ACCELERATION) > 1
    assert both["giving_way.forced_braking"] == alone["giving_way.forced_braking"]


def test_who_has_to_give_way_counts_apart_and_who_stops_at_red_not_at_all():
    other = (2, -40, NORTH, 7)
    yielding, held = at_line(other, s="yield", n="yield"), at_line(other, w="green", s="red")
    assert yielding["going_first.margin"] < 1 == yielding["giving_way.margin"]
    assert held["going_first.margin"] == held["giving_way.margin"] == 1


def test_the_margin_for_passing_a_row():
    def margin(*oncoming):
        return Scene(street(), (100, 0, 0, 0), (120, -1, 0, 0), *oncoming)["oncoming.margin"]

    # The row ends 20 m ahead, so it is back in its lane after 35 m.
    expected = (142 - 35) / 10 - seconds_from_rest(35)
    assert unscaled(margin((250, 3.5, WEST, 10)), TIME) == pytest.approx(expected, abs=0.01)
    assert (margin(), margin((130, 3.5, WEST, 0)), margin((160, 3.5, WEST, 0))) == (1, -1, 1)


def behind_parked_car(gap):
    lanes = [
        {"id": "there", "center": [(0, 0), (200, 0)], "speed_limit": 10},
        {"id": "back", "center": [(200, 3.5), (0, 3.5)], "speed_limit": 10},
    ]
    scenario = {
        "name": "map",
        "map": lanes,
        "ego": {"lane": "there", "s": 10, "speed": 0},
        "goal": {"survive": True},
        "placed": [{"lane": "there", "s": 15 + gap, "offset": -0.5, "behavior": "parked"}],
    }
    return gym.make("lanewise/Driving-v0", scenario=scenario, preset="clean").unwrapped


@pytest.mark.parametrize("gap", [0.6, 2, 4, 7])
def test_the_path_is_the_one_that_it_then_drives(gap):
    env = behind_parked_car(gap)
    straight = dict(zip(NAMES, env.reset(seed=0)[0], strict=True))
    assert straight["leader.parked"] == 1
    assert unscaled(straight["path.free"], FREE) == pytest.approx(gap, abs=0.01)

    foreseen = dict(zip(NAMES, env.step(PASS)[0], strict=True))
    world, least = env.world, np.inf
    while world.outcome is None and world.state(0)[1] < 22:
        env.step(GENTLY if world.state(0)[4] < 1.5 else SLOWER)
        bodies = (shapely.Polygon(corners(world.state(id), CAR)) for id in (0, 1))
        least = min(least, shapely.distance(*bodies))
    assert unscaled(foreseen["path.clearance"], CLEARANCE) == pytest.approx(least, abs=0.15)
    assert (foreseen["path.free"] < 1) == (world.outcome == "collision") == (gap < 1)


@pytest.mark.parametrize(("room", "hits"), [(5, True), (7, True), (10, False), (25, False)])
def test_the_path_of_a_lane_change_ends_at_an_island_that_it_would_hit(room, hits):
    lanes = [
        {"id": "own", "center": [(0, 0), (50, 0)], "left": "next", "successors": ["right"]},
        {"id": "next", "center": [(0, 3.5), (50, 3.5)], "right": "own", "successors": ["left"]},
        {"id": "right", "center": [(50, 0), (53, -0.3), (150, -10)]},
        {"id": "left", "center": [(50, 3.5), (53, 3.8), (150, 13.5)]},
    ]
    lanes = [each | {"speed_limit": 10} for each in lanes]
    ego = {"lane": "own", "s": 50 - room, "speed": 3}
    scenario = {"name": "map", "map": lanes, "ego": ego, "goal": {"survive": True}, "vehicles": 1}
    env = gym.make("lanewise/Driving-v0", scenario=scenario, preset="clean").unwrapped
    assert env.reset(seed=0)[0][NAMES.index("path.free")] == 1
    free, world = env.step(LEFT)[0][NAMES.index("path.free")], env.world
    while world.outcome is None and world.time < 12:
        env.step(HOLD)
    assert (free < 1) == (world.outcome == "offroad") == hits
    if hits:
        assert unscaled(free, FREE) == pytest.approx(3 * (world.time - 0.2), abs=1.2)


def test_a_car_that_waits_is_not_parked_and_one_that_drives_is_not_in_the_path():
    waiting, driving = (Scene(street(), (100, 0, 0, 0), (110, 0, 0, speed)) for speed in (0, 5))
    assert (waiting["leader.parked"], driving["path.free"]) == (0, 1)
    assert waiting.real("path.free", FREE) == pytest.approx(5, abs=0.01)
