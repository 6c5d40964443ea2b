"""Intervals and tests count what is independent: scenes, and episodes that differ."""

import random

import numpy as np
import pytest
from benchmarks import benchmark
from map_files import opendrive
from map_files import road as straight_road
from scipy import stats

import lanewise as lw
from lanewise.benchmark.statistics import aggregates, ranking
from lanewise.benchmark.statistics.units import UnitFinder, paired_units

TRACKS = "track_id,timestamp_ms,x,y,length,width\n1,0,10,-2,4,2\n1,3000,40,-2,4,2\n"


class Tossing(lw.BehaviorModel):
    """It has only two ways to drive, so that most of its episodes have a twin."""

    def Plan(self, dt, world):
        braking = world.memory.setdefault("braking", random.choice([0, 8]))
        return lw.single_track(world.ego_state, -braking, 0, dt)


class Raising(lw.BehaviorModel):
    def Plan(self, dt, world):
        raise RuntimeError(f"at {id(world)}")


def road(y=0, **fields):
    lane = {"id": "a", "center": [[0, y], [200, y]], "speed_limit": 10 + y}
    return {"name": "map", "map": [lane], "vehicles": 2, "distance": 30, "time_limit": 6} | fields


@pytest.fixture
def recording(write):
    return lw.make_scenario(
        write(TRACKS, "tracks.csv"), map=write(opendrive(straight_road()), "road.xodr")
    )


def test_one_recorded_episode_counts_once_however_often_it_is_driven(tmp_path, recording):
    behaviors = {"on": "constant", "stop": "constant(acceleration=-8)", "raise": Raising()}
    _, summary = benchmark({"one": recording}, behaviors, tmp_path / "out", episodes=12)
    on, stop, _ = rows = summary["results"]
    assert (on["success_rate"], stop["success_rate"]) == (1, 0)
    assert {(row["episodes"], row["units"]) for row in rows} == {(12, 1)}
    assert on["intervals"]["success_rate"] == pytest.approx([0.025, 1])
    assert on["intervals"]["score"] is None
    assert "12 episodes as 1, because identical" in ranking.describe_units(on)
    comparisons = summary["comparisons"] + summary["score_comparisons"]
    assert {(each["units"], each["p_value"]) for each in comparisons} == {(1, 1)}
    assert comparisons[0]["only_first"] == 12


def test_a_random_planner_counts_in_full_and_so_do_errors_from_other_starts(tmp_path, recording):
    behaviors = {"on": "constant", "toss": Tossing(), "raise": Raising()}
    _, summary = benchmark(
        {"one": recording, "road": road()}, behaviors, tmp_path / "o", episodes=16
    )
    assert [row["units"] for row in summary["results"]] == [1, 16, 1, 16, 16, 16]
    assert [row["units"] for row in summary["overall"]] == [17, 32, 17]
    stops = round(16 * (1 - summary["results"][1]["success_rate"]))
    assert 2 < stops < 14
    assert summary["comparisons"][0]["p_value"] == pytest.approx(2 * 0.5**stops)


def test_each_start_counts_once_unless_its_episodes_differ():
    finder = UnitFinder()
    for start, speed in zip("abcabcab", [1, 1, 1, 1, 2, 1 + 1e-7, 1, 1], strict=True):
        finder.add("scene", start, "success", [speed])
    assert finder.units().numbers.tolist() == [0, 1, 2, 0, 3, 2, 0, 4]
    assert paired_units(np.array([0, 0, 0, 1]), np.array([0, 1, 0, 0])).tolist() == [0, 1, 0, 2]


def test_over_a_set_the_scenes_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(aggregates, "_BLOCK", 5)  # so that a scene spans several
    scenarios = {"three": [road(y) for y in (0, 3, 6)], "two": [road(1), road(2)]}
    behaviors = ["idm", "constant(acceleration=-8)"]
    rows, summary = benchmark(scenarios, behaviors, tmp_path, episodes=21)
    three, _, two, _ = summary["results"]
    assert (three["units"], two["units"], summary["overall"][0]["units"]) == (3, 2, 5)
    speeds = np.array([float(row["mean_speed"]) for row in rows[:21]]).reshape(7, 3).mean(0)
    expected = stats.ttest_1samp(speeds, 0).confidence_interval()
    assert three["intervals"]["mean_speed"] == pytest.approx(np.maximum(expected, 0))
    assert three["intervals"]["error_rate"] == pytest.approx([0, 1 - 0.025 ** (1 / 3)])
    # The scenes have 11 and 10 episodes, and the mean is still that of the episodes.
    assert two["score"] == pytest.approx(np.mean([float(row["score"]) for row in rows[42:63]]))
    scores = [each for each in summary["score_comparisons"] if each["rate"] == "score"]
    assert [each["p_value"] for each in scores] == pytest.approx([2 / 2**3, 2 / 2**2, 2 / 2**5])


def test_each_episode_of_an_endless_scenario_is_a_scene_even_in_a_set(tmp_path):
    endless = {"name": "motorway", "time_limit": 1}
    scenarios = {"alone": endless, "set": [endless, endless | {"network": 3}]}
    _, summary = benchmark(scenarios, ["constant"], tmp_path, episodes=8)
    assert [(row["units"], row["grouped_by"]) for row in summary["results"]] == [
        (8, []),
        (5, ["scene"]),
    ]
    assert [each["units"] for each in lw.compare_benchmarks(tmp_path, tmp_path)["tests"][:4:2]] == [
        8,
        5,
    ]


def test_who_never_finishes_is_best_at_nothing(tmp_path):
    behaviors = {"idm": "idm", "stop": "constant(acceleration=-3)", "raise": Raising()}
    scenario = road(time_limit=20, distance=100)
    _, summary = benchmark({"road": scenario}, behaviors, tmp_path, episodes=4)
    rows = ranking.rows_of(summary, "road")
    assert [(row["behavior"], row["finished"]) for row in rows] == [
        ("idm", 4),
        ("stop", 0),
        ("raise", 0),
    ]
    assert rows[1]["max_acceleration"] < rows[0]["max_acceleration"]
    for key, metric in summary["metrics"].items():
        assert ranking.best_behaviors(rows, key, metric["better"]) <= {"idm"}, key
    assert ranking.best_behaviors(rows, "score", "higher") == {"idm"}


def test_a_lead_that_comes_from_unfinished_episodes_is_no_lead():
    def best(*figures):
        rows = [
            {"behavior": name, "episodes": 100, "finished": finished, "jerk": jerk}
            | {"when_finished": {"jerk": when_finished}}
            for name, (finished, jerk, when_finished) in zip("ab", figures, strict=True)
        ]
        return ranking.best_behaviors(rows, "jerk", "lower")

    assert best((100, 2.0, 2.0), (95, 1.9, 1.95)) == {"b"}
    assert best((100, 2.0, 2.0), (95, 1.9, 2.05)) == set()
    assert best((100, 2.0, 2.0), (60, 1.0, 1.0)) == set()
    assert best((100, 2.0, 2.0), (40, 1.0, 1.0)) == set()
    assert best((100, 2.0, 2.0), (60, 3.0, 3.0)) == {"a"}
    assert best((40, 2.0, 2.0), (40, 1.0, 1.0)) == set()
