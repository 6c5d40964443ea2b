"""The interface of every driver."""

import abc

from numpy.typing import ArrayLike

from lanewise.world.world import ObservedWorld


class BehaviorModel(abc.ABC):
    """Drives any vehicle. A planner subclasses this and writes `Plan`.

    What it has to remember between steps belongs in `world.memory`. Then one object can drive
    many vehicles and episodes.
    """

    @abc.abstractmethod
    def Plan(self, dt: float, world: ObservedWorld) -> ArrayLike:
        """The trajectory (n, 5) of time, x, y, heading and speed, at the rear axle.

        It starts at `world.ego_state` and covers at least `dt` seconds.
        """
