import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import planners
import pytest
from benchmarks import assert_equal_results, read

ISOLATED = ["unshare", "--net", "--map-root-user"]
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
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    if not shutil.which("ip") or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("Ray is only started in a network namespace, and none can be made here")
    shutil.copy(planners.__file__, tmp_path)
    (tmp_path / "signing.py").write_text(SIGNING.format(folder=str(tmp_path)))
    behaviors = ["signing:Signing(pause=0.005)", agent_path, "planners:Faulty(fault=crashes)"]
    words = ["benchmark", "--scenario", "merging", "--episodes", "60", "--trajectories"]
    words += [word for each in behaviors for word in ("--behavior", each)]
    script = Path(__file__).with_name("two_nodes.py")
    for command in (
        [*ISOLATED, sys.executable, script, *words, "--out", "cluster"],
        [sys.executable, "-m", "lanewise", *words, "--workers", "2", "--out", "local"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
    assert_equal_results(read(tmp_path / "cluster"), read(tmp_path / "local"))
    recorded = [tmp_path / each / "trajectories.parquet" for each in ("cluster", "local")]
    assert recorded[0].read_bytes() == recorded[1].read_bytes()
