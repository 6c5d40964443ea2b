"""Drivers at lights, signs and solid lines, on small roads from scenario files' fields."""

import numpy as np
import pytest
from traffic_watch import watch

import lanewise as lw

NOSE, LINE = 4, 200  # m from a car's rear axle to its front, and x of the stop line
DRIVERS = ["idm", "gap-merge", "careful"]


def lane(id, *center, **fields):
    return {"id": id, "center": center, "speed_limit": 14, **fields}


def start(lanes, behavior, s=100, speed=14, goal="out", **fields):
    scenario = lw.make_scenario(
        {
            "name": "map",
            "map": lanes,
            "ego": {"lane": lanes[0]["id"], "s": s, "speed": speed},
            "goal": {"sections": [{"lane": goal, "start": 50, "end": 60}]},
            **({} if "placed" in fields else {"vehicles": 1}),
            **fields,
        }
    )
    world = scenario.world(0)
    world.set_behavior(0, lw.load_behavior(behavior))
    return world


def drive(world, seconds, ids=(0,)):
    """(steps, ids, 5)"""
    states = []
    while world.time < seconds - 1e-6:
        world.step(0.1)
        states.append([world.state(id) for id in ids])
    return np.array(states)


def time_over_line(states):
    return states[np.argmax(states[:, 1] + NOSE > LINE), 0] if states[-1, 1] > LINE else np.inf


STREET = [lane("in", (0, 0), (LINE, 0), successors=["out"]), lane("out", (LINE, 0), (900, 0))]


def light(*cycle, **line):
    lines = [{"lane": "in", "kind": "light", "light": "a", **line}]
    return {"stop_lines": lines, "lights": [{"id": "a", "cycle": cycle}]}


@pytest.mark.parametrize("behavior", DRIVERS)
def test_a_driver_waits_just_before_a_red_light_and_leaves_on_green(behavior):
    states = drive(start(STREET, behavior, **light(("red", 30), ("green", 30))), 40)[:, 0]
    _, x, _, _, speed = states[290]
    assert speed == 0 and 0 < LINE - x - NOSE < 2
    assert 30 < time_over_line(states) < 32


@pytest.mark.parametrize("behavior", DRIVERS)
def test_yellow_never_takes_hard_braking_or_ends_in_a_red_light(behavior):
    went = []
    for green in np.arange(0.5, 8, 0.25):
        world = start(STREET, behavior, **light(("green", green), ("yellow", 3), ("red", 60)))
        states = drive(world, 20)[:, 0]
        went.append(time_over_line(states) < np.inf)
        assert not went[-1] or time_over_line(states) <= green + 3
        assert np.diff(states[:, 4]).min() > -0.1 * 4.05
    assert went == sorted(went) and not went[0] and went[-1]


def test_an_arrow_holds_only_those_who_take_its_turn():
    angles = np.linspace(0, np.pi / 2, 40)
    turn = np.column_stack([LINE + 60 * np.sin(angles), 60 * np.cos(angles) - 60]).tolist()
    lanes = [STREET[0] | {"successors": ["out", "right"]}, STREET[1], lane("right", *turn)]
    for goal, outcome in (("out", "success"), ("right", None)):
        world = start(lanes, "careful", goal=goal, **light(("red", 100), toward="right"))
        world.step(30)
        assert world.outcome == outcome


def test_signals_false_leaves_a_scenarios_own_lines_and_drops_solid_lines():
    lanes = [STREET[0] | {"solid_left": [(0, 50)]}, STREET[1]]
    world = start(lanes, "idm", signals=False, **light(("red", 5)))
    assert len(world.map.stop_lines) == 1 and not world.map.lane("in").solid_left


@pytest.mark.parametrize("behavior", DRIVERS)
@pytest.mark.parametrize(("kind", "stops"), [("stop", True), ("yield", False)])
def test_only_a_stop_sign_stops_a_driver_on_an_empty_road(behavior, kind, stops):
    world = start(STREET, behavior, stop_lines=[{"lane": "in", "kind": kind}])
    states = drive(world, 30)[:, 0]
    is_at_line = np.abs(LINE - 1.5 - states[:, 1] - NOSE) < 1.5
    assert (states[is_at_line, 4].min() < 0.1) == stops
    assert world.outcome == "success"


CROSSING = [
    *STREET,
    lane("south", (210, -200), (210, -10), successors=["north"]),
    lane("north", (210, -10), (210, 700)),
]


def first_through(signs, lead):
    """Who crosses first, if the other car starts `lead` metres nearer to its line than the ego."""
    other = {"lane": "south", "s": 90 + lead, "speed": 14}
    lines = [{"lane": id, "kind": kind} for id, kind in signs.items()]
    world = start(CROSSING, "idm", placed=[other], stop_lines=lines)
    states = drive(world, 35, (0, 1))
    assert world.collisions == [] and world.outcome == "success"
    return "ego" if np.argmax(states[:, 0, 1] > 210) < np.argmax(states[:, 1, 2] > 0) else "other"


def test_a_sign_overrides_right_before_left():
    assert first_through({}, lead=0) == "other"
    assert first_through({"south": "yield"}, lead=5) == "ego"


def test_at_an_all_way_stop_the_first_to_come_goes_first():
    signs = {"in": "stop", "south": "stop"}
    assert [first_through(signs, lead) for lead in (-15, 15)] == ["ego", "other"]


def test_a_solid_line_keeps_a_driver_behind_a_slow_car_until_it_ends():
    lanes = [
        lane("right", (0, 0), (900, 0), left="left", solid_left=[(0, 300)]),
        lane("left", (0, 3.5), (900, 3.5), right="right"),
    ]
    slow = {"lane": "right", "s": 140, "speed": 6, "behavior": "constant"}
    states = drive(start(lanes, "mobil", s=100, goal="right", placed=[slow]), 45)[:, 0]
    assert np.abs(states[states[:, 1] < 298, 2]).max() < 0.1
    assert states[:, 2].max() > 3


def test_the_watch_over_traffic_sees_a_red_light_being_run():
    runner = {"lane": "in", "s": 150, "speed": 14, "behavior": "constant"}
    world = start(STREET, "idm", placed=[runner], **light(("red", 30), ("green", 30)))
    [(time, id, _)] = watch(world, 10).red_lights
    assert (time, id) == (pytest.approx((LINE - 150 - NOSE) / 14, abs=1e-3), 1)


def test_nobody_pulls_out_round_a_player_who_waits_at_a_sign():
    lanes = [
        lane("right", (0, 0), (400, 0), left="left"),
        lane("left", (0, 3.5), (400, 3.5), right="right"),
    ]
    lanes[0]["solid_left"] = lanes[1]["solid_right"] = [(0, LINE)]
    lines = [{"lane": "right", "s": LINE, "kind": "yield"}]
    placed = [{"lane": "right", "s": 150, "speed": 5, "behavior": "mobil"}]
    world = start(lanes, "constant", LINE - NOSE - 1, 0, "left", placed=placed, stop_lines=lines)
    assert drive(world, 100, [1])[:, 0, 2].max() < 0.1
    assert drive(world, 135, [1])[-1, 0, 1] > LINE  # by then it has evidently broken down
