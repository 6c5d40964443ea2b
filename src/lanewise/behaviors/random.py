"""The baseline that any scenario must defeat."""

from typing import Any

import numpy as np

from lanewise.behaviors.actions import ActionsChoice
from lanewise.behaviors.periodic import PeriodicBehavior
from lanewise.common.checks import episode_seed
from lanewise.world.world import ObservedWorld


class RandomBehavior(PeriodicBehavior):
    """Draws every action uniformly. Equal seeds and episodes give equal draws."""

    def __init__(self, actions: ActionsChoice = "macro", dt: float = 0.2, seed: int = 0) -> None:
        super().__init__(actions, dt)
        self._seed = episode_seed(seed)

    def _decide(self, world: ObservedWorld, memory: Any) -> tuple[Any, None]:
        # Seeded by the vehicle's state, which differs at every step, so nothing need be kept.
        generator = np.random.default_rng([self._seed, *world.ego_state.view(np.uint64).tolist()])
        space = self._actions.layout
        if space.is_discrete:
            return space.first + generator.integers(space.choices), None
        choice = [generator.integers(space.choices)] if space.choices else []
        return np.array([*choice, *generator.uniform(space.low, space.high)]), None
