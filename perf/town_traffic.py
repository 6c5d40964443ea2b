"""Ten minutes of traffic in generated towns, or on given maps, with people, cyclists and lorries.

    python perf/town_traffic.py --seeds 10000 11000
    python perf/town_traffic.py city.sumocfg town.xodr

It counts collisions, red lights that are run, and vehicles that stand for three minutes.
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import lanewise as lw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from traffic_watch import LONGEST_WAIT, Faults, watch


def run(source: int | Path, has_mix: bool) -> Faults | None:
    town = lw.make_scenario("town", network=source if isinstance(source, int) else 0)
    if isinstance(source, int):
        return watch(town.world(source))
    try:
        with warnings.catch_warnings(action="ignore"):
            mix = town.to_dict()["mix"] if has_mix else {}
            scenario = lw.make_scenario({"name": "map", "map": source, "mix": mix})
    except ValueError as error:
        print(f"{source.name} is refused: {error}")
        return None
    has_signals = scenario.map.stop_lines or scenario.map.crosswalks
    return watch(scenario.world(0)) if has_signals else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="those without signals are left out")
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 0), metavar=("FIRST", "END"))
    parser.add_argument("--mix", action="store_true", help="give the maps the vehicles of `town`")
    arguments = parser.parse_args()
    sources = [*arguments.maps, *range(*arguments.seeds)]
    with ProcessPoolExecutor() as pool:
        runs = zip(sources, pool.map(run, sources, [arguments.mix] * len(sources)), strict=True)
        results = {source: faults for source, faults in runs if faults}
    for source, faults in results.items():
        if faults.found:
            print(source, *(each[:3] for each in faults[:3]))
    print(
        f"{len(results)} maps: {sum(bool(x.collisions) for x in results.values())} with a "
        f"collision; {sum(bool(x.standing) for x in results.values())} with a vehicle that stood "
        f"for {LONGEST_WAIT} s; {sum(len(x.red_lights) for x in results.values())} of "
        f"{sum(x.crossings for x in results.values()):,} stop lines crossed on red"
    )
