"""A request with every default filled in, and every name turned into its object."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import gymnasium
import pydantic
from pydantic import Field, PositiveFloat, PositiveInt

from lanewise.common.checks import InputError
from lanewise.common.config import Config, make_named
from lanewise.envs.batch import MOST_THREADS
from lanewise.policies.agent_file import AgentFile, agent_path
from lanewise.training.arenas import EnvSource, GymnasiumSource, ScenarioSource
from lanewise.training.experience.demonstrations import Demonstrations
from lanewise.training.request import Request, as_options, check_no_markers
from lanewise.training.teachers import actions_of, describe_teacher, load_teacher
from lanewise.training.trainers.settings import ALGORITHMS, Settings

DEFAULT_SECONDS = 60.0
USUAL_THREADS = 4  # the networks keep one thread busy, and more worlds' threads would wait for it


class RunSettings(Config):
    steps: PositiveInt | None = None
    seconds: PositiveFloat | None = None
    seed: int = Field(0, ge=0, lt=2**63)
    device: str = "cpu"
    threads: int = Field(min(os.cpu_count() or 1, USUAL_THREADS), ge=1, le=MOST_THREADS)
    evaluation_episodes: int = Field(ge=1, le=1_000_000)
    checkpoint_seconds: float = Field(60.0, ge=0)
    checkpoints: PositiveInt = 3

    def share_spent(self, steps: int, seconds: float) -> float:
        return min(steps / self.steps if self.steps else seconds / (self.seconds or 1), 1.0)

    @pydantic.model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.steps and self.seconds:
            raise ValueError("give a budget of steps or of seconds, not both")
        return self


@dataclasses.dataclass(frozen=True)
class Experiment:
    arena: EnvSource
    algo: Settings
    run: RunSettings
    init: AgentFile | None  # None too once a checkpoint has taken its place
    teacher: Any
    demonstrations: Demonstrations | None
    sources: Mapping[str, Any]  # how the config names those three

    @classmethod
    def of(cls, request: Request, has_checkpoint: bool = False) -> Self:
        check_no_markers(request)
        if "scenario" not in request:
            raise InputError("name a scenario to train on")
        algo = {"name": "ppo"} | as_options(request.get("algo", "ppo"))
        is_foreign = isinstance(request["scenario"], gymnasium.vector.VectorEnv)
        algo_name = make_named("algorithm", ALGORITHMS, algo, {}).name
        _check_self_play(request.get("self_play", False), algo_name, is_foreign)
        _check_imitation(algo_name, request)

        sources: dict[str, Any] = {}
        init = teacher = demonstrations = None
        if "init" in request:
            sources["init"] = str(agent_path(request["init"]).resolve())
            init = None if has_checkpoint else AgentFile.read(request["init"])
        if "teacher" in request:
            teacher = load_teacher(request["teacher"], is_foreign)
            sources["teacher"] = describe_teacher(request["teacher"], teacher)
        if "demonstrations" in request:
            sources["demonstrations"] = str(Path(request["demonstrations"]).resolve())
            demonstrations = Demonstrations.read(Path(request["demonstrations"]))

        files = {"init": init, "demonstrations": demonstrations}
        interfaces = {
            sources[key]: each.description.driving
            for key, each in files.items()
            if each and each.description.driving
        }
        arena: EnvSource
        if is_foreign:
            arena = GymnasiumSource(request)
        else:
            actions = "continuous" if algo["name"] == "sac" else actions_of(teacher)
            arena = ScenarioSource(request, interfaces, usual_actions=actions)
        inherited = _sizes_of(init, algo["name"]) if init else {}
        settings = make_named("algorithm", ALGORITHMS, arena.settings(inherited | algo), {})

        run = {key: request[key] for key in request.keys() & RunSettings.model_fields}
        run.setdefault("evaluation_episodes", arena.usual_evaluation_episodes)
        if "steps" not in run:
            run.setdefault("seconds", DEFAULT_SECONDS)
        return cls(arena, settings, RunSettings(**run), init, teacher, demonstrations, sources)

    def to_dict(self) -> dict[str, Any]:
        """The fields of an experiment file."""
        run = {key: value for key, value in self.run.to_dict().items() if value is not None}
        return {**self.arena.to_dict(), "algo": self.algo.to_dict(), **self.sources, **run}


def _check_self_play(self_play: object, algo: str, is_foreign: bool) -> None:
    if not isinstance(self_play, bool):
        raise InputError(f"self_play is True or False, not {self_play!r:.80}")
    if self_play and is_foreign:
        raise InputError("self_play is for scenarios, not for another vector environment")
    if self_play and algo in ("bc", "dagger"):
        raise InputError(f"self_play learns from rewards, so it is not for {algo}")


def _check_imitation(algo: str, request: Request) -> None:
    if algo == "bc" and "demonstrations" not in request:
        raise InputError("bc needs demonstrations, which `lanewise record` makes")
    if algo == "dagger" and "teacher" not in request:
        raise InputError("dagger needs a teacher, such as gap-merge or an agent file")
    for key, users in (("teacher", ["dagger"]), ("demonstrations", ["bc", "dagger"])):
        if key in request and algo not in users:
            raise InputError(f"{key} is for {' and '.join(users)}, not for {algo}")


def _sizes_of(init: AgentFile, algo: str) -> dict[str, Any]:
    """The settings under which an algorithm's network can take these weights."""
    network = init.description.network
    is_same = init.description.training and init.description.training.algo == algo
    sizes = network.to_dict() | {
        "encoder": "graph" if network.graph_width else "mlp",
        "recurrent": bool(network.memory_size),
        "quantiles": network.quantiles if is_same else None,
    }
    known = ALGORITHMS[algo].model_fields
    return {key: value for key, value in sizes.items() if key in known and value is not None}
