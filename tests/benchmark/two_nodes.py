"""Runs `lanewise ARGUMENTS --ray` on a cluster of two nodes, and kills one midway.

Ray looks for cloud metadata services, so this refuses to run where it could reach any network.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

assert [name for _, name in socket.if_nameindex()] == ["lo"]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
work = Path.cwd()
elsewhere = tempfile.mkdtemp()  # the nodes do not see the planner's folder
os.chdir(elsewhere)
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": elsewhere, "HOME": elsewhere}

from ray.cluster_utils import Cluster  # noqa: E402

node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
head = {"include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=node | head)
try:
    doomed = cluster.add_node(**node)
    command = [sys.executable, "-m", "lanewise", *sys.argv[1:], "--ray", cluster.address]
    with subprocess.Popen(command, cwd=work) as run:
        while len([*work.glob("node-*")]) < 2:
            assert run.poll() is None, "the run ended before both nodes had worked"
            time.sleep(0.01)
        cluster.remove_node(doomed, allow_graceful=False)
        assert not [*work.glob("*/summary.json")], "the node was killed too late"
    sys.exit(run.returncode)
finally:
    cluster.shutdown()
    shutil.rmtree(elsewhere, ignore_errors=True)
