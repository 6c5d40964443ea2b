"""The action set `smooth`, judged by closed forms and by the benchmark's own measure of comfort."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import shapely
from scenes import arc, lane, on_ring, ring_road, run, straight_road, world_of

import lanewise as lw
from lanewise.behaviors.batched import drive_batched
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.rss import Rss
from lanewise.common.native import core

HOLD, FASTEST, FIRM, FULL, LEFT, RIGHT, CENTRE, EDGE_LEFT, EDGE_RIGHT, PASS = 0, 3, *range(7, 15)
ACCELERATIONS = [0, 0.5, 1.2, 2.2, -0.5, -1.2, -2.4, -3.7, -8]


def script(*actions, then=HOLD):
    remaining = iter(actions)
    return lw.LearnedBehavior(lambda _: [next(remaining, then)], "scene", "smooth")


def alone(behavior, speed, road=None):
    return world_of(road or straight_road(3), (10, 0, 0, speed), behavior=behavior)


def measured(world, seconds):
    meter = core.Meter(world.native, Rss().native)
    for _ in range(round(seconds / 0.2)):
        world.step_measured(0.2, meter)
    return EpisodeResult.measured(lw.Outcome.TIMEOUT, meter).values


def two_way_road():
    there, back = [(0, 0), (500, 0)], [(500, 3.2), (0, 3.2)]
    return lw.Map([lane("there", there, 3.2), lane("back", back, 3.2)])


def accelerations(states, speed):
    return np.diff(states[:, 4], prepend=speed) / 0.2


@pytest.mark.parametrize(("action", "wanted"), [*enumerate(ACCELERATIONS)])
def test_each_acceleration_is_reached_within_its_jerk(action, wanted):
    felt = accelerations(run(alone(script(HOLD, then=action), 25), 2.4), 25)
    assert felt[-1] == pytest.approx(wanted, abs=1e-3)
    most_jerk = {FULL: 20, FIRM: 3.5}.get(action, 2)
    assert np.abs(np.diff(felt)).max() <= most_jerk * 0.2 + 1e-3


def test_full_braking_takes_at_most_a_tenth_of_a_second_longer_than_the_tyres_need():
    states = run(alone(script(HOLD, then=FULL), 20), 5)
    assert states[-1, 1] - states[0, 1] == pytest.approx(20**2 / 16 + 20 * 0.1, abs=0.1)


@pytest.mark.parametrize("speed", [1, 3, 8, 25])
def test_a_firm_stop_and_a_start_at_full_pedal_are_comfortable(speed):
    stopping = [FIRM] * round(5 * (speed / 3.7 + 1.6))
    world = alone(script(*[HOLD] * 8, *stopping, then=FASTEST), speed)
    assert measured(world, 14)["comfortable"]


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_braking_from_the_first_step_is_comfortable_with_any_delay(delay):
    world = lw.make_scenario("highway", vehicles=1, action_delay=delay).world(0)
    world.set_behavior(world.ego_id, script(then=6))
    values = measured(world, 3)
    assert values["comfortable"] and values["max_braking"] == pytest.approx(2.4, abs=0.1)


def test_no_sequence_of_pedals_short_of_full_braking_is_uncomfortable():
    random = np.random.default_rng(0)
    for _ in range(12):
        held = np.repeat(random.integers(FULL, size=15), random.integers(1, 9, 15))[:60]
        world = alone(script(*[HOLD] * 8, *held.tolist()), random.uniform(0, 15))
        assert measured(world, 18)["comfortable"]


@pytest.mark.parametrize("speed", [1, 2, 3, 5, 8, 14, 25, 40])
@pytest.mark.parametrize("back_after", [None, 3, 7])
def test_a_lane_change_is_comfortable_at_any_speed_even_if_it_is_given_up(speed, back_after):
    giving_up = [] if back_after is None else [*[HOLD] * back_after, RIGHT]
    world = alone(script(*[HOLD] * 5, LEFT, *giving_up), speed)
    assert measured(world, 8 + 15 / speed)["comfortable"]
    assert world.state(0)[2] == pytest.approx(0 if giving_up else 3.5, abs=0.05)


@pytest.mark.parametrize(("radius", "speed"), [(55, 11), (100, 15), (160, 19)])
def test_it_begins_to_turn_the_wheel_before_a_bend_begins_or_ends(radius, speed):
    bend = arc(radius, -np.pi / 2, 0, (0, radius))
    center = np.vstack([[(x, 0) for x in range(-60, 0)], bend, [(radius, radius + 400)]])
    world = world_of(lw.Map([lane("bend", center)]), (-50, 0, 0, speed), behavior=script())
    axles = shapely.points(run(world, 24)[:, 1:3])
    assert shapely.distance(shapely.LineString(center), axles).max() < 0.16


def test_a_lane_change_carries_on_across_joins_and_keeps_the_acceleration():
    world = world_of(ring_road(60, parts=40), on_ring(60, 0.1, 8), behavior=script(1, LEFT, then=1))
    _, x, y, _, speed = run(world, 8)[-1]
    assert (np.hypot(x, y), speed) == pytest.approx((56.5, 12), abs=0.05)


@pytest.mark.parametrize(
    ("actions", "offset"),
    [([EDGE_LEFT], 0.8), ([EDGE_RIGHT], -0.45), ([PASS], 2.3), ([PASS, *[HOLD] * 15, CENTRE], 0)],
)
def test_it_edges_aside_as_far_as_the_road_has_room(actions, offset):
    world = alone(script(*actions), 8, two_way_road())
    assert measured(world, 10)["comfortable"]
    assert world.state(0)[2] == pytest.approx(offset, abs=0.02)


@pytest.mark.parametrize(("action", "hits"), [(HOLD, True), (PASS, False)])
def test_it_has_no_safety_logic_and_room_to_pass_a_car_on_the_centre_line(action, hits):
    world = world_of(two_way_road(), (10, 0, 0, 8), (60, 0, 0, 0))
    world.set_behavior(0, script(action))
    states = run(world, 10)
    assert (world.outcome == "collision") == hits
    assert hits or states[:, 4] == pytest.approx(8)


def test_the_mask_rules_out_lines_that_the_road_lacks_and_the_one_that_it_is_on():
    def possible(info):
        assert info["action_mask"][: FULL + 1].all()
        return {each for each in range(LEFT, PASS + 1) if info["action_mask"][each]}

    env = gym.make("lanewise/Merging-v0", actions="smooth")
    assert possible(env.reset(seed=0)[1]) == {LEFT, EDGE_LEFT, EDGE_RIGHT}
    assert possible(env.step(EDGE_LEFT)[4]) == {LEFT, CENTRE, EDGE_RIGHT}
    assert possible(env.step(LEFT)[4]) == {RIGHT}


def test_an_impossible_choice_changes_nothing():
    np.testing.assert_array_equal(
        run(alone(script(1, 1, RIGHT, PASS, CENTRE, then=1), 10), 2),
        run(alone(script(then=1), 10), 2),
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "roundabout"},
        {"name": "merging"},
        {"name": "town", "time_limit": 25, "plan_tracking": False},
        {"name": "roundabout", "action_delay": 1, "action_noise": 0.1, "observation_noise": 0.3},
    ],
)
def test_it_drives_alike_through_plan_and_in_a_batch(fields):
    scenario, agent = lw.make_scenario(fields), lw.load_behavior("generalist")
    planned, batched = scenario.world(4), scenario.world(4)
    planned.set_behavior(planned.ego_id, agent)
    for _ in drive_batched(agent, [batched], scenario.dt):
        planned.step(scenario.dt)
        np.testing.assert_allclose(planned.state(0), batched.state(0), atol=2e-3)
    assert planned.outcome == batched.outcome


@pytest.mark.parametrize("dt", [0.05, 0.1, 1.0])
def test_the_wheel_is_remembered_whatever_the_step(dt):
    def drive(step):
        world = alone(script(LEFT), 10)
        world.step(1)
        return run(copy.deepcopy(world), 2, step)[-1]

    np.testing.assert_allclose(drive(dt), drive(0.2), atol=2e-3)
