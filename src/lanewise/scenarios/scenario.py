"""What all scenarios share."""

import abc
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Final, Self

import pydantic
from pydantic import Field

from lanewise.common.checks import InputError, episode_seed
from lanewise.common.config import LATER, BuildingConfig
from lanewise.fileio.documents import read_document, write_document
from lanewise.fileio.files import PathLike
from lanewise.fileio.outputs import check_replaceable
from lanewise.maps.goal import Goal
from lanewise.maps.map import Map
from lanewise.policies.agent_file import agent_path, is_pretrained
from lanewise.scenarios.learned_traffic import LearnedTraffic, seen_from
from lanewise.scenarios.options import TimeLimit
from lanewise.scenarios.pinning import Pinned
from lanewise.world.world import World

if TYPE_CHECKING:
    from lanewise.scenarios.scene import Scene

SHORTEST_SUBSTEP = 0.001  # s; below it, float32 would lose a slow vehicle's motion
LONGEST_SUBSTEP = 0.25  # s; beyond it, lane tracking swings and cars could pass through each other
FORMAT: Final = 1  # of scenario files
FIRST_TRAINING_SEED = 2**63


class Scenario(BuildingConfig):
    """A family of episodes, one for each seed. `make_scenario` makes one.

    Attributes:
        name: its kind, such as "merging", "map" or "recording". Each kind has further fields.
        dt: the seconds between an agent's decisions.
        substeps: how many times the simulation advances in one `dt`.
        time_limit: the seconds that the ego has.
        observation_noise: the noise on what players see of others, in metres and m/s.
        action_noise: the noise on players' controls, as a share of 4 m/s² and of 0.2 rad.
        action_delay: the steps after which a player's action takes effect.
        occlusion: whether players do not see what other vehicles hide.
        learned_traffic: the agent files that drive shares of the generated cars.
        pinned: if it is set, as `falsify` does, every seed gives this one episode.
        late_players: whether cars that appear during an episode become players in self-play. By
            default they do on maps and recordings, and do not in the built-in scenarios.
        training_players: how many cars of a world `train` drives and learns from at once, outside
            self-play. Evaluation drives the ego alone. By default it is 12 in `motorway` and
            `town`, whose worlds take long to step, and otherwise 1.
        plan_tracking: whether a controller follows each plan within the vehicle's limits. If not,
            the vehicle is moved along the plan as it is. By default, only `motorway` and `town`
            have it.
    """

    dt: float = Field(0.2, ge=0.001, le=10)
    substeps: int = Field(4, ge=1, le=100)
    time_limit: TimeLimit
    observation_noise: float = Field(0.0, ge=0, le=5)
    action_noise: float = Field(0.0, ge=0, le=1)
    action_delay: int = Field(0, ge=0, le=10)
    learned_traffic: LearnedTraffic = ()
    pinned: Pinned | None = None
    occlusion: Annotated[bool, LATER] = False
    late_players: Annotated[bool | None, LATER] = None
    plan_tracking: Annotated[bool | None, LATER] = None
    training_players: Annotated[int | None, LATER] = Field(None, ge=1, le=256)

    @property
    @abc.abstractmethod
    def map(self) -> Map:
        """The road network of its episodes."""

    @property
    @abc.abstractmethod
    def goal(self) -> Goal | None:
        """The ego's goal. It is None if there is none, or if it depends on the seed."""

    @property
    @abc.abstractmethod
    def slots(self) -> int:
        """Internal: for how many road users the largest of its worlds has room."""

    @property
    @abc.abstractmethod
    def seats(self) -> int:
        """Internal: the most players that any of its episodes has at once in self-play."""

    @property
    @abc.abstractmethod
    def training_seats(self) -> int:
        """Internal: the most players that it has at once in training, outside self-play."""

    @property
    @abc.abstractmethod
    def defaults_to_clean(self) -> bool:
        """Internal: whether its environments have the preset `clean`, unless another is named."""

    @property
    @abc.abstractmethod
    def label(self) -> str:
        """Internal: how reports name it: by its file if it has one, and else by its kind."""

    @property
    @abc.abstractmethod
    def is_one_scene(self) -> bool:
        """Internal: whether all its episodes take place in the same scene, which is itself."""

    @abc.abstractmethod
    def scene_for(self, seed: int) -> "Scene":
        """Internal: the scene in which the episode of `seed` takes place."""

    def world(self, seed: int = 0) -> World:
        """The start of an episode. Seeds below 2**63 are never trained on by `train`."""
        return self.scene_for(episode_seed(seed)).world(seed)

    def to_dict(self) -> dict[str, Any]:
        """Plain data from which `make_scenario` makes an equal scenario."""
        return super().to_dict()

    def save(self, path: PathLike) -> None:
        """Write a .json scenario file. It names other files by their path from its own folder.

        A scenario file at `path` is replaced, and any other file there raises a `ValueError`.
        """
        path = Path(path)
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: scenarios are saved as .json")
        check_replaceable(path, "a scenario file", _is_scenario_file)
        fields = self.to_dict()
        for key in self.file_options():
            fields[key] = Path(os.path.relpath(fields[key], path.resolve().parent)).as_posix()
        fields["learned_traffic"] = seen_from(path.resolve().parent, self.learned_traffic)
        write_document(path, FORMAT, fields)

    def files(self) -> list[Path]:
        """Internal: every file that it reads, but for those of the package itself."""
        fields = self.to_dict()
        agents = [each.agent for each in self.learned_traffic if not is_pretrained(each.agent)]
        return [*(Path(fields[key]) for key in self.file_options()), *map(agent_path, agents)]

    def file_options(self) -> list[str]:
        """Internal: the options that name a file."""
        fields = self.option_fields()
        return [
            key
            for key, value in zip(fields, self._field_values().values(), strict=True)
            if isinstance(value, Path)
        ]

    @pydantic.model_validator(mode="after")
    def _check_substep(self) -> Self:
        if not SHORTEST_SUBSTEP <= self.dt / self.substeps <= LONGEST_SUBSTEP:
            raise ValueError(
                f"dt / substeps is {self.dt / self.substeps:g} s, but a sub-step must last "
                f"{SHORTEST_SUBSTEP} to {LONGEST_SUBSTEP} s: change substeps"
            )
        return self


def _is_scenario_file(path: Path) -> bool:
    """Experiment files, runs' records and summaries have a `format` too, but none of these keys."""
    try:
        fields = read_document(path, "a scenario file", FORMAT)
    except InputError:
        return False
    return bool(fields.keys() & {"name", "scenes", "file", "map"})
