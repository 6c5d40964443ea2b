"""What all scenarios share."""

import abc
import functools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple, Self

import pydantic
from pydantic import Field

from lanewise._checks import InputError, episode_seed
from lanewise._config import NamedConfig
from lanewise._files import PathLike, replacing
from lanewise._native import core
from lanewise.evaluators.reward import Weights
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.scenarios.options import TimeLimit
from lanewise.world.world import World

SHORTEST_SUBSTEP = 0.001  # s; below it, float32 would lose a slow vehicle's motion
LONGEST_SUBSTEP = 0.25  # s; beyond it, lane tracking swings and cars could pass through each other
FORMAT: Final = 1  # of scenario files


class Layout(NamedTuple):
    map: Map
    goals: Sequence[Goal | None]  # of the traffic's trips, in their order
    traffic: core.Traffic


class Scenario(NamedConfig):
    """A family of episodes, one for each seed. `make_scenario` makes one."""

    dt: float = Field(0.2, ge=0.001, le=10)  # s between an agent's decisions
    substeps: int = Field(4, ge=1, le=100)
    time_limit: TimeLimit
    observation_noise: float = Field(0.0, ge=0, le=5)  # m and m/s
    action_noise: float = Field(0.0, ge=0, le=1)  # a share of 4 m/s² and of 0.2 rad
    action_delay: int = Field(0, ge=0, le=10)  # steps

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
        return self._wrap(
            core.World(
                self._layout.map._native,
                self._layout.traffic,
                self.dt / self.substeps,
                self.observation_noise,
                self.action_noise,
                self.action_delay,
                episode_seed(seed),
            )
        )

    def save(self, path: PathLike) -> None:
        """Write a .json scenario file. It names other files by their path from its own folder."""
        path = Path(path)
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: scenarios are saved as .json")
        fields = self.to_dict()
        for key in self._files():
            fields[key] = Path(os.path.relpath(fields[key], path.resolve().parent)).as_posix()
        with replacing(path) as temporary:
            text = json.dumps({"format": FORMAT, **fields}, indent=2)
            temporary.write_text(text + "\n", encoding="utf-8")

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's own would keep the road and traffic of the old fields."""
        return type(self)(**self.model_dump(by_alias=True) | dict(update or {}))

    def __getstate__(self) -> dict[Any, Any]:
        return super().__getstate__() | {"__dict__": self._field_values()}

    def __deepcopy__(self, memo: Any = None) -> Self:
        return self

    @abc.abstractmethod
    def _lay_out(self) -> Layout: ...

    @functools.cached_property
    def _layout(self) -> Layout:
        return self._lay_out()

    def _wrap(self, native: core.World) -> World:
        return World(native, self._layout.map, self._layout.goals[native.trip])

    def _field_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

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
