"""Drivers among people, cyclists, parked cars and lorries, judged by shapely."""

import itertools

import numpy as np
import pytest
import shapely

import lanewise as lw

CYCLIST = {"length": 1.8, "width": 0.6, "speed": 5, "behavior": {"name": "idm", "desired_speed": 5}}


def street(placed=(), solid=(), behavior="careful", **fields):
    """One lane each way, with the centre line at y = 1.75."""
    lanes = [
        {"id": "east", "center": [(0, 0), (900, 0)], "speed_limit": 14, "solid_left": solid},
        {"id": "west", "center": [(900, 3.5), (0, 3.5)], "speed_limit": 14},
    ]
    ego = {"lane": "east", "s": 20, "speed": 12}
    goal = {"sections": [{"lane": "east", "start": 400, "end": 410}]}
    given = {"name": "map", "map": lanes, "ego": ego, "goal": goal, "time_limit": 150}
    world = lw.make_scenario(given, placed=placed, **fields).world(0)
    world.set_behavior(0, lw.load_behavior(behavior))
    return world


def least_distances(world, ids):
    """From the ego to each of the others, until its episode ends."""
    least = np.full(len(ids), np.inf)
    while world.outcome is None:
        world.step(0.1)
        for k, id in enumerate(ids):
            if id in world.vehicle_ids:
                least[k] = min(least[k], world.footprint(0).distance(world.footprint(id)))
    assert world.outcome == "success" and world.collisions == []
    return least


def test_a_cyclist_is_passed_with_room_to_spare():
    world = street([CYCLIST | {"lane": "east", "s": 80}])
    assert world.kind(1) == "bicycle"
    assert least_distances(world, [1]) > 1.2
    assert world.state(0)[1] > world.state(1)[1] and abs(world.state(0)[2]) < 0.1


def test_a_cyclist_is_not_passed_across_a_solid_line():
    world = street([CYCLIST | {"lane": "east", "s": 80}], solid=[(0, 900)])
    least_distances(world, [1])
    assert world.state(0)[1] < world.state(1)[1]


@pytest.mark.parametrize("behavior", ["mobil", "careful"])
@pytest.mark.parametrize("oncoming", [600, 680, 720, 760])
def test_a_parked_car_is_passed_before_or_after_the_oncoming_one(behavior, oncoming):
    parked = {"lane": "east", "s": 100, "offset": -0.5, "behavior": "parked"}
    world = street([parked, {"lane": "west", "s": oncoming, "speed": 14}], behavior=behavior)
    assert (least_distances(world, [1, 2]) > 0.4).all()


def test_people_cross_and_drivers_stop_for_them():
    crosswalks = [{"start": (x, -1.75), "end": (x, 5.25)} for x in (150, 300)]
    world = street(crosswalks=crosswalks, people=3, vehicles=25)
    sides, least, stops = {}, np.inf, 0
    while world.time < 300:
        world.step(0.5)
        bodies = {id: world.footprint(id) for id in world.vehicle_ids}
        people = [id for id in bodies if world.kind(id) == "pedestrian"]
        for person, car in itertools.product(people, bodies.keys() - people):
            if (distance := bodies[person].distance(bodies[car])) < 5:
                least, stops = min(least, distance), stops + (world.state(car)[4] == 0)
        for person in people:
            sides.setdefault(person, set()).add(np.sign(world.state(person)[2] - 1.75))
    assert sum(len(each) == 2 for each in sides.values()) > 30
    assert least > 0 and stops > 10


def test_a_map_without_crosswalks_refuses_people():
    with pytest.raises(ValueError, match="people: the map has no crosswalk"):
        street(people=2)
    with pytest.raises(ValueError, match=r"add up to 1\.2"):
        street(mix={"lorries": 0.7, "cyclists": 0.5})


@pytest.mark.parametrize("seed", range(3))
def test_lorries_and_buses_keep_to_roads_on_which_they_fit(seed):
    world = lw.make_scenario("town", mix={"lorries": 0.3, "buses": 0.3}).world(seed)
    road, seen, over_kerb = world.map.drivable_area.buffer(0.5), 0, 0
    exits = [x.center[-1] for x in world.map.lanes if not x.successors]
    ends = shapely.multipoints(exits + [x.center[0] for x in world.map.lanes])
    while world.time < 120:
        world.step(1)
        for id in world.vehicle_ids:
            if world.kind(id) in ("lorry", "bus") and (body := world.footprint(id)):
                seen += 1
                over_kerb += not road.covers(body) and body.distance(ends) > 0
    assert seen > 300 and over_kerb <= 0.01 * seen


def test_careful_keeps_a_second_behind_a_car_that_stops_and_goes_and_never_jerks():
    world = street([{"lane": "east", "s": 60, "speed": 12}], solid=[(0, 900)])
    speeds, headways = [], []
    for acceleration, seconds in ((0, 15), (-3, 6), (2, 6), (0, 8)):
        world.set_behavior(1, lw.load_behavior("constant", acceleration=acceleration))
        for _ in range(10 * seconds):
            world.step(0.1)
            speeds.append(speed := world.state(0)[4])
            headways.append((world.state(1)[1] - world.state(0)[1] - 5) / max(speed, 1e-6))
    assert min(headways) >= 1
    assert np.abs(np.diff(speeds[::5], 2)).max() / 0.5**2 < 4.13
