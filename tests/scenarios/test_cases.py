"""Parameters, the sets of cases that they make, and changes that reach into lists."""

import itertools
import math
import pickle
import time

import pytest

import lanewise as lw
from lanewise.cli import parsing
from lanewise.scenarios.expressions import evaluate

FILE = """
format = 1
time_limit = 10
map = [{ id = "a", center = [[0, 0], [900, 0]], speed_limit = 30 }]
ego = { lane = "a", s = 20, speed = "$speed" }
goal = { survive = true }

[parameters]
speed = [10, 20]
gap = { from = 30, to = 40, step = 5 }
kind = "lorry"

[[placed]]
lane = "a"
s = "${20 + $gap}"
kind = "$kind"
script = [{ when = { time = 1 }, speed = 5 }]
"""


@pytest.fixture
def file(write):
    return write(FILE, "test.toml")


def values_in(world):
    return round(world.state(0)[4], 3), round(world.state(1)[1] - 20, 3)


def test_lists_and_ranges_make_a_set_with_a_scene_for_each_case(file):
    scenario = pickle.loads(pickle.dumps(lw.make_scenario(file)))
    worlds = [scenario.world(seed) for seed in range(7)]
    assert [*map(values_in, worlds)] == [*itertools.product((10, 20), (30, 35, 40)), (10, 30)]
    assert worlds[4].scene == "test.toml [speed=20, gap=35]" and worlds[4].kind(1) == "lorry"


def test_a_change_to_one_parameter_keeps_the_others(file, tmp_path):
    scenario = lw.make_scenario(file, parameters={"gap": [50, 60]})
    scenario.save(tmp_path / "saved.json")
    for each in (scenario, lw.make_scenario(tmp_path / "saved.json")):
        assert [values_in(each.world(k)) for k in range(4)] == [
            (10, 50),
            (10, 60),
            (20, 50),
            (20, 60),
        ]
    single = lw.make_scenario(file, parameters={"gap": 55, "speed": 3})
    assert single.name == "map" and values_in(single.world(9)) == (3, 55)


def test_a_million_cases_are_sampled_quickly_and_alike_each_time(file):
    wide = {"speed": {"from": 0, "to": 9.99, "step": 0.01}, "gap": [*range(20, 820)] + [10] * 200}
    started = time.monotonic()
    with pytest.warns(UserWarning, match="30 of its 1,000,000 cases were drawn"):
        first, second = (lw.make_scenario(file, parameters=wide, cases=30) for _ in range(2))
    assert time.monotonic() - started < 30
    speeds = [values_in(first.world(seed))[0] for seed in range(30)]
    assert first.labels == second.labels and min(speeds) < 2 and max(speeds) > 8


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"spede": 3}, "parameter spede is in no field"),
        ({"gap": []}, "parameter gap must be a number or a text, a list"),
        ({"gap": {"from": 1, "to": 0, "step": 1}}, "from low to high"),
        ({"gap": {"from": 1, "to": 1e9, "step": 1}}, "at most 100,000 values"),
        ({"gap": "far"}, r"placed.0.s: the expression .* '\$gap' is no number"),
        ({"speed": [10, 60]}, "ego.*speed.*50"),
    ],
)
def test_bad_parameters_are_refused(file, parameters, message):
    with pytest.raises(ValueError, match=f"test.toml.*{message}"):
        lw.make_scenario(file, parameters=parameters)


def test_set_reaches_into_lists(file):
    words = [
        "placed.0.script.0.speed=7",
        "placed.0.length=9",
        "map.0.speed_limit=12",
        "ego.speed=4",
    ]
    world = lw.make_scenario(file, **parsing.assignments(words[:3])).world(0)
    world.step(6)
    assert world.state(1)[4] == 7 and world.map.lanes[0].speed_limit == 12
    assert world.footprint(1).bounds[2] - world.footprint(1).bounds[0] == pytest.approx(9)
    plain = lw.make_scenario(file, parameters={"gap": 55, "speed": 3})
    assert values_in(lw.make_scenario(plain, **parsing.assignments(words[3:])).world(0)) == (4, 55)
    with pytest.raises(ValueError, match="placed has 1 entries, counted from 0, and so no 1"):
        lw.make_scenario(file, **parsing.assignments(["placed.1.speed=2"]))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("10 - 3 - 2", 5),
        ("-$x * -2", 6),
        ("2 * (3 + $x) % 5", 2),
        ("pow(2, $x) + sqrt(16) + abs(-1) + sign(-7)", 12),
        ("round(2.5) + floor(-0.5) + ceil(0.1)", 3),
        ("min(1, max(0.5, 1e-1))", 0.5),
        ("atan(1) * 4 - pi + acos(cos(1))", 1),
    ],
)
def test_the_value_of_an_expression(text, value):
    assert math.isclose(float(evaluate(text, lambda _: "3")), value)


def test_logic_in_expressions():
    assert evaluate("not $x and true or false", lambda _: "false") == "true"


@pytest.mark.parametrize(
    "text",
    [
        *("", "1 +", "(1", "1 2", "1 / 0", "sqrt(-1)", "pow(10, 999)", "min(1)", "9**999", "nan"),
        *(
            "__import__('os')",
            "a.b",
            "[1]",
            "(" * 900 + "1" + ")" * 900,
            "-" * 900 + "1",
            "1+" * 9999,
        ),
    ],
)
def test_what_is_no_expression_is_refused(text):
    with pytest.raises(ValueError, match="cannot be worked out"):
        evaluate(text, lambda _: "3")
