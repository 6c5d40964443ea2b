"""The observer `scene` on hand-worked scenes.

A car's front is 4 m ahead of its state, and its tail 1 m behind.
"""

import numpy as np
import pytest
import shapely
from observers.scene_maps import (
    ACCELERATION,
    ANGLE,
    CURVATURE,
    DISTANCE,
    LATERAL_SPEED,
    LONG_DISTANCE,
    LONG_TIME,
    NORTH,
    OFFSET,
    SIZE,
    SOUTH,
    SPEED,
    SPEED_DIFFERENCE,
    TIME,
    WEST,
    Scene,
    bound_for,
    crossroads,
    street,
    unscaled,
)
from scenes import arc, features, lane, on_ring, ring_road, seen, straight_road

import lanewise as lw
from lanewise.recordings.recording import PlanningProblem, Target
from lanewise.scenarios.targets import TargetGoal


def near(value, tolerance=0.01):
    return pytest.approx(value, abs=tolerance)


def test_the_vehicle_in_its_lane():
    scene = Scene(straight_road(2), (100, 0.3, 0.1, 20))
    assert scene.real("motion.speed", SPEED) == near(20)
    assert scene.real("motion.offset", OFFSET) == near(0.3)
    assert scene.real("motion.heading", ANGLE) == near(np.sin(0.1), 1e-4)
    assert scene.real("motion.lateral_speed", LATERAL_SPEED) == near(20 * np.sin(0.1))
    assert scene.real("route.limit_margin", SPEED_DIFFERENCE) == near(10)
    assert [scene.real(name, SIZE) for name in ("body.length", "road.lane_width")] == near([5, 3.5])
    assert (scene["left.lane"], scene["right.lane"], scene["left.open_for"]) == (1, 0, 1)


def test_the_room_to_the_edges_and_the_lines_of_a_street():
    scene = Scene(street(), (245, 0.5, 0, 10))
    assert scene.real("right.edge", (1, 3)) == near(1.25, 0.06)
    assert scene["left.edge"] == 1
    assert Scene(street(), (245, 3, 0, 10)).real("left.edge", (1, 3)) == near(1.25, 0.06)
    assert (scene["road.driving_side"], scene["left.lane"]) == (-1, 0)
    assert (scene["left.oncoming_lane"], scene["right.oncoming_lane"]) == (1, 0)
    assert (scene["left.solid"], scene.real("left.open_for", DISTANCE)) == (0, near(50))
    solid = Scene(street(), (310, 0, 0, 10))
    assert (solid["left.solid"], solid["left.open_for"]) == (1, 0)


def test_bends_and_limits_are_those_of_the_branch_that_leads_to_the_goal():
    road = lw.Map(
        [
            lane("trunk", [(-100, 0), (0, 0)], speed_limit=20, successors=["on", "off"]),
            lane("on", [(0, 0), (300, 0)], speed_limit=25),
            lane("off", arc(40, NORTH, -1, (0, -40)), speed_limit=12),
        ]
    )
    ego = (-35, 0, 0, 15)
    off = Scene(road, ego, goal=lw.Goal(road, {"off": (90, 100)}))
    curvatures = [off.real(f"route.curvature_{end}m", CURVATURE) for end in (20, 60, 100)]
    assert curvatures == near([0, -1 / 40, -1 / 40], 2e-4)
    # The bend allows 10 m/s, at 2.5 m/s² sideways. Braking at 1.5 m/s² ends 2.4 m before it.
    assert off.real("route.bend_margin", (5, 10)) == near(np.sqrt(100 + 3 * 32.6) - 15, 0.1)
    assert off.real("route.bend_margin_2s", (5, 10)) == near(np.sqrt(100 + 3 * 2.6) - 15, 0.1)
    assert off.real("route.limit_drop", SPEED_DIFFERENCE) == near(-8)
    assert off.real("route.limit_drop_distance", DISTANCE) == near(35)
    assert off.real("arrival.distance", LONG_DISTANCE) == near(125, 0.05)
    on = Scene(road, ego, goal=lw.Goal(road, {"on": (90, 100)}))
    assert (on["route.curvature_60m"], on["route.bend_margin"], on["route.limit_drop"]) == (0, 1, 0)


def test_the_lane_to_be_in_and_by_when():
    road = straight_road(3)
    scene = Scene(road, (100, 3.5, 0, 20), goal=lw.Goal(road, {"0": (300, 350)}))
    assert scene["route.lane_changes"] == near(-1 / 3)
    assert scene.real("route.last_chance", LONG_DISTANCE) == near(250, 7)
    assert scene.real("left.last_chance", LONG_DISTANCE) == near(250, 7)
    assert (scene["right.last_chance"], scene["right.detour"]) == (1, near(0))


def test_the_goals_time_speed_and_heading():
    road = straight_road()
    area = shapely.box(400, -2, 420, 2)
    target = Target(area=area, time=(4, 12.5), speed=(3, 9), heading=(0.2, 0.5))
    goal = TargetGoal(road, PlanningProblem(1, np.zeros(5), (target,)), 0.1)
    scene = Scene(road, (100, 0, 0, 20), goal=goal)
    distance = scene.real("arrival.distance", LONG_DISTANCE)
    assert distance == near(300, 3)
    assert scene.real("arrival.opens_in", LONG_TIME) == near(4)
    time_left = scene.real("arrival.time_left", LONG_TIME)
    assert time_left == near(12.5)
    assert scene["arrival.hurry"] == near(2 * distance / time_left / 30 - 1)
    assert scene.real("arrival.lowest_speed", SPEED) == near(3)
    assert scene.real("arrival.highest_speed", SPEED) == near(9)
    assert scene.real("arrival.turn", ANGLE) == near(0.2)
    free = Scene(road, (100, 0, 0, 20))
    assert [free[name] for name in free if name.startswith("arrival")] == [1, 1, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("red", {"red"}),
        ("yellow", {"yellow"}),
        ("green", {"green"}),
        ("green-yield", {"green", "give_way"}),
        ("off", set()),
        ("yield", {"give_way"}),
        ("stop", {"stop_sign", "give_way"}),
    ],
)
def test_the_next_stop_line(line, flags):
    scene = Scene(crossroads(w=line), (-41, -2, 0, 10))
    assert scene.real("line.distance", DISTANCE) == near(25)
    assert scene.real("line.braking_needed", ACCELERATION) == near(2)
    names = ("red", "yellow", "green", "give_way", "stop_sign", "has_stopped")
    assert {name for name in names if scene[f"line.{name}"]} == flags


def test_a_red_light_shows_behind_a_green_one_and_a_hosts_state_counts():
    lines = [lw.StopLine("east", s, "light", light=id) for s, id in [(100, "a"), (120, "b")]]
    road = street(stop_lines=lines, lights=[lw.TrafficLight(id, [("green", 9)]) for id in "ab"])
    assert Scene(road, (80, 0, 0, 10))["line.later_stop"] == 1
    scene = Scene(road, (80, 0, 0, 10), lights={"b": "red"})
    assert (scene["line.green"], scene.real("line.later_stop", DISTANCE)) == (1, near(36))


def test_leaders_and_followers_in_three_lanes():
    others = [(130, 3.5, 0, 15), (170, 3.7, 0, 18, "bus"), (80, 3.5, 0, 25)]
    scene = Scene(straight_road(3), (100, 3.5, 0, 20), *others, (90, 7, 0, 22), (102, 0.2, 0, 19))
    gaps = {"leader": 25, "in_way": 25, "second_leader": 63, "follower": 15}
    gaps |= {"left.follower": 5, "right.leader": -3, "left.leader": 200, "right.follower": 200}
    assert {who: scene.real(f"{who}.gap", DISTANCE) for who in gaps} == near(gaps)
    assert scene.real("leader.relative_speed", SPEED_DIFFERENCE) == near(-5)
    assert scene.real("leader.braking_needed", ACCELERATION) == near(25 / 50)
    assert scene.real("follower.braking_needed", ACCELERATION) == near(25 / 30)
    assert scene.real("in_way.headway", TIME) == near(1.25)
    assert scene.real("second_leader.offset", OFFSET) == near(0.2)
    assert scene.real("right.leader.offset", OFFSET) == near(0.2)


@pytest.mark.parametrize(("radius", "angle"), [(15, 1.0), (15, 3.0), (60, 1.2), (60, 3.0)])
def test_the_gap_runs_along_a_bend(radius, angle):
    inside = on_ring(radius - 3.5, angle / 2, 5)
    scene = Scene(ring_road(radius), on_ring(radius, 0, 5), on_ring(radius, angle, 5), inside)
    assert scene.real("leader.gap", DISTANCE) == near(radius * angle - 5, 0.2)


def test_the_gaps_in_the_next_lane_and_the_end_of_its_row():
    others = [(x, 3.5, 0, 10) for x in (140, 110, 90, 75, 62, 20)]
    scene = Scene(straight_road(2), (100, 0, 0, 10), *others)
    assert [scene.real(f"left.gap_{each}", DISTANCE) for each in ("ahead", "behind")] == near(
        [25, 10]
    )
    assert scene.real("left.row_behind", LONG_DISTANCE) == near(38)
    alone = Scene(straight_road(2), (100, 0, 0, 10))
    names = ("gap_ahead", "gap_behind", "row_behind")
    assert [alone[f"{side}.{name}"] for side in ("left", "right") for name in names] == [
        1,
        1,
        0,
        0,
        0,
        0,
    ]


def test_a_cut_in_is_seen_a_second_early():
    straight, cutting = ((130, 3, heading, 20) for heading in (0, -0.05))
    assert Scene(straight_road(2), (100, 0, 0, 20), straight)["leader.gap"] == 1
    scene = Scene(straight_road(2), (100, 0, 0, 20), cutting)
    assert scene.real("leader.lateral_speed", LATERAL_SPEED) == near(-1)


def test_passing_a_row_of_parked_cars():
    row = [(x, -1.5, 0, 0) for x in (120, 127, 134, 170)]
    others = [*row, (110, -2.4, 0, 0), (220, 3.5, WEST, 12), (150, 4.5, WEST, 0)]
    behind = Scene(street(), (100, 0, 0, 5), *others)
    assert behind.real("in_way.gap", DISTANCE) == behind.real("leader.gap", DISTANCE) == near(15)
    assert behind.real("leader.offset", OFFSET) == near(-1.5)
    assert behind.real("leader.row_end", DISTANCE) == near(34)
    assert behind.real("oncoming.gap", DISTANCE) == near(112)
    assert behind.real("oncoming.speed", SPEED) == near(12)
    assert behind.real("oncoming_standing.gap", DISTANCE) == near(42)
    edging = Scene(street(), (100, 0, 0, 5), (120, 2.5, WEST, 0))
    assert edging["in_way.gap"] == 1
    out = Scene(street(), (100, 1, 0, 5), (120, 2.5, WEST, 0))
    assert (out.real("in_way.gap", DISTANCE), out["leader.gap"]) == (near(12), 1)


def test_a_cyclist_leads_in_the_lane_but_not_beside_it():
    scene = Scene(street(4.5), (100, 0, 0, 10), (120, -1.8, 0, 5, "bicycle"))
    assert (scene["leader.kind"], scene.real("leader.width", SIZE)) == (0.5, near(0.6))
    assert Scene(street(3.2), (100, 0, 0, 10), (120, -2.1, 0, 5, "bicycle"))["leader.gap"] == 1


def test_a_car_that_stands_across_the_route_leads_but_not_one_that_will_be_gone():
    road = crossroads()
    standing, crossing = (
        Scene(road, (-60, -2, 0, 10), (2, -3.5, NORTH, speed), goal=bound_for(road, "e"))
        for speed in (0, 10)
    )
    assert standing.real("leader.gap", DISTANCE) == near(57)
    assert crossing["leader.gap"] == 1


def test_traffic_on_a_bridge_is_not_seen():
    bridge = lane("bridge", [(20, -90), (20, 90)], elevation=6.0)
    road = lw.Map([lane("under", [(-90, 0), (90, 0)]), bridge])
    assert Scene(road, (0, 0, 0, 10), (20, -1, NORTH, 0)) == Scene(road, (0, 0, 0, 10))


def test_a_crossing_vehicle():
    road = lw.Map([lane("east", [(-90, 0), (90, 0)]), lane("north", [(0, -90), (0, 90)])])
    scene = Scene(road, (-30, 0, 0, 10), (0, -21, NORTH, 8))
    # They touch from 5 m before the crossing to 2 m after it. The map adds up to a metre.
    stretch = [scene.real(f"conflict_0.{name}", DISTANCE) for name in ("own_entry", "own_exit")]
    assert stretch == near([25, 32], 1)
    assert stretch == [scene.real(f"junction.{name}", DISTANCE) for name in ("entry", "exit")]
    assert scene.real("conflict_0.entry", DISTANCE) == near(16, 1)
    assert scene.real("conflict_0.enters_in", TIME) == near(2, 1 / 8)
    assert scene.real("conflict_0.leaves_in", TIME) == near(23 / 8, 1 / 8)
    assert scene.real("conflict_0.lead", DISTANCE) == near(9, 0.1)
    assert (scene["conflict_0.priority"], scene["conflict_0.joins"]) == (-1, 0)
    assert scene["conflict_1.entry"] == 1
    assert Scene(road, (-30, 0, 0, 10), (0, 4, NORTH, 8))["conflict_0.entry"] == 1


FROM = {"s": (2, -40, NORTH, 8), "e": (40, 2, WEST, 8), "n": (-2, 40, SOUTH, 8)}


@pytest.mark.parametrize(
    ("lines", "toward", "other", "priority"),
    [
        ({}, "e", "s", -1),
        ({}, "e", "e", 0.5),  # it may turn left
        ({}, "n", "e", -1),
        ({"s": "yield"}, "e", "s", 0.5),
        ({"w": "yield"}, "e", "n", -1),
        ({"w": "stop", "s": "yield"}, "e", "s", -1),
        ({"w": "stop", "s": "stop"}, "e", "s", 0),
        ({"w": "green", "s": "red"}, "e", "s", 1),
        ({"w": "red", "n": "green"}, "e", "n", -1),
        ({"w": "green-yield", "e": "green"}, "n", "e", -1),
        ({"w": "green-yield", "s": "red"}, "n", "s", 1),
        ({"w": "green", "e": "green-yield"}, "n", "e", 0.5),
    ],
)
def test_who_has_priority(lines, toward, other, priority):
    road = crossroads(**lines)
    scene = Scene(road, (-40, -2, 0, 8), FROM[other], goal=bound_for(road, toward))
    assert scene["conflict_0.entry"] < 1
    assert (scene["conflict_0.priority"], scene["conflict_1.entry"]) == (priority, 1)


def test_a_yield_sign_still_counts_once_it_is_passed():
    road = crossroads(w="yield", e="yield")
    scene = Scene(road, (-9, -2, 0, 2), FROM["n"], goal=bound_for(road, "e"))
    assert (scene["line.distance"], scene["conflict_0.priority"]) == (1, -1)


def test_one_who_cannot_stop_at_red_is_not_taken_for_held():
    road = crossroads(w="green", s="red")
    scene = Scene(road, (-20, -2, 0, 8), (2, -20, NORTH, 14), goal=bound_for(road, "e"))
    assert scene["conflict_0.priority"] == 0.5


def test_a_branch_is_ruled_out_only_once_a_vehicle_has_visibly_left_it():
    road = crossroads()
    just_in, well_in = (
        Scene(road, (-30, -2, 0, 8), (x, 2, WEST, 8), goal=bound_for(road, "e")) for x in (9, 4)
    )
    assert just_in["conflict_0.entry"] < 1
    assert well_in["conflict_0.entry"] == 1


def test_room_beyond_the_junction():
    road = crossroads()
    ego, goal = (-20, -2, 0, 3), bound_for(road, "e")
    exit = Scene(road, ego, goal=goal).real("junction.exit", DISTANCE)
    one = Scene(road, ego, (30, -2, 0, 0), goal=goal)
    assert one.real("junction.room_beyond", (10, 30)) == near(45 - exit)
    two = Scene(road, ego, (30, -2, 0, 0), (0, -2, 0, 9), goal=goal)
    assert two.real("junction.room_beyond", (10, 30)) == near(45 - 7 - exit)


def test_people_at_a_crosswalk_and_on_the_pavement():
    road = street(
        crosswalks=[lw.Crosswalk((150, -1.75), (150, 5.25), light="walk")],
        lights=[lw.TrafficLight("walk", [("green", 9)])],
    )
    people = [(150, -3, NORTH, 0), (170, 4, SOUTH, 1.5), (130, -3, 0, 1.5), (135, 3, NORTH, 1.5)]
    users = [(120, 0, 0, 10), *((*each, "pedestrian") for each in people)]
    scene = Scene(road, *users)
    assert scene.real("crosswalk.distance", DISTANCE) == near(24, 1.1)
    for k, (gap, offset, speed, priority) in enumerate([(25.75, -3, 0, 1), (45.75, 4, -1.5, 0)]):
        assert scene.real(f"person_{k}.gap", (15, 100)) == near(gap)
        assert scene.real(f"person_{k}.offset", OFFSET) == near(offset)
        assert scene.real(f"person_{k}.lateral_speed", LATERAL_SPEED) == near(speed)
        assert scene[f"person_{k}.has_priority"] == priority
    at_red = Scene(road, *users[:2], lights={"walk": "red"})
    assert (at_red["person_0.gap"], at_red["person_0.has_priority"]) == (scene["person_0.gap"], 0)


def test_a_person_who_walks_alongside_is_met_after_the_turn():
    road, person = crossroads(), (-7, -14, 0, 1.4, "pedestrian")
    turning, straight = (
        Scene(road, (-30, -2, 0, 5), person, goal=bound_for(road, arm)) for arm in "se"
    )
    assert turning.real("person_0.gap", (15, 100)) == near(20 + 4 * np.pi + 4 - 4.25, 0.1)
    assert turning.real("person_0.offset", OFFSET) == near(-5, 0.1)
    assert straight["person_0.gap"] == 1


def test_the_nearest_bodies_with_kind_and_size():
    users = [(90, 3.5, 0, 12, "bus"), (108, -3, NORTH, 1, "pedestrian"), (140, 0, 0, 10)]
    scene = Scene(straight_road(2), (100, 0, 0, 10), *users)
    assert scene.real("nearby_0.x", (10, 30)) == near(93 - 101.5)
    assert scene.real("nearby_0.y", (4, 30)) == near(3.5)
    assert scene.real("nearby_0.length", SIZE) == near(12)
    assert scene.real("nearby_1.velocity_x", SPEED_DIFFERENCE) == near(-10)
    assert (scene["nearby_1.heading_sin"], scene["nearby_1.kind"]) == (near(1), 1)
    assert scene["nearby_2.length"] == 0


def test_acceleration_waiting_and_a_full_stop_come_from_the_memory():
    road, memory = crossroads(w="stop"), {}

    def at(time, x, speed):
        view = lw.ObservedWorld.from_states(road, [(time, x, -2, 0, speed)], memory=memory)
        return features(view, "scene")

    assert at(0, -20, 3)["motion.acceleration"] == 0
    braking = at(1, -18, 1.5)
    assert unscaled(braking["motion.acceleration"], ACCELERATION) == near(-1.5)
    assert [each["line.has_stopped"] for each in (braking, at(2, -17, 0), at(4, -17, 0))] == [
        0,
        1,
        1,
    ]
    leaving = at(5, -16.6, 0.8)
    assert (leaving["line.has_stopped"], unscaled(leaving["motion.waited"], LONG_TIME)) == (
        1,
        near(3),
    )
    assert features(seen(road, (-16.6, -2, 0, 0.8)), "scene")["line.has_stopped"] == 0
