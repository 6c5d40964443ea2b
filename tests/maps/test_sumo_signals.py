"""The signals of SUMO networks, against what SUMO itself reports."""

import contextlib
import json
import math

import numpy as np
import pytest
from networks import sumo_program

import lanewise as lw

COLORS = {"G": "green", "g": "green", "y": "yellow", "o": "off", "O": "off"}  # else red
ARMS = {"w": (-100, 0), "e": (100, 0), "s": (0, -100), "n": (0, 100)}

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored.*:UserWarning")


def at_time(road, time):
    state = [time, *road.lanes[0].center[0], 0, 0]
    return lw.ObservedWorld.from_states(road, [state], memory={})


def lights_by_turn(road):
    return {(line.lane, line.toward): line for line in road.stop_lines if line.kind == "light"}


@pytest.mark.parametrize(
    "city",
    [
        "cologne1",
        "cologne8",
        "ingolstadt1",
        "ingolstadt21",
        "bologna_acosta_persontrips",
        "fokr_bs_demo",
    ],
)
def test_lines_crosswalks_and_colours_are_those_that_sumo_ran(data, city):
    expected = json.loads((data / "sumo" / city / f"{city}.expected.json").read_text())
    road = lw.load_map(data / "sumo" / city / expected["file"])
    lines, lanes, governed = lights_by_turn(road), {lane.id for lane in road.lanes}, {}
    for light in expected["traffic_lights"]:
        for index, source, _, inside in light["links"]:
            if inside in lanes:
                governed[line := lines.pop((source, inside))] = light["id"], index
                assert math.dist(line.point, light["lane_ends"][source]) < 0.5
    assert governed and not lines
    assert len(road.crosswalks) == expected["num_crossings"]
    links = {
        to: (each["id"], k) for each in expected["traffic_lights"] for k, _, to, _ in each["links"]
    }
    for ours, theirs in zip(road.crosswalks, expected["crossings"], strict=False):
        assert [ours.start, ours.end] == [tuple(theirs["shape"][k]) for k in (0, -1)]
        assert (ours.width, bool(ours.light)) == (theirs["width"], theirs["lane"] in links)
        governed |= {ours: links[theirs["lane"]]} if ours.light else {}
    moments = [(each["time"], each["states"]) for each in expected["signal_states"]]
    for light in expected["traffic_lights"]:
        moments += [(time, {light["id"]: state}) for time, state in light["switches"]]
    for time, states in moments:
        view = at_time(road, time)
        for each, (id, index) in governed.items():
            assert id not in states or view.light(each) == COLORS.get(states[id][index], "red")


@pytest.fixture
def crossroads(write, tmp_path):
    """Four arms that meet at `c`. The main road runs from west to east."""
    pytest.importorskip("sumo")

    def crossroads(kind, *options, inside=""):
        nodes = "".join(f'<node id="{id}" x="{x}" y="{y}"/>' for id, (x, y) in ARMS.items())
        nodes += f'<node id="c" x="0" y="0" type="{kind}"/>'
        edges = "".join(
            f'<edge id="{a}{b}" from="{a}" to="{b}" priority="{1 + (arm in "we")}" '
            f'numLanes="{2 if inside else 1}">{inside}</edge>'
            for arm in ARMS
            for a, b in (f"{arm}c", f"c{arm}")
        )
        sumo_program(
            "netconvert",
            *("-n", write(f"<nodes>{nodes}</nodes>", "x.nod.xml")),
            *("-e", write(f"<edges>{edges}</edges>", "x.edg.xml")),
            *("-o", tmp_path / "x.net.xml", "--no-turnarounds", *options),
        )
        return tmp_path / "x.net.xml"

    return crossroads


@pytest.mark.parametrize(
    ("kind", "options", "signs"),
    [
        ("priority", [], {"sc_0": "yield", "nc_0": "yield"}),
        ("priority", ["--lefthand"], {"sc_0": "yield", "nc_0": "yield"}),
        ("priority_stop", ["--no-internal-links"], {"sc_0": "stop", "nc_0": "stop"}),
        ("allway_stop", [], {f"{arm}c_0": "stop" for arm in ARMS}),
        ("right_before_left", [], {}),
    ],
)
def test_signs_stand_where_the_junctions_type_puts_them(crossroads, kind, options, signs):
    road = lw.load_map(crossroads(kind, *options))
    assert sorted((line.lane, line.kind) for line in road.stop_lines) == sorted(signs.items())
    for line in road.stop_lines:
        assert line.toward is None and line.s == pytest.approx(road.lane(line.lane).length)


def phases(*rows):
    return "".join(
        f'<phase duration="{s}" state="{letters * 3}" {rest}/>' for s, letters, rest in rows
    )


PROGRAMS = {
    "every letter": '<tlLogic id="c" programID="1" type="static" offset="-0:0:13">'
    + phases((7, "Ggrs", ""), (3, "yyuG", ""), (4, "rOGy", ""), (2, "rogr", ""))
    + "</tlLogic>",
    "a phase left out": '<tlLogic id="c" programID="1" type="static">'
    + phases((5, "GGrr", 'next="2"'), (9, "yyyy", ""), (6, "rrGG", ""))
    + "</tlLogic>",
    "another offset": '<tlLogic id="c" programID="0" offset="50"/>',
    "off": '<tlLogic id="c" programID="off" type="static"/>',
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_configurations_programs_run_as_in_sumo(crossroads, write, name):
    libsumo = pytest.importorskip("libsumo")
    crossroads("traffic_light")
    write(f"<additional>{PROGRAMS[name]}</additional>", "program.xml")
    write('<additional><include href="program.xml"/></additional>', "x.add.xml")
    files = '<net-file value="x.net.xml"/><additional-files value="x.add.xml"/>'
    config = write(f"<configuration><input>{files}</input></configuration>", "x.sumocfg")
    lines = lights_by_turn(road := lw.load_map(config))
    libsumo.start(["sumo", "-c", str(config), "--no-warnings", "--no-step-log"])
    with contextlib.closing(libsumo):
        links = libsumo.trafficlight.getControlledLinks("c")
        for time in range(60):
            libsumo.simulationStep()  # which leaves the states that it began with
            view, letters = at_time(road, time), libsumo.trafficlight.getRedYellowGreenState("c")
            ours = [view.light(lines[source, inside]) for [(source, _, inside)] in links]
            assert ours == [COLORS.get(letter, "red") for letter in letters], time


def test_an_actuated_light_keeps_its_nominal_durations(crossroads):
    fixed, actuated = (
        lw.load_map(crossroads("traffic_light", "--tls.default-type", kind)).lights
        for kind in ("static", "actuated")
    )
    assert fixed == actuated and {sum(s for _, s in each.cycle) for each in fixed} == {90}
    assert any("green-yield" in dict(each.cycle) for each in fixed)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('duration="42"', 'duration="0"', "tlLogic c: <phase> duration must be above 0"),
        ('<phase duration="42" state="', '<phase duration="42" state="x', "may hold the letters"),
        ('duration="42"', 'duration="42" next="9"', "next must be the number of a phase"),
        ('linkIndex="3"', 'linkIndex="99"', "tl c: a phase has no state for linkIndex 99"),
        ('<tlLogic id="c"', '<tlLogic id="d"', r"without a program, now off \(c\)"),
    ],
)
def test_a_faulty_program_is_named(crossroads, write, old, new, words):
    path = write(crossroads("traffic_light").read_text().replace(old, new), "bad.net.xml")
    with pytest.warns(UserWarning, match=words):
        lw.load_map(path)


@pytest.mark.parametrize("keeps_left", [False, True])
def test_a_solid_line_is_where_sumo_allows_no_change(crossroads, keeps_left):
    libsumo = pytest.importorskip("libsumo")
    inwards = "changeRight" if keeps_left else "changeLeft"
    inside = f'<lane index="0" {inwards}="bus"/><stopOffset value="4" exceptions="bicycle"/>'
    network = crossroads("allway_stop", "--lefthand", str(keeps_left), inside=inside)
    road = lw.load_map(network)
    libsumo.start(["sumo", "-n", str(network), "--no-warnings", "--no-step-log"])
    with contextlib.closing(libsumo):
        libsumo.route.add("r", ["cw"])
        for index in "01":
            libsumo.vehicle.add(index, "r", departLane=index, departPos=str(10 + 30 * int(index)))
        libsumo.simulationStep()
        for index in (0, 1):
            libsumo.vehicle.changeLane(str(index), 1 - index, 3)
        libsumo.simulationStep(2)
        has_stayed = [libsumo.vehicle.getLaneIndex(str(index)) == index for index in (0, 1)]
    lanes = [road.lane(f"cw_{index}") for index in (0, 1)]
    solid = [bool(lane.solid_left if lane.left else lane.solid_right) for lane in lanes]
    assert solid == has_stayed == [True, False]
    assert np.allclose([road.lane(line.lane).length - line.s for line in road.stop_lines], [4] * 8)


def test_lanes_count_in_their_order_whatever_their_index_says(crossroads, write):
    network = crossroads("traffic_light", inside=" ")
    misnumbered = write(network.read_text().replace(' index="1"', ' index="0"'), "y.net.xml")
    assert lw.load_map(misnumbered) is lw.load_map(network)
