"""The pretrained agents in other simulators, beside those simulators' own drivers.

    python perf/hosts.py OUT

It needs the extras `sumo` and `highway-env`, and `make bark`.
"""

import argparse
from pathlib import Path

import lanewise as lw

TASKS = {
    "highway-env": (["highway-fast-v0", "roundabout-v0"], "pretrained-highway"),
    "bark": (["merging-v0"], "pretrained-merging"),
    "sumo": (["onramp"], "pretrained"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--hosts", nargs="+", choices=TASKS, default=[*TASKS])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--behaviors", nargs="+", help="in place of the agents and the hosts' own")
    arguments = parser.parse_args()
    for host in arguments.hosts:
        tasks, agent = TASKS[host]
        behaviors = arguments.behaviors or ["generalist", agent, "host"]
        options = {"host": host, "episodes": arguments.episodes, "workers": arguments.workers}
        for row in lw.run_benchmark(tasks, behaviors, arguments.out / host, **options):
            rates = (f"{row[f'{each}_rate']:.1%}" for each in (*lw.Outcome, "error"))
            print(
                host,
                row["scenario"],
                row["behavior"],
                *rates,
                f"{row['mean_speed']:.1f} m/s",
                sep=" | ",
            )
