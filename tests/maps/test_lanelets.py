"""CommonRoad files as maps."""

import pytest
from map_files import commonroad, lanelet, load_with_warning, point, sign

import lanewise as lw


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
    for words in (
        "stop lines",
        "signs (276)",
        "lights",
        "obstacles (7)",
        "'2' has its left border on its right",
    ):
        assert words in str(warning.message)


@pytest.mark.parametrize(
    ("code", "value", "limit"),
    [
        ("274", "30kmh", 30 / 3.6),
        ("274", " 30 KM/H ", 30 / 3.6),
        ("R2-1", "25 mph", 11.176),
        ("274", "12 m/s", 12),
        ("274", "1e1", 10),
        ("274-60", "", 60 / 3.6),
        ("274.1", "", 30 / 3.6),
        ("310", "", 50 / 3.6),
        # MAX_SPEED in commonroad-io's tables of the other countries
        *((code, 8.5, 8.5) for code in ("3.24", "R15", "C43", "B14", "\u03a1-32", "B31")),
    ],
)
def test_the_signs_of_all_countries_and_speeds_with_units(write, code, value, limit):
    extra = '<laneletType>highway</laneletType><trafficSignRef ref="9"/>'
    map = lw.load_map(write(commonroad(lanelet(1, extra), sign(9, code, value))))
    assert map.lanes[0].speed_limit == pytest.approx(limit)


@pytest.mark.parametrize(
    ("country", "start", "end"),
    [
        ("DEU", "274", "278"),
        ("ZAM", "274.1", "274.2"),
        ("DEU", "274", "282"),
        ("FRA", "B14", "B31"),
    ],
)
def test_a_limit_holds_until_a_sign_ends_it(write, country, start, end):
    signs = {1: '<trafficSignRef ref="8"/>', 3: '<trafficSignRef ref="9"/>'}
    kind = "<laneletType>country</laneletType>"
    chain = [
        lanelet(
            id, f'<predecessor ref="{id - 1}"/>' * (id > 1) + kind + signs.get(id, ""), x=50 * id
        )
        for id in (1, 2, 3, 4)
    ]
    text = commonroad(*chain, sign(8, start, 9), sign(9, end))
    text = text.replace("<commonRoad ", f'<commonRoad benchmarkID="{country}_Own-1_1_T-1" ')
    limits = [each.speed_limit for each in lw.load_map(write(text)).lanes]
    assert limits == pytest.approx([9, 9, 100 / 3.6, 100 / 3.6])


@pytest.mark.parametrize(
    ("extra", "is_lane"),
    [
        ("<laneletType>restricted_area</laneletType>", False),
        (
            "<userOneWay>bicycle</userOneWay><userBidirectional>pedestrian</userBidirectional>",
            False,
        ),
        ("<userOneWay>train</userOneWay>", False),
        ("<userOneWay>bus</userOneWay><userOneWay>taxi</userOneWay>", False),
        ("<userOneWay>bus</userOneWay><userOneWay>car</userOneWay>", True),
        ("<userOneWay>vehicle</userOneWay><userBidirectional>bicycle</userBidirectional>", True),
    ],
)
def test_only_lanelets_that_cars_may_use_are_lanes(write, extra, is_lane):
    map = lw.load_map(write(commonroad(lanelet(1), lanelet(2, extra, y=4))))
    assert len(map.lanes) == 1 + is_lane


ODD = {
    "lanelet 1: <successor> 77": ('<successor ref="77"/>', ""),
    "lanelet 1: <adjacentLeft> 77": ('<adjacentLeft ref="77" drivingDir="same"/>', ""),
    "lanelet 1: <trafficSignRef> 77": ('<trafficSignRef ref="77"/>', ""),
    "lanelet 1: <speedLimit> must be above 0": ("<speedLimit>0</speedLimit>", ""),
    "traffic sign 9: <additionalValue> is missing": ('<trafficSignRef ref="9"/>', sign(9, "274")),
    "traffic sign 9: <additionalValue> must be a number": (
        '<trafficSignRef ref="9"/>',
        sign(9, "274", "slow"),
    ),
    "lanelet 3: <x> of <point> must be finite": (
        '<successor ref="3"/>',
        lanelet(3, x=float("nan")),
    ),
    "lanelet 3: <lanelet> has no <leftBound>": (
        '<adjacentLeft ref="3" drivingDir="same"/>',
        '<lanelet id="3"><successor ref="1"/></lanelet>',
    ),
    "repeat an id (lanelet 2)": ("", lanelet(2, y=90)),
    "without an id (<lanelet>)": ("", lanelet("", y=90)),
}


@pytest.mark.parametrize("words", ODD)
def test_an_odd_element_is_named_and_the_rest_is_read(write, words):
    def text(inner="", more=""):
        return commonroad(lanelet(1, '<successor ref="2"/>' + inner), lanelet(2, x=50), more)

    clean = lw.load_map(write(text()))
    assert load_with_warning(write(text(*ODD[words])), words) is clean
