"""`lanewise sweep`: its runs, its resuming and its statistics."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lanewise.sweep.plan import plan_runs
from lanewise.sweep.summary import interquartile_mean

BRIEF = "merging --steps 64 --evaluation-episodes 8 --hyper num_envs=4 --set time_limit=2"


def test_settings_and_seeds_make_the_runs():
    varied = ["scenario=merging,a/b.xodr", "hyper.hidden_sizes=[[8], [8, 8]]"]
    runs = plan_runs(["--steps", "9"], varied, 2, Path("out"))
    assert [run.seed for run in runs] == [0] * 4 + [1] * 4
    assert runs[-1].arguments == (
        "--steps",
        "9",
        "a/b.xodr",
        "--hyper=hidden_sizes=[8,8]",
        "--seed=1",
    )
    assert len({run.folder for run in runs}) == 8
    assert {run.folder.parents[1] for run in runs} == {Path("out")}


@pytest.mark.parametrize(
    ("shared", "varied", "seeds", "words"),
    [
        (["--seed=3"], [], 1, "sets --seed by itself"),
        ([], ["algo"], 1, "takes NAME=VALUE"),
        ([], ["algo=ppo,"], 1, "takes NAME=VALUE"),
        ([], ["algo=[ppo]"], 1, "no JSON list"),
        ([], ["algo=ppo", "algo=dqn"], 1, "varied twice"),
        ([], ["algo=ppo,dqn"], 10**9, "from 1 to 10,000 runs"),
    ],
)
def test_a_wrong_sweep_is_refused(shared, varied, seeds, words):
    with pytest.raises(ValueError, match=words):
        plan_runs(shared, varied, seeds, Path("out"))


def test_the_interquartile_mean_leaves_out_a_quarter_at_each_end():
    assert interquartile_mean(np.array([[-99.0, 1], [2, 3], [4, 5], [6, 99]])).value == 3.5


def test_runs_are_drawn_anew_and_tasks_are_not():
    assert interquartile_mean(np.array([[0.0, 1]] * 4)) == (0.5, 0.5, 0.5)


def test_its_interval_has_the_width_that_theory_gives():
    """The mean of the middle half of n normal values has a variance of 1.195 / n."""
    from scipy.stats import norm

    _, low, high = interquartile_mean(norm.ppf((np.arange(100) + 0.5) / 100)[:, None])
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(1.195 / 100), rel=0.05)


@pytest.mark.spawning
def test_a_sweep_goes_on_past_a_failure_and_resumes(tmp_path):
    def sweep(words):
        command = [sys.executable, "-m", "lanewise", "sweep", *f"{BRIEF} --out s {words}".split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    first = sweep("--vary observer=frenet,sonar --seeds 1")
    assert first.returncode == 1
    assert "observer=sonar, seed 0: failed: unknown observer 'sonar'" in first.stderr
    second = sweep("--vary observer=frenet --seeds 2")
    assert (second.returncode, second.stderr) == (0, "2/2 observer=frenet, seed 1: finished\n")
    [row] = csv.DictReader((tmp_path / "s/summary.csv").read_text().splitlines())
    results = [json.loads(each.read_text())["result"] for each in tmp_path.glob("s/*/*/run.json")]
    returns = sorted(each["mean_return"] for each in results)
    figures = [float(row[f"mean_return{end}"]) for end in ("_low", "", "_high")]
    assert figures == pytest.approx([returns[0], np.mean(returns), returns[1]])
    assert "observer=frenet" in second.stdout
