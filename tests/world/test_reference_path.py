import itertools
import pickle

import numpy as np
import pytest
import shapely
from scenes import arc, lane, on_ring, ring_road, seen, straight_road, world_of

import lanewise as lw

UTM = (690_000.0, 5_330_000.0)


def ids(view):
    return [each.id for each in view.route]


def line(id, start, end, y=0.0, **links):
    return lane(id, [(start, y), (end, y)], speed_limit=links.pop("speed_limit", 10), **links)


def ramp_road(**ramp):
    """A ramp that ends beside the main road, whose line forbids changing onto the ramp."""
    main = line("main", 0, 300, right="ramp", solid_right=[(0, 300)])
    return lw.Map([main, line("ramp", 0, 100, -3.5, left="main", **ramp)])


def exit_road():
    """A lane opens on the right after 100 m, and turns off after 200 m."""
    return lw.Map(
        [
            line("before", 0, 100, successors=["beside"]),
            line("beside", 100, 200, successors=["after"], right="slip"),
            line("after", 200, 400),
            line("slip", 100, 200, -3.5, successors=["exit"], left="beside"),
            lane("exit", arc(40, np.pi / 2, 0, (200, -43.5)), speed_limit=8),
        ]
    )


@pytest.mark.parametrize("origin", [(0, 0), UTM])
def test_a_straight_road_has_its_closed_form(origin):
    direction, normal = np.array([0.6, 0.8]), np.array([-0.8, 0.6])
    heading = np.arctan2(0.8, 0.6)
    road = straight_road(3, origin=origin, heading=heading)
    view = seen(road, (*(origin + 100 * direction + 0.4 * normal), heading, 10))
    path = view.reference_path(ahead=60, behind=20)
    assert (ids(view), path.s.tolist(), path.dead_end) == (["0"], [*range(-20, 61)], np.inf)
    np.testing.assert_allclose(path.points - origin, np.outer(100 + path.s, direction), atol=1e-3)
    columns = [path.heading, path.curvature, path.left_bound, path.right_bound, path.speed_limit]
    np.testing.assert_allclose(
        np.transpose(columns), [[heading, 0, 8.75, -1.75, 30]] * 81, atol=1e-3
    )

    frenet = np.array([[-500, 3], [-0.5, -2], [33.3, 7], [400, -1]])  # two lie past its ends
    points = origin + (100 + frenet[:, :1]) * direction + frenet[:, 1:] * normal
    np.testing.assert_allclose(path.to_frenet(points), frenet, atol=2e-3)
    np.testing.assert_allclose(path.from_frenet(frenet)[:, :2] - points, 0, atol=2e-3)


def test_it_goes_round_a_loop_more_than_once():
    view = seen(ring_road(20), on_ring(20, 3.0, 5))
    path = view.reference_path(300, 100)
    angles = 3.0 + path.s / 20
    circle = 20 * np.column_stack([np.cos(angles), np.sin(angles)])
    np.testing.assert_allclose(path.points, circle, atol=0.02)
    np.testing.assert_allclose(path.heading, angles + np.pi / 2 - 2 * np.pi, atol=0.01)
    np.testing.assert_allclose(path.curvature, 1 / 20, atol=0.005)
    np.testing.assert_allclose(path.left_bound, 5.25, atol=0.02)
    assert ids(view) == [f"outer{k % 4}" for k in range(1, 9)]

    turned = np.linspace(-3, 3, 61)
    points = 17 * np.column_stack([np.cos(3 + turned), np.sin(3 + turned)])
    frenet = path.to_frenet(points)
    np.testing.assert_allclose(frenet, np.column_stack([20 * turned, [3] * 61]), atol=0.03)
    np.testing.assert_allclose(path.from_frenet(frenet)[:, :2], points, atol=1e-4)


def test_a_goal_just_passed_on_a_loop_is_reached_on_the_next_lap():
    road = ring_road(60)
    view = seen(road, on_ring(60, 1.0, 5), goal=lw.Goal(road, {"outer0": (5, 15)}))
    assert ids(view) == ["outer0", "outer1", "outer2", "outer3", "outer0"]


def test_a_lane_change_that_is_possible_now_counts_as_made():
    road = ramp_road()
    view = seen(road, (20, -3.5, 0, 10), goal=lw.Goal(road, {"main": (200, 220)}))
    path = view.reference_path()
    assert (ids(view), path.dead_end) == (["ramp", "main"], np.inf)
    assert path.to_frenet(view.ego_state[1:3]) == pytest.approx([0, -3.5], abs=1e-3)
    np.testing.assert_allclose(path.right_bound, np.where(path.s <= 80, -5.25, -1.75), atol=1e-3)
    # From the main road, the solid line is the bound.
    np.testing.assert_allclose(seen(road, (20, 0, 0, 10)).reference_path().right_bound, -1.75)


@pytest.mark.parametrize(("solid", "start"), [((0, 49.5), 50), ((0, 100), None)])
def test_a_solid_line_puts_a_change_off_unless_there_is_no_other_way(solid, start):
    road = ramp_road(solid_left=[solid])
    view = seen(road, (20, -3.5, 0, 10), goal=lw.Goal(road, {"main": (200, 220)}))
    x, y = view.reference_path().points.T
    assert ids(view) == ["ramp", "main"]
    assert y[-1] == pytest.approx(0, abs=1e-3)
    assert x[y < -3.4999].max(initial=0) == pytest.approx(start or 0, abs=1)


def test_a_later_lane_change_is_smooth_and_stays_where_it_is():
    road = exit_road()
    goal = lw.Goal(road, {"exit": (40, 50)})
    view = seen(road, (10, 0, 0, 10), goal=goal)
    path = view.reference_path(400)
    assert ids(view) == ["before", "beside", "slip", "exit"]
    np.testing.assert_allclose(np.hypot(*np.diff(path.points, axis=0).T), 1, atol=0.01)
    assert path.points[-1] == pytest.approx([240, -43.5], abs=1)
    assert (path.speed_limit[[0, -1]].tolist(), path.dead_end) == ([10, 8], np.inf)

    # The quintic of least jerk, over four seconds at the speed limit.
    (x, y), u = path.points.T, np.clip((path.points[:, 0] - 101) / 40, 0, 1)
    np.testing.assert_allclose(
        y[x < 200], (-3.5 * u**3 * (10 - 15 * u + 6 * u**2))[x < 200], atol=0.01
    )
    slopes = np.arctan2(np.gradient(y), np.gradient(x))
    np.testing.assert_allclose(path.heading[1:-1], slopes[1:-1], atol=0.01)
    for bound, border in ((path.left_bound, 1.75), (path.right_bound, -5.25)):
        edge = path.from_frenet(np.column_stack([path.s, bound]))
        np.testing.assert_allclose(edge[(x > 101) & (x < 199), 1], border, atol=0.01)
    later = seen(road, (60, 0, 0, 10), goal=goal).reference_path(400, 0)
    np.testing.assert_allclose(later.points, path.points[path.s >= 50], atol=1e-3)


@pytest.mark.parametrize("x", [20.5, 99.9])
def test_it_ends_in_a_dead_end(x):
    view = seen(ramp_road(), (x, -3.5, 0, 0))
    path = view.reference_path(behind=0)
    assert (ids(view), path.dead_end) == (["ramp"], pytest.approx(100 - x, abs=1e-3))
    assert path.s[-1] == max(int(100 - x), 1)
    assert view.reference_path(0, 0).s.tolist() == [0, 1]


def test_the_maps_rim_is_no_dead_end():
    path = seen(straight_road(length=100), (30, 0, 0, 10)).reference_path()
    assert (path.s[0], path.s[-1], path.dead_end) == (-30, 70, np.inf)


def test_without_a_way_to_the_goal_the_route_follows_the_lanes():
    road = exit_road()
    view = seen(road, (250, 0, 0, 10), goal=lw.Goal(road, {"exit": (40, 50)}))
    assert ids(view) == ["after"]
    np.testing.assert_allclose(view.reference_path().points[:, 1], 0, atol=1e-3)


def check_route(view):
    """Linked lanes lead to the goal, and so does a path whose bounds lie on the road."""
    route, path = view.route, view.reference_path(view.distance_to_goal + 30, 0)
    assert route[0] is view.lane()
    assert route[-1].id in view.goal.sections
    for before, after in itertools.pairwise(route):
        assert after.id in (*before.successors, before.left, before.right)
    assert shapely.LineString(path.points).distance(view.goal.polygon) == 0
    arriving = path.s <= view.distance_to_goal
    assert np.abs(np.hypot(*np.diff(path.points, axis=0).T) - 1)[arriving[1:]].max() < 0.3
    for bound in (path.left_bound, path.right_bound):
        edge = path.from_frenet(np.column_stack([path.s, bound]))[arriving, :2]
        assert shapely.dwithin(view.map.drivable_area, shapely.points(edge), 0.3).all()


@pytest.mark.parametrize(
    "name", ["merging", "onramp", "exit", "intersection", "roundabout", "motorway", "town"]
)
def test_the_route_leads_to_the_goal(name):
    scenario = lw.make_scenario(name)
    for seed in range(3):
        world = scenario.world(seed)
        check_route(world.observe(world.ego_id))


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(4, id="a turning lane that is blocked after it has opened"),
        pytest.param(35, id="two changes at once, into a lane with kinks"),
    ],
)
def test_awkward_lane_changes_leave_the_path_whole(seed):
    world = lw.make_scenario("town").world(seed)
    check_route(world.observe(world.ego_id))


@pytest.mark.parametrize("name", ["intersection", "roundabout", "exit"])
def test_a_lone_driver_takes_the_lanes_of_its_route(name):
    view = lw.make_scenario(name).world(0).observe(0)
    world = world_of(view.map, view.ego_state[1:], goal=view.goal)
    world.set_behavior(0, lw.load_behavior("gap-merge"))
    driven = [view.lane().id]
    while world.outcome is None and world.time < 100:
        world.step(0.05)
        driven.append(world.observe(0).lane().id)
    assert [id for id, _ in itertools.groupby(driven)] == ids(view)


def test_unknown_points_stay_unknown_and_shapes_are_kept():
    path = seen(straight_road(), (100, 0, 0, 10)).reference_path()
    np.testing.assert_allclose(path.to_frenet([[[np.nan] * 2, [105, 1]]]), [[[np.nan] * 2, [5, 1]]])
    assert np.isnan(path.from_frenet([np.nan, np.nan])).all()
    assert path.to_frenet(np.empty((0, 16, 2))).shape == (0, 16, 2)
    assert np.array_equal(pickle.loads(pickle.dumps(path)).points, path.points)
    with pytest.raises(ValueError, match="read-only"):
        path.points[0] = 0


@pytest.mark.parametrize("metres", [-1, np.nan, np.inf, 1e5, "far", None])
@pytest.mark.parametrize("name", ["ahead", "behind"])
def test_a_bad_reach_is_refused(name, metres):
    with pytest.raises(ValueError, match=f"{name} must be from 0 to 10000 m"):
        seen(straight_road(), (100, 0, 0, 10)).reference_path(**{name: metres})


@pytest.mark.parametrize("points", [[1, 2, 3], 5, [np.inf, 0], ["a", "b"]])
@pytest.mark.parametrize("method", ["to_frenet", "from_frenet"])
def test_bad_points_are_refused(method, points):
    with pytest.raises(ValueError, match="points must"):
        getattr(seen(straight_road(), (100, 0, 0, 10)).reference_path(), method)(points)
