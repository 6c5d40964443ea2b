"""The simulators that a benchmark knows by name, and finding a user's own."""

import inspect

from lanewise.common.checks import InputError, check_known
from lanewise.common.references import import_object, is_reference
from lanewise.hosts.bark_scenario import BarkScenario
from lanewise.hosts.highway_env import HighwayEnvScenario
from lanewise.hosts.host_scenario import HostScenario
from lanewise.hosts.sumo_task import SumoScenario

# A built-in host needs this one entry.
HOSTS: dict[str, type[HostScenario]] = {
    "sumo": SumoScenario,
    "highway-env": HighwayEnvScenario,
    "bark": BarkScenario,
}

HostChoice = str | type[HostScenario]


def find_host(host: HostChoice) -> type[HostScenario]:
    """The class that a built-in name, "module:Class" or the class itself stands for."""
    if isinstance(host, str) and not is_reference(host):
        check_known("host", host, [*HOSTS])
        return HOSTS[host]
    found = import_object(host) if isinstance(host, str) else host
    if not (isinstance(found, type) and issubclass(found, HostScenario)):
        raise InputError(
            f"host {host!r:.80} is no subclass of lanewise.HostScenario. A benchmark needs such a "
            "class, whose reset returns your lanewise.Host"
        )
    if inspect.isabstract(found):
        missing = " and ".join(sorted(found.__abstractmethods__))
        raise InputError(f"host {found.__name__} has to define {missing}")
    return found
