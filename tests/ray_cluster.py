"""A real Ray cluster of two nodes, for scripts that tests run in a network namespace.

Ray looks for cloud metadata services, so it is never started where it could reach any network.
"""

import contextlib
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ISOLATED = ["unshare", "--net", "--map-root-user"]


def run_isolated(script, *arguments, cwd):
    """Run a script that uses `two_nodes`, or skip the test."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    if not shutil.which("ip") or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("Ray is only started in a network namespace, and none can be made here")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [*ISOLATED, sys.executable, script, *arguments]
    subprocess.run(command, cwd=cwd, env=environment, check=True, timeout=600)


@contextlib.contextmanager
def two_nodes():
    """The cluster's address, and a function that kills its second node. Each has one CPU."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as elsewhere:
        os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": elsewhere, "HOME": elsewhere}
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
        head = {"include_dashboard": False, "_system_config": {"health_check_period_ms": 500}}
        with contextlib.ExitStack() as stack:
            with contextlib.chdir(elsewhere):  # the nodes do not see the user's folder
                cluster = Cluster(initialize_head=True, head_node_args=node | head)
                stack.callback(cluster.shutdown)
                doomed = cluster.add_node(**node)
            yield cluster.address, lambda: cluster.remove_node(doomed, allow_graceful=False)
