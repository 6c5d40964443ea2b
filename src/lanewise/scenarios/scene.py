"""A scene: a scenario with one map and one recipe for its traffic."""

import abc
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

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


class Scene(Scenario):
    """Every scenario but a set is one scene. A subclass lays out its map, goals and traffic."""

    @property
    def map(self) -> Map:
        return self.layout.map

    @property
    def goal(self) -> Goal | None:
        goals = self.layout.goals
        return goals[0] if len(goals) == 1 else None

    @property
    def slots(self) -> int:
        return self.world().native.slots

    @property
    def seats(self) -> int:
        return self.layout.traffic.seats()

    def scene_for(self, seed: int) -> Self:
        return self

    def world(self, seed: int = 0) -> World:
        return self.pinned_world(episode_seed(seed), self.pinned)

    def __getstate__(self) -> dict[Any, Any]:
        # The agents travel along, so that a cluster's nodes need no agent files.
        kept = self._field_values() | {"traffic_drivers": self.traffic_drivers}
        return super().__getstate__() | {"__dict__": kept}

    @abc.abstractmethod
    def _lay_out(self) -> Layout: ...

    @functools.cached_property
    def layout(self) -> Layout:
        return self._lay_out()

    @functools.cached_property
    def traffic_drivers(self) -> tuple[TrafficDriver, ...]:
        if not self.learned_traffic:
            return ()
        return load_drivers(self.learned_traffic, self.layout.traffic, self.dt)

    def pinned_world(self, seed: int, pinned: Pinned | None) -> World:
        map, _, traffic = self.layout
        imperfections = self.observation_noise, self.action_noise, self.action_delay
        pinning = pinned.build(traffic) if pinned else None
        substep = self.dt / self.substeps
        agents = [
            core.TrafficAgent(driver.key, each.share, driver.dt, driver.memory_size)
            for each, driver in zip(self.learned_traffic, self.traffic_drivers, strict=True)
        ]
        return self.wrap(
            core.World(map.native, traffic, substep, *imperfections, pinning, agents, seed)
        )

    def wrap(self, native: core.World) -> World:
        map, goals, _ = self.layout
        return World(native, map, goals[native.trip], self.label, self.traffic_drivers)

    def reward_weights(self) -> Weights:
        # Waiting for ever costs as much as a crash, or a learner would settle for it.
        return Weights(
            goal=1,
            collision=2,
            offroad=2,
            speed=0.1,
            time=0.1,
            comfort=0.01,
            proximity=0.05,
            lane=0,
            shaping=0.2,
            discount=0.99,
        )
