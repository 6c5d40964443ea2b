"""Real files against the values that other programs compute for them."""

import functools
import importlib.util
import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from map_files import load_quietly

from lanewise.maps.lane import SHORTEST_LANE

SUFFIXES = {"opendrive": ".xodr", "commonroad": ".xml", "lanelet2": ".osm"}


@pytest.fixture(scope="module")
def maps(data):
    """A format's files, each with its map and its expected values."""

    @functools.cache
    def read(format):
        if format == "lanelet2" and not importlib.util.find_spec("lanelet2"):
            pytest.skip("the lanelet2 library is not installed")
        found = []
        for path in sorted((data / format).glob("*" + SUFFIXES[format])):
            expected = json.loads(path.with_suffix(".expected.json").read_text())
            origin = expected.get("origin")
            road = load_quietly(path, origin=origin and (origin["lat"], origin["lon"]))
            found.append((path, road, expected))
        assert found
        return found

    return read


def turn(first, second):
    return abs(math.remainder(first - second, math.tau))


def test_opendrive_samples_lie_on_their_lanes(maps):
    for path, road, expected in maps("opendrive"):
        for sample in expected["samples"]:
            lane = road.lane("{road}/{section}/{lane}".format(**sample))
            center, point = shapely.LineString(lane.center), shapely.Point(sample["x"], sample["y"])
            assert center.distance(point) < 0.01, (path.name, sample)
            if sample["width"] is not None:
                along = shapely.line_locate_point(center, shapely.points(lane.center))
                width = np.interp(center.project(point), along, lane.width)
                assert width == pytest.approx(sample["width"], abs=0.02), (path.name, sample)


def test_opendrive_samples_project_onto_a_centre_line(maps):
    for path, road, expected in maps("opendrive"):
        for sample in expected["samples"]:
            place = road.project(sample["x"], sample["y"], sample["heading"])
            assert abs(place.offset) < 0.05, (path.name, sample)
            assert turn(place.heading, sample["heading"]) < 0.02, (path.name, sample)


def test_only_opendrive_lanes_of_about_a_centimetre_are_left_out(maps):
    for path, road, expected in maps("opendrive"):
        ids = {lane.id for lane in road.lanes}
        missing = 0
        for element in ElementTree.parse(path).findall("road"):
            sections = element.findall("lanes/laneSection")
            ends = [float(each.get("s")) for each in sections] + [float(element.get("length"))]
            for index, section in enumerate(sections):
                for lane in section.findall("*/lane[@type='driving']"):
                    id = f"{element.get('id')}/{index}/{lane.get('id')}"
                    if lane.get("id") != "0" and id not in ids:
                        assert ends[index + 1] - ends[index] < 2 * SHORTEST_LANE, (path.name, id)
                        missing += 1
        assert len(ids) + missing == expected["num_driving_lanes"], path.name
        assert len({id.split("/")[0] for id in ids}) <= expected["num_roads"]


def test_the_closed_towns_have_no_dead_end(maps):
    towns = [road for path, road, _ in maps("opendrive") if path.name.startswith("Town")]
    assert towns
    assert all(lane.successors for road in towns for lane in road.lanes)


def test_commonroad_lanelets(maps):
    for path, road, expected in maps("commonroad"):
        assert len(road.lanes) == expected["num_lanelets"], path.name
        for sample in expected["lanelets"]:
            lane = road.lane(str(sample["id"]))
            assert lane.length == pytest.approx(sample["length"], abs=1e-3)
            np.testing.assert_allclose(
                lane.center[[0, -1]], [sample["start"], sample["end"]], atol=1e-4, rtol=0
            )
            assert sorted(map(int, lane.successors)) == sorted(sample["successors"])
            for side in ("left", "right"):
                same = sample[f"{side}_same_direction"]
                assert getattr(lane, side) == (str(sample[side]) if same else None)


def test_lanelet2_lanelets(maps):
    for path, road, expected in maps("lanelet2"):
        roads = expected["subtypes"]["road"] + expected["subtypes"].get("highway", 0)
        others = ElementTree.parse(path).findall("relation/tag[@k='participant:bicycle']")
        assert len({lane.id.split("/")[0] for lane in road.lanes}) == roads - len(others)
        for sample in expected["lanelets"]:
            lane = road.lane(str(sample["id"]))
            corners = [*lane.left_border[[0, -1]], *lane.right_border[[0, -1]]]
            names = ["left_start", "left_end", "right_start", "right_end"]
            np.testing.assert_allclose(corners, [sample[name] for name in names], atol=1e-3, rtol=0)
            forward = [int(id) for id in lane.successors if not id.endswith("/reverse")]
            assert sorted(forward) == sorted(sample["successors"]), (path.name, sample["id"])


def test_lanelet2_nodes_of_lanes_lie_on_their_borders(maps):
    checked = 0
    for path, road, expected in maps("lanelet2"):
        root = ElementTree.parse(path)
        ways = {way.get("id"): way for way in root.findall("way")}
        places = {str(node["id"]): shapely.Point(node["enu"]) for node in expected["nodes"]}
        lanes = {lane.id: lane for lane in road.lanes}
        for relation in (each for each in root.findall("relation") if each.get("id") in lanes):
            for side in ("left", "right"):
                border = shapely.LineString(getattr(lanes[relation.get("id")], f"{side}_border"))
                way = ways[relation.find(f"member[@role='{side}']").get("ref")]
                for id in places.keys() & {each.get("ref") for each in way}:
                    assert border.distance(places[id]) < 0.005, (path.name, id)
                    checked += 1
    assert checked > 10


@pytest.mark.parametrize("format", SUFFIXES)
def test_every_link_can_be_driven(maps, format):
    for path, road, _ in maps(format):
        area = road.drivable_area
        shapely.prepare(area)
        for lane in road.lanes:
            for onward in map(road.lane, lane.successors):
                place = path.name, lane.id, onward.id
                assert math.dist(lane.center[-1], onward.center[0]) < 0.2, place
                before, after = (
                    np.diff(lane.center[-2:], axis=0),
                    np.diff(onward.center[:2], axis=0),
                )
                assert (before * after).sum() > 0, place
                assert area.covers(shapely.LineString([lane.center[-1], onward.center[0]])), place


@pytest.mark.parametrize("format", SUFFIXES)
def test_there_is_no_crack_between_neighbours(maps, format):
    for path, road, _ in maps(format):
        area = road.drivable_area
        shapely.prepare(area)
        for lane in (each for each in road.lanes if each.left is not None):
            own = shapely.LineString(lane.left_border)
            other = shapely.LineString(road.lane(lane.left).right_border)
            places = shapely.line_interpolate_point(own, np.linspace(0.1, 0.9, 9), normalized=True)
            gaps = shapely.shortest_line(places, other)
            # Wider ones are real, such as that between a motorway and a ramp that nears it.
            seams = shapely.centroid(gaps[shapely.length(gaps) < 0.09])
            assert shapely.contains(area, seams).all(), (path.name, lane.id)
