"""What users write to make an action set of their own."""

import abc
from typing import Any, NamedTuple

import gymnasium

from lanewise.world.world import ObservedWorld


class Command(NamedTuple):
    """What an action asks of a vehicle until the next. The vehicle keeps within its limits.

    Attributes:
        acceleration: in m/s².
        lane_change: 1 moves the target lane to the left and -1 to the right, if there is a lane.
        steering: a steering angle in rad. Without one, the vehicle steers for its target lane.
    """

    acceleration: float
    lane_change: int = 0
    steering: float | None = None


class Actions(abc.ABC):
    """An action set of your own, which goes wherever the name of a built-in one does.

    A subclass sets `space` and writes `command`. One object serves every vehicle and world, so it
    must keep no state between calls.

    Attributes:
        space: the Gymnasium space of one action. It is a `Discrete`, a flat and bounded `Box`, a
            `Dict` or `Tuple` of those, or a `MultiDiscrete`.
    """

    space: gymnasium.Space[Any]

    @abc.abstractmethod
    def command(self, action: Any, world: ObservedWorld) -> Command:
        """What an action asks of the vehicle that sees `world`."""
