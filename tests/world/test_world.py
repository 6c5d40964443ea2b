import numpy as np
import pytest
from scenes import ALL_SCENARIOS, Steady, all_states, finish, run, straight_road, world_of

import lanewise as lw

MERGING = lw.make_scenario("merging")


class Returning(lw.BehaviorModel):
    """Returns a sound trajectory after `spoil` has had its way with it."""

    def __init__(self, spoil):
        self.spoil = spoil

    def Plan(self, dt, world):
        return self.spoil(lw.single_track(world.ego_state, 0, 0, dt))


@pytest.mark.parametrize("name", ALL_SCENARIOS)
def test_equal_seeds_give_equal_episodes_and_others_do_not(name):
    scenario, behavior = lw.make_scenario(name), lw.load_behavior("random")
    first, other, second = (all_states(finish(scenario, behavior, seed)) for seed in (3, 4, 3))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)


def test_a_python_behavior_can_drive_any_vehicle():
    world = MERGING.world(0)
    starts = {id: world.state(id) for id in world.vehicle_ids}
    for id in starts:
        world.set_behavior(id, Steady(-1.0, 0.01))
    run(world, 1.0)
    for id, start in starts.items():
        np.testing.assert_allclose(
            world.state(id), lw.single_track(start, -1, 0.01, 1)[-1], atol=1e-3
        )


def test_all_behaviors_plan_on_one_snapshot():
    views = []

    class Spy(Steady):
        def Plan(self, dt, world):
            views.append(world)
            return super().Plan(dt, world)

    world = world_of(straight_road(), (10, 0, 0, 5), (30, 0, 0, 7), behavior=Spy())
    before = all_states(world)
    world.step(0.2)
    assert np.array_equal(views[0].other_states, before[[1]])
    assert np.array_equal(views[1].other_states, before[[0]])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows * [1, np.nan, 1, 1, 1], "not finite"),
        (lambda rows: rows[:-1], "too short"),
        (lambda rows: rows[:1], "too short"),
        (lambda rows: rows[:0], "too short"),
        (lambda rows: np.add(rows, [0, 1, 0, 0, 0]), "starts at"),
        (lambda rows: np.add(rows, [1, 0, 0, 0, 0]), "starts at"),
        (lambda rows: rows[[0, 2, 1, 4]], "do not rise"),
        (lambda rows: rows[:, :4], r"shape \(n, 5\)"),
        (lambda rows: None, "must hold numbers"),
        (lambda rows: [rows[0], rows[-1] * [1, 1, 1, 1, -1]], "speed"),
        (lambda rows: [rows[0], rows[-1] * [1, 1e300, 1, 1, 1]], "from the map"),
    ],
)
def test_an_unusable_trajectory_names_its_behavior_and_moves_nothing(spoil, message):
    world = MERGING.world(0)
    world.set_behavior(2, Returning(spoil))
    before = all_states(world)
    with pytest.raises(ValueError, match=f"Returning for vehicle 2 .*{message}"):
        world.step(0.2)
    assert np.array_equal(all_states(world), before)


def test_a_step_may_end_between_the_rows_of_a_trajectory():
    world = world_of(straight_road(), (10, 0, 0, 10))
    world.set_behavior(0, Returning(lambda rows: lw.single_track(rows[0], 0, 0.2, 1.0)))
    world.step(0.23)
    exact = lw.single_track([0, 10, 0, 0, 10], 0, 0.2, 0.23)[-1]
    np.testing.assert_allclose(world.state(0), exact, atol=0.005)


def test_the_outcome_stays_while_the_world_goes_on():
    world = finish(MERGING, lw.load_behavior("gap-merge"), 0)
    assert world.outcome == "success"
    world.step(30)
    assert world.outcome is lw.Outcome.SUCCESS
    assert world.vehicle_ids == [world.ego_id]  # the others have driven out of the map


def test_a_timeout_comes_exactly_at_the_limit():
    world = finish(MERGING, lw.load_behavior("idm"), 0)
    assert (world.outcome, world.time) == ("timeout", 20.0)


@pytest.mark.parametrize("name", ALL_SCENARIOS)
def test_the_episode_does_not_depend_on_the_length_of_the_steps(name):
    short, long = (lw.make_scenario(name).world(1) for _ in range(2))
    run(short, 12, dt=0.1)
    run(long, 12, dt=3)
    assert np.array_equal(all_states(short), all_states(long))


def test_a_copy_goes_on_identically_and_leaves_the_original_alone():
    class Counting(lw.BehaviorModel):
        calls = 0

        def Plan(self, dt, world):
            self.calls += 1
            world.memory["calls"] = world.memory.get("calls", 0) + 1
            return lw.single_track(
                world.ego_state, -0.01 * (self.calls + world.memory["calls"]), 0, dt
            )

    world = lw.make_scenario("highway").world(0)
    world.set_behavior(0, Counting())
    world.set_behavior(5, lw.load_behavior("random"))
    run(world, 1)
    before, twin = all_states(world), world.copy()
    run(twin, 20)
    assert np.array_equal(all_states(world), before)
    run(world, 20)
    assert np.array_equal(all_states(world), all_states(twin))


def test_the_footprint_lies_around_the_rear_axle():
    world = world_of(straight_road(), (10, 0, np.pi / 2, 0))
    assert world.footprint(0).bounds == pytest.approx((9, -1, 11, 4), abs=1e-5)


def test_misuse_is_explained():
    world = MERGING.world(0)
    with pytest.raises(KeyError, match="no vehicle 99"):
        world.state(99)
    with pytest.raises(TypeError, match="load_behavior"):
        world.set_behavior(0, "idm")
    for dt in (0, -1, np.nan, np.inf, "0.2"):
        with pytest.raises(ValueError, match="dt must be"):
            world.step(dt)
    for seed in (-1, 1.5, 2**64):
        with pytest.raises(ValueError, match="seed must be"):
            MERGING.world(seed)
