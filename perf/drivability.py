"""Routes and traffic on networks from SUMO's generator, or on given maps.

    python perf/drivability.py --seeds 5000 5200
    python perf/drivability.py city.net.xml town.xodr

On each, `gap-merge` drives 20 random routes alone, and then traffic runs for ten minutes. It needs
the extra `sumo`.
"""

import argparse
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from networks import LONGEST_WAIT, drive_alone, generate, run_traffic


class Result(NamedTuple):
    name: str
    routes: int
    finished: int
    collisions: int
    longest_wait: float  # s


def try_map(source: int | Path) -> Result | None:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = generate(source, folder) if isinstance(source, int) else source
        try:
            outcomes = [outcome for outcome, *_ in drive_alone(path, 20)]
            world, waits = run_traffic(path)
        except ValueError as error:
            print(f"{path.name} is refused: {error}")
            return None
    longest = max(waits.values(), default=0)
    return Result(
        path.name, len(outcomes), outcomes.count("success"), len(world.collisions), longest
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 0), metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        sources = [*arguments.maps, *range(*arguments.seeds)]
        results = [each for each in pool.map(try_map, sources) if each]
    for each in results:
        if each.finished < each.routes or each.collisions or each.longest_wait >= LONGEST_WAIT:
            print(each)
    print(
        f"{len(results)} maps: {sum(each.finished for each in results)} of "
        f"{sum(each.routes for each in results)} routes finished; "
        f"{sum(each.collisions > 0 for each in results)} with a collision; "
        f"{sum(each.longest_wait >= LONGEST_WAIT for each in results)} with a car that stood "
        f"for {LONGEST_WAIT} s"
    )
