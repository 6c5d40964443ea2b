"""Scenarios whose seeds each bring another road network."""

import abc
import functools
from typing import ClassVar, Self

from pydantic import Field

from lanewise.common.checks import InputError, episode_seed
from lanewise.maps.goal import Goal
from lanewise.policies.traffic import TrafficDriver
from lanewise.scenarios.learned_traffic import load_drivers
from lanewise.scenarios.options import Density
from lanewise.scenarios.scenario import FIRST_TRAINING_SEED
from lanewise.scenarios.scene import Layout, Scene
from lanewise.world.world import World


class EndlessScenario(Scene):
    """With a `network` it is one scene. Without, it stands for the scenes of all networks."""

    most_road_users: ClassVar[int]  # in any of its worlds; a multiple of 16
    _USUALLY_TRACKS_PLANS = True
    _USUAL_TRAINING_PLAYERS = 12

    density: Density = "medium"
    network: int | None = Field(None, ge=0, lt=2**64)  # the episode's seed by default
    # A network takes longer to build than an episode to drive, so training reuses so many.
    training_networks: int = Field(256, ge=1, le=4096)

    @property
    def is_one_scene(self) -> bool:
        return self.network is not None

    @property
    def defaults_to_clean(self) -> bool:
        return True

    @property
    def goal(self) -> Goal | None:
        return super().goal if self.is_one_scene else None

    @property
    def slots(self) -> int:
        return super().slots if self.is_one_scene else self.most_road_users

    @property
    def seats(self) -> int:
        return super().seats if self.is_one_scene else self._most_seats()

    def scene_for(self, seed: int) -> Self:
        if self.is_one_scene:
            return self
        if self.pinned:
            return self._recent_scene(self.pinned.seed)
        if seed < FIRST_TRAINING_SEED:
            return self._recent_scene(seed)
        network = FIRST_TRAINING_SEED + seed % self.training_networks
        if network not in self._training_scenes:
            self._training_scenes[network] = self._scene_on(network)
        return self._training_scenes[network]

    def world(self, seed: int = 0) -> World:
        scene = self.scene_for(episode_seed(seed))
        return super().world(seed) if scene is self else scene.world(seed)

    @functools.cached_property
    def traffic_drivers(self) -> tuple[TrafficDriver, ...]:
        scene = self if self.is_one_scene else self.model_copy(update={"network": 0})
        return load_drivers(self.learned_traffic, scene.layout.traffic, self.dt)

    @abc.abstractmethod
    def _lay_out_network(self, network: int) -> Layout: ...

    @abc.abstractmethod
    def _most_seats(self) -> int: ...

    def _lay_out(self) -> Layout:
        if self.network is None:
            raise InputError(
                f"{self.name} has another map for each seed: use world(seed).map, or choose one "
                "with the field network"
            )
        return self._lay_out_network(self.network)

    @functools.cached_property
    def _training_scenes(self) -> dict[int, Self]:
        return {}

    @functools.cached_property
    def _recent_scene(self) -> "functools._lru_cache_wrapper[Self]":
        return functools.lru_cache(maxsize=8)(self._scene_on)

    def _scene_on(self, network: int) -> Self:
        scene = self.model_copy(update={"network": network})
        scene.set_scene_label(self.scene_label)
        if self.learned_traffic:  # whose files are read once
            vars(scene)["traffic_drivers"] = self.traffic_drivers
        return scene
