import json
import math
import re
import warnings

import numpy as np
import pytest
import shapely
from map_files import commonroad, lanelet, point

from lanewise.common.checks import InputError
from lanewise.recordings.commonroad import read_commonroad


def value(tag, *ends):
    names = ["exact"] if len(ends) == 1 else ["intervalStart", "intervalEnd"]
    inner = "".join(f"<{name}>{end}</{name}>" for name, end in zip(names, ends, strict=True))
    return f"<{tag}>{inner}</{tag}>"


def state(step, position, tag="state", **values):
    rest = "".join(value(name, *np.atleast_1d(each)) for name, each in values.items())
    return f"<{tag}><position>{position}</position>{value('time', step)}{rest}</{tag}>"


def rectangle(length=4, width=2, extra=""):
    return f"<rectangle><length>{length}</length><width>{width}</width>{extra}</rectangle>"


def circle(radius, x=0, y=0):
    return f"<circle><radius>{radius}</radius>{point(x, y, 'center')}</circle>"


def polygon(*corners):
    return f"<polygon>{''.join(point(*each) for each in corners)}</polygon>"


def children(tag, inner="", **values):
    return f"<{tag}>{inner}{''.join(f'<{k}>{each}</{k}>' for k, each in values.items())}</{tag}>"


def truck(shift):
    axles = {"wheelbase": 3.6, "distFromRearToRearAxle": 0.5, "distFromRearAxleToHitch": 0.45}
    sizes = children("truckDims", length=5.1, width=2.55, cabinLength=2.5, **axles)
    return children("truckShape", sizes, originXShift=shift)


def semi_trailer(shift):
    sizes = children(
        "trailerDims", length=13.6, width=2.55, wheelbase=7.8, distFromFrontToHitch=0.9
    )
    return children("semiTrailerTruckShape", truck(shift) + sizes)


def obstacle(*states, shape=None, tag="dynamicObstacle", type="car", extra=""):
    first, *later = states or [state(0, point(10, 0), orientation=math.pi / 2, velocity=3)]
    first = first.replace("state>", "initialState>")
    return f"""<{tag} id="5"><type>{type}</type><shape>{shape or rectangle()}</shape>{extra}
        {first}<trajectory>{"".join(later)}</trajectory></{tag}>"""


def problem(*goals):
    start = state(0, point(1, 0), "initialState", orientation=0.1, velocity=5)
    goals = "".join(f"<goalState>{value('time', 2, 8)}{each}</goalState>" for each in goals)
    return f'<planningProblem id="6">{start}{goals}</planningProblem>'


@pytest.fixture
def read(write):
    return lambda *parts: read_commonroad(write(commonroad(lanelet(1), *parts)))


def check_problem(problem, expected, dt):
    start, goal = expected["initial_state"], expected["goal"]
    values = [start[name] for name in ("x", "y", "orientation", "velocity")]
    assert problem.id == expected["id"]
    np.testing.assert_allclose(problem.start, [start["time_step"] * dt, *values])
    [target] = problem.targets
    assert target.time == pytest.approx([step * dt for step in goal["time_steps"]])
    assert sorted(map(int, target.lanes)) == sorted(goal["lanelets"] or [])
    assert target.speed == (goal["velocity"] and tuple(goal["velocity"]))
    assert target.heading == (goal["orientation"] and tuple(goal["orientation"]))
    box = goal["rectangle"]
    assert (target.area is None) == (box is None)
    if box:
        corners = shapely.get_coordinates(target.area) @ [1, 1j] - complex(box["x"], box["y"])
        local = corners * np.exp(-1j * box["orientation"])
        np.testing.assert_allclose(np.abs(local.real), box["length"] / 2)
        np.testing.assert_allclose(np.abs(local.imag), box["width"] / 2)


def test_real_files_match_their_expected_values(data):
    paths = sorted((data / "commonroad").glob("*.xml"))
    assert paths
    for path in paths:
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            _, dt, vehicles, problems, *_ = read_commonroad(path)
        assert len(caught) == ("<trafficLight " in path.read_text()), path.name
        assert dt == expected["dt"]
        assert sum(each.is_static for each in vehicles) == expected["num_static_obstacles"]
        assert sum(not each.is_static for each in vehicles) == expected["num_dynamic_obstacles"]
        assert sum(len(each.states) for each in vehicles) == expected["num_states"]
        assert (
            round(max(each.states[-1, 0] for each in vehicles) / dt) == expected["last_time_step"]
        )
        for sample in expected["obstacle_states"]:
            [vehicle] = [each for each in vehicles if each.id == sample["id"]]
            [row] = vehicle.states[np.isclose(vehicle.states[:, 0], sample["time_step"] * dt)]
            names = ("x", "y", "orientation", "velocity", "length", "width")
            found = [*row[1:], vehicle.length, vehicle.width]
            assert found == pytest.approx([sample[name] for name in names], abs=1e-6), path.name
        for found, wanted in zip(problems, expected["planning_problems"], strict=True):
            check_problem(found, wanted, dt)


def test_a_file_of_lanelets_alone(read):
    map, dt, vehicles, problems, *_ = read()
    assert (len(map.lanes), dt, vehicles, problems) == (1, 0.5, (), ())


def test_intervals_and_regions_give_their_centres(read):
    first = state(3, circle(2, 7, 1), orientation=(0.1, 0.3), velocity=(4, 8))
    second = state(4, '<lanelet ref="1"/>', orientation=0, velocity=-2)
    [vehicle] = read(obstacle(first, second)).vehicles
    np.testing.assert_allclose(vehicle.states, [[1.5, 7, 1, 0.2, 6], [2, 25, 0, 0, 2]], atol=1e-9)


def test_missing_speeds_and_headings_come_from_the_positions(read):
    places = [(0, 0), (3, 4), (6, 8), (6, 8), (6, 8)]
    [vehicle] = read(obstacle(*(state(k, point(*at)) for k, at in enumerate(places)))).vehicles
    np.testing.assert_allclose(vehicle.states[:, 3], math.atan2(4, 3))
    np.testing.assert_allclose(vehicle.states[:, 4], [10, 10, 5, 0, 0])


@pytest.mark.parametrize(
    ("shape", "size", "center"),
    [
        (circle(0.5), (1, 1), (10, 0)),
        (rectangle(extra=point(1, 0, "center")), (4, 2), (10, 1)),
        (rectangle(extra=f"<orientation>{math.pi / 2}</orientation>"), (2, 4), (10, 0)),
        (polygon((0, 0), (4, 0), (0, 2)), (4, 2), (9, 2)),
        (rectangle() + circle(1, 3, 0), (6, 2), (10, 1)),
        (
            f"<shapeGroup><shape>{rectangle()}</shape>{circle(1, 3, 0)}</shapeGroup>",
            (6, 2),
            (10, 1),
        ),
        # The bounds of these are those of their occupancies in commonroad-io 2026.1.
        (rectangle(extra="<originXShift>-1.5</originXShift>"), (4, 2), (10, 1.5)),
        (truck(-2.05), (5.1, 2.55), (10, 2.05)),
        (semi_trailer(-2.05), (4.6 + 12.25, 2.55), (10, (4.6 - 12.25) / 2)),
        (semi_trailer(0), (2.55 + 14.3, 2.55), (10, (2.55 - 14.3) / 2)),
    ],
)
def test_shapes_become_boxes(read, shape, size, center):
    [vehicle] = read(obstacle(shape=shape, type="pedestrian")).vehicles
    assert (vehicle.length, vehicle.width) == pytest.approx(size)
    np.testing.assert_allclose(vehicle.states, [[0, *center, math.pi / 2, 3]], atol=1e-9)
    assert not vehicle.is_motor_vehicle


@pytest.mark.parametrize(
    "kind", [{"tag": "staticObstacle"}, {"tag": "obstacle", "extra": "<role>static</role>"}]
)
def test_a_static_obstacle_gets_the_tightest_box(read, kind):
    shape = polygon((20, 0), (28, 6), (25, 10), (17, 4))
    [vehicle] = read(obstacle(state(0, point(0, 0), orientation=0), shape=shape, **kind)).vehicles
    assert vehicle.is_static
    assert (vehicle.length, vehicle.width) == pytest.approx((10, 5))
    np.testing.assert_allclose(vehicle.states, [[0, 22.5, 5, math.atan2(3, 4), 0]])


def test_every_goal_state_is_a_target(read):
    [found] = read(
        problem(
            '<position><lanelet ref="1"/></position>' + value("velocity", 0, 3),
            f"<position>{circle(2, 9, 0)}{circle(2, 30, 0)}</position>",
            f"<position>{polygon((0, 0), (4, 0), (0, 2))}</position>" + value("orientation", -1, 1),
            "",
        )
    ).problems
    lanes, circles, triangle, anywhere = found.targets
    assert found.start.tolist() == [0, 1, 0, 0.1, 5]
    assert lanes == ((1, 4), ("1",), None, (0, 3), None)
    assert circles.area.area == pytest.approx(8 * math.pi, rel=0.01)
    assert (triangle.area.area, triangle.heading) == (4, (-1, 1))
    assert anywhere == ((1, 4), (), None, None, None)


def test_a_goal_on_a_lanelet_that_is_no_lane_is_an_area(read):
    shoulder = lanelet(2, "<laneletType>shoulder</laneletType>", y=-4)
    [target] = (
        read(shoulder, problem('<position><lanelet ref="2"/></position>')).problems[0].targets
    )
    assert (target.lanes, target.area.bounds) == ((), (0, -6, 50, -2))


def test_one_warning_covers_the_map_and_the_obstacles(read):
    with pytest.warns(UserWarning, match=r"govern no lane .*; .*trajectory \(5\)") as caught:
        assert read('<trafficLight id="9"/>', obstacle(extra="<occupancySet/>")).vehicles == ()
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (obstacle(state(0, point("NaN", 0))), "obstacle 5: <x> of <point> must be finite"),
        (obstacle(state(0, "")), "obstacle 5: <position> is empty"),
        (obstacle(shape=rectangle(-4)), "obstacle 5: <length> of <rectangle> must be above 0"),
        (obstacle(shape=rectangle(1e6)), "obstacle 5: <shape> must have an area and be at most"),
        (problem(), "planning problem 6: <planningProblem> has no <goalState>"),
        (problem(value("velocity", 3, 0)), "planning problem 6: the interval of <velocity>"),
        (problem('<position><lanelet ref="2"/></position>'), "6: <lanelet> refers to 2"),
    ],
    ids=lambda each: each[:40],
)
def test_a_file_whose_every_obstacle_or_problem_is_bad(read, part, words):
    with pytest.raises(InputError, match=rf"input\.xml: .*{re.escape(words)}"):
        read(part)


DRIVE = [state(step, point(5 * step, 0), orientation=0, velocity=10) for step in range(3)]
GOAL = '<position><lanelet ref="1"/></position>'
ODD = {
    "dynamicObstacle 5: <x> of <point>": [
        obstacle(*DRIVE, state(3, point("NaN", 0))),
        problem(GOAL),
    ],
    "repeat a time (dynamicObstacle 5 at step 1)": [
        obstacle(*DRIVE, state(1, point(9, 9))),
        problem(GOAL),
    ],
    "repeat an id (dynamicObstacle 5)": [obstacle(*DRIVE), obstacle(), problem(GOAL)],
    "obstacle 4: <blob> is not a": [
        obstacle(shape="<blob/>").replace('"5"', '"4"'),
        obstacle(*DRIVE),
        problem(GOAL),
    ],
    "planning problem 7: <planningProblem> has no": [
        obstacle(*DRIVE),
        problem().replace('"6"', '"7"'),
        problem(GOAL),
    ],
    "position: <lanelet> 2": [
        obstacle(*DRIVE),
        problem(GOAL.replace("/>", '/><lanelet ref="2"/>')),
    ],
}


@pytest.mark.parametrize("words", ODD)
def test_an_odd_element_is_named_and_the_rest_is_read(read, words):
    with pytest.warns(UserWarning, match=re.escape(words)):
        _, _, [vehicle], [found], *_ = read(*ODD[words])
    assert vehicle.states.tolist() == [[0, 0, 0, 0, 10], [0.5, 5, 0, 0, 10], [1, 10, 0, 0, 10]]
    assert (found.id, found.targets[0].lanes) == (6, ("1",))


def test_a_trailer_that_bends_is_named(read):
    with pytest.warns(UserWarning, match=r"angles of trailers \(5\)"):
        read(obstacle(state(0, point(0, 0), hitchAngle=0.2), shape=semi_trailer(0)))
