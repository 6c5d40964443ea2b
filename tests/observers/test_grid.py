"""The observer `grid`, against shapely."""

import numpy as np
import pytest
import shapely
from scenes import seen, straight_road

import lanewise as lw

GRID = lw.make_observer("grid")
ROAD, ROUTE, STOP, OCCUPIED, FORWARD, LEFTWARD = range(6)


def cells_of(world, id):
    """The polygon of each cell, as (32, 16)."""
    heading, center = world.state(id)[3], world.footprint(id).centroid
    corners = (40 - 2 * np.arange(33))[:, None] + 1j * (8 - np.arange(17))
    corners = corners * np.exp(1j * heading) + complex(center.x, center.y)
    rings = np.stack([corners[:-1, :-1], corners[1:, :-1], corners[1:, 1:], corners[:-1, 1:]], -1)
    return shapely.polygons(np.stack([rings.real, rings.imag], -1))


@pytest.mark.parametrize("name", ["merging", "highway", "roundabout", "intersection"])
def test_the_road_and_its_users_lie_where_shapely_has_them(name):
    world = lw.make_scenario(name).world(2)
    world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
    for _ in range(5):
        world.step(1.6)
        picture, cells = GRID.observe(world.observe(world.ego_id)), cells_of(world, world.ego_id)
        area, centers = world.map.drivable_area, shapely.centroid(cells)
        assert picture[ROAD][shapely.contains(area.buffer(-0.6), centers)].mean() > 0.97
        assert not picture[ROAD][~shapely.contains(area.buffer(0.3), centers)].any()
        bodies = shapely.union_all([world.footprint(id) for id in world.vehicle_ids])
        covered = shapely.area(shapely.intersection(cells, bodies)) / 2
        assert np.abs(picture[OCCUPIED] - covered).max() < 0.3
        assert picture[OCCUPIED].sum() == pytest.approx(covered.sum(), rel=0.1)


def test_speeds_are_relative_but_for_the_egos_own():
    picture = GRID.observe(seen(straight_road(2), (100, 0, 0, 8), (120, 3.5, 0, 16), (90, 0, 0, 0)))
    speeds = picture[FORWARD] / np.maximum(picture[OCCUPIED], 1e-9)
    assert [speeds[20, 8], speeds[10, 4], speeds[25, 8]] == pytest.approx([0.5, 0.5, -0.5])
    assert not picture[LEFTWARD].any()


def test_the_route_is_the_lane_that_needs_no_change():
    road = straight_road(2)
    picture = GRID.observe(seen(road, (100, 0, 0, 8), goal=lw.Goal(road, {"1": (300, 320)})))
    assert np.flatnonzero(picture[ROAD].all(axis=0)).tolist() == [*range(3, 10)]
    assert np.flatnonzero(picture[ROUTE].any(axis=0)).tolist() == [3, 4, 5]


@pytest.mark.parametrize(("kind", "drawn"), [("stop", 3.5), ("yield", 0)])
def test_a_line_to_stop_at_is_drawn(kind, drawn):
    lanes = [{"id": "a", "center": [(0, 0), (200, 0)], "width": 3.5, "speed_limit": 10}]
    fields = {"name": "map", "map": lanes, "vehicles": 1, "ego": {"lane": "a", "s": 10, "speed": 0}}
    world = lw.make_scenario(fields, stop_lines=[{"lane": "a", "s": 32.5, "kind": kind}]).world()
    lines = GRID.observe(world.observe(world.ego_id))[STOP]
    assert lines.sum() == pytest.approx(drawn, abs=0.01)
    assert lines[9].sum() == pytest.approx(drawn, abs=0.2)  # from 20 to 22 m ahead of its centre
