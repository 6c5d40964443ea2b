"""The command `lanewise train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lanewise.cli import parsing
from lanewise.cli.options import (
    BEHAVIOR_HELP,
    OBSERVER_HELP,
    SCENARIO_HELP,
    Fields,
    PresetName,
)
from lanewise.cli.rates import print_rates
from lanewise.policies.agent_file import AGENT_FILE_NAME
from lanewise.rewards.reward import COSTS, MEAN_COSTS
from lanewise.scenarios.builtin.names import SCENARIOS
from lanewise.training.experiment.request import TrainingRequest, as_options
from lanewise.training.run.folder import RunFolder
from lanewise.training.train import run_request
from lanewise.training.trainers.settings import ALGORITHMS

INTERRUPTED = 130  # the shell's exit status for Ctrl-C


def train(
    scenario: Annotated[
        list[str] | None, Argument(help=f"{SCENARIO_HELP} Several are mixed.")
    ] = None,
    out: Annotated[
        Path | None, Option(help=f"The run's folder, for {AGENT_FILE_NAME}, logs and checkpoints.")
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML or JSON experiment file, which other options override.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with a run: --resume FOLDER, or its command again.")
    ] = False,
    algo: Annotated[
        str | None, Option(help=f"{', '.join(ALGORITHMS)}, or JSON.  [default: ppo]")
    ] = None,
    hyper: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Change a setting of the algorithm, such as n_step=5."),
    ] = None,
    preset: PresetName = None,
    actions: Annotated[
        str | None,
        Option(
            help="smooth, macro, continuous, primitives, mixed, JSON, or module:Class.  "
            "[default: the preset's; for sac, continuous]"
        ),
    ] = None,
    observer: Annotated[
        str | None, Option(help=f"{OBSERVER_HELP}  [default: the preset's]")
    ] = None,
    reward: Annotated[
        list[str] | None,
        Option(metavar="TERM=VALUE", help="A term's weight, or module:function for a new term."),
    ] = None,
    limit: Annotated[
        list[str] | None,
        Option(
            metavar="COST=BOUND",
            help=f"For ppo, a bound on an episode's mean cost: {', '.join(COSTS)}.",
        ),
    ] = None,
    evaluate_on: Annotated[
        list[str] | None,
        Option(metavar="SCENARIO", help="Also evaluate on this held-out one. May be repeated."),
    ] = None,
    self_play: Annotated[
        bool, Option("--self-play", help="One policy drives all the cars, and learns from each.")
    ] = False,
    init: Annotated[Path | None, Option(help="An agent whose weights to start from.")] = None,
    teacher: Annotated[str | None, Option(help=f"For dagger: {BEHAVIOR_HELP}")] = None,
    demonstrations: Annotated[
        Path | None, Option(help="For bc or dagger: a file from `lanewise record`.")
    ] = None,
    steps: Annotated[int | None, Option(help="Train for this many steps.")] = None,
    seconds: Annotated[float | None, Option(help="Train for this long.  [default: 60]")] = None,
    seed: Annotated[
        int | None, Option(help="Of the network and of the training episodes.  [default: 0]")
    ] = None,
    device: Annotated[
        str | None, Option(help="torch's device for the networks.  [default: cpu]")
    ] = None,
    threads: Annotated[
        int | None, Option(help="For the worlds and PPO.  [default: one a core, up to 8]")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train with PPO on this Ray cluster.")
    ] = None,
    evaluation_episodes: Annotated[
        int | None,
        Option(
            help="Episodes of each evaluation; in self-play, worlds.  [default: 1000, or fewer "
            "to keep evaluation within a fifth of the run]"
        ),
    ] = None,
    fields: Fields = None,
) -> None:
    """Train an agent, and evaluate it on unseen episodes."""
    if resume and out is None and scenario and len(scenario) == 1 and _means_run(scenario[0]):
        out, scenario = Path(scenario[0]), None
    settings = (as_options(parsing.choice(algo)) if algo else {}) | parsing.assignments(hyper)
    request = TrainingRequest(
        scenario=scenario or None,
        out=out,
        algo=settings or None,
        preset=preset,
        actions=actions and parsing.actions(actions),
        observer=observer and parsing.observer(observer),
        reward=parsing.reward(reward) or None,
        limits=parsing.assignments(limit) or None,
        evaluate_on=evaluate_on or None,
        self_play=self_play or None,
        init=init,
        teacher=teacher,
        demonstrations=demonstrations,
        steps=steps,
        seconds=seconds,
        seed=seed,
        device=device,
        threads=threads,
        evaluation_episodes=evaluation_episodes,
    )
    try:
        folder, experiment, result = run_request(
            request, config, resume, scenario_fields=parsing.assignments(fields), ray=ray
        )
    except KeyboardInterrupt as error:
        print("Interrupted.", *getattr(error, "__notes__", ()), file=sys.stderr)
        raise Exit(INTERRUPTED) from None
    print(f"Trained for {result['steps']:,} steps in {result['seconds']:.0f} s.")
    counted = "cars in unseen" if experiment.env_source.self_play else "unseen"
    print_rates(f"On {result['episodes']:,} {counted} episodes", result)
    for number, figures in enumerate(result.get("by_episode", ()), start=1):
        print(f"Episode {number} of a trial has a mean return of {figures['mean_return']:.3g}.")
    if held_out := result.get("held_out"):
        print_rates(f"On {held_out['episodes']:,} held-out episodes", held_out)
    for name, bound in experiment.env_source.limits.items():
        print(f"The mean cost `{name}` is {result[MEAN_COSTS[name]]:.3g}, and its limit {bound:g}.")
    print(f"Wrote {folder.agent}")


def _means_run(word: str) -> bool:
    """Whether the word after --resume is a run's folder, and not a scenario."""
    return RunFolder(Path(word)).holds_run or not (word in SCENARIOS or Path(word).is_file())
