import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from benchmarks import benchmark, untimed
from scenes import Steady, features

import lanewise as lw
from lanewise.hosts.bark_scenario import INTERPRETER, PLUG_IN, BarkScenario


@pytest.fixture
def python():
    if not os.environ.get(INTERPRETER):
        pytest.skip(f"{INTERPRETER} does not name BARK's interpreter; `make bark` builds one")
    return os.environ[INTERPRETER]


def loop(python, dt, behavior):
    command = [
        python,
        Path(__file__).with_name("in_bark.py"),
        str(dt),
        sys.executable,
        "-m",
        "lanewise",
    ]
    variables = os.environ | {"PYTHONPATH": str(PLUG_IN.parent)}
    printed = subprocess.check_output([*command, "serve", behavior], env=variables)
    return [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]


@pytest.mark.slow
@pytest.mark.parametrize("dt", [0.2, 0.23])
def test_the_plug_in_drives_in_a_users_own_loop(python, dt):
    first, second = loop(python, dt, "constant(acceleration=-1)")
    assert first == second
    start, path = np.array(first["start"][0]), np.array(first["path"])
    elapsed = dt * np.arange(1, 11)
    assert path[:, 4] == pytest.approx(start[4] - elapsed, abs=1e-3)
    covered = np.hypot(*(path[:, 1:3] - start[1:3]).T)
    assert covered == pytest.approx(start[4] * elapsed - elapsed**2 / 2, abs=0.05)


@pytest.mark.slow
def test_a_scene_there_has_the_features_of_that_scene_here(python, data):
    """Here, the road comes from the OpenDRIVE file through our own reader."""
    host, ego = BarkScenario("merging-v0").reset(0, own_driver=False)
    there = host.observe(ego)
    road = lw.load_map(
        data / "opendrive" / "DR_DEU_Merging_MT_v01_centered.xodr", header_offset=True
    )
    states = loop(python, 0.2, "idm")[0]["start"]
    last = road.lane("1/0/-2")
    goal = lw.Goal(road, {last.id: (0, last.length)})  # BARK's goal is that whole lane
    here = features(lw.ObservedWorld.from_states(road, states, goal=goal, memory={}))
    for name, value in features(there).items():
        # BARK simplifies its lines by up to 10 cm, and keeps no speed limits.
        if name != "lane.speed_limit":
            assert value == pytest.approx(here[name], abs=0.15 if "curvature" in name else 0.03), (
                name
            )


@pytest.mark.slow
def test_a_benchmark_takes_barks_verdicts(python, tmp_path):
    behaviors = {
        "host": "host",
        "broken": "planners:Faulty(fault=raises, seed=0)",
        "pretrained": "pretrained-merging",
        "swerving": Steady(0, -0.1),
    }
    rows, summary = benchmark(["merging-v0"], behaviors, tmp_path, host="bark", episodes=3)
    host, broken, pretrained, swerving = summary["results"]
    assert (host["success_rate"], broken["error_rate"], swerving["offroad_rate"]) == (0, 1, 1)
    assert pretrained["success_rate"] >= 2 / 3
    del behaviors["broken"]
    again, _ = benchmark(["merging-v0"], behaviors, tmp_path, host="bark", episodes=3, workers=1)
    assert untimed(again) == untimed(rows[:3] + rows[6:])


def test_a_missing_interpreter_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv(INTERPRETER, str(tmp_path / "python"))
    with pytest.raises(ValueError, match="`make bark` builds one"):
        benchmark(["merging-v0"], ["idm"], tmp_path, host="bark")
