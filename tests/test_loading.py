import sys

import pytest

import lanewise as lw

PLANNER = """
import lanewise as lw

class Cautious(lw.BehaviorModel):
    def __init__(self, braking=1.0):
        self.braking = braking

    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, -self.braking, 0.0, dt)
"""


def test_a_class_is_found_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "my_planner.py").write_text(PLANNER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert lw.load_behavior("my_planner:Cautious", braking=3).braking == 3


def test_a_run_folder_stands_for_its_agent(agent_path):
    assert isinstance(lw.load_behavior(agent_path.parent), lw.LearnedBehavior)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gap_merge", {}, "did you mean 'gap-merge'"),
        ("idm", {"desired_sped": 3}, "did you mean 'desired_speed'"),
        ("idm", {"desired_speed": -3}, "desired_speed: input should be greater"),
        ("random", {"sed": 1}, "did you mean 'seed'"),
        ("no_such_module:Planner", {}, "no module 'no_such_module'"),
        ("json:Planner", {}, "has no 'Planner'"),
        ("json:JSONDecoder", {}, "no method Plan"),
        ("runs/none/agent.safetensors", {}, "no such agent file"),
    ],
)
def test_a_bad_name_or_option_is_explained(name, options, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        lw.load_behavior(name, **options)
