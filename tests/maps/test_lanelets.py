"""CommonRoad and Lanelet2 files as maps."""

import importlib.util
import sys

import numpy as np
import pytest
from map_files import commonroad, lanelet, point

import lanewise as lw
from lanewise.common.checks import InputError

needs_lanelet2 = pytest.mark.skipif(
    not importlib.util.find_spec("lanelet2"), reason="the lanelet2 library is not installed"
)


def sign(id, code, value=""):
    return f"""<trafficSign id="{id}"><trafficSignElement><trafficSignID>{code}</trafficSignID>
        <additionalValue>{value}</additionalValue></trafficSignElement></trafficSign>"""


def test_commonroad_links_and_neighbours(write):
    sides = (
        '<adjacentLeft ref="3" drivingDir="opposite"/><adjacentRight ref="4" drivingDir="same"/>'
    )
    text = commonroad(
        lanelet(1, sides),
        lanelet(2, '<predecessor ref="1"/><adjacentRight ref="5" drivingDir="same"/>', x=50),
        lanelet(3, y=4),
        lanelet(4, y=-4),
        lanelet(5, "<laneletType>bicycleLane</laneletType>", x=50, y=-4),
    )
    first, second, *others = lw.load_map(write(text)).lanes
    assert (first.successors, first.left, first.right) == (("2",), None, "4")
    assert second.right is None
    assert [each.id for each in others] == ["3", "4"]


@pytest.mark.parametrize("code", ["274", "R2-1", "r301"])
def test_a_speed_sign_holds_downstream(write, code):
    first = lanelet(1, '<successor ref="2"/><trafficSignRef ref="9"/>')
    map = lw.load_map(write(commonroad(first, lanelet(2, x=50), sign(9, code, 22.5))))
    assert [each.speed_limit for each in map.lanes] == [22.5, 22.5]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (commonroad(lanelet(1, "<speedLimit>9</speedLimit>"), version="2018b"), 9),
        (commonroad(lanelet(1, "<laneletType>country</laneletType>")), 100 / 3.6),
        (commonroad("<scenarioTags><interstate/></scenarioTags>", lanelet(1)), 130 / 3.6),
        (commonroad(lanelet(1)), 50 / 3.6),
    ],
)
def test_commonroad_limits_without_a_sign(write, text, limit):
    assert lw.load_map(write(text)).lanes[0].speed_limit == pytest.approx(limit)


def test_right_of_way_signs_hold_up_to_the_merge(write):
    text = commonroad(
        lanelet(1, '<successor ref="2"/><trafficSignRef ref="8"/>'),
        lanelet(2, '<successor ref="4"/>', x=50, length=10),
        lanelet(3, '<successor ref="4"/><trafficSignRef ref="9"/>', x=10),
        lanelet(4, x=60),
        sign(8, "205"),
        sign(9, "306"),
    )
    assert [each.priority for each in lw.load_map(write(text)).lanes] == [-1, -1, 1, 0]


def test_bounds_with_unequal_points_face_each_other(write):
    text = commonroad(lanelet(1)).replace(point(50, 2), point(10, 2) + point(50, 2))
    assert lw.load_map(write(text)).lanes[0].right_border.tolist() == [[0, -2], [10, -2], [50, -2]]


def test_one_warning_names_what_commonroad_holds_besides(write):
    text = commonroad(
        lanelet(1, '<stopLine/><trafficSignRef ref="9"/>'),
        lanelet(2, y=20, length=-50),
        sign(9, "276"),
        '<trafficLight id="8"/><staticObstacle id="7"/>',
    )
    with pytest.warns(UserWarning, match="input.xml: ignored") as caught:
        lw.load_map(write(text))
    [warning] = caught
    for words in ("stop lines", "signs (276)", "lights", "obstacles (7)", "on their right (2)"):
        assert words in str(warning.message)


def tags(**values):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in values.items())


def local_node(id, x, y):
    return f'<node id="{id}" lat="" lon="">{tags(local_x=x, local_y=y, ele=x / 10)}</node>'


def degree_node(latitude, longitude):
    """Places a node near there, with a hundred thousandth of a degree for each metre."""
    return lambda id, x, y: (
        f'<node id="{id}" lat="{latitude + y / 1e5}" lon="{longitude + x / 1e5}"/>'
    )


def osm(node=local_node, first="", more=""):
    """Lanelet 1 leads east to 2, and 3 lies on its right."""
    nodes = [
        node(100 + 10 * row + column, 50 * column, -4 * row)
        for row in range(3)
        for column in range(3)
    ]
    ways = [
        f"""<way id="{100 + id}"><nd ref="{id}"/><nd ref="{id + 1}"/>
            {tags(type="line_thin", subtype="dashed")}</way>"""
        for id in (100, 101, 110, 111, 120)
    ]
    lanelets = [
        f"""<relation id="{id}"><member type="way" role="left" ref="{left}"/>
            <member type="way" role="right" ref="{left + 10}"/>
            {tags(type="lanelet", subtype="road")}{extra}</relation>"""
        for id, left, extra in ((1, 200, first), (2, 201, ""), (3, 210, ""))
    ]
    return f"<osm>{''.join(nodes + ways + lanelets)}{more}</osm>"


def rule(subtype, inner=""):
    return f'<relation id="9">{tags(type="regulatory_element", subtype=subtype)}{inner}</relation>'


RULE_REFERENCE = '<member type="relation" role="regulatory_element" ref="9"/>'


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
        (osm(first=RULE_REFERENCE), "relation 1: <member> refers to relation 9"),
        (osm(degree_node(float("nan"), 0)), "node 100: <node> lat must be finite"),
        (osm(degree_node(95, 0)), "node 100: <node> needs a latitude within"),
        (osm().replace('v="50"', 'v="far"'), "node 101: <tag> local_x must be a number"),
        (osm(more=local_node(100, 0, 0)), "two <node> elements have the id 100"),
        (osm(more=local_node(2**70, 0, 0)), "<node> id"),
        (osm().replace('"lanelet"', '"route"'), "no lane to drive on"),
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
