"""Lights, signs, crosswalks and solid lines, as they appear in frames."""

from itertools import combinations

import numpy as np
import pytest
import shapely
from pictures import colors_at, has_paint, places_of, where
from PIL import Image, ImageColor, ImageSequence
from scenes import arc, lane, world_of

import lanewise as lw
from lanewise.maps.signals import Crosswalk, StopLine, TrafficLight
from lanewise.rendering import colors, frames
from lanewise.rendering.overview import Overview
from lanewise.rendering.page import draw_page
from lanewise.rendering.roadway import roadway_of
from lanewise.scenarios.mapped import MapScenario

RED, YELLOW, GREEN, OFF = (colors.LIGHTS[name] for name in ("red", "yellow", "green", "off"))
STEADY = [TrafficLight(name, [(name, 10)]) for name in ("red", "yellow", "green")]
CHANGING = [TrafficLight("a", [("red", 1), ("green-yield", 1), ("yellow", 1), ("off", 1)])]
ALONG = np.arange(30.25, 66)  # six periods of dashes


def street(side=-1, east=None, west=None, **signals):
    """Eastwards on the right (-1) or the left (1) of y = 0, and westwards on the other side."""
    y, options = 1.75 * side, {"speed_limit": 10}
    lanes = [
        lane("east", [(0, y), (200, y)], **options, **east or {}),
        lane("west", [(200, -y), (0, -y)], **options, **west or {}),
    ]
    return world_of(lw.Map(lanes, **signals), (20, y, 0, 0))


def fork(lines):
    """The lane `in` runs along y = 0, and parts in three at x = 50."""
    ways = {
        "left": arc(10, -np.pi / 2, 0, (50, 10)),
        "on": [(50, 0), (70, 0)],
        "right": arc(10, np.pi / 2, 0, (50, -10)),
    }
    lanes = [lane("in", [(0, 0), (50, 0)], speed_limit=10, successors=list(ways))]
    lanes += [lane(id, center, speed_limit=10) for id, center in ways.items()]
    return world_of(lw.Map(lanes, stop_lines=lines, lights=STEADY), (45.5, 0, 0, 0))


def painted_share(world, y):
    return np.mean(has_paint(world, *[(x, y) for x in ALONG]))


def test_a_stop_line_and_a_crosswalk_show_their_lights_present_colour():
    crosswalk = Crosswalk((60, -9), (60, 3), light="a")  # its lights stand at the kerbs
    line = StopLine("east", 50, "light", light="a")
    world = street(stop_lines=[line], crosswalks=[crosswalk], lights=CHANGING)
    world.step(0.5)
    for color in (RED, GREEN, YELLOW, OFF):
        assert colors_at(world, (50, -1.75), (50, 1.75)) == [color, colors.ASPHALT]
        beside = places_of(world, color)
        beside = beside[shapely.dwithin(crosswalk.polygon, shapely.points(beside), 3)]
        assert set(np.sign(beside[:, 1])) == {-1, 1}
        assert np.abs(beside[:, 1]) == pytest.approx(4.6, abs=0.7)
        world.step(1.0)


@pytest.mark.parametrize("is_on_successors", [False, True])
def test_each_arrow_of_a_lane_points_its_own_way_in_its_own_colour(is_on_successors):
    lights = {"on": "yellow", "left": "green", "right": "red"}
    world = fork(
        StopLine(way, 0, "light", light=light)
        if is_on_successors
        else StopLine("in", 50, "light", toward=way, light=light)
        for way, light in lights.items()
    )
    left, on, right = (places_of(world, color) - (50, 0) for color in (GREEN, YELLOW, RED))
    assert min(len(left), len(on), len(right)) > 80  # although the ego waits at the line
    left, right = left[left[:, 0] > 0.8], right[right[:, 0] > 0.8]
    assert left[:, 1].min() > 0.2 and left[:, 1].max() > 1.3
    assert right[:, 1].max() < -0.2 and right[:, 1].min() < -1.3
    assert np.abs(on[:, 1]).max() < 0.6 and on[:, 0].max() > left[:, 0].max()


def test_a_light_hides_the_sign_for_the_same_way_only():
    light = StopLine("in", 50, "light", toward="left", light="green")
    for way, has_sign in (("left", False), ("right", True)):
        world = fork([light, StopLine("in", 50, "yield", toward=way)])
        assert bool(len(places_of(world, colors.SIGN_RED))) == has_sign


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("kind", "corners"), [("stop", 8), ("yield", 3)])
def test_a_sign_stands_off_the_road_on_the_side_of_its_lane(side, kind, corners):
    world = street(side, stop_lines=[StopLine("east", 50, kind)])
    red = places_of(world, colors.SIGN_RED)
    assert (side * red[:, 1]).min() > 3.5
    assert np.hypot(*(red - (50, 3.5 * side)).T).max() < 5
    outline = shapely.MultiPoint(red).convex_hull
    squared = shapely.minimum_bounding_radius(outline) ** 2
    assert outline.area / squared == pytest.approx(corners / 2 * np.sin(2 * np.pi / corners), 0.06)
    across = colors_at(world, *[(50, side * y) for y in np.arange(0.5, 3.1, 0.1)])
    assert colors.PAINT in across
    assert (colors.ASPHALT in across) == (kind == "yield")


def test_a_crosswalk_has_stripes_along_the_road_and_no_line_through_it():
    world = street(crosswalks=[Crosswalk((50, -6), (50, 6), 4)], east={"solid_left": [(0, 200)]})
    stripes = places_of(world, colors.ZEBRA)
    assert stripes.min(axis=0) == pytest.approx((48, -3.7), abs=0.2)
    assert stripes.max(axis=0) == pytest.approx((52, 3.7), abs=0.2)
    assert set(colors_at(world, *[(50, y) for y in range(-3, 4)])) == {colors.ASPHALT}


@pytest.mark.parametrize("side", [-1, 1])
def test_a_centre_line_is_dashed_for_those_who_may_cross_it(side):
    solid = {"solid_left" if side < 0 else "solid_right": [(0, 200)]}
    signals = {"stop_lines": [StopLine("east", 190, "stop")]}
    for east, west in ((None, None), (solid, None), (None, solid), (solid, solid)):
        world = street(side, east, west, **signals)
        own, middle, other = (painted_share(world, side * y) for y in (0.45, 0, -0.45))
        assert middle == pytest.approx(1 if east and west else 4 / 6)
        assert (own, other) == (bool(east and not west), bool(west and not east))


def test_a_lane_line_is_solid_along_its_stretch_only():
    lanes = [
        lane("0", [(0, 0), (200, 0)], speed_limit=10, left="1", solid_left=[(30, 48)]),
        lane("1", [(0, 3.5), (200, 3.5)], speed_limit=10, right="0", solid_right=[(30, 48)]),
    ]
    painted = has_paint(world_of(lw.Map(lanes), (20, 0, 0, 0)), *[(x, 1.75) for x in ALONG])
    assert (sum(painted[:18]), sum(painted[18:])) == (18, 9)


def test_one_sign_tells_a_new_limit_and_none_that_of_a_short_link():
    ends, limits = [0, 100, 105, 200, 300], [50, 20, 50, 30]  # m and km/h
    road = lw.Map(
        lane(
            f"{row}/{k}",
            [(ends[k], 3.5 * row), (ends[k + 1], 3.5 * row)],
            speed_limit=limit / 3.6,
            successors=[f"{row}/{k + 1}"] if k < 3 else [],
        )
        for k, limit in enumerate(limits)
        for row in range(3)
    )
    assert [sign.face for sign in roadway_of(road).signs.all] == ["30"]
    ring = places_of(world_of(road, (190, 0, 0, 0)), colors.SIGN_RED)
    assert ring[:, 0].min() > 200 and ring[:, 0].max() < 215 and ring[:, 1].max() < -1.75


def test_a_sign_stays_upright_when_the_picture_turns():
    def sign(heading):
        way = np.array([np.cos(heading), np.sin(heading)])
        road = lw.Map([lane("a", [0 * way, 99 * way])], stop_lines=[StopLine("a", 50, "yield")])
        return where(frames.render(world_of(road, (*20 * way, heading, 0))), colors.SIGN_RED)

    upright = sign(0)
    assert upright[:, 1].mean() < (upright[:, 1].min() + upright[:, 1].max()) / 2  # it points down
    assert sign(2.5).mean(axis=0) == pytest.approx(upright.mean(axis=0), abs=0.5)


def test_a_map_without_an_episode_has_its_lights_off():
    road = street(stop_lines=[StopLine("east", 50, "light", light="red")], lights=STEADY).map
    page = np.array(draw_page(Overview(road), "title"))
    assert len(where(page, OFF)) > 50 and not len(where(page, RED))


def test_a_gif_shows_each_colour_of_a_light_in_turn(tmp_path):
    phases = [("red", 0.2), ("yellow", 0.2), ("red", 0.4), ("green", 0.2), ("red", 9)]
    line = StopLine("east", 50, "light", light="a")
    road = street(stop_lines=[line], lights=[TrafficLight("a", phases, offset=-0.01)]).map

    class Street(MapScenario):
        def build_map(self):
            return road

    scenario = Street(map="merging", vehicles=1, ego={"lane": "east", "s": 30}, time_limit=1.2)
    lw.record_video(scenario.world(0), tmp_path / "a.gif")
    seen = []
    with Image.open(tmp_path / "a.gif") as gif:
        for frame in ImageSequence.Iterator(gif):
            used = np.array([color for _, color in frame.convert("RGB").getcolors()])
            for name, color in colors.LIGHTS.items():
                is_shown = np.abs(used - ImageColor.getrgb(color)).max(axis=1).min() < 8
                if is_shown and name != "off" and seen[-1:] != [name]:
                    seen.append(name)
    assert seen == [name for name, _ in phases]


@pytest.mark.filterwarnings("ignore")
def test_a_real_towns_signs_keep_off_the_road_and_each_other(data):
    road = lw.load_map(data / "sumo" / "cologne8" / "cologne8.net.xml")
    plates = shapely.points([sign.middle(1.3) for sign in roadway_of(road).signs.all])
    assert len(plates) > 20
    assert shapely.distance(road.drivable_area, plates).min() > 1.3
    assert min(one.distance(other) for one, other in combinations(plates, 2)) > 2.6
