import gymnasium as gym
import numpy as np
import pytest
import shapely
from scenes import ALL_SCENARIOS, OBSERVERS, env_id, features, lane, seen, straight_road, unsquash

import lanewise as lw

SCENE = [(100, 0.3, 0.02, 20), (130, 0, 0, 15), (90, 3.5, 0, 22), (170, 3.4, -0.01, 18)]
OF_HISTORY_AND_DEADLINE = (
    "motion.acceleration",
    "motion.waited",
    "arrival.time_left",
    "arrival.hurry",
)


@pytest.mark.parametrize("observer", OBSERVERS)
@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_features_are_named_and_bounded_under_wild_driving(observer, scenario):
    envs = gym.make_vec(env_id(scenario), num_envs=32, observer=observer, actions="continuous")
    names = lw.make_observer(observer).feature_names
    assert len(set(names)) == len(names) == envs.single_observation_space.shape[0]
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(100):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space


@pytest.mark.parametrize("observer", OBSERVERS)
def test_features_do_not_know_where_the_map_lies(observer):
    angle, origin = 2.0, np.array([691_000.0, 5_334_000.0])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved = [
        (*(np.array([x, y]) @ turn + origin), heading + angle, v) for x, y, heading, v in SCENE
    ]
    here = features(seen(straight_road(2), *SCENE), observer)
    there = features(seen(straight_road(2, origin=origin, heading=angle), *moved), observer)
    assert there == pytest.approx(here, abs=2e-3)


@pytest.mark.parametrize("observer", OBSERVERS)
def test_features_do_not_depend_on_the_order_of_vehicles(observer):
    road = straight_road(2)
    assert features(seen(road, *SCENE), observer) == features(
        seen(road, SCENE[0], *SCENE[:0:-1]), observer
    )


@pytest.mark.parametrize("observer", [each for each in OBSERVERS if each != "scene"])
def test_features_show_offset_heading_error_and_the_end_of_the_lane(observer):
    road = lw.make_scenario("merging").map
    base = features(seen(road, (20, -3.5, 0, 10)), observer)
    for name, pose in {
        "ego.offset": (20, -3.2, 0, 10),
        "ego.heading_error_sin": (20, -3.5, 0.1, 10),
        "lane.room": (40, -3.5, 0, 10),
    }.items():
        assert abs(features(seen(road, pose), observer)[name] - base[name]) > 0.05


@pytest.mark.parametrize("observer", OBSERVERS)
def test_features_hold_nothing_but_what_plain_states_hold(observer):
    """So no driver's parameters or signals leak into them."""
    world = lw.make_scenario("merging").world(4)
    unknown = dict.fromkeys(OF_HISTORY_AND_DEADLINE, 0)
    for _ in range(60):
        world.step(0.2)
        view = world.observe(0)
        states = np.vstack([view.ego_state, view.other_states])
        rebuilt = lw.ObservedWorld.from_states(view.map, states, memory={}, goal=view.goal)
        expected = features(view, observer) | unknown
        assert features(rebuilt, observer) | unknown == pytest.approx(expected, abs=0.01)


def test_frenet_on_a_hand_worked_scene():
    found = features(seen(straight_road(2), (100, 0, 0, 20), *SCENE[1:]))
    assert found["ego.speed"] == pytest.approx(20 / 50)
    assert (found["left_lane.present"], found["right_lane.present"]) == (1, 0)
    assert unsquash(found["lane.leader.gap"], 15) == pytest.approx(25, abs=1e-3)
    assert unsquash(found["lane.leader.relative_speed"], 8) == pytest.approx(-5, abs=1e-3)
    assert unsquash(found["lane.leader.braking_needed"], 3) == pytest.approx(0.5, abs=1e-3)
    assert unsquash(found["left_lane.follower.gap"], 15) == pytest.approx(5, abs=1e-3)
    assert found["left_lane.leader.offset"] == pytest.approx(-0.1 / 4, abs=1e-4)
    assert (found["lane.follower.present"], found["lane.second_leader.present"]) == (0, 0)


def test_frenet_sees_a_crossing_vehicle_by_its_conflict_point():
    road = lw.Map([lane("east", [(-90, 0), (90, 0)]), lane("north", [(0.3, -90), (0.3, 90)])])
    found = features(seen(road, (-30, 0, 0, 10), (0.3, -20, np.pi / 2, 8)))
    assert (found["crossing_0.present"], found["crossing_1.present"]) == (1, 0)
    assert unsquash(found["crossing_0.own_distance"], 15) == pytest.approx(26.3, abs=0.01)
    assert unsquash(found["crossing_0.distance"], 15) == pytest.approx(16, abs=0.01)
    passed = features(seen(road, (-30, 0, 0, 10), (0.3, 20, np.pi / 2, 8)))
    assert passed["crossing_0.present"] == 0


def test_nearest_lists_vehicles_by_distance_within_its_range():
    found = features(
        seen(straight_road(2), (100, 0, 0, 20), *SCENE[1:]), "nearest", vehicles=3, range=50
    )
    assert [unsquash(found[f"vehicle_{k}.x"], 20) for k in (0, 1)] == pytest.approx(
        [-10, 30], abs=1e-3
    )
    assert unsquash(found["vehicle_0.y"], 5) == pytest.approx(3.5, abs=1e-3)
    assert [found[f"vehicle_{k}.present"] for k in range(3)] == [1, 1, 0]


def test_graph_splits_into_nodes_edges_and_a_mask():
    observer = lw.make_observer("graph", nodes=5, edge_radius=45)
    graph = observer.split(observer.observe(seen(straight_road(2), *SCENE)))
    assert (graph["nodes"].shape, graph["edges"].shape) == ((5, 8), (5, 5, 4))
    assert graph["mask"].tolist() == [True] * 4 + [False]
    # By distance, the nodes lie at x = 100, 90, 130 and 170.
    assert np.argwhere(np.triu(graph["adjacency"])).tolist() == [
        [0, 1],
        [0, 2],
        [0, 3],
        [1, 2],
        [2, 3],
    ]
    np.testing.assert_allclose(graph["edges"], -graph["edges"].swapaxes(0, 1))


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_lidar_agrees_with_shapely(scenario):
    world, echoes = lw.make_scenario(scenario).world(2), 0
    world.step(3)
    found = features(world.observe(0), "lidar", rays=50, range=60)
    center = world.footprint(0).centroid
    targets = {
        "distance": shapely.union_all([world.footprint(id) for id in world.vehicle_ids[1:]]),
        "edge_distance": world.map.drivable_area.boundary,
    }
    for k in range(50):
        angle = world.state(0)[3] + 2 * np.pi * k / 50
        ray = shapely.LineString(
            [center, (center.x + 60 * np.cos(angle), center.y + 60 * np.sin(angle))]
        )
        for name, target in targets.items():
            hit, feature = ray.intersection(target), found[f"ray_{k}.{name}"]
            if hit.is_empty:
                assert feature == 1
            else:
                assert unsquash(feature, 15) == pytest.approx(center.distance(hit), abs=0.02)
                echoes += 1
    assert echoes > 40


def test_lidar_reports_closing_speed():
    found = features(seen(straight_road(), (100, 0, 0, 20), (130, 0, 0, 15)), "lidar")
    assert unsquash(found["ray_0.closing_speed"], 8) == pytest.approx(5, abs=1e-3)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([2.0], "2 for 'speed', outside its bounds"),
        ([np.nan], "nan for 'speed'"),
        ([0, 0], r"shape \(1,\)"),
    ],
)
def test_a_users_observer_is_checked(result, message):
    class Faulty(lw.Observer):
        feature_names = ("speed",)

        def observe(self, world):
            return result

    with pytest.raises(ValueError, match=f"Faulty .*{message}"):
        gym.make("lanewise/Merging-v0", observer=Faulty()).reset()
