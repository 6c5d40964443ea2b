"""Vehicles that cannot go on, and the traffic that lets them in."""

import numpy as np
import pytest
from scenes import always

import lanewise as lw


def fields_of(id, center, **links):
    return {"id": id, "center": center, "speed_limit": 15} | links


def side_by_side(*lengths):
    """From the right."""
    return [
        fields_of(f"{k}", [(0, 3.5 * k), (length, 3.5 * k)])
        | ({"left": f"{k + 1}"} if k + 1 < len(lengths) else {})
        | ({"right": f"{k - 1}"} if k else {})
        for k, length in enumerate(lengths)
    ]


def scenario_on(lanes, goal_lane, **fields):
    goal = {"sections": [{"lane": goal_lane, "start": 440, "end": 460}]}
    return lw.make_scenario({"name": "map", "map": lanes}, goal=goal, time_limit=300, **fields)


def finish(world):
    while world.outcome is None:
        world.step(1)
    return world.outcome


@pytest.mark.parametrize("gap", [1.5, 2.0, 4.0])
def test_a_driver_pulls_out_from_close_behind_a_parked_car(gap):
    parked = {"lane": "0", "s": 105 + gap, "behavior": "parked"}
    ego = {"lane": "0", "s": 100, "speed": 0}
    world = scenario_on(side_by_side(500, 500), "1", ego=ego, placed=[parked]).world(0)
    world.set_behavior(0, lw.load_behavior("mobil"))
    world.step(12)
    assert world.outcome is None
    assert world.state(0)[1] > 115


@pytest.mark.parametrize("lengths", [(500, 500), (300, 500), (300, 300, 500)], ids=str)
def test_nobody_stays_behind_a_parked_car_or_at_a_lanes_end(lengths):
    lanes = [*side_by_side(*lengths), fields_of("far", [(0, 99), (500, 99)])]
    placed = [{"lane": "0", "s": 300, "behavior": "parked", "id": 900}] * (lengths[0] == 500)
    ego = {"lane": "far", "s": 5}
    world = scenario_on(lanes, "far", ego=ego, placed=placed, vehicles=22).world(1)
    world.step(60)
    earlier = {id: world.state(id)[1] for id in world.vehicle_ids if id not in (0, 900)}
    world.step(90)
    assert world.collisions == []
    assert all(world.state(id)[1] > earlier[id] + 5 for id in world.vehicle_ids if id in earlier)


@pytest.mark.parametrize("behavior", ["idm", "agent"])
def test_a_main_road_stops_for_whoever_has_waited(behavior):
    lanes = [
        fields_of("main", [(-900, 0), (900, 0)], priority=1),
        fields_of("side", [(0, -100), (0, 500)]),
    ]
    stream = [{"lane": "main", "s": 885 - 24 * k, "speed": 10} for k in range(30)]
    stream = [
        each | {"behavior": {"name": "idm", "desired_speed": 10, "time_headway": 1}}
        for each in stream
    ]
    ego = {"lane": "side", "s": 93, "speed": 0}
    world = scenario_on(lanes, "side", ego=ego, placed=stream).world(0)
    world.set_behavior(0, lw.load_behavior("idm") if behavior == "idm" else always(0))
    slowest = []
    while world.time < 20:
        world.step(0.5)
        slowest.append(min(world.state(id)[4] for id in world.vehicle_ids if id))
    assert min(slowest[:14]) > 8
    assert min(slowest) < 6
    assert world.collisions == []


def test_two_close_junctions_do_not_lock_up(write):
    pytest.importorskip("sumo")
    from networks import run_traffic, sumo_program

    grid = ["--grid", "--grid.x-number=2", "--grid.y-number=1", "--grid.x-length=26"]
    path = write("", "twin.net.xml")
    sumo_program("netgenerate", *grid, "--grid.attach-length=120", "--no-turnarounds", "-o", path)
    for seed in range(4):
        world, longest = run_traffic(path, seed, seconds=400)
        assert (world.collisions, np.max([*longest.values()]) < 120) == ([], True)
