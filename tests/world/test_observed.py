import numpy as np
import pytest
from scenes import Steady, all_states, on_ring, ring_road, run, seen, straight_road, world_of

import lanewise as lw


def test_a_hand_placed_scene():
    view = seen(
        straight_road(2),
        (100, 0.25, 0.02, 10),
        (130, 0, 0, 8),
        (160, 0, 0, 8),
        (80, 0, 0, 12),
        (102, 3.5, 0, 9),
        ids=[7, 1, 2, 3, 4],
    )
    assert (view.ego_id, view.other_ids.tolist()) == (7, [1, 2, 3, 4])
    assert view.other_states[:, 1].tolist() == [130, 160, 80, 102]
    assert view.ego_body == pytest.approx((5, 2, 1, 2.7))
    assert (view.lane().id, view.lane(1).id, view.lane(-1), view.speed_limit) == (
        "0",
        "1",
        None,
        30,
    )
    assert (view.lane_offset, view.heading_error) == pytest.approx((0.25, 0.02))
    assert view.leader() == pytest.approx((1, 25, 8))
    assert view.follower() == pytest.approx((3, 15, 12))
    assert view.leader(1) == pytest.approx((4, -3, 9))
    assert view.follower(1) is None
    assert view.leader(-1) is None


@pytest.mark.parametrize("method", ["leader", "follower", "lane", "distance_to_lane_end"])
@pytest.mark.parametrize("side", ["left", 0.5, 2**40])
def test_a_side_is_a_count_of_lanes(method, side):
    with pytest.raises(ValueError, match="side must be a whole number"):
        getattr(seen(straight_road(2), (100, 0, 0, 10)), method)(side)


def test_a_vehicle_between_lanes_is_in_both():
    view = seen(straight_road(2), (100, 0, 0, 10), (130, 2.2, 0, 8))
    assert view.leader().id == view.leader(1).id == 1


def test_gaps_are_continuous_across_every_join():
    """Twice around a ring, through joins that lie between the two cars, or hold a whole lane."""
    cars = on_ring(60, 0.1, 10), on_ring(60, 0.7, 10)
    world = world_of(ring_road(60, parts=16), *cars, behavior=lw.load_behavior("constant"))
    for _ in range(380):
        world.step(0.2)
        assert world.observe(0).leader().gap == pytest.approx(36 - 5, abs=0.05)
        assert world.observe(1).follower().gap == pytest.approx(36 - 5, abs=0.05)
    assert world.outcome is None


def test_frenet_coordinates_follow_the_lanes_around_a_ring():
    view = seen(ring_road(60), on_ring(60, 0.2, 5))
    angles = np.array([-0.4, 0.3, 2.0])
    points = 58 * np.column_stack([np.cos(angles), np.sin(angles)])
    frenet = view.to_frenet(points)
    np.testing.assert_allclose(frenet, np.column_stack([60 * (angles - 0.2), [2, 2, 2]]), atol=0.02)
    poses = view.from_frenet(frenet)
    np.testing.assert_allclose(poses[:, :2], points, atol=0.005)
    np.testing.assert_allclose(np.sin(poses[:, 2] - angles - np.pi / 2), 0, atol=0.002)


def test_a_view_is_read_only_and_outlives_its_moment():
    world = lw.make_scenario("merging").world(0)
    view, start = world.observe(0), world.state(0)
    view.ego_state[:] = 0
    view.predict().step(1)
    with pytest.raises(AttributeError):
        view.ego_state = start
    assert np.array_equal(world.state(0), start)
    world.step(1)
    assert np.array_equal(view.ego_state, start)


def test_a_prediction_knows_nothing_of_the_true_drivers():
    """Worlds that look alike predict alike, however differently their drivers will behave."""
    meek = lw.make_scenario("highway", drivers={"desired_speed": (5, 6), "politeness": (1, 1)})
    worlds = [lw.make_scenario("highway").world(0), meek.world(0)]
    predictions = [world.observe(0).predict() for world in worlds]
    for world in worlds + predictions:
        run(world, 5)
    assert np.array_equal(*map(all_states, predictions))
    assert not np.array_equal(*map(all_states, worlds))


def test_a_prediction_leaves_parked_cars_parked():
    world = world_of(straight_road(), (10, 0, 0, 5), (100, 0, 0, 0))
    world.set_behavior(0, Steady())
    world.step(5)
    assert world.state(1)[1] == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": [1, 1]}, "2 different integers"),
        ({"bodies": [(5, 2, 1, 2.7)]}, r"bodies must have shape \(2, 4\)"),
        ({"bodies": [(5, 2, 6, 2.7)] * 2}, "rear axle inside"),
        ({"goal": lw.make_scenario("merging").goal}, "another map"),
    ],
)
def test_bad_plain_data_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        seen(straight_road(), (10, 0, 0, 5), (30, 0, 0, 5), **options)
