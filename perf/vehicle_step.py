"""What a vehicle's step costs in each scenario, as a ratio to `highway` in the same run.

Worlds are stepped by a scenario's `dt` in turn, with `gap-merge` as the ego, and the CPU time is
divided by the number of vehicles that drive. A second ratio counts parked cars and people too.
"""

import argparse
import time

import numpy as np

import lanewise as lw

WORLDS, ROUNDS, SECONDS = 24, 6, 5.0


def start(name: str) -> list[lw.World]:
    scenario = lw.make_scenario(name)
    worlds = [scenario.world(seed) for seed in range(WORLDS)]
    for world in worlds:
        world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
    return worlds


def vehicles_in(world: lw.World) -> int:
    view = world.observe(world.ego_id)
    parked = set(view.other_ids[view.other_states[:, 4] == 0]) if world.time == 0 else set()
    kinds = zip(view.other_ids, view.other_kinds, strict=True)
    return 1 + sum(kind != "pedestrian" and id not in parked for id, kind in kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["motorway", "town"])
    worlds = {name: start(name) for name in ["highway", *parser.parse_args().scenarios]}
    vehicles = {name: sum(map(vehicles_in, each)) for name, each in worlds.items()}
    everyone = {name: sum(len(x.vehicle_ids) for x in each) for name, each in worlds.items()}
    costs: dict[str, list[float]] = {name: [] for name in worlds}
    for _ in range(ROUNDS):
        for name, each in worlds.items():
            begin = time.process_time()
            for world in each:
                world.step(SECONDS)
            costs[name].append((time.process_time() - begin) * 1e9 * 0.2 / SECONDS / vehicles[name])
    for name, each in costs.items():
        ratio = np.median(np.divide(each, costs["highway"]))
        count = vehicles[name] / WORLDS
        share = vehicles[name] / everyone[name]
        print(
            f"{name}: {count:.0f} vehicles, {np.median(each):.0f} ns each, {ratio:.2f} x highway; "
            f"{share * ratio:.2f} x for each road user"
        )


if __name__ == "__main__":
    main()
