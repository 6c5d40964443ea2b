"""Benchmarks in a user's own simulator."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import toy_simulator
from benchmarks import benchmark, read, untimed
from reports import Report
from scenes import Steady, straight_road
from toy_simulator import Approach

import lanewise as lw


def test_the_results_are_those_worked_out_by_hand(tmp_path):
    behaviors = {"host": "host", "steady": Steady(), "stopping": Steady(-4)}
    metrics = {"to_goal": lambda views: views[0].distance_to_goal}
    rows, summary = benchmark(
        ["a"], behaviors, tmp_path, host=Approach, episodes=2, metrics=metrics
    )
    # At 5 m a step, it is past 59 m after 10 steps, and past 37 m after 6.
    cruising = [("success", "10", "0"), ("collision", "6", "1")]
    expected = [*cruising, *cruising, *[("timeout", "16", "0")] * 2]
    assert [(row["outcome"], row["steps"], row["at_fault"]) for row in rows] == expected
    assert [float(row["mean_speed"]) for row in rows] == pytest.approx([10] * 4 + [20 / 16] * 2)
    assert float(rows[5]["min_gap"]) == pytest.approx(42 - 5 - (10 + 12.5), abs=1e-3)
    assert [bool(row["plan_time_median"]) for row in rows] == [False] * 2 + [True] * 4
    assert all(float(row["to_goal"]) == pytest.approx(49, abs=4) for row in rows)
    assert {(row["scene"], row["progress"]) for row in rows} == {("a", "")}
    assert summary["host"] == "Approach"
    assert {row["command"] for row in summary["results"]} == {""}
    report = Report(tmp_path)
    assert len(report.replays()) == 6
    assert 0 < len(report.squares) == len({*report.squares.values()})  # each is held once


@pytest.mark.parametrize("behavior", ["constant", "host"])
def test_a_step_senses_once_and_every_episode_is_closed(tmp_path, behavior):
    senses = []

    class Counting(Approach):
        def close(self):
            senses.append(self.road.senses)

    benchmark(["a"], [behavior], tmp_path, host=Counting, episodes=1)
    assert senses == [10 + 1] * 2  # the episode and its replay


def test_other_vehicles_may_have_behaviors_and_the_ego_may_leave(tmp_path):
    class Busy(Approach):
        def reset(self, seed, own_driver):
            start = super().reset(seed, own_driver)
            self.road.set_behavior("parked", Steady(4))
            return start

        def step(self):
            self.road.advance(self.dt)
            if self.road.states["parked"][4] < 7.9:
                return None
            del self.road.states["ego"]
            return "success"

    [row], _ = benchmark(["a"], ["host"], tmp_path, host=Busy, episodes=1, seed=1)
    assert (row["outcome"], row["steps"]) == ("success", "4")


@pytest.mark.spawning
def test_a_rows_command_repeats_it_in_workers(tmp_path):
    rows, summary = benchmark(["a"], ["idm"], tmp_path, host="toy_simulator:Approach", episodes=2)
    subprocess.run(
        [sys.executable, "-m", *shlex.split(summary["results"][0]["command"])],
        env=os.environ | {"PYTHONPATH": str(Path(toy_simulator.__file__).parent)},
        check=True,
        capture_output=True,
    )
    assert untimed(read(tmp_path / "again")[0]) == untimed(rows)


@pytest.mark.parametrize(
    ("fault", "workers", "cause"),
    [
        ("raises", 0, "the host failed in Faulty.step: KeyError: 'no way' (toy_simulator.py, line"),
        pytest.param(
            "dies",
            1,
            "its process exited with status 3 during a step of Faulty",
            marks=pytest.mark.spawning,
        ),
    ],
)
def test_a_fault_of_the_simulator_costs_one_episode_and_is_named(tmp_path, fault, workers, cause):
    options = {"host": "toy_simulator:Faulty", "episodes": 3, "workers": workers}
    rows, _ = benchmark([fault], ["constant"], tmp_path, **options)
    assert [row["outcome"] for row in rows] == ["success", "error", "success"]
    assert rows[1]["cause"].startswith(cause)
    assert rows[1]["scene"] == fault


def test_a_planners_fault_is_not_blamed_on_the_host(tmp_path):
    behaviors = {"raises": lw.LearnedBehavior(lambda _: 1 / 0, "frenet", "macro"), "short": Short()}
    rows, _ = benchmark(["a"], behaviors, tmp_path, host=Approach, episodes=1)
    assert rows[0]["cause"].startswith("ZeroDivisionError")
    assert rows[1]["cause"].startswith("the trajectory of behavior Short")


class Short:
    def Plan(self, dt, world):
        return [world.ego_state]


def test_a_run_goes_on_unless_a_file_of_the_host_has_changed(tmp_path):
    def seeds_driven():
        (tmp_path / "log").write_text("")
        with pytest.raises(KeyboardInterrupt):
            benchmark([tmp_path / "own.txt"], ["idm"], tmp_path, host="toy_simulator:Logged")
        return (tmp_path / "log").read_text().split()

    for name in ("own.txt", "more.txt"):
        (tmp_path / name).write_text("changed")
        assert (seeds_driven(), seeds_driven()) == (["0", "1", "2"], ["2"])
    (tmp_path / "own.txt").write_text("changed again")
    assert seeds_driven() == ["0", "1", "2"]


def variant(**members):
    return type("Mine", (Approach,), members)


def with_foreign_goal(self, seed, own_driver):
    start = Approach.reset(self, seed, own_driver)
    self.goal = lw.Goal(straight_road(), {"0": (0, 1)})
    return start


@pytest.mark.parametrize(
    ("host", "message"),
    [
        ("sumoo", "did you mean 'sumo'"),
        ("toy_simulator:Nothing", "has no 'Nothing'"),
        ("toy_simulator:Road", "no subclass of lanewise.HostScenario"),
        (type("Mine", (lw.HostScenario,), {}), "Mine has to define reset and step"),
        (variant(__init__=lambda self, name: 1 / 0), r"Mine\('a'\) failed: ZeroDivisionError"),
        (variant(dt=None), "Mine.dt must be from"),
        (variant(files="one.txt"), "Mine.files must be a list"),
        (variant(reset=lambda *_: None), "Mine.reset must return a lanewise.Host"),
        (variant(reset=lambda *a: (Approach.reset(*a)[0], "egg")), "shows no vehicle 'egg'"),
        (variant(reset=with_foreign_goal), "after Mine.reset: the goal must lie on the host's"),
        (variant(step=lambda self: False), r"Mine.step must return .* \(in a with seed 0\)"),
        (variant(step=lambda self: None), "time in the states of Road.sense must rise"),
        (variant(dt=600, step=lambda self: self.road.advance(1)), "no outcome within 3600 s"),
    ],
)
def test_a_mistake_in_the_class_stops_the_run_and_is_explained(tmp_path, host, message):
    with pytest.raises(ValueError, match=message):
        benchmark(["a"], ["host"], tmp_path, host=host, episodes=1)
    assert not (tmp_path / "summary.json").exists()
