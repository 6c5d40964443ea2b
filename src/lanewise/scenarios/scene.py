"""A scene: a scenario with one map and one recipe for its traffic."""

import abc
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from lanewise.common.checks import episode_seed
from lanewise.common.native import core
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.policies.traffic import TrafficDriver
from lanewise.rewards.reward import Weights
from lanewise.scenarios.learned_traffic import load_drivers
from lanewise.scenarios.pinning import Pinned
from lanewise.scenarios.scenario import Scenario
from lanewise.world.world import World


class Layout(NamedTuple):
    map: Map
    goals: Sequence[Goal | None]  # of the traffic's trips, in their order
    traffic: core.Traffic
    names: Mapping[str, int] = {}  # the ids of the road users that its file names


class PlayerGoals(NamedTuple):
    """Where the players beside the ego are sent in self-play."""

    distance: float = 0.0  # m; the most from a scattered car to the goal that it draws
    # By a recorded vehicle's id: its goal, and the start, the end and the time limit of its drive.
    drives: Mapping[Any, tuple[core.Goal, float, float, float]] = {}


class Scene(Scenario):
    """Every scenario but a set is one scene. A subclass lays out its map, goals and traffic."""

    _USUALLY_HAS_LATE_PLAYERS: ClassVar[bool] = True
    _USUALLY_TRACKS_PLANS: ClassVar[bool] = False
    _USUAL_TRAINING_PLAYERS: ClassVar[int] = 1

    @property
    def map(self) -> Map:
        return self.layout.map

    @property
    def goal(self) -> Goal | None:
        goals = self.layout.goals
        return goals[0] if len(goals) == 1 else None

    @property
    def slots(self) -> int:
        return self.native.slots()

    @property
    def seats(self) -> int:
        return self.layout.traffic.seats()

    @property
    def training_seats(self) -> int:
        return min(self.training_players or self._USUAL_TRAINING_PLAYERS, self.seats)

    @property
    def defaults_to_clean(self) -> bool:
        return False

    @property
    def label(self) -> str:
        return self.scene_label

    @property
    def is_one_scene(self) -> bool:
        return True

    def scene_for(self, seed: int) -> Self:
        return self

    def world(self, seed: int = 0) -> World:
        return self.wrap(self.native.world(episode_seed(seed)))

    def pinned_world(self, seed: int, pinned: Pinned | None) -> World:
        """Internal: the start of an episode, with `pinned` in place of the scene's own field."""
        return self.wrap(self._native_with(pinned).world(seed))

    def wrap(self, native: core.World) -> World:
        """Internal: one of this scene's worlds in the core, as a `World`."""
        map, goals, _, names = self.layout
        return World(
            native,
            map,
            goals[native.trip],
            self.scene_label,
            tracks_plans=self.tracks_plans,
            names=names,
        )

    @functools.cached_property
    def layout(self) -> Layout:
        """Internal: its map, goals and traffic."""
        return self._lay_out()

    @functools.cached_property
    def native(self) -> core.Scene:
        """Internal: the core's scene, in which the ego is the only player."""
        return self._native_with(self.pinned)

    @functools.cached_property
    def native_for_self_play(self) -> core.Scene:
        """Internal: the core's scene, with goals for the other players."""
        return self.native.for_self_play(self.has_late_players, *self._player_goals(), None)

    @functools.cached_property
    def native_for_training(self) -> core.Scene:
        """Internal: the core's scene, in which cars take turns as its `training_players`."""
        if self.training_seats == 1:
            return self.native
        return self.native.for_self_play(True, *self._player_goals(), self.training_seats)

    @property
    def has_late_players(self) -> bool:
        """Internal: whether cars that appear during an episode become players in self-play."""
        return self._USUALLY_HAS_LATE_PLAYERS if self.late_players is None else self.late_players

    @property
    def tracks_plans(self) -> bool:
        """Internal: whether a controller follows plans within the vehicles' limits."""
        return self._USUALLY_TRACKS_PLANS if self.plan_tracking is None else self.plan_tracking

    @functools.cached_property
    def weights(self) -> Weights:
        """Internal: the default weights of the reward's terms."""
        return Weights(**self._reward_weights())

    @functools.cached_property
    def traffic_drivers(self) -> tuple[TrafficDriver, ...]:
        """Internal: the agent of each share of `learned_traffic`."""
        return load_drivers(self.learned_traffic, self.layout.traffic, self.dt)

    @functools.cached_property
    def scene_label(self) -> str:
        """Internal: what its worlds give as their `scene`."""
        files = self.file_options()  # a track file comes before its map
        return Path(self.to_dict()[files[0]]).name if files else self.name

    def set_scene_label(self, label: str) -> None:
        """Internal: for whoever makes it, and knows its scenario file or its place in a set."""
        vars(self)["scene_label"] = label

    def __getstate__(self) -> dict[Any, Any]:
        kept = self._field_values() | {"scene_label": self.scene_label}
        # The agents travel along, so that a cluster's nodes need no agent files.
        drivers = {"traffic_drivers": self.traffic_drivers} if self.learned_traffic else {}
        return super().__getstate__() | {"__dict__": kept | drivers}

    @abc.abstractmethod
    def _lay_out(self) -> Layout: ...

    def _reward_weights(self) -> dict[str, float]:
        """Those that differ from the terms' own defaults."""
        return {}

    def _player_goals(self) -> PlayerGoals:
        return PlayerGoals()

    def _native_with(self, pinned: Pinned | None) -> core.Scene:
        map, _, traffic, _ = self.layout
        imperfections = self.observation_noise, self.action_noise, self.action_delay, self.occlusion
        agents = [
            core.TrafficAgent(driver.native(), each.share, driver.memory_size)
            for each, driver in zip(self.learned_traffic, self.traffic_drivers, strict=True)
        ]
        pinning = pinned.build(traffic) if pinned else None
        substep = self.dt / self.substeps
        return core.Scene(map.native, traffic, substep, *imperfections, agents, pinning)
