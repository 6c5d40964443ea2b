import csv
from types import SimpleNamespace

import numpy as np
import pytest
from learners import Counter, train_briefly, vectorised

import lanewise as lw
from lanewise.training.networks.team import Team
from lanewise.training.trainers.constraints import Multipliers


def rollout(collisions, episodes):
    costs, ended = np.zeros((1, 4, episodes), np.float32), np.ones((1, episodes), bool)
    costs[0, 0, :collisions] = 1
    return SimpleNamespace(costs=costs, ended=ended, acted=ended)


@pytest.mark.parametrize("bound", [0.001, 0.05])
def test_a_weight_settles_where_the_cost_meets_its_bound(bound):
    """The learner here is one whose rate of collisions is 0.02 over their weight."""
    multipliers, random = Multipliers({"collision": bound}), np.random.default_rng(0)
    for progress in np.linspace(0, 1, 1000):
        collisions = random.binomial(300, 0.02 / multipliers.weights["collision"])
        multipliers.adapt(rollout(collisions, 300), progress, Team())
    assert multipliers.weights["collision"] == pytest.approx(0.02 / bound, rel=0.3)
    [[crashed, arrived]] = multipliers.charged(np.ones((1, 2)), rollout(1, 2))
    assert crashed / arrived == pytest.approx(1 - multipliers.weights["collision"])
    assert -8 < crashed < arrived <= 1


def test_a_run_reports_its_costs_and_resumes_with_its_weights(tmp_path):
    options = {"limits": {"discomfort": 0.01}, "steps": 640}
    whole = train_briefly(tmp_path / "whole", **options)
    assert whole["discomfort_cost"] >= 0
    assert whole["collision_cost"] == whole["collision_rate"] + whole["offroad_rate"]
    train_briefly(tmp_path / "cut", callbacks=[lambda report: report["steps"] > 300], **options)
    lw.train(out=tmp_path / "cut", resume=True, progress=False)

    def weights(name):
        with (tmp_path / name / "progress.csv").open(newline="") as file:
            return [row["discomfort_weight"] for row in csv.DictReader(file) if row["policy_loss"]]

    assert weights("cut") == weights("whole")
    assert float(weights("whole")[-1]) > 10 * float(weights("whole")[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": {"colision": 0.1}}, "limits: .*did you mean 'collision'"),
        ({"limits": {"collision": 0}}, "limits: collision: .*greater than 0"),
        ({"limits": 0.1}, "limits must map costs"),
        ({"limits": {"rules": 1}, "variant": "dqn"}, "limits are for ppo"),
        ({"limits": {"rules": 1}, "scenario": vectorised(Counter, 4)}, "limits are for scenarios"),
    ],
)
def test_bad_limits_are_refused(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train_briefly(tmp_path, **options)
