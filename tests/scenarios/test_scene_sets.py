"""A folder or a list as one scenario."""

import copy
import gc
import json
import pickle
import shutil
import weakref

import numpy as np
import pytest
from map_files import commonroad, lanelet
from recording_files import recording, track_file
from scenes import all_states
from stored import FORMAT_1

import lanewise as lw
from lanewise.scenarios import scene_memory, scene_sources, scene_summaries

pytestmark = pytest.mark.usefixtures("cache")

NAMES = ["a.xml", "b.xml", "c.xml"]


@pytest.fixture
def folder(tmp_path):
    """Of its three scenes, the first two have the same lanes, and the second the most cars."""
    (folder := tmp_path / "town").mkdir()
    (folder / "c.xml").write_text(recording(30, length=300))
    (folder / "b.xml").write_text(recording(*range(20, 300, 12)))
    (folder / "a.xml").write_text(recording(10, 50))
    return folder


@pytest.fixture
def made(monkeypatch):
    """The names of the files that sets make scenes of."""
    names, make = [], scene_sources.make_scene

    def noting(fields, file, changes):
        names.append(file and file.name)
        return make(fields, file, changes)

    monkeypatch.setattr(scene_sources, "make_scene", noting)
    return names


def episode(scenario, seed, dt=1.0):
    world = scenario.world(seed)
    world.step(dt)
    return world.ego_id, all_states(world).tolist()


def labels(scenario, count):
    return [scenario.world(seed).scene for seed in range(count)]


def test_the_seed_picks_each_file_in_turn(folder):
    scenes = lw.make_scenario(f"{folder}/")
    assert isinstance(scenes, lw.Scenario)
    assert (scenes.label, scenes.dt, scenes.goal) == ("town", 0.5, None)
    for seed in [*range(7), 2**64 - 1]:
        assert scenes.world(seed).scene == NAMES[seed % 3]
        assert episode(scenes, seed) == episode(lw.make_scenario(folder / NAMES[seed % 3]), seed)
    with pytest.raises(ValueError, match=r"town is a set of scenes.*world\(seed\)\.map"):
        _ = scenes.map


def test_a_list_takes_every_kind_of_scenario_and_labels_each_apart(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / "village")
    short = lw.make_scenario("merging", time_limit=3)
    members = ["merging", short, {"name": "exit"}, folder, [other / "a.xml"], str(folder / "c.xml")]
    scenes = lw.make_scenario(members)
    assert labels(scenes, 9) == [
        *("merging", "merging #2", "exit", "town/a.xml", "b.xml", "c.xml"),
        *("village/a.xml", "c.xml #2", "merging"),
    ]
    assert (scenes.scene_for(1).time_limit, scenes.label) == (3, "merging+merging+4-more")


def test_scenes_take_the_longest_dt_and_move_as_they_do_alone(folder):
    (folder / "a.xml").write_text(recording(10, 50).replace('Size="0.5"', 'Size="0.1"'))
    for _ in ("read", "cached"):
        scenes = lw.make_scenario(["merging", folder / "a.xml"])
        assert scenes.dt == scenes.scene_for(0).dt == scenes.scene_for(1).dt == 0.2
        assert episode(scenes, 1) == episode(lw.make_scenario(folder / "a.xml"), 1)


def test_fields_apply_to_every_scene(folder):
    scenes = lw.make_scenario(folder, dt=np.float32(0.25), reactive=True)
    scenes = lw.make_scenario(scenes, time_limit=2)
    for each in (scenes, *map(scenes.scene_for, range(3))):
        assert (each.dt, each.time_limit) == (0.25, 2)
    assert all(scenes.scene_for(seed).reactive for seed in range(3))
    assert scenes.model_copy(update={"dt": 0.1}).scene_for(2).dt == 0.1
    with pytest.raises(ValueError, match="did you mean 'reactive'"):
        lw.make_scenario(folder, reactiv=True)
    with pytest.raises(ValueError, match="scenario 'merging': unknown option 'reactive'"):
        lw.make_scenario([folder, "merging"], reactive=True)


def test_a_set_survives_dicts_pickles_and_files_that_move(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenes = lw.make_scenario(
        ["town", "merging", lw.make_scenario("town/a.xml", ego=11)], time_limit=9
    )
    expected = [episode(scenes, seed) for seed in range(5)]
    scenes.save("town/set.json")
    monkeypatch.chdir(folder)
    twins = [lw.make_scenario(json.loads(json.dumps(scenes.to_dict()))), copy.deepcopy(scenes)]
    twins += [pickle.loads(pickle.dumps(scenes)), lw.make_scenario("set.json")]
    for twin in twins:
        assert twin == scenes and hash(twin) == hash(scenes)
        assert [episode(twin, seed) for seed in range(5)] == expected
    moved = lw.make_scenario(folder.rename(tmp_path / "moved") / "set.json")
    assert [episode(moved, seed) for seed in range(5)] == expected


def test_the_stored_file_of_a_set_opens():
    scenes = lw.make_scenario(FORMAT_1 / "scene-set.toml")
    assert labels(scenes, 3) == ["scenario.toml", "merging", "highway"]
    assert scenes.scene_for(2).lanes == 2
    assert {scenes.scene_for(seed).time_limit for seed in range(3)} == {5}


def test_dicts_and_pickles_do_not_grow_with_the_folder(folder):
    few = pickle.dumps(lw.make_scenario(folder))
    for number in range(40):
        shutil.copy(folder / "a.xml", folder / f"copy-{number}.xml")
    scenes = lw.make_scenario(folder)
    assert scenes.to_dict() == {"name": "set", "scenes": [str(folder)]}
    assert len(pickle.dumps(scenes)) == len(few)
    with pytest.raises(ValueError, match="town: scenes were added or removed"):
        pickle.loads(few).world(0)


def test_what_is_no_scene_is_passed_over(folder):
    others = {
        "a.expected.json": '{"file": "a.xml", "format": "CommonRoad"}',
        "a.solution.xml": "<CommonRoadSolution/>",
        "README.txt": "Each track_id is a car.",
        "index.csv": "file,licence",
        "._a.xml": "\0",
        "experiment.toml": 'format = 1\nscenario = "."',
        "d.toml": 'format = 1\nname = "merging"',
    }
    for name, text in others.items():
        (folder / name).write_text(text)
    (folder / "old.xml").mkdir()
    (folder / "old.xml" / "e.xml").write_text(recording(10))
    assert labels(lw.make_scenario(folder), 5) == [*NAMES, "d.toml", "a.xml"]


def test_track_files_are_the_scenes_if_a_map_is_given(tmp_path, write):
    road = write(commonroad(lanelet(1, length=400)), "road.xml")
    files = [write(track_file(x), f"{x}.csv") for x in (10, 20)]
    write("file,licence", "index.csv")
    scenes = lw.make_scenario(tmp_path, map=road)
    assert labels(scenes, 3) == ["10.csv", "20.csv", "10.csv"]
    assert set(scenes.files()) == {road, *files}
    assert scenes.scene_for(0).files() == [files[0], road]
    with pytest.warns(UserWarning, match=r"such as 10\.csv, are no scenes without map=FILE"):
        assert labels(lw.make_scenario(tmp_path), 2) == ["road.xml"] * 2


def test_every_file_that_cannot_be_read_is_named(folder):
    (folder / "b.xml").write_text(recording(10)[:-20])
    (folder / "d.xml").write_text("")
    (folder / "e.xodr").symlink_to(folder / "gone")
    with pytest.raises(ValueError, match=r"b\.xml: not well.*\n.*d\.xml: not well.*\n.*e\.xodr: "):
        lw.make_scenario(folder)


def test_what_is_no_set_is_refused(tmp_path, write):
    for choice, cause in [
        (tmp_path, "holds no map, CommonRoad file or scenario file"),
        (tmp_path / "gone", "gone: there is no such file or folder"),
        ([], "one scene or more"),
        (["mergin"], "did you mean 'merging'"),
        ([3], "not 3"),
        ([""], "unknown scenario ''"),
    ]:
        with pytest.raises(ValueError, match=cause):
            lw.make_scenario(choice)
    with pytest.raises(ValueError, match=r"loop\.toml: .*Does one name itself"):
        lw.make_scenario(write('format = 1\nscenes = ["loop.toml"]', "loop.toml"))


def test_one_warning_sums_up_what_all_files_ignore(folder):
    for name in "ac":
        (folder / f"{name}.xml").write_text(recording(10, extra='<trafficLight id="7"/>'))
    for _ in ("read", "cached"):
        with pytest.warns(UserWarning) as caught:
            labels(lw.make_scenario(folder), 3)
        [warning] = caught
        assert str(warning.message) == (
            "town: ignored traffic lights that govern no lane (in a.xml and 1 more)"
        )
        assert warning.filename == __file__


def test_a_cached_set_loads_each_scene_only_when_it_is_needed(folder, made):
    members = [folder, "merging"]
    alone = [lw.make_scenario(each, dt=0.2) for each in (*folder.iterdir(), "merging")]
    lw.make_scenario(members, dt=0.2)
    made.clear()
    scenes = pickle.loads(pickle.dumps(lw.make_scenario(members, dt=0.2)))
    assert scenes.slots == max(each.slots for each in alone) > min(each.slots for each in alone)
    assert scenes.seats == max(each.seats for each in alone)
    assert sorted(scenes.files()) == [folder / name for name in NAMES]
    assert made == []
    assert scenes.scene_for(1) is scenes.scene_for(5)
    assert made == ["b.xml"]


def test_an_edit_is_noticed(folder):
    (folder / "b.xml").unlink()
    lw.make_scenario(folder)
    before = lw.make_scenario(folder)
    (folder / "a.xml").write_text(recording(*range(20, 300, 6)))
    assert lw.make_scenario(folder).slots == lw.make_scenario(folder / "a.xml").slots > before.slots
    with pytest.raises(ValueError, match=r"a\.xml was given more vehicles"):
        before.world(0)


def test_an_interrupted_first_read_goes_on_and_shows_its_progress(
    folder, made, monkeypatch, capsys
):
    def stop_at_the_last(fields, file, changes, make=scene_sources.make_scene):
        if file.name == "c.xml":
            raise KeyboardInterrupt
        return make(fields, file, changes)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scene_sources, "make_scene", stop_at_the_last)
        lw.make_scenario(folder)
    capsys.readouterr()
    monkeypatch.setattr(scene_summaries, "SILENT_SECONDS", 0)
    lw.make_scenario(folder)
    assert made == NAMES
    assert capsys.readouterr() == (
        "",
        "town: reading scene 3 of 3, c.xml\ntown: read 3 of 3 scenes\n",
    )
    lw.make_scenario(folder)
    assert capsys.readouterr() == ("", "")


def test_scenes_with_the_same_lanes_share_their_map(folder, write):
    first, second, third = map(lw.make_scenario(folder).world, range(3))
    alone = lw.load_map(write(commonroad(lanelet(1, length=400))))
    assert first.map is second.map is alone is not third.map
    slower = lw.load_map(write(commonroad(lanelet(1, "<speedLimit>5</speedLimit>", length=400))))
    assert slower is not alone
    assert lw.make_scenario("merging").map is lw.make_scenario("merging", time_limit=3).map


def test_scenes_beyond_the_limit_on_memory_are_let_go_at_once(tmp_path, write, made, monkeypatch):
    files = [write(recording(10, length=400 + k), f"{k:02}.xml") for k in range(12)]
    one = lw.make_scenario(files[0])
    size = scene_memory.scene_bytes(one) + scene_memory.map_bytes(one.map)
    monkeypatch.setattr(scene_memory, "MOST_BYTES", 4.6 * size)
    scenes = lw.make_scenario(tmp_path)
    made.clear()
    gc.disable()
    try:
        maps = [weakref.ref(scenes.world(seed).map) for seed in range(12)]
        assert [k for k, each in enumerate(maps) if each()] == [0, 1, 2, 3, 11]
    finally:
        gc.enable()
    assert made == [each.name for each in files[4:]]
    assert episode(scenes, 7) == episode(lw.make_scenario(files[7]), 7)


def test_learned_traffic_drives_in_every_scene_and_its_agent_is_among_the_files(
    agent_path, tmp_path
):
    (run := tmp_path / "run").mkdir()
    agent = shutil.copy(agent_path, run / "agent.safetensors")
    scenes = lw.make_scenario(["merging", "onramp"], learned_traffic=run)
    alone = lw.make_scenario("onramp", learned_traffic=run)
    scenes.save(tmp_path / "set.json")
    assert episode(lw.make_scenario(tmp_path / "set.json"), 1) == episode(alone, 1)
    assert episode(alone, 1) != episode(lw.make_scenario("onramp"), 1)
    assert scenes.files() == alone.files() == [agent]
