"""Links, speed limits and right of way in OpenDRIVE files, and the warning about the rest."""

import math
import re

import pytest
from map_files import cubic, geometry, lane, link, load_with_warning, opendrive, road, section

import lanewise as lw

THROUGH = section(lane(1, before=1, after=1), lane(-1, before=-1, after=-1))


@pytest.fixture
def load(write):
    return lambda *parts: lw.load_map(write(opendrive(*parts)))


def links(map):
    return {(each.id, onward) for each in map.lanes for onward in each.successors}


def neighbours(map):
    return {
        each.id[4:]: tuple(id and id[4:] for id in (each.left, each.right)) for each in map.lanes
    }


def road_type(name, speed="", s=0):
    return f'<type s="{s}" type="{name}">{speed and f"<speed {speed}/>"}</type>'


def connection(incoming, onward, *pairs, role="connectingRoad"):
    lane_links = "".join(f'<laneLink from="{a}" to="{b}"/>' for a, b in pairs)
    return f"""<connection incomingRoad="{incoming}" {role}="{onward}" contactPoint="start">
        {lane_links}</connection>"""


def test_neighbours_run_the_same_way(load):
    lanes = section(lane(2), lane(1), lane(-1), lane(-2, type="onRamp"), lane(-3, type="shoulder"))
    assert neighbours(load(road(1, lanes))) == {
        "2": ("1", None),
        "1": (None, "2"),
        "-1": (None, "-2"),
        "-2": ("-1", None),
    }


def test_left_hand_traffic(load):
    map = load(road(1, section(lane(2), lane(1), lane(-1)), attributes='rule="LHT"'))
    assert map.lane("1/0/1").center.tolist() == [[0, 2], [100, 2]]
    assert map.lane("1/0/-1").center.tolist() == [[100, -2], [0, -2]]
    assert neighbours(map) == {"2": (None, "1"), "1": ("2", None), "-1": (None, None)}


def test_a_reversed_lane_is_a_neighbour_across_the_centre(load):
    map = load(road(1, section(lane(1, attributes='direction="reversed"'), lane(-1))))
    assert map.lane("1/0/1").center.tolist() == [[0, 2], [100, 2]]
    assert neighbours(map) == {"1": (None, "-1"), "-1": ("1", None)}


def test_roads_that_meet_end_to_end(load):
    lanes = section(lane(1, after=-1), lane(-1, after=1))
    map = load(road(1, lanes, links=link("successor", 2, "end")), road(2, x=200, heading=math.pi))
    assert links(map) == {("1/0/-1", "2/0/1"), ("2/0/-1", "1/0/1")}


def test_a_ring_road_leads_to_itself(load):
    shape, back = '<arc curvature="0.02"/>', link("successor", 1, "start")
    map = load(road(1, THROUGH, links=back, length=100 * math.pi, shape=shape))
    assert links(map) == {("1/0/-1", "1/0/-1"), ("1/0/1", "1/0/1")}


def test_links_pass_over_a_section_too_short_to_keep(load):
    starts = [0, 50, 50.001, 50.05]
    map = load(road(1, "".join(section(lane(-1, after=-1), s=s) for s in starts)))
    assert links(map) == {("1/0/-1", "1/2/-1"), ("1/2/-1", "1/3/-1")}


def test_sections_without_any_link_are_joined_where_they_fit(load):
    map = load(road(1, section(lane(1), lane(-1), lane(-2)) + section(lane(1), lane(-1), s=50)))
    assert links(map) == {("1/0/-1", "1/1/-1"), ("1/1/1", "1/0/1")}


def test_a_single_sided_section_continues_the_other_side(load):
    first = section(lane(1, cubic("width", 3, 0.01)), lane(-1, after=-1))
    map = load(road(1, first + section(lane(-1), s=50, attributes='singleSide="true"')))
    assert map.lane("1/1/1").width.tolist() == [4, 3.5]
    assert links(map) == {("1/0/-1", "1/1/-1"), ("1/1/1", "1/0/1")}


def test_a_lane_that_tapers_out_ends_there(load):
    first = section(lane(-1, after=-1), lane(-2, cubic("width", 4, -0.08), after=-1))
    assert links(load(road(1, first + section(lane(-1), s=50)))) == {("1/0/-1", "1/1/-1")}


def test_a_junction_whose_id_is_also_a_roads(load):
    limit = road_type("rural", 'max="70" unit="km/h"')
    ends = link("predecessor", 1, "end") + link("successor", 3, "start")
    map = load(
        road(1, section(lane(-1)), links=link("successor", 3), extra=limit),
        road(2, section(lane(-1, after=-1)), x=100, links=ends, attributes='junction="3"'),
        road(3, section(lane(-1)), x=200, links=link("predecessor", 3)),
        f'<junction id="3">{connection(1, 2, (-1, -1))}</junction>',
    )
    assert links(map) == {("1/0/-1", "2/0/-1"), ("2/0/-1", "3/0/-1")}
    assert [each.speed_limit * 3.6 for each in map.lanes] == pytest.approx([70, 70, 50])


def test_a_direct_junction_links_both_ways(load):
    through = connection(1, 2, (-1, -1), (1, 1), role="linkedRoad")
    map = load(
        road(1, links=link("predecessor", 9) + link("successor", 9)),
        road(2, x=100, links=link("predecessor", 9)),
        f'<junction id="9" type="direct">{through}</junction>',
    )
    assert links(map) == {("1/0/-1", "2/0/-1"), ("2/0/1", "1/0/1")}


def test_priorities_are_ranked(load):
    ranks = '<junction id="9"><priority high="1" low="2"/><priority high="2" low="3"/></junction>'
    map = load(*(road(id, section(lane(-1)), y=10 * id) for id in (1, 2, 3)), ranks)
    assert [each.priority for each in map.lanes] == [2, 1, 0]


@pytest.mark.parametrize(
    ("record", "limit"),
    [
        (road_type("town", 'max="20"'), 20),
        (road_type("town", 'max="20" unit="m/s"'), 20),
        (road_type("town", 'max="72" unit="km/h"'), 20),
        (road_type("town", 'max="50" unit="mph"'), 22.352),
        (road_type("town", 'max="72" unit="KMH"'), 20),
        (road_type("town", 'max="50 mph"'), 22.352),
        (road_type("town", 'max="no limit"'), 130 / 3.6),
        (road_type("rural", 'max="undefined"'), 100 / 3.6),
        (road_type("motorway"), 130 / 3.6),
        ("", 50 / 3.6),
    ],
)
def test_speed_limits(load, record, limit):
    own = lane(-1, extra='<speed sOffset="0" max="36" unit="km/h"/>')
    map = load(road(1, section(lane(1), own), extra=record))
    assert [each.speed_limit for each in map.lanes] == pytest.approx([limit, 10])


def test_the_limit_that_holds_longest_is_the_lanes(load):
    records = road_type("town", 'max="10"') + road_type("town", 'max="20"', s=30)
    with pytest.warns(UserWarning, match="changes of speed limit"):
        assert load(road(extra=records)).lanes[0].speed_limit == 20


@pytest.mark.parametrize(
    ("onward", "lanes", "words"),
    [
        (road(2, x=130), section(lane(-1, after=-1)), "lie apart (1/0/-1 to 2/0/-1)"),
        (road(2, x=100), section(lane(-1, after=1)), "face each other (1/0/-1 and 2/0/1)"),
        (road(2, x=100, y=-4, heading=math.pi), section(lane(-1, after=-1)), "face each other"),
        (road(2, x=100), section(lane(-1, after=-5)), "missing lanes (2/0/-5)"),
    ],
)
def test_a_link_that_cannot_be_driven_is_dropped_and_named(load, onward, lanes, words):
    with pytest.warns(UserWarning, match=re.escape(words)):
        assert not links(load(road(1, lanes, links=link("successor", 2, "start")), onward))


def test_one_warning_names_all_that_is_ignored(load):
    extra = """<signals><signal dynamic="yes" type="7"/><signal type="101"/>
        <signal id="3" type="294" s="9"/></signals>
        <objects><object type="obstacle" s="50" t="-2"/></objects>"""
    plan = geometry(length=50) + geometry(s=50, x=55, length=50)
    with pytest.warns(UserWarning, match="input.xml: ignored") as caught:
        load(road(1, section(lane(1, type="bidirectional"), lane(-1)), plan=plan, extra=extra))
    [warning] = caught
    assert warning.filename == __file__
    assert set(str(warning.message).split("ignored ")[1].split("; ")) == {
        "gaps between geometries (road 1)",
        "changing signals (type 7)",
        "traffic signs (type 101)",
        "stop lines without a light or a sign (road 1: signal 3)",
        "the second direction of two-way lanes (road 1)",
        "objects on the road (road 1)",
    }


def test_what_does_not_change_driving_gives_no_warning(load, recwarn):
    objects = """<objects><object type="tree" s="50" t="-9"/><object type="patch" s="9" t="1"/>
        <object type="gantry" s="50" t="0" zOffset="6"/></objects>"""
    load(road(1, section(lane(-1, extra='<roadMark type="solid"/>')), extra=objects))
    assert not recwarn


def junction_of(lanes, entry, onward_x=200, ends=None):
    """Road 1 leads through road 2, in junction 9, to road 3."""
    ends = link("predecessor", 1, "end") + link("successor", 3, "start") if ends is None else ends
    return opendrive(
        road(1, lanes, links=link("successor", 9)),
        road(2, lanes, x=100, links=ends, attributes='junction="9"'),
        road(3, lanes, x=onward_x, links=link("predecessor", 9)),
        f'<junction id="9">{entry}</junction>',
    )


@pytest.mark.parametrize("entry", [connection(1, 2, (-1, -1)), connection(1, 2), ""])
@pytest.mark.parametrize("ends", [None, ""])
def test_lanes_without_links_are_joined_where_their_roads_are(write, entry, ends):
    text = junction_of(section(lane(1), lane(-1), lane(-2)), entry, ends=ends)
    map = load_with_warning(write(text), "the lack of a link between lanes that meet (")
    forward = {(f"{id}/0/{own}", f"{id + 1}/0/{own}") for id in (1, 2) for own in (-1, -2)}
    assert links(map) == forward | {("3/0/1", "2/0/1"), ("2/0/1", "1/0/1")}


def test_a_break_between_linked_roads_is_named(write):
    text = junction_of(section(lane(-1)), connection(1, 2, (-1, -1)), onward_x=210)
    map = load_with_warning(write(text), "lanes neither meet nor are linked (2 and 3)")
    assert links(map) == {("1/0/-1", "2/0/-1")}


def test_lanes_are_not_joined_where_roads_only_touch_or_lanes_taper(load):
    assert not links(load(road(1), road(2, x=100)))
    closing = section(lane(-1, after=-1), lane(-2, cubic("width", 4, -0.04)))
    opening = section(lane(-1), lane(-2, cubic("width", 0, 0.04)))
    map = load(road(1, closing, links=link("successor", 2, "start")), road(2, opening, x=100))
    assert links(map) == {("1/0/-1", "2/0/-1")}


def test_left_hand_traffic_without_a_rule_is_told_by_its_junctions(write):
    lanes = section(*(lane(id, before=id, after=id) for id in (1, 2, 3)))
    text = junction_of(lanes, connection(1, 2, (1, 1), (2, 2), (3, 3)))
    ruled = lw.load_map(write(text.replace("<road ", '<road rule="LHT" ')))
    assert ruled.lane("1/0/1").successors == ("2/0/1",)
    assert load_with_warning(write(text), "the rule to keep right") is ruled


def access(rule, *users, offset=0):
    return "".join(
        f'<access sOffset="{offset}" rule="{rule}" restriction="{each}"/>' for each in users
    )


@pytest.mark.parametrize(
    ("second", "words", "is_lane"),
    [
        (
            lane(-2, attributes='roadWorks="true"'),
            "closed for road works (lane -2 of road 1)",
            False,
        ),
        (lane(-2, extra=access("deny", "truck", "passengerCar")), "closed to cars (lane -2", False),
        (lane(-2, extra=access("allow", "bus", "taxi")), "closed to cars", False),
        (
            lane(-2, extra='<access sOffset="0" rule="allow"><restriction type="bus"/></access>'),
            "closed to cars",
            False,
        ),
        (lane(-2, type="drivng"), "unknown type (lane -2 of road 1: 'drivng')", False),
        (lane(-2, extra=access("allow", "bus", "passengerCar")), "access rules", True),
        (lane(-2, extra=access("deny", "truck")), "access rules", True),
        (lane(-2, extra=access("allow", "bus", offset=60)), "access rules", True),
    ],
)
def test_a_closed_lane_is_no_road_but_keeps_its_width(write, second, words, is_lane):
    text = opendrive(road(1, section(lane(-1), second, lane(-3, type="shared"))))
    map = load_with_warning(write(text), words)
    assert len(map.lanes) == 2 + is_lane
    assert map.lane("1/0/-3").center.tolist() == [[0, -10], [100, -10]]


def two_roads(lanes=None, *, before="", more="", **first):
    plan = geometry(length=60) + geometry(s=60, x=60, length=40)
    links = before + link("successor", 2, "start")
    start = road(1, lanes or section(lane(-1, after=-1)), links=links, **{"plan": plan} | first)
    return opendrive(start, road(2, section(lane(-1)), x=100), more)


def one_lane(*others, **options):
    return section(lane(-1, after=-1, **options), *others)


ODD = {
    "missing junctions (road 1 to junction 8)": two_roads(before=link("predecessor", 8)),
    "missing roads (road 1 to road 8)": two_roads(before=link("predecessor", 8, "end")),
    "missing roads (junction 9 to road 8)": two_roads(
        more=f'<junction id="9">{connection(1, 8)}</junction>'
    ),
    "priorities of missing roads": two_roads(
        more='<junction id="9"><priority high="1" low="8"/></junction>'
    ),
    "repeat an id (road 2)": two_roads(more=road(2, y=50)),
    "without an id (<junction>)": two_roads(more="<junction/>"),
    "road 3: <geometry> x must be finite": two_roads(more=road(3, x="nan")),
    "road 3: <geometry> has no <line>": two_roads(more=road(3, shape="<bezier/>")),
    "road 3: <road> has no <planView>": two_roads(more='<road id="3"/>'),
    "road 1: <road> length must be a number": two_roads(length=""),
    "contradict the geometries' positions (road 1)": two_roads(
        plan=geometry(length=60) + geometry(x=60, length=40)
    ),
    "s or length that contradict": two_roads(
        plan=geometry(length=6) + geometry(s=60, x=60, length=40)
    ),
    "beyond their road (road 1)": two_roads(one_lane() + section(lane(-1), s=500)),
    "road 1: <lane> -2 has neither": two_roads(one_lane(lane(-2, ""))),
    "road 1: <lane> id -1 is repeated": two_roads(one_lane(lane(-1, cubic("width", 9)))),
    "against the sign of a lane's id (road 1)": two_roads(
        one_lane().replace("<left></left>", "").replace("right>", "left>")
    ),
    "lane -1 of road 1: <width> a must be finite": two_roads(
        one_lane(extra=cubic("width", "nan", s=9))
    ),
    "lane -1 of road 1: <predecessor> id must be a whole": two_roads(one_lane(before="None")),
    "road 1: <elevation> a must be finite": two_roads(
        extra=f"<elevationProfile>{cubic('elevation', 'nan')}</elevationProfile>"
    ),
    "road 1: unknown <speed> max unit 'knots'": two_roads(
        extra=road_type("town", 'max="9" unit="knots"')
    ),
    "road 1: <speed> max is missing": two_roads(one_lane(extra="<speed/>")),
    "road 1: <object> s is missing": two_roads(extra='<objects><object type="pole"/></objects>'),
}


@pytest.mark.parametrize("words", ODD)
def test_an_odd_element_is_named_and_the_rest_is_read(write, words):
    clean = lw.load_map(write(two_roads()))
    assert load_with_warning(write(ODD[words]), words) is clean


def test_a_geometry_of_no_length_may_have_any_shape(write):
    empty = geometry('<arc curvature="nan"/>', s=60, x=60, length=-1e-14)
    clean = lw.load_map(write(two_roads()))
    text = two_roads(plan=geometry(length=60) + empty + geometry(s=60, x=60, length=40))
    assert lw.load_map(write(text)) is clean


def test_roads_give_the_same_lanes_in_batches(write, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE", "off")
    paths = section(lane(-1, type="sidewalk"))
    bends = [road(id, y=200 * id, shape='<arc curvature="0.02"/>') for id in range(3)]
    path = write(opendrive(road(8, paths), road(9, paths), *bends))
    whole = lw.load_map(path)
    monkeypatch.setattr("lanewise.maps.opendrive.sampling._BATCH", 2)
    assert lw.load_map(path) is whole
    monkeypatch.setattr("lanewise.maps.opendrive.sampling._MOST_POINTS", 600)
    with pytest.raises(ValueError, match="over 600 in all"):
        lw.load_map(path)
