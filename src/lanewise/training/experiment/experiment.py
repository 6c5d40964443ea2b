"""A request with every default filled in, and every name turned into its object."""

import dataclasses
import os
from pathlib import Path
from typing import Any, NamedTuple, Self

import gymnasium
import pydantic
from pydantic import Field, PositiveFloat, PositiveInt

from lanewise.common.checks import InputError
from lanewise.common.config import Config, make_named
from lanewise.envs.batch import MOST_THREADS
from lanewise.fileio.reading import naming
from lanewise.policies.agent_file import AgentFile, agent_path
from lanewise.training.experience.demonstrations import Demonstrations
from lanewise.training.experiment.env_sources import EnvSource, GymnasiumSource, ScenarioSource
from lanewise.training.experiment.request import DEFAULT_ALGORITHM, TrainingRequest
from lanewise.training.experiment.teachers import actions_of, describe_teacher, load_teacher
from lanewise.training.trainers.settings import ALGORITHMS, AlgorithmSettings, PpoSettings

DEFAULT_SECONDS = 60.0
USUAL_THREADS = 8  # the usual minibatch has no work for more


class RunSettings(Config):
    """The defaults and limits of those keys of a request that concern the run loop."""

    steps: PositiveInt | None = None
    seconds: PositiveFloat | None = None
    seed: int = Field(0, ge=0, lt=2**63)
    device: str = "cpu"
    threads: int = Field(min(os.cpu_count() or 1, USUAL_THREADS), ge=1, le=MOST_THREADS)
    evaluation_episodes: int | None = Field(None, ge=1, le=1_000_000)  # None: as many as fit
    checkpoint_seconds: float = Field(60.0, ge=0)
    checkpoints: PositiveInt = 3

    @classmethod
    def of(cls, request: TrainingRequest) -> Self:
        given = {key: value for key, value in request.given().items() if key in cls.model_fields}
        budget: dict[str, Any] = {"seconds": DEFAULT_SECONDS} if request.steps is None else {}
        return cls(**budget | given)

    def share_spent(self, steps: int, seconds: float) -> float:
        """The share of the budget, from 0 to 1, that a run has spent at this point."""
        return min(steps / self.steps if self.steps else seconds / (self.seconds or 1), 1.0)

    @pydantic.model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.steps and self.seconds:
            raise ValueError("give a budget of steps or of seconds, not both")
        return self


class InputNames(NamedTuple):
    """How a run's config names what the run learns from. None stands for what was not given."""

    init: str | None
    teacher: Any
    demonstrations: str | None


@dataclasses.dataclass(frozen=True)
class Experiment:
    """All that is needed to build a trainer and run it."""

    env_source: EnvSource
    algo: AlgorithmSettings
    run: RunSettings
    init: AgentFile | None  # None too once a checkpoint has taken its place
    teacher: Any
    demonstrations: Demonstrations | None
    input_names: InputNames

    @classmethod
    def of(cls, request: TrainingRequest, has_checkpoint: bool = False) -> Self:
        """Check a request, and load what it names. With a checkpoint, `init` is not read."""
        request.check_no_python_markers()
        if request.scenario is None:
            raise InputError("name a scenario to train on")
        algo = {"name": DEFAULT_ALGORITHM} | request.algo_options
        is_gymnasium = isinstance(request.scenario, gymnasium.vector.VectorEnv)
        algo_name = make_named("algorithm", ALGORITHMS, algo, {}).name
        _check_self_play(request.self_play, algo_name, is_gymnasium)
        _check_imitation(algo_name, request)
        if request.limits and algo_name != "ppo":
            raise InputError(f"limits are for ppo, not for {algo_name}")

        init = teacher = demonstrations = None
        init_name = teacher_name = demonstrations_name = None
        interfaces = {}  # of the files that the run builds on, by their names
        if request.init is not None:
            init_name = str(agent_path(request.init).resolve())
            init = None if has_checkpoint else AgentFile.read(request.init)
            if init and init.description.driving:
                interfaces[init_name] = init.description.driving
        if request.teacher is not None:
            teacher = load_teacher(request.teacher, is_gymnasium)
            teacher_name = describe_teacher(request.teacher, teacher)
        if request.demonstrations is not None:
            demonstrations_name = str(Path(request.demonstrations).resolve())
            demonstrations = Demonstrations.read(Path(request.demonstrations))
            interfaces[demonstrations_name] = demonstrations.description.driving

        env_source: EnvSource
        if isinstance(request.scenario, gymnasium.vector.VectorEnv):
            env_source = GymnasiumSource(request.scenario, request)
        else:
            actions = "continuous" if algo_name == "sac" else actions_of(teacher)
            env_source = ScenarioSource(request.scenario, request, interfaces, actions)
        with naming(init_name or "init"):
            inherited = _sizes_of(init, algo) if init else {}
        options = env_source.algo_options(inherited | algo)
        settings = make_named("algorithm", ALGORITHMS, options, {})
        names = InputNames(init_name, teacher_name, demonstrations_name)
        run = RunSettings.of(request)
        return cls(env_source, settings, run, init, teacher, demonstrations, names)

    @property
    def trial_episodes(self) -> int:
        return self.algo.trial_episodes if isinstance(self.algo, PpoSettings) else 1

    def to_dict(self) -> dict[str, Any]:
        """The fields of an experiment file."""
        optional = self.input_names._asdict() | self.run.to_dict()
        given = {key: value for key, value in optional.items() if value is not None}
        return {**self.env_source.to_dict(), "algo": self.algo.to_dict(), **given}


def _check_self_play(self_play: object, algo: str, is_gymnasium: bool) -> None:
    if not isinstance(self_play, bool | None):
        raise InputError(f"self_play is True or False, not {self_play!r:.80}")
    if self_play and is_gymnasium:
        raise InputError("self_play is for scenarios, not for another vector environment")
    if self_play and algo in ("bc", "dagger"):
        raise InputError(f"self_play learns from rewards, so it is not for {algo}")


def _check_imitation(algo: str, request: TrainingRequest) -> None:
    if algo == "bc" and request.demonstrations is None:
        raise InputError("bc needs demonstrations, which `lanewise record` makes")
    if algo == "dagger" and request.teacher is None:
        raise InputError("dagger needs a teacher, such as gap-merge or an agent file")
    if request.teacher is not None and algo != "dagger":
        raise InputError(f"teacher is for dagger, not for {algo}")
    if request.demonstrations is not None and algo not in ("bc", "dagger"):
        raise InputError(f"demonstrations is for bc and dagger, not for {algo}")


def _sizes_of(init: AgentFile, options: dict[str, Any]) -> dict[str, Any]:
    """The settings under which an algorithm's network can take these weights."""
    network, algo = init.description.network, options["name"]
    if not network.layers:
        raise InputError(
            "it was made by save_agent, so it can teach by dagger, but not be trained on"
        )
    if network.encoder not in (None, "conv") and "encoder" not in options:
        raise InputError(f"it has the encoder {network.encoder}, and files never run code: pass it")
    is_same = init.description.training and init.description.training.algo == algo
    sizes = network.to_dict() | {
        "encoder": network.encoder or ("graph" if network.graph_width else "mlp"),
        "recurrent": bool(network.memory_size),
        "quantiles": network.quantiles if is_same else None,
    }
    known = ALGORITHMS[algo].model_fields
    return {key: value for key, value in sizes.items() if key in known and value is not None}
