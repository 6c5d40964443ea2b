import numpy as np
import pytest
import shapely
from PIL import Image, ImageColor
from recording_files import recording
from scenes import straight_road, world_of

import lanewise as lw
from lanewise.cli.show import show
from lanewise.rendering import colors
from lanewise.rendering.canvas import View
from lanewise.rendering.labels import Labels
from lanewise.rendering.overview import Overview
from lanewise.rendering.page import draw_page, panels_of
from lanewise.rendering.route import route_of
from lanewise.scenarios.builtin.names import SCENARIOS


def pixels_at(overview, points, lane_ids=False):
    """(n, 3): the page's colour at each point of the map. Each must be in exactly one panel."""
    page, found = np.array(draw_page(overview, "title", lane_ids)), []
    for point in points:
        places = [
            np.add(corner, view.to_pixels(point)).astype(int)
            for corner, view in panels_of(overview, lane_ids)
            if (np.abs(point - view.center) < view.reach).all()
        ]
        [(column, row)] = places
        found.append(page[row, column])
    return np.array(found)


def rgb(*names):
    return [list(ImageColor.getrgb(name)) for name in names]


def test_a_page_shows_ego_route_goal_and_road_where_they_are():
    scenario = lw.make_scenario("merging")
    _, x, y, _, _ = scenario.world(4).state(0)
    points = [(x + 1, y + 0.5), (80, 0), (107, 1), (120, 1), (103, 6)]
    assert pixels_at(Overview.of(scenario, 4), points).tolist() == rgb(
        colors.EGO, colors.PLAN, colors.GOAL, colors.ASPHALT, colors.GROUND
    )


@pytest.mark.parametrize("heading", [0, np.pi / 2])
def test_a_long_road_is_cut_into_legible_strips_that_show_all_of_it(heading):
    origin = np.array([650_000, 5_400_000])
    overview = Overview(straight_road(1, 2000, origin, heading))
    panels = panels_of(overview, lane_ids=False)
    assert len(panels) > 1
    assert all(view.scale >= 3.5 and max(view.size) <= 1601 for _, view in panels)
    points = origin + np.outer(np.arange(3.0, 2000, 7), (np.cos(heading), np.sin(heading)))
    assert pixels_at(overview, points).max() < 170  # asphalt or an arrow, and never the ground


@pytest.mark.parametrize("heading", [0, np.pi])
def test_arrows_point_the_way_of_the_traffic(heading):
    view = View(np.array([9.0 * np.cos(heading), 0]), 20, (60, 40))
    picture = np.array(Overview(straight_road(1, 100, heading=heading)).draw(view))
    rows, columns = np.nonzero(picture[..., 0] > 110)
    tip, tails = columns[np.abs(rows - 20) < 2].mean(), columns[np.abs(rows - 20) > 9].mean()
    assert (tip - tails) * np.cos(heading) > 10


@pytest.mark.parametrize("name", sorted({*SCENARIOS} - {"hazards"}))  # whose goal is no place
def test_the_route_leads_along_the_road_from_the_ego_to_its_goal(name):
    world = lw.make_scenario(name).world(1)
    route = route_of(world)
    assert route[0] == pytest.approx(world.state(0)[1:3])
    assert world.goal.polygon.distance(shapely.Point(route[-1])) < 0.1
    assert world.map.drivable_area.covers(shapely.LineString(route))
    assert np.hypot(*np.diff(route, axis=0).T).max() < 2


def test_there_is_no_route_to_a_goal_behind_the_ego():
    road = straight_road(1)
    assert len(route_of(world_of(road, (500, 0, 0, 0), goal=lw.Goal(road, {"0": (10, 20)})))) == 0


def test_lane_ids_stand_on_their_lanes_only_if_asked_for():
    overview = Overview(straight_road(3, 100))
    beside_the_text = [(50, 3.5 * k + 0.55) for k in range(3)]
    assert pixels_at(overview, beside_the_text, True).tolist() == rgb(colors.PAPER) * 3
    assert pixels_at(overview, beside_the_text, False).max() < 170


def test_labels_for_one_point_do_not_cover_each_other():
    def covered(count):
        image = Image.new("RGB", (400, 400))
        labels = Labels(image, View(np.zeros(2), 1, image.size), shapely.Polygon())
        for _ in range(count):
            labels.name("12/0/-1", np.zeros((1, 2)))
        labels.draw()
        return (np.array(image) == 255).all(axis=-1).sum()

    assert covered(20) == pytest.approx(20 * covered(1), rel=0.1)


@pytest.mark.filterwarnings("ignore:.*ignored")
@pytest.mark.parametrize("name", ["Town01", "Highway", "two_plus_one"])
def test_routes_on_real_maps_reach_their_goals(data, name):
    scenario = lw.make_scenario(data / "opendrive" / f"{name}.xodr", vehicles=1)
    for seed in range(20):
        world = scenario.world(seed)
        route = route_of(world)
        # A goal on a lane that is only opening may be entered at its very end.
        assert world.goal.polygon.distance(shapely.Point(route[-1])) < 1
        assert np.hypot(*np.diff(route, axis=0).T).max() < 3


def test_show_draws_the_scene_of_a_folder_that_the_seed_picks(write, tmp_path, monkeypatch, capsys):
    write(recording(10, length=100), "a.xml")
    write(recording(10, 30, length=120), "b.xml")
    monkeypatch.chdir(tmp_path)
    show(".", seed=3)
    show("b.xml", seed=3)
    first, _ = capsys.readouterr().out.splitlines()
    assert first == f"1 lane, 2 vehicles, 2 recorded paths, 120 x 4 m. Wrote {tmp_path.name}.png"
    assert (tmp_path / f"{tmp_path.name}.png").read_bytes() == (tmp_path / "b.png").read_bytes()
