"""The command `lanewise counterfactual`."""

from typing import Annotated

from rich.console import Console
from typer import Option

from lanewise.behaviors.counterfactual import HORIZON, VEHICLES, counterfactual_risk
from lanewise.benchmark.behavior_spec import BehaviorSpec
from lanewise.cli import parsing, tables
from lanewise.cli.options import (
    BehaviorName,
    EpisodeSeed,
    Fields,
    ScenarioName,
)
from lanewise.loading import load_behavior
from lanewise.scenarios.making import make_scenario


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
    world.set_behavior(world.ego_id, driver := BehaviorSpec.of(behavior).seeded(world.native.seed))
    risks = []
    while world.outcome is None:
        view = world.observe(world.ego_id)
        risk = counterfactual_risk(driver, view, pool=swaps, vehicles=vehicles, horizon=horizon)
        risks.append((view, risk))
        world.step(made.dt)
    Console().print(tables.risk_table(risks))
    print(f"Outcome: {world.outcome} after {world.time:g} s")
