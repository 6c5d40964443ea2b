"""Training on a local Ray cluster of two nodes with one CPU each, and an estimate for larger ones.

PYTHONPATH=tests unshare --net --map-root-user python perf/cluster.py
"""

import math
import tempfile
import time
from typing import Any

import numpy as np
import torch
from pairs import Work, rate_of, ratio_of, take_turns
from ray_cluster import two_nodes

import lanewise as lw
from lanewise.training.cluster.coordinator import Coordinator, open_cluster
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.building import build_trainer

TOWN = {
    "scenario": {"name": "town", "training_networks": 16},
    "self_play": True,
    "observer": "scene",
}
CASES: dict[str, dict[str, Any]] = {
    "merging": {"scenario": "merging"},
    "town, 128 x 128": TOWN | {"algo": {"hidden_sizes": [128, 128]}},
}
NODES, CORES = 8, 8  # of the estimate
BYTES_PER_SECOND = 10e9 / 8


def iterations(trainer: Any, cluster: Coordinator | None = None) -> Work:
    random = np.random.default_rng(0)

    def iterate() -> int:
        before = trainer.steps
        cluster.iterate(trainer, 0.5, random) if cluster else trainer.iterate(0.5, random)
        return trainer.steps - before

    return iterate


def compare(title: str, experiment: Experiment, address: str) -> None:
    alone, together = build_trainer(experiment), build_trainer(experiment)
    with open_cluster(experiment, address) as cluster:
        works = {"one": iterations(alone), "two": iterations(together, cluster)}
        while together.steps < 500_000:  # by when episodes have all ages
            for work in works.values():
                work()
        rounds = take_turns(works, rounds=5, seconds=2)
    one, two = rate_of(rounds, "one"), rate_of(rounds, "two")
    print(f"{title}: two nodes make {two:,.0f} steps/s, {ratio_of(rounds, 'two', 'one')} times one")

    # All that two nodes lose is put down to the sums. A ring's sum takes 2 (nodes - 1) messages in
    # turn, and sends at most twice the gradient.
    steps, size = alone.steps / alone.optimiser.count, 4 * len(alone.optimiser.vector)
    work, lost = steps / one, max(2 * steps / two - steps / one, 0)
    print(f"  a minibatch: {1e3 * work:.2f} ms of work, {1e3 * lost:.2f} ms lost, {size:,} bytes")
    summing = lost * (NODES - 1) + 2 * size / BYTES_PER_SECOND
    for larger in (1, CORES, CORES**2):
        computing = work * larger / CORES
        gain = NODES * CORES * computing / (computing + summing)
        print(
            f"  {NODES} x {CORES} cores, batches {larger} times as large: {math.floor(gain)} times"
        )


def learn(address: str, seed: int, kill_node: Any = None) -> None:
    def watch(report: dict[str, Any]) -> None:
        nonlocal kill_node
        if kill_node and report["steps"] > 2_000_000:
            kill_node()
            kill_node = None

    title, started = f"Seed {seed}{', losing a node' if kill_node else ''}", time.monotonic()
    with tempfile.TemporaryDirectory() as out:
        options = {"steps": 5_000_000, "seed": seed, "ray": address, "callbacks": [watch]}
        result = lw.train("merging", out, **options, progress=False)
    print(f"{title}: {result['success_rate']:.1%} success after {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with two_nodes() as (address, kill_node):
        for title, options in CASES.items():
            compare(title, Experiment.of(TrainingRequest(threads=1, **options)), address)
        learn(address, 0)
        learn(address, 1)
        learn(address, 2, kill_node)
