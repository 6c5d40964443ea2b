"""Training steps per second beside Stable-Baselines3. Run it on an idle machine.

Both sides train on the native worlds of `merging`, on one thread, with equal networks, batches and
updates per step, and without what SB3's DQN lacks or does slowly: double Q-learning and n-step
returns. Neither evaluates or saves. They take turns, round after round, and each ratio is the
median of the rounds' ratios.
"""

import argparse
from typing import Any

import gymnasium as gym
import stable_baselines3 as sb3
import torch
from pairs import Work, rate_of, ratio_of, take_turns
from rich.console import Console
from rich.table import Table
from stable_baselines3.common.env_util import make_vec_env

import lanewise as lw
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.building import build_trainer, seed_iteration

PPO = {"name": "ppo", "sample_share": 1}  # as SB3 learns from every step
DQN = {"name": "dqn", "double": False, "n_step": 1, "exploration": 0.02}
SAC = {"name": "sac", "n_step": 1}
FEW = {"num_envs": 8, "warm_up_steps": 100}
# Settings, and the steps of one turn: a whole number of rollouts.
CASES: dict[str, tuple[dict[str, Any], int]] = {
    "PPO, our batches": (PPO, 2**15),
    "DQN, our batches": (DQN, 2**15),
    "SAC, our batches": (SAC, 2**15),
    "PPO, SB3's batches": (
        PPO | {"num_envs": 8, "rollout_steps": 256, "epochs": 10, "minibatch_size": 64},
        2**11,
    ),
    "DQN, SB3's batches": (
        DQN | FEW | {"rollout_steps": 4, "updates": 1, "minibatch_size": 32},
        2**13,
    ),
    "SAC, SB3's batches": (
        SAC | FEW | {"rollout_steps": 1, "updates": 1, "minibatch_size": 256},
        2**10,
    ),
}

PEERS = ("native", "single")  # SB3 on make_sb3_env, and on its own make_vec_env


def our_turn(experiment: Experiment, steps: int) -> Work:
    trainer = build_trainer(experiment)

    def turn() -> int:
        before = trainer.steps
        while trainer.steps - before < steps:
            trainer.iterate(0.5, seed_iteration(0, trainer.steps))
        return trainer.steps - before

    return turn


def their_turn(settings: Any, steps: int, is_native: bool) -> Work:
    actions = "continuous" if settings.name == "sac" else "macro"
    if is_native:
        env = lw.make_sb3_env("merging", settings.num_envs, actions=actions)
    else:
        env = make_vec_env(
            lambda: gym.make("lanewise/Merging-v0", actions=actions), settings.num_envs
        )
    network = {"net_arch": list(settings.hidden_sizes), "activation_fn": torch.nn.ReLU}
    shared = {
        "policy": "MlpPolicy",
        "env": env,
        "policy_kwargs": network,
        "batch_size": settings.minibatch_size,
        "learning_rate": settings.learning_rate / 2,
        "seed": 0,
        "device": "cpu",
    }
    if settings.name == "ppo":
        model = sb3.PPO(**shared, n_steps=settings.rollout_steps, n_epochs=settings.epochs)
    else:
        shared |= {
            "buffer_size": settings.capacity,
            "learning_starts": settings.warm_up_steps,
            "train_freq": settings.rollout_steps,
            "gradient_steps": settings.updates,
        }
    if settings.name == "dqn":
        model = sb3.DQN(
            **shared,
            target_update_interval=settings.target_period * settings.num_envs,
            exploration_initial_eps=0.02,
            exploration_final_eps=0.02,
        )
    elif settings.name == "sac":
        model = sb3.SAC(**shared, tau=settings.target_rate)

    def turn() -> int:
        before = model.num_timesteps
        model.learn(steps, log_interval=None, reset_num_timesteps=False)
        return model.num_timesteps - before

    return turn


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    torch.set_num_threads(1)
    table = Table("", "steps/s", "over SB3 on make_sb3_env", "over SB3 on its make_vec_env")
    for title, (algo, steps) in CASES.items():
        experiment = Experiment.of(TrainingRequest(scenario="merging", algo=algo, threads=1))
        works = {"ours": our_turn(experiment, steps)}
        works |= {name: their_turn(experiment.algo, steps, name == "native") for name in PEERS}
        timed = take_turns(works, rounds, seconds=0)
        ratios = (ratio_of(timed, "ours", name) for name in PEERS)
        table.add_row(title, f"{rate_of(timed, 'ours'):,.0f}", *ratios)
    Console().print(table)
