"""`train`: gathers and checks a request, then hands it to the run loop."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError
from lanewise.envs.spec import EnvSpec, ScenarioChoices
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.observers.builtin import ObserverChoice
from lanewise.rewards.reward import RewardChoice
from lanewise.scenarios.making import make_scenario
from lanewise.training.experience.foreign import VectorEnv
from lanewise.training.experiment import Experiment, RunSettings
from lanewise.training.folder import RunFolder
from lanewise.training.request import (
    KEYS,
    Request,
    as_options,
    check_no_markers,
    overridden,
    read_request,
)

# What a resumed run may change. The best agent was chosen on `evaluation_episodes`, so they stay.
CHANGEABLE = {*RunSettings.model_fields, "algo.learning_rate"} - {"seed", "evaluation_episodes"}


def train(
    scenario: ScenarioChoices | VectorEnv | None = None,
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    algo: str | Mapping[str, Any] | None = None,
    actions: ActionsChoice | None = None,
    observer: ObserverChoice | None = None,
    reward: RewardChoice = None,
    self_play: bool | None = None,
    init: PathLike | None = None,
    teacher: Any = None,
    demonstrations: PathLike | None = None,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    evaluation_episodes: int | None = None,
    checkpoint_seconds: float | None = None,
    checkpoints: int | None = None,
    callbacks: Sequence[Callable[[dict[str, Any]], object]] = (),
    progress: bool = True,
) -> dict[str, Any]:
    """Train an agent into the run folder `out`, whose `agent.safetensors` is the best one.

    What is left at None comes from `config`, from the run that is resumed, or from the defaults.

    Args:
        scenario: one, a list to mix in equal parts, or any Gymnasium vector environment.
        config: a TOML or JSON experiment file, with these keywords as its keys.
        resume: go on with the run in `out`, or start it if there is none.
        algo: "ppo", "sac", "dqn", "qrdqn", "iqn", "fqf", "bc" or "dagger"; or a mapping of `name`
            and the settings to change.
        self_play: let the one policy drive every car that an episode starts with, and learn from
            all. Steps, episodes and rates then count cars.
        init: an agent file whose weights to start from.
        teacher, demonstrations: the behavior for "dagger"; the file for "bc" or "dagger".
        steps, seconds: the budget; one or neither, which means 60 s. Only a budget of steps
            gives the same agent again.
        device, threads: torch's name of the networks' device; how many threads step the worlds.
        evaluation_episodes: how many unseen episodes each evaluation drives.
        checkpoint_seconds, checkpoints: the longest time between two; how many are kept.
        callbacks: each is given every report, as a dict. One that returns True ends the run.

    Returns:
        The saved agent's outcome rates and `mean_return` on episodes that played no part in
        training or choosing it, the same under `scenarios` for each, and the `steps` and `seconds`.
    """
    arguments = locals()
    given = {key: arguments[key] for key in KEYS}
    return carry_out(given, {}, config, resume, callbacks, progress)[1]


def carry_out(
    given: Mapping[str, Any],
    fields: Mapping[str, Any],
    config: PathLike | None,
    resume: bool,
    callbacks: Sequence[Any],
    progress: bool,
) -> tuple[RunFolder, dict[str, Any]]:
    """`given` has the keywords of `train`, and `fields` changes to every scenario."""
    if not isinstance(resume, bool):
        raise InputError("resume is True or False: name the run's folder with `out`")
    if not isinstance(callbacks, Sequence) or not all(map(callable, callbacks)):
        raise InputError(f"callbacks must be a list of functions, not {callbacks!r:.80}")
    request = _gathered(given, fields, config)
    if "out" not in request:
        raise InputError("name the run's folder with `out`")
    folder = RunFolder(Path(request["out"]))
    if resume and not folder.holds_run and "scenario" not in request:
        raise InputError(f"{folder.path} holds no run to resume")
    resume = resume and folder.holds_run
    if resume:
        experiment = _resumed(folder, request)
    else:
        is_changed = any(value is not None for key, value in given.items() if key != "out")
        source = f"{config} or what overrides it" if is_changed else config
        with naming(source) if config else contextlib.nullcontext():
            experiment = Experiment.of(request)
        folder.check_free()

    from lanewise.training.run import run_experiment  # imports torch

    return folder, run_experiment(experiment, folder, resume, callbacks, progress)


def _gathered(
    given: Mapping[str, Any], fields: Mapping[str, Any], config: PathLike | None
) -> Request:
    request = overridden({} if config is None else read_request(Path(config)), given)
    if fields:
        if "scenario" not in request:
            raise InputError("name the scenario whose fields are to be set")
        check_no_markers(request)
        request["scenario"] = [make_scenario(each, **fields) for each in request["scenario"]]
    # One of our own vector environments stands for its spec, so that the agent can drive.
    if isinstance(spec := getattr(request.get("scenario"), "env_spec", None), EnvSpec):
        own = {"actions": spec.actions, "observer": spec.observer, "reward": spec.reward.terms}
        algo = {"num_envs": request["scenario"].num_envs} | as_options(request.get("algo", {}))
        request = overridden(own, request | {"scenario": spec.scenarios, "algo": algo})
    return request


def _resumed(folder: RunFolder, request: Request) -> Experiment:
    stored, checkpoints = read_request(folder.config), folder.checkpoints()
    is_finished = folder.read_record().get("result")
    with naming(folder.path):
        if is_finished and not checkpoints:
            raise InputError("its checkpoints are gone: start a new run from its agent, with init")
        experiment = Experiment.of(overridden(stored, request), bool(checkpoints))
        for name, before, now in _differences(stored, experiment.to_dict()):
            if name not in CHANGEABLE:
                has = f"{name} at its default" if before is None else f"{name} {before}"
                raise InputError(f"the run has {has}, and cannot be resumed with {now}")
            if name == "steps" and now and checkpoints and now < int(checkpoints[0].stem):
                raise InputError(f"the run is past {now:,} steps, which count from its start")
    if folder.progress.exists() and not checkpoints:
        warnings.warn(f"{folder.path} has no checkpoint, so it starts again", stacklevel=1)
    return experiment


def _differences(before: Any, now: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """An option that a later release has added is no difference."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for old, new in zip(before, now, strict=True):
            yield from _differences(old, new, name)
    elif isinstance(before, dict) and isinstance(now, dict):
        added = [key for key in now if key not in before and name in ("", "reward")]
        for key in (*before, *added):
            yield from _differences(before.get(key), now.get(key), f"{name}.{key}".lstrip("."))
    elif (str(before.resolve()) if isinstance(before, Path) else before) != now:
        yield name, before, now
