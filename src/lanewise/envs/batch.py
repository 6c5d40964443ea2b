"""The core's batch of worlds, completed by whatever the user has written in Python."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise._checks import Floats, InputError
from lanewise._native import core
from lanewise.envs.task import Task
from lanewise.observers.builtin import NativeObserver
from lanewise.observers.observer import Features
from lanewise.world.observed import ObservedWorld
from lanewise.world.world import World

Flags = NDArray[np.bool_]


class Report(NamedTuple):
    """One entry for each world."""

    features: Features
    action_mask: Flags
    terms: Floats  # (reward terms, worlds), weighted
    outcomes: NDArray[np.uint8]  # indices into OUTCOMES


class Batch:
    def __init__(self, task: Task, size: int, threads: int) -> None:
        self._task = task
        self._size = size
        self._observes_natively = isinstance(task.observer, NativeObserver)
        self._needs_python = not self._observes_natively or bool(task.reward.functions)
        self._native = core.Batch(
            [
                (scenario.world()._native, reward.native)
                for scenario, reward in zip(task.scenarios, task.rewards, strict=True)
            ],
            task.actions._native,
            task.observer._native if isinstance(task.observer, NativeObserver) else None,
            task.dt,
            size,
            threads,
        )
        # The egos' latest true views, kept only if Python code needs them.
        self._views: dict[int, ObservedWorld] = {}

    def next_seeds(self) -> NDArray[np.uint64]:
        return np.asarray(core.next_episode_seed(self._native.seeds()))

    def world(self, index: int) -> World:
        """A copy of one world."""
        scenarios = self._task.scenarios
        return scenarios[index % len(scenarios)]._wrap(self._native.world(index))

    def reset(self, chosen: Flags, seeds: NDArray[np.uint64]) -> Report:
        """Start an episode in the chosen worlds. The other rows of the report mean nothing."""
        features, mask, terms, outcomes = self._native.reset(chosen, seeds)
        return Report(self._observe(features, chosen), mask, terms, outcomes)

    def step(self, actions: Any) -> Report:
        """Step every world; one whose episode has ended starts its next instead."""
        values = self._task.actions._shaped(actions, (self._size,))
        try:
            features, mask, terms, outcomes = self._native.step(values)
        except ValueError as error:
            raise InputError(f"{self._task.actions.name} {error}") from None
        if not self._needs_python:
            return Report(features, mask, terms, outcomes)
        reward, previous = self._task.reward, self._views.copy()
        features = self._observe(features, np.ones(self._size, bool))
        users = np.zeros((len(reward.functions), self._size))
        if reward.functions:
            for index, action in enumerate(np.asarray(actions)):
                if previous[index].outcome is None:
                    users[:, index] = reward.users_terms(
                        previous[index], action, self._views[index]
                    )
        return Report(features, mask, np.concatenate([terms, users]), outcomes)

    def _observe(self, native_features: Features, chosen: Flags) -> Features:
        if not self._needs_python:
            return native_features
        indices = np.flatnonzero(chosen).tolist()
        for index in indices:
            world = self.world(index)
            if world.time > 0:
                world._memories[world.ego_id] = self._views[index].memory
            self._views[index] = world._true_view(world._native, world.ego_id)
        if self._observes_natively:
            return native_features
        observer = self._task.observer
        features = np.zeros((self._size, len(observer.feature_names)), np.float32)
        for index in indices:
            features[index] = observer._features(self._views[index]._as_perceived())
        return features
