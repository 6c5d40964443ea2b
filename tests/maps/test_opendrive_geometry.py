"""The shapes of OpenDRIVE lanes against closed forms."""

import math

import numpy as np
import pytest
import shapely
from map_files import cubic, geometry, lane, opendrive, road, section

import lanewise as lw


@pytest.fixture
def load(write):
    return lambda *parts, **options: lw.load_map(write(opendrive(*parts)), **options)


def reference_line(map):
    return map.lane("1/0/-1").left_border


def distances(line, points):
    return shapely.distance(shapely.LineString(line), shapely.points(points))


def test_a_straight_has_two_points_and_a_lane_each_way(load):
    map = load(road())
    assert [each.id for each in map.lanes] == ["1/0/1", "1/0/-1"]
    assert map.lane("1/0/-1").center.tolist() == [[0, -2], [100, -2]]
    assert map.lane("1/0/1").center.tolist() == [[100, 2], [0, 2]]


@pytest.mark.parametrize("radius", [8, -30, 2000])
def test_an_arc_is_sampled_evenly_within_five_millimetres(load, radius):
    map = load(road(length=40, shape=f'<arc curvature="{1 / radius}"/>'))
    angles = np.linspace(0, 40 / radius, 500)
    exact = np.column_stack([(radius + 2) * np.sin(angles), radius - (radius + 2) * np.cos(angles)])
    center = map.lane("1/0/-1").center
    assert 0.001 < distances(center, exact).max() < 0.005
    assert np.ptp(np.linalg.norm(np.diff(center, axis=0), axis=1)) < 1e-9


def test_a_full_circle_is_not_taken_for_a_point(load):
    map = load(road(length=100 * math.pi, shape='<arc curvature="0.02"/>'))
    assert map.lane("1/0/-1").length == pytest.approx(math.tau * 52, rel=1e-4)


def test_a_spiral_ends_at_the_fresnel_integrals(load):
    map = load(road(shape=f'<spiral curvStart="0" curvEnd="{math.pi / 100}"/>'))
    np.testing.assert_allclose(reference_line(map)[-1], [77.98934004, 43.82591474])


def test_a_spiral_of_constant_curvature_is_an_arc(load):
    map = load(road(shape='<spiral curvStart="0.01" curvEnd="0.01"/>'))
    np.testing.assert_allclose(
        reference_line(map)[-1], [100 * math.sin(1), 100 - 100 * math.cos(1)]
    )


def test_a_poly3_is_as_long_as_its_length_says(load):
    length = 25 * (math.sqrt(2) + math.asinh(1))  # of the parabola, up to u = 50
    map = load(road(length=length, shape='<poly3 a="0" b="0" c="0.01" d="0"/>'))
    np.testing.assert_allclose(reference_line(map)[-1], [50, 25], atol=1e-3)


@pytest.mark.parametrize(
    ("span", "u", "v"),
    [('pRange="normalized"', 100, 10), ("", 100, 10), ('pRange="arcLength"', 1, 0.001)],
)
def test_a_param_poly3_in_each_range(load, span, u, v):
    shape = f'<paramPoly3 aU="0" bU="{u}" cU="0" dU="0" aV="0" bV="0" cV="{v}" dV="0" {span}/>'
    x, y = reference_line(load(road(shape=shape))).T
    np.testing.assert_allclose(y, x**2 / 1000, atol=1e-9)
    assert x[-1] == pytest.approx(100)


def test_s_is_the_arc_length_of_a_param_poly3_that_starts_at_rest(load):
    shape = '<paramPoly3 aU="0" bU="0" cU="100" dU="0" aV="0" bV="0" cV="0" dV="0"/>'
    map = load(road(1, section(lane(-1)) + section(lane(-1), s=30), shape=shape))
    np.testing.assert_allclose(map.lane("1/0/-1").center[[0, -1]], [[0, -2], [30, -2]], atol=0.01)


def test_offsets_and_widths_add_up(load):
    lanes = section(lane(-1, cubic("width", 1), type="median"), lane(-2, cubic("width", 3, c=1e-4)))
    x, y = load(road(1, cubic("laneOffset", 0.5, 0.01) + lanes)).lane("1/0/-2").right_border.T
    np.testing.assert_allclose(y, 0.5 + 0.01 * x - 1 - 3 - 1e-4 * x**2)


def test_there_is_no_offset_before_the_first_record(load):
    map = load(road(1, cubic("laneOffset", 0, 0.02, s=50) + section(lane(-1))))
    assert distances(reference_line(map), [[0, 0], [50, 0], [100, 1]]).max() < 1e-9


@pytest.mark.parametrize("sign", [-1, 1])
def test_right_borders_as_coordinates_or_as_distances(load, sign):
    lanes = lane(-1, cubic("border", sign * 3)), lane(-2, cubic("border", sign * 7)), lane(-3)
    map = load(road(1, section(*lanes)))
    assert [each.center[0, 1] for each in map.lanes] == [-1.5, -5, -9]


def test_a_width_stops_at_zero(load):
    map = load(road(1, section(lane(-1, cubic("width", 3, -0.05)), lane(-2))))
    assert map.lane("1/0/-1").width[-1] == 0
    assert distances(map.lane("1/0/-2").center, [[0, -5], [60, -2], [100, -2]]).max() < 0.01


def test_a_lane_without_any_width_is_left_out(load):
    map = load(road(1, section(lane(-1), lane(-2, cubic("width", 0)))))
    assert [(each.id, each.right) for each in map.lanes] == [("1/0/-1", None)]


def test_a_jump_in_width_does_not_skew_the_straight_before_it(load):
    map = load(road(1, section(lane(-1, cubic("width", 3) + cubic("width", 5, s=50)))))
    assert distances(map.lane("1/0/-1").center, [[48, -1.5], [50, -2.5]]).max() < 1e-9


def test_headings_hold_up_to_a_kink(load):
    widths = cubic("width", 3) + cubic("width", 3, 0.2, s=50)
    map = load(road(1, section(lane(-1, widths))))
    assert map.project(47, -1.5).heading == pytest.approx(0, abs=0.005)
    assert map.project(53, -1.8).heading == pytest.approx(-math.atan(0.1), abs=0.005)


@pytest.mark.filterwarnings("ignore:.*corners too sharp:UserWarning")
def test_a_lane_inside_a_tight_corner_does_not_double_back(load):
    plan = (
        geometry(length=50)
        + geometry('<arc curvature="-1"/>', s=50, x=50, length=math.pi / 2)
        + geometry(s=50 + math.pi / 2, x=51, y=-1, heading=-math.pi / 2, length=50)
    )
    center = load(road(plan=plan, length=100 + math.pi / 2)).lane("1/0/-1").center
    assert shapely.LineString(center).is_simple
    assert distances(center, [[40, -2], [49, -11]]).max() < 0.5


def test_elevation_follows_a_bridge_on_a_straight(load):
    profile = f"<elevationProfile>{cubic('elevation', 1, 0.24, -0.0024)}</elevationProfile>"
    for each in load(road(extra=profile)).lanes:
        x = each.center[:, 0]
        np.testing.assert_allclose(each.elevation, 1 + 0.24 * x - 0.0024 * x**2)
        assert each.elevation.max() == pytest.approx(7, abs=0.1)


def test_the_header_offset_is_an_option(write):
    header = f'<offset x="1000" y="20" z="3" hdg="{math.pi / 2}"/>'
    path = write(opendrive(road(x=10), header=header))
    assert lw.load_map(path).lane("1/0/-1").center[0].tolist() == [10, -2]
    moved = lw.load_map(path, header_offset=True).lane("1/0/-1")
    np.testing.assert_allclose(moved.center, [[1002, 30], [1002, 130]])
    assert moved.elevation.tolist() == [3, 3]


def test_a_namespace_and_the_files_name_do_not_matter(write):
    text = opendrive(road()).replace("<OpenDRIVE>", '<OpenDRIVE xmlns="urn:roads">')
    assert len(lw.load_map(write(text, "map.OSM")).lanes) == 2
