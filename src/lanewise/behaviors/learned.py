"""An agent as a behavior: observer, policy and action set."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lanewise._checks import InputError
from lanewise.behaviors.actions import ActionsChoice
from lanewise.behaviors.deciding import DecidingBehavior
from lanewise.observers.builtin import ObserverChoice, make_observer
from lanewise.observers.observer import Features, Observer
from lanewise.world.observed import ObservedWorld

Policy = Callable[[Features], ArrayLike]


class LearnedBehavior(DecidingBehavior):
    """Drives by a policy.

    Args:
        policy: any callable from features (batch, size) to actions (batch, ...). Copies of a
            world share it, so it should keep no state.
        observer, actions: those that the policy was trained with, or their names.
        dt: seconds between its decisions, whatever `dt` it is asked to plan for.
    """

    def __init__(
        self, policy: Policy, observer: ObserverChoice, actions: ActionsChoice, dt: float = 0.2
    ) -> None:
        if not callable(policy):
            raise TypeError(f"policy must be callable, not {policy!r:.80}")
        super().__init__(actions, dt)
        self._policy = policy
        self._observer = make_observer(observer)

    @property
    def policy(self) -> Policy:
        return self._policy

    @property
    def observer(self) -> Observer:
        return self._observer

    def _decide(self, world: ObservedWorld) -> Any:
        actions = np.asarray(self._policy(self._observer._features(world)[None]))
        if actions.shape[:1] != (1,):
            raise InputError(
                f"the policy of {type(self).__name__} must return a batch of one action for a "
                f"batch of one observation, not an array of shape {actions.shape}"
            )
        return actions[0]
