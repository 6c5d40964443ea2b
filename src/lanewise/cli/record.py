"""The command `lanewise record`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanewise.cli import parsing
from lanewise.cli.options import (
    BEHAVIOR_HELP,
    OBSERVER_HELP,
    SCENARIO_HELP,
    Fields,
    PresetName,
)
from lanewise.cli.rates import print_rates
from lanewise.scenarios.making import make_scenario
from lanewise.training.record import record_demonstrations


def record(
    scenario: Annotated[list[str], Argument(help=f"{SCENARIO_HELP} Several are mixed.")],
    behavior: Annotated[str, Option(help=BEHAVIOR_HELP)],
    out: Annotated[Path, Option(help="The .safetensors file to write.")],
    episodes: Annotated[int, Option(help="In all.")] = 1000,
    preset: PresetName = None,
    actions: Annotated[
        str | None,
        Option(
            help="smooth, macro, continuous, primitives, or JSON.  [default: the behavior's "
            "own, or the preset's]"
        ),
    ] = None,
    observer: Annotated[
        str | None, Option(help=f"{OBSERVER_HELP}  [default: the preset's]")
    ] = None,
    seed: Annotated[int, Option(help="Chooses the episodes.")] = 0,
    minari: Annotated[
        str | None,
        Option(metavar="ID", help="Also write this Minari data set, such as lanewise/merging-v0."),
    ] = None,
    fields: Fields = None,
) -> None:
    """Record a behavior's demonstrations, for --algo bc or dagger."""
    result = record_demonstrations(
        [make_scenario(each, **parsing.assignments(fields)) for each in scenario],
        behavior,
        out,
        episodes=episodes,
        preset=preset,
        actions=parsing.choice(actions) if actions else None,
        observer=parsing.observer(observer) if observer else None,
        seed=seed,
        minari=minari,
    )
    print_rates(f"In {result['episodes']:,} episodes", result)
    print(
        f"Wrote {result['steps']:,} steps to {out}"
        + (f", and to Minari's {minari}" if minari else "")
    )
