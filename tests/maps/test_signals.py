"""Stop lines, crosswalks and lights as objects, and what repairs of their lanes do to them."""

import math
import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise.fileio.reading import Omissions
from lanewise.maps.raw_lanes import RawLane
from lanewise.maps.repair.building import build_map
from lanewise.maps.signals import Signals

LANES = [
    lw.Lane.from_center("a", [(0, 0), (50, 0)], 4, speed_limit=10, successors=["b"]),
    lw.Lane.from_center("b", [(50, 0), (90, 0)], 4, speed_limit=10),
]


def with_line(*arguments, **options):
    return lw.Map(LANES, stop_lines=[lw.StopLine(*arguments, **options)])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: lw.TrafficLight("x", [("blue", 3)]), "state of light 'x' 'blue'"),
        (lambda: lw.TrafficLight("x", [(["red"], 3)]), "state of light 'x'"),
        (lambda: lw.TrafficLight("x", [("red", 0)]), "must last more than 0 s"),
        (lambda: lw.TrafficLight("x", [("red", math.nan)]), "must last more than 0 s"),
        (lambda: lw.TrafficLight("x", "red"), "pairs of a state and its seconds"),
        (lambda: lw.TrafficLight("x", None), "pairs of a state and its seconds"),
        (lambda: lw.TrafficLight("x", offset=math.inf), "offset must be finite"),
        (lambda: lw.TrafficLight("x", offset=1e300), "offset must be within"),
        (lambda: lw.TrafficLight(["x"]), "id must be text"),
        (lambda: lw.StopLine("a", "end", "stop"), "s must hold numbers"),
        (lambda: lw.StopLine("a", math.nan, "stop"), "s must be finite"),
        (lambda: lw.StopLine("a", 3, "halt"), "kind of stop line on lane 'a'"),
        (lambda: lw.StopLine("a", 3, "stop", light="x"), "only the kind 'light' has a light"),
        (lambda: lw.StopLine(LANES[0], 3, "stop"), "lane must be text"),
        (lambda: lw.StopLine("a", 3, "stop", toward=["b"]), "toward must be text"),
        (lambda: lw.StopLine("a", 3, "light", light=lw.TrafficLight("x")), "light must be text"),
        (lambda: lw.Crosswalk((0, 0), (0, 0)), "must be 1 to 100 m long"),
        (lambda: lw.Crosswalk((0, 0, 0), (0, 9)), "start must have shape"),
        (lambda: lw.Crosswalk((0, 0), (0, math.inf)), "end must be finite"),
        (lambda: lw.Crosswalk((0, 0), (0, 9), -1), "must be 0.5 to 30 m wide"),
        (lambda: lw.Crosswalk((0, 0), (0, 9), light=3), "light must be text"),
        (lambda: with_line("c", 3, "stop"), "lane 'c', which the map lacks"),
        (lambda: with_line("a", 51, "stop"), "s must be from 0 to 50 m"),
        (lambda: with_line("a", -1, "stop"), "s must be from 0 to 50 m"),
        (lambda: with_line("a", 3, "stop", toward="a"), "toward must be one of its successors"),
        (lambda: with_line("a", 3, "light", light="x"), "light 'x', which the map lacks"),
        (lambda: lw.Map(LANES, lights=[lw.TrafficLight("x")] * 2), "2 lights have the id 'x'"),
        (lambda: lw.Map(LANES, stop_lines=[("a", 3, "stop")]), "stop_lines must hold StopLine"),
        (lambda: lw.Map(LANES, lights={"x": []}), "lights must hold TrafficLight"),
        (lambda: lw.Map(LANES, crosswalks=[lw.Crosswalk((1e9, 0), (1e9, 9))]), "far from"),
    ],
)
def test_bad_signals_are_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_a_map_fills_in_points_and_lights_and_keeps_them_when_pickled():
    lines = [lw.StopLine("a", 50, "light"), lw.StopLine("b", 30, "yield")]
    map = lw.Map(LANES, stop_lines=lines, crosswalks=[lw.Crosswalk((54, -3), (54, 3))])
    assert [line.point for line in map.stop_lines] == [(50, 0), (80, 0)]
    assert {x.id for x in map.lights} == {map.stop_lines[0].light, map.crosswalks[0].light}
    copy = pickle.loads(pickle.dumps(map))
    for name in ("stop_lines", "crosswalks", "lights"):
        assert getattr(copy, name) == getattr(map, name)


def raw(id, start, end, *successors, y=0):
    center = np.array([(start, y), (end, y)], float)
    return RawLane(id, center + np.array([0, 2]), center - (0, 2), 10, successors=successors)


def repaired(lanes, *lines):
    map = build_map(lanes, Omissions(), Signals(lines))
    return [(x.lane, x.toward, pytest.approx(x.point, abs=0.01)) for x in map.stop_lines]


@pytest.mark.parametrize(
    "line", [lw.StopLine("a", 50, "stop", toward="tiny"), lw.StopLine("tiny", 0, "stop")]
)
def test_a_line_survives_the_loss_of_a_tiny_lane(line):
    lanes = [raw("a", 0, 50, "tiny"), raw("tiny", 50, 50.001, "b"), raw("b", 50, 90)]
    assert repaired(lanes, line) == [("a", "b", (50, 0))]


def test_lines_keep_their_places_when_a_gap_is_closed():
    lanes = [
        raw("a", 0, 50, "b", "c"),
        raw("b", 55, 99),
        raw("c", 60, 99, y=5),
        raw("d", 0, 60, "c", y=5),
    ]
    lines = lw.StopLine("a", 50, "stop", toward="c"), lw.StopLine("b", 30, "yield")
    assert repaired(lanes, *lines) == [("a", "a>c", (50, 0)), ("b", None, (85, 0))]
