"""`careful` in whole episodes: driven by the core, through `Plan`, and in imperfect conditions."""

import numpy as np
import pytest
from scenes import finish
from worked_scenes import measured

import lanewise as lw

NOSE, LINE = 4, 200  # m from a car's rear axle to its front, and x of the stop line
IMPERFECT = {"observation_noise": 0.3, "action_noise": 0.1, "action_delay": 1}


class ThroughPlan:
    def __init__(self):
        self.driver = lw.load_behavior("careful")

    def Plan(self, dt, world):
        return self.driver.Plan(dt, world)


def scenario_on(lanes, s, speed, **fields):
    """From the first lane to the last 20 m of the last."""
    lanes = [{"speed_limit": 14, **lane} for lane in lanes]
    end = np.linalg.norm(np.diff(lanes[-1]["center"], axis=0), axis=1).sum()
    return lw.make_scenario(
        {"name": "map", "map": lanes, "time_limit": 100},
        ego={"lane": lanes[0]["id"], "s": s, "speed": speed},
        goal={"sections": [{"lane": lanes[-1]["id"], "start": end - 30, "end": end - 10}]},
        **({} if "placed" in fields else {"vehicles": 1}),
        **fields,
    )


def states_of(scenario, driver, seconds, id=0):
    world = scenario.world(0)
    world.set_behavior(0, driver)
    states = []
    for _ in range(round(seconds / scenario.dt)):
        world.step(scenario.dt)
        states.append(world.state(id))
    return np.array(states)


def turn(radius, **fields):
    angles = np.linspace(0, np.pi / 2, 20)
    arc = np.column_stack([60 + radius * np.sin(angles), radius * (1 - np.cos(angles))])
    center = [(0, 0), (59, 0), *arc.tolist(), (60 + radius, radius + 1), (60 + radius, 70)]
    return scenario_on([{"id": "a", "center": center}], 10, 0, **fields)


def red_for(seconds, *lanes):
    lines = [{"lane": lane, "s": LINE, "kind": "light", "light": "a"} for lane in lanes]
    return {
        "stop_lines": lines,
        "lights": [{"id": "a", "cycle": [("red", seconds), ("green", 30)]}],
    }


def test_through_plan_it_drives_a_free_road_as_it_does_in_the_core():
    in_core = states_of(turn(8), lw.load_behavior("careful"), 15)
    assert states_of(turn(8), ThroughPlan(), 15) == pytest.approx(in_core, abs=0.05)


@pytest.mark.parametrize("radius", [6, 9, 15])
def test_it_keeps_to_the_road_in_a_turn_with_late_and_noisy_actions(radius):
    for seed in range(3):
        result = measured(turn(radius, **IMPERFECT), lw.load_behavior("careful"), seed)
        assert result.outcome == "success" and result.values["max_yaw_rate"] < 0.95


def test_noise_in_its_actions_does_not_let_it_creep_over_a_red_light():
    street = [{"id": "a", "center": [(0, 0), (400, 0)]}]
    scenario = scenario_on(street, 150, 10, **red_for(90, "a"), **IMPERFECT)
    states = states_of(scenario, lw.load_behavior("careful"), 80)
    assert 0 < LINE - NOSE - states[-1, 1] < 2


def test_it_passes_parked_cars_that_seem_to_move():
    lanes = [
        {"id": "east", "center": [(0, 0), (180, 0)], "successors": ["on"]},
        {"id": "west", "center": [(250, 3.5), (0, 3.5)]},
        {"id": "on", "center": [(180, 0), (250, 0)]},
    ]
    parked = [{"x": x, "y": -0.8, "heading": 0, "behavior": "parked"} for x in (100, 107, 114)]
    scenario = scenario_on(lanes, 20, 10, placed=parked, observation_noise=0.3)
    for seed in range(3):
        result = measured(scenario, lw.load_behavior("careful"), seed)
        assert result.outcome == "success" and result.values["mean_speed"] > 10


def test_through_plan_it_takes_no_queue_for_an_obstacle():
    lanes = [
        {"id": "right", "center": [(0, 0), (400, 0)], "left": "left"},
        {"id": "left", "center": [(0, 3.5), (400, 3.5)], "right": "right"},
    ]
    lanes[0]["solid_left"] = lanes[1]["solid_right"] = [(0, LINE)]
    queue = [{"lane": "right", "s": LINE - 5 - 6.5 * place, "speed": 0} for place in range(6)]
    scenario = scenario_on(lanes, 140, 5, placed=queue, **red_for(60, "right", "left"))
    assert abs(states_of(scenario, ThroughPlan(), 30)[:, 2]).max() < 0.1


def test_it_waits_off_a_crosswalk_for_a_person_who_is_still_across_the_street():
    street = [{"id": "a", "center": [(0, 0), (200, 0)]}]
    person = {"x": 100, "y": 8, "heading": -np.pi / 2, "speed": 1.2, "length": 0.5, "width": 0.5}
    crosswalks = [{"start": (100, -2), "end": (100, 9)}]
    placed = [person | {"behavior": "constant"}]
    for s in range(30, 75, 8):
        scenario = scenario_on(street, s, 9, placed=placed, crosswalks=crosswalks)
        assert measured(scenario, lw.load_behavior("careful")).values["clean"]


@pytest.mark.parametrize(("name", "successes", "clean"), [("onramp", 27, 25), ("exit", 23, 17)])
def test_it_lines_up_with_a_gap_in_dense_traffic(name, successes, clean):
    scenario, careful = lw.make_scenario(name), lw.load_behavior("careful")
    results = [measured(scenario, careful, seed) for seed in range(30)]
    outcomes = [each.outcome for each in results]
    assert outcomes.count("success") >= successes and set(outcomes) <= {"success", "timeout"}
    assert sum(each.values["clean"] for each in results) >= clean


def test_it_does_not_weave_on_a_motorway():
    scenario, careful = lw.make_scenario("motorway", network=1_000_020), lw.load_behavior("careful")
    for seed in range(1_000_020, 1_000_024):
        assert measured(scenario, careful, seed).values["weaves"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "driver", "share"),
    [("motorway", "careful", 0.9), ("town", "careful", 0.9), ("town", "through Plan", 0.8)],
)
def test_it_drives_nearly_all_episodes_clean(name, driver, share):
    scenario = lw.make_scenario(name)
    behavior = lw.load_behavior("careful") if driver == "careful" else ThroughPlan()
    results = [measured(scenario, behavior, seed).values for seed in range(50)]
    assert np.mean([each["clean"] for each in results]) >= share
    assert not any(each["at_fault"] for each in results)


@pytest.mark.parametrize("radius", [3.5, 5, 7])
def test_it_keeps_off_the_inner_kerb_of_a_narrow_turn(radius):
    """Its lanes are 3 m wide, and the oncoming ones leave room for its nose."""

    def corner(id, offset, order):
        angles = np.linspace(0, np.pi / 2, 30)
        bend = (radius + offset) * np.column_stack([np.sin(angles), np.cos(angles)]) - (0, radius)
        center = [(-100, offset), *bend.tolist(), (radius + offset, -60)]
        return {"id": id, "center": center[::order], "width": 3}

    scenario = scenario_on([corner("own", 0, 1), corner("oncoming", 3, -1)], 50, 8)
    goal = {"sections": [{"lane": "own", "start": 130, "end": 150}]}
    result = measured(scenario.to_dict() | {"goal": goal}, lw.load_behavior("careful"))
    assert result.outcome == "success"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("network", "seed"),
    [
        ("bologna_acosta_persontrips/acosta_peds.net.xml", 1044),
        ("fokr_bs_demo/fokr_bs_demo/fokr_bs.net.xml.gz", 1012),
    ],
)
def test_it_does_not_cut_a_pointed_kerb_inside_a_turn(data, network, seed):
    scenario = lw.make_scenario(data / "sumo" / network, vehicles=1, time_limit=60)
    assert finish(scenario, lw.load_behavior("careful"), seed).outcome == "success"
