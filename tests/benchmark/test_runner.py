import csv
import json

import numpy as np
import pytest
from scenes import Steady, finish, run

import lanewise as lw


def read(folder):
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file)), json.loads((folder / "summary.json").read_text())


def test_rows_are_the_episodes_of_consecutive_seeds(tmp_path, agent_path):
    names = ["mobil", "random", str(agent_path)]
    returned = lw.run_benchmark(
        ["merging", "highway"], names, tmp_path, episodes=4, seed=10, progress=False
    )
    rows, summary = read(tmp_path)
    assert (len(rows), summary["format"], summary["results"]) == (24, 1, returned)
    for row in rows:
        scenario, behavior = lw.make_scenario(row["scenario"]), lw.load_behavior(row["behavior"])
        world = finish(scenario, behavior, int(row["seed"]))
        assert (row["outcome"], int(row["steps"])) == (world.outcome, round(world.time / 0.2))
    for result, part in zip(returned, np.split(np.array(rows), 6), strict=True):
        assert [row["seed"] for row in part] == ["10", "11", "12", "13"]
        assert (result["scenario"], result["behavior"]) == (
            part[0]["scenario"],
            part[0]["behavior"],
        )
        for outcome in lw.Outcome:
            assert result[f"{outcome}_rate"] == np.mean([row["outcome"] == outcome for row in part])
        assert result["mean_speed"] == pytest.approx(
            np.mean([float(row["mean_speed"]) for row in part])
        )
    speeds = run(lw.make_scenario("merging").world(10), 20)[:, 4]
    (idm,) = lw.run_benchmark(["merging"], ["idm"], tmp_path, episodes=1, seed=10, progress=False)
    assert idm["mean_speed"] == pytest.approx(speeds.mean())


def test_each_episode_gets_a_fresh_copy_of_a_stateful_behavior(tmp_path):
    class Tiring(Steady):
        def Plan(self, dt, world):
            self.acceleration -= 0.5
            return super().Plan(dt, world)

    for name, seed in (("both", 0), ("second", 1)):
        lw.run_benchmark(
            ["merging"],
            {"tiring": Tiring()},
            tmp_path / name,
            episodes=2 - seed,
            seed=seed,
            progress=False,
        )
    assert read(tmp_path / "both")[0][1:] == read(tmp_path / "second")[0]


def test_labels_stay_text(tmp_path):
    labels = ["=1+1", 'a,"b"\nü']
    lw.run_benchmark(
        ["merging"], dict.fromkeys(labels, "idm"), tmp_path, episodes=1, progress=False
    )
    rows, summary = read(tmp_path)
    assert [row["behavior"] for row in rows] == ["'=1+1", labels[1]]
    assert [result["behavior"] for result in summary["results"]] == labels


def test_a_failing_planner_names_its_seed_and_leaves_no_files(tmp_path):
    with pytest.raises(ValueError, match="with seed 5"):
        lw.run_benchmark(["merging"], {"nan": Steady(np.nan)}, tmp_path, seed=5, progress=False)
    assert list(tmp_path.iterdir()) == []


def test_todays_files_hold_all_that_the_format_1_fixture_does(tmp_path, agent_path):
    old_rows, old_summary = read(agent_path.parent)
    lw.run_benchmark(["merging"], ["idm"], tmp_path, episodes=1, progress=False)
    rows, summary = read(tmp_path)
    assert old_rows[0].keys() <= rows[0].keys()
    assert old_summary.keys() <= summary.keys()
    assert old_summary["results"][0].keys() <= summary["results"][0].keys()
    assert lw.make_scenario(old_summary["scenarios"]["merging"]).name == "merging"
