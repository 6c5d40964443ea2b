"""Each format's rules for signals, on small files."""

import numpy as np
import pytest
from map_files import (
    RULE_REFERENCE,
    commonroad,
    geometry,
    lane,
    lanelet,
    link,
    load_quietly,
    load_with_warning,
    local_node,
    needs_lanelet2,
    opendrive,
    osm,
    point,
    road,
    rule,
    section,
    sign,
    tags,
)
from signal_checks import colours

import lanewise as lw


def lines_of(map):
    return {(x.lane, round(x.s, 1), x.kind, x.toward) for x in map.stop_lines}


def signal(type, s=90, inner="", *, id=1, tag="signal", **values):
    attributes = " ".join(f'{k}="{v}"' for k, v in ({"orientation": "+"} | values).items())
    return f'<{tag} id="{id}" type="{type}" s="{s}" {attributes}>{inner}</{tag}>'


def signals(*parts):
    return f"<signals>{''.join(parts)}</signals>"


def validity(low, high):
    return f'<validity fromLane="{low}" toLane="{high}"/>'


@pytest.fixture
def street(write):
    """Two lanes each way."""

    def street(extra, lanes=None, **options):
        lanes = lanes or section(*map(lane, (2, 1, -1, -2)))
        return write(opendrive(road(1, lanes, extra=extra, **options)))

    return street


@pytest.fixture
def fork(write):
    """Road 1 leads east, and on to road 2, which goes straight, and road 3, which turns left."""

    def fork(before="", straight="", left=""):
        inside = {
            "links": link("predecessor", 1, "end"),
            "attributes": 'junction="9"',
            "length": 30,
        }
        lanes = section(lane(-1, before=-1))
        bend = geometry('<arc curvature="0.05"/>', x=100, length=30)
        return write(
            opendrive(
                road(1, section(lane(-1)), links=link("successor", 9), extra=before),
                road(2, lanes, x=100, extra=straight, **inside),
                road(3, lanes, plan=bend, extra=left, **inside),
                '<junction id="9"/>',
            )
        )

    return fork


@pytest.mark.parametrize(
    ("element", "places"),
    [
        (signal(206), {("1/0/-1", 90), ("1/0/-2", 90)}),
        (signal("R1-1", orientation="-"), {("1/0/1", 10), ("1/0/2", 10)}),
        (signal(206, inner=validity(1, -1), orientation="none"), {("1/0/1", 10), ("1/0/-1", 90)}),
        (signal(206, inner=validity(-1, 1)), {("1/0/-1", 90)}),
        (signal(206, inner=validity(2, 2)), {("1/0/2", 10)}),
        (signal(206, s=101, inner=validity(-2, -2)), {("1/0/-2", 100)}),
    ],
)
def test_opendrive_validity_and_orientation_choose_the_lanes(street, element, places):
    map = lw.load_map(street(signals(element)))
    assert lines_of(map) == {(*place, "stop", None) for place in places}


def test_where_traffic_keeps_left_a_signal_governs_the_left_lanes(street):
    map = lw.load_map(street(signals(signal(205)), attributes='rule="LHT"'))
    assert lines_of(map) == {(id, 90, "yield", None) for id in ("1/0/1", "1/0/2")}


def test_a_line_on_a_bend_lies_abreast_of_its_signal(street):
    bend = geometry('<arc curvature="0.02"/>')
    for line in lw.load_map(street(signals(signal(206, 25 * np.pi)), plan=bend)).stop_lines:
        assert line.point == pytest.approx((48 - 4 * int(line.lane[4:]), 50), abs=0.1)


def test_a_light_overrides_a_sign_and_stops_traffic_at_the_painted_line(fork):
    light = signals(signal(1000001, 12, id=2))
    map = lw.load_map(fork(signals(signal(206, 99), signal(294, 96, id=3)), straight=light))
    assert lines_of(map) == {("1/0/-1", 96, "light", id) for id in ("2/0/-1", "3/0/-1")}
    assert [lane.priority for lane in map.lanes] == [-1, -1, -1]


def test_a_light_inside_a_junction_stops_traffic_before_it(fork):
    reference = signals(signal("", 3, tag="signalReference"))
    pole = signals(signal(1000001, inner=validity(0, 0)))
    map = lw.load_map(fork(pole, reference, signals(signal(205, 8, id=2))))
    found = {line.lane: (line.kind, round(line.s)) for line in map.stop_lines}
    assert found == {"2/0/-1": ("light", 0), "3/0/-1": ("yield", 9)}


def test_an_arrow_governs_its_turn_and_the_round_light_the_rest(fork):
    map = lw.load_map(fork(signals(signal(1000001), signal(1000011, id=2, subtype=10))))
    assert {(x.toward, x.light) for x in map.stop_lines} == {("2/0/-1", "1"), ("3/0/-1", "2")}


@pytest.mark.parametrize(
    ("values", "limit"),
    [({"value": 70}, 70), ({"value": 25, "unit": "mph"}, 40.2), ({"subtype": 60, "value": -1}, 60)],
)
def test_a_speed_sign_holds_on_into_the_junction(fork, values, limit):
    path = fork(signals(signal(274, 0, **values)))
    for options, wanted in (({}, limit), ({"signals": False}, 50)):
        limits = [lane.speed_limit * 3.6 for lane in lw.load_map(path, **options).lanes]
        assert limits == pytest.approx([wanted] * 3, abs=0.1)


def test_a_lane_has_the_signed_limit_that_holds_longest(fork):
    path = fork(signals(signal(274, 10, value=30), signal(278, 80)))
    map = load_with_warning(path, "changes of speed limit within a lane (road 1)")
    assert [lane.speed_limit * 3.6 for lane in map.lanes] == pytest.approx([30, 50, 50])


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("mark", "outwards", "inwards"),
    [
        ('type="solid"', True, True),
        ('type="solid" laneChange="both"', False, False),
        ('type="broken" laneChange="none"', False, False),
        ('type="solid broken"', True, False),
        ('type="broken solid"', False, True),
    ],
)
def test_opendrive_road_marks(street, side, mark, outwards, inwards):
    marks = f'<roadMark sOffset="10" {mark}/><roadMark sOffset="40" type="broken"/>'
    map = lw.load_map(street("", section(lane(side, extra=marks), lane(2 * side))))
    stretch = [(60, 90)] if side > 0 else [(10, 40)]
    inner, outer = map.lane(f"1/0/{side}"), map.lane(f"1/0/{2 * side}")
    np.testing.assert_allclose(inner.solid_right, stretch * outwards)
    np.testing.assert_allclose(outer.solid_left, stretch * inwards)
    assert inner.solid_left == outer.solid_right == ()


def test_the_centre_line_is_named_from_the_left(street):
    centre = '<lane id="0"><roadMark type="solid broken"/></lane>'
    lanes = section(lane(1), lane(-1)).replace('<lane id="0" type="driving"/>', centre)
    map = lw.load_map(street("", lanes))
    assert (map.lane("1/0/1").solid_left, map.lane("1/0/-1").solid_left) == (((0, 100),), ())


@pytest.mark.parametrize(
    "element",
    [
        signals(signal(1000003, 48, value=4)),
        signals(signal(1000003, 52, value=4, width=16, orientation="-")),
        '<objects><object type="crosswalk" s="50" t="0" length="4" width="16"/></objects>',
        """<objects><object type="crosswalk" s="50" t="0"><outline><cornerRoad s="48" t="-8"/>
        <cornerRoad s="52" t="-8"/><cornerRoad s="52" t="8"/><cornerRoad s="48" t="8"/>
        </outline></object></objects>""",
    ],
)
def test_opendrive_crosswalks(street, element):
    [crosswalk] = lw.load_map(street(element)).crosswalks
    assert crosswalk.polygon.bounds == pytest.approx((48, -8, 52, 8))
    assert crosswalk.length == pytest.approx(16)


@pytest.mark.parametrize(
    ("element", "words"),
    [
        (signal(206, "far"), "signal 1: <signal> s must be a number"),
        (signal(206, -50), "s must lie on the road, from 0 to 100 m"),
        (signal(206, 500), "s must lie on the road, from 0 to 100 m"),
        (signal(206, inner="<validity/>"), "<validity> fromLane is missing"),
        (signal(274, value=0), "<signal> value must be above 0"),
        (signal(1000003, width=900), "must be 1 to 100 m long"),
        (signal(1000001, inner=validity(7, 7)), "traffic lights that govern no lane (signal 1)"),
        (signal("", tag="signalReference"), "references to missing signals (road 1: signal 1)"),
    ],
)
def test_a_faulty_opendrive_signal_is_left_out(street, element, words):
    map = load_with_warning(street(signals(element, signal(205, id=2))), words)
    assert [line.kind for line in map.stop_lines] == ["yield", "yield"]


def light(id, *cycle, extra="", offset=0):
    phases = "".join(
        f"<cycleElement><duration>{steps}</duration><color>{colour}</color></cycleElement>"
        for colour, steps in cycle
    )
    return f"""<trafficLight id="{id}"><cycle>{phases}<timeOffset>{offset}</timeOffset></cycle>
        {extra}</trafficLight>"""


def lit(*ids):
    return "".join(f'<trafficLightRef ref="{id}"/>' for id in ids)


def test_a_commonroad_cycle_counts_steps_from_its_offset(write):
    cycle = ("red", 4), ("redYellow", 2), ("green", 6), ("yellow", 0), ("inactive", 4)
    line = f"<stopLine>{point(45, -2)}{point(47, 2)}{lit(7)}</stopLine>"
    map = lw.load_map(write(commonroad(lanelet(1, line), light(7, *cycle, offset=18))))
    assert lines_of(map) == {("1", 46, "light", None)}
    shown = colours(map, map.stop_lines[0], [0, 1, 3.9, 4, 7, 9])
    assert shown == ["off", "red", "red", "green", "off", "red"]


def test_an_extra_arrow_decides_while_it_is_lit(write):
    outer, inner = (point(50, y) + point(60 + y, -10) + point(60 + y, -30) for y in (2, -2))
    bounds = f"<leftBound>{outer}</leftBound><rightBound>{inner}</rightBound>"
    right = f'<lanelet id="3">{bounds}</lanelet>'
    first = lanelet(1, lit(7, 8) + '<successor ref="2"/><successor ref="3"/>')
    arrow = light(8, ("green", 2), ("inactive", 4), extra="<direction>right</direction>")
    parts = first, lanelet(2, x=50), right, light(7, ("red", 2), ("yellow", 2)), arrow
    map = load_quietly(write(commonroad(*parts)))
    shown = {x.toward: "".join(c[0] for c in colours(map, x, range(8))) for x in map.stop_lines}
    assert shown == {"2": "ryryryry", "3": "gyrgrygy"}


@pytest.mark.parametrize(("active", "kind"), [("true", "light"), ("false", "stop")])
def test_a_sign_holds_where_the_light_is_switched_off(write, active, kind):
    own = light(7, ("red", 4), extra=f"<active>{active}</active>")
    parts = lanelet(1, lit(7) + '<trafficSignRef ref="5"/>'), own, sign(5, "206")
    assert lines_of(lw.load_map(write(commonroad(*parts)))) == {("1", 50, kind, None)}


@pytest.mark.parametrize(
    ("faulty", "words"),
    [
        (light(7, ("blue", 4)), "traffic light 7: unknown <color> 'blue'"),
        (light(7, ("red", -4)), "<duration> must be at least 0"),
        (light(7, ("red", 4), offset="soon"), "timeOffset"),
        (light(7, ("red", 4), extra="<direction>up</direction>"), "unknown <direction> 'up'"),
        ("", "references to what the file lacks (lanelet 1: <trafficLightRef> 7)"),
    ],
)
def test_a_faulty_commonroad_light_is_left_out(write, faulty, words):
    assert not load_with_warning(write(commonroad(lanelet(1, lit(7)), faulty)), words).stop_lines


def test_a_commonroad_line_counts_for_both_its_lanelets(write):
    left = lanelet(1, '<adjacentRight ref="2" drivingDir="same"/>')
    left = left.replace("</rightBound>", "<lineMarking>solid</lineMarking></rightBound>")
    right = lanelet(2, '<adjacentLeft ref="1" drivingDir="same"/>', y=-4)
    one, two = lw.load_map(write(commonroad(left, right))).lanes
    assert (one.solid_left, one.solid_right, two.solid_left) == ((), ((0, 50),), ((0, 50),))


def way(id, *points, **values):
    nodes = "".join(local_node(10 * id + k, *each) for k, each in enumerate(points))
    members = "".join(f'<nd ref="{10 * id + k}"/>' for k in range(len(points)))
    return f'{nodes}<way id="{id}">{members}{tags(**values)}</way>'


def member(role, id, type="way"):
    return f'<member type="{type}" role="{role}" ref="{id}"/>'


LINE = way(50, (44, 0), (44, -8), type="stop_line")
STOP_SIGN = way(51, (44, 1), (44, 2), type="traffic_sign", subtype="de206")
YIELDING = member("yield", 1, "relation")


@needs_lanelet2
@pytest.mark.parametrize(
    ("more", "line"),
    [
        (rule("traffic_light"), (50, "light")),
        (rule("traffic_light", member("ref_line", 50)) + LINE, (44, "light")),
        (rule("traffic_sign", member("refers", 51)) + STOP_SIGN, (50, "stop")),
        (rule("right_of_way", YIELDING), (50, "yield")),
        (rule("right_of_way", YIELDING + member("refers", 51)) + STOP_SIGN, (50, "stop")),
        (rule("all_way_stop", YIELDING + member("ref_line", 50)) + LINE, (44, "stop")),
    ],
)
def test_lanelet2_rules(write, more, line):
    assert lines_of(lw.load_map(write(osm(first=RULE_REFERENCE, more=more)))) == {
        ("1", *line, None)
    }


@needs_lanelet2
def test_a_light_that_no_lanelet_names_governs_those_across_its_line(write):
    map = lw.load_map(write(osm(more=rule("traffic_light", member("ref_line", 50)) + LINE)))
    assert lines_of(map) == {(id, 44, "light", None) for id in "13"}


@needs_lanelet2
def test_a_light_whose_line_is_missing_stops_traffic_at_the_lanelets_end(write):
    text = osm(first=RULE_REFERENCE, more=rule("traffic_light", member("ref_line", 50)))
    map = load_with_warning(write(text), "refers to way 50, which the file lacks")
    assert lines_of(map) == {("1", 50, "light", None)}


@needs_lanelet2
def test_two_zebra_lines_make_a_crosswalk(write):
    zebra = way(52, (20, 0), (20, -8), type="zebra") + way(53, (23, -8), (23, 0), type="zebra")
    [crosswalk] = lw.load_map(write(osm(more=zebra))).crosswalks
    assert crosswalk.polygon.bounds == pytest.approx((20, -8, 23, 0))
