"""The kilometres that a behavior drives between incidents, on one new road after another.

    python perf/kilometres.py OUT --behavior generalist

An incident is a collision at fault, or leaving the road. The interval is the exact one of 95% for
a Poisson count.
"""

import argparse
import csv
import math
from pathlib import Path

from scipy.stats import chi2

import lanewise as lw

FIRST_SEED = 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--behavior", default="generalist")
    parser.add_argument("--scenarios", nargs="+", default=["motorway", "town"])
    parser.add_argument("--episodes", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        out, options = arguments.out / name, {"episodes": arguments.episodes, "seed": FIRST_SEED}
        lw.run_benchmark([name], [arguments.behavior], out, progress=False, **options)
        with (out / "episodes.csv").open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        dt = lw.make_scenario(name).dt
        driven = sum(float(row["mean_speed"]) * int(row["steps"]) * dt for row in rows) / 1000
        count = sum(float(row["at_fault"]) > 0 or row["outcome"] == "offroad" for row in rows)
        low = 2 * driven / chi2.ppf(0.975, 2 * count + 2)
        high = 2 * driven / chi2.ppf(0.025, 2 * count) if count else math.inf
        mean = driven / count if count else math.inf
        print(
            f"{name}: {count} in {driven:,.0f} km, one in {mean:,.0f} ({low:,.0f} to {high:,.0f})"
        )


if __name__ == "__main__":
    main()
