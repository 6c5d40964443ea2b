"""Each part of the score on scenes that can be worked by hand."""

import numpy as np
import pytest
from scenes import Steady
from worked_scenes import NOSE, Scripted, car, crossing, measured, scene

import lanewise as lw
from lanewise.benchmark.metrics import METRICS
from lanewise.benchmark.score import points_lost

approx = pytest.approx


def arriving(speed=30, *others, goal=400, seconds=200, **fields):
    return scene(speed, *others, goal=goal, seconds=seconds, **fields)


def kinds(result):
    return [event.kind for event in result.events]


class Sideways(lw.BehaviorModel):
    """Keeps its speed, and steers onto the offset that is a function of the time."""

    def __init__(self, offset):
        self.offset = offset

    def Plan(self, dt, world):
        time, _, y, heading, speed = world.ego_state
        before, now, after = (self.offset(time + dt / 2 + k * 0.05) for k in (-1, 0, 1))
        lateral = (after - 2 * now + before) / 0.05**2
        lateral += self.offset(time) - y + 2 * ((after - before) / 0.1 - speed * np.sin(heading))
        return lw.single_track(world.ego_state, 0, np.arctan(2.7 * lateral / speed**2), dt)


def move(start, width=4.0, origin=0.0):
    """A smooth one, which takes 4 s."""
    return lambda time: origin + width * np.sin(np.pi / 8 * np.clip(time - start, 0, 4)) ** 2


def test_a_drive_at_the_limit_has_full_marks():
    result = measured(arriving())
    assert (result.values["score"], result.values["clean"]) == (approx(100), 1)
    assert result.events == []


def test_every_value_has_its_metric():
    listed = {each.name for each in METRICS if each.kind in ("flag", "mean")}
    assert measured(arriving()).values.keys() - {"min_minded_gap"} == listed


def test_a_slow_drive_is_clean_and_loses_its_share_of_pace():
    values = measured(arriving(12)).values
    assert (values["pace"], values["score"], values["clean"]) == approx((0.4, 88, 1))


def test_speeding_costs_points_and_gains_no_pace():
    result = measured(arriving(31))
    assert (result.values["pace"], result.values["clean"]) == (approx(1), 0)
    assert result.values["score"] == approx(100 - 15 / 2.23)
    assert kinds(result) == ["speeding"]


def test_an_unfinished_drive_keeps_half_of_its_progress():
    """150 of 300 m at half the limit."""
    values = measured(arriving(15, seconds=10)).values
    assert values["score"] == approx(0.25 * (100 - 10), rel=1e-4)
    assert points_lost(values) == approx(
        dict.fromkeys(points_lost(values), 0) | {"progress": 75, "pace": 2.5}, abs=1e-3
    )


def test_standing_still_scores_nothing():
    assert measured(arriving(0, seconds=10)).values["score"] == 0


def test_the_losses_add_up_whatever_happens():
    for seed in range(20):
        values = measured(
            "merging", lw.load_behavior("gap-merge" if seed % 2 else "mobil"), seed
        ).values
        assert sum(points_lost(values).values()) == approx(100 - values["score"])


def test_a_detour_costs_pace():
    """The ego takes a branch of 500 m where one of 300 m would do. It has 10 m of play."""
    side = np.linspace(0, 1, 300)
    bulge = np.column_stack([100 + 300 * side, 100 * (1 - np.cos(2 * np.pi * side))])
    way = np.hypot(*np.diff(bulge, axis=0).T).sum()
    lanes = [
        {"id": "in", "center": [(0, 0), (100, 0)], "successors": ["direct", "round"]},
        {"id": "direct", "center": [(100, 0), (400, 0)], "successors": ["out"]},
        {"id": "round", "center": bulge.tolist(), "successors": ["out"]},
        {"id": "out", "center": [(400, 0), (600, 0)]},
    ]

    class Round(lw.BehaviorModel):
        def Plan(self, dt, world):
            _, x, y, heading, _ = world.ego_state
            ahead = x + 4 * np.cos(heading)
            bearing = np.arctan2(np.interp(ahead, *bulge.T) - y, ahead - x) - heading
            return lw.single_track(world.ego_state, 0, np.arctan(1.35 * np.sin(bearing)), dt)

    fields = {"name": "map", "map": [each | {"speed_limit": 10} for each in lanes], "vehicles": 1}
    fields |= {"ego": {"lane": "in", "s": 50, "speed": 10}, "time_limit": 100}
    fields |= {"goal": {"sections": [{"lane": "out", "start": 50, "end": 70}]}}
    assert measured(fields, Round()).values["pace"] == approx(410 / (100 + way), abs=0.005)


# Lights and signs, whose line is at x = 200


def light(*cycle, **line):
    lines = [{"lane": "own", "s": 200, "kind": "light", "light": "a", **line}]
    return {"stop_lines": lines, "lights": [{"id": "a", "cycle": cycle}]}


SIGN = {"stop_lines": [{"lane": "own", "s": 200, "kind": "stop"}]}


def stopping(short, until):
    """From 10 m/s it brakes at 2 m/s² to rest `short` metres before the line, and leaves later."""
    braking = 10**2 / (2 * (200 - short - NOSE - 160))
    return Scripted(lambda time: (0 if time < 5.9 else -braking if time < until else 2, 0))


@pytest.mark.parametrize("substeps", [1, 4])
@pytest.mark.parametrize(("red_from", "count"), [(3.1, 1), (3.3, 0)])
def test_a_light_counts_as_the_front_crosses_its_line(red_from, count, substeps):
    """That is after 96 m, at 3.2 s."""
    result = measured(arriving(**light(("yellow", red_from), ("red", 60)), substeps=substeps))
    assert (result.values["red_lights"], result.values["score"]) == (
        count,
        approx(100 - 100 * count),
    )
    assert [event.time for event in result.events] == approx([3.25] * count, abs=0.16)


def test_a_red_light_cannot_be_passed_in_the_oncoming_lane():
    there_and_back = Sideways(lambda time: move(0)(time) - move(8)(time))
    result = measured(arriving(15, oncoming=True, **light(("red", 60))), there_and_back)
    assert (result.outcome, result.values["red_lights"]) == ("success", 1)


def test_the_lights_of_two_lanes_count_once():
    fields = light(("red", 60))
    fields["stop_lines"].append(fields["stop_lines"][0] | {"lane": "left"})
    for start in np.arange(0.6, 1.8, 0.1):
        assert (
            measured(arriving(seconds=6, **fields), Sideways(move(start))).values["red_lights"] == 1
        )


@pytest.mark.parametrize("routed", ["straight", "right"])
@pytest.mark.parametrize(("red", "count"), [("straight", 1), ("right", 0)])
@pytest.mark.parametrize("is_on_branch", [False, True])
def test_an_arrow_counts_for_the_branch_that_is_really_taken(routed, red, count, is_on_branch):
    angles = np.linspace(0, np.pi / 2, 40)
    turn = np.column_stack([200 + 20 * np.sin(angles), 20 * np.cos(angles) - 20]).tolist()
    lanes = [
        {"id": "own", "center": [(0, 0), (200, 0)], "successors": ["straight", "right"]},
        {"id": "straight", "center": [(200, 0), (400, 0)]},
        {"id": "right", "center": [*turn, (220, -200)]},
    ]
    fields = light(("red", 60), **({"lane": red, "s": 0} if is_on_branch else {"toward": red}))
    fields |= {"map": [each | {"speed_limit": 14} for each in lanes]}
    scenario = scene(10, seconds=14, **fields)
    scenario["goal"] = {"sections": [{"lane": routed, "start": 100, "end": 120}]}
    assert measured(scenario).values["red_lights"] == count


def test_a_light_that_is_too_near_at_the_start_does_not_count():
    """From 30 m/s, a stop takes 56 m."""
    for s, count in ((155, 0), (165, 1)):
        assert measured(arriving(**light(("red", 60), s=s))).values["red_lights"] == count


@pytest.mark.parametrize(("short", "count"), [(2, 0), (-0.5, 0), (-1.5, 1)])
def test_a_stop_for_red_may_end_a_little_over_the_line(short, count):
    scenario = arriving(10, **light(("red", 20), ("green", 60)))
    assert measured(scenario, stopping(short, 21)).values["red_lights"] == count


def test_waiting_at_red_costs_no_pace():
    """From rest, the 206 m to the goal take 14.35 s at 2 m/s², where the limit allows 6.87 s."""
    for red in (20, 50):
        scenario = arriving(10, **light(("red", red), ("green", 60)))
        values = measured(scenario, stopping(2, red - 0.1)).values
        assert values["pace"] == approx(6.87 / 14.35, abs=0.005)


@pytest.mark.parametrize(
    ("driver", "missed"), [(stopping(2, 15), 0), (stopping(8, 15), 1), (stopping(2, 12.4), 1)]
)
def test_a_stop_sign_asks_for_a_full_stop_near_its_line(driver, missed):
    values = measured(arriving(10, **SIGN), driver).values
    assert (values["missed_stops"], values["lawful"]) == (missed, 0.5**missed)


def test_each_missed_sign_and_solid_line_halves_the_score():
    own = {"solid_left": [(0, 300)]}
    signs = {"stop_lines": [*SIGN["stop_lines"], {"lane": "own", "s": 700, "kind": "stop"}]}
    there_and_back = Sideways(lambda time: move(3)(time) - move(10)(time))
    result = measured(arriving(goal=900, own=own, **signs), there_and_back)
    assert kinds(result) == ["missed_stop", "solid_line", "missed_stop"]
    assert result.values["score"] == approx(12.5, abs=0.01)


@pytest.mark.parametrize("oncoming", [False, True])
@pytest.mark.parametrize(("start", "width", "count"), [(1, 4, 1), (1, 1.8, 0), (7, 4, 0)])
def test_a_solid_line_counts_if_the_middle_of_the_car_crosses_it(start, width, count, oncoming):
    scenario = arriving(seconds=12, goal=900, own={"solid_left": [(0, 300)]}, oncoming=oncoming)
    assert measured(scenario, Sideways(move(start, width))).values["solid_lines"] == count


# Crashes


def test_a_collision_at_fault_scores_nothing_and_tells_why():
    result = measured(arriving(30, car(200, 18)))
    assert (result.values["score"], result.values["impact_speed"]) == approx((0, 12))
    crash = result.events[-1]
    assert (crash.time, crash.other_id, crash.part) == (approx(95 / 12, abs=0.051), 1, "lawful")
    assert "The ego is at fault: it hit the other with its front" in crash.text


def test_being_hit_from_behind_ends_the_drive_but_is_lawful():
    """After 4.5 s and 90 of 300 m."""
    result = measured(arriving(20, car(50, 30)))
    assert result.values["score"] == approx(0.15 * (100 - 20 / 3), abs=0.2)
    assert "not at fault: it was hit from behind" in result.events[-1].text


def test_leaving_the_road_scores_nothing():
    result = measured(arriving(), Steady(0, -0.002))
    assert (result.outcome, result.values["score"]) == ("offroad", 0)


@pytest.mark.parametrize(("gap", "crashes"), [(0.5, 1), (5.5, 1), (7.5, 0)])
def test_arriving_just_before_a_crash_does_not_score(gap, crashes):
    """From 10 m/s, a stop takes 6.25 m."""
    result = measured(arriving(10, car(400 + NOSE + gap + 1, 0)))
    assert (result.outcome, result.values["crash_past_goal"]) == ("success", crashes)
    assert (result.values["score"] == 0) == bool(crashes)


def test_nor_does_arriving_on_the_way_off_the_road():
    swerving = Scripted(lambda time: (0, -0.02 if time > 9.5 else 0))
    result = measured(arriving(y=0.5), swerving)
    assert (result.outcome, result.values["score"]) == ("success", 0)


def test_a_goal_at_the_end_of_the_map_is_no_crash():
    assert measured(arriving(goal=950, y=1 - 1e-3)).values["score"] == approx(100)


# Margin


@pytest.mark.parametrize(("headway", "score"), [(0.45, 75), (0.55, 100)])
def test_following_under_half_a_second_loses_the_margin(headway, score):
    values = measured(arriving(30, car(105 + 30 * headway, 30))).values
    assert (values["min_headway"], values["score"]) == approx((headway, score), abs=1e-3)
    # Of the 10 s, the first three were forced by the start.
    assert values["tailgating"] == approx(7 if headway < 0.5 else 0, abs=0.11)


def test_a_short_headway_at_the_start_may_be_made_good():
    values = measured(
        arriving(30, car(111, 30)), Scripted(lambda time: (-1 * (time < 1), 0))
    ).values
    assert (values["min_headway"], values["margin"]) == (approx(0.2, abs=1e-3), 1)


def test_a_cut_in_is_held_against_whoever_makes_it():
    """Either way, the gap is 9 m for about two and a half seconds."""
    other_cuts = measured(
        arriving(30, car(114, 30, y=4)), others=[Sideways(move(5.5, -4, 4))]
    ).values
    ego_cuts = measured(arriving(30, car(114, 30), y=4), Sideways(move(5.5, -4, 4))).values
    assert (other_cuts["min_headway"], ego_cuts["min_headway"]) == approx((0.3, 0.3), abs=0.01)
    assert (other_cuts["margin"], ego_cuts["margin"]) == (1, 0)


def test_a_cut_in_is_no_excuse_for_staying_close():
    values = measured(arriving(30, car(114, 30, y=4)), others=[Sideways(move(1, -4, 4))]).values
    assert values["tailgating"] == approx(4, abs=0.2)


@pytest.mark.parametrize(("gap", "least", "margin"), [(9.5, 0.9, 0), (10, 0.97, 1)])
def test_a_close_call_loses_the_margin(gap, least, margin):
    """It closes in at 10 m/s until the gap is so wide, and brakes at 8 m/s².

    The time to collision is then least at sqrt((gap - 6.25) / 4).
    """
    late = Scripted(lambda time: (-8 * (time > 4.9), 0))
    result = measured(arriving(10, car(155 + gap, 0), seconds=8), late)
    assert (result.values["min_ttc"], result.values["margin"]) == approx((least, margin), abs=0.01)


@pytest.mark.parametrize(("gap", "margin"), [(20, 1), (30, 0)])
def test_a_close_call_is_excused_only_if_the_start_was_close(gap, margin):
    """It closes in at 10 m/s, and the episode ends when the gap is 6 m."""
    values = measured(scene(20, car(105 + gap, 10), seconds=(gap - 6) / 10)).values
    assert (values["min_ttc"], values["margin"]) == approx((0.6, margin), abs=0.01)


def test_a_car_that_is_parked_outside_a_bend_is_no_close_call():
    angles = np.linspace(0, np.pi, 200)
    bend = np.column_stack([15 * np.sin(angles), 15 - 15 * np.cos(angles)])
    lanes = [{"id": "own", "center": bend.tolist(), "width": 9, "speed_limit": 8}]
    scenario = scene(8, car(18, 0, y=14, heading=np.pi / 2), map=lanes, seconds=4)
    scenario |= {
        "ego": {"lane": "own", "s": 3, "speed": 8},
        "goal": {"sections": [{"lane": "own", "start": 38}]},
    }
    values = measured(scenario, Steady(0, np.arctan(2.7 / 15))).values
    assert values["min_ttc"] < 0.95 and values["margin"] == 1


# Comfort and courtesy


def test_an_uncomfortable_drive_names_the_bound():
    result = measured(arriving(10, goal=200), Steady(2.5))
    assert (result.values["comfort"], result.values["lost_comfort"]) == (0, 15)
    assert [each.text for each in result.events] == ["The acceleration reaches 2.50 m/s²."]


@pytest.mark.parametrize(("behind", "courtesy"), [(15, 0), (60, 1)])
def test_cutting_in_before_a_driver_is_discourteous(behind, courtesy):
    follower = car(100 - behind, 20, behavior={"name": "idm", "desired_speed": 20})
    result = measured(arriving(20, follower, y=4), Sideways(move(1, -4, 4)))
    assert (result.values["courtesy"], result.values["lost_courtesy"]) == (
        courtesy,
        25 - 25 * courtesy,
    )


@pytest.mark.parametrize(("x", "braking", "courtesy"), [(-45, 5, 0), (-75, 2.2, 1)])
def test_so_is_creeping_out_before_one_who_then_has_to_stop(x, braking, courtesy):
    """After 1.2 s the ego's nose is in the main road, where it stays.

    The driver is then 25 or 55 m from it. IDM asks for 1.7 (63 / 25)² and gives 5 m/s², or it asks
    for 1.7 (63 / 55)².
    """
    driver = car(x, 12, behavior={"name": "idm", "desired_speed": 12})
    creeping = Scripted(lambda time: (0 if time < 4 else -2, 0))
    values = measured(crossing({"s": 94, "speed": 0.5}, driver, time_limit=12), creeping).values
    assert (values["forced_braking"], values["courtesy"]) == (approx(braking, abs=0.4), courtesy)


def person(y, heading):
    return car(200, 1.0, y, heading) | {"length": 0.5, "width": 0.5}


@pytest.mark.parametrize(
    ("y", "heading", "color", "count"),
    [(3, -1, "off", 1), (3, 1, "off", 0), (5, -1, "off", 0), (3, -1, "red", 0)],
)
def test_a_person_who_comes_up_to_the_lane_has_to_be_let_across(y, heading, color, count):
    """The front reaches the stripes after 3.1 s, when the person is at `y`."""
    stripes = {"crosswalks": [{"start": (200, -2), "end": (200, 6), "light": "a"}]}
    stripes["lights"] = [{"id": "a", "cycle": [(color, 60)]}]
    walker = person(y - 3.1 * heading, heading * np.pi / 2)
    values = measured(arriving(30, walker, **stripes)).values
    assert (values["people_cut_off"], values["score"]) == (count, approx(100 - 25 * count))


@pytest.mark.parametrize(("amplitude", "courtesy"), [(0.15, 1), (0.5, 0)])
def test_weaving_is_discourteous_even_if_it_is_smooth(amplitude, courtesy):
    values = measured(
        arriving(20), Sideways(lambda time: amplitude * (np.cos(time) - 1) * 0.9)
    ).values
    assert (values["comfort"], values["courtesy"]) == (1, courtesy)


def test_overtaking_twice_is_no_weaving():
    def twice(time):
        return sum(move(start)(time) - move(start + 8)(time) for start in (0, 16))

    assert measured(arriving(25, goal=900), Sideways(twice)).values["clean"] == 1


def test_driving_on_in_the_oncoming_lane_is_discourteous():
    values = measured(scene(20, oncoming=True, seconds=20), Sideways(move(0))).values
    assert (values["straddling"], values["courtesy"]) == (approx(18.8, abs=0.2), 0)


def test_driving_on_the_line_is_discourteous_unless_there_is_something_to_go_round():
    row = [car(x, 0, y=-1) for x in range(130, 420, 20)]
    astride = Sideways(lambda time: 1.5)
    assert measured(arriving(20, y=1.5), astride).values["straddling"] == approx(15, abs=0.1)
    assert measured(arriving(20, *row, y=1.5), astride).values["clean"] == 1
