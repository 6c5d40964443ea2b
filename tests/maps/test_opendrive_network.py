"""Links, speed limits and right of way in OpenDRIVE files, and the warning about the rest."""

import math
import re

import pytest
from map_files import cubic, geometry, lane, link, opendrive, road, section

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
        (road(2, x=120), section(lane(-1, after=-1)), "lie apart (1/0/-1 to 2/0/-1)"),
        (road(2, x=100), section(lane(-1, after=1)), "face each other (1/0/-1 and 2/0/1)"),
        (road(2, x=100, y=-4, heading=math.pi), section(lane(-1, after=-1)), "face each other"),
        (road(2, x=100), section(lane(-1, after=-5)), "missing lanes (2/0/-5)"),
    ],
)
def test_a_link_that_cannot_be_driven_is_dropped_and_named(load, onward, lanes, words):
    with pytest.warns(UserWarning, match=re.escape(words)):
        assert not links(load(road(1, lanes, links=link("successor", 2, "start")), onward))


def test_one_warning_names_all_that_is_ignored(load):
    extra = """<signals><signal dynamic="yes"/><signal type="206"/><signal type="294"/></signals>
        <objects><object type="obstacle" s="50" t="-2"/><object type="crosswalk"/></objects>"""
    solid = lane(-1, extra='<roadMark type="solid"/>')
    plan = geometry(length=50) + geometry(s=50, x=55, length=50)
    with pytest.warns(UserWarning, match="input.xml: ignored") as caught:
        load(
            road(1, section(lane(1, type="bidirectional"), solid, lane(-2)), plan=plan, extra=extra)
        )
    [warning] = caught
    assert warning.filename == __file__
    assert set(str(warning.message).split("ignored ")[1].split("; ")) == {
        "gaps between geometries (road 1)",
        "traffic lights",
        "traffic signs (type 206)",
        "stop lines",
        "the second direction of two-way lanes (road 1)",
        "lines that forbid a lane change",
        "crosswalks",
        "objects on the road (road 1)",
    }


def test_what_does_not_change_driving_gives_no_warning(load, recwarn):
    objects = """<objects><object type="tree" s="50" t="-9"/><object type="patch" s="9" t="1"/>
        <object type="gantry" s="50" t="0" zOffset="6"/></objects>"""
    load(road(1, section(lane(-1, extra='<roadMark type="solid"/>')), extra=objects))
    assert not recwarn
