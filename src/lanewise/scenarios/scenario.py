"""What all scenarios share."""

import abc
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple, Self

import pydantic
from pydantic import Field

from lanewise._checks import InputError, episode_seed
from lanewise._config import BuildingConfig
from lanewise._documents import write_document
from lanewise._files import PathLike
from lanewise._native import core
from lanewise.evaluators.reward import Weights
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.policies.traffic import TrafficDriver
from lanewise.scenarios.learned_traffic import LearnedTraffic, load_drivers, seen_from
from lanewise.scenarios.options import TimeLimit
from lanewise.scenarios.pinning import Pinned
from lanewise.world.world import World

SHORTEST_SUBSTEP = 0.001  # s; below it, float32 would lose a slow vehicle's motion
LONGEST_SUBSTEP = 0.25  # s; beyond it, lane tracking swings and cars could pass through each other
FORMAT: Final = 1  # of scenario files


class Layout(NamedTuple):
    map: Map
    goals: Sequence[Goal | None]  # of the traffic's trips, in their order
    traffic: core.Traffic


class Scenario(BuildingConfig):
    """A family of episodes, one for each seed. `make_scenario` makes one."""

    dt: float = Field(0.2, ge=0.001, le=10)  # s between an agent's decisions
    substeps: int = Field(4, ge=1, le=100)
    time_limit: TimeLimit
    observation_noise: float = Field(0.0, ge=0, le=5)  # m and m/s
    action_noise: float = Field(0.0, ge=0, le=1)  # a share of 4 m/s² and of 0.2 rad
    action_delay: int = Field(0, ge=0, le=10)  # steps
    learned_traffic: LearnedTraffic = ()
    pinned: Pinned | None = None  # if set, every seed gives this episode

    @property
    def map(self) -> Map:
        return self._layout.map

    @property
    def goal(self) -> Goal | None:
        """None if there is none, or if it depends on the seed; each world has its own."""
        goals = self._layout.goals
        return goals[0] if len(goals) == 1 else None

    def world(self, seed: int = 0) -> World:
        """The start of an episode. Seeds below 2**63 are never trained on by `train`."""
        return self._world(episode_seed(seed), self.pinned)

    def save(self, path: PathLike) -> None:
        """Write a .json scenario file. It names other files by their path from its own folder."""
        path = Path(path)
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: scenarios are saved as .json")
        fields = self.to_dict()
        for key in self._files():
            fields[key] = Path(os.path.relpath(fields[key], path.resolve().parent)).as_posix()
        fields["learned_traffic"] = seen_from(path.resolve().parent, self.learned_traffic)
        write_document(path, FORMAT, fields)

    def __getstate__(self) -> dict[Any, Any]:
        # The agents travel along, so that a cluster's nodes need no agent files.
        kept = self._field_values() | {"_traffic_drivers": self._traffic_drivers}
        return super().__getstate__() | {"__dict__": kept}

    @abc.abstractmethod
    def _lay_out(self) -> Layout: ...

    @functools.cached_property
    def _layout(self) -> Layout:
        return self._lay_out()

    @functools.cached_property
    def _traffic_drivers(self) -> tuple[TrafficDriver, ...]:
        if not self.learned_traffic:
            return ()
        return load_drivers(self.learned_traffic, self._layout.traffic, self.dt)

    def _world(self, seed: int, pinned: Pinned | None) -> World:
        map, _, traffic = self._layout
        imperfections = self.observation_noise, self.action_noise, self.action_delay
        pinning = pinned._build(traffic) if pinned else None
        substep = self.dt / self.substeps
        agents = [
            core.TrafficAgent(driver.key, each.share, driver.dt, driver.memory_size)
            for each, driver in zip(self.learned_traffic, self._traffic_drivers, strict=True)
        ]
        return self._wrap(
            core.World(map._native, traffic, substep, *imperfections, pinning, agents, seed)
        )

    def _wrap(self, native: core.World) -> World:
        map, goals, _ = self._layout
        return World(native, map, goals[native.trip], self._traffic_drivers)

    def _files(self) -> list[str]:
        """The options that name a file."""
        fields = self._options()
        return [
            key
            for key, value in zip(fields, self._field_values().values(), strict=True)
            if isinstance(value, Path)
        ]

    def _reward_weights(self) -> Weights:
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

    @pydantic.model_validator(mode="after")
    def _check_substep(self) -> Self:
        if not SHORTEST_SUBSTEP <= self.dt / self.substeps <= LONGEST_SUBSTEP:
            raise ValueError(
                f"dt / substeps is {self.dt / self.substeps:g} s, but a sub-step must last "
                f"{SHORTEST_SUBSTEP} to {LONGEST_SUBSTEP} s: change substeps"
            )
        return self
