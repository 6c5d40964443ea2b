"""The timings that a map plans for its lights, checked against the geometry alone."""

import itertools
import math

import numpy as np
import pytest
import shapely
from map_files import load_quietly, needs_lanelet2
from shapely.ops import substring

import lanewise as lw

STEP = 0.25  # s
REAL_MAPS = [
    *(
        f"signals/opendrive/{name}.xodr"
        for name in (
            *("CrossingComplex8Course", "Town01_signals", "Town10HD", "four_way_crossing"),
            *("fabriksgatan_traffic_lights", "figure8_trafficlights", "multi_intersections"),
        )
    ),
    *(
        pytest.param(f"signals/lanelet2/{name}.osm", marks=needs_lanelet2)
        for name in ("autoware_right_hand", "autoware_test_map", "mapping_example", "sind_tianjin")
    ),
    "signals/commonroad/USA_Lanker-1_4_T-1.xml",
    "signals/commonroad/DEU_Starnberg-1_1_T-1.xml",
    "sumo/cologne8/cologne8.net.xml",
]


def without_timings(road):
    lights = [lw.TrafficLight(light.id) for light in road.lights]
    return lw.Map(road.lanes, stop_lines=road.stop_lines, crosswalks=road.crosswalks, lights=lights)


def way_from(road, line, metres=30):
    """The centre lines past a stop line, for so many metres or up to the next light."""
    parts, pending = [], [(road.lane(line.lane), line.s, metres, line.toward)]
    while pending:
        lane, start, left, toward = pending.pop()
        stops = [x.s for x in road.stop_lines if x.light and x.lane == lane.id != line.lane]
        end = min(start + left, lane.length, *stops)
        parts.append(substring(shapely.LineString(lane.center), start, end))
        if not stops and (left := left - (lane.length - start)) > 0:
            pending += [
                (road.lane(id), 0, left, None) for id in lane.successors if toward in (None, id)
            ]
    return shapely.union_all([part for part in parts if part.length > 0.1])


def states_of(light, seconds):
    states = [state for state, lasts in light.cycle for _ in range(round(lasts / STEP))]
    return np.resize(states, round(seconds / STEP))


def heading_at(road, line):
    lane = shapely.LineString(road.lane(line.lane).center)
    before, after = (lane.interpolate(max(line.s + side, 0)) for side in (-1, 1))
    return math.atan2(after.y - before.y, after.x - before.x)


def check_plan(road):
    """Returns the number of pairs whose ways cross."""
    states = {light.id: states_of(light, 600) for light in road.lights}
    lines = [line for line in road.stop_lines if line.light]
    for light in road.lights:
        assert 40 <= sum(seconds for _, seconds in light.cycle) <= 120
        assert {"red"} < set(states[light.id]) and "off" not in states[light.id]
    for id in {line.light for line in lines}:
        runs = [(x, len([*run]) * STEP) for x, run in itertools.groupby(states[id])][1:-1]
        for (state, seconds), (following, _) in itertools.pairwise(runs):
            assert following == {"yellow": "red", "red": following}.get(state, "yellow")
            assert seconds >= (3 if state == "yellow" else 6)

    ways = [way_from(road, line) for line in lines]
    pairs = [
        (lines[a].light, lines[b].light)
        for a, b in shapely.STRtree(ways).query(ways, "dwithin", 1.0).T
        if math.cos(heading_at(road, lines[a]) - heading_at(road, lines[b])) < 0.8
    ]
    for crosswalk in road.crosswalks:
        stripes = shapely.LineString([crosswalk.start, crosswalk.end])
        crossing = [x.light for x, way in zip(lines, ways, strict=True) if way.crosses(stripes)]
        assert crosswalk.light or not crossing
        for light in crossing:
            pairs += [(light, crosswalk.light), (crosswalk.light, light)]
            walking = np.flatnonzero(states[crosswalk.light] == "green")[:100]
            across = np.arange(round(crosswalk.length / 1.5 / STEP))
            assert set(states[light][walking[:, None] + across].ravel()) == {"red"}
    for one, other in set(pairs):
        if one == other:
            assert "green" not in states[one]
        else:  # One second of red for both lies between their turns.
            moving = states[one] != "red"
            assert not ((moving | np.roll(moving, 4)) & (states[other] != "red"))[4:].any(), (
                one,
                other,
            )
    return len(pairs)


@pytest.mark.parametrize("name", REAL_MAPS)
def test_plans_for_real_maps_are_safe_and_of_usual_length(data, name):
    road = load_quietly(data / name)
    crossings = check_plan(road if name.endswith((".xodr", ".osm")) else without_timings(road))
    assert crossings or "fabriksgatan" in name or "right_hand" in name


def star(arms, speed_limit=14, **signals):
    """Roads that meet in one point, with a light on each way in."""
    lanes = []
    for arm in range(arms):
        turn = np.exp(2j * np.pi * arm / arms)
        for id, ends, onward in (("in", (-80, -16), [f"{arm}/on"]), ("on", (-16, 30), [])):
            points = turn * (np.array(ends) - 1.8j)
            center = np.column_stack([points.real, points.imag])
            options = {"speed_limit": speed_limit, "successors": onward}
            lanes.append(lw.Lane.from_center(f"{arm}/{id}", center, 3.5, **options))
    lines = [lw.StopLine(f"{arm}/in", 64, "light") for arm in range(arms)]
    return lw.Map(lanes, **{"stop_lines": lines} | signals)


@pytest.mark.parametrize("arms", [3, 4, 5, 7])
def test_a_junction_of_many_arms_keeps_a_usual_cycle(arms):
    crosswalks = [lw.Crosswalk((-13, -8), (-13, 8), 3)]
    assert check_plan(star(arms, crosswalks=crosswalks)) >= 2 * arms


def test_ways_that_never_meet_share_their_green():
    first, second, third, fourth = (light.cycle for light in star(4).lights)
    assert first == third != second == fourth


def test_yellow_lasts_longer_on_a_faster_road():
    slow, fast = (dict(star(4, limit).lights[0].cycle)["yellow"] for limit in (14, 25))
    assert (slow, fast) == (3, 5)


def test_a_given_cycle_stays_and_a_plan_beside_it_gives_way():
    given = lw.TrafficLight("given", [("green", 20), ("red", 20)], offset=5)
    lines = [lw.StopLine("0/in", 64, "light", light="given"), lw.StopLine("1/in", 64, "light")]
    own, planned = star(4, stop_lines=lines, lights=[given]).lights
    assert own == given
    assert {state for state, _ in planned.cycle} == {"green-yield", "yellow", "red"}


def test_a_light_that_governs_nothing_is_off():
    assert star(4, stop_lines=[], lights=[lw.TrafficLight("idle")]).lights[0].cycle[0][0] == "off"
