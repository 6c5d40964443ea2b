import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import pytest
from learners import SHORT, VARIANTS, PowerCutError, after, cut_power, ending_of, train_briefly
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lanewise as lw


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_run_that_is_cut_off_twice_ends_as_one_left_alone(variant, tmp_path):
    train_briefly(tmp_path / "alone", variant, steps=300)
    for steps in (120, 260):
        with pytest.raises(PowerCutError):
            callbacks = [after(steps, cut_power)]
            train_briefly(tmp_path / "cut", variant, steps=300, resume=True, callbacks=callbacks)
    lw.train(out=tmp_path / "cut", resume=True, threads=1, progress=False)
    np.testing.assert_equal(ending_of(tmp_path / "cut"), ending_of(tmp_path / "alone"))


class Impatient(lw.BehaviorModel):
    def Plan(self, dt, world):
        world.memory["calls"] = calls = world.memory.get("calls", 0) + 1
        return lw.single_track(world.ego_state, [-5, 0, 4][calls % 3], 0, dt)


def test_what_a_users_code_remembers_is_restored_too(tmp_path):
    def tiring(before, action, after):
        after.memory["steps"] = steps = after.memory.get("steps", 0) + 1
        return -steps / 100

    options = {"variant": "dagger", "teacher": Impatient(), "reward": {"tiring": tiring}}
    train_briefly(tmp_path / "alone", **options)
    with pytest.raises(PowerCutError):
        train_briefly(tmp_path / "cut", callbacks=[after(110, cut_power)], **options)
    with pytest.raises(
        ValueError, match="teacher: the run used Impatient, and files never run code"
    ):
        lw.train(out=tmp_path / "cut", resume=True)
    train_briefly(tmp_path / "cut", resume=True, **options)
    np.testing.assert_equal(ending_of(tmp_path / "cut"), ending_of(tmp_path / "alone"))


def command(tmp_path, variant, out, steps):
    config = {"format": 1, "scenario": SHORT, "steps": steps, "evaluation_episodes": 2}
    path = tmp_path / "experiment.json"
    path.write_text(json.dumps(config | VARIANTS[variant] | {"checkpoint_seconds": 0}))
    return [sys.executable, "-m", "lanewise", "train", "--config", path, "--out", out, "--resume"]


def wait_for_a_new_checkpoint(folder, process):
    known = set(folder.glob("checkpoints/0*"))
    while set(folder.glob("checkpoints/0*")) <= known:
        assert process.poll() is None, "the run ended too early"
        time.sleep(0.002)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["ppo-recurrent", "iqn", "sac"])
def test_a_run_killed_at_random_moments_ends_as_one_left_alone(variant, tmp_path):
    """It writes a checkpoint at every iteration, so many of the kills land in a write."""
    alone, killed = tmp_path / "alone", tmp_path / "killed"
    subprocess.run(command(tmp_path, variant, alone, 5000), check=True, capture_output=True)
    arguments = command(tmp_path, variant, killed, 5000)
    for delay in np.random.default_rng(0).uniform(0, 0.1, 4):
        with subprocess.Popen(arguments) as process:
            wait_for_a_new_checkpoint(killed, process)
            time.sleep(delay)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    subprocess.run(arguments, check=True, capture_output=True)
    np.testing.assert_equal(ending_of(killed), ending_of(alone))
    assert [each.name for each in killed.rglob(".*")] in ([], [".lock"])


@pytest.mark.slow
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_the_command_saves_on_a_signal_and_keeps_a_second_run_out(sent, status, tmp_path):
    arguments = command(tmp_path, "ppo", tmp_path / "run", 10**9)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for_a_new_checkpoint(tmp_path / "run", process)
            with pytest.raises(ValueError, match="in use by a run that is still going"):
                lw.train(out=tmp_path / "run", resume=True)
        finally:
            process.send_signal(sent)
        printed = process.communicate()[1]
    assert process.returncode == status
    assert "Traceback" not in printed
    assert "from which it can be resumed" in " ".join(printed.split())


def test_ctrl_c_saves_first(tmp_path):
    seen, handler = [], signal.getsignal(signal.SIGINT)
    callbacks = [seen.append, after(200, lambda: os.kill(os.getpid(), signal.SIGINT))]
    with pytest.raises(KeyboardInterrupt):
        train_briefly(tmp_path / "cut", steps=640, callbacks=callbacks)
    assert int(max((tmp_path / "cut" / "checkpoints").iterdir()).stem) == seen[-1]["steps"] < 250
    assert signal.getsignal(signal.SIGINT) is handler
    train_briefly(tmp_path / "cut", steps=640, resume=True)
    train_briefly(tmp_path / "alone", steps=640)
    np.testing.assert_equal(ending_of(tmp_path / "cut"), ending_of(tmp_path / "alone"))


def test_a_write_that_fails_halfway_leaves_the_last_good_checkpoint(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    fill_disk = after(100, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1])))
    try:
        with pytest.raises(OSError, match=r"too large: .*checkpoints") as raised:
            train_briefly(tmp_path / "cut", "dqn", steps=300, callbacks=[fill_disk])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    newest = max((tmp_path / "cut" / "checkpoints").iterdir())
    assert f"last good checkpoint is {newest}" in raised.value.__notes__[0]
    train_briefly(tmp_path / "cut", "dqn", steps=300, resume=True)
    train_briefly(tmp_path / "alone", "dqn", steps=300)
    np.testing.assert_equal(ending_of(tmp_path / "cut"), ending_of(tmp_path / "alone"))


@pytest.mark.parametrize("variant", ["ppo-continuous", "sac", "dqn-rainbow", "fqf"])
def test_divergence_leaves_the_last_good_checkpoint_and_a_lower_rate_goes_on(variant, tmp_path):
    def bonus(*_):
        return size

    size, options = 0.0, {"out": tmp_path, "resume": True, "reward": {"bonus": bonus}}
    train_briefly(variant=variant, **options)
    good, size = ending_of(tmp_path)[0], 3e38
    with np.errstate(all="ignore"), pytest.raises(ValueError, match="diverged") as raised:
        lw.train(steps=5000, progress=False, **options)
    assert "last good checkpoint" in raised.value.__notes__[0]
    np.testing.assert_equal(ending_of(tmp_path)[0], good)
    size = 0.0
    assert (
        lw.train(algo={"learning_rate": 1e-4}, steps=200, progress=False, **options)["steps"] >= 200
    )


def test_a_damaged_checkpoint_is_passed_over_for_the_one_before(tmp_path):
    train_briefly(tmp_path)
    expected = ending_of(tmp_path)
    checkpoints = sorted((tmp_path / "checkpoints").iterdir())
    assert len(checkpoints) == 3
    checkpoints[-1].write_bytes(checkpoints[-1].read_bytes()[:-9])
    with pytest.warns(UserWarning, match=f"{checkpoints[-1].name}: truncated"):
        train_briefly(tmp_path, resume=True)
    np.testing.assert_equal(ending_of(tmp_path), expected)
    # What was logged twice counts once.
    steps = [
        each.step for each in EventAccumulator(str(tmp_path)).Reload().Scalars("training/episodes")
    ]
    assert steps == sorted(set(steps))


def test_a_finished_run_stays_as_it_is_unless_its_budget_grows(tmp_path):
    first, expected = train_briefly(tmp_path), ending_of(tmp_path)
    assert train_briefly(tmp_path, resume=True) | {"seconds": 0} == first | {"seconds": 0}
    np.testing.assert_equal(ending_of(tmp_path), expected)
    assert train_briefly(tmp_path, resume=True, steps=320)["steps"] >= 320
    assert json.loads((tmp_path / "config.json").read_text())["steps"] == 320


def test_a_run_on_a_gymnasium_environment_resumes_with_new_episodes(tmp_path):
    options = {"variant": "dqn", "scenario": gym.make_vec("CartPole-v1", 4)}
    with pytest.raises(PowerCutError):
        train_briefly(tmp_path, callbacks=[after(100, cut_power)], **options)
    with pytest.raises(ValueError, match="the run used CartPole-v1"):
        lw.train(out=tmp_path, resume=True)
    seen = []
    train_briefly(tmp_path, resume=True, callbacks=[seen.append], **options)
    assert seen[0]["steps"] > 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "the run has seed 0, and cannot be resumed with 1"),
        ({"algo": {"epochs": 3}}, "algo.epochs 2, and cannot be resumed with 3"),
        ({"algo": "dqn"}, "algo.name ppo"),
        ({"scenario": "merging"}, "scenario.time_limit 3.0"),
        ({"reward": {"goal": 9}}, "reward.goal at its default"),
        ({"steps": 8}, "the run is past 8 steps"),
    ],
)
def test_resuming_as_another_experiment_is_refused(options, message, tmp_path):
    train_briefly(tmp_path, steps=16)
    with pytest.raises(ValueError, match=message):
        lw.train(out=tmp_path, resume=True, **options)


def test_a_finished_run_whose_checkpoints_were_removed_is_not_started_again(tmp_path):
    train_briefly(tmp_path, steps=16)
    shutil.rmtree(tmp_path / "checkpoints")
    with pytest.raises(ValueError, match="its checkpoints are gone"):
        lw.train(out=tmp_path, resume=True)


def test_a_checkpoint_that_does_not_fit_an_edited_config_is_refused(tmp_path):
    train_briefly(tmp_path, steps=16)
    config = json.loads((tmp_path / "config.json").read_text())
    config["algo"]["hidden_sizes"] = [9, 9]
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match=r"does not fit .*config\.json"):
        lw.train(out=tmp_path, resume=True)
