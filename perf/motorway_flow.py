"""Speeds by lane, headways, and flow against density on `motorway`.

python perf/motorway_flow.py docs/motorway.png
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import lanewise as lw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from motorway_flow import cells, sample

SEEDS = range(5000, 5024)
FLOWS = (400, 800, 1200, 1600, 2000, 2400)  # vehicles an hour that come to each lane


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture

    usual = [sample(lw.make_scenario("motorway").world(seed), 100) for seed in SEEDS]
    for lanes in (2, 3, 4):
        lane, speed = np.hstack([(x.lane, x.speed) for x in usual if x.lanes == lanes])
        means = (f"{3.6 * speed[lane == k].mean():.0f}" for k in range(lanes))
        print(f"{lanes} lanes, from the slow one: {', '.join(means)} km/h")
    headways = np.hstack([x.headway[(x.headway < np.inf) & (x.speed > 10)] for x in usual])
    print("Headways at 5, 25, 50 and 75%:", np.percentile(headways, [5, 25, 50, 75]).round(2), "s")

    runs = [
        cells(sample(lw.make_scenario("motorway", flow=flow).world(seed), 420))
        for flow in FLOWS
        for seed in SEEDS[:10]
    ]
    density, flow = np.hstack(runs)
    # The peak of the curve through the means, and not the luckiest minute.
    bands = density // 3
    capacity = max(flow[bands == k].mean() for k in set(bands) if (bands == k).sum() >= 10)
    print(f"Capacity: {capacity:.0f} vehicles an hour a lane; the busiest minute: {flow.max():.0f}")

    figure = Figure((9, 3.4), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    left.scatter(density, flow, s=6, alpha=0.5, linewidths=0)
    left.axhline(capacity, color="0.4", linewidth=0.8, linestyle="--")
    left.set(xlabel="Vehicles a kilometre a lane", ylabel="Vehicles an hour a lane")
    left.set(xlim=(0, None), ylim=(0, None))
    right.hist(
        headways, np.arange(0, 8.1, 0.2), weights=np.full(len(headways), 100 / len(headways))
    )
    right.set(xlabel="Headway, from front to front (s)", ylabel="Share of vehicles (%)")
    figure.savefig(picture)


if __name__ == "__main__":
    main()
