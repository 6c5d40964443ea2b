"""Schedules, callbacks that change a run, and held-out scenarios."""

import json

import numpy as np
import pytest
from learners import PowerCutError, after, cut_power, ending_of, train_briefly

import lanewise as lw
from lanewise.training.experience.stages import Stage

# Every episode of these times out, after 2 and 3 steps.
MIX = [{"name": "merging", "time_limit": 0.4}, {"name": "highway", "time_limit": 0.6}]


def reports_of(out, phase="training", callbacks=(), **options):
    reports = []
    train_briefly(
        out, "ppo", scenario=MIX, steps=1600, callbacks=[reports.append, *callbacks], **options
    )
    return [each for each in reports if each["phase"] == phase]


def episodes(reports, label):
    return sum(each["scenarios"][label]["episodes"] for each in reports)


@pytest.mark.parametrize("seed", range(20))
def test_worlds_are_shared_out_by_weight_and_few_change(seed):
    random = np.random.default_rng(seed)
    before = random.integers(5, size=random.integers(5, 200))
    weights = random.random(5) ** 4 * [1, *random.integers(2, size=4)]
    now = Stage(weights=weights.tolist()).share_out(before)
    counts, old = np.bincount(now, minlength=5), np.bincount(before, minlength=5)
    assert ((counts > 0) == (weights > 0)).all()
    assert np.abs(counts - weights / weights.sum() * len(now)).max() < 4
    assert (now != before).sum() == np.maximum(old - counts, 0).sum()


def test_a_schedule_changes_the_scenarios(tmp_path):
    schedule = [{"start": 0, "weights": [1, 0]}, {"start": 0.5, "weights": {"highway": 1}}]
    reports = reports_of(tmp_path, schedule=schedule)
    early = [each for each in reports if each["steps"] <= 800]
    late = [each for each in reports if each["steps"] > 900]
    assert (episodes(early, "highway"), episodes(late, "merging")) == (0, 0)
    assert episodes(early, "merging") == pytest.approx(800 / 2, rel=0.1)
    assert episodes(late, "highway") == pytest.approx(700 / 3, rel=0.1)


def test_a_schedule_changes_the_reward_of_training_alone(tmp_path):
    options = {"reward": {"time": 0}, "schedule": [{"start": 0.5, "reward": {"time": 100}}]}
    training = reports_of(tmp_path / "one", **options)
    assert training[0]["scenarios"]["merging"]["mean_return"] == pytest.approx(0, abs=1)
    assert training[-1]["scenarios"]["merging"]["mean_return"] == pytest.approx(-40, abs=1)
    assert reports_of(tmp_path / "two", "evaluation", **options)[-1]["mean_return"] > -1


def test_a_callback_changes_the_weights(tmp_path):
    reports = reports_of(tmp_path, callbacks=[after(400, lambda: {"weights": [0, 1]})])
    assert episodes(reports[:3], "merging") > 0
    assert episodes([each for each in reports if each["steps"] > 500], "merging") == 0


@pytest.mark.parametrize("variant", ["ppo", "dqn", "dagger"])
def test_a_curriculum_survives_resuming(variant, tmp_path):
    def once(report):
        return {"weights": [1, 3]} if 100 < report["steps"] <= 200 else None

    def run(name, *callbacks):
        schedule = [{"start": 0.1, "weights": [1, 0]}, {"start": 0.7, "reward": {"time": 1}}]
        options = {"scenario": ["merging", "highway"], "schedule": schedule, "resume": True}
        train_briefly(tmp_path / name, variant, steps=600, callbacks=[once, *callbacks], **options)

    run("alone")
    for steps in (300, 520):
        with pytest.raises(PowerCutError):
            run("cut", after(steps, cut_power))
    lw.train(out=tmp_path / "cut", resume=True, threads=1, progress=False)
    np.testing.assert_equal(ending_of(tmp_path / "cut"), ending_of(tmp_path / "alone"))


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"start": 0}, "must be a list of tables"),
        ([{"weights": [1, 1]}], "schedule.0: start is a share"),
        ([{"start": 0.5}, {"start": 0.2}], "schedule.1: start must be later"),
        ([{"start": 0, "weights": [1]}], "a number for each of the 2 scenarios"),
        ([{"start": 0, "weights": [0, 0]}], "one above 0"),
        ([{"start": 0, "weights": {"mergin": 1}}], "unknown scenario 'mergin'"),
        ([{"start": 0, "weight": [1, 1]}], "unknown option 'weight'"),
        ([{"start": 0, "reward": {"discount": 0.9}}], "unknown reward term 'discount'"),
    ],
)
def test_a_wrong_schedule_is_refused_before_training(schedule, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        reports_of(tmp_path / "run", schedule=schedule)
    assert not (tmp_path / "run").exists()


def test_held_out_scenarios_are_reported_and_decide_nothing(tmp_path):
    options = {"scenario": "merging", "steps": 300, "evaluation_episodes": 4}
    train_briefly(tmp_path / "plain", "ppo", **options)
    result = train_briefly(tmp_path / "held", "ppo", evaluate_on=MIX[1], **options)
    assert result["held_out"]["scenarios"].keys() == {"highway"}
    assert (result["held_out"]["episodes"], result["held_out"]["timeout_rate"]) == (4, 1)
    assert ending_of(tmp_path / "held")[1] == ending_of(tmp_path / "plain")[1]
    assert {
        row["scenario"] for row in ending_of(tmp_path / "held")[2] if row["phase"] == "held_out"
    } == {"highway"}
    [stored] = json.loads((tmp_path / "held" / "config.json").read_text())["evaluate_on"]
    assert stored["time_limit"] == 0.6


def test_held_out_scenarios_need_the_agents_step(tmp_path):
    with pytest.raises(ValueError, match=r"evaluate_on: its dt is 0\.1 s"):
        train_briefly(tmp_path, "ppo", evaluate_on={"name": "exit", "dt": 0.1})
