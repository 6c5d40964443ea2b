"""From the names of a host and of one of its tasks to that task."""

import os
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.hosts.bark_task import BarkTask
from lanewise.hosts.highway_env import HighwayEnvTask
from lanewise.hosts.sumo_task import SumoTask
from lanewise.hosts.tasks import HostTask

HOSTS = {each.host: each for each in (SumoTask, HighwayEnvTask, BarkTask)}


def make_task(host: str, name: Any) -> HostTask:
    check_known("host", host, HOSTS)
    if not isinstance(name, str | os.PathLike):
        raise InputError("in a host, a scenario is the name of its own task, and has no fields")
    return HOSTS[host](os.fspath(name))
