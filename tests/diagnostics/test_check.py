import os

import planners
import pytest

import lanewise as lw
from lanewise.loading import BEHAVIORS


def verdicts(behavior, scenarios=("merging",), workers=0):
    findings = lw.check_behavior(behavior, scenarios, workers=workers)
    return {each.check: each for each in findings if each.verdict != "passed"}


FOR_ANY_WORLD = sorted({*BEHAVIORS} - {"shield", "foresight", "recorded"})


@pytest.mark.parametrize("name", [*FOR_ANY_WORLD, "shield(behavior=constant)"])
def test_built_in_behaviors_pass(name):
    assert verdicts(name) == {}


def test_an_agent_passes_everywhere(agent_path):
    assert verdicts(agent_path, None) == {}


class FixedStep(lw.BehaviorModel):
    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, 0, 0, 0.2)


class NeedsGoal(planners.Cautious):
    def Plan(self, dt, world):
        assert world.goal.polygon
        return super().Plan(dt, world)


class Unseeded(lw.BehaviorModel):
    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, -os.urandom(1)[0] / 255, 0, dt)


class Sliding(planners.Cautious):
    def Plan(self, dt, world):
        plan = super().Plan(dt, world)
        plan[1:, 2] += 0.2
        return plan


@pytest.mark.parametrize(
    ("behavior", "check", "verdict", "detail"),
    [
        (FixedStep(), "other_steps", "failed", "with dt 1: the trajectory of behavior FixedStep"),
        (NeedsGoal(), "bare_road", "failed", "alone on one lane, from 0 m/s"),
        (Sliding(), "feasible", "warning", "slides sideways"),
        (planners.Tiring(), "stateless", "warning", "each vehicle needs its own"),
    ],
)
def test_each_flaw_trips_its_check_alone(behavior, check, verdict, detail):
    [(found, finding)] = verdicts(behavior).items()
    assert (found, finding.verdict) == (check, verdict)
    assert detail in finding.detail


def test_chance_is_found():
    assert "Seed its random generator" in verdicts(Unseeded())["repeats"].detail
    assert verdicts(planners.Erratic()) == {}


@pytest.mark.spawning
def test_a_crash_fails_a_check_and_not_the_caller():
    found = verdicts("planners:Faulty(fault=kills_its_process, seed=0)", workers=2)
    assert "exited with status 3" in found["whole_episodes"].detail
