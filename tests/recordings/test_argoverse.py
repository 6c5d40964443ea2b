"""Argoverse 2, against what the av2 library read."""

import json
import math
import shutil

import numpy as np
import pytest
import shapely

import lanewise as lw

parquet = pytest.importorskip("pyarrow.parquet")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=range(3))
def file(data, request):
    return sorted((data / "argoverse2").glob("*/*.parquet"))[request.param]


@pytest.fixture
def expected(file):
    return json.loads(file.with_suffix(".expected.json").read_text())


@pytest.fixture
def copy(data, tmp_path):
    folder = shutil.copytree(
        sorted((data / "argoverse2").iterdir())[0],
        tmp_path / "scene",
        copy_function=shutil.copyfile,
    )
    folder.chmod(0o755)
    return next(folder.glob("*.parquet"))


def test_replays_match_the_expected_states(file, expected):
    world = lw.make_scenario(file).world(0)
    world.set_behavior(world.ego_id, lw.load_behavior("recorded"))
    assert world.names["AV"] == world.ego_id and len(world.names) == expected["num_tracks"]
    for row in sorted(expected["states"], key=lambda each: each["timestep"]):
        while world.time < row["timestep"] / 10 - 1e-6:
            world.step(0.1)
        id = world.names[row["track_id"]]
        assert math.dist(world.footprint(id).centroid.coords[0], (row["x"], row["y"])) < 0.02
        assert world.state(id)[4] == pytest.approx(row["speed"], abs=0.02)
        assert math.cos(world.state(id)[3] - row["heading"]) > math.cos(0.002)


def test_the_map_has_the_lanes_for_cars_and_all_of_the_drivable_area(file, expected):
    map = lw.make_scenario(file).map
    ids = {each.id for each in map.lanes}
    assert len(map.crosswalks) == expected["num_crossings"]
    assert 0.99 < map.drivable_area.area / expected["drivable_area"] < 1.15
    for row in expected["lanes"]:
        assert (str(row["id"]) in ids) == (row["type"] != "BIKE")
        if row["type"] != "BIKE":
            assert map.lane(str(row["id"])).length == pytest.approx(row["length"], rel=0.02)
    for row in expected["states"]:
        assert not row["in_drivable_area"] or map.drivable_area.contains(
            shapely.Point(row["x"], row["y"])
        )


@pytest.mark.parametrize("behavior", ["careful", "recorded"])
def test_the_recording_cars_route_is_driven(file, behavior):
    world = lw.make_scenario(file).world(0)
    world.set_behavior(world.ego_id, lw.load_behavior(behavior))
    while world.outcome is None:
        world.step(0.1)
    assert world.outcome == "success"


def test_a_folder_of_scenes_serves_for_imitation_and_training(data, tmp_path):
    folder, shown = data / "argoverse2", tmp_path / "shown.safetensors"
    assert len({lw.make_scenario(folder).world(seed).scene for seed in range(6)}) == 3
    result = lw.record_demonstrations(
        folder, "recorded", shown, episodes=6, preset="clean", progress=False
    )
    assert result["success_rate"] == 1
    brief = {"steps": 300, "evaluation_episodes": 3, "progress": False}
    lw.train(folder, tmp_path / "run", algo="bc", demonstrations=shown, **brief)
    assert lw.load_policy(tmp_path / "run")(np.zeros((1, 195), np.float32)).shape == (1,)


def test_another_track_can_be_the_ego(copy):
    names = lw.make_scenario(copy).world(0).names
    other = next(name for name in names if name != "AV")
    for choice in (other, names[other]):
        assert lw.make_scenario(copy, ego=choice).world(0).ego_id == names[other]
    with pytest.raises(ValueError, match="did you mean 'AV'"):
        lw.make_scenario(copy, ego="AVV")


def test_the_order_of_rows_and_the_types_of_columns_do_not_matter(copy):
    import pyarrow as arrow

    before, table = lw.make_scenario(copy).world(0).native.states(), parquet.read_table(copy)
    table = table.take(np.random.default_rng(0).permutation(len(table)))
    for name, kind in (("timestep", arrow.float32()), ("track_id", arrow.large_string())):
        table = table.set_column(table.column_names.index(name), name, table[name].cast(kind))
    parquet.write_table(table, copy, compression="zstd")
    assert lw.make_scenario(copy).world(0).native.states().tolist() == before.tolist()


def test_what_is_missing_is_named(copy):
    parquet.write_table(parquet.read_table(copy).drop_columns("heading"), copy)
    with pytest.raises(ValueError, match=r"\.parquet: .*needs one column heading"):
        lw.make_scenario(copy)
    next(copy.parent.glob("log_map*")).unlink()
    with pytest.raises(ValueError, match="needs its map, log_map_archive_"):
        lw.make_scenario(copy)
