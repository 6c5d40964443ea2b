"""Train sb3-contrib's TRPO, save it, load it again, and benchmark it as a behavior."""

import tempfile
from pathlib import Path

import torch
from sb3_contrib import TRPO
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import VecNormalize

import lanewise as lw


def train(folder: Path) -> None:
    env = VecNormalize(lw.make_sb3_env("merging", 64, monitor=folder))
    settings = {"n_steps": 32, "batch_size": 2048, "n_critic_updates": 5, "cg_max_steps": 5}
    model = TRPO("MlpPolicy", env, target_kl=0.03, seed=0, device="cpu", **settings)
    model.learn(100_000)
    # A model's file does not hold its observation statistics.
    model.save(folder / "model.zip")
    env.save(str(folder / "statistics.pkl"))
    env.close()


def load(folder: Path) -> lw.LearnedBehavior:
    env = VecNormalize.load(str(folder / "statistics.pkl"), lw.make_sb3_env("merging"))
    return lw.behavior_from_sb3(TRPO.load(folder / "model.zip", env, device="cpu"))


if __name__ == "__main__":
    torch.set_num_threads(1)  # the network is too small to gain from more
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train(folder)
        latest = load_results(name).tail(200)
        print(f"{latest['is_success'].mean():.0%} success in the last training episodes")
        behaviors = {"trpo": load(folder), "mobil": "mobil"}
        for row in lw.run_benchmark(["merging"], behaviors, folder, episodes=30, progress=False):
            print(f"{row['behavior']}: {row['success_rate']:.0%} success on unseen episodes")
