"""The others' accelerations, history and predicted states."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from scenes import Steady, arc, lane, on_ring, ring_road, run, seen, straight_road, world_of

import lanewise as lw

UTM = (690_000.0, 5_330_000.0)
NOISY = {"observation_noise": 0.5}


def table_of(views, ids):
    """(ids, views, 5): what each view showed at its own time."""
    shown = [dict(zip(view.other_ids, view.other_states, strict=True)) for view in views]
    return np.array([[states.get(id, [np.nan] * 5) for states in shown] for id in ids])


def views_of(world, steps):
    views = [world.observe(0)]
    for _ in range(steps):
        world.step(0.2)
        views.append(world.observe(0))
    return views


def braking(time):
    """The ego at 10 m/s, and a car that brakes at 2 m/s² from 20 m/s."""
    x, y = UTM
    other = [time, x + 50 + 20 * time - time**2, y + 3.5, 0, 20 - 2 * time]
    return [[time, x + 10 * time, y, 0, 10], other]


@pytest.mark.parametrize("dt", [0.001, 0.03, 0.2, 0.5])
def test_steady_braking_has_its_closed_form_whatever_the_step(dt):
    road = straight_road(2, origin=UTM)
    world = lw.ObservedWorld.from_states(road, braking(0), memory={}).predict()
    world.set_behavior(0, lw.load_behavior("constant", acceleration=1))
    world.set_behavior(1, lw.load_behavior("constant", acceleration=-2))
    assert world.observe(0).other_accelerations.tolist() == [0]
    run(world, 6, dt)
    view = world.observe(0)
    assert (view.ego_acceleration, *view.other_accelerations) == pytest.approx((1, -2), abs=0.01)
    expected = [braking(time)[1] for time in np.linspace(1, 6, 21)]
    sag = max(dt, 0.05) ** 2 / 4  # of the parabola between two steps
    np.testing.assert_allclose(view.other_history(5, 0.25)[0], expected, rtol=0, atol=sag + 2e-3)


@pytest.mark.parametrize("options", [{}, NOISY], ids=["true", "noisy"])
def test_history_is_what_was_seen_even_if_nobody_looked(options):
    scenario = lw.make_scenario("intersection", **options)
    watched, unwatched = scenario.world(1), scenario.world(1)
    for world in (watched, unwatched):
        world.set_behavior(0, Steady(-8))
    views = views_of(watched, 60)
    run(unwatched, 12)
    last = unwatched.observe(0)
    history = last.other_history(5)
    assert np.isnan(history[:, 0]).any(), "someone has to have come since"
    assert np.array_equal(history[:, -1], last.other_states)
    np.testing.assert_allclose(history, table_of(views[-26:], last.other_ids), atol=1e-4)
    changes = np.nan_to_num(history[:, -1, 4] - history[:, -2, 4])
    np.testing.assert_allclose(last.other_accelerations, changes / 0.2, atol=1e-6)

    # An early view has not changed, and knows nothing of the time before the start.
    early = views[3].other_history(1)
    assert np.isnan(early[:, :2]).all()
    np.testing.assert_allclose(early[:, 2:], table_of(views[:4], views[3].other_ids), atol=1e-4)


@pytest.mark.parametrize("options", [{}, NOISY], ids=["true", "noisy"])
@pytest.mark.parametrize("branch", [lw.World.copy, lambda world: world.observe(0).predict()])
def test_copies_and_predictions_go_on_from_the_same_history(branch, options):
    world = lw.make_scenario("merging", **options).world(0)
    views = views_of(world, 5)
    twin = branch(world)
    run(world, 1.0, dt=0.5)
    views += views_of(twin, 5)[1:]
    last = copy.deepcopy(views[-1])
    np.testing.assert_allclose(last.other_history(), table_of(views, last.other_ids), atol=1e-4)


def test_plain_states_are_matched_by_id_and_a_new_episode_starts_afresh():
    road, memory = straight_road(2, origin=UTM), {}

    def view_at(time, order):
        states = np.array([*braking(time), [time, UTM[0] + 300, UTM[1], 0, 0]])[order]
        return lw.ObservedWorld.from_states(road, states, ids=order, memory=memory)

    for time, order in [(0, [0, 1]), (0.5, [0, 2, 1]), (1, [0, 1, 2]), (1, [0, 2, 1])]:
        view = view_at(time, order)
    assert view.other_accelerations == pytest.approx([-2, 0])
    x = view.other_history(1, 0.5)[..., 1] - UTM[0]
    np.testing.assert_allclose(x, [[50, 59.75, 69], [np.nan, 300, 300]], atol=1e-3)
    # Nothing is made up across a long pause.
    for time in (4, 0):
        view = view_at(time, [0, 1])
        assert np.isnan(view.other_history()[:, :-1]).all()
        assert view.other_accelerations.tolist() == [0]


def test_headings_are_interpolated_the_short_way_round():
    road, memory = ring_road(60), {}
    for time in (0, 1):
        states = [(time, *on_ring(60, 0, 0)), (time, *on_ring(60, 1.5 + 0.2 * time, 12))]
        view = lw.ObservedWorld.from_states(road, states, memory=memory)
    expected = 1.6 + np.pi / 2 - 2 * np.pi
    assert view.other_history(0.5, 0.5)[0, 0, 3] == pytest.approx(expected, abs=1e-5)


def test_a_host_keeps_the_history_of_the_vehicles_that_it_hands_over():
    class Scripted(lw.Host):
        time = 0

        def sense(self):
            return {k: (state, (5, 2, 1, 2.7)) for k, state in enumerate(braking(self.time))}

        def follow(self, vehicle, trajectory, dt):
            self.time += dt

    host = Scripted(straight_road(2, origin=UTM))
    host.set_behavior(0, Steady())
    for _ in range(4):
        host.drive(0.5)
    view = host.observe(0)
    assert (view.other_accelerations, view.deadline) == (pytest.approx([-2]), np.inf)
    expected = [braking(time)[1] for time in (0, 1, 2)]
    np.testing.assert_allclose(view.other_history(2, 1)[0], expected, rtol=0, atol=1e-3)


def test_environments_keep_the_history_too():
    views = []

    def spy(before, action, after):
        views.append(after)
        return 0.0

    envs = gym.make_vec("lanewise/Merging-v0", num_envs=1, reward={"spy": spy})
    env = gym.make("lanewise/Merging-v0")
    envs.reset(seed=0), env.reset(seed=0)
    for _ in range(3):
        envs.step(np.array([0])), env.step(0)
    for view in (views[-1], env.unwrapped.world.observe(0)):
        np.testing.assert_allclose(view.other_history(0.4), table_of(views, view.other_ids))


def test_predictions_follow_the_lanes_and_people_walk_straight():
    cars = [on_ring(60, 0, 0), on_ring(56.5, 2, 10), (0, 0, np.pi / 2, 1)]
    view = seen(ring_road(60), *cars, kinds=["car", "car", "pedestrian"], ids=[5, 9, 2])
    person, car = view.other_predictions(4, 0.5)
    times = np.linspace(0, 4, 9)
    np.testing.assert_allclose(person[:, :3], np.outer(times, [1, 0, 1]), atol=1e-3)
    expected = [on_ring(56.5, 2 + 10 * time / 56.5, 10)[:2] for time in times]
    np.testing.assert_allclose(car[:, 1:3], expected, atol=0.05)


def test_a_prediction_ends_where_a_vehicle_leaves_the_map():
    view = seen(straight_road(length=200, origin=UTM), (*UTM, 0, 0), (UTM[0] + 160, UTM[1], 0, 20))
    x = view.other_predictions(4, 1)[0, :, 1] - UTM[0]
    np.testing.assert_allclose(x[[0, 1, 3, 4]], [160, 180, np.nan, np.nan], atol=0.01)


@pytest.mark.parametrize("options", [{}, NOISY], ids=["true", "noisy"])
def test_predictions_are_those_of_the_predicted_world(options):
    view = views_of(lw.make_scenario("highway", **options).world(0), 5)[-1]
    plain = lw.ObservedWorld.from_states(
        view.map, [view.ego_state, *view.other_states], ids=[0, *view.other_ids], memory={}
    )
    expected = table_of(views_of(plain.predict(), 15), view.other_ids)
    np.testing.assert_allclose(view.other_predictions(), expected, atol=1e-3)


def test_a_prediction_does_not_give_away_the_branch_that_a_driver_has_chosen():
    road = lw.Map(
        [
            lane("trunk", [(-200, 0), (0, 0)], successors=["straight", "turn"]),
            lane("straight", [(0, 0), (200, 0)]),
            lane("turn", arc(100, -np.pi / 2, 0, (0, 100))),
        ]
    )
    predictions = []
    for branch in ("straight", "turn"):
        world = world_of(
            road, (-1, 0, 0, 10), (-150, 0, 0, 0), goal=lw.Goal(road, {branch: (90, 99)})
        )
        world.set_behavior(0, Steady())
        world.step(0.4)
        assert world.observe(0).lane().id == branch
        predictions.append(world.observe(1).other_predictions())
    np.testing.assert_allclose(*predictions, atol=1e-3)


def test_an_empty_road_gives_empty_arrays():
    view = seen(straight_road(), (100, 0, 0, 10))
    assert view.other_accelerations.shape == (0,)
    assert (view.other_history().shape, view.other_predictions().shape) == ((0, 11, 5), (0, 16, 5))


@pytest.mark.parametrize("method", ["other_history", "other_predictions"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *[((each, 0.2), "duration must be from 0 to") for each in (-1, 61, np.nan, "2", None)],
        *[((2, each), "dt must be from") for each in (0, -0.2, np.nan, "0.2")],
        ((2, 0.001), "duration / dt must be at most 1000, not 2000"),
    ],
)
def test_bad_times_are_refused(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(seen(straight_road(), (100, 0, 0, 10)), method)(*arguments)
