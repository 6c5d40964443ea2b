"""The core's batch of worlds, completed by whatever the user has written in Python."""

import contextlib
import copy
import enum
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats, InputError, whole_number
from lanewise.common.native import core
from lanewise.envs.spec import EnvSpec
from lanewise.observers.making import features_of
from lanewise.observers.observer import Features
from lanewise.rewards.reward import Weights
from lanewise.scenarios.scenario import FIRST_TRAINING_SEED
from lanewise.scenarios.scene import Scene
from lanewise.world.world import ObservedWorld, World

Flags = NDArray[np.bool_]
Seeds = NDArray[np.uint64]

MOST_ENVIRONMENTS = 2**20
MOST_VEHICLES = 2**24  # in all worlds together; about 5 GB
MOST_FEATURES = 2**29  # of one step; 2 GB
MOST_THREADS = 256
# Of first episodes; later ones too are above 2**63.
TRAINING_SEEDS = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + 2**62)


class Players(enum.Enum):
    """Which cars of a world the caller drives."""

    EGO = enum.auto()
    TRAINING = enum.auto()  # as many as the scenario's `training_players`
    ALL = enum.auto()  # self-play


class Report(NamedTuple):
    """One entry for each row. The rows of seats without a player are zeros."""

    features: Features
    action_mask: Flags
    terms: Floats  # (reward terms, rows), weighted
    outcomes: NDArray[np.uint8]  # indices into OUTCOMES
    costs: NDArray[np.float32]  # (COSTS, rows), or (0, rows) if the batch has none


class Batch:
    """Worlds that at first take the scenarios in turn, and start their next episode by themselves.

    Arrays have a row for each seat of each world: `seat * size + world`. The ego has the first
    seat, and the others are for further players.
    """

    def __init__(
        self,
        spec: EnvSpec,
        size: int,
        threads: int,
        players: Players = Players.EGO,
        has_costs: bool = False,
    ) -> None:
        self.seats = seats_of(spec, players)
        slots = max(each.slots for each in spec.scenarios)
        features = self.seats * max(len(spec.observer.feature_names), 1)
        most = min(MOST_ENVIRONMENTS, MOST_VEHICLES // slots, MOST_FEATURES // features)
        self.size = whole_number("num_envs", size, len(spec.scenarios), most)
        self.rows = self.seats * self.size
        threads = whole_number("threads", threads, 1, MOST_THREADS)
        self.native = core.Batch(
            spec.native, self.size, core.AtEnd.RESTART, self.seats, threads, has_costs
        )
        self._spec, self._players = spec, players
        self.needs_python = spec.needs_views
        self._rewards: dict[Weights, core.Reward] = {}
        self._scenes = np.empty(self.size, object)  # of the running episodes
        self._drawn: dict[int, tuple[int, Scene]] = {}  # each world's latest, with its seed
        self._has_sets, self._restarts = False, True
        self.scenario_of = np.arange(self.size) % len(spec.scenarios)  # by world
        self._set_first_scenes(np.ones(self.size, bool))
        # Each row's latest true view, kept only if Python code needs it.
        self._views: dict[int, ObservedWorld] = {}
        self._has_begun = False
        self._is_torn = False  # an error has cut a call short, so rows may be out of step

    def playing(self) -> Flags:
        """The rows whose actions the next step takes."""
        return self.native.playing()

    def player_ids(self) -> NDArray[np.int64]:
        """Each row's vehicle, up to the step that ends its drive, and otherwise -1."""
        return self.native.player_ids()

    def seeds(self) -> Seeds:
        """Those of the running episodes."""
        return self.native.seeds()

    def next_seeds(self) -> Seeds:
        return np.asarray(core.next_episode_seed(self.seeds()))

    def world(self, index: int) -> World:
        """A copy of one world."""
        scene: Scene = self._scenes[index]
        return scene.wrap(self.native.world(index)) if self._has_begun else scene.world()

    def reset(self, chosen: Flags, seeds: Seeds) -> Report:
        """Start an episode in the chosen worlds. The other rows of the report mean nothing."""
        with self._moving():
            if self._has_sets:
                self._draw_scenes(chosen, seeds)
            report = Report(*self.native.reset(chosen, seeds))
            self._has_begun = True
            if self.needs_python:
                report = self._observed_in_python(report, chosen, np.zeros(self.rows, bool))
        self._is_torn = self._is_torn and not chosen.all()
        return report

    def step(self, actions: Any) -> Report:
        """Step every world by actions as rows. One that has ended starts its next episode."""
        if self._is_torn:
            raise gymnasium.error.ResetNeeded("the last call did not finish: call reset()")
        views = []
        if self._spec.actions.needs_view:
            playing = enumerate(self.playing().tolist())
            views = [self._views[row].as_perceived() if plays else None for row, plays in playing]
        values = self._spec.actions.checked(actions, (self.rows,), views)
        with self._moving():
            self._draw_next_scenes()
            if self.needs_python:
                return self._step_with_python(np.asarray(actions), values)
            return Report(*self.native.step(values))

    def roll_out(self, rollout: core.Rollout) -> None:
        """Drive a rollout that has begun to its end. It cannot call a Python observer or reward."""
        is_done = False
        with self._moving():
            while not is_done:
                self._draw_next_scenes()
                with self._preparing_scenes():
                    is_done = rollout.advance(pause_at_ends=self._has_sets)

    def rearrange(self, spec: EnvSpec, scenario_of: NDArray[np.intp]) -> Flags:
        """Take other rewards, and other scenarios. Returns the worlds that need a reset."""
        changed = scenario_of != self.scenario_of
        if spec.reward.terms != self._spec.reward.terms:
            self._rewards, changed = {}, np.ones(self.size, bool)
        self._spec, self.scenario_of, self._drawn = spec, scenario_of, {}
        self._set_first_scenes(changed)
        return np.asarray(changed)

    def stop_at_ends(self, stops: bool) -> None:
        """Whether a world whose episode has ended waits for a reset."""
        self.native.set_at_end(core.AtEnd.STOP if stops else core.AtEnd.RESTART)
        self._restarts = not stops

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)  # the spec and the scenes are constant
        twin.native, twin._views = copy.deepcopy((self.native, self._views), memo)  # noqa: SLF001
        twin._scenes, twin._drawn = self._scenes.copy(), {}  # noqa: SLF001
        return twin

    @contextlib.contextmanager
    def _moving(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._is_torn |= not isinstance(error, core.InUse)
            raise

    @contextlib.contextmanager
    def _preparing_scenes(self) -> Iterator[None]:
        """Build the scenes of the next episodes for as long as the block keeps the core busy.

        Building takes one thread, which the others would otherwise have to wait for.
        """
        seeds = self.next_seeds().tolist() if self._has_sets else []
        due = [
            (index, seed) for index, seed in enumerate(seeds) if not self._has_drawn(index, seed)
        ]
        if not due:
            yield
            return
        is_over = threading.Event()

        def prepare() -> None:
            for index, seed in due:
                if is_over.is_set():
                    return
                self._native_of(self._scene_of(index, seed))

        with ThreadPoolExecutor(1) as thread:
            preparing = thread.submit(prepare)
            try:
                yield
            finally:
                is_over.set()
        preparing.result()

    def _scene_of(self, index: int, seed: int) -> Scene:
        if not self._has_drawn(index, seed):
            scenario = self._spec.scenarios[self.scenario_of[index]]
            self._drawn[index] = seed, scenario.scene_for(seed)
        return self._drawn[index][1]

    def _has_drawn(self, index: int, seed: int) -> bool:
        return index in self._drawn and self._drawn[index][0] == seed

    def _native_of(self, scene: Scene) -> core.Scene:
        if self._players == Players.ALL:
            return scene.native_for_self_play
        return scene.native if self.seats == 1 else scene.native_for_training

    def _draw_next_scenes(self) -> None:
        if self._has_sets and self._restarts and (ended := ~self.native.running()).any():
            self._draw_scenes(ended, self.next_seeds())

    def _draw_scenes(self, chosen: Flags, seeds: Seeds) -> None:
        for index in np.flatnonzero(chosen).tolist():
            scene = self._scene_of(index, seeds.item(index))
            if scene is not self._scenes[index]:
                self._set_scene([index], scene)

    def _set_first_scenes(self, chosen: Flags) -> None:
        for number, scenario in enumerate(self._spec.scenarios):
            scene = scenario.scene_for(0)
            self._set_scene(np.flatnonzero(chosen & (self.scenario_of == number)).tolist(), scene)
            self._has_sets |= scene is not scenario

    def _set_scene(self, worlds: list[int], scene: Scene) -> None:
        if (reward := self._rewards.get(scene.weights)) is None:
            reward = self._rewards[scene.weights] = self._spec.reward_in(scene).native
        self.native.set_scene(worlds, self._native_of(scene), reward)
        for index in worlds:
            self._scenes[index] = scene

    def _step_with_python(self, actions: NDArray[Any], values: Floats) -> Report:
        reward, acting, before = self._spec.reward, self.playing(), self._views.copy()
        report = Report(*self.native.step(values))
        report = self._observed_in_python(report, np.ones(self.size, bool), acting)
        if not reward.functions:
            return report
        users = np.zeros((len(reward.functions), self.rows))
        for row in np.flatnonzero(acting).tolist():
            action = self._spec.actions.layout.structured(actions[row])
            users[:, row] = reward.users_terms(before[row], action, self._views[row])
        return report._replace(terms=np.concatenate([report.terms, users]))

    def _observed_in_python(self, report: Report, chosen: Flags, acted: Flags) -> Report:
        """Renew the chosen worlds' views. A player that has just `acted` keeps its past."""
        ids, rows = self.player_ids().tolist(), []
        for index in np.flatnonzero(chosen).tolist():
            world = self.world(index)
            for row in range(index, self.rows, self.size):
                if ids[row] >= 0:
                    view = world.live_view(ids[row])
                    self._views[row] = view.following(self._views[row]) if acted[row] else view
                    rows.append(row)
        if not self._spec.has_python_observer:
            return report
        observer = self._spec.observer
        features = np.zeros((self.rows, len(observer.feature_names)), np.float32)
        for row in rows:
            features[row] = features_of(observer, self._views[row].as_perceived())
        return report._replace(features=features)


def seats_of(spec: EnvSpec, players: Players) -> int:
    """How many seats each world has."""
    if players == Players.EGO:
        return 1
    if players == Players.TRAINING:
        return max(each.training_seats for each in spec.scenarios)
    for scenario, label in zip(spec.scenarios, spec.labels(), strict=True):
        if scenario.seats == 1:
            raise InputError(
                f"{label} has no generated or recorded cars beside the ego, so it has one player"
            )
    return max(each.seats for each in spec.scenarios)
