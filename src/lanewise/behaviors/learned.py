"""An agent as a behavior: observer, policy and action set."""

import abc
import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.behaviors.actions import ActionsChoice, ActionSet
from lanewise.behaviors.memory import recall
from lanewise.behaviors.periodic import PeriodicBehavior
from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.observers.builtin import NativeObserver
from lanewise.observers.making import ObserverChoice, features_of, make_observer
from lanewise.observers.observer import Features, Observer
from lanewise.observers.shapes import structured
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld

Policy = Callable[[Any], Any]
Masks = NDArray[np.bool_]  # (batch, choices)

# Built-in observers see 200 m at most. The rest is for those to whom the vehicles there react.
_NATIVE_SIGHT_RANGE = 500.0  # m


class SteppingPolicy(abc.ABC):
    """A policy that may remember. It keeps nothing itself: the caller holds the memory."""

    @abc.abstractmethod
    def step(self, features: Features, memory: Any = None) -> tuple[ArrayLike, Any]:
        """A batch's actions, and the memory to pass with its next features.

        `memory` is None at the start of an episode, and is never changed in place.
        """

    def heeds_masks(self, actions: ActionSet) -> bool:
        """Internal: whether `step` is to be given the keyword `action_mask` for these actions."""
        return False

    def __call__(self, features: Features, **options: Any) -> ArrayLike:
        actions, memory = self.step(features, **options)
        if memory is not None:
            raise InputError("a recurrent policy needs its memory: call step(features, memory)")
        return actions


class LearnedBehavior(PeriodicBehavior):
    """Drives by a policy.

    Args:
        policy: any callable from a batch of observations to a batch of actions, as a vector
            environment has them. Copies of a world share it, so it should keep no state.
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
        self._heeds_masks = isinstance(policy, SteppingPolicy) and policy.heeds_masks(self._actions)

    @property
    def policy(self) -> Policy:
        """The callable from a batch of features to their actions."""
        return self._policy

    @property
    def observer(self) -> Observer:
        """What turns a view into the policy's features."""
        return self._observer

    @property
    def native(self) -> core.AgentInterface:
        """Internal: how the core shows a world to the policy, if the observer is a built-in one."""
        assert isinstance(self._observer, NativeObserver)
        return core.AgentInterface(self._actions.native, self._observer.native, self._dt)

    def prepare_batch(self, worlds: Sequence[View]) -> None:
        """Internal: choose in one batch for the vehicles that are due for a decision."""
        # A user's subclass, observer or function may rely on a call for each vehicle.
        if not (
            type(self) is LearnedBehavior
            and isinstance(self._observer, NativeObserver)
            and isinstance(self._policy, SteppingPolicy)
        ):
            return
        due = []
        for decisions, world in (
            recall(self, each) for each in cast(Sequence[ObservedWorld], worlds)
        ):
            if decisions and decisions[-1].memory is not None:
                return  # memories cannot be stacked, since their layout is unknown
            if not decisions or decisions[-1].until < world.time + core.TIME_TOLERANCE:
                due.append(world)
        if len(due) > 1:
            features = np.stack([features_of(self._observer, each) for each in due])
            masks = np.stack([*map(self._actions.mask, due)]) if self._heeds_masks else None
            actions, memory = self.act_on_batch(features, masks, None)
            if memory is None:
                for world, action in zip(due, actions, strict=True):
                    world.memory[self, world.time] = action

    def _sight_range(self) -> float:
        return _NATIVE_SIGHT_RANGE if isinstance(self._observer, NativeObserver) else math.inf

    def _decide(self, world: ObservedWorld, memory: Any) -> tuple[Any, Any]:
        if (prepared := world.memory.pop((self, world.time), None)) is not None:
            return prepared, None
        features = features_of(self._observer, world)[None]
        masks = self._actions.mask(world)[None] if self._heeds_masks else None
        actions, memory = self.act_on_batch(features, masks, memory)
        return actions[0], memory

    def act_on_batch(
        self, features: Features, masks: Masks | None, memory: Any
    ) -> tuple[NDArray[Any], Any]:
        """Internal: the policy's actions as rows, for features (batch, size), and its memory."""
        observations = structured(self._observer.space, features)
        if isinstance(self._policy, SteppingPolicy):
            options = {"action_mask": masks} if self._heeds_masks else {}
            chosen, memory = self._policy.step(observations, memory, **options)
        else:
            chosen = self._policy(observations)
        actions = np.asarray(self._actions.rows(chosen, features.shape[:1]))
        if actions.shape[:1] != features.shape[:1]:
            raise InputError(
                f"the policy of {type(self).__name__} must return a batch of one action for each "
                f"of its {len(features)} observations, not an array of shape {actions.shape}"
            )
        return actions, memory
