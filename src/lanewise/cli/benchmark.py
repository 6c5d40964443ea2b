"""The command `lanewise benchmark`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lanewise.benchmark.job import TIMEOUT
from lanewise.benchmark.keys import summary_in_memory
from lanewise.benchmark.runner import run_benchmark
from lanewise.benchmark.suites import SUITES
from lanewise.cli import parsing
from lanewise.cli.leaderboard import print_benchmark
from lanewise.cli.options import (
    BEHAVIOR_HELP,
    AgentObserver,
    Cvar,
    Fields,
    Scenarios,
    Timeout,
    Workers,
)
from lanewise.common.checks import InputError
from lanewise.common.signals import Terminated
from lanewise.hosts.registry import HOSTS
from lanewise.scenarios.making import make_scenario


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
            help=f"Drive in {', '.join(HOSTS)}, or in your own simulator as module:Class. "
            "Scenarios are then names that it knows, and the behavior 'host' is its own driver."
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        Option(
            help="For each scenario and behavior.  [default: the suite's, one for each "
            "case of a scenario with parameters, or 100]"
        ),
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
    trajectories: Annotated[
        bool,
        Option("--trajectories", help="Write trajectories.parquet too: everyone at every step."),
    ] = False,
    observer: AgentObserver = None,
    cvar: Cvar = None,
    fields: Fields = None,
) -> None:
    """Drive the same episodes with each behavior, and compare them.

    If it is interrupted, the same command goes on from there. The exit status is 1 if every episode
    of some behavior is an error.
    """
    if bool(suite) == bool(scenario):
        raise InputError("give either --scenario or --suite")
    if fields and (suite or host):
        raise InputError("suites and hosts' scenarios are fixed, so --set does not apply")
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
            trajectories=trajectories,
        )
    except (KeyboardInterrupt, Terminated):
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    summary = summary_in_memory(json.loads((out / "summary.json").read_text(encoding="utf-8")))
    print_benchmark(summary)
    tables = "episodes.csv, trajectories.parquet" if trajectories else "episodes.csv"
    print(f"Wrote {out / 'report.html'}, with {tables} and summary.json beside it", flush=True)
    broken = [row for row in summary["overall"] or summary["results"] if row["error_rate"] == 1]
    for row in broken:
        print(f"error: every episode of {row['behavior']} ended in an error", file=sys.stderr)
    if broken:
        raise typer.Exit(1)
