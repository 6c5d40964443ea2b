"""The commands that put behaviors to the test."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Option

from lanewise._checks import InputError
from lanewise.behaviors.counterfactual import HORIZON, VEHICLES, counterfactual_risk
from lanewise.benchmark import falsifying
from lanewise.benchmark.checking import check_behavior
from lanewise.benchmark.entrants import Entrant
from lanewise.benchmark.job import TIMEOUT
from lanewise.benchmark.runner import run_benchmark
from lanewise.benchmark.suites import SUITES
from lanewise.cli import parsing, tables
from lanewise.cli.options import (
    BEHAVIOR_HELP,
    SCENARIO_HELP,
    AgentObserver,
    BehaviorName,
    Cvar,
    EpisodeSeed,
    Fields,
    ScenarioName,
    Timeout,
    Workers,
)
from lanewise.hosts.making import HOSTS
from lanewise.loading import load_behavior
from lanewise.scenarios.making import make_scenario

Scenarios = Annotated[list[str] | None, Option(help=f"{SCENARIO_HELP} May be repeated.")]


def benchmark(
    behavior: Annotated[list[str], Option(help=f"{BEHAVIOR_HELP} May be repeated.")],
    out: Annotated[Path, Option(help="The folder for episodes.csv, summary.json and report.html.")],
    scenario: Scenarios = None,
    suite: Annotated[
        str | None, Option(help=f"In place of scenarios: {', '.join(SUITES)}.")
    ] = None,
    host: Annotated[
        str | None,
        Option(
            help=f"Drive in {', '.join(HOSTS)}. Scenarios are then its own tasks, and the "
            "behavior 'host' is its own driver."
        ),
    ] = None,
    episodes: Annotated[
        int | None, Option(help="For each scenario and behavior.  [default: the suite's, or 100]")
    ] = None,
    seed: Annotated[int, Option(help="Of the first episode; the others count up from it.")] = 0,
    workers: Workers = 1,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Drive on this Ray cluster instead.")
    ] = None,
    timeout: Timeout = TIMEOUT,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME=MODULE:FUNCTION", help="Add a metric of your own.")
    ] = None,
    rss: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Change a parameter of RSS, such as response_time=1."),
    ] = None,
    observer: AgentObserver = None,
    cvar: Cvar = None,
    fields: Fields = None,
) -> None:
    """Drive the same episodes with each behavior, and compare them.

    If it is interrupted, the same command goes on from there.
    """
    if bool(suite) == bool(scenario):
        raise InputError("give either --scenario or --suite")
    if fields and (suite or host):
        raise InputError("suites and hosts' tasks are fixed, so --set does not apply")
    changes = parsing.assignments(fields)
    try:
        run_benchmark(
            suite
            or {
                name: make_scenario(name, **changes) if changes else name for name in scenario or ()
            },
            parsing.behaviors(behavior, observer, cvar),
            out,
            host=host,
            episodes=episodes,
            seed=seed,
            workers=workers,
            ray=ray,
            timeout=timeout,
            metrics=parsing.assignments(metric),
            rss=parsing.assignments(rss),
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    tables.print_benchmark(json.loads((out / "summary.json").read_text(encoding="utf-8")))
    print(f"Wrote {out / 'report.html'}, with episodes.csv and summary.json beside it")


def check(
    behavior: BehaviorName,
    scenario: Scenarios = None,
    workers: Workers = 1,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Test whether a behavior keeps the contract of Plan. The exit status is 1 if not."""
    findings = check_behavior(behavior, scenario, workers=workers, timeout=timeout)
    for each in findings:
        print(f"{each.verdict:8}{each.title}" + (f"\n{'':8}  {each.detail}" if each.detail else ""))
    if any(each.verdict == "failed" for each in findings):
        raise typer.Exit(1)


def counterfactual(
    behavior: BehaviorName,
    scenario: ScenarioName,
    seed: EpisodeSeed = 0,
    pool: Annotated[
        list[str] | None,
        Option(
            metavar="BEHAVIOR",
            help="What drivers are swapped for. May be repeated.  [default: -2, 0 and 2 m/s²]",
        ),
    ] = None,
    vehicles: Annotated[int, Option(help="How many of the nearest are swapped.")] = VEHICLES,
    horizon: Annotated[float, Option(help="Seconds to look ahead.")] = HORIZON,
    fields: Fields = None,
) -> None:
    """At each step of an episode: the risk if others drove otherwise, and who matters most."""
    made = make_scenario(scenario, **parsing.assignments(fields))
    world, swaps = made.world(seed), [*map(load_behavior, pool)] if pool else None
    world.set_behavior(world.ego_id, driver := Entrant.of(behavior).seeded(world._native.seed))
    risks = []
    while world.outcome is None:
        view = world.observe(world.ego_id)
        risk = counterfactual_risk(driver, view, pool=swaps, vehicles=vehicles, horizon=horizon)
        risks.append((view, risk))
        world.step(made.dt)
    Console().print(tables.risk_table(risks))
    print(f"Outcome: {world.outcome} after {world.time:g} s")


def falsify(
    behavior: BehaviorName,
    scenario: ScenarioName,
    out: Annotated[Path, Option(help="The folder for the scenario files.")] = Path("failures"),
    episodes: Annotated[int, Option(help="The most to drive.")] = 1000,
    failures: Annotated[int, Option(help="Stop after so many.")] = 20,
    seed: Annotated[int, Option(help="Of the search.")] = 0,
    workers: Workers = 1,
    timeout: Timeout = TIMEOUT,
    fields: Fields = None,
) -> None:
    """Search a scenario for episodes in which a behavior fails by its own fault."""
    found = falsifying.falsify(
        behavior,
        make_scenario(scenario, **parsing.assignments(fields)),
        out,
        episodes=episodes,
        failures=failures,
        seed=seed,
        workers=workers,
        timeout=timeout,
    )
    for each in found:
        print(f"{each.file}: {each.outcome} by {each.time:g} s, in episode {each.episode:,}")
    if not found:
        print(f"Found no failure in {episodes:,} episodes")
        return
    replay = ["lanewise", "drive", str(found[0].file), "--behavior", behavior]
    print("To watch one:", shlex.join([*replay, "--video", "failure.gif"]))
