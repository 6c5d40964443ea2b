"""Five minutes of generated traffic on real maps, judged by shapely."""

import os
from pathlib import Path

import numpy as np
import pytest
import shapely

import lanewise as lw
from lanewise.world.vehicle import CAR

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")

PATTERNS = ("opendrive/*.xodr", "commonroad/*.xml", "lanelet2/*.osm")
QUICK = ("fabriksgatan", "USA_Lanker-1_4_T-1", "highway_example_with_merge_and_split")
LONGEST_WAIT = 120  # s


def every_map():
    folder = os.environ.get("LANEWISE_DATA")
    paths = (
        [path for each in PATTERNS for path in sorted(Path(folder).glob(each))] if folder else []
    )
    return [
        pytest.param(path, id=path.stem, marks=() if path.stem in QUICK else pytest.mark.slow)
        for path in paths
    ] or [
        pytest.param(None, marks=pytest.mark.skip("LANEWISE_DATA does not name a folder of maps"))
    ]


def boxes(states):
    nose, tail, side = CAR.length - CAR.rear_overhang, -CAR.rear_overhang, 0.5j * CAR.width
    outline = np.array([nose + side, tail + side, tail - side, nose - side])
    corners = states[:, 1:2] + 1j * states[:, 2:3] + outline * np.exp(1j * states[:, 3:4])
    return shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))


def check_five_minutes(scenario, seed):
    world, road = scenario.world(seed), scenario.map.drivable_area
    world.set_behavior(world.ego_id, lw.load_behavior("mobil"))
    shapely.prepare(road)
    is_flat = np.ptp(np.concatenate([lane.elevation for lane in scenario.map.lanes])) < 2.5
    last_moved, count = {}, len(world.vehicle_ids)
    while world.time < 300:
        world.step(0.5)
        view = world.observe(world.ego_id)  # the ego itself may have driven out of the map
        is_car = np.array(view.other_kinds) == "car"
        cars = boxes(view.other_states[is_car])
        assert shapely.covers(road, cars).all(), f"off the road at {world.time} s"
        if is_flat:
            assert shapely.STRtree(cars).query(cars, "intersects").shape[1] == len(cars)
        for id, speed in zip(view.other_ids[is_car], view.other_states[is_car, 4], strict=True):
            if speed > 0.5 or id not in last_moved:
                last_moved[id] = world.time
            assert world.time - last_moved[id] < LONGEST_WAIT, f"vehicle {id} is stuck"
    assert world.collisions == []
    assert len(world.vehicle_ids) >= count // 2


@pytest.mark.parametrize("path", every_map())
def test_traffic_flows_on_a_real_map(path):
    if path.suffix == ".osm":
        pytest.importorskip("lanelet2")
    check_five_minutes(lw.make_scenario({"name": "map", "map": path}), seed=0)


@pytest.mark.parametrize("road", ["intersection", "roundabout", "onramp"])
def test_dense_traffic_flows_on_a_built_in_road(road):
    check_five_minutes(lw.make_scenario({"name": "map", "map": road}, density="dense"), seed=0)
