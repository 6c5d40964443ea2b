"""The command `lanewise falsify`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from lanewise.benchmark.job import TIMEOUT
from lanewise.cli import parsing
from lanewise.cli.options import (
    BehaviorName,
    Fields,
    ScenarioName,
    Timeout,
    Workers,
)
from lanewise.diagnostics import falsify as falsifying
from lanewise.scenarios.making import make_scenario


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
