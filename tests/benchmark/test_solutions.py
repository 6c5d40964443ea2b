"""CommonRoad's planning problems, against the verdicts of its own checker."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import lanewise as lw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class StraightOn(lw.BehaviorModel):
    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, 0, 0, dt)


def solve(scenario, behaviors, out, episodes):
    return lw.run_benchmark(
        [scenario], behaviors, out, episodes=episodes, workers=0, progress=False
    )


@pytest.mark.slow
def test_driving_straight_on_succeeds_just_where_and_when_the_checker_says(data):
    solved = 0
    for file in sorted((data / "commonroad-set").glob("*.xml")):
        expected = json.loads(file.with_suffix(".expected.json").read_text())["straight_ahead"]
        scenario = lw.make_scenario(file)
        world = scenario.world(0)
        world.set_behavior(world.ego_id, StraightOn())
        while world.outcome is None:
            world.step(scenario.dt)
        if (
            expected["first_goal_step"]
            and (expected["first_collision_step"] or 0) > expected["first_goal_step"]
        ):
            continue  # the checker was not asked about a drive that crashes after its goal
        assert (world.outcome == "success") == bool(expected.get("valid_solution")), file.name
        if world.outcome == "success":
            solved += 1
            assert round(world.time / scenario.dt) == max(expected["first_goal_step"], 1)
    assert solved == 32


def test_a_benchmark_writes_a_solution_for_each_success(data, tmp_path):
    file = data / "commonroad-set/RUS_Bicycle-6_1_T-1.xml"
    solve(file, {"a/b": "foresight", "straight": StraightOn()}, tmp_path, episodes=2)
    [written] = (tmp_path / "solutions").glob("*/*")
    root = ElementTree.parse(written).getroot()
    assert written.relative_to(tmp_path).as_posix() == f"solutions/a_b/{file.name}"
    assert root.get("benchmark_id") == "KS2:SM1:RUS_Bicycle-6_1_T-1:2018b"
    assert root.find("ksTrajectory").get("planningProblem") == "11"
    rows = np.array(
        [
            [float(each.findtext(k)) for k in ("time", "x", "y", "velocity")]
            for each in root.iter("ksState")
        ]
    )
    assert rows[0] == pytest.approx([0, 2.5, 20, 10], abs=1e-3) and (np.diff(rows[:, 0]) == 1).all()
    solve(file, ["constant"], tmp_path, episodes=1)
    assert not written.exists()


@pytest.mark.parametrize("behavior", ["foresight", "recorded"])
def test_a_behavior_that_needs_a_recording_says_so(behavior):
    with pytest.raises(ValueError, match="record"):
        lw.load_behavior(behavior).Plan(0.2, lw.make_scenario("merging").world(0).observe(0))


@pytest.mark.slow
def test_foresight_solves_the_set_and_the_checker_agrees(data, tmp_path):
    if not (python := os.environ.get("LANEWISE_COMMONROAD_PYTHON")):
        pytest.skip("LANEWISE_COMMONROAD_PYTHON does not name the interpreter of `make commonroad`")
    folder, checker = data / "commonroad-set", Path(__file__).parents[1] / "commonroad_checker.py"
    [row] = solve(folder, ["foresight"], tmp_path, episodes=107)
    assert row["success_rate"] >= 0.85
    solutions = sorted((tmp_path / "solutions/foresight").iterdir())
    assert len(solutions) == round(107 * row["success_rate"])
    done = subprocess.run(
        [python, checker, folder, solutions[0].parent], capture_output=True, check=True
    )
    verdicts = [*json.loads(done.stdout.splitlines()[-1]).values()]
    assert verdicts.count("valid") >= 0.95 * len(solutions), verdicts
