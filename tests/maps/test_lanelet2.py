"""Lanelet2 files as maps."""

import itertools
import re
import sys

import numpy as np
import pytest
from map_files import (
    RULE_REFERENCE,
    degree_node,
    load_with_warning,
    local_node,
    needs_lanelet2,
    osm,
    rule,
    tags,
)

import lanewise as lw
from lanewise.common.checks import InputError


@needs_lanelet2
def test_local_coordinates_links_and_heights(write):
    first, _, third = lw.load_map(write(osm(first=tags(speed_limit=36)))).lanes
    np.testing.assert_allclose(first.center, [[0, -2], [50, -2]], atol=1e-6)
    assert first.elevation.tolist() == [0, 5]
    assert (first.successors, first.left, first.right, third.left) == (("2",), None, "3", "1")
    assert (first.speed_limit, third.speed_limit) == pytest.approx((10, 50 / 3.6))


@needs_lanelet2
def test_a_map_near_latitude_and_longitude_zero_is_in_utm(write):
    corner = lw.load_map(write(osm(degree_node(0.01, 0.01)))).lane("1").left_border[0]
    # A hundredth of a degree on the equator, by UTM's scale 3 degrees from the zone's meridian.
    scale = 0.9996 * (1 + np.radians(2.995) ** 2 / 2 * 1.00674)
    np.testing.assert_allclose(corner, np.array([1113.195, 1105.743]) * scale, atol=0.02)


@needs_lanelet2
def test_other_maps_are_centred_unless_given_an_origin(write):
    path = write(osm(degree_node(48, 11)))
    west, south, east, north = lw.load_map(path).drivable_area.bounds
    assert (west + east, south + north) == pytest.approx((0, 0), abs=0.01)
    corner = lw.load_map(path, origin=(48, 11)).lane("1").left_border[0]
    np.testing.assert_allclose(corner, [0, 0], atol=1e-6)


@needs_lanelet2
def test_a_two_way_lanelet_is_two_lanes(write):
    map = lw.load_map(write(osm(first=tags(one_way="no"))))
    np.testing.assert_allclose(map.lane("1/reverse").center, map.lane("1").center[::-1], atol=1e-9)
    assert (map.lane("1/reverse").left, map.lane("1/reverse").successors) == (None, ())


@needs_lanelet2
def test_right_of_way_and_speed_limit_elements(write):
    members = """<member type="relation" role="right_of_way" ref="1"/>
        <member type="relation" role="yield" ref="3"/>"""
    map = lw.load_map(write(osm(first=RULE_REFERENCE, more=rule("right_of_way", members))))
    assert [each.priority for each in map.lanes] == [1, 1, -1]
    limit = rule("speed_limit", tags(sign_type="25mph"))
    map = lw.load_map(write(osm(first=RULE_REFERENCE, more=limit)))
    assert map.lane("1").speed_limit == pytest.approx(11.176)


@needs_lanelet2
def test_other_regulatory_elements_are_named(write):
    with pytest.warns(UserWarning, match=r"ignored regulatory elements \(detection_area\)$"):
        lw.load_map(write(osm(first=RULE_REFERENCE, more=rule("detection_area"))))


@needs_lanelet2
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (osm(degree_node(float("nan"), 0)), "node 100: <node> lat must be finite"),
        (osm(degree_node(95, 0)), "node 100: <node> needs a latitude within"),
        (osm().replace('v="50"', 'v="far"'), "node 101: <tag> local_x must be a number"),
        (osm().replace('"lanelet"', '"route"'), "plain OpenStreetMap data"),
        ("<osm/>", "no <node>"),
    ],
    ids=lambda each: each[:40],
)
def test_a_bad_lanelet2_file(write, text, words):
    with pytest.raises(InputError, match=f"input.xml: .*{words}"):
        lw.load_map(write(text))


def test_without_the_library_the_error_names_the_remedy(write, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE", "off")
    monkeypatch.setitem(sys.modules, "lanelet2", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[lanelet2\]'"):
        lw.load_map(write(osm()))


def way(id, *nodes, **values):
    refs = "".join(f'<nd ref="{each}"/>' for each in nodes)
    return f'<way id="{id}">{refs}{tags(**values)}</way>'


def speed_sign(code, **values):
    refers = '<member type="way" role="refers" ref="8"/>'
    return way(8, 121, 122, type="traffic_sign", subtype=code) + rule(
        "speed_limit", refers + tags(**values)
    )


def with_tags(more="", **values):
    """Lanelet 1 has these tags in place of its subtype."""
    text = osm(degree_node(48, 11), RULE_REFERENCE * bool(more), more)
    return text.replace(tags(subtype="road"), tags(**values), 1)


@needs_lanelet2
@pytest.mark.parametrize(
    "text",
    [
        *(
            with_tags(subtype=subtype, location=location)
            for subtype in ("road", "highway", "play_street")
            for location in ("urban", "nonurban")
        ),
        with_tags(subtype="exit"),
        *(with_tags(speed_limit=each) for each in ("70", "20 mph", "12.5mps", "80 km/h", "9 m/s")),
        with_tags(**{"speed_limit:vehicle": 30, "speed_limit:bicycle": 10}),
        *(with_tags(speed_sign(code), speed_limit=99) for code in ("de274", "de274-120", "de310")),
    ],
    ids=itertools.count(),
)
def test_limits_that_the_library_can_tell_are_the_librarys(write, text):
    import lanelet2

    path, kinds = write(text, "map.osm"), lanelet2.traffic_rules
    theirs = lanelet2.io.load(str(path), lanelet2.io.Origin(48, 11)).laneletLayer[1]
    rules = kinds.create(kinds.Locations.Germany, kinds.Participants.VehicleCar)
    wanted = rules.speedLimit(theirs).speedLimitMPS
    assert lw.load_map(path).lane("1").speed_limit == pytest.approx(wanted, rel=1e-5)


@needs_lanelet2
@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (with_tags(location="city"), 50),
        (with_tags(location="private", speed_limit=10), 10),
        (with_tags(location="nonurban", subtype="exit"), 100),
        (with_tags(speed_limit_mandatory="no"), 50),
        (with_tags(speed_limit="40 kph"), 40),
        (with_tags(speed_sign("de274.1")), 30),
        (with_tags(speed_sign("usR2-1", sign_type="25 mph")), 25 * 1.609344),
    ],
    ids=itertools.count(),
)
def test_limits_that_the_library_cannot_tell(write, text, limit):
    assert lw.load_map(write(text)).lane("1").speed_limit * 3.6 == pytest.approx(limit)


def member(id, role):
    return f'<member type="way" role="{role}" ref="{id}"/>'


@needs_lanelet2
@pytest.mark.parametrize("order", [(31, 32, 33), (33, 31, 32), (32, 33, 31, 31)])
@pytest.mark.parametrize("is_turned", [False, True])
def test_a_border_of_several_ways_is_joined(write, order, is_turned):
    """It lies between lanelets 1 and 3."""
    nodes = local_node(21, 10, -4) + local_node(22, 30, -4.5)
    parts = [(110, 21), (22, 21), (22, 111)]
    dashed = {"type": "line_thin", "subtype": "dashed"}
    ways = [
        way(id, *each[:: -1 if is_turned else 1], **dashed) for id, each in enumerate(parts, 31)
    ]
    text = osm(more=nodes + "".join(ways))
    for role, ids in (("left", order), ("right", order[::-1])):
        text = text.replace(member(210, role), "".join(member(id, role) for id in ids))
    first, _, third = lw.load_map(write(text)).lanes
    wanted = [[0, -4], [10, -4], [30, -4.5], [50, -4]]
    np.testing.assert_allclose(first.right_border, wanted, atol=1e-6)
    assert (first.successors, first.right, third.left) == (("2",), "3", "1")


@needs_lanelet2
def test_a_lanelet_whose_border_is_longer_than_its_neighbours(write):
    text = re.sub('<relation id="2">.*?</relation>', "", osm(), flags=re.DOTALL)
    for id, role in ((200, "left"), (210, "right")):
        text = text.replace(member(id, role), member(id, role) + member(id + 1, role))
    first, third = lw.load_map(write(text)).lanes
    assert (first.length, first.right, third.left) == (pytest.approx(100), "3", "1")


def lanelet(*members):
    return f'<relation id="4">{"".join(members)}{tags(type="lanelet")}</relation>'


ODD = {
    "lanelet 1: relation 9": osm(first=RULE_REFERENCE),
    "relation 9: the sign usR2-1 tells no speed": osm(
        first=RULE_REFERENCE, more=speed_sign("usR2-1")
    ),
    "lanelet 1: <tag> speed_limit must be above 0": osm(first=tags(speed_limit=0)),
    "repeat an id (node 100)": osm(more=local_node(100, 7, 7)),
    "node 5: <tag> local_x is missing": osm(more='<node id="5" lat="" lon=""/>'),
    "way 200: node 5": osm().replace('<nd ref="100"/>', '<nd ref="100"/><nd ref="5"/>'),
    "lanelet 4: it has no right border": osm(more=lanelet(member(200, "left"))),
    "lanelet 4: <member> refers to way 5": osm(more=lanelet(member(5, "left"))),
    "lanelet 4: way 5 needs at least two": osm(more=way(5, 100) + lanelet(member(5, "left"))),
    "lanelet 4: way 5 ends at node 6": osm(more=way(5, 100, 6) + lanelet(member(5, "left"))),
    "lanelet 4: the ways of its left border do not form one line": osm(
        more=lanelet(member(200, "left"), member(211, "left"), member(220, "right"))
    ),
}


@needs_lanelet2
@pytest.mark.parametrize("words", ODD)
def test_an_odd_element_is_named_and_the_rest_is_read(write, words):
    clean = lw.load_map(write(osm()))
    assert load_with_warning(write(ODD[words]), words) is clean


@needs_lanelet2
def test_a_node_far_away_and_ids_of_zero_change_nothing(write):
    text = osm(degree_node(48, 11))
    clean = lw.load_map(write(text))
    assert lw.load_map(write(osm(degree_node(48, 11), more=degree_node(0, 0)(5, 0, 0)))) is clean
    assert lw.load_map(write(text.replace('"100"', '"0"').replace('"200"', '"0"'))) is clean
