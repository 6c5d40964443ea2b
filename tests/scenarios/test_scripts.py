"""Scripted road users in scenario files, against closed forms."""

import math
import pickle
from typing import get_args

import gymnasium as gym
import numpy as np
import pytest
import shapely

import lanewise as lw
from lanewise.scenarios.builtin.hazards import Hazard
from lanewise.world.vehicle import CAR

LANES = [
    {"id": "right", "center": [[0, 0], [900, 0]], "speed_limit": 20, "left": "left"},
    {"id": "left", "center": [[0, 3.5], [900, 3.5]], "speed_limit": 20, "right": "right"},
]
NOSE, TAIL = CAR.length - CAR.rear_overhang, CAR.rear_overhang


def fields(*placed, **more):
    ego = {"lane": "right", "s": 20, "speed": 20}
    usual = {"name": "map", "map": LANES, "ego": ego, "goal": {"survive": True}, "time_limit": 12}
    return usual | {"placed": list(placed)} | more


def car(*script, lane="left", s=100, speed=10, **more):
    return {"lane": lane, "s": s, "speed": speed, "script": list(script), **more}


def track(*placed, seconds=10, id=1, **more):
    """A road user's states every 0.05 s, while the ego holds its speed."""
    world = lw.make_scenario(fields(*placed, **more)).world(0)
    world.set_behavior(0, lw.load_behavior("constant"))
    states = [world.state(id)]
    for _ in range(round(seconds / 0.05)):
        world.step(0.05)
        states.append(world.state(id))
    return np.array(states)


def start_of_braking(states):
    return states[np.argmax(states[:, 4] < states[0, 4] - 1e-3) - 1, 0]


def test_braking_at_one_g_takes_the_distance_of_the_closed_form():
    states = track(car({"when": {"time": 2}, "speed": 0, "acceleration": 9.81}, speed=30))
    assert states[-1, 1] == pytest.approx(100 + 60 + 30**2 / (2 * 9.81), abs=0.02)
    assert np.diff(states[:, 4]).min() == pytest.approx(-9.81 * 0.05, rel=1e-3)


@pytest.mark.parametrize("pace", [{"duration": 2.75}, {"lateral_speed": 2}])
def test_a_lane_change_is_half_a_cosine_and_keeps_the_speed_along_its_path(pace):
    t, x, y, heading, _ = track(car({"change_lanes": -1, **pace}, s=300), seconds=4).T
    assert y == pytest.approx(1.75 * (1 + np.cos(np.pi * np.minimum(t / 2.75, 1))), abs=0.005)
    assert np.hypot(np.diff(x), np.diff(y)) == pytest.approx(0.5, abs=1e-3)
    assert heading.min() == pytest.approx(-math.asin(0.2), abs=0.002) and heading[-1] == 0


@pytest.mark.parametrize(
    ("when", "time"),
    [
        ({"time": 1.5}, 1.5),
        ({"gap": 30}, (80 - NOSE - TAIL - 30) / 10),
        ({"headway": 2}, (80 - NOSE - TAIL - 40) / 10),
        ({"gap": 30, "time": 6}, 6),
        ({"gap": 30, "delay": 1.2}, (80 - NOSE - TAIL - 30) / 10 + 1.2),
        ({"at": [140, -20]}, (40 - NOSE) / 10),
        ({"ego_at": [100, 3]}, (80 - NOSE) / 20),
    ],
)
def test_what_starts_a_step(when, time):
    states = track(car({"when": when, "speed": 0}))
    assert time - 1e-6 <= start_of_braking(states) <= time + 0.051


def test_one_who_overtakes_can_wait_for_a_lead():
    states = track(car({"when": {"lead": 10}, "speed": 20}, s=5, speed=25))
    assert start_of_braking(states) == pytest.approx((15 + NOSE + TAIL + 10) / 5, abs=0.051)


def test_a_step_without_a_condition_follows_the_one_before():
    states = track(car({"speed": 14}, {"when": {"delay": 1}, "offset": 1, "duration": 2}))
    assert np.interp([3, 4, 5], states[:, 0], states[:, 2]) == pytest.approx(
        [3.5, 4, 4.5], abs=0.05
    )


def test_a_later_change_of_speed_takes_the_place_of_a_running_one():
    states = track(car({"speed": 30}, {"when": {"time": 2}, "speed": 5, "acceleration": 3}))
    assert states[:, 4].max() == pytest.approx(14, abs=0.01) and states[-1, 4] == pytest.approx(5)


def test_a_path_is_followed_round_its_corners_and_then_straight_on():
    path = [[200, -6], [200, -3], [204, -3], [204, 2]]
    person = car({"path": path}, speed=2, kind="pedestrian", length=0.5, width=0.5)
    t, x, y, *_ = track(person, seconds=8).T
    line = shapely.LineString([*path, [204, 20]])
    expected = shapely.get_coordinates(line.interpolate(2 * t))
    assert np.column_stack([x, y]) == pytest.approx(expected, abs=0.01)


def test_it_keeps_its_lane_and_its_speed_round_a_bend_and_into_the_next_lane():
    turns = np.linspace(0, np.pi / 2, 200)
    bend = np.column_stack([100 + 50 * np.sin(turns), 50 - 50 * np.cos(turns)]).tolist()
    lanes = [
        {"id": "right", "center": [[0, 0], [100, 0]], "speed_limit": 20, "successors": ["bend"]},
        {"id": "bend", "center": bend, "speed_limit": 20},
    ]
    states = track(car(lane="right", s=90, offset=1), map=lanes, seconds=6)
    assert np.hypot(*(states[30:, 1:3] - [100, 50]).T) == pytest.approx(49, abs=0.02)
    assert states[-1, 3] == pytest.approx(50 / 49, abs=0.01)


@pytest.mark.parametrize(
    ("behavior", "outcome"), [("careful", "success"), ("constant", "collision")]
)
def test_stopping_behind_an_obstacle_passes_and_hitting_it_does_not(behavior, outcome, tmp_path):
    blocked = fields(car(lane="right", s=120, speed=0), car(s=120, speed=0))
    [row] = lw.run_benchmark(
        {"blocked": blocked}, [behavior], tmp_path, episodes=1, workers=0, progress=False
    )
    assert row[f"{outcome}_rate"] == 1 and (row["score"] > 80) == (outcome == "success")


def test_a_behavior_takes_a_road_user_out_of_its_script():
    world = lw.make_scenario(fields(car({"when": {"time": 1}, "speed": 0}))).world(0)
    world.set_behavior(1, lw.load_behavior("constant"))
    world.step(5)
    assert world.state(1)[4] == pytest.approx(10)


def test_a_copy_goes_on_with_the_script_and_a_prediction_knows_nothing_of_it():
    world = lw.make_scenario(fields(car({"when": {"time": 2, "delay": 1}, "speed": 0}))).world(0)
    world.step(2.5)
    copy, predicted = world.copy(), world.observe(0).predict()
    for each in (world, copy, predicted):
        each.step(3)
    assert copy.state(1).tolist() == world.state(1).tolist()
    assert (world.state(1)[4], predicted.state(1)[4]) == pytest.approx((5, 10), abs=0.01)


def test_each_episode_of_an_environment_plays_the_script_from_its_start():
    envs = gym.make_vec(
        "lanewise/Driving-v0",
        scenario=fields(car({"when": {"gap": 40}, "change_lanes": -1})),
        num_envs=1,
    )
    envs.reset(seed=0)
    ends = [step for step in range(200) if envs.step(np.zeros(1, int))[2][0]]
    assert len(ends) >= 3 and len(set(np.diff(ends))) == 1


def test_a_scenario_with_a_script_can_be_saved_and_pickled(tmp_path):
    scenario = lw.make_scenario(fields(car({"when": {"gap": 30}, "speed": 0}, kind="lorry")))
    scenario.save(tmp_path / "saved.json")
    for again in (lw.make_scenario(tmp_path / "saved.json"), pickle.loads(pickle.dumps(scenario))):
        assert again == scenario and again.world(0).kind(1) == "lorry"


@pytest.mark.parametrize(
    ("placed", "message"),
    [
        (car({"speed": 0, "acceleration": 12}), "placed.0.*acceleration.*9.81"),
        (car({"when": {"time": 1}}), "a step needs speed"),
        (car({"speed": 3, "duration": 2}), "takes acceleration"),
        (car({"offset": 1, "duration": 2, "lateral_speed": 1}), "either duration or"),
        (car({"path": [[1, 1], [1, 1]]}), "two different points"),
        (car({"when": {"gapp": 1}, "speed": 0}), "did you mean 'gap'"),
        (car(behavior="mobil"), "either a behavior or a script"),
    ],
)
def test_a_bad_step_is_refused(placed, message):
    with pytest.raises(ValueError, match=message):
        lw.make_scenario(fields(placed))


def test_occlusion_hides_just_those_whose_corners_and_centre_are_all_covered():
    hidden_in_all = 0
    for seed in range(10):
        world = lw.make_scenario("highway", density="dense", occlusion=True).world(seed)
        bodies = {id: world.footprint(id) for id in world.vehicle_ids}
        eye = bodies.pop(world.ego_id).centroid.coords[0]
        visible = set()
        for id, body in bodies.items():
            others = shapely.union_all([each for key, each in bodies.items() if key != id])
            points = [body.centroid.coords[0], *body.exterior.coords]
            if not all(others.intersects(shapely.LineString([eye, each])) for each in points):
                visible.add(id)
        assert set(world.observe(world.ego_id).other_ids) == visible
        hidden_in_all += len(bodies) - len(visible)
    assert hidden_in_all > 50


def test_an_environment_does_not_observe_what_is_hidden():
    placed = car(lane="right", s=40, length=12, width=2.5), car(lane="right", s=70, speed=0)
    for occlusion in (False, True):
        envs = gym.make_vec(
            "lanewise/Driving-v0",
            scenario=fields(*placed, occlusion=occlusion),
            num_envs=1,
            preset="clean",
        )
        names = lw.make_observer("scene").feature_names
        gap = envs.reset(seed=0)[0][0, names.index("second_leader.gap")]
        assert (gap == 1) == occlusion


@pytest.mark.slow
@pytest.mark.parametrize("hazard", get_args(Hazard))
def test_the_generated_hazards_can_mostly_be_survived(hazard, tmp_path):
    scenario = {hazard: {"name": "hazards", "hazard": hazard}}
    rows = lw.run_benchmark(
        scenario, ["lattice", "constant"], tmp_path, episodes=12, workers=0, progress=False
    )
    planner, heedless = (row["success_rate"] for row in rows)
    assert planner >= 0.8 and (heedless < planner or hazard in ("drifting", "signal"))


@pytest.mark.parametrize("hazard", ["obstacle", "braking"])
def test_an_urgent_hazard_needs_full_braking_and_an_ordinary_one_does_not(hazard):
    def collisions(urgency, action):
        scenario = {"name": "hazards", "hazard": hazard, "urgency": urgency}
        env, count = gym.make("lanewise/Driving-v0", scenario=scenario), 0
        for seed in range(20):
            env.reset(seed=seed)
            # It brakes at once for an obstacle, and 0.8 s in for a leader, who starts at 0.5 s.
            waits, has_ended = 0 if hazard == "obstacle" else 4, False
            while not has_ended:
                *_, terminated, truncated, info = env.step(0 if waits > 0 else action)
                waits, has_ended = waits - 1, terminated or truncated
            count += info["costs"]["collision"]
        return count

    firm, full = 7, 8
    # Some leaders brake harder than the ego can.
    assert collisions(0, firm) <= 1 and collisions(1, full) <= 4
    assert collisions(1, firm) >= 8


def test_a_blocking_car_stands_near_the_egos_way_and_moves_on_if_it_leaves_no_room():
    scenario, stayed = lw.make_scenario("hazards", hazard="blocking", time_limit=30), []
    for seed in range(30):
        world = scenario.world(seed)
        world.set_behavior(world.ego_id, lw.load_behavior("constant", acceleration=-8))
        outline = shapely.Polygon(world.footprint(1))
        clear = outline.distance(shapely.LineString(world.map.lane("own").center))
        for _ in range(22):
            world.step(1.0)
        stayed.append(1 in world.vehicle_ids and world.state(1)[4] == 0)
        assert 0.5 < clear < 1.45 if stayed[-1] else clear < 0.6
    assert 15 < sum(stayed) < 30


@pytest.mark.slow
def test_no_drawn_hazard_places_road_users_on_top_of_each_other():
    for hazard, count in ((None, 500), ("blocking", 1000)):
        scenario = lw.make_scenario("hazards", hazard=hazard)
        for seed in range(count):
            world = scenario.world(seed)
            outlines = [shapely.Polygon(world.footprint(each)) for each in world.vehicle_ids]
            total = sum(each.area for each in outlines)
            assert shapely.union_all(outlines).area == pytest.approx(total), (hazard, seed)


def test_a_generated_signal_is_run_by_the_heedless_and_not_by_the_careful(tmp_path):
    scenario = {"signal": {"name": "hazards", "hazard": "signal"}}
    rows = lw.run_benchmark(
        scenario, ["careful", "constant"], tmp_path, episodes=12, workers=0, progress=False
    )
    careful, heedless = (row["score"] for row in rows)
    assert careful > 85 and heedless < 70
