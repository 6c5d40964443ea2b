import hashlib
import json
import shlex
import subprocess
import sys

import numpy as np
import planners
import pytest
from benchmarks import benchmark, read, untimed
from scenes import ALL_SCENARIOS, finish, run

import lanewise as lw
from lanewise.benchmark.keys import summary_in_memory
from lanewise.benchmark.metrics import METRICS, Metric
from lanewise.benchmark.suites import SUITES
from lanewise.cli.leaderboard import print_benchmark


def test_rows_are_the_episodes_of_consecutive_seeds(tmp_path, agent_path):
    names = ["mobil", "random", str(agent_path)]
    returned = lw.run_benchmark(
        ["merging", "onramp"], names, tmp_path, episodes=8, seed=10, progress=False
    )
    rows, summary = read(tmp_path)
    assert (len(rows), summary["format"], summary["results"]) == (48, 1, returned)
    for row in rows:
        scenario, behavior = lw.make_scenario(row["scenario"]), lw.load_behavior(row["behavior"])
        world = finish(scenario, behavior, int(row["seed"]))
        assert (row["outcome"], int(row["steps"])) == (world.outcome, round(world.time / 0.2))
    for result, part in zip(returned, np.split(np.array(rows), 6), strict=True):
        assert [int(row["seed"]) for row in part] == [*range(10, 18)]
        assert all(result[key] == part[0][key] for key in ("scenario", "behavior"))
        for outcome in lw.Outcome:
            assert result[f"{outcome}_rate"] == np.mean([row["outcome"] == outcome for row in part])
        speeds = [float(row["mean_speed"]) for row in part]
        assert result["mean_speed"] == pytest.approx(np.mean(speeds))
        assert 0 < result["plan_time_median"] <= result["plan_time_p99"]
    assert {path.name for path in tmp_path.iterdir()} == {
        "episodes.csv",
        "summary.json",
        "report.html",
    }


def test_the_mean_speed_is_that_after_each_step(tmp_path):
    speeds = run(lw.make_scenario("merging").world(10), 20)[:, 4]
    [row], _ = benchmark(["merging"], ["idm"], tmp_path, episodes=1, seed=10)
    assert float(row["mean_speed"]) == pytest.approx(speeds.mean())


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [
        *ALL_SCENARIOS,
        {"name": "merging", "observation_noise": 0.3, "action_noise": 0.1, "action_delay": 2},
    ],
    ids=str,
)
def test_batched_episodes_equal_those_driven_through_plan(tmp_path, agent_path, scenario):
    runs = agent_path.parent / "runs"
    behaviors = {name: runs / name for name in ("ppo-recurrent", "sac-graph", "fqf")}
    behaviors |= {"agent": agent_path, "gap-merge": "gap-merge"}
    # The first five seeds go through Plan, so seeds 5 to 9 do in one run and not in the other.
    batched, _ = benchmark({"s": scenario}, behaviors, tmp_path, episodes=10)
    single, _ = benchmark({"s": scenario}, behaviors, tmp_path, episodes=5, seed=5)
    batched = [row for row in batched if int(row["seed"]) >= 5]
    assert untimed(batched) == untimed(single)
    assert all(row["plan_time_median"] for row in single)
    assert not any(row["plan_time_median"] for row in batched[:20])


def test_each_episode_gets_a_fresh_copy_of_a_stateful_behavior(tmp_path):
    behaviors = {"object": planners.Tiring(), "class": "planners:Tiring"}
    both, _ = benchmark(["merging"], behaviors, tmp_path, episodes=2)
    second, _ = benchmark(["merging"], behaviors, tmp_path, episodes=1, seed=1)
    assert untimed(both[1::2]) == untimed(second)


def test_labels_stay_text(tmp_path):
    labels = ["=1+1", "+1", "@SUM(1)", "\t-1", 'a,"b"\nü']
    rows, summary = benchmark({"=s": "merging"}, dict.fromkeys(labels, "idm"), tmp_path, episodes=1)
    assert [row["behavior"] for row in rows] == [*(f"'{each}" for each in labels[:-1]), labels[-1]]
    assert rows[0]["scenario"] == "'=s"
    assert [result["behavior"] for result in summary["results"]] == labels


def test_a_metric_of_ones_own_gets_every_step(tmp_path):
    metrics = {"top": "planners:top_speed", "views": len, "never": lambda views: None}
    rows, summary = benchmark(
        ["merging"], ["constant(acceleration=1)"], tmp_path, episodes=7, metrics=metrics
    )
    for row in rows:
        start = lw.make_scenario("merging").world(int(row["seed"])).state(0)[4]
        assert float(row["top"]) == pytest.approx(start + 0.2 * int(row["steps"]), abs=1e-3)
        assert (float(row["views"]), row["never"]) == (int(row["steps"]) + 1, "")
    [result] = summary["results"]
    assert result["top"] == pytest.approx(np.mean([float(row["top"]) for row in rows]))
    assert result["never"] is None
    assert summary["metrics"]["top"]["meaning"] == "The ego's highest speed."


def test_a_metric_of_ones_own_keeps_a_name_that_was_free_in_the_release(tmp_path, capsys):
    names = ["scene", "start", "score", "clean", "clean_rate", "speed", "lost_pace", "units"]
    arguments, options = (["merging"], ["constant", "gap-merge"]), {"episodes": 8}
    plain_rows, plain = benchmark(*arguments, tmp_path / "plain", **options)
    metrics = dict.fromkeys(names, lambda views: -len(views))
    returned = lw.run_benchmark(*arguments, tmp_path, metrics=metrics, workers=0, **options)
    rows, summary = read(tmp_path)
    assert returned == summary["results"]
    assert [*rows[0]][22 : 22 + len(names)] == names
    for row, expected in zip(rows, plain_rows, strict=True):
        assert {float(row[name]) for name in names} == {-int(row["steps"]) - 1}
        assert all(row[f"lanewise.{name}"] == expected[name] for name in expected.keys() & names)
    for row, expected in zip(returned, plain["results"], strict=True):
        assert all(row["intervals"][name][0] <= row[name] < 0 for name in names)
        assert all(row[f"lanewise.{name}"] == expected[name] for name in expected.keys() & names)
    assert summary["score_comparisons"] == plain["score_comparisons"]
    print_benchmark(summary_in_memory(summary))
    assert capsys.readouterr().out.splitlines()[3].split()[:2] == [
        "gap-merge",
        f"{plain['results'][1]['score']:.1f}",
    ]
    same = lw.compare_benchmarks(tmp_path / "plain", tmp_path)
    assert (same["worse_episodes"], same["tests"][0]["new"]) == (0, same["tests"][0]["old"])


@pytest.mark.parametrize(
    ("kind", "key"), [("mean", "min_minded_gap"), ("flag", "min_minded_gap_rate")]
)
def test_one_entry_shows_a_value_of_the_core_everywhere(tmp_path, capsys, kind, key):
    """The core reports this one for `falsify`, and the table does not list it."""
    places = {"in_leaderboard": True, "in_terminal": (99, "minded")}
    METRICS.append(Metric("min_minded_gap", "Minded", "m", None, "Its sense.", kind, **places))
    try:
        rows, summary = benchmark(["merging"], ["mobil"], tmp_path, episodes=7)
        print_benchmark(summary)
    finally:
        METRICS.pop()
    values = [float(row["min_minded_gap"]) for row in rows if row["min_minded_gap"]]
    [result] = summary["results"]
    assert 0 < result[key] == pytest.approx(np.mean(values))
    assert result["intervals"][key][0] <= result[key]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'title="Its sense.">Minded</th>' in page and "<h3>Minded</h3>" in page
    assert "minded" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenarios": "quick"}, "did you mean 'quick-v1'"),
        ({"behaviors": "idm"}, "must be a list"),
        ({"behaviors": []}, "at least one behavior"),
        ({"behaviors": {3: "idm"}}, "labels of behaviors"),
        ({"episodes": 0}, "episodes must be"),
        ({"workers": -1}, "workers must be"),
        ({"timeout": 0}, "timeout must be"),
        ({"rss": {"respons_time": 1}}, "rss: .* did you mean 'response_time'"),
        ({"metrics": {"progress": len}}, "name your metric otherwise"),
        ({"metrics": {"=x": len}}, "letters, digits"),
        ({"metrics": {"x": 3}}, "must be a function"),
        ({"metrics": {"x": lambda views: "fast"}}, "metric 'x' failed in merging with seed 0"),
        ({"metrics": {"x": lambda views: 1 / 0}}, "ZeroDivisionError"),
    ],
)
def test_a_mistake_is_explained(tmp_path, options, message):
    arguments = {"scenarios": ["merging"], "behaviors": ["idm"], "episodes": 1} | options
    with pytest.raises(ValueError, match=message):
        benchmark(folder=tmp_path, **arguments)
    assert not (tmp_path / "summary.json").exists()


def test_a_rows_command_repeats_it(tmp_path):
    scenarios = {"it's light": lw.make_scenario("merging", density="light")}
    behaviors = {
        "$(close)": lw.load_behavior("mobil", time_headway=0.5),
        "mine": planners.Cautious(),
    }
    rows, summary = benchmark(
        scenarios, behaviors, tmp_path / "a b", episodes=3, seed=4, rss={"response_time": 1}
    )
    commands = [row["command"] for row in summary["results"]]
    assert commands[1] == ""
    subprocess.run(
        [sys.executable, "-m", *shlex.split(commands[0])], check=True, capture_output=True
    )
    labels = {"scenario": "", "scene": "", "behavior": ""}
    again, _ = read(tmp_path / "a b" / "again")
    assert [row | labels for row in untimed(again)] == [row | labels for row in untimed(rows[:3])]


def test_only_a_whole_suite_carries_its_name(tmp_path):
    _, whole = benchmark("quick-v1", ["constant"], tmp_path)
    _, part = benchmark("quick-v1", ["constant"], tmp_path, episodes=2)
    assert (whole["suite"], whole["episodes"], part["suite"]) == ("quick-v1", 30, None)
    assert [row["scenario"] for row in whole["results"]] == ["merging", "highway", "intersection"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("quick-v1", "8c6d8b7762ac"),
        ("standard-v1", "c7ab6d268d7d"),
        ("robust-v1", "86c5e6d347a9"),
        ("standard-v2", "4d2fb5a51e86"),
        ("robust-v2", "915d688df8b4"),
    ],
)
def test_a_suite_never_changes(name, expected):
    """Other starts or drivers need a new version, or results could not be compared."""
    digest = hashlib.sha256(str(SUITES[name].episodes).encode())
    for label, choice in SUITES[name].scenarios.items():
        scenario = lw.make_scenario(choice)
        fields = scenario.model_dump(
            include={"dt", "time_limit", "observation_noise", "action_noise", "action_delay"}
        )
        starts = scenario.world(7).observe(0).other_states.round(1) + 0.0
        digest.update(
            json.dumps([label, fields, scenario.drivers.to_dict(), starts.tolist()]).encode()
        )
    assert digest.hexdigest()[:12] == expected


def test_the_second_suites_have_every_scenario_but_highway():
    standard, robust = SUITES["standard-v2"], SUITES["robust-v2"]
    assert {*standard.scenarios} == {*ALL_SCENARIOS, "motorway", "town"} - {"highway"}
    imperfect = SUITES["robust-v1"].scenarios["merging-imperfect"]
    assert [*robust.scenarios.values()] == [imperfect | {"name": x} for x in standard.scenarios]
    assert standard.episodes == robust.episodes == 200


def test_todays_files_hold_all_that_the_format_1_fixture_does(tmp_path, agent_path):
    old_rows, old = read(agent_path.parent)
    rows, summary = benchmark(["merging", "onramp"], ["idm", "mobil"], tmp_path, episodes=2)
    assert [*old_rows[0]] == [*rows[0]][: len(old_rows[0])]
    assert old.keys() <= summary.keys()
    for key in ("results", "overall", "comparisons"):
        assert old[key][0].keys() <= summary[key][0].keys()
    assert lw.make_scenario(old["scenarios"]["merging"]).name == "merging"
