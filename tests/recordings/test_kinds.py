"""What kind of road user a file's words, or else a size, stand for."""

import pytest
from map_files import commonroad, lanelet
from recording_files import TRACK_HEADER, moving_obstacle

import lanewise as lw
from lanewise.recordings.commonroad import read_commonroad
from lanewise.recordings.tracks import read_tracks

CAR, LONG, NARROW, SMALL = (4, 2), (12, 2.5), (1.8, 0.6), (0.5, 0.5)


@pytest.mark.parametrize(
    ("type", "size", "kind", "has_motor"),
    [
        ("taxi", LONG, "car", True),
        ("truck", CAR, "lorry", True),
        ("bus", LONG, "bus", True),
        ("motorcycle", NARROW, "motorcycle", True),
        ("bicycle", CAR, "bicycle", False),
        ("pedestrian", NARROW, "pedestrian", False),
        ("train", LONG, "object", False),
        ("unknown", LONG, "lorry", False),
        ("unknown", SMALL, "pedestrian", False),
    ],
)
def test_commonroad_types(write, type, size, kind, has_motor):
    path = write(commonroad(lanelet(1), moving_obstacle(5, 10, type, size)))
    for _ in ("read", "cached"):
        [vehicle] = read_commonroad(path).vehicles
        assert (vehicle.kind, vehicle.is_motor_vehicle) == (kind, has_motor)


def test_what_stands_and_is_unknown_is_an_object(write):
    path = write(commonroad(lanelet(1), moving_obstacle(5, 10, "unknown", tag="staticObstacle")))
    assert read_commonroad(path).vehicles[0].kind == "object"


@pytest.mark.parametrize(
    ("type", "size", "kind", "has_motor"),
    [
        ("Car", LONG, "car", True),
        ("truck", CAR, "lorry", True),
        ("bus", LONG, "bus", True),
        ("motorbike", NARROW, "motorcycle", True),
        ("cyclist", SMALL, "bicycle", False),
        ("pedestrian/bicycle", NARROW, "bicycle", False),
        ("pedestrian/bicycle", ("", ""), "pedestrian", False),
        ("animal", NARROW, "object", False),
        ("", CAR, "car", True),
        ("vehicle", LONG, "lorry", True),
    ],
)
def test_agent_types(write, type, size, kind, has_motor):
    path = write(f"{TRACK_HEADER}\n1,0,{type},5,0,0,0,0,{size[0]},{size[1]}", "tracks.csv")
    [vehicle] = read_tracks(path, lw.load_map(write(commonroad(lanelet(1))))).vehicles
    assert (vehicle.kind, vehicle.is_motor_vehicle) == (kind, has_motor)
