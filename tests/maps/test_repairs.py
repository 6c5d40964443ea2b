"""Rough lanes become ones that a car can follow, and the file's links decide what meets."""

import warnings

import numpy as np
import pytest
import shapely
from map_files import load_quietly, load_with_warning

import lanewise as lw
from lanewise.maps import raw_lanes
from lanewise.scenarios.trips import routes_out_of

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")


def edge(id, *shapes, nodes=None, attributes=""):
    """Without `nodes` it lies in a junction."""
    where = 'from="{}" to="{}"'.format(*nodes) if nodes else 'function="internal"'
    lanes = "".join(
        f'<lane id="{id}_{k}" index="{k}" speed="14" {attributes} '
        f'shape="{" ".join(f"{x},{y}" for x, y in shape)}"/>'
        for k, shape in enumerate(shapes)
    )
    return f'<edge id="{id}" {where}>{lanes}</edge>'


def chain(*ids):
    """Links lane 0 of the first edge to that of the last, through those between."""
    return "".join(
        f'<connection from="{id}" to="{ids[-1]}" fromLane="0" toLane="0" '
        + (f'via="{ids[k + 1]}_0"/>' if k + 2 < len(ids) else "/>")
        for k, id in enumerate(ids[:-1])
    )


@pytest.fixture
def network(write):
    return lambda *parts: write(f"<net>{''.join(parts)}</net>", "input.net.xml")


def drive(path, goal_lane, goal=(60, 80), behavior="idm", **fields):
    """The world at its outcome. Shapely checks on the way that the car keeps to the road."""
    sections = [{"lane": goal_lane, "start": goal[0], "end": goal[1]}]
    fields = {"vehicles": 1, "ego": {"lane": "a_0", "s": 10, "speed": 10}} | fields
    scenario = lw.make_scenario(path, goal={"sections": sections}, **fields)
    world, road = scenario.world(0), scenario.map.drivable_area.buffer(0.01)
    world.set_behavior(0, lw.load_behavior(behavior))
    while world.outcome is None:
        assert road.covers(world.footprint(0))
        world.step(0.2)
    return world


@pytest.mark.parametrize("degrees", [15, 25, -45, 90, -120])
def test_a_kink_in_a_lane_is_driven(network, degrees):
    end = 100 + 100 * np.exp(1j * np.radians(degrees))
    path = network(edge("a", [(0, 0), (100, 0), (end.real, end.imag)], nodes="pq"))
    assert drive(path, "a_0", (160, 180)).outcome == "success"
    line = shapely.LineString([(0, 0), (100, 0), (end.real, end.imag)])
    assert line.hausdorff_distance(shapely.LineString(lw.load_map(path).lanes[0].center)) < 2


@pytest.mark.parametrize(("length", "aside"), [(3, 3.2), (0.3, -1.6), (8, 6.4), (-0.5, 0.2)])
def test_a_sideways_jump_in_a_junction_is_driven(network, length, aside):
    start = 100 + length, aside
    path = network(
        edge("a", [(0, 0), (100, 0)], nodes="pq"),
        edge(":q", [(100, 0), start]),
        edge("b", [start, (200, aside)], nodes="qr"),
        chain("a", ":q", "b"),
    )
    assert drive(path, "b_0").outcome == "success"


@pytest.mark.parametrize("start", [(100.6, 0.3), (104, 0), (102, 3), (97, 1)], ids=str)
def test_a_gap_at_a_joint_is_closed(network, start):
    path = network(
        edge("a", [(0, 0), (95, 0)], nodes="pq"),
        edge(":q", [(95, 0), (100, 0)]),
        edge("b", [start, (200, start[1])], nodes="qr"),
        chain("a", ":q", "b"),
    )
    assert drive(path, "b_0").outcome == "success"
    assert lw.load_map(path).lane("b_0").center[-1] == pytest.approx([200, start[1]])


def test_a_turnaround_is_kept_only_if_a_car_can_make_it(network):
    def turning(width):
        turn = 100 + 0.5j * width * (1 - np.exp(1j * np.linspace(0, np.pi, 9)))
        return network(
            edge("a", [(0, 0), (100, 0)], nodes="pq"),
            edge(":q", zip(turn.real, turn.imag, strict=True)),
            edge("b", [(100, width), (0, width)], nodes="qp"),
            chain("a", ":q", "b"),
        )

    assert load_with_warning(turning(3.2), "turnarounds too tight").lane("a_0").successors == ()
    assert drive(turning(11), "b_0").outcome == "success"


@pytest.mark.parametrize(("nodes", "collides"), [("rs", False), ("rq", True)])
def test_roads_meet_only_near_a_node_that_they_share(network, nodes, collides):
    path = network(
        edge("a", [(0, 0), (130, 0)], nodes="pq"), edge("b", [(100, -100), (100, 40)], nodes=nodes)
    )
    other = {"lane": "b_0", "s": 98.5, "behavior": "parked"}
    fields = {"vehicles": 2, "placed": [other], "behavior": "constant"}
    world = drive(path, "a_0", (110, 120), **fields)
    assert world.outcome == ("collision" if collides else "success")
    assert lw.load_map(path).lane("a_0").separated_from == (() if collides else ("b_0",))


def test_a_misplaced_neighbour_costs_only_its_link(network):
    path = network(edge("a", [(0, 0), (100, 0)], [(100, 3.2), (0, 3.2)], nodes="pq"))
    road = load_with_warning(path, "runs the other way")
    assert [(lane.left, lane.right) for lane in road.lanes] == [(None, None)] * 2


def test_an_odd_lane_costs_only_itself(network):
    good = edge("a", [(0, 0), (100, 0)], nodes="pq")
    path = network(good, edge("b", [(0, 9), ("x", 9)], nodes="rs"), chain("a", "b"))
    assert [lane.id for lane in load_with_warning(path, "lane b_0: shape").lanes] == ["a_0"]


def test_a_plain_road_needs_no_repair(network):
    with warnings.catch_warnings(action="error"):
        road = lw.load_map(network(edge("a", [(0, 0), (50, 0), (100, 5)], nodes="pq")))
    assert road.drivable_area.area == pytest.approx(3.2 * road.lanes[0].length, rel=1e-3)


@pytest.mark.parametrize("dt", [0.2, 1.0])
def test_the_rim_is_no_kerb(network, dt):
    path = network(
        edge("a", [(0, 0), (100, 0)], nodes="pq"), edge("b", [(0, 9), (99, 9)], nodes="rs")
    )
    outcomes = []
    for lane in ("a_0", "b_0"):
        goal = {"sections": [{"lane": lane, "start": 97, "end": 99}]}
        ego = {"lane": "a_0", "s": 0, "speed": 5}
        world = lw.make_scenario(path, vehicles=1, ego=ego, goal=goal, dt=dt, substeps=4).world(0)
        while world.outcome is None:
            world.step(dt)
        outcomes.append(world.outcome)
    assert outcomes == ["success", "timeout"]


def test_too_many_lanes_are_refused_before_the_rest_is_read(network, monkeypatch):
    monkeypatch.setattr(raw_lanes, "MOST_LANES", 200)
    edges = [edge(f"e{k}", [(0, 9 * k), (50, 9 * k)], nodes="pq") for k in range(2000)]
    with pytest.raises(ValueError, match=r"input\.net\.xml: a map may have at most 200 lanes"):
        lw.load_map(network(*edges, "<broken"))


@pytest.mark.slow
def test_a_map_of_more_lanes_than_fine_tracks_can_number(network):
    """Following works as on a small map, and the cars of its 40,000 exits have destinations."""
    starts = [(60 * (k % 200), 10 + 10 * (k // 200)) for k in range(40_000)]
    edges = [
        edge(f"e{k}", [(x, y), (x + 20, y)], nodes=(k, -k - 1)) for k, (x, y) in enumerate(starts)
    ]
    own = edge("a", [(0, 0), (300, 0)], nodes="pq")
    gaps = []
    for parts in ([own], [*edges, own]):
        road = load_quietly(network(*parts))
        states = [(0, 10, 0, 0, 10), (0, 100, 0, 0, 0)]
        world = lw.ObservedWorld.from_states(road, states, memory={}).predict()
        world.step(40)
        gaps.append(world.observe(0).leader().gap)
    assert gaps[1] == pytest.approx(gaps[0], abs=0.05)
    routes = routes_out_of(road)
    assert sum(len(route.sections()) for route in routes) == 40_001
