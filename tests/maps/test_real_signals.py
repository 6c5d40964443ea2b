"""The signals of real files, against what other programs read from them."""

import json
import math

import numpy as np
import pytest
import shapely
from map_files import load_quietly, needs_lanelet2
from signal_checks import colours, lines_before

OPENDRIVE = [
    *("CrossingComplex8Course", "Roundabout8Course", "Town01_signals", "Town10HD"),
    *("XCrossStopAllWay", "fabriksgatan_traffic_lights", "figure8_trafficlights"),
    *("four_way_crossing", "multi_intersections"),
]
COMMONROAD = [
    *("DEU_Crosswalk-1_1_T-1", "DEU_Intersection", "DEU_Starnberg-1_1_T-1", "USA_Lanker-1_4_T-1"),
    *("USA_Peach-4_8_T-1", "USA_Test4WayStopIntersection-1_1_T.1"),
    *("ZAM_two_lanes_solid_traffic_light", "test_reading_intersection_traffic_sign"),
]
LANELET2 = [
    *("autoware_right_hand", "autoware_stop_sign", "autoware_test_map"),
    *("mapping_example", "sind_tianjin"),
]
KINDS = {"1000001": "light", "1000011": "light", "206": "stop", "205": "yield"}
COLOURS = {"redYellow": "red", "inactive": "off"}


@pytest.fixture
def read(data):
    def read(folder, name, **options):
        expected = json.loads((data / "signals" / folder / f"{name}.expected.json").read_text())
        if expected.get("frame", "").startswith("east"):
            options["origin"] = expected["origin"]
        return load_quietly(data / "signals" / folder / expected["file"], **options), expected

    return read


@pytest.mark.parametrize("name", OPENDRIVE)
def test_opendrive_signals_govern_the_expected_lanes(read, name):
    road, expected = read("opendrive", name)
    explained = set()
    for signal in (each for each in expected["signals"] if each["type"] in KINDS):
        for lane in signal["lanes"]:
            lines = lines_before(road, lane["lane"])
            distances = [math.dist(line.point, (lane["x"], lane["y"])) for line in lines]
            assert len(lines) == 1 and distances[0] < 16, (signal, lines)
            assert lines[0].kind in (KINDS[signal["type"]], "light")
            explained.add(lines[0])
    # Any other is on a further turn from the same place.
    for line in set(road.stop_lines) - explained:
        assert min(math.dist(line.point, each.point) for each in explained) < 0.5

    for signal in (each for each in expected["signals"] if each["type"] == "294"):
        for lane in signal["lanes"]:
            [line] = lines_before(road, lane["lane"])
            assert math.dist(line.point, (lane["x"], lane["y"])) < 0.2

    marked = expected["signal_types"].get("1000003", 0)
    assert len(road.crosswalks) == expected["num_crosswalk_objects"] + marked
    for outline in map(shapely.Polygon, expected["crosswalks"] or ()):
        [own] = (x.polygon for x in road.crosswalks if x.polygon.buffer(0.02).covers(outline))
        assert own.area < 1.3 * outline.area


@pytest.mark.parametrize("name", ["Town01_signals", "figure8_trafficlights", "multi_intersections"])
def test_the_signals_of_one_controller_show_the_same(read, name):
    road, expected = read("opendrive", name)
    cycles = {light.id: light.cycle for light in road.lights}
    for ids in expected["controllers"].values():
        signals = [x for x in expected["signals"] if x["id"] in ids and x["type"] == "1000001"]
        lanes = [lane["lane"] for signal in signals for lane in signal["lanes"]]
        assert len({cycles[x.light] for id in lanes for x in lines_before(road, id)}) <= 1


@pytest.mark.parametrize("name", COMMONROAD)
def test_commonroad_lights_show_the_expected_colours(read, name):
    road, expected = read("commonroad", name)
    lights = expected["traffic_lights"]
    governed = {str(id) for light in lights for id in light["lanelets"]}
    assert {line.lane for line in road.stop_lines if line.kind == "light"} == governed
    turns = {
        (str(id), str(onward)): turn
        for incoming in expected["incomings"]
        for id in incoming["lanelets"]
        for turn in ("left", "straight", "right")
        for onward in incoming[turn]
    }
    for line in (each for each in road.stop_lines if each.kind == "light"):
        turn = turns.get((line.lane, line.toward), "")
        own = [
            light
            for light in lights
            if int(line.lane) in light["lanelets"]
            and (light["direction"] == "all" or turn in light["direction"].lower())
        ]
        assert line.toward or all(light["direction"] == "all" for light in own)
        # An extra arrow decides while it is lit.
        arrow, *main = sorted(own, key=lambda light: light["direction"] != turn)
        known = arrow["colour_at_step"]
        if main:
            behind = main[0]["colour_at_step"]
            known = {k: behind.get(k) if x == "inactive" else x for k, x in known.items()}
        steps = [step for step in known if known[step]]
        shown = colours(road, line, [int(step) * expected["dt"] for step in steps])
        assert shown == [COLOURS.get(known[step], known[step]) for step in steps]
    assert len(road.crosswalks) == len(expected["crosswalk_lanelets"])


@pytest.mark.parametrize("name", COMMONROAD[1:6])
def test_commonroad_stop_lines_lie_where_they_are_drawn(read, name):
    road, expected = read("commonroad", name)
    assert road.stop_lines
    for drawn in expected["stop_lines"]:
        lines = [line for line in road.stop_lines if line.lane == str(drawn["lanelet"])]
        middle = np.mean([drawn["start"], drawn["end"]], axis=0)
        assert lines and all(math.dist(line.point, middle) < 0.05 for line in lines)


def test_a_four_way_stop_has_a_stop_line_on_each_arm(read):
    road, _ = read("commonroad", "USA_Test4WayStopIntersection-1_1_T.1")
    found = {(line.lane, line.kind, line.toward) for line in road.stop_lines}
    assert found == {(id, "stop", None) for id in ("1", "8", "10", "16")}


@needs_lanelet2
@pytest.mark.parametrize("name", LANELET2)
def test_lanelet2_rules_govern_the_expected_lanelets(read, name):
    road, expected = read("lanelet2", name)
    lanes, explained = {lane.id for lane in road.lanes}, set()
    for rule in expected["regulatory_elements"]:
        kind = {"traffic_light": "light", "traffic_sign": "stop"}.get(rule["subtype"])
        if not kind or not rule["stop_lines"]:
            continue
        drawn = shapely.LineString(rule["stop_lines"][0]["ends"])
        near = [x for x in road.stop_lines if drawn.distance(shapely.Point(x.point)) < 0.5]
        assert near and {line.kind for line in near} == {kind}
        assert {str(id) for id in rule["lanelets"]} & lanes <= {line.lane for line in near}
        explained |= set(near)
    assert explained == set(road.stop_lines)
    assert len(road.crosswalks) == len(expected["crosswalks"])
    for drawn in expected["crosswalks"]:
        ends = shapely.MultiPoint(np.mean([drawn["left"], drawn["right"]], axis=0))
        own = (shapely.MultiPoint([each.start, each.end]) for each in road.crosswalks)
        assert min(map(ends.hausdorff_distance, own)) < 0.01


@needs_lanelet2
@pytest.mark.parametrize("name", ["autoware_right_hand", "mapping_example"])
def test_lanelet2_solid_lines_agree_with_the_library(data, read, name):
    import lanelet2

    road, _ = read("lanelet2", name)
    projector = lanelet2.projection.UtmProjector(lanelet2.io.Origin(49, 8.4))
    own, _ = lanelet2.io.loadRobust(str(data / "signals/lanelet2" / f"{name}.osm"), projector)
    rules = lanelet2.traffic_rules.create("de", "vehicle")
    verdicts = []
    for lane in road.lanes:
        for other, solid in ((lane.left, lane.solid_left), (lane.right, lane.solid_right)):
            if other and "/" not in lane.id + other:
                one, two = own.laneletLayer[int(lane.id)], own.laneletLayer[int(other)]
                between = (one.leftBound if other == lane.left else one.rightBound).attributes
                if "subtype" in between and between["type"].startswith("line"):
                    verdicts.append((bool(solid), not rules.canChangeLane(one, two)))
    assert set(verdicts) == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("opendrive", "multi_intersections"),
        ("commonroad", "USA_Peach-4_8_T-1"),
        pytest.param("lanelet2", "autoware_test_map", marks=needs_lanelet2),
    ],
)
def test_signals_can_be_left_out(read, cache, folder, name):
    for _ in ("read", "cached"):
        whole, bare = read(folder, name)[0], read(folder, name, signals=False)[0]
        assert whole.stop_lines and any(lane.solid_right for lane in whole.lanes)
        assert not (bare.stop_lines or bare.crosswalks or bare.lights)
        assert not any(lane.solid_left or lane.solid_right for lane in bare.lanes)
    if folder == "opendrive":
        assert {lane.priority for lane in whole.lanes} == {-1, 0, 1}
        assert {(lane.priority, round(lane.speed_limit * 3.6)) for lane in bare.lanes} == {(0, 50)}
