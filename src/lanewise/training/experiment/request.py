"""What a training run is asked to do, by `train`, the command line or an experiment file."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.files import PathLike
from lanewise.observers.making import ObserverChoice
from lanewise.rewards.reward import RewardChoice
from lanewise.scenarios.making import make_scenario
from lanewise.training.experience.gymnasium_envs import VectorEnv
from lanewise.training.experiment.schedule import Schedule

DEFAULT_ALGORITHM = "ppo"


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """The keywords of `train`, which describes them. They are an experiment file's keys too.

    None means that a key was not given. Values are held as the user gave them: `Experiment.of`
    checks them and fills in the defaults, once all sources of a request have been merged.
    """

    scenario: ScenarioChoices | VectorEnv | None = None
    out: PathLike | None = None
    preset: str | None = None
    actions: ActionsChoice | None = None
    observer: ObserverChoice | None = None
    reward: RewardChoice = None
    limits: Mapping[str, float] | None = None
    schedule: Schedule | None = None
    evaluate_on: ScenarioChoices | None = None
    self_play: bool | None = None
    algo: str | Mapping[str, Any] | None = None
    init: PathLike | None = None
    teacher: Any = None
    demonstrations: PathLike | None = None
    steps: int | None = None
    seconds: float | None = None
    seed: int | None = None
    device: str | None = None
    threads: int | None = None
    evaluation_episodes: int | None = None
    checkpoint_seconds: float | None = None
    checkpoints: int | None = None

    @classmethod
    def all_keys(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    def given(self) -> dict[str, Any]:
        """The keys that have a value, with their values."""
        return {key: value for key, value in vars(self).items() if value is not None}

    @property
    def algo_options(self) -> dict[str, Any]:
        """The algorithm's `name` and settings, as far as they were given."""
        return {} if self.algo is None else as_options(self.algo)

    def overridden_by(self, changes: Self) -> Self:
        """Algorithm settings, reward terms and limits change one by one, and all else whole."""
        merged = dataclasses.replace(self, **changes.given())
        if changes.steps is not None or changes.seconds is not None:
            merged = dataclasses.replace(merged, steps=changes.steps, seconds=changes.seconds)
        if self.algo is not None:
            old, new = self.algo_options, changes.algo_options
            if _name_of(merged.observer) != _name_of(self.observer):
                old.pop("encoder", None)  # it was chosen for the other observer
            if new.get("name") in (None, old.get("name", DEFAULT_ALGORITHM)):
                merged = dataclasses.replace(merged, algo=old | new)
        if isinstance(self.reward, Mapping) and isinstance(changes.reward, Mapping):
            merged = dataclasses.replace(merged, reward={**self.reward, **changes.reward})
        if isinstance(self.limits, Mapping) and isinstance(changes.limits, Mapping):
            merged = dataclasses.replace(merged, limits={**self.limits, **changes.limits})
        return merged

    def with_scenario_fields(self, fields: Mapping[str, Any]) -> Self:
        """The request with these fields changed in each of its scenarios, as `--set` does."""
        if not fields:
            return self
        if not isinstance(self.scenario, list):  # which commands and files always give
            raise InputError("name the scenario whose fields are to be set")
        self.check_no_python_markers()
        scenarios = [make_scenario(each, **fields) for each in self.scenario]
        return dataclasses.replace(self, scenario=scenarios)

    def with_own_env_unpacked(self) -> Self:
        """One of our own vector environments stands for its spec, so that the agent can drive."""
        envs: Any = self.scenario
        if not isinstance(spec := getattr(envs, "env_spec", None), EnvSpec):
            return self
        own = type(self)(
            preset=spec.preset.name,
            actions=spec.actions,
            observer=spec.observer,
            reward=spec.reward.terms,
        )
        algo = {"num_envs": envs.num_envs} | self.algo_options
        return own.overridden_by(dataclasses.replace(self, scenario=spec.scenarios, algo=algo))

    def check_no_python_markers(self) -> None:
        """A run's config only names the Python objects that it was given, so they must be given."""
        values: list[tuple[str, Any]] = [("observer", self.observer), ("teacher", self.teacher)]
        values += [("actions", self.actions), ("encoder", self.algo_options.get("encoder"))]
        if isinstance(self.scenario, list):
            values += [("scenario", each) for each in self.scenario]
        if isinstance(self.reward, Mapping):
            values += [("reward", each) for each in self.reward.values()]
        for key, value in values:
            if isinstance(value, Mapping) and "python" in value:
                raise InputError(
                    f"{key}: the run used {value['python']}, and files never run code: "
                    "pass it again"
                )


def as_options(choice: Any) -> dict[str, Any]:
    """A name, or a mapping of `name` and options, as a new dict."""
    return dict(choice) if isinstance(choice, Mapping) else {"name": choice}


def _name_of(choice: Any) -> Any:
    return getattr(choice, "name", None) or as_options(choice).get("name")
