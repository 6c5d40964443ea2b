"""Results depend on nothing but the job, and a planner's fault costs one episode."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import planners
import pytest
from benchmarks import assert_equal_results, benchmark, read, untimed

import lanewise as lw

pytestmark = pytest.mark.spawning

WITH_PLANNERS = os.environ | {"PYTHONPATH": str(Path(planners.__file__).parent)}


def test_any_number_of_workers_gives_the_same_rows(tmp_path, agent_path):
    class Local(planners.Cautious):
        pass

    behaviors = {"agent": agent_path, "idm": "idm", "erratic": "planners:Erratic", "local": Local()}
    none, one, two = (
        benchmark(["merging", "onramp"], behaviors, tmp_path, episodes=12, workers=count)
        for count in (0, 1, 2)
    )
    assert_equal_results(none, one)
    assert_equal_results(one, two)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raises", "KeyError: '=no way' (planners.py, line"),
        ("answers_nonsense", "the trajectory of behavior Faulty for vehicle 0 is not finite"),
        ("exits", "SystemExit: 4"),
        ("kills_its_process", "its process exited with status 3 during Plan"),
        ("crashes", "its process died of signal 11 (Segmentation fault) during Plan"),
        ("hangs", "Plan took longer than 2 s"),
        ("crashes_and_leaves_a_child", "its process exited with status 3 during Plan"),
    ],
)
def test_a_fault_costs_its_episode_alone(tmp_path, fault, cause):
    faulty = {"it": f"planners:Faulty(fault={fault})"}
    rows, summary = benchmark(["merging"], faulty, tmp_path, episodes=3, workers=1, timeout=2)
    sound, _ = benchmark(["merging"], {"it": "planners:Cautious"}, tmp_path, episodes=3)
    assert untimed(rows[::2]) == untimed(sound[::2])
    assert (rows[1]["outcome"], rows[1]["progress"]) == ("error", "0.0")
    assert rows[1]["cause"].startswith(cause)
    [result] = summary["results"]
    assert result["error_rate"] == 1 / 3
    assert result["errors"] == [{"cause": rows[1]["cause"], "episodes": 1, "seed": 1}]
    assert sum(result[f"{each}_rate"] for each in (*lw.Outcome, "error")) == pytest.approx(1)


@pytest.mark.parametrize("fail", [lambda: 1 / 0, lambda: os._exit(1)], ids=["raises", "dies"])
def test_a_fault_in_a_batch_costs_its_episode_alone(tmp_path, fail):
    observer = lw.make_observer("frenet")
    poison = observer.observe(lw.make_scenario("merging").world(7).observe(0))

    def policy(batch):
        return fail() if (batch == poison).all(axis=1).any() else [0] * len(batch)

    behaviors = {"it": lw.LearnedBehavior(policy, observer, "macro")}
    rows, _ = benchmark(["merging"], behaviors, tmp_path, episodes=10, workers=1)
    assert [row["seed"] for row in rows if row["outcome"] == "error"] == ["7"]


def test_the_timeout_is_for_each_call_and_not_for_the_episode(tmp_path):
    short = {"s": lw.make_scenario("single_lane", time_limit=4)}
    [row], _ = benchmark(
        short, ["planners:Erratic(pause=0.06)"], tmp_path, episodes=1, workers=1, timeout=1
    )
    assert row["outcome"] == "timeout"
    assert float(row["plan_time_median"]) >= 0.059


def test_a_behavior_that_cannot_be_sent_names_the_remedy(tmp_path):
    locked = planners.Cautious()
    locked.lock = threading.Lock()
    with pytest.raises(ValueError, match="workers=0"):
        benchmark(["merging"], {"it": locked}, tmp_path, workers=1)


def test_a_metric_that_crashes_is_not_blamed_on_the_planner(tmp_path):
    with pytest.raises(ValueError, match="during the metric 'bad'"):
        benchmark(["merging"], ["idm"], tmp_path, workers=1, metrics={"bad": lambda _: os._exit(1)})


def test_a_run_goes_on_where_it_stopped_unless_the_job_has_changed(tmp_path):
    def seeds_driven(**options):
        (tmp_path / "log").unlink(missing_ok=True)
        behaviors = {"it": f"planners:Logged(folder={str(tmp_path)!r})"}
        with pytest.raises(KeyboardInterrupt):
            benchmark(["merging"], behaviors, tmp_path / "out", episodes=9, **options)
        return [*map(int, (tmp_path / "log").read_text().split())]

    (tmp_path / "interrupt").touch()
    assert seeds_driven() == [*range(7)]
    assert seeds_driven(rss={"response_time": 1}) == [*range(7)]
    assert seeds_driven() == [6]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_resumes_to_the_same_rows(tmp_path, ending):
    behaviors = ["gap-merge", "planners:Erratic(pause=0.001)"]
    command = [sys.executable, "-m", "lanewise", "benchmark", "--scenario", "merging"]
    command += ["--episodes", "24", "--workers", "2", "--out", tmp_path / "cut"]
    command += [word for each in behaviors for word in ("--behavior", each)]
    with subprocess.Popen(command, env=WITH_PLANNERS, stderr=subprocess.DEVNULL) as process:
        # Each finished episode adds to the journal.
        while sum(each.stat().st_size for each in tmp_path.glob("cut/*-wal")) < 100_000:
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(ending)
    assert not (tmp_path / "cut" / "summary.json").exists()
    resumed = subprocess.run(command, env=WITH_PLANNERS, capture_output=True, text=True, check=True)
    assert "Resuming after" in resumed.stderr
    whole = benchmark(["merging"], behaviors, tmp_path / "whole", episodes=24)
    assert_equal_results(read(tmp_path / "cut"), whole)


def test_an_edited_planner_starts_afresh(tmp_path):
    source = Path(planners.__file__).read_text()
    script = "import lanewise as lw, mine\n"
    script += "class Own(mine.Logged): pass\n"
    script += "lw.run_benchmark(['merging'], {'it': Own('.')}, 'out', episodes=9, workers=0)"
    (tmp_path / "interrupt").touch()
    logs = []
    for text in (source, source, source + "# edited"):
        (tmp_path / "mine.py").write_text(text)
        (tmp_path / "log").write_text("")
        subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False
        )
        logs.append(len((tmp_path / "log").read_text().split()))
    assert logs == [7, 1, 7]


def test_a_workers_first_episode_has_torch_seeded_too(tmp_path):
    later, _ = benchmark(["merging"], ["planners:Torchy"], tmp_path / "a", episodes=2, workers=1)
    first, _ = benchmark(
        ["merging"], ["planners:Torchy"], tmp_path / "b", episodes=1, seed=1, workers=1
    )
    assert later[0]["mean_speed"] != later[1]["mean_speed"] == first[0]["mean_speed"]
