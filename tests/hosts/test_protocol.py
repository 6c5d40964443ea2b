import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import planners
import pytest
from scenes import seen, straight_road

import lanewise as lw

LANES = [
    {"id": "0", "center": [[0, 0], [1000, 0]], "speed_limit": 30, "left": "1"},
    {"id": "1", "center": [[0, 3.5], [1000, 3.5]], "speed_limit": 30, "right": "0"},
]
MAP = {"type": "map", "lanes": LANES}
CARS = [
    {"id": "me", "x": 10, "y": 0, "heading": 0, "speed": 20},
    {"id": 7, "x": 40, "y": 0, "heading": 0, "speed": 15},
]
PLAN = {"type": "plan", "time": 0, "dt": 0.2, "vehicles": CARS, "drive": [{"id": "me"}]}


def converse(behavior, *requests):
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in requests]
    done = subprocess.run(
        [sys.executable, "-m", "lanewise", "serve", behavior],
        input=b"\n".join(lines),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": str(Path(planners.__file__).parent)},
        check=True,
    )
    greeting, *replies = map(json.loads, done.stdout.splitlines())
    assert greeting["protocol"] == 1
    return replies


def test_a_reply_is_the_behaviors_plan(agent_path, agent):
    goal = {"sections": [{"lane": "1", "start": 100, "end": 120}]}
    both = PLAN | {"drive": [{"id": 7}, {"id": "me", "goal": goal}]}
    mapped, planned = converse(str(agent_path), MAP, b"", both)
    road, cars = straight_road(2), [(10, 0, 0, 20), (40, 0, 0, 15)]
    views = seen(road, *cars[::-1]), seen(road, *cars, goal=lw.Goal(road, {"1": (100, 120)}))
    assert mapped == {"lanes": 2}
    assert planned["trajectories"] == [agent.Plan(0.2, view).tolist() for view in views]


def test_state_lasts_until_a_reset_or_a_gap():
    other = PLAN | {"drive": [{"id": 7}]}
    replies = converse("planners:Tiring", MAP, PLAN, PLAN, {"type": "reset"}, PLAN, other, PLAN)
    speeds = [each["trajectories"][0][-1][4] for each in replies if "trajectories" in each]
    assert speeds == pytest.approx([20 - 0.22, 20 - 0.24, 20 - 0.22, 15 - 0.22, 20 - 0.22])


def test_a_bad_line_gets_an_error_and_the_server_goes_on():
    bad = [
        (b"{", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"x" * (17 * 2**20), "at most 16 MB"),
        ([], 'an object with a "type"'),
        ({"type": "pln"}, "did you mean 'plan'"),
        ({"type": "reset", "hard": True}, "unknown option 'hard'"),
        ({"type": "map"}, "either file or lanes"),
        ({"type": "map", "file": "none.xodr"}, "none.xodr: No such file"),
        (PLAN | {"dt": 0}, "dt must be"),
        (PLAN | {"time": np.nan}, "time: input should be a finite number"),
        (PLAN | {"drive": [{"id": "7"}]}, "'7' is not among the vehicles"),
        (PLAN | {"vehicles": CARS * 2}, "the same id"),
        (PLAN | {"vehicles": [CARS[0] | {"x": 1e300}]}, "vehicle 'me' lies more than 1,000 km"),
        (PLAN | {"vehicles": [CARS[1] | {"y": 5e6}], "drive": [{"id": 7}]}, "vehicle 7 lies"),
        (PLAN | {"vehicles": [CARS[0] | {"sped": 1}]}, "did you mean 'speed'"),
        (PLAN | {"vehicles": [CARS[0] | {"wheelbase": -1}]}, "bodies must be"),
        (PLAN | {"drive": [{"id": "me", "goal": {"sections": [{"lane": "9"}]}}]}, "no lane '9'"),
    ]
    early, _, *replies, last = converse("idm", PLAN, MAP, *(line for line, _ in bad), PLAN)
    assert early == {"error": "send a map first"}
    for reply, (_, message) in zip(replies, bad, strict=True):
        assert message in reply["error"]
    assert "trajectories" in last


def test_a_behavior_may_print_and_raise():
    late = PLAN | {"time": 1}
    _, first, second, third = converse(
        "planners:Faulty(fault=raises, seed=0)", MAP, PLAN, late, PLAN
    )
    assert (first, second) == (third, {"error": "KeyError: '=no way'"})


def test_the_protocol_1_conversation_still_holds(agent_path):
    lines = agent_path.with_name("conversation.jsonl").read_bytes().splitlines()
    replies = converse("constant(acceleration=1)", *lines[::2])
    for reply, expected in zip(replies, map(json.loads, lines[1::2]), strict=True):
        assert reply.keys() >= expected.keys()
        for key in expected:
            assert np.array(reply[key]) == pytest.approx(np.array(expected[key]), abs=1e-4)


def test_signals_kinds_and_light_states_reach_the_behavior():
    line = {"lane": "0", "s": 70, "kind": "light", "light": "a"}
    signals = {
        "lanes": [LANES[0] | {"solid_left": [[0, 70]]}, LANES[1]],
        "stop_lines": [line],
        "crosswalks": [{"start": [60, -2], "end": [60, 6]}],
        "lights": [{"id": "a", "cycle": [["green", 60]]}],
    }
    alone = PLAN | {"dt": 1, "vehicles": CARS[:1]}
    walker = {"id": 1, "x": 60, "y": -2, "heading": 1.57, "speed": 1.3, "length": 2, "width": 2}
    plans = [
        alone,
        alone | {"lights": {"a": "red"}},
        alone | {"vehicles": [CARS[0], walker | {"y": -3.5, "kind": "pedestrian"}]},
        alone | {"vehicles": [CARS[0], walker | {"y": -9, "speed": 0, "kind": "object"}]},
        alone | {"lights": {"b": "red"}},
    ]
    requests = [each for plan in plans for each in (plan, {"type": "reset"})]
    *replies, unknown = converse("careful", MAP | signals, *requests)[1::2]
    speeds = [np.interp(1, *np.array(each["trajectories"][0])[:, ::4].T) for each in replies]
    assert [speed < 20 for speed in speeds] == [False, True, True, False]
    assert "no light 'b'" in unknown["error"]
