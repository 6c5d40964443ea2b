"""Recorded light states."""

import json
import shutil
import warnings

import numpy as np
import pytest
from map_files import RULE_REFERENCE, local_node, needs_lanelet2, osm, rule, tags
from signal_checks import colours

import lanewise as lw

pytestmark = needs_lanelet2

HEADER = "RawFrameID,timestamp(ms),Traffic light 1,Traffic light 2\n"
STATES = HEADER + "1,,0,1\n9,9000,1,0\n7,6000,0,3\n9,9000,1,0\n"


def track(start, x, y, heading=0.0):
    places = enumerate(complex(x, y) + 5 * np.arange(7) * np.exp(1j * heading), start)
    rows = [f"1,{1000 * t},car,{place.real},{place.imag},4,2" for t, place in places]
    return "\n".join(["track_id,timestamp_ms,agent_type,x,y,length,width", *rows])


@pytest.fixture
def scenario(write):
    """A car from 5 s on, before a light whose head has the name of the second column."""
    head = f"""{local_node(1, 60, 1)}{local_node(2, 60, 2)}<way id="50"><nd ref="1"/><nd ref="2"/>
        {tags(type="traffic_light", name="Traffic light 2")}</way>"""
    light = rule("traffic_light", '<member type="way" role="refers" ref="50"/>')
    map = write(osm(first=RULE_REFERENCE, more=head + light), "site.osm")
    return lambda **fields: lw.make_scenario(write(track(5, 5, -2), "cars.csv"), map=map, **fields)


def shown(scenario, seconds=5):
    """From the ego's start, once a second."""
    world, seen = scenario.world(0), []
    for _ in range(seconds):
        seen.append(world.light(world.map.stop_lines[0]))
        world.step(1.0)
    return seen


def test_lights_follow_the_file_beside_the_tracks_on_the_recordings_clock(scenario, write):
    write(STATES, "TrafficLight_8_2_1.csv")
    assert shown(scenario()) == ["green", "yellow", "yellow", "yellow", "red"]
    write(HEADER + "1,7000,0,1\n", "TrafficLight_8_2_1.csv")
    assert shown(scenario()) == ["off", "off", "green", "green", "green"]


def test_a_file_can_be_named_and_is_saved_with_the_scenario(scenario, write, tmp_path):
    scenario(lights=write(STATES, "states.csv")).save(tmp_path / "scene.json")
    assert json.loads((tmp_path / "scene.json").read_text())["lights"] == "states.csv"
    assert shown(lw.make_scenario(tmp_path / "scene.json"), 2) == ["green", "yellow"]


def test_without_recorded_states_the_lights_are_off(scenario):
    assert shown(scenario(), 2) == ["off", "off"]


def test_signals_can_be_left_out(scenario, write):
    write(STATES, "Traffic_Lights.csv")
    assert scenario().map.stop_lines and not scenario(signals=False).map.stop_lines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n", r"no header with a column timestamp\(ms\)"),
        (HEADER, "a row below the header"),
        (HEADER + "1,0,0,green\n", "line 2, column traffic_light_2: it must be a number"),
    ],
)
def test_a_faulty_file_is_an_error_only_if_it_was_named(scenario, write, text, words):
    path = write(text, "Traffic_Lights.csv")
    with pytest.raises(ValueError, match=f"Traffic_Lights.csv: .*{words}"):
        scenario(lights=path)
    with pytest.warns(UserWarning, match=f"Traffic_Lights.csv: ignored .*{words}"):
        assert shown(scenario(), 1) == ["off"]


def test_the_traffic_tells_which_column_governs_an_unnamed_stop_line(data, tmp_path):
    site = shutil.copytree(
        data / "drone/sind_xian", tmp_path / "site", copy_function=shutil.copyfile
    )
    site.chmod(0o755)
    expected = json.loads((site / "sind_xian.expected.json").read_text())
    # The sample holds only pedestrians. This car drives away from the junction.
    (site / "Veh_smoothed_tracks.csv").write_text(track(62, 25, 35, 0.3))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        scenario = lw.make_scenario(site / "Veh_smoothed_tracks.csv", map=site / "map.osm")
    map, times = scenario.map, [each["timestamp_ms"] / 1000 for each in expected["lights"]]
    assert len({line.light for line in map.stop_lines}) == len(map.crosswalks) == 4
    for line in map.stop_lines:
        # People cross north and south under the first light, and east and west under the second.
        column = int(abs(np.cos(map.project(*line.point).heading)) > 0.7)
        assert colours(map, line, times) == [each["colours"][column] for each in expected["lights"]]
    assert sum(scenario.recording.vehicles[k].kind == "pedestrian" for k in range(17)) == 16
