"""What happens on a trip in SUMO, by SUMO's own account."""

import contextlib
import gzip
import random
from pathlib import Path

import numpy as np
import pytest
from benchmarks import benchmark
from networks import sumo_program
from scenes import Steady

import lanewise as lw

libsumo, sumolib = pytest.importorskip("libsumo"), pytest.importorskip("sumolib")
vehicles, simulation = libsumo.vehicle, libsumo.simulation
DT = 0.2
FORK = {"a": (0, 0), "b": (150, 0), "c": (300, 0), "r": (150, -150), "l": (150, 150)}
LINE = {"a": (0, 0), "b": (150, 0), "c": (300, 0), "d": (450, 0)}

pytestmark = pytest.mark.filterwarnings("ignore:.*net.xml.*:UserWarning")  # what a map leaves out


@pytest.fixture
def town(write, tmp_path):
    """Writes a configuration. Each edge is named by its two nodes, and given its further XML."""

    def town(nodes, edges, demand, *options, more=""):
        points = [" ".join(map('{}="{}"'.format, "xyz", at)) for at in nodes.values()]
        nodes = "".join(map('<node id="{}" {}/>'.format, nodes, points))
        edges = edges if isinstance(edges, dict) else dict.fromkeys(edges.split(), ">")
        edges = "".join(
            f'<edge id="{id}" from="{id[0]}" to="{id[1]}" speed="14" {rest}</edge>'
            for id, rest in edges.items()
        )
        sumo_program(
            "netconvert",
            *("-n", write(f"<nodes>{nodes}</nodes>", "town.nod.xml")),
            *("-e", write(f"<edges>{edges}</edges>", "town.edg.xml")),
            *("-o", tmp_path / "town.net.xml.gz", "--offset.disable-normalization", *options),
        )
        write(f"<routes>{demand}</routes>", "town.rou.xml")
        inputs = '<net-file value="town.net.xml.gz"/><route-files value="town.rou.xml"/>'
        settings = f'{inputs}<step-length value="{DT}"/><end value="200"/>{more}'
        return write(f"<configuration>{settings}</configuration>", "town.sumocfg")

    return town


def trip(start, end, attributes="", inside="", id="ego"):
    return f'<trip id="{id}" from="{start}" to="{end}" depart="0" {attributes}>{inside}</trip>'


@contextlib.contextmanager
def running(*words, sumo=libsumo):
    program = Path(pytest.importorskip("sumo").SUMO_HOME, "bin", "sumo")
    options = ["--collision.action", "warn", "--no-warnings", "--no-step-log"]
    sumo.start([*map(str, (program, *words)), *options])
    with contextlib.closing(sumo):
        yield lw.SumoHost(sumo)


def journey(config, behavior, at_step=None, sumo=libsumo):
    """At each step until the ego arrives: its edge, position and speed, and if we drive it."""
    with running("-c", config, sumo=sumo) as host:
        behavior = lw.load_behavior(behavior) if isinstance(behavior, str) else behavior
        host.set_behavior("ego", behavior)
        log, ask = [], sumo.vehicle
        for step in range(1500):
            (at_step or {}).get(step, lambda: None)()
            host.drive(DT)
            sumo.simulationStep()
            if "ego" in sumo.simulation.getArrivedIDList():
                return log
            if "ego" in ask.getIDList():
                is_ours = ask.getLaneChangeMode("ego") == 0
                place = ask.getRoadID("ego"), ask.getLanePosition("ego")
                log.append((*place, ask.getSpeed("ego"), is_ours))
    raise AssertionError(f"it never arrives, and is last at {log[-1]}")


def edges_of(log):
    return " ".join(dict.fromkeys(edge for edge, *_ in log if edge and edge[0] != ":"))


def share_of_ours(log):
    return np.mean([is_ours for *_, is_ours in log])


def outcomes(config, behaviors, episodes=1):
    rows, _ = benchmark([config], behaviors, config.parent / "out", host="sumo", episodes=episodes)
    return [row["outcome"] for row in rows]


@pytest.mark.parametrize(
    "change",
    [lambda: vehicles.changeTarget("ego", "br"), lambda: vehicles.setRoute("ego", ["ab", "br"])],
)
def test_a_route_may_be_changed_from_outside(town, change):
    log = journey(town(FORK, "ab bc br", trip("ab", "bc")), "gap-merge", {20: change})
    assert edges_of(log) == "ab br" and share_of_ours(log) > 0.9


def test_a_vehicle_may_be_moved_from_outside(town):
    config = town(LINE, "ab bc cd", trip("ab", "cd"))
    log = journey(config, "idm", {20: lambda: vehicles.moveTo("ego", "cd_0", 20)})
    assert edges_of(log) == "ab cd" and share_of_ours(log) > 0.9


def test_a_vehicle_that_is_put_into_another_lane_stays_there(town):
    config = town(LINE, {"ab": 'numLanes="2">'}, trip("ab", "ab", 'departLane="0"'))
    lanes = []
    at_step = {20: lambda: vehicles.moveTo("ego", "ab_1", 30)}
    journey(config, "idm", at_step | {45: lambda: lanes.append(vehicles.getLaneID("ego"))})
    assert lanes == ["ab_1"]


@pytest.mark.parametrize("position", [3, 70, -40])
def test_a_vehicle_arrives_at_its_arrival_position(town, position):
    log = journey(town(LINE, "ab bc", trip("ab", "bc", f'arrivalPos="{position}"')), "idm")
    edge, last, speed, is_ours = log[-1]
    assert (edge, is_ours) == ("bc", True)
    assert last == pytest.approx(position % 150, abs=speed * DT + 0.1)


@pytest.mark.parametrize("length", [0.2, 2])
def test_a_short_last_edge_is_not_stepped_over(town, length):
    config = town(LINE | {"c": (150 + length, 0)}, "ab bc cd", trip("ab", "bc"))
    assert "cd" not in edges_of(journey(config, "idm"))
    assert outcomes(config, ["idm"]) == ["success"]


@pytest.mark.parametrize("parking", ["true", "false"])
def test_a_vehicle_makes_its_stops(town, parking):
    stop = f'<stop lane="bc_0" endPos="60" duration="6" parking="{parking}"/>'
    config = town(LINE, "ab bc cd", trip("ab", "cd", 'departSpeed="5"', stop))
    log = journey(config, "gap-merge")
    assert sum(speed == 0 for _, _, speed, _ in log) * DT == pytest.approx(6, abs=0.5)
    assert all(is_ours for edge, s, _, is_ours in log[1:] if edge in ("ab", "cd") and s < 120)
    assert outcomes(config, ["host", "idm"]) == ["success"] * 2


def test_a_teleported_vehicle_goes_back_to_sumo(town):
    block = trip("bc", "cd", inside='<stop lane="bc_0" endPos="5.1" duration="999"/>', id="block")
    more = '<time-to-teleport value="0:0:10"/>'
    config = town(LINE, "ab bc cd", block + trip("ab", "cd", 'departSpeed="5"'), more=more)
    with pytest.warns(UserWarning, match="'ego' has been teleported"):
        log = journey(config, "idm")
    assert sum(speed < 0.1 for _, _, speed, _ in log) * DT == pytest.approx(10, abs=0.5)
    assert not any([is_ours for edge, *_, is_ours in log if edge != "ab"][1:])
    assert outcomes(config, ["host", "idm"]) == ["timeout"] * 2


def test_a_missed_turn_gets_a_new_route_that_keeps_the_stops(town):
    """`idm` keeps to the right lane, which leads straight on."""
    nodes = FORK | {"k": (300, 150), "m": (0, 150)}
    edges = {"ab": 'numLanes="2">'} | dict.fromkeys(["bl", "bc", "ck", "kl", "lm"], ">")
    stop = '<stop lane="lm_0" endPos="60" duration="4"/>'
    config = town(nodes, edges, trip("ab", "lm", 'departLane="0" departSpeed="5"', stop))
    with pytest.warns(UserWarning, match="'ego' has left its route after edge 'ab', and is rerou"):
        log = journey(config, "idm")
    assert edges_of(log) == "ab bc ck kl lm" and share_of_ours(log) > 0.7
    assert any(edge == "lm" and speed == 0 for edge, _, speed, _ in log)


def test_a_missed_turn_into_a_dead_end_is_sumos_to_make(town):
    config = town(
        FORK, {"ab": 'numLanes="2">', "bl": ">", "bc": ">"}, trip("ab", "bl", 'departLane="0"')
    )
    with pytest.warns(UserWarning, match="no other way .* goes back to SUMO's driver"):
        assert edges_of(journey(config, "idm")) == "ab bl"
        assert outcomes(config, ["idm", "gap-merge"]) == ["timeout", "success"]


def test_a_vehicle_that_leaves_the_road_is_put_back(town):
    config = town(LINE, "ab bc", trip("ab", "bc", 'departSpeed="10"'))
    with pytest.warns(UserWarning, match="'ego' has left the road"):
        assert edges_of(journey(config, Steady(0, 0.02))) == "ab bc"


def test_a_goal_of_the_users_goes_before_the_route(town):
    """On its way, it passes under a bridge."""
    nodes = FORK | {"s": (190, -99, 8), "n": (190, 99, 8)}
    config = town(nodes, "ab bc br sn", trip("ab", "br", 'departPos="120"'))
    with running("-c", config) as host:
        goal, log = lw.Goal(host.map, {"bc_0": (100, 120)}), []
        host.set_behavior("ego", lw.load_behavior("gap-merge", desired_speed=2), goal)
        for _ in range(250):
            host.drive(DT)
            libsumo.simulationStep()
            log.append([vehicles.getRoadID("ego")])
        assert edges_of(log) == "ab bc" and vehicles.getPosition("ego")[0] > 200


def test_sumo_takes_a_turnaround_that_is_too_tight_for_us(town):
    log = journey(town(LINE, "ab ba", trip("ab", "ba")), "gap-merge")
    assert edges_of(log) == "ab ba"
    assert all(is_ours for edge, s, _, is_ours in log[1:] if edge[0] != ":" and 10 < s < 90)


def test_sumo_makes_a_lane_change_for_which_no_car_has_room(town, write):
    nodes = LINE | {"c": (160, 0), "d": (300, 0), "r": (160, -150)}
    edges = {"ab": ">", "bc": 'numLanes="2">', "cd": ">", "cr": ">"}
    link = '<connection from="{}" to="{}" fromLane="{}" toLane="0"/>'.format
    links = link("ab", "bc", 0) + link("bc", "cr", 0) + link("bc", "cd", 1)
    links = write(f"<connections>{links}</connections>", "town.con.xml")
    log = journey(town(nodes, edges, trip("ab", "cd"), "-x", links), "gap-merge")
    assert edges_of(log) == "ab bc cd" and share_of_ours(log) > 0.8


@pytest.mark.parametrize("height", [0, 8])
def test_traffic_on_a_bridge_is_not_hit(town, height):
    """The cars on it stand right above the road."""
    nodes = LINE | {"s": (75, -75, height), "n": (75, 75, height)}
    stop = '<stop lane="sn_0" endPos="76" duration="999"/>'
    above = trip("sn", "sn", 'departPos="76"', stop, id="above")
    config = town(nodes, "ab sn", above + trip("ab", "ab"))
    assert edges_of(journey(config, "idm(desired_speed=2)")) == "ab"
    assert outcomes(config, ["host", "idm", "constant(acceleration=1)"]) == ["success"] * 3


def test_a_vehicle_is_not_put_on_a_bridge_of_its_own_route(town):
    """It keeps left of its lane's centre, so that the bridge's is nearer as it passes under."""
    nodes = {"a": (0, 0), "b": (99, 0), "c": (99, 50, 4), "n": (50, 50, 8), "s": (50, -50, 8)}
    config = town(nodes, "ab bc cn ns", trip("ab", "ns", 'departSpeed="1" departPos="30"'))
    with running("-c", config) as host:
        host.set_behavior("ego", Steady(0, 0.002))
        for _ in range(130):
            host.drive(DT)
            libsumo.simulationStep()
            assert vehicles.getRoadID("ego") == "ab"
        assert vehicles.getPosition("ego")[0] == pytest.approx(30 + 129 * DT, abs=0.1)


def test_a_collision_is_contact_of_the_bodies(town):
    """The other's tail is at 95 m, and `idm` waits 2 m behind it, where SUMO counts a collision."""
    other = trip(
        "ab", "ab", 'departPos="100"', '<stop lane="ab_0" endPos="100" duration="30"/>', "x"
    )
    config = town(LINE, "ab bc", other + trip("ab", "bc", 'departSpeed="5"'))
    rows, _ = benchmark(
        [config], ["idm", "constant"], config.parent / "out", host="sumo", episodes=1
    )
    assert [row["outcome"] for row in rows] == ["success", "collision"]
    assert float(rows[0]["min_gap"]) < 2.5
    assert int(rows[1]["steps"]) == np.ceil((95 - 5.1) / (5 * DT))


def test_a_long_step_does_not_carry_a_vehicle_through_another(town):
    """It is 3 m behind the other after 3 s, and would be 1 m ahead of it a step later."""
    other = trip("ab", "ab", 'departPos="80"', '<stop lane="ab_0" endPos="80" duration="99"/>', "x")
    ego = trip("ab", "bc", 'departSpeed="14" departPos="30" speedFactor="1"')
    config = town(LINE, "ab bc", other + ego)
    config.write_text(config.read_text().replace(f'"{DT}"', '"1"'))
    assert outcomes(config, ["constant"]) == ["collision"]


@pytest.mark.parametrize(("kind", "lanes"), [("bus", "012"), ("truck", "1"), ("passenger", "12")])
def test_a_vehicle_has_the_lanes_of_its_class(town, kind, lanes):
    road = 'numLanes="3"><lane index="0" allow="bus"/><lane index="2" disallow="truck"/>'
    demand = f'<vType id="t" vClass="{kind}"/>' + trip("ab", "ab", 'type="t" departLane="1"')
    with running("-c", town(LINE, {"ab": road}, demand)) as host:
        libsumo.simulationStep()
        view = host.observe("ego")
    assert "".join(view.lane(side).id[-1] for side in (-1, 0, 1) if view.lane(side)) == lanes


@pytest.mark.parametrize(("kind", "width"), [("bus", 3.2), ("bicycle", 1.5)])
def test_a_slow_vehicle_on_a_lane_of_its_own_is_passed(town, kind, width):
    road = f'numLanes="2"><lane index="0" allow="{kind}" width="{width}"/>'
    demand = f'<vType id="t" vClass="{kind}" maxSpeed="2"/>'
    demand += trip("ab", "ab", 'type="t" departPos="60"', id="slow")
    config = town(LINE, {"ab": road}, demand + trip("ab", "ab", 'departSpeed="10"'))
    assert min(speed for _, _, speed, _ in journey(config, "idm")) >= 10


def test_the_ego_may_be_in_an_included_and_gzipped_file(town, write, tmp_path):
    config = town(
        FORK, "ab lb", '<flow id="f" from="ab" to="ab" period="5"/><include href="a/b.xml"/>'
    )
    (tmp_path / "a").mkdir()
    write('<routes><include href="c.xml.gz"/></routes>', "a/b.xml")
    ego = '<routes><trip id="ego" from="lb" to="lb" depart="130" departPos="110"/></routes>'
    (tmp_path / "a" / "c.xml.gz").write_bytes(gzip.compress(ego.encode()))
    rows, _ = benchmark([config], ["idm"], tmp_path / "out", host="sumo", episodes=1)
    assert rows[0]["outcome"] == "success" and int(rows[0]["steps"]) < 25  # 10 m, and not 115
    (tmp_path / "a" / "c.xml.gz").unlink()
    with pytest.raises(ValueError, match=r"c\.xml\.gz"):
        benchmark([config], ["idm"], tmp_path / "other", host="sumo", episodes=1)


def test_the_users_subscriptions_stay(town):
    with running("-c", town(LINE, "ab", trip("ab", "ab"))) as host:
        odometer = libsumo.constants.VAR_DISTANCE
        simulation.subscribeContext("", libsumo.constants.CMD_GET_VEHICLE_VARIABLE, 0, [odometer])
        host.set_behavior("ego", lw.load_behavior("idm"))
        for _ in range(3):
            host.drive(DT)
            libsumo.simulationStep()
        expected = {"ego": {odometer: vehicles.getDistance("ego")}}
        assert simulation.getContextSubscriptionResults("") == expected


def test_traci_gives_the_same_trip_as_libsumo(town, monkeypatch):
    traci = pytest.importorskip("traci")
    stop = '<stop lane="br_0" endPos="20" duration="1" parking="true"/>'
    config = town(FORK, "ab bc br", trip("ab", "br", 'departPos="90" arrivalPos="60"', stop))
    assert journey(config, "gap-merge", sumo=traci) == journey(config, "gap-merge")


@pytest.mark.slow
@pytest.mark.parametrize(("city", "count"), [("cologne8", 10), ("ingolstadt1", 6), (None, 6)])
def test_gap_merge_keeps_to_random_routes(request, tmp_path, city, count):
    if city:
        network = request.getfixturevalue("data") / "sumo" / city / f"{city}.net.xml"
    else:
        options = "--rand --rand.iterations=20 --seed=1 --default.lanenumber=2 --turn-lanes=1"
        sumo_program("netgenerate", *options.split(), "-o", network := tmp_path / "rand.net.xml")
    net, draw, routes = sumolib.net.readNet(str(network)), random.Random(0), []
    edges = [each for each in net.getEdges() if each.allows("passenger") and each.getLength() > 15]
    while len(routes) < count:
        path, _ = net.getShortestPath(*draw.sample(edges, 2), vClass="passenger")
        routes += [[edge.getID() for edge in path[:6]]] if path else []
    with running("-n", network, "--step-length", DT, "--tls.all-off") as host:
        for id, route in zip("abcdefghij", routes, strict=False):
            libsumo.route.add(id, route)
            vehicles.add(id, id, departLane="best")
            host.set_behavior(id, lw.load_behavior("gap-merge"))
            end = simulation.getTime() + 300
            while id not in simulation.getArrivedIDList():  # straying would be a warning
                assert simulation.getTime() < end, route
                host.drive(DT)
                libsumo.simulationStep()


@pytest.mark.slow
def test_sumos_own_driver_has_no_collisions_in_a_city(data, tmp_path):
    """Cars that wait to turn there reach a little into the lane that goes straight on."""
    config = data / "sumo" / "ingolstadt1" / "ingolstadt1.sumocfg"
    rows, _ = benchmark([config], ["host", "idm"], tmp_path, host="sumo", episodes=3)
    assert {row["outcome"] for row in rows} == {"success"}
