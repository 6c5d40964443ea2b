"""Trains every algorithm with its default settings, and prints the tables of docs/results.md.

The budgets are in steps, so the figures do not depend on the machine's speed or load; the times,
which are those of the first seed, do. Finished runs in OUT are kept, and unfinished ones resumed.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym

import lanewise as lw

EPISODES = 1000
TEACHER = "gap-merge"
MERGING: dict[str, dict[str, Any]] = {
    "ppo": {"steps": 4_000_000},
    "ppo-graph": {"steps": 1_500_000, "observer": "graph"},
    "ppo-recurrent": {"steps": 2_000_000, "algo": {"recurrent": True}},
    "sac": {"steps": 3_000_000, "algo": "sac"},
    "dqn": {"steps": 4_000_000, "algo": "dqn"},
    "qrdqn": {"steps": 3_000_000, "algo": "qrdqn"},
    "iqn": {"steps": 2_500_000, "algo": "iqn"},
    "fqf": {"steps": 2_500_000, "algo": "fqf"},
    "bc": {"steps": 2_000_000, "algo": "bc"},
    "dagger": {"steps": 300_000, "algo": "dagger", "teacher": TEACHER},
}
UNSEEN_TRAFFIC: dict[str, dict[str, Any]] = {
    "denser": {"spacing": (7, 8)},
    "medium": {"density": "medium"},
    "light": {"density": "light"},
}
# The environment, how many of it, and the steps.
CONTROL = {
    **dict.fromkeys(("ppo", "dqn"), ("CartPole-v1", 64, 500_000)),
    **dict.fromkeys(("qrdqn", "iqn", "fqf"), ("CartPole-v1", 64, 300_000)),
    "sac": ("Pendulum-v1", 16, 50_000),
}


def trained(scenario: Any, folder: Path, **options: Any) -> dict[str, Any]:
    record = folder / "run.json"
    result = record.exists() and json.loads(record.read_text())["result"]
    return result or lw.train(scenario, folder, resume=True, **options)


def driven(behavior: Any, folder: Path, **fields: Any) -> dict[str, Any]:
    """The rates of unseen merging episodes, through `Plan`."""
    if not (folder / "summary.json").exists():
        merging = {"merging": lw.make_scenario("merging", **fields)}
        lw.run_benchmark(merging, {"driver": behavior}, folder, episodes=EPISODES)
    return json.loads((folder / "summary.json").read_text())["results"][0]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def rates(results: Iterable[dict[str, Any]]) -> tuple[str, str]:
    pairs = [(r["success_rate"], r["collision_rate"] + r["offroad_rate"]) for r in results]
    successes, crashes = (
        ", ".join(f"{100 * x:.1f}" for x in xs) for xs in zip(*pairs, strict=True)
    )
    return successes, crashes


def merging_tables(out: Path, seeds: list[int]) -> None:
    runs = {name: [out / f"{name}-{seed}" for seed in seeds] for name in MERGING}
    row("Agent", "Steps", "Seconds", "Success, %", "Collision or off the road, %")
    for name, options in MERGING.items():
        seconds = []
        for seed, folder in zip(seeds, runs[name], strict=True):
            shown = {"demonstrations": out / f"shown-{seed}.safetensors"} if name == "bc" else {}
            if shown and not shown["demonstrations"].exists():
                lw.record_demonstrations("merging", TEACHER, shown["demonstrations"], seed=seed)
            seconds.append(trained("merging", folder, seed=seed, **options, **shown)["seconds"])
        results = [driven(folder, folder / "dense") for folder in runs[name]]
        row(name, f"{options['steps'] / 1e6:g} M", f"{seconds[0]:.0f}", *rates(results))
    row(TEACHER, "", "", *rates([driven(TEACHER, out / TEACHER)]))
    averse = [driven(lw.load_behavior(run, cvar=0.25), run / "averse") for run in runs["qrdqn"]]
    row("qrdqn, cvar 0.25", "", "", *rates(averse))

    print()
    row("Traffic", "MLP: success", "MLP: crashes", "Graph: success", "Graph: crashes")
    for title, fields in UNSEEN_TRAFFIC.items():
        mlp, graph = (
            [driven(run, run / title, **fields) for run in runs[name]]
            for name in ("ppo", "ppo-graph")
        )
        row(title, *rates(mlp), *rates(graph))


def control_table(out: Path, seeds: list[int]) -> None:
    row("Agent", "EnvSpec", "Steps", "Mean return")
    for algo, (task, count, steps) in CONTROL.items():
        results = [
            trained(
                gym.make_vec(task, count), out / f"{algo}-{seed}", algo=algo, steps=steps, seed=seed
            )
            for seed in seeds
        ]
        row(algo, task, f"{steps:,}", ", ".join(f"{each['mean_return']:.0f}" for each in results))


if __name__ == "__main__":
    tables = {"merging": merging_tables, "control": control_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tables)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    tables[arguments.task](arguments.out / arguments.task, arguments.seeds)
