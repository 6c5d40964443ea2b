import copy
import pickle

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scenes import arc, lane, ring_road, seen, straight_road

import lanewise as lw

RING = ring_road(60.0)


@given(angle=st.floats(0.02, 6.26), offset=st.floats(-1.7, 1.7))
def test_projection_onto_a_circle_matches_the_closed_form(angle, offset):
    radius = 60 - offset
    found = RING.project(radius * np.cos(angle), radius * np.sin(angle))
    assert found.lane.id.startswith("outer")
    assert int(found.lane.id[-1]) * 30 * np.pi + found.s == pytest.approx(60 * angle, abs=0.01)
    assert found.offset == pytest.approx(offset, abs=0.003)
    assert np.sin(found.heading - angle - np.pi / 2) == pytest.approx(0, abs=0.002)


def test_utm_coordinates_keep_their_precision():
    road = straight_road(2, origin=(691_234.5, 5_334_567.25))
    found = road.project(691_234.5 + 400.123, 5_334_567.25 + 3.789)
    assert found.lane.id == "1"
    assert (found.s, found.offset) == pytest.approx((400.123, 0.289), abs=1e-3)


def test_heading_chooses_between_crossing_lanes():
    road = lw.Map([lane("east", [(-50, 0), (50, 0)]), lane("north", [(0, -50), (0, 50)])])
    assert road.project(0.5, 0.1, heading=1.5).lane.id == "north"
    assert road.project(0.1, 0.5, heading=0.1).lane.id == "east"


def test_a_distant_point_finds_the_nearest_lane():
    found = straight_road(3).project(500, 900)
    assert (found.lane.id, found.offset) == ("2", pytest.approx(893))


def test_the_drivable_area_of_a_ring_is_an_annulus():
    assert RING.drivable_area.area == pytest.approx(np.pi * (61.75**2 - 54.75**2), rel=1e-3)
    assert len(RING.drivable_area.interiors) == 1
    assert not RING.drivable_area.contains(shapely.Point(0, 0))


def test_a_lane_that_begins_is_no_neighbour_until_a_car_fits():
    x = np.linspace(0, 100, 101)
    border = np.column_stack([x, np.full_like(x, 1.75)])
    widening = border + np.column_stack([0 * x, np.clip(x / 10, 0, 3.5)])
    new = lw.Lane("new", widening, border, speed_limit=20, right="main")
    road = lw.Map([lane("main", [(0, 0), (100, 0)], left="new"), new])
    assert seen(road, (10, 0, 0, 5)).lane(1) is None
    assert seen(road, (30, 0, 0, 5)).lane(1).id == "new"


def test_a_dead_end_shows_across_joins_but_the_edge_of_the_map_is_none():
    road = lw.Map(
        [
            lane("through", [(0, 0), (300, 0)], right="second"),
            lane("first", [(0, -3.5), (50, -3.5)], successors=["second"]),
            lane("second", [(50, -3.5), (120, -3.5)], left="through"),
        ]
    )
    assert seen(road, (10, -3.5, 0, 5)).distance_to_lane_end() == pytest.approx(120 - 14, abs=0.01)
    assert seen(road, (290, 0, 0, 5)).distance_to_lane_end() == np.inf


def test_the_way_to_a_goal_takes_the_right_branch():
    road = lw.Map(
        [
            lane("stem", [(-100, 0), (0, 0)], successors=["straight", "turn"], right="beside"),
            lane("beside", [(-100, -3.5), (0, -3.5)], left="stem"),
            lane("straight", [(0, 0), (100, 0)]),
            lane("turn", arc(30, -np.pi / 2, 0, center=(0, 30))),
        ]
    )
    goal = lw.Goal(road, {"turn": (35, 45)})
    view = seen(road, (-80, -3.5, 0, 8), goal=goal)
    assert (view.lane_changes_to_goal, view.distance_to_goal) == (1, pytest.approx(115, abs=0.1))
    world = view.predict()
    world.set_behavior(0, lw.load_behavior("gap-merge"))
    world.step(20)
    assert world.outcome == "success"


def test_maps_are_constant_and_survive_pickling():
    with pytest.raises(ValueError, match="read-only"):
        RING.lanes[0].left_border[0] = 0
    assert copy.deepcopy(RING) is RING
    assert pickle.loads(pickle.dumps(RING)).drivable_area.equals(RING.drivable_area)


LINE, ABOVE = [(0, 0), (10, 0)], [(0, 3), (10, 3)]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: [], "at least one lane"),
        (lambda: [lane("a", LINE), lane("a", LINE)], "2 lanes have the id 'a'"),
        (lambda: [lane("a", LINE, successors=["b"])], "'a' links to lane 'b'"),
        (lambda: [lane("a", LINE, left="a")], "its own neighbour"),
        (
            lambda: [lane("a", LINE, right="b"), lane("b", ABOVE)],
            "'a': its right neighbour 'b' lies on its other side",
        ),
        (
            lambda: [lane("a", LINE), lane("b", ABOVE, left="a")],
            "'b': its left neighbour 'a' lies on its other side",
        ),
        (
            lambda: [lane("a", LINE, left="b"), lane("b", ABOVE[::-1])],
            "'a': its left neighbour 'b' runs the other way",
        ),
        (lambda: [lane("a", [(0, 0), (np.nan, 0)])], "'a': center must be finite"),
        (lambda: [lane("a", [(0, 0), (0, 0)])], "shorter than"),
        (lambda: [lane("a", [(0, 0), (1e9, 0)])], "100 km across"),
        (lambda: [lane("a", LINE, width=-3)], "lies to the right"),
        (lambda: [lane("a", LINE, width=0)], "no surface"),
        (lambda: [lane("a", LINE, speed_limit=0)], "speed_limit"),
    ],
)
def test_a_bad_map_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        lw.Map(build())


def test_a_point_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        RING.project(np.nan, 0)


def test_a_heap_of_lanes_is_refused():
    with pytest.raises(ValueError, match="on top of one another"):
        lw.Map(lane(str(k), [(0, 0), (20, 0)]) for k in range(400))
