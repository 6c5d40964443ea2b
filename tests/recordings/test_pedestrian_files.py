"""A recording whose pedestrians are in a track file of their own."""

import csv
import gzip
import json

import numpy as np
import pytest
from map_files import needs_lanelet2, opendrive, road
from recording_files import TRACK_HEADER

import lanewise as lw
from lanewise.common.checks import InputError

PEOPLE_HEADER = "track_id,frame_id,timestamp_ms,agent_type,x,y,vx,vy"


def vehicles(start=0):
    rows = [f"1,{start + 500 * step},car,{10 + 5 * step},-2,10,0,0,4,2" for step in range(9)]
    return "\n".join([TRACK_HEADER, *rows])


def people(start=0, id="P1", x=80):
    """One who appears after a second, and walks north at 1 m/s."""
    rows = [f"{id},{k},{start + 500 * k},pedestrian/bicycle,{x},{k / 2},0,1" for k in range(2, 9)]
    return "\n".join([PEOPLE_HEADER, *rows])


@pytest.fixture
def map(write):
    return write(opendrive(road(1)), "road.xodr")


def walker_after_two_seconds(scenario, seed=0):
    world = scenario.world(seed)
    assert list(world.vehicle_ids) == [1]
    for _ in range(4):
        world.step(0.5)
    assert sorted(world.vehicle_ids) == [1, 2]
    return np.round(world.footprint(2).centroid.coords[0], 3).tolist()


@pytest.mark.parametrize("start", [0, 1_700_000_000_000])
@pytest.mark.parametrize("id", ["P1", "1"])
def test_both_files_share_a_clock_and_no_id(write, map, start, id):
    cars, walkers = write(vehicles(start), "cars.csv"), write(people(start, id), "walkers.csv")
    scenario = lw.make_scenario(cars, map=map, pedestrians=walkers)
    assert walker_after_two_seconds(scenario) == [80, 2]


@pytest.mark.parametrize(
    "names",
    [
        ("vehicle_tracks_007.csv", "pedestrian_tracks_007.csv"),
        ("Veh_smoothed_tracks.csv", "Ped_smoothed_tracks.csv"),
    ],
)
def test_either_file_of_a_data_sets_pair_stands_for_both(write, map, tmp_path, names):
    pair = [write(vehicles(), names[0]), write(people(), names[1])]
    for choice in (*pair, pair, tmp_path):
        assert walker_after_two_seconds(lw.make_scenario(choice, map=map), seed=1) == [80, 2]
    assert lw.make_scenario(tmp_path, map=map).world(1).scene == names[0]
    assert len(lw.make_scenario(pair[0], map=map, pedestrians=None).recording.vehicles) == 1

    lw.make_scenario(pair[0], map=map).save(saved := tmp_path / "saved" / "mine.json")
    assert json.loads(saved.read_text())["pedestrians"] == f"../{names[1]}"
    write(people(x=70), names[1])  # which the cache must notice
    assert walker_after_two_seconds(lw.make_scenario(saved)) == [70, 2]

    pair[1].rename(packed := tmp_path / f"{names[1]}.gz")
    packed.write_bytes(gzip.compress(people(x=60).encode()))
    assert walker_after_two_seconds(lw.make_scenario(tmp_path, map=map)) == [60, 2]


def test_a_file_of_pedestrians_may_be_empty(write, map):
    nobody = write(PEOPLE_HEADER, "walkers.csv")
    scenario = lw.make_scenario(write(vehicles(), "cars.csv"), map=map, pedestrians=nobody)
    assert len(scenario.recording.vehicles) == 1


def test_errors_name_the_file_of_pedestrians(write, map):
    cars = write(vehicles(), "cars.csv")
    faults = {"line 2, column x": people(x="far"), "column .* same clock": people(17 * 10**11)}
    for words, text in faults.items():
        with pytest.raises(InputError, match=rf"walkers\.csv: {words}"):
            lw.make_scenario(cars, map=map, pedestrians=write(text, "walkers.csv"))
    with pytest.raises(InputError, match=r"no motor vehicle .* pedestrians=FILE"):
        lw.make_scenario(write(people(), "walkers.csv"), map=map)


@needs_lanelet2
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_real_file_of_pedestrians(data, write):
    folder = data / "drone/sind_xian"
    expected = json.loads((folder / "sind_xian.expected.json").read_text())
    lane = max(lw.load_map(folder / "map.osm").lanes, key=lambda each: each.length)
    places = enumerate(lane.center)
    rows = [f"1,{1000 * k},car,{x},{y},,,,3,1.5" for k, (x, y) in places]
    cars = write("\n".join([TRACK_HEADER, *rows]), "cars.csv")
    walkers = folder / expected["file"]
    scenario = lw.make_scenario(cars, map=folder / "map.osm", pedestrians=walkers, dt=0.1)
    _, *found = scenario.recording.vehicles
    assert [each.kind for each in found] == ["pedestrian"] * expected["num_tracks"]
    with walkers.open() as file:
        wanted = sorted([float(row["x"]), float(row["y"])] for row in csv.DictReader(file))
    assert sorted(np.concatenate([each.states[:, 1:3] for each in found]).tolist()) == wanted
