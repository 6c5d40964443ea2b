"""`careful` as a host drives it: by `Plan`, on plain states, among others who ignore it."""

import math

import numpy as np
import pytest
import shapely

import lanewise as lw
from lanewise.world.vehicle import Body, corners

DT = 0.2
CAR, PERSON = (4.3, 1.8, 0.86, 2.3), (0.4, 0.5, 0.2, 0.2)
NOSE = CAR[0] - CAR[2]


def lane(id, *points, **links):
    return lw.Lane.from_center(id, points, 3.2, speed_limit=13.9, **links)


def outline(state, body=CAR):
    return shapely.Polygon(corners(np.asarray(state), Body(*body)))


def drive(road, ego, seconds, other=None, body=CAR, start=0, **view):
    """The ego's states, and its least distance from another, who keeps its speed and heading."""
    careful, memory = lw.load_behavior("careful"), {}
    states = np.array([(start, *each) for each in (ego, other) if each], float)
    if other:
        view["kinds"] = ["car", "car" if body is CAR else "pedestrian"]
    history, nearest = [states[0].copy()], math.inf
    for _ in range(round(seconds / DT)):
        bodies = [CAR, body][: len(states)]
        seen = lw.ObservedWorld.from_states(road, states, memory=memory, bodies=bodies, **view)
        states[0] = careful.Plan(DT, seen)[-1]
        history.append(states[0].copy())
        for state in states[1:]:
            *_, heading, speed = state
            state[:3] += DT * np.array([1, speed * math.cos(heading), speed * math.sin(heading)])
            nearest = min(nearest, outline(states[0]).distance(outline(state, body)))
    return np.array(history), nearest


def hardest_braking(states):
    return -np.diff(states[:, 4]).min() / DT


def assert_comfortable_and_on(road, states):
    yaw_rate = np.diff(np.unwrap(states[:, 3])) / DT
    assert abs(yaw_rate).max() < 0.95 and abs(np.diff(yaw_rate)).max() / DT < 1.93
    assert abs(yaw_rate * states[1:, 4]).max() < 4.89 and hardest_braking(states) < 4.05
    assert all(road.drivable_area.contains(outline(each)) for each in states)


def test_it_straightens_a_jog_that_fits_within_its_lane():
    road = lw.Map([lane("a", (0, 0), (77, 0), (80, 0), (83, 0.8), (86, 0.8), (200, 0.8))])
    states, _ = drive(road, (10, 0, 0, 13.9), 9)
    assert states[:, 4].min() > 11
    assert_comfortable_and_on(road, states)


@pytest.mark.parametrize("radius", [7, 12, 25])
def test_it_takes_a_turn_in_comfort_and_regains_the_limit_without_exceeding_it(radius):
    angles = np.linspace(0, math.pi / 2, 30)
    arc = np.column_stack([80 + radius * np.sin(angles), radius * (1 - np.cos(angles))])
    road = lw.Map([lane("a", (0, 0), (79, 0), *arc, arc[-1] + (0, 1), arc[-1] + (0, 250))])
    states, _ = drive(road, (10, 0, 0, 13.9), 20)
    assert_comfortable_and_on(road, states)
    assert states[:, 4].min() > math.sqrt(2 * radius)
    assert states[-1, 4] > 13.8 and states[:, 4].max() < 14


def test_a_late_stop_at_a_light_ends_short_of_the_line():
    line = lw.StopLine("a", 60, "light")
    road = lw.Map([lane("a", (0, 0), (200, 0))], stop_lines=[line])
    states, _ = drive(road, (60 - NOSE - 22, 0, 0, 11), 6, lights={road.stop_lines[0]: "red"})
    assert states[-1, 4] == 0 and 0.4 < 60 - NOSE - states[-1, 1] < 1.5
    assert hardest_braking(states) < 4.5


@pytest.mark.parametrize("y", [0, -0.6, -1.2])
def test_it_keeps_clear_of_a_person_who_stands_in_a_plain_street(y):
    road = lw.Map([lane("a", (0, 0), (200, 0))])
    states, nearest = drive(road, (10, 0, 0, 12), 10, (70, y, 0, 0), PERSON)
    assert nearest > 0.25 and hardest_braking(states) < 4.05


def test_it_waits_off_the_stripes_for_a_person_who_comes_up_to_them():
    road = lw.Map([lane("a", (0, 0), (200, 0))], crosswalks=[lw.Crosswalk((50, -2), (50, 5))])
    states, nearest = drive(road, (35, 0, 0, 4), 10, (51, -4, math.pi / 2, 1.2), PERSON)
    until_across = states[states[:, 0] < 4]
    assert until_across[:, 1].max() + NOSE < 48 and nearest > 1
    assert states[-1, 1] > 55


@pytest.fixture(scope="module")
def crossing():
    """The main road runs east, and the side road north from a yield line 15 m before it."""
    main = lane("main", (-100, 0), (100, 0), priority=1)
    return lw.Map(
        [main, lane("side", (0, -100), (0, 100))], stop_lines=[lw.StopLine("side", 85, "yield")]
    )


@pytest.mark.parametrize("x", range(-80, -10, 10))
def test_it_crosses_a_main_road_before_or_after_a_car_that_never_brakes(crossing, x):
    states, nearest = drive(crossing, (0, -35, math.pi / 2, 8), 14, (x, 0, 0, 12))
    assert nearest > 1 and hardest_braking(states) < 4.5 and states[-1, 2] > 10


def test_it_does_not_set_off_into_one_who_has_taken_a_gap(crossing):
    _, nearest = drive(crossing, (-7, 0, 0, 0), 5, (0, -13, math.pi / 2, 5))
    assert nearest > 1


@pytest.mark.parametrize("x", range(-70, -20, 10))
def test_it_gives_way_where_its_lane_runs_into_a_main_road_at_a_shallow_angle(x):
    ramp = lane("ramp", (-100, -36), (-15, -3), (-6, -0.5), (0, 0), successors=["on"])
    main = lane("main", (-100, 0), (0, 0), priority=1, successors=["on"])
    road = lw.Map([ramp, main, lane("on", (0, 0), (400, 0), priority=1)])
    _, nearest = drive(road, (-52, -17.4, 0.37, 9), 12, (x, 0, 0, 10))
    assert nearest > 1


@pytest.mark.parametrize("x", range(-72, -52, 4))
def test_the_green_of_a_crosswalk_before_the_junction_gives_it_no_right_of_way(x):
    main, side = lane("main", (-150, 0), (150, 0), priority=1), lane("side", (0, -100), (0, 200))
    road = lw.Map([main, side], stop_lines=[lw.StopLine("side", 55, "light")])
    lights = {road.stop_lines[0]: "green"}
    states, nearest = drive(road, (0, -70, math.pi / 2, 12), 12, (x, 0, 0, 12), lights=lights)
    assert nearest > 1 and hardest_braking(states) < 4.05


@pytest.mark.parametrize("y", range(-34, -14, 4))
def test_it_does_not_insist_on_its_right_of_way_against_one_who_presses_on(y):
    road = lw.Map([lane("main", (-100, 0), (200, 0), priority=1), lane("side", (0, -99), (0, 99))])
    states, nearest = drive(road, (-60, 0, 0, 13), 12, (0, y, math.pi / 2, 5))
    assert nearest > 1 and hardest_braking(states) < 4.05 and states[-1, 1] > 10


def test_it_stays_at_a_red_light_whose_line_it_has_just_overshot():
    road = lw.Map([lane("a", (0, 0), (200, 0))], stop_lines=[lw.StopLine("a", 60, "light")])
    for color, moves in (("red", False), ("green", True)):
        states, _ = drive(road, (60.3 - NOSE, 0, 0, 0), 3, lights={road.stop_lines[0]: color})
        assert (states[-1, 4] > 0) == moves


@pytest.mark.filterwarnings("ignore::UserWarning")
class TestInCologne:
    @pytest.fixture(scope="class")
    def road(self, data):
        return lw.load_map(data / "sumo/cologne1/cologne1.net.xml")

    @staticmethod
    def on(road, id, s, speed):
        return *road.native.pose(road.index_of(id), s), speed

    def test_an_oncoming_car_that_might_turn_does_not_stop_it_at_green(self, road):
        ego, other = self.on(road, "-32038056#3_0", 349, 4), self.on(road, "28198821#3_1", 38, 12)
        goal = lw.Goal(road, {"-28198821#4_0": (20, 50)})
        states, nearest = drive(road, ego, 3, other, start=50, goal=goal)
        assert states[:, 4].min() >= 4 and nearest > 1

    def test_it_gets_past_a_car_that_waits_to_turn_with_a_corner_in_its_lane(self, road):
        turn = road.lane(":cluster_357187_359543_19_0")
        front, back = turn.center[-1], self.on(road, turn.id, turn.length - CAR[0], 0)[:2]
        along = (front - back) / math.dist(front, back)
        other = *(front - NOSE * along), math.atan2(*along[::-1]), 0
        goal = lw.Goal(road, {"32038051#0_1": (20, 50)})
        ego = self.on(road, "23429231#1_1", 80, 6)
        states, nearest = drive(road, ego, 12, other, start=5, goal=goal)
        assert nearest > 0.1 and hardest_braking(states) < 4.05
        assert math.dist(states[-1, 1:3], front) > 20
