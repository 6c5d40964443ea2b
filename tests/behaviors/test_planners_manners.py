"""With their defaults, the planners keep a safe distance, obey the rules, and give way."""

import numpy as np
import pytest
from scenes import run
from worked_scenes import NOSE, Scripted, car, crossing, measured, scene

import lanewise as lw

LINE = 200  # m; the ego starts at x = 100
STREET = {"speed_limit": 14}


@pytest.fixture(params=["lattice", "mcts"])
def planner(request):
    return lw.load_behavior(request.param)


def street(*others, **fields):
    fields = {"own": STREET, "oncoming": True, "goal": 300, "seconds": 60} | fields
    return scene(14, *others, **fields)


def light(*cycle):
    line = {"lane": "own", "s": LINE, "kind": "light", "light": "a"}
    return {"stop_lines": [line], "lights": [{"id": "a", "cycle": cycle}]}


def started(scenario, *behaviors):
    world = lw.make_scenario(scenario).world(0)
    for id, behavior in enumerate(behaviors):
        world.set_behavior(id, behavior)
    return world


def assert_clean(scenario, planner):
    result = measured(scenario, planner)
    assert (result.outcome, result.values["clean"]) == ("success", 1), result.events


@pytest.mark.parametrize("speed", [5, 10, 16.67, 25, 29])
@pytest.mark.parametrize("delay", [0, 0.4])
@pytest.mark.parametrize("before", [0, 1])
def test_it_does_not_hit_a_leader_that_brakes_fully(planner, speed, delay, before):
    """It has 20 s to choose its distance. In the last two, the leader may lure it on."""
    braking = 20 + delay
    leader = Scripted(lambda time: (-8 if time > braking else before * (time > braking - 2), 0))
    ahead = car(108 + 1.5 * speed, speed)
    world = started(scene(speed, ahead, oncoming=True, seconds=40), planner, leader)
    run(world, 18)
    assert 1 < world.observe(0).leader().gap / speed < 2
    for _ in range(60):
        world.step(0.2)
        assert world.outcome is None
    assert world.state(0)[4] < 1 and world.observe(0).leader().gap > 0.5


@pytest.mark.parametrize("green", [0.1, 2, 3, 4, 5, 6, 7])
def test_it_stops_for_a_light_or_gets_across_in_time(planner, green):
    assert_clean(
        street(**light(("green", green), ("yellow", 4), ("red", 12), ("green", 60))), planner
    )


def test_it_waits_at_the_line_for_as_long_as_the_light_is_red(planner):
    states = run(started(street(**light(("red", 20), ("green", 40))), planner), 24)
    waiting = states[(states[:, 0] > 14) & (states[:, 0] <= 20)]
    assert (waiting[:, 4] == 0).all() and 0 < LINE - NOSE - waiting[-1, 1] < 2
    assert states[-1, 1] > LINE


def test_it_comes_to_a_full_stop_just_before_a_stop_sign(planner):
    scenario = street(stop_lines=[{"lane": "own", "s": LINE, "kind": "stop"}])
    states = run(started(scenario, planner), 16)
    short = LINE - NOSE - states[states[:, 4] < 0.1, 1]
    assert 0 < short.min() <= short.max() < 3 and states[-1, 1] > LINE
    assert_clean(scenario, planner)


def test_it_remembers_its_stop_in_views_from_plain_data(planner):
    road = lw.make_scenario(street(stop_lines=[{"lane": "own", "s": LINE, "kind": "stop"}])).map
    states, memory = [np.array([0, 170, 0, 0, 8])], {}
    for _ in range(60):
        view = lw.ObservedWorld.from_states(road, states[-1:], memory=memory)
        states.append(planner.Plan(0.2, view)[4])
    assert min(state[4] for state in states) < 0.1 and states[-1][1] > LINE + 10


@pytest.mark.parametrize("is_solid", [False, True])
def test_it_overtakes_only_where_the_line_is_not_solid(planner, is_solid):
    own = {"solid_left": [(0, 1000)]} if is_solid else {}
    states = run(started(scene(25, car(170, 15), own=own, seconds=20), planner), 14)
    assert states[:, 2].max() == pytest.approx(0 if is_solid else 4, abs=0.2)


@pytest.mark.parametrize("y", [-12, -10, -8, 10, 12, 14])
def test_it_lets_a_person_cross(planner, y):
    """At a steady speed, it would get to the crosswalk when the person is 8 m further on."""
    walker = car(LINE, 1.2, y, -np.sign(y) * np.pi / 2) | {"length": 0.5, "width": 0.5}
    scenario = street(walker, crosswalks=[{"start": (LINE, -2), "end": (LINE, 6)}])
    assert_clean(scenario, planner)
    assert measured(scenario, planner).values["min_gap"] > 0.7


@pytest.mark.parametrize("oncoming_at", [None, 240, 290, 340])
def test_it_passes_a_parked_car_once_the_oncoming_lane_is_free(planner, oncoming_at):
    others = [car(LINE, 0, -0.9, behavior="parked")]
    if oncoming_at:
        others.append(car(oncoming_at, 12, 4, np.pi))
    assert_clean(street(*others), planner)


@pytest.mark.parametrize("x", range(-70, -20, 10))
def test_it_gives_way_to_a_car_that_never_brakes(planner, x):
    assert_clean(crossing({"s": 55, "speed": 10}, car(x, 12)), planner)


@pytest.mark.parametrize("x", range(-70, -20, 10))
def test_it_does_not_pull_out_before_a_driver_who_would_have_to_stop_hard(planner, x):
    driver = {"name": "idm", "desired_speed": 12}
    assert_clean(crossing({"s": 90, "speed": 0}, car(x, 12, behavior=driver)), planner)


@pytest.mark.parametrize(
    ("seed", "fault"),
    [
        pytest.param(7061, "collision", id="a car that will come round the ring again"),
        pytest.param(60120, "collision", id="a conflict with no room at its edge"),
        pytest.param(7080, "people_cut_off", id="a person at the far side of wide stripes"),
        pytest.param(60030, "red_lights", id="a late stop with the bumper over the line"),
        pytest.param(5008, "max_braking", id="an oncoming car that may or may not turn"),
    ],
)
def test_lattice_copes_with_a_trap_in_a_town(seed, fault):
    result = measured("town", lw.load_behavior("lattice"), seed)
    assert result.outcome == "success"
    assert fault not in {each.metric for each in result.events}


def test_it_brakes_early_for_a_faster_car_rather_than_cut_in_before_it(planner):
    slow, fast = car(170, 15), car(70, 30, y=4, behavior="idm")
    assert_clean(scene(22, slow, fast, goal=600, seconds=40), planner)
