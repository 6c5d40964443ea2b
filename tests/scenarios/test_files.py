"""Scenario files of our own format."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from map_files import opendrive, road
from scenes import ALL_SCENARIOS, all_states, finish
from stored import FORMAT_1

import lanewise as lw

TOML = (FORMAT_1 / "scenario.toml").read_text()


@pytest.fixture
def make(tmp_path):
    def from_text(text, name="mine.toml", **fields):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return lw.make_scenario(tmp_path / name, **fields)

    return from_text


@pytest.mark.parametrize("name", ["scenario.toml", "scenario.json"])
def test_a_format_1_file_gives_what_it_describes(name):
    scenario = lw.make_scenario(FORMAT_1 / name)
    world = scenario.world(seed=5)
    assert [lane.id for lane in world.map.lanes] == ["right", "left"]
    assert (len(world.vehicle_ids), scenario.time_limit) == (8, 25)
    assert (dict(world.goal.sections), world.goal.speed) == ({"left": (200, 230)}, (5, 20))
    np.testing.assert_allclose(world.state(0), [0, 20, 0, 0, 10])
    assert world.footprint(7).area == pytest.approx(12 * 2.5)
    world.step(1)
    np.testing.assert_allclose(world.state(1), [1, 120, 0, 0, 0])
    assert 11 < world.state(7)[4] <= 12
    assert finish(scenario, lw.load_behavior("gap-merge"), seed=5).outcome == "success"


def test_each_placed_vehicle_has_its_own_behavior(make):
    extra = '[[placed]]\nlane = "left"\ns = 5\nbehavior = { name = "constant", acceleration = 2 }'
    world = make(TOML + extra, vehicles=4).world()
    world.step(2)
    np.testing.assert_allclose(world.state(3), [2, 9, 3.5, 0, 4], atol=1e-4)


def test_placed_vehicles_alone_bring_no_other_traffic(make):
    assert make(TOML.replace("vehicles = 8", "")).world().vehicle_ids == [0, 1, 7]


def test_a_file_may_vary_a_built_in_scenario_and_keywords_vary_the_file(make):
    text = 'format = 1\nname = "highway"\nlanes = 2\n[drivers]\nyielding_share = 0'
    drivers = {"yielding_share": 0, "politeness": (0, 0)}
    assert make(text, drivers={"politeness": (0, 0)}, vehicles=9) == lw.make_scenario(
        "highway", lanes=2, vehicles=9, drivers=drivers
    )


@pytest.mark.parametrize(
    "name", [*ALL_SCENARIOS, FORMAT_1 / "scenario.toml"], ids=lambda each: Path(each).name
)
def test_a_scenario_survives_saving_and_pickling(name, tmp_path):
    scenario = lw.make_scenario(name, action_delay=1)
    scenario.save(tmp_path / "saved.json")
    for again in (lw.make_scenario(tmp_path / "saved.json"), pickle.loads(pickle.dumps(scenario))):
        assert again == scenario
        np.testing.assert_array_equal(all_states(again.world(3)), all_states(scenario.world(3)))


def test_a_folder_with_a_scenario_and_its_map_can_be_moved(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "road.xodr").write_text(opendrive(road(7)))
    lw.make_scenario(tmp_path / "here" / "road.xodr").save(tmp_path / "here" / "sub" / "s.json")
    assert json.loads((tmp_path / "here" / "sub" / "s.json").read_text())["map"] == "../road.xodr"
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert lw.make_scenario(tmp_path / "there" / "sub" / "s.json").map.lanes[0].id.startswith("7/")


def test_a_file_from_windows_reads_the_same(make):
    assert make(b"\xef\xbb\xbf" + TOML.replace("\n", "\r\n").encode(), "MINE.TOML") == make(TOML)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "", "format is missing"),
        ("format = 1", "format = 2", "format 2, but this lanewise reads format 1"),
        ("time_limit = 25", "time_limit = ", r"not valid TOML.*line 2"),
        ("time_limit", "timelimit", "did you mean 'time_limit'"),
        ("vehicles = 8", "vehicles = 400", "vehicles: 400 is an impossible density"),
        ("s = 20", "s = nan", "ego.*s: input should be a finite number"),
        ("s = 20", "s = 500", "ego: s must be from 0 to 300 m on lane 'right'"),
        ("s = 20", "s = 20\noffset = -1.5", "ego: it starts partly or wholly off the road"),
        ("s = 20", "", "ego: without s"),
        ("s = 120", "s = 22", "ego and vehicle 1 overlap"),
        ("s = 120", "", "vehicle 1: s must be"),
        ("x = 60", "", "placed.1: give either lane and s"),
        ("id = 7", "id = 1", "two vehicles have the id 1"),
        ('"parked"', '"os:abort"', "Files run no code"),
        ('"parked"', '"parked"\nspeed = 3', "a parked vehicle has no speed"),
        ("desired_speed = 12 }", "desired_sped = 12 }", "did you mean 'desired_speed'"),
        ('lane = "left", start', 'lane = "middle", start', "no lane 'middle'"),
        ("end = 230", "end = 100", "goal: 200.0 to 100.0 m is not on lane"),
        ('left = "left"', 'left = "nowhere"', "links to lane 'nowhere'"),
        ("[300, 0]", "[1e300, 0]", "coordinates must be within"),
    ],
)
def test_a_fault_is_named_with_its_file(make, old, new, message):
    assert TOML.count(old) == 1
    with pytest.raises(ValueError, match=rf"mine\.toml: .*{message}"):
        make(TOML.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "format is missing"),
        ('{"format": 1}', "give the name of a built-in scenario"),
        ('{"format": 1, "name": []}', "unknown scenario"),
        ('{"format": 1, "name": "highway", "lanes": 2, "lanes": 3}', "'lanes' is repeated"),
        ('{"format": 1, "map": "gone.xodr"}', "gone.xodr"),
        ('{"format": 1, "map": "mine.json"}', "it is not XML"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=range(7),
)
def test_a_fault_in_json_is_named_with_its_file(make, text, message):
    with pytest.raises(ValueError, match=rf"mine\.json: .*{message}"):
        make(text, "mine.json")
