"""The run loop: spends the budget, logs, evaluates, and keeps the best agent on disk."""

import contextlib
import importlib.metadata
import math
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch.utils.tensorboard import SummaryWriter

from lanewise._checks import InputError
from lanewise._progress import progress_bar
from lanewise.agents.agent_file import load_agent, save_agent
from lanewise.agents.episodes import evaluate
from lanewise.agents.ppo import Ppo
from lanewise.agents.settings import PpoSettings, RunSettings
from lanewise.behaviors.learned import LearnedBehavior
from lanewise.envs.task import Task
from lanewise.envs.vector import DrivingVectorEnv

# The shares of the budget at which the policy is evaluated, and saved if it is the best so far.
CHECKPOINTS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
# Training episodes have seeds from 2**63 up. These two ranges lie below, and above any typed seed.
CHOOSING_SEEDS, REPORTING_SEEDS = 2**61, 2**62
MOST_EVALUATION_ENVS = 1024
MOST_WORLD_THREADS = 4
WIDEST_ON_ONE_THREAD = 128


def run(
    task: Task, settings: PpoSettings, run_settings: RunSettings, path: Path, show_progress: bool
) -> dict[str, float]:
    start = time.monotonic()
    device = _device(run_settings.device)
    episodes = run_settings.evaluation_episodes
    evaluation_envs = _envs(task, min(episodes, MOST_EVALUATION_ENVS))
    first_seed = 2**63 + int(np.random.default_rng(run_settings.seed).integers(2**62))
    origin = {
        "lanewise": importlib.metadata.version("lanewise"),
        "scenarios": [each.to_dict() for each in task.scenarios],
        "rewards": [each.describe() for each in task.rewards],
        "algo": settings.to_dict(),
        "seed": run_settings.seed,
    }
    with (
        _borrowing_torch(settings),
        SummaryWriter(str(path.parent)) as writer,
        progress_bar("Training", show_progress) as show,
    ):
        torch.manual_seed(run_settings.seed)
        envs = _envs(task, settings.num_envs)
        trainer = Ppo(envs, settings, task.reward.weights.discount, first_seed, device)
        done, best, status = 0.0, -math.inf, ""

        def log(group: str, values: Mapping[str, float]) -> None:
            for name, value in values.items():
                writer.add_scalar(f"{group}/{name}", value, trainer.steps)

        while done < 1:
            losses = trainer.iterate(done)
            if not all(map(math.isfinite, losses.values())):
                raise InputError(
                    f"training diverged after {trainer.steps:,} steps: lower the learning rate, "
                    "or the size of the rewards"
                )
            elapsed = time.monotonic() - start
            before, done = done, run_settings.share_spent(trainer.steps, elapsed)
            log("learning", losses | {"steps_per_second": trainer.steps / elapsed})
            log("training", trainer.episodes.drain())
            if any(before < share <= done for share in CHECKPOINTS):
                policy = trainer.policy()
                result = evaluate(
                    policy, evaluation_envs, range(CHOOSING_SEEDS, CHOOSING_SEEDS + episodes)
                )
                log("evaluation", result)
                status = f", {result['success_rate']:.1%} success"
                # By return, so that the user's reward says what is best.
                if result["mean_return"] >= best:
                    best = result["mean_return"]
                    agent = LearnedBehavior(policy, task.observer, task.actions, task.dt)
                    save_agent(path, agent, origin | {"steps": trainer.steps})
            show(done, f"{trainer.steps:,} steps{status}")

    saved = load_agent(path, task.observer).policy
    result = evaluate(saved, evaluation_envs, range(REPORTING_SEEDS, REPORTING_SEEDS + episodes))
    return result | {"steps": trainer.steps, "seconds": time.monotonic() - start}


def _envs(task: Task, count: int) -> DrivingVectorEnv:
    return DrivingVectorEnv(
        task.scenarios,
        math.ceil(count / len(task.scenarios)) * len(task.scenarios),  # equal parts
        threads=min(os.cpu_count() or 1, MOST_WORLD_THREADS),
        autoreset_mode=AutoresetMode.SAME_STEP,
        actions=task.actions,
        observer=task.observer,
        reward=task.reward.terms,
    )


@contextlib.contextmanager
def _borrowing_torch(settings: PpoSettings) -> Iterator[None]:
    """Leave torch's generator and thread count as they were found."""
    threads = torch.get_num_threads()
    # A narrow network gains nothing from more threads, which spin on the cores that worlds need.
    if max(settings.hidden_sizes, default=0) <= WIDEST_ON_ONE_THREAD:
        torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)


def _device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises all three
        raise InputError(f"device {name!r} cannot be used: {str(error).splitlines()[0]}") from None
    return torch.device(name)
