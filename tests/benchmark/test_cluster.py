import shutil
import subprocess
import sys
from pathlib import Path

import planners
import pytest
from benchmarks import assert_equal_results, read
from ray_cluster import run_isolated

SIGNING = """
import os, pathlib, planners

class Signing(planners.Erratic):
    def Plan(self, dt, world):
        if node := os.environ.get("RAY_RAYLET_PID"):
            pathlib.Path({folder!r}, f"node-{{node}}").touch()
        return super().Plan(dt, world)
"""


@pytest.mark.slow
def test_a_cluster_that_loses_a_node_gives_the_same_rows(tmp_path, agent_path):
    shutil.copy(planners.__file__, tmp_path)
    (tmp_path / "signing.py").write_text(SIGNING.format(folder=str(tmp_path)))
    behaviors = ["signing:Signing(pause=0.005)", agent_path, "planners:Faulty(fault=crashes)"]
    words = ["benchmark", "--scenario", "merging", "--episodes", "60", "--trajectories"]
    words += [word for each in behaviors for word in ("--behavior", each)]
    run_isolated(Path(__file__).with_name("two_nodes.py"), *words, "--out", "cluster", cwd=tmp_path)
    command = [sys.executable, "-m", "lanewise", *words, "--workers", "2", "--out", "local"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
    assert_equal_results(read(tmp_path / "cluster"), read(tmp_path / "local"))
    recorded = [tmp_path / each / "trajectories.parquet" for each in ("cluster", "local")]
    assert recorded[0].read_bytes() == recorded[1].read_bytes()
