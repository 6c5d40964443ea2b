import subprocess
from pathlib import Path

import numpy as np
import pytest
import shapely
from benchmarks import benchmark, untimed
from hosting import assert_same_features, road_along
from scenes import Steady, seen

import lanewise as lw

libsumo, sumolib = pytest.importorskip("libsumo"), pytest.importorskip("sumolib")
PROGRAMS = Path(pytest.importorskip("sumo").__file__).parent / "bin"
HEADING = np.arctan2(3, 4)
GRID = "--grid --grid.number 3 --grid.length 120 --default.lanenumber 2"

pytestmark = pytest.mark.filterwarnings("ignore:.*net.xml.*:UserWarning")  # what a map leaves out


def run(program, *words):
    quiet = ["--xml-validation", "never", "--no-warnings"]
    subprocess.run([PROGRAMS / program, *words, *quiet], check=True, capture_output=True)


@pytest.fixture
def straight(write, tmp_path):
    """1,000 m to the north-east, with two lanes of 3.2 m on the right of the line."""
    nodes = write(
        '<nodes><node id="a" x="0" y="0"/><node id="b" x="800" y="600"/></nodes>', "n.xml"
    )
    edges = write('<edges><edge id="e" from="a" to="b" numLanes="2" speed="30"/></edges>', "e.xml")
    run("netconvert", "-n", nodes, "-e", edges, "-o", tmp_path / "straight.net.xml")
    return tmp_path / "straight.net.xml"


@pytest.fixture
def grid(tmp_path):
    def grid(options="", turnarounds=False):
        options += "" if turnarounds else " --no-turnarounds"
        run("netgenerate", *f"{GRID} {options}".split(), "-o", tmp_path / "grid.net.xml")
        return tmp_path / "grid.net.xml"

    return grid


@pytest.fixture
def start(write):
    """Vehicles are (lane, the front bumper's position, speed), and named by their numbers."""

    def start(network, *vehicles, route="e", action="warn"):
        cars = "".join(
            f'<vehicle id="{k}" route="r" depart="0" departLane="{lane}" departPos="{s}" '
            f'departSpeed="{speed}" insertionChecks="none"/>'
            for k, (lane, s, speed) in enumerate(vehicles)
        )
        routes = write(f'<routes><route id="r" edges="{route}"/>{cars}</routes>', "r.xml")
        options = f"--step-length 0.1 --collision.action {action} --no-warnings --no-step-log"
        libsumo.start(["sumo", "-n", str(network), "-r", str(routes), *options.split()])
        libsumo.simulationStep()
        return lw.SumoHost(libsumo)

    yield start
    libsumo.close()


def drive(host, seconds):
    for _ in range(round(seconds / 0.1)):
        plans = host.drive(0.1)
        libsumo.simulationStep()
        yield plans


def test_a_scene_there_has_the_features_of_that_scene_here(start, straight):
    there = [(0, 800, 20), (0, 830, 15), (1, 790, 25), (1, 850, 22)]
    host = start(straight, *there)
    axles = [(s - 4 + 1j * (3.2 * lane - 4.8)) * np.exp(1j * HEADING) for lane, s, _ in there]
    here = [(z.real, z.imag, HEADING, v) for z, (*_, v) in zip(axles, there, strict=True)]
    road = road_along([-4.8, -1.6], 1000, 3.2, 30, HEADING)
    goal = lw.Goal(road, dict.fromkeys("01", (970, 1000)))
    expected = seen(road, *here, goal=goal, bodies=[(5, 1.8, 1, 2.7)] * 4)
    assert_same_features(host.observe("0"), expected, tolerance=2e-3)  # SUMO keeps centimetres


def test_vehicles_follow_their_plans_until_they_are_taken_back(start, straight):
    host = start(straight, (0, 100, 10), (1, 300, 20))
    host.set_behavior("0", Steady(2, 0.005))
    host.set_behavior("1", Steady(-8))
    for plans in drive(host, 3):
        for id, plan in plans.items():
            assert host.observe(id).ego_state == pytest.approx(plan[-1], abs=1e-3)
    assert (libsumo.vehicle.getLaneID("0"), libsumo.vehicle.getSpeed("1")) == ("e_1", 0)
    host.set_behavior("1", None)
    list(drive(host, 1))
    assert libsumo.vehicle.getSpeed("1") > 1 and libsumo.vehicle.getSpeedMode("1") == 31


def test_sumo_does_not_save_our_vehicle_and_sees_its_collision(start, straight):
    host = start(straight, (0, 100, 20), (0, 150, 0))
    libsumo.vehicle.setSpeed("1", 0)
    libsumo.vehicle.setLaneChangeMode("1", 0)
    host.set_behavior("0", Steady())
    seen = [bool(libsumo.simulation.getCollisions()) for _ in drive(host, 2.4)]
    # SUMO counts less than the minimum gap, 2.5 m of the 45.
    assert seen.index(True) == int(42.5 / 2)


def test_sumos_default_would_hide_collisions(start, straight):
    with pytest.warns(UserWarning, match="collision.action warn"):
        host = start(straight, (0, 100, 20), (0, 150, 0), action="teleport")
    for id in "01":
        host.set_behavior(id, Steady())
    assert not any(libsumo.simulation.getCollisions() for _ in drive(host, 3))
    with pytest.raises(ValueError, match=r"SUMO's step length, 0\.1 s"):
        host.drive(0.2)


@pytest.mark.parametrize("options", ["", "--lefthand"])
def test_a_vehicle_keeps_to_its_route_though_there_is_a_shorter(start, grid, options):
    route = "A0B0 B0C0 C0C1 C1C2 C2B2 B2B1 B1A1 A1A2"
    host = start(grid(options), (0, 10, 5), route=route)
    host.set_behavior("0", lw.load_behavior("gap-merge"))
    edges = []
    for _ in drive(host, 130):
        if "0" not in libsumo.vehicle.getIDList():
            break
        edges.append(libsumo.vehicle.getRoadID("0"))
    assert [each for each in dict.fromkeys(edges) if each[:1] != ":"] == route.split()
    assert libsumo.simulation.getArrivedIDList() == ("0",)


@pytest.mark.parametrize("options", ["", "--lefthand", "--no-internal-links", "--sidewalks.guess"])
def test_a_network_loads_as_sumolib_describes_it(grid, options):
    road, network = lw.load_map(grid(options)), sumolib.net.readNet(str(grid(options)))
    cars = [
        each for edge in network.getEdges() for each in edge.getLanes() if each.allows("passenger")
    ]
    assert len(cars) == 48 == sum(lane.id[0] != ":" for lane in road.lanes)

    def ends_of(id):
        onward = road.lane(id).successors
        return {end for each in onward for end in (ends_of(each) if each[0] == ":" else [each])}

    for theirs in cars:
        ours = road.lane(theirs.getID())
        assert (
            shapely.LineString(ours.center).hausdorff_distance(
                shapely.LineString(theirs.getShape())
            )
            < 1e-6
        )
        assert (ours.speed_limit, ours.width[0]) == pytest.approx(
            (theirs.getSpeed(), theirs.getWidth())
        )
        assert ends_of(ours.id) == {link.getToLane().getID() for link in theirs.getOutgoing()}
    outer = next(road.lane(each.getID()) for each in cars)
    assert bool(outer.right) == (options == "--lefthand") != bool(outer.left)
    assert {lane.priority for lane in road.lanes} == {-1, 0, 1}


def test_a_network_is_a_scenario_here_too(grid):
    world = lw.make_scenario(grid(), density="light").world(0)
    world.step(30)
    assert world.collisions == []


def test_what_is_ignored_or_broken_is_named(grid, write):
    with pytest.warns(UserWarning, match="ignored turnarounds"):
        lw.load_map(grid("--tls.set B1", turnarounds=True))
    broken = write(grid().read_text().replace(' speed="13.89"', ""), "broken.net.xml")
    with pytest.raises(ValueError, match=r"broken\.net\.xml: .*<lane> speed is missing"):
        lw.load_map(broken)


def test_a_benchmark_takes_sumos_verdicts(tmp_path):
    behaviors = ["host", "pretrained", "constant", "constant(acceleration=-8)"]
    rows, _ = benchmark(["onramp"], behaviors, tmp_path, host="sumo", episodes=1)
    assert [row["outcome"] for row in rows] == ["success", "success", "offroad", "timeout"]


@pytest.mark.slow
def test_a_users_configuration_is_a_task(grid, write, tmp_path):
    grid()
    flows = [("A1B1", "B1C1"), ("B0B1", "B1B2"), ("C1B1", "B1B0")]
    flows = "".join(
        f'<flow id="{a}" from="{a}" to="{b}" end="300" probability="0.1"/>' for a, b in flows
    )
    write(f"<routes>{flows}</routes>", "city.rou.xml")
    inputs = '<net-file value="grid.net.xml"/><route-files value="city.rou.xml"/>'
    inputs += '<step-length value="0.2"/>'
    config = write(f"<configuration>{inputs}</configuration>", "city.sumocfg")
    runs = [
        benchmark(
            [config],
            ["host", "gap-merge"],
            tmp_path / "out",
            host="sumo",
            episodes=6,
            workers=count,
        )
        for count in (0, 2)
    ]
    assert untimed(runs[0][0]) == untimed(runs[1][0])
    assert [row["success_rate"] > 0.6 for row in runs[0][1]["results"]] == [True, True]
    with pytest.raises(ValueError, match="SUMO says"):
        benchmark([write("<configuration/>", "empty.sumocfg")], ["idm"], tmp_path, host="sumo")


@pytest.fixture
def town(grid, write):
    def town(vehicles, more=""):
        grid()
        write(f"<routes>{vehicles}</routes>", "town.rou.xml")
        inputs = '<net-file value="grid.net.xml"/><route-files value="town.rou.xml"/>'
        options = f'{inputs}<step-length value="0.2"/>{more}'
        return write(f"<configuration>{options}</configuration>", "town.sumocfg")

    return town


def car(id, edges, lane=0):
    return f'<vehicle id="{id}" depart="0" departLane="{lane}"><route edges="{edges}"/></vehicle>'


def test_arriving_somewhere_else_is_no_success(town, tmp_path):
    """`idm` keeps to the right lane, which does not lead to the left turn."""
    config = town(car("ego", "A1B1 B1B2"), '<end value="90"/>')
    with pytest.warns(UserWarning, match="'ego' has left its route"):
        rows, _ = benchmark([config], ["idm", "gap-merge"], tmp_path, host="sumo", episodes=1)
    assert [row["outcome"] for row in rows] == ["timeout", "success"]


def test_a_short_demand_yields_an_ego_and_the_users_outputs_stay(town, write, tmp_path):
    config = town(car("a", "A1B1 B1C1") + car("b", "B0B1"), '<tripinfo-output value="trips.xml"/>')
    trips = write("mine", "trips.xml")
    rows, _ = benchmark([config], ["idm"], tmp_path / "out", host="sumo", episodes=4)
    assert {row["outcome"] for row in rows} == {"success"}
    assert len({row["steps"] for row in rows}) > 1 and trips.read_text() == "mine"


@pytest.mark.parametrize("route", ["A1B1 B1B2 B2C2", "A1B1 B1B0 B0A0", "B0B1 B1A1 A1A0"])
@pytest.mark.parametrize("name", ["gap-merge", "lattice"])
def test_a_route_survives_the_overlapping_lanes_of_junctions(start, grid, route, name):
    host = start(grid(), (0, 10, 5), route=route)
    host.set_behavior("0", lw.load_behavior(name))
    for _ in drive(host, 90):
        if "0" not in libsumo.vehicle.getIDList():
            break
        edge = libsumo.vehicle.getRoadID("0")
    assert edge == route.split()[-1] and libsumo.simulation.getArrivedIDList() == ("0",)


@pytest.mark.slow
def test_the_timeout_holds_for_the_first_plan(tmp_path):
    options = {"host": "sumo", "episodes": 1, "timeout": 0.5, "workers": 1}
    [row], _ = benchmark(["onramp"], ["planners:Stuck"], tmp_path, **options)
    assert "Plan took longer than 0.5 s" in row.values()
