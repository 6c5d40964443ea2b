"""Lights, signs, persons and classes in SUMO, by SUMO's own account."""

import contextlib

import pytest
from networks import sumo_program

import lanewise as lw

libsumo = pytest.importorskip("libsumo")
vehicles, lights = libsumo.vehicle, libsumo.trafficlight
DT = 0.2
COLORS = {"G": "green", "g": "green", "y": "yellow", "r": "red"}
EGO = '<trip id="ego" from="left0A0" to="A0right0" depart="0" departSpeed="max"/>'

pytestmark = pytest.mark.filterwarnings("ignore:.*net.xml.*:UserWarning")  # what a map leaves out


@pytest.fixture
def crossroads(write, tmp_path):
    """Starts SUMO on one junction, `A0`, whose four arms are 100 m long."""

    def crossroads(options, demand, changes=()):
        grid = f"--grid --grid.number 1 --grid.attach-length 100 --no-turnarounds {options}"
        sumo_program("netgenerate", *grid.split(), "-o", network := tmp_path / "x.net.xml")
        if changes:
            sumo_program("netconvert", "-s", network, *changes, "--no-turnarounds", "-o", network)
        routes = write(f"<routes>{demand}</routes>", "x.rou.xml")
        options = f"--step-length {DT} --collision.action warn --no-warnings --no-step-log"
        libsumo.start(["sumo", "-n", str(network), "-r", str(routes), *options.split()])
        stack.callback(libsumo.close)
        libsumo.simulationStep()
        return lw.SumoHost(libsumo)

    with contextlib.ExitStack() as stack:
        yield crossroads


def drive(host, seconds):
    """The ego's edge and speed after each step."""
    log = []
    for _ in range(round(seconds / DT)):
        host.drive(DT)
        libsumo.simulationStep()
        log.append((vehicles.getRoadID("ego"), vehicles.getSpeed("ego")))
    return log


def test_an_actuated_light_is_seen_as_it_is_and_not_as_planned(crossroads):
    parked = EGO.replace("/>", '><stop lane="left0A0_0" endPos="50" duration="99"/></trip>')
    host = crossroads("--tls.set A0 --tls.default-type actuated", parked)
    lines = {(line.lane, line.toward): line for line in host.map.stop_lines}
    ours = [lines[source, inside] for [(source, _, inside)] in lights.getControlledLinks("A0")]
    seen = set()
    for _ in range(20):
        view, letters = host.observe("ego"), lights.getRedYellowGreenState("A0")
        assert [view.light(line) for line in ours] == [COLORS[letter] for letter in letters]
        seen.add(letters)
        libsumo.simulationStep(libsumo.simulation.getTime() + 1)
    assert len(seen) == 4  # the nominal program stays in its first phase for 42 s


def test_careful_waits_at_a_light_that_is_set_from_outside(crossroads):
    host = crossroads("--tls.set A0", EGO)
    host.set_behavior("ego", lw.load_behavior("careful"))
    lights.setRedYellowGreenState("A0", "r" * 12)
    assert drive(host, 20)[-1] == ("left0A0", 0)
    assert 0 < libsumo.lane.getLength("left0A0_0") - vehicles.getLanePosition("ego") < 2
    lights.setRedYellowGreenState("A0", "G" * 12)
    assert drive(host, 8)[-1][0] == "A0right0"


def test_careful_stops_once_at_a_stop_sign(crossroads):
    host = crossroads("--default-junction-type allway_stop", EGO)
    host.set_behavior("ego", lw.load_behavior("careful"))
    log = drive(host, 18)
    assert min(speed for edge, speed in log if edge == "left0A0") < 0.1
    assert log[-1][0] == "A0right0"


def test_classes_and_persons_have_their_kinds(crossroads):
    kinds = {"truck": "lorry", "coach": "bus", "moped": "motorcycle", "bicycle": "bicycle"}
    kinds |= {"evehicle": "car"}
    demand = "".join(f'<vType id="{each}" vClass="{each}"/>' for each in kinds) + EGO
    for k, each in enumerate(kinds):
        place = f'from="top0A0" to="A0bottom0" departPos="{90 - 18 * k}" insertionChecks="none"'
        demand += f'<trip id="{each}" type="{each}" depart="0" {place}/>'
    walk = '<walk from="left0A0" to="A0top0"/>'
    demand += f'<person id="ego" depart="0" departPos="20">{walk}</person>'
    host = crossroads("--sidewalks.guess --crossings.guess", demand)
    libsumo.simulationStep()
    view = host.observe("ego")
    assert sorted(view.other_kinds) == sorted([*kinds.values(), "pedestrian"])
    person = view.other_states[view.other_kinds.index("pedestrian")]
    assert person[1:3] == pytest.approx(libsumo.person.getPosition("ego"), abs=0.2)
    assert view.ego_state[1] < 10 and {*host.sense()} == {"ego", *kinds}


def test_a_passenger_is_no_road_user(crossroads):
    ride = '<ride from="left0A0" to="A0right0" lines="ego"/>'
    host = crossroads("", f'{EGO}<person id="p" depart="triggered">{ride}</person>')
    libsumo.simulationStep()
    assert libsumo.person.getVehicle("p") == "ego" and host.observe("ego").other_kinds == []


def test_sumos_drivers_open_a_gap_for_a_vehicle_that_waits_to_change_lanes(crossroads):
    """Only the inner lane turns left, and a slow, close stream goes straight on in it."""
    slow = '<vType id="slow" maxSpeed="4" sigma="0" lcSpeedGain="0" lcKeepRight="0"/>'
    ego = '<trip id="ego" from="left0A0" to="A0top0" depart="0" departLane="0" departPos="60"/>'
    stream = "".join(
        f'<trip id="{k}" type="slow" from="left0A0" to="A0right0" depart="0" departLane="1" '
        f'departPos="{86 - 11.6 * k}" departSpeed="4" insertionChecks="none"/>'
        for k in range(8)
    )
    host = crossroads("--default.lanenumber 2", slow + ego + stream)
    host.set_behavior("ego", lw.load_behavior("gap-merge"))
    for _ in range(125):
        if drive(host, DT) and vehicles.getLaneIndex("ego") == 1:
            break
    assert vehicles.getLaneID("ego") == "left0A0_1"
    assert vehicles.getLanePosition("7") < vehicles.getLanePosition("ego") - 5


def test_sumo_records_the_speeds_that_were_planned(crossroads):
    """Also on the last edge, where SUMO moves the vehicle in every second step."""
    host = crossroads("", '<trip id="ego" from="A0top0" to="A0top0" depart="0" departSpeed="12"/>')
    host.set_behavior("ego", lw.load_behavior("constant(acceleration=-3)"))
    speeds = [speed for _, speed in drive(host, 2)]
    assert speeds == pytest.approx([12 - 3 * DT * step for step in range(1, 11)], abs=1e-3)


def test_a_vehicle_that_waits_before_a_hairpin_is_not_past_its_line(crossroads, write):
    shape = "92.8,98.4 98,98.4 103,102 107,101 107,95 98.4,92.8"
    link = f'<connection from="left0A0" to="A0bottom0" fromLane="0" toLane="0" shape="{shape}"/>'
    changes = ["--connection-files", write(f"<connections>{link}</connections>", "x.con.xml")]
    host = crossroads("--tls.set A0", EGO.replace("A0right0", "A0bottom0"), changes)
    host.set_behavior("ego", lw.load_behavior("careful"))
    lights.setRedYellowGreenState("A0", "r" * 12)
    assert drive(host, 20)[-1] == ("left0A0", 0)
    assert vehicles.getRoute("ego") == ("left0A0", "A0bottom0")
    lights.setRedYellowGreenState("A0", "G" * 12)
    assert drive(host, 12)[-1][0] == "A0bottom0"
