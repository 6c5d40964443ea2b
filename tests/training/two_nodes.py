"""Trains on a cluster of two nodes, and checks the results. The last run loses a node."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from learners import SHORT, ending_of, train_briefly
from ray_cluster import two_nodes

import lanewise as lw
from lanewise.policies.tensor_file import CHECKPOINT
from lanewise.training.cluster.coordinator import open_cluster
from lanewise.training.experience.environments import Step
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.building import build_trainer, seed_iteration
from lanewise.training.run.checkpoints import restore, state_of
from lanewise.training.run.folder import RunFolder
from lanewise.training.trainers.ppo import Decisions


def check_an_iteration_equals_that_of_one_process(address, **algo):
    """In self-play, the two workers have different numbers of samples."""
    algo |= {"num_envs": 64, "epochs": 3, "minibatch_size": 4096, "sample_share": 1}
    experiment = Experiment.of(TrainingRequest(scenario=SHORT, algo=algo, self_play=True))
    together, alone, *workers = (build_trainer(experiment) for _ in range(4))
    before = together.optimiser.vector.clone()
    with open_cluster(experiment, address) as cluster:
        cluster.iterate(together, 0.25, np.random.default_rng(0))

    seed, driven = int(np.random.default_rng(0).integers(2**63)), []
    for rank, worker in enumerate(workers):
        worker.envs.reset_for_training(np.random.default_rng([seed, rank, 1]))
        restore(worker.network, state_of(alone.network))
        driven.append(worker.drive(seed_iteration(seed, rank)))
    steps, decisions = (zip(*each, strict=True) for each in zip(*driven, strict=True))
    joined = Step(*(np.hstack(each) if each[0].size else each[0] for each in steps))
    masks = np.hstack([each[0].masks for each in driven])
    both = joined._replace(masks=masks), Decisions(*(torch.cat(each, 1) for each in decisions))
    alone.drive = lambda random: both
    seen = np.concatenate([each.envs.typical_features() for each in workers])
    alone.envs.typical_features = lambda: seen
    alone.iterate(0.25, np.random.default_rng(0))

    assert workers[0].steps != workers[1].steps
    assert together.steps == workers[0].steps + workers[1].steps
    change, expected = together.optimiser.vector - before, alone.optimiser.vector - before
    error = (change - expected).norm() / expected.norm()
    print(f"{type(alone).__name__}: the update is within {error:.1e} of one process's.")
    assert error < 1e-3 and together.optimiser.count == 3
    normalisers = together.network.normaliser, alone.network.normaliser
    torch.testing.assert_close(*(each.state_dict() for each in normalisers))


def check_a_resumed_run_ends_as_one_left_alone(address):
    options = {"ray": address, "steps": 600, "checkpoint_seconds": 0, "checkpoints": 100}
    options["schedule"] = [{"start": 0.2, "reward": {"time": 50}}]
    train_briefly("resumed", **options)
    assert min(float(row["mean_return"] or 0) for row in ending_of(Path("resumed"))[2]) < -50
    folder = RunFolder(Path("resumed"))
    last, *later, _, _, _ = folder.checkpoints()
    expected = CHECKPOINT.read(last)[1]
    for each in (last, *later):
        each.unlink()
    train_briefly("resumed", resume=True, **options)
    np.testing.assert_equal(CHECKPOINT.read(last)[1], expected)
    assert lw.train(out="resumed", resume=True, steps=700, progress=False)["steps"] >= 700


def check_a_sweep_brings_its_runs_back(address):
    words = "sweep merging --steps 64 --evaluation-episodes 4 --seeds 2 --out swept --ray"
    subprocess.run([sys.executable, "-m", "lanewise", *words.split(), address], check=True)
    assert lw.load_behavior("swept/default/seed-1")
    assert Path("swept/summary.csv").read_text().splitlines()[1].startswith("default,2,")


def check_a_users_error_ends_the_run(address):
    def reward(before, action, after):
        raise ZeroDivisionError("in the reward")

    with pytest.raises(Exception, match="in the reward"):
        train_briefly("failing", reward=reward, ray=address)


def check_the_command_learns_though_a_node_is_killed(address, kill_node):
    words = ["train", "merging", "--steps", "4000000", "--out", "killed", "--ray", address]
    command = [sys.executable, "-m", "lanewise", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while len(RunFolder(Path("killed")).checkpoints()) < 3:  # half of the budget
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.01)
        kill_node()
        errors = run.stderr.read()
    assert run.returncode == 0 and "a worker was lost" in errors, errors
    result = json.loads(Path("killed/run.json").read_text())["result"]
    assert result["steps"] >= 4_000_000 and result["success_rate"] >= 0.98


with two_nodes() as (address, kill_node):
    check_an_iteration_equals_that_of_one_process(address)
    check_an_iteration_equals_that_of_one_process(address, hidden_sizes=[300])  # in torch
    check_a_resumed_run_ends_as_one_left_alone(address)
    check_a_sweep_brings_its_runs_back(address)
    check_a_users_error_ends_the_run(address)
    check_the_command_learns_though_a_node_is_killed(address, kill_node)
