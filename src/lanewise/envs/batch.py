"""The core's batch of worlds, completed by whatever the user has written in Python."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, whole_number
from lanewise.common.native import core
from lanewise.envs.spec import EnvSpec
from lanewise.observers.builtin import NativeObserver, features_of
from lanewise.observers.observer import Features
from lanewise.world.traffic import policies_of
from lanewise.world.world import ObservedWorld, World

Flags = NDArray[np.bool_]

MOST_ENVIRONMENTS = 2**20
MOST_VEHICLES = 2**24  # in all worlds together; about 4 GB
MOST_FEATURES = 2**29  # of one step; 2 GB
MOST_THREADS = 256
TRAINING_SEEDS = range(2**63, 2**63 + 2**62)  # of first episodes; later ones too are above 2**63


class Report(NamedTuple):
    """One entry for each row."""

    features: Features
    action_mask: Flags
    terms: Floats  # (reward terms, rows), weighted
    outcomes: NDArray[np.uint8]  # indices into OUTCOMES


class Batch:
    """Arrays have a row for each seat of each world, `seat * size + world`. The egos sit alone."""

    _kind: type[core.Batch | core.SelfPlay] = core.Batch

    def __init__(self, spec: EnvSpec, size: int, threads: int) -> None:
        slots = max(each.slots for each in spec.scenarios)
        self.seats = self.seats_of(spec)
        features = self.seats * max(len(spec.observer.feature_names), 1)
        most = min(MOST_ENVIRONMENTS, MOST_VEHICLES // slots, MOST_FEATURES // features)
        self.size = whole_number("num_envs", size, len(spec.scenarios), most)
        self.rows = self.seats * self.size
        self.env_spec = spec
        self._observes_natively = isinstance(spec.observer, NativeObserver)
        self._needs_python = not self._observes_natively or bool(spec.reward.functions)
        self.native = self._kind(
            [
                (scenario.world().native, reward.native)
                for scenario, reward in zip(spec.scenarios, spec.rewards, strict=True)
            ],
            spec.actions.native,
            spec.observer.native if isinstance(spec.observer, NativeObserver) else None,
            spec.dt,
            self.size,
            whole_number("threads", threads, 1, MOST_THREADS),
        )
        self._traffic = policies_of(
            driver
            for scenario in spec.scenarios
            for driver in scenario.scene_for(0).traffic_drivers
        )
        # Each row's latest true view, kept only if Python code needs it.
        self._views: dict[int, ObservedWorld] = {}
        self._is_torn = False  # an error has cut a call short, so rows may be out of step

    @staticmethod
    def seats_of(spec: EnvSpec) -> int:
        return 1

    def playing(self) -> Flags:
        """The rows whose actions the next step takes."""
        return self.native.playing()

    def seeds(self) -> NDArray[np.uint64]:
        """Those of the running episodes."""
        return self.native.seeds()

    def next_seeds(self) -> NDArray[np.uint64]:
        return np.asarray(core.next_episode_seed(self.seeds()))

    def world(self, index: int) -> World:
        """A copy of one world."""
        scenarios = self.env_spec.scenarios
        return scenarios[index % len(scenarios)].scene_for(0).wrap(self.native.world(index))

    def reset(self, chosen: Flags, seeds: NDArray[np.uint64]) -> Report:
        """Start an episode in the chosen worlds. The other rows of the report mean nothing."""
        with self._moving():
            features, mask, terms, outcomes = self.native.reset(chosen, seeds)
            report = Report(self._observe(features, chosen), mask, terms, outcomes)
        self._is_torn = self._is_torn and not chosen.all()
        return report

    def step(self, actions: Any) -> Report:
        """Step every world; one whose episode has ended starts its next instead."""
        if self._is_torn:
            raise gymnasium.error.ResetNeeded("the last call did not finish: call reset()")
        values = self.env_spec.actions.checked(actions, (self.rows,))
        with self._moving():
            return self._step(actions, values)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)  # the spec and the traffic's policies are constant
        twin.native, twin._views = copy.deepcopy((self.native, self._views), memo)
        return twin

    @contextlib.contextmanager
    def _moving(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._is_torn |= not isinstance(error, core.InUse)
            raise

    def _step(self, actions: Any, values: Floats) -> Report:
        acting = np.flatnonzero(self.playing()).tolist() if self.env_spec.reward.functions else []
        if self._traffic:
            self.native.drive_traffic(self._traffic)
        features, mask, terms, outcomes = self.native.step(values)
        if not self._needs_python:
            return Report(features, mask, terms, outcomes)
        reward, previous = self.env_spec.reward, self._views.copy()
        features = self._observe(features, np.ones(self.size, bool))
        users, taken = np.zeros((len(reward.functions), self.rows)), np.asarray(actions)
        for row in acting:
            users[:, row] = reward.users_terms(previous[row], taken[row], self._views[row])
        return Report(features, mask, np.concatenate([terms, users]), outcomes)

    def _observe(self, native_features: Features, chosen: Flags) -> Features:
        if not self._needs_python:
            return native_features
        rows = []
        for row, world, id in self._players(chosen):
            if world.time > 0:
                world._memories[id] = self._views[row].memory
            self._views[row] = world._true_view(world.native, id)
            rows.append(row)
        if self._observes_natively:
            return native_features
        observer = self.env_spec.observer
        features = np.zeros((self.rows, len(observer.feature_names)), np.float32)
        for row in rows:
            features[row] = features_of(observer, self._views[row].as_perceived())
        return features

    def _players(self, chosen: Flags) -> Iterator[tuple[int, World, int]]:
        """The chosen worlds' rows, each with a copy of its world and its vehicle's id."""
        for index in np.flatnonzero(chosen).tolist():
            world = self.world(index)
            yield index, world, world.ego_id
