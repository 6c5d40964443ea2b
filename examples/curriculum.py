"""Move on to dense traffic once light traffic is mastered, and test on a road that is held out."""

import tempfile
from typing import Any

import lanewise as lw

EASY = {"name": "merging", "density": "light"}
HARD = {"name": "merging", "lane_width": (3.0, 4.0), "observation_noise": (0, 0.2)}


def promote(report: dict[str, Any]) -> dict[str, Any] | None:
    if report["phase"] == "training" and report.get("success_rate", 0) > 0.8:
        return {"weights": [1, 4]}
    return None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        result = lw.train(
            [EASY, HARD],
            folder,
            schedule=[{"start": 0, "weights": [1, 0]}, {"start": 0.7, "reward": {"collision": 4}}],
            callbacks=[promote],
            evaluate_on={"name": "merging", "taper": 30, "lane_width": 2.8},
            steps=1_500_000,
            evaluation_episodes=100,
        )
    print(f"{result['held_out']['success_rate']:.0%} success on the road that was held out")
