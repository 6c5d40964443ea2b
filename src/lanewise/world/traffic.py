"""What a world asks of the agents that drive its learned traffic."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from lanewise.common.native import core


class TrafficAgent(Protocol):
    key: int

    def native(self) -> core.TrafficPolicy: ...


def policies_of(agents: Iterable[TrafficAgent]) -> list[core.TrafficPolicy]:
    """One for each agent file, however often it is named."""
    return [each.native() for each in {agent.key: agent for agent in agents}.values()]


def stretches(world: core.World, agents: Sequence[TrafficAgent], dt: float) -> Iterator[float]:
    """Cut a step at the agents' decisions, and have them decide before each stretch is driven."""
    policies = policies_of(agents)
    while policies:
        core.drive_traffic([world], policies)
        stretch = core.time_to_next_decision(world)
        if stretch > dt - core.TIME_TOLERANCE:
            break
        yield stretch
        dt -= stretch
    yield dt
