"""Trains with the preset `clean` or with limits, and scores each agent on unseen episodes.

    python perf/driving_well.py OUT merging --seconds 60 --seeds 0 1 2
    python perf/driving_well.py OUT motorway --seconds 180 --episodes 500 --beside careful
    python perf/driving_well.py OUT merging --preset classic --limit collision 0.001

The training is timed, so nothing else should run.
"""

import argparse
from pathlib import Path

import lanewise as lw

RATES = ("success_rate", "collision_rate", "offroad_rate", "comfortable_rate", "clean_rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("scenario")
    parser.add_argument("--preset", default="clean")
    parser.add_argument("--limit", nargs=2, action="append", default=[], metavar=("COST", "BOUND"))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--episodes", type=int, default=2000)
    parser.add_argument("--beside", nargs="*", default=[], help="behaviors to compare with")
    arguments = parser.parse_args()

    options = {"preset": arguments.preset, "seconds": arguments.seconds, "progress": False}
    options["limits"] = {cost: float(bound) for cost, bound in arguments.limit}
    runs = [arguments.out / f"seed-{seed}" for seed in arguments.seeds]
    for seed, run in zip(arguments.seeds, runs, strict=True):
        result = lw.train(arguments.scenario, run, seed=seed, **options)
        print(f"{run.name}: {result['steps']:,} steps")
    behaviors, out = [*map(str, runs), *arguments.beside], arguments.out / "benchmark"
    print("Behavior", "Score", *RATES, sep=" | ")
    for row in lw.run_benchmark(
        [arguments.scenario], behaviors, out, episodes=arguments.episodes, progress=False
    ):
        rates = (f"{row[key]:.2%}" for key in RATES)
        print(row["behavior"], f"{row['score']:.1f}", *rates, sep=" | ")


if __name__ == "__main__":
    main()
