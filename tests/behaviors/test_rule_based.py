import numpy as np
import pytest
from scenes import Steady, finish, lane, on_ring, ring_road, run, seen, straight_road, world_of

import lanewise as lw

IDM, MOBIL = lw.load_behavior("idm"), lw.load_behavior("mobil")


class Wrapper(lw.BehaviorModel):
    """Makes a built-in behavior go through Plan."""

    def __init__(self, inner):
        self.inner = inner

    def Plan(self, dt, world):
        return self.inner.Plan(dt, world)


def test_idm_matches_the_reference(reference):
    cases = [
        c
        for c in reference("idm.expected.json")["cases"]
        if c["same_if_dynamic_gap_clamped_at_zero"]
    ]
    assert len(cases) == 32
    idm, road = lw.load_behavior("idm", desired_speed=15), straight_road()
    for case in cases:
        leader = [] if case["gap"] is None else [(15 + case["gap"], 0, 0, case["v_lead"])]
        speeds = idm.Plan(0.05, seen(road, (10, 0, 0, case["v"]), *leader))[:, 4]
        expected = max(case["accel"], -case["v"] / 0.05)  # nobody reverses
        assert (speeds[1] - speeds[0]) / 0.05 == pytest.approx(expected, abs=1e-3), case


def test_idm_settles_at_the_equilibrium_gap():
    world = world_of(straight_road(length=3000), (10, 0, 0, 25), (90, 0, 0, 15))
    world.set_behavior(1, Steady())
    run(world, 100, dt=1)
    assert world.observe(0).leader().gap == pytest.approx(
        (2 + 1.5 * 15) / np.sqrt(1 - 0.5**4), abs=0.05
    )


def test_idm_survives_a_leader_that_brakes_as_hard_as_it_can():
    world = world_of(straight_road(), (10, 0, 0, 30), (35, 0, 0, 30))
    world.set_behavior(1, Steady(-8))
    assert run(world, 15)[-1, 4] < 0.1
    assert world.outcome is None


def test_idm_slows_down_for_a_tight_bend_and_holds_its_lane():
    world = world_of(ring_road(20), on_ring(20, 0.1, 5))
    states = run(world, 40)
    # In a tight bend, it is the point 2.4 m ahead of the rear axle that follows the centre line.
    guide = states[:, 1:3] + 2.4 * np.column_stack([np.cos(states[:, 3]), np.sin(states[:, 3])])
    assert np.abs(np.linalg.norm(guide[10:], axis=1) - 20).max() < 0.05
    assert states[-1, 4] == pytest.approx(np.sqrt(2.5 * 20), rel=0.05)
    assert world.outcome is None


def test_idm_waits_before_the_end_of_its_lane():
    view = finish(lw.make_scenario("merging"), IDM, 0).observe(0)
    assert (view.lane().id, view.outcome) == ("ending", "timeout")
    assert view.distance_to_lane_end() > 0


@pytest.mark.parametrize("behavior", [MOBIL, Wrapper(MOBIL)], ids=["native", "through Plan"])
def test_mobil_overtakes_and_idm_does_not(behavior):
    def end_of(driver):
        world = world_of(straight_road(2), (10, 0, 0, 20), (70, 0, 0, 10))
        world.set_behavior(0, driver)
        run(world, 12)
        assert world.outcome is None
        return world.observe(0)

    assert (end_of(behavior).lane().id, end_of(behavior).follower(-1).id) == ("1", 1)
    assert (end_of(IDM).lane().id, end_of(IDM).leader().id) == ("0", 1)


def test_mobil_lets_a_fast_car_pass_before_it_pulls_out():
    world = world_of(straight_road(2), (100, 0, 0, 12), (135, 0, 0, 10), (70, 3.5, 0, 30))
    world.set_behavior(0, MOBIL)
    world.set_behavior(2, Steady())
    offsets = run(world, 10)[:, 2]
    assert (np.abs(offsets[:8]).max(), offsets[-1]) == pytest.approx((0, 3.5), abs=0.1)
    assert world.collisions == []


@pytest.mark.parametrize(("politeness", "lane_id"), [(0.0, "1"), (1.0, "0")])
def test_a_polite_driver_forgoes_a_small_gain(politeness, lane_id):
    world = world_of(straight_road(2), (100, 0, 0, 20), (165, 0, 0, 20), (72, 3.5, 0, 20))
    world.set_behavior(0, lw.load_behavior("mobil", desired_speed=21, politeness=politeness))
    run(world, 3)
    assert world.observe(0).lane().id == lane_id


def test_a_ring_full_of_lane_changers_flows_without_contact():
    random, cars = np.random.default_rng(0), []
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        cars.append(on_ring(random.choice([100, 96.5]), angle, 6))
    world = world_of(ring_road(100, parts=7), *cars)
    for id in world.vehicle_ids:
        world.set_behavior(id, lw.load_behavior("mobil", desired_speed=random.uniform(6, 15)))
    lanes = {id: set() for id in world.vehicle_ids}
    for _ in range(120):
        world.step(1)
        for id in lanes:
            lanes[id].add(world.observe(id).lane().id[:5])
            assert world.map.drivable_area.covers(world.footprint(id))
    assert world.collisions == []
    assert sum(len(used) == 2 for used in lanes.values()) >= 3


def test_a_driver_brakes_for_a_car_that_stands_beyond_a_join():
    road = lw.Map(
        [lane("a", [(0, 0), (100, 0)], successors=["b"]), lane("b", [(100, 0), (200, 0)])]
    )
    world = world_of(road, (10, 0, 0, 20), (102, 0, 0, 0))
    run(world, 40)
    assert world.observe(0).leader().gap == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("wrapped", [False, True])
def test_gap_merge_merges(wrapped):
    behavior, scenario = lw.load_behavior("gap-merge"), lw.make_scenario("merging")
    outcomes = [
        finish(scenario, Wrapper(behavior) if wrapped else behavior, s).outcome for s in range(200)
    ]
    assert outcomes.count("success") >= 190
    assert set(outcomes) <= {"success", "timeout"}


def test_constant_holds_its_lane_and_acceleration():
    world = world_of(
        ring_road(100), on_ring(100, 0.1, 5), behavior=lw.load_behavior("constant", acceleration=1)
    )
    _, x, y, _, speed = run(world, 10)[-1]
    assert (np.hypot(x, y), np.arctan2(y, x), speed) == pytest.approx((100, 1.1, 15), abs=0.02)
