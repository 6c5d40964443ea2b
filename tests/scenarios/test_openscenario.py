"""OpenSCENARIO's elements, each against a closed form."""

import math
import pickle

import numpy as np
import pytest
from scenario_xml import (
    ROAD,
    condition,
    dynamics,
    event,
    lane,
    of_ego,
    scenario,
    speed,
    teleport,
    time_is,
    vehicle,
    xml,
)

import lanewise as lw

PARAMETERS = xml(
    "ParameterDeclarations",
    xml(
        "ParameterDeclaration",
        xml("ConstraintGroup/ValueConstraint", rule="lessThan", value=30),
        name="v",
        value=10,
    ),
    xml("ParameterDeclaration", name="w", value=1),
    xml("ParameterDeclaration", name="sum", value="${$v + $w}"),
)


@pytest.fixture
def save(write):
    write(ROAD, "road.xodr")
    return lambda text, name="test.xosc": write(text, name)


@pytest.fixture
def play(save):
    def play(*events, seconds=8, **options):
        """The other's states every 0.05 s."""
        world = lw.make_scenario(save(scenario(*events, **options))).world(0)
        states = [world.state(world.names["Other"])]
        for _ in range(round(seconds / 0.05)):
            world.step(0.05)
            states.append(world.state(1))
        return np.array(states)

    return play


def first_change(states):
    return states[np.argmax(states[:, 4] != states[0, 4]), 0]


def state_of(name, state, type="event", **timing):
    attributes = {"storyboardElementType": type, "storyboardElementRef": name, "state": state}
    return condition(
        xml("ByValueCondition/StoryboardElementStateCondition", **attributes), **timing
    )


def test_the_ego_follows_the_file_until_it_has_a_behavior(save):
    made = pickle.loads(
        pickle.dumps(lw.make_scenario(save(scenario(other=[teleport(lane(-1, 150))]))))
    )
    world, driven = made.world(0), made.world(0)
    assert world.names == {"Ego": 0, "Other": 1} and world.map.lanes[0].speed_limit == 20
    driven.set_behavior(0, lw.load_behavior("idm"))
    for each in (world, driven):
        while each.outcome is None:
            each.step(0.05)
    assert (world.outcome, world.time) == ("collision", pytest.approx(95 / 20, abs=0.051))
    assert (driven.outcome, driven.time) == ("success", 20)


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (lane(-3, 70, offset=0.5), (70, -8.5, 0)),
        (lane(2, 70), (70, 6, math.pi)),
        (lane(-1, 70, xml("Orientation", h=1)), (70, -2, 1)),
        (lane(1, 70, xml("Orientation", h=-1, type="relative")), (70, 2, math.pi - 1)),
        (xml("RoadPosition", roadId=1, s=70, t=-5), (70, -5, 0)),
        (xml("WorldPosition", x=3, y=-30, h=2), (3, -30, 2)),
        (xml("RelativeObjectPosition", entityRef="Ego", dx=9, dy=-3), (59, -5, 0)),
        (xml("RelativeWorldPosition", entityRef="Ego", dx=9, dy=-3), (59, -5, 0)),
        (xml("RelativeRoadPosition", entityRef="Ego", ds=-9, dt=-4), (41, -6, 0)),
        (xml("RelativeLanePosition", entityRef="Ego", ds=9, dLane=-2), (59, -9, 0)),
        (xml("RelativeLanePosition", entityRef="Ego", ds=9, dLane=1, offset=1), (59, 3, 0)),
    ],
)
def test_positions(play, position, expected):
    _, x, y, heading, _ = play(other=[teleport(position)], seconds=0)[0]
    assert (x, y, abs(heading)) == pytest.approx(expected, abs=1e-3)


def test_a_relative_position_in_a_story_counts_from_where_the_entity_is_then(play):
    beside = xml("RelativeLanePosition", entityRef="Ego", ds=30, dLane=1, offset=0.5)
    assert play(event(teleport(beside), time_is(2)), seconds=2)[-1, 1:3] == pytest.approx(
        (120, 2.5)
    )


@pytest.mark.parametrize(
    ("how", "seconds", "first_quarter"),
    [
        (("linear", "time", 4), 4, 0.25),
        (("linear", "rate", -2), 5, 0.25),
        (("linear", "distance", 60), 4, 0.25),
        (("cubic", "rate", 3), 5, 5 / 32),
        (("sinusoidal", "rate", math.pi), 5, (1 - math.sqrt(0.5)) / 2),
    ],
)
def test_changes_of_speed(play, how, seconds, first_quarter):
    t, x, *_, v = play(event(speed(20, *how))).T
    assert np.interp(seconds / 4, t, v) == pytest.approx(10 + 10 * first_quarter, abs=0.01)
    assert x[-1] == pytest.approx(150 + 15 * seconds + 20 * (8 - seconds), abs=0.02)


def test_a_change_of_speed_keeps_within_the_vehicles_performance(play):
    slow = vehicle("car", xml("Performance", maxSpeed=50, maxAcceleration=2, maxDeceleration=9))
    states = play(event(speed(20, "linear", "time", 1)), car=slow, seconds=3)
    assert states[-1, 4] == pytest.approx(16, abs=0.01)


@pytest.mark.parametrize(
    ("target", "y"),
    [
        (xml("AbsoluteTargetLane", value=2), 6),
        (xml("RelativeTargetLane", entityRef="Ego", value=1), 2),
        (xml("RelativeTargetLane", entityRef="Other", value=1), -2),
    ],
)
def test_lane_changes(play, target, y):
    how = dynamics("LaneChangeActionDynamics", "linear", "distance", 40)
    change = xml(
        "PrivateAction/LateralAction/LaneChangeAction", how, xml("LaneChangeTarget", target)
    )
    states = play(event(change), seconds=5)
    assert states[[40, 100], 2] == pytest.approx([(y - 6) / 2, y], abs=0.01)
    assert states[-1, 3] == pytest.approx(0, abs=1e-5) and (np.diff(states[:, 1]) > 0.4).all()


def spacing(tag, value, rule="lessThan", freespace="true", way="longitudinal", inner=""):
    how = {"value": value, "rule": rule, "freespace": freespace, "relativeDistanceType": way}
    return of_ego(xml(tag, inner, entityRef="Other", **how))


@pytest.mark.parametrize(
    ("trigger", "time"),
    [
        (time_is(2, delay=1.5), 3.5),
        (time_is(2, "lessThan", edge="falling"), 2),
        (spacing("RelativeDistanceCondition", 50), 4.5),
        (spacing("RelativeDistanceCondition", 50, freespace="false"), 5),
        (
            spacing("RelativeDistanceCondition", 8.5, freespace="false", way="euclidianDistance"),
            9.25,
        ),
        (spacing("TimeHeadwayCondition", 2), 5.5),
        (spacing("TimeToCollisionCondition", 3), 6.5),
        (of_ego(xml("TraveledDistanceCondition", value=70)), 3.5),
        (of_ego(xml("ReachPositionCondition", xml("Position", lane(-1, 100)), tolerance=2)), 2.4),
        (state_of("g", "runningState", "maneuverGroup", delay=1), 1),
    ],
)
def test_conditions(play, trigger, time):
    assert first_change(play(event(speed(0), trigger), seconds=10)) == pytest.approx(
        time, abs=0.051
    )


def test_a_condition_that_holds_from_the_start_has_no_rising_edge(play):
    assert play(event(speed(0), time_is(0, edge="rising")))[-1, 4] == 10


@pytest.mark.parametrize(("priority", "y"), [("parallel", -5), ("override", -5.5), ("skip", -5)])
def test_priorities(play, priority, y):
    how = xml("LaneOffsetActionDynamics", dynamicsShape="sinusoidal", maxLateralAcc=math.pi**2 / 32)
    target = xml("LaneOffsetTarget/AbsoluteTargetLaneOffset", value=1)
    swerve = xml("PrivateAction/LateralAction/LaneOffsetAction", how, target, continuous="false")
    states = play(event(swerve), event(speed(5), time_is(2), name="later", priority=priority))
    assert states[-1, 2] == pytest.approx(y, abs=0.01)
    assert first_change(states) == pytest.approx(4 if priority == "skip" else 2, abs=0.051)


def test_an_event_runs_as_often_as_it_may(play):
    ahead = teleport(xml("RelativeObjectPosition", entityRef="Ego", dx=100, dy=0))
    again = event(ahead, spacing("RelativeDistanceCondition", 85), count=3)
    assert (np.diff(play(again)[:, 1]) > 5).sum() == 3


def test_variables_are_set_and_tested(play):
    declared = xml("VariableDeclarations/VariableDeclaration", name="go", value="no")
    setting = xml("GlobalAction/VariableAction", xml("SetAction", value="yes"), variableRef="go")
    test = xml("ByValueCondition/VariableCondition", variableRef="go", rule="equalTo", value="yes")
    events = event(setting, time_is(3)), event(speed(0), condition(test), name="stop")
    assert first_change(play(*events, declarations=declared)) == 3


@pytest.mark.parametrize(
    ("first", "distance", "last"), [(5, 25, None), (5, 25, 4), (25, 120, 28), (3, 3, 3)]
)
def test_synchronising_arrives_with_the_master(play, first, distance, last):
    final = xml("FinalSpeed/AbsoluteSpeed", value=last) if last else ""
    places = (
        xml("TargetPositionMaster", lane(-1, 130)),
        xml("TargetPosition", lane(-2, 150 + distance)),
    )
    action = xml("PrivateAction/SynchronizeAction", *places, final, masterEntityRef="Ego")
    initial = [teleport(lane(-2, 150)), speed(first)]
    _, x, *_, v = play(event(action), other=initial, seconds=4)[-1]
    assert x == pytest.approx(150 + distance, abs=0.1)
    assert not final or v == pytest.approx(last, abs=0.1)


def follow(shape, timing=""):
    trajectory = xml("TrajectoryRef/Trajectory", xml("Shape", shape), name="t", closed="false")
    reference = xml("TimeReference", timing or xml("None"))
    return xml("PrivateAction/RoutingAction/FollowTrajectoryAction", trajectory, reference)


def test_a_clothoid_agrees_with_the_fresnel_integrals(play):
    from scipy.special import fresnel

    start = xml("Position/RelativeObjectPosition", entityRef="Other", dx=0, dy=0)
    shape = xml("Clothoid", start, curvature=0, curvaturePrime=math.pi / 50**2, length=50)
    _, x, y, heading, _ = play(event(follow(shape), time_is(1)), seconds=5)[-1]
    across, along = fresnel(0.8)
    assert (x, y, heading) == pytest.approx(
        (160 + 50 * along, -6 + 50 * across, 0.32 * math.pi), abs=0.01
    )


def test_a_nurbs_with_the_weights_of_a_circle_is_one(play):
    corners = [(150, -6, 1), (180, -6, math.sqrt(0.5)), (180, 24, 1)]
    points = [
        xml("ControlPoint", xml("Position/WorldPosition", x=x, y=y), weight=w)
        for x, y, w in corners
    ]
    knots = [xml("Knot", value=each) for each in (0, 0, 0, 1, 1, 1)]
    states = play(event(follow(xml("Nurbs", *points, *knots, order=3))), seconds=4)
    assert np.hypot(*(states[:, 1:3] - [150, 24]).T) == pytest.approx(30, abs=0.01)
    assert states[-1, 3] == pytest.approx(40 / 30, abs=0.02)


def test_a_polyline_keeps_to_its_times(play):
    vertices = [
        xml("Vertex", xml("Position", lane(-2, s)), time=t)
        for t, s in ((0, 200), (1, 210), (2, 240))
    ]
    timing = xml("Timing", domainAbsoluteRelative="relative", scale=2, offset=1)
    states = play(event(follow(xml("Polyline", *vertices), timing), time_is(1)), seconds=5)
    assert states[[30, 60, 100]][:, [1, 4]].ravel() == pytest.approx(
        [200, 0, 205, 5, 225, 15], abs=0.01
    )


def test_an_entity_comes_and_goes(save):
    def change(inner):
        return xml("GlobalAction/EntityAction", inner, entityRef="Other")

    comes = event(change(xml("AddEntityAction/Position", lane(2, 500))), time_is(1))
    goes = event(change(xml("DeleteEntityAction")), time_is(3), name="goes")
    world, counts = lw.make_scenario(save(scenario(comes, goes, other=[]))).world(0), []
    for _ in range(4):
        world.step(0.9)
        counts.append(len(world.vehicle_ids))
    assert counts == [1, 2, 2, 1]


def test_a_catalogs_entry_takes_parameters(save, tmp_path):
    (tmp_path / "catalogs").mkdir()
    declared = xml("ParameterDeclarations/ParameterDeclaration", name="L", value=5)
    entry = vehicle("long", declared).replace('length="5"', 'length="$L"')
    save(xml("OpenSCENARIO/Catalog", entry, name="cars"), "catalogs/any.xosc")
    given = xml("ParameterAssignments/ParameterAssignment", parameterRef="L", value="${$sum / 2}")
    reference = xml("CatalogReference", given, catalogName="cars", entryName="long")
    path = save(scenario(car=reference, declarations=PARAMETERS))
    assert lw.make_scenario(path, parameters={"v": 15}).world(0).footprint(1).area == pytest.approx(
        16
    )
    with pytest.raises(ValueError, match=r"test\.xosc: parameter v must be lessThan 30, not 31"):
        lw.make_scenario(path, parameters={"v": 31})


@pytest.fixture
def vary(save):
    save(scenario(other=[teleport(lane(-2, 150)), speed("$sum")], declarations=PARAMETERS))

    def vary(distribution, **fields):
        inner = xml("ScenarioFile", filepath="test.xosc"), distribution
        made = lw.make_scenario(
            save(xml("OpenSCENARIO/ParameterValueDistribution", *inner), "v.xosc"), **fields
        )
        return [round(made.world(seed).state(1)[4], 4) for seed in range(len(made.labels))]

    return vary


def spread(name, low, high, step):
    inner = xml("DistributionRange", xml("Range", lowerLimit=low, upperLimit=high), stepWidth=step)
    return xml("DeterministicSingleParameterDistribution", inner, parameterName=name)


def test_a_variation_leaves_out_the_cases_that_its_scenario_rules_out(vary):
    grid = xml("Deterministic", spread("v", 10, 30, 10), spread("w", 0, 0.5, 0.5))
    assert vary(grid) == [10, 10.5, 20, 20.5]
    assert vary(grid, parameters={"w": 3}) == [13, 23]


def test_a_variation_of_a_hundred_million_cases_is_sampled(vary):
    grid = xml("Deterministic", spread("v", 0, 9.999, 0.001), spread("w", 0, 9.999, 0.001))
    with pytest.warns(UserWarning, match="40 of its 100,000,000 cases"):
        assert np.mean(vary(grid, cases=40)) == pytest.approx(10, abs=2)


def test_a_stochastic_variation_draws_within_its_range(vary):
    normal = xml(
        "NormalDistribution",
        xml("Range", lowerLimit=10, upperLimit=25),
        expectedValue=10,
        variance=9,
    )
    one = xml("StochasticDistribution", normal, parameterName="v")
    speeds = np.array(vary(xml("Stochastic", one, numberOfTestRuns=60, randomSeed=4))) - 1
    assert len(speeds) == 60 and speeds.min() >= 10
    assert speeds.mean() == pytest.approx(10 + 3 * math.sqrt(2 / math.pi), abs=0.7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            scenario(event(xml("GlobalAction/TrafficAction/TrafficSwarmAction"))),
            "e-action: <TrafficSwarmAction> cannot be played",
        ),
        (
            scenario(event(speed(1), condition(xml("ByValueCondition/TimeOfDayCondition")))),
            "<TimeOfDayCondition> cannot be",
        ),
        (
            scenario(other=[teleport(xml("GeoPosition"))]),
            "<Init> of Other: <GeoPosition> cannot be",
        ),
        (scenario(other=[teleport(lane(-7, 10))]), "road 1 has no lane -7"),
        (scenario(other=[teleport(lane(-1, 1200))]), "s must be from 0 to 1000 m"),
        (
            scenario(event(speed("$vv")), declarations=PARAMETERS),
            "unknown parameter 'vv'; did you mean 'v'",
        ),
        (scenario(event(speed("fast"))), "<AbsoluteTargetSpeed> value must be a number"),
        (scenario(stop=state_of("none", "completeState")), "unknown event 'none'"),
        (
            scenario(car=xml("CatalogReference", catalogName="a", entryName="b")),
            "unknown catalog 'a'",
        ),
        (scenario().replace("road.xodr", "lost.xodr"), "lost.xodr: No such file"),
        (scenario().replace('revMajor="1"', 'revMajor="2"'), "revMajor must be 1"),
    ],
    ids=range(11),
)
def test_what_cannot_be_played_is_named(save, text, message):
    with pytest.raises(ValueError, match=f"test.xosc: .*{message}"):
        lw.make_scenario(save(text))


def test_what_does_not_affect_motion_is_passed_over(play):
    lights = xml("PrivateAction/AppearanceAction/LightStateAction")
    events = event(lights), event(speed(0), state_of("e", "completeState", delay=1), name="stop")
    assert first_change(play(*events)) == 1
