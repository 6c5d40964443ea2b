"""`train`: merges the sources of a request, checks it, and hands it to the run loop."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import InputError
from lanewise.envs.spec import ScenarioChoices
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import naming
from lanewise.observers.making import ObserverChoice
from lanewise.rewards.reward import RewardChoice
from lanewise.training.experience.gymnasium_envs import VectorEnv
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.experiment_file import read_experiment_file
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.experiment.schedule import Schedule
from lanewise.training.run.folder import RunFolder
from lanewise.training.run.resuming import resumed_experiment


class FinishedRun(NamedTuple):
    folder: RunFolder
    experiment: Experiment
    result: dict[str, Any]  # as `train` returns it


def train(
    scenario: ScenarioChoices | VectorEnv | None = None,
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    algo: str | Mapping[str, Any] | None = None,
    preset: str | None = None,
    actions: ActionsChoice | None = None,
    observer: ObserverChoice | None = None,
    reward: RewardChoice = None,
    limits: Mapping[str, float] | None = None,
    schedule: Schedule | None = None,
    evaluate_on: ScenarioChoices | None = None,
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
    ray: str | None = None,
    callbacks: Sequence[Callable[[dict[str, Any]], object]] = (),
    progress: bool = True,
) -> dict[str, Any]:
    """Train an agent, and write it with its logs and checkpoints into the run folder `out`.

    The policy is evaluated several times during the run, and the best one is kept as
    `agent.safetensors`. An argument that is left at None takes its value from `config`, from the
    run that is resumed, or else from the default that is given below.

    Args:
        scenario: What to train on: anything that `make_scenario` takes, such as a name, a file or
            a folder of scenes; a list of these, which are mixed in equal parts; or any Gymnasium
            vector environment whose observations are a `Box` or a `Dict` of boxes.
        out: The run's folder. It must not hold a run yet, unless that run is to be resumed.
        config: A TOML or JSON experiment file, whose keys are these keywords, except for `config`,
            `resume`, `ray`, `callbacks` and `progress`. Arguments override it.
        resume: Go on with the run in `out` from its last checkpoint, or start it if there is none.
        algo: "ppo" (the default), "sac", "dqn", "qrdqn", "iqn", "fqf", "bc" or "dagger"; or a
            mapping of `name` and the settings to change.
        preset: "clean" for the observer "scene", the actions "smooth" and the reward that follows
            the score; or "classic" for "frenet", "macro" and the scenario's own reward. The default
            is "clean" for `town` and `motorway` and for an `init` with smooth actions, and
            otherwise "classic".
        actions: The action set, as `make_actions` takes it. The default is the preset's, or
            "continuous" for "sac", or else that of the `init`, `demonstrations` or `teacher`.
        observer: What the agent sees, as `make_observer` takes it, or an `Observer` of your own.
            The default is the preset's, or else that of the `init` or `demonstrations`.
        reward: A mapping from the names of reward terms to new weights, or to functions
            `(before, action, after)` for terms of your own; or one such function for the whole
            reward. For a Gymnasium environment, it is a mapping of `discount` and `scale`.
        limits: For "ppo", bounds on the mean of an episode's costs, such as {"collision": 0.001}.
            The costs are "collision", "rules", "discomfort" and "headway".
        schedule: A curriculum, as a list of mappings. Each has the share of the run at which it
            will `start`, and new `weights` for the scenarios, new weights for terms of the
            `reward`, or both.
        evaluate_on: Held-out scenarios, on which each evaluation is made too. They play no part in
            training, or in choosing the agent.
        self_play: Let the one policy drive all the cars, and learn from each of them. Steps,
            returns, rates and the reported `episodes` then count cars.
        init: An agent file, a run's folder or a pretrained agent whose weights to start from.
        teacher: The behavior that "dagger" imitates: a name, an agent file or a `BehaviorModel`.
        demonstrations: A file from `record_demonstrations`, for "bc" or "dagger".
        steps: The budget in steps, which is rounded up to a whole rollout. Only a budget of steps
            gives the same agent again.
        seconds: The budget in seconds, instead of `steps`. Without either, it is 60 s.
        seed: The seed of the network and of the training episodes. The default is 0.
        device: torch's name of the device for the networks. The default is "cpu".
        threads: How many threads step the worlds and, with "ppo", train a plain network. The
            default is one for each core, up to 8.
        evaluation_episodes: How many unseen episodes each evaluation drives, in all scenarios
            together; in self-play, how many worlds. The default is 1,000, or as many fewer as
            keep all evaluations within a fifth of the run. For a Gymnasium environment it is 100.
        checkpoint_seconds: The longest time between two checkpoints. The default is 60 s.
        checkpoints: How many checkpoints are kept. The default is 3.
        ray: The address of a Ray cluster on which to train with "ppo". Each of its workers has
            `threads` threads, `num_envs` worlds, and `minibatch_size` steps of each minibatch.
        callbacks: Functions that are given every progress report, as a dict. One that returns True
            ends the run, after an evaluation and a checkpoint. One that returns a mapping of
            `weights` or `reward` changes those, as an entry of the `schedule` does.
        progress: Whether to draw a progress bar on standard error.

    Returns:
        A dict of the saved agent's figures on episodes that played no part in training or choosing
        it: their number as `episodes`, the `mean_return`, and a rate for each outcome, such as
        `success_rate`. `scenarios` holds the same figures for each scenario, by its name or that
        of its file or folder. `steps` and `seconds` say how long the run was. With `evaluate_on`,
        `held_out` holds the figures there. With trials, `by_episode` holds those of their first
        episodes, their second, and so on.

    Raises:
        ValueError: If an argument or a file is wrong, or if training diverges.
    """
    request = TrainingRequest(
        scenario=scenario,
        out=out,
        algo=algo,
        preset=preset,
        actions=actions,
        observer=observer,
        reward=reward,
        limits=limits,
        schedule=schedule,
        evaluate_on=evaluate_on,
        self_play=self_play,
        init=init,
        teacher=teacher,
        demonstrations=demonstrations,
        steps=steps,
        seconds=seconds,
        seed=seed,
        device=device,
        threads=threads,
        evaluation_episodes=evaluation_episodes,
        checkpoint_seconds=checkpoint_seconds,
        checkpoints=checkpoints,
    )
    run = run_request(request, config, resume, ray=ray, callbacks=callbacks, progress=progress)
    return run.result


def run_request(
    arguments: TrainingRequest,
    config: PathLike | None,
    resume: bool,
    *,
    scenario_fields: Mapping[str, Any] | None = None,
    ray: str | None = None,
    callbacks: Sequence[Callable[[dict[str, Any]], object]] = (),
    progress: bool = True,
) -> FinishedRun:
    """Train as `arguments` ask, on top of the experiment file `config` and of a resumed run.

    `scenario_fields` are changed in every scenario. The other arguments are those of `train`.
    """
    if not isinstance(resume, bool):
        raise InputError("resume is True or False: name the run's folder with `out`")
    if not isinstance(callbacks, Sequence) or not all(map(callable, callbacks)):
        raise InputError(f"callbacks must be a list of functions, not {callbacks!r:.80}")
    from_file = TrainingRequest() if config is None else read_experiment_file(Path(config))
    request = from_file.overridden_by(arguments)
    request = request.with_scenario_fields(scenario_fields or {}).with_own_env_unpacked()
    if request.out is None:
        raise InputError("name the run's folder with `out`")
    folder = RunFolder(Path(request.out))
    if resume and not folder.holds_run and request.scenario is None:
        raise InputError(f"{folder.path} holds no run to resume")
    resume = resume and folder.holds_run
    if resume:
        experiment = resumed_experiment(folder, request)
    else:
        is_overridden = bool(arguments.given().keys() - {"out"})
        source = f"{config} or what overrides it" if is_overridden else config
        with naming(source) if config else contextlib.nullcontext():
            experiment = Experiment.of(request)
        folder.check_free()

    from lanewise.training.run.loop import run_experiment  # imports torch

    result = run_experiment(experiment, folder, resume, callbacks, progress, ray)
    return FinishedRun(folder, experiment, result)
