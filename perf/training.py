"""PPO in the core beside an earlier release, beside torch, and beside the processor's limit.

Run it on an idle machine, and `update` with OPENBLAS_NUM_THREADS=1. `release` needs the Python of
an environment in which that release is installed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import scipy.stats
import torch
from pairs import Work, rate_of, ratio_of, take_turns

import lanewise as lw
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run import building
from lanewise.training.trainers.ppo import Ppo

TOWN = ["town", "--self-play", "--observer", "scene", "--hyper", "hidden_sizes=[128, 128]"]
NETWORKS = {
    "merging, 64 x 64": {},
    "scene, 128 x 128": {"observer": "scene", "algo": {"hidden_sizes": [128, 128]}},
    "scene, 256 x 256": {"observer": "scene", "algo": {"hidden_sizes": [256, 256]}},
}


def train(python: str, words: list[str], seconds: float, seed: int) -> dict[str, Any]:
    """The result of the command, whose time includes evaluations and checkpoints."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--seconds", str(seconds), "--seed", str(seed), "--out", out]
        command = [python, "-m", "lanewise", "train", *words, *options]
        subprocess.run(command, check=True, capture_output=True)
        return json.loads(Path(out, "run.json").read_text(encoding="utf-8"))["result"]


def release() -> Iterator[str]:
    commands = {
        "release": (arguments.release, ["merging"]),
        "merging": (sys.executable, ["merging"]),
        "town": (sys.executable, TOWN),
    }
    rounds = []
    for seed in range(arguments.rounds):
        results = {name: train(*each, arguments.seconds, seed) for name, each in commands.items()}
        rounds.append({name: each["steps"] / each["seconds"] for name, each in results.items()})
        for name, each in results.items():
            success = f"{each['success_rate']:.1%} of {each['episodes']:,}"
            length = f"{each['steps']:,} steps in {each['seconds']:.1f} s"
            yield f"Seed {seed}, {name}: {length}, {success}"
    for name in ("merging", "town"):
        ratio = ratio_of(rounds, name, "release")
        yield f"{name}: {rate_of(rounds, name):,.0f} steps/s, {ratio} times the release on merging"


def updates(options: dict[str, Any]) -> dict[str, Work]:
    """Each counts multiply-adds, on one thread. No slope has to go back to the features."""
    request = TrainingRequest(scenario="merging", threads=1, **options)
    ppo = building.build_trainer(Experiment.of(request))
    random = np.random.default_rng(0)
    rollout = ppo.collect(random)
    weights = [each for each in ppo.network.parameters() if each.ndim == 2]
    features = ppo.network.architecture.features
    each_sample = sum(each.numel() * (2 if each.shape[1] == features else 3) for each in weights)

    def learning_by(trainer: type[Ppo]) -> Work:
        def learn() -> int:
            minibatches = list(ppo.minibatches(rollout, random))
            trainer.learn(ppo, rollout, ppo.memory, iter(minibatches), 0.99)
            return each_sample * sum(map(len, minibatches))

        return learn

    square = np.ones((2048, 2048), np.float32)
    return {
        "core": learning_by(type(ppo)),
        "torch": learning_by(Ppo),
        "product": lambda: len(square @ square) ** 3,
    }


def update() -> Iterator[str]:
    for title, options in NETWORKS.items():
        for share in (0.25, 1):
            algo = options.get("algo", {}) | {"sample_share": share}
            rounds = take_turns(updates(options | {"algo": algo}), arguments.rounds, 0.3)
            yield f"{title}, sample_share {share}: {2e-9 * rate_of(rounds, 'core'):.0f} GFLOP/s"
            yield f"  over torch's update: {ratio_of(rounds, 'core', 'torch')}"
            peak = f"{2e-9 * rate_of(rounds, 'product'):.0f}"
            yield f"  over NumPy's {peak} on large matrices: {ratio_of(rounds, 'core', 'product')}"


def curve(seed: int) -> list[dict[str, Any]]:
    """The reports of a run's evaluations."""
    reports: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as out:
        options = {"steps": 2_000_000, "seed": seed, "evaluation_episodes": 1000}
        lw.train("merging", out, **options, callbacks=[reports.append], progress=False)
    return [each for each in reports if each["phase"] == "evaluation"]


def curves() -> Iterator[str]:
    runs = {"core": [curve(seed) for seed in range(5)]}
    with mock.patch.dict(building.TRAINERS, ppo=Ppo):
        runs["torch"] = [curve(seed) for seed in range(5)]
    for moment, report in enumerate(runs["core"][0]):
        returns = {name: [each[moment]["mean_return"] for each in runs[name]] for name in runs}
        means = (
            f"{name} {statistics.mean(each):.2f} ± {statistics.stdev(each):.2f}"
            for name, each in returns.items()
        )
        welch = scipy.stats.ttest_ind(*returns.values(), equal_var=False)
        yield f"Return after {report['steps']:,} steps: {', '.join(means)}, p = {welch.pvalue:.2f}"


PARTS = {each.__name__: each for each in (release, update, curves)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--release", metavar="PYTHON", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=12, help="of each run in `release`")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for line in PARTS[arguments.part]():
        print(line, flush=True)
