"""Runs `lanewise ARGUMENTS --ray` on a cluster of two nodes, and kills one midway."""

import subprocess
import sys
import time
from pathlib import Path

from ray_cluster import two_nodes

with two_nodes() as (address, kill_node):
    command = [sys.executable, "-m", "lanewise", *sys.argv[1:], "--ray", address]
    with subprocess.Popen(command) as run:
        while len([*Path().glob("node-*")]) < 2:
            assert run.poll() is None, "the run ended before both nodes had worked"
            time.sleep(0.01)
        kill_node()
        assert not [*Path().glob("*/summary.json")], "the node was killed too late"
sys.exit(run.returncode)
