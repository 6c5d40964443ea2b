"""The figures of the benchmark runner, the shield and the search for failures, on `merging`.

    python perf/benchmarking.py OUT

Agents that are already in OUT are used as they are. The runner's time needs an idle machine.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lanewise as lw

# Prints the peak memory of the caller and of its worker, in MB.
MEASURED_RUN = """
import resource, sys, lanewise as lw
lw.run_benchmark(["merging"], [sys.argv[1]], sys.argv[2], episodes=int(sys.argv[3]), progress=False)
for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN):
    print(resource.getrusage(whose).ru_maxrss // 1024)
"""
SEARCHES, FAILURES = 20, 20


def trained(folder: Path, steps: int) -> Path:
    if not (folder / "agent.safetensors").exists():
        # In a process of its own, since a child's peak memory starts from its parent's.
        words = ["train", "merging", "--steps", str(steps), "--out", str(folder)]
        subprocess.run([sys.executable, "-m", "lanewise", *words], check=True)
    return folder


def runner(agent: Path) -> None:
    for episodes in (10_000, 100_000):
        started = time.perf_counter()
        command = [
            sys.executable,
            "-c",
            MEASURED_RUN,
            str(agent),
            str(agent / "many"),
            str(episodes),
        ]
        caller, worker = subprocess.check_output(command, text=True).split()
        seconds = time.perf_counter() - started
        print(f"{episodes:,} episodes: {seconds:.1f} s, {caller} MB and {worker} MB in the worker")


def shield(agent: Path) -> None:
    behavior = lw.load_behavior(agent)
    behaviors = {"alone": behavior, "shielded": lw.Shield(behavior)}
    for row in lw.run_benchmark(["merging"], behaviors, agent / "shield", episodes=300):
        rates = (f"{row[f'{each}_rate']:.1%} {each}" for each in lw.Outcome)
        print(f"{agent.name}, {row['behavior']}:", ", ".join(rates))


def search(agent: Path) -> None:
    [row] = lw.run_benchmark(["merging"], [agent], agent / "random", episodes=20_000)
    apart = 1 / (row["at_fault_rate"] + row["offroad_rate"])
    print(f"Random seeds: {row['success_rate']:.1%} success, a failure every {apart:.0f} episodes")
    counts = []
    for seed in range(SEARCHES):
        with tempfile.TemporaryDirectory() as out:
            found = lw.falsify(
                agent,
                "merging",
                out,
                episodes=10**6,
                failures=FAILURES,
                seed=seed,
                workers=0,
                progress=False,
            )
        counts.append([each.episode for each in found])
    for number in (1, FAILURES):
        mean = statistics.fmean(each[number - 1] for each in counts)
        print(
            f"Failure {number}: after {mean:.0f} episodes, {number * apart / mean:.1f} times fewer"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", choices=["runner", "shield", "search"])
    arguments = parser.parse_args()
    good, poor = (
        trained(arguments.out / "good", 4_000_000),
        trained(arguments.out / "poor", 200_000),
    )
    for measure, agent in ((runner, good), (shield, poor), (shield, good), (search, good)):
        if arguments.only in (None, measure.__name__):
            measure(agent)
