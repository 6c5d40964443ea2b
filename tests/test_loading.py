import subprocess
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
        ("idm(minimum_gap=3, 4)", {}, "parameters are written"),
        ("idm(minimum_gap=3, minimum_gap=4)", {}, "each key once"),
        ("idm(1.5)", {}, "key=value"),
        ("idm (2)", {}, "key=value"),
        ("idm minimum_gap=3", {}, "key=value"),
        ("pretrained(0.5)", {}, "key=value"),
        ("planners:Cautious(2)", {}, "key=value"),
        ("shield('runs/a')", {}, "key=value"),
        ("idm(time_headway=1", {}, "a bracket is missing"),
        ("shield(behavior=3)", {}, "3 is no behavior"),
        ("run (2)/agent.safetensors", {}, "no such agent file"),
        ("idm(a=1)(b=2)", {}, "parameters are written"),
        ("planners:Cautious(brakes=1)", {}, "did you mean 'braking'"),
        ("planners:Faulty", {}, "missing a required argument: 'fault'"),
        ("shield", {}, "missing a required argument: 'behavior'"),
        ("json:Planner", {}, "has no 'Planner'"),
        ("json:JSONDecoder", {}, "no method Plan"),
        ("runs/none/agent.safetensors", {}, "no such agent file"),
    ],
)
def test_a_bad_name_or_option_is_explained(name, options, message):
    with pytest.raises(ValueError, match=message):
        lw.load_behavior(name, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("idm()", {}),
        ("idm(minimum_gap=3, desired_speed=None)", {"minimum_gap": 3}),
        ("idm (desired_speed = 1e1,)", {"desired_speed": 10}),
    ],
)
def test_parameters_may_follow_the_name(text, expected):
    assert lw.load_behavior(text) == lw.load_behavior("idm", **expected)


def test_parameters_are_parsed_and_never_run(tmp_path, agent_path):
    assert lw.load_behavior("planners:Cautious(braking=print(1))").braking == "print(1)"
    assert lw.load_behavior("planners:Cautious(braking=false)").braking is False
    assert lw.load_behavior("random(actions=continuous)").actions.name == "continuous"
    odd = tmp_path / "run(seed=1)"
    odd.write_bytes(agent_path.read_bytes())
    assert isinstance(lw.load_behavior(str(odd)), lw.LearnedBehavior)


def test_a_plug_in_is_found_by_its_entry_point(tmp_path):
    (tmp_path / "my_planner.py").write_text(PLANNER)
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[lanewise.behaviors]\ncareful = my_planner:Cautious\n")
    script = "import lanewise as lw; print(lw.load_behavior('careful(braking=2)').braking)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"2\n"


def test_a_named_object_is_copied():
    assert lw.load_behavior("planners:TIRING") is not lw.load_behavior("planners:TIRING")


@pytest.mark.parametrize("name", ["./mine.py", "mine.py:Planner", "folder/mine.py:Planner"])
def test_a_file_in_place_of_a_module_is_explained(name):
    with pytest.raises(ValueError, match=r'as mine:Class|Leave out ".py"'):
        lw.load_behavior(name)


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (lw.load_behavior, "none.safetensors"),
        (lw.load_map, "none.xodr"),
        (lw.make_scenario, "none.toml"),
        (lw.make_scenario, "none.xodr"),
        (lambda path: lw.train(config=path), "none.toml"),
    ],
)
def test_every_missing_file_raises_alike(tmp_path, load, name):
    with pytest.raises(FileNotFoundError, match=name) as caught:
        load(tmp_path / name)
    assert isinstance(caught.value, ValueError)
