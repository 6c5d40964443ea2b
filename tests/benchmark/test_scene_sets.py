"""A scene set is one scenario, whose episodes take place on different maps."""

import json
import shlex
from pathlib import Path

import pytest
from benchmarks import benchmark, untimed
from reports import Report
from scenes import finish

import lanewise as lw


@pytest.fixture
def files(tmp_path):
    """Two scenes, on roads at y = 0 and y = 1,000 m."""
    found = [tmp_path / "near.json", tmp_path / "far <b>.json"]
    for file, y in zip(found, (0, 1000), strict=True):
        lane = {"id": "a", "center": [[0, y], [300, y]], "speed_limit": 10 + y / 100}
        lw.make_scenario({"name": "map", "map": [lane], "vehicles": 3, "distance": 60}).save(file)
    return found


def test_each_episode_is_that_of_its_scene(tmp_path, files):
    scenes = lw.make_scenario(files)
    rows, summary = benchmark({"set": scenes}, ["idm"], tmp_path, episodes=9)
    assert [row["scenario"] for row in summary["results"]] == ["set"]
    assert not rows[-1]["plan_time_median"]  # so the last were driven as a batch
    for seed, row in enumerate(rows):
        world = finish(lw.make_scenario(files[seed % 2]), lw.load_behavior("idm"), seed)
        assert (row["outcome"], int(row["steps"])) == (world.outcome, round(world.time / 0.2))
        assert row["scene"] == files[seed % 2].name


def test_a_scene_that_cannot_be_batched_is_driven_through_plan(tmp_path, files):
    lw.make_scenario(files[1], action_delay=3).save(files[1])
    scenes = {"set": lw.make_scenario(files)}
    many, _ = benchmark(scenes, ["idm"], tmp_path, episodes=8)
    single, _ = benchmark(scenes, ["idm"], tmp_path, episodes=3, seed=5)
    assert untimed(many[5:]) == untimed(single)


def test_a_replay_names_its_scene_and_shows_its_map(tmp_path, files):
    scenes = lw.make_scenario(files)
    benchmark({"set": scenes}, ["idm"], tmp_path, episodes=2)
    report = Report(tmp_path)
    assert len(report.replays()) == 2
    for (key, _), replay in report.replays().items():
        expected = scenes.world(key[2])
        assert expected.scene in report.texts
        assert max(abs(each["origin"][1] - 1000 * key[2]) for each in replay["road"]) <= 128
        words = shlex.split(report.scene_commands()[key])
        assert Path(expected.scene).stem in words[2]
        again = lw.make_scenario(words[2]).world(int(words[words.index("--seed") + 1]))
        assert (again.state(again.ego_id) == expected.state(expected.ego_id)).all()


@pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")
def test_a_command_names_a_scenes_own_file_unless_the_set_changes_it(tmp_path, data):
    file = min((data / "commonroad-set").glob("*.xml")).resolve()
    scenes = {"plain": [file], "changed": lw.make_scenario([file], action_delay=1)}
    benchmark(scenes, ["idm"], tmp_path, episodes=1)
    plain, changed = (shlex.split(each)[2] for each in Report(tmp_path).scene_commands().values())
    assert plain == str(file)
    assert lw.make_scenario(changed).action_delay == 1


@pytest.mark.spawning
def test_a_worker_reads_only_the_scenes_it_drives_and_blames_no_planner(tmp_path, files):
    scenes = {"set": lw.make_scenario(files)}
    fields = json.loads(files[1].read_text())
    files[1].write_text(json.dumps(fields | {"vehicles": 4000}))
    [row], _ = benchmark(scenes, ["idm"], tmp_path, episodes=1, workers=1)
    assert (row["scene"], row["cause"]) == ("near.json", "")
    with pytest.raises(ValueError, match=r"far <b>.*impossible density"):
        benchmark(scenes, ["idm"], tmp_path, episodes=2, workers=1)


def test_a_run_starts_afresh_if_any_scene_has_changed(tmp_path, files):
    def interrupt(views):
        raise KeyboardInterrupt

    counts = []
    for addition in ("", "", " "):
        files[1].write_text(files[1].read_text() + addition)
        with pytest.raises(KeyboardInterrupt):
            benchmark({"set": files}, ["idm"], tmp_path, metrics={"stop": interrupt})
        counts.append(len([*tmp_path.glob("unfinished-*.sqlite")]))
    assert counts == [1, 1, 2]


def test_check_takes_the_first_scene_and_falsify_refuses(tmp_path, files):
    scenes = lw.make_scenario(files)
    broken = lw.LearnedBehavior(lambda batch: 1 / 0, "frenet", "macro")
    finding = lw.check_behavior(broken, [scenes], workers=0)[0]
    assert f"scene {scenes.world(0).scene}, with seed 0" in finding.detail
    with pytest.raises(ValueError, match="one scene, not a set"):
        lw.falsify("idm", scenes, tmp_path)
