"""Train one agent on generated roads alone, and drive it on a real merge and in real traffic.

    python perf/transfer.py DATA runs/transfer

DATA holds opendrive/DR_DEU_Merging_MT_v01_centered.xodr and commonroad/USA_US101-*.xml. An agent
that is already in the output folder is used as it is.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import shapely
from rich.console import Console
from rich.table import Table

import lanewise as lw

ENDING_LANE = "0/0/-3"
CAUTIOUS = {"collision": 4, "offroad": 4, "proximity": 0.8}
STOPPED = 0.05  # m/s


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


def is_egos_fault(world: lw.World) -> bool:
    """By nuPlan's rules, for a collision that has just happened."""
    ego = world.ego_id
    other = next(sum(pair) - ego for pair in world.collisions if ego in pair)
    _, x, y, heading, speed = world.state(ego)
    own, its = world.footprint(ego), world.footprint(other)
    if speed <= STOPPED or world.state(other)[4] <= STOPPED:
        return bool(speed > STOPPED)
    bearing = math.atan2(its.centroid.y - y, its.centroid.x - x) - heading
    if math.cos(bearing) < math.cos(math.radians(150)):
        return False
    front_left, _, _, front_right, _ = own.exterior.coords
    if shapely.LineString([front_left, front_right]).intersects(its):
        return True
    view = world.observe(ego)
    return abs(view.lane_offset) + view.ego_body.width / 2 > np.mean(view.lane().width) / 2


def drive(scenario: lw.Scenario, behavior: lw.BehaviorModel) -> str:
    world = scenario.world()
    world.set_behavior(world.ego_id, behavior)
    while world.outcome is None:
        world.step(scenario.dt)
    blame = ""
    if world.outcome == "collision":
        blame = ", its own fault" if is_egos_fault(world) else ", not its fault"
    return f"{world.outcome} at {world.time:.1f} s{blame}"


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
            scenario = lw.make_scenario(path, reactive=reactive)
            table.add_row(path.stem, *(drive(scenario, each) for each in behaviors.values()))
        Console().print(table)
