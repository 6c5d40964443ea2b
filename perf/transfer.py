"""Train one agent on generated roads alone, and drive it on a real merge and in real traffic.

    python perf/transfer.py DATA runs/transfer

DATA holds opendrive/DR_DEU_Merging_MT_v01_centered.xodr and commonroad/USA_US101-*.xml. An agent
that is already in the output folder is used as it is.
"""

import argparse
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

import lanewise as lw

ENDING_LANE = "0/0/-3"
CAUTIOUS = {"collision": 4, "offroad": 4, "proximity": 0.8}


def queue(low: float, high: float, spacing: tuple[float, float]) -> lw.Scenario:
    """A motorway on which traffic crawls at `low` to `high` m/s."""
    return lw.make_scenario(
        "highway",
        vehicles=24,
        distance=20 * high,
        time_limit=30,
        speed=(low, high),
        spacing=spacing,
        drivers={"desired_speed": (low, high), "time_headway": (0.5, 1.5)},
    )


def short_merge(ends: float, width: float, speed_limit: float) -> lw.Scenario:
    """Two straight lanes in dense traffic, of which the right one `ends` after so many metres."""
    through = {"id": "through", "center": [(0, 0), (130, 0)], "right": "ending"}
    ending = {"id": "ending", "center": [(0, -width), (ends, -width)], "left": "through"}
    lanes = [each | {"width": width, "speed_limit": speed_limit} for each in (through, ending)]
    return lw.make_scenario(
        {"name": "map", "map": lanes}, ego={"lane": "ending"}, vehicles=9, time_limit=30
    )


def training_mix() -> list[lw.Scenario]:
    return [
        *map(lw.make_scenario, ("merging", "onramp")),
        short_merge(ends=45, width=2.7, speed_limit=12),
        short_merge(ends=55, width=3.1, speed_limit=16),
        short_merge(ends=65, width=3.5, speed_limit=14),
        lw.make_scenario("highway", vehicles=24),
        queue(1, 8, (7, 20)),
        queue(5, 16, (10, 30)),
    ]


def described(row: dict[str, Any]) -> str:
    """The outcome of a benchmark's only episode."""
    outcome = next(each for each in (*lw.Outcome, "error") if row[f"{each}_rate"])
    blame = ", its own fault" if row["at_fault_rate"] else ", not its fault"
    return outcome + (blame if outcome == "collision" else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=16_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not (arguments.out / "agent.safetensors").exists():
        lw.train(
            training_mix(),
            arguments.out,
            reward=CAUTIOUS,
            steps=arguments.steps,
            seed=arguments.seed,
        )
    behaviors = {"agent": lw.load_behavior(arguments.out), "idm": lw.load_behavior("idm")}

    site = arguments.data / "opendrive" / "DR_DEU_Merging_MT_v01_centered.xodr"
    merges = {
        f"{count} vehicles": lw.make_scenario(site, ego={"lane": ENDING_LANE}, vehicles=count)
        for count in (3, 9)
    }
    contenders = behaviors | {"gap-merge": "gap-merge"}
    table = Table(site.stem, "behavior", *lw.Outcome)
    for row in lw.run_benchmark(merges, contenders, arguments.out / "merge", episodes=1000):
        rates = (f"{row[f'{outcome}_rate']:.1%}" for outcome in lw.Outcome)
        table.add_row(row["scenario"], row["behavior"], *rates)
    Console().print(table)

    for reactive in (False, True):
        table = Table("reactive" if reactive else "replayed", *behaviors)
        for path in sorted((arguments.data / "commonroad").glob("USA_US101-*.xml")):
            scenario = {path.stem: lw.make_scenario(path, reactive=reactive)}
            rows = lw.run_benchmark(scenario, behaviors, arguments.out / path.stem, episodes=1)
            table.add_row(path.stem, *map(described, rows))
        Console().print(table)
