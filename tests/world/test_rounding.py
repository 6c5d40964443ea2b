"""Slow motion on large maps and in short sub-steps, against closed forms."""

import functools

import numpy as np
import pytest
from scenes import Steady, always, seen, straight_road

import lanewise as lw

long_road = functools.cache(lambda length: straight_road(1, length, heading=0.6))
ALONG = np.array([np.cos(0.6), np.sin(0.6)])


def world_on(length, speed):
    """20 m from the start of the road, which is far from its middle."""
    return seen(long_road(length), (*20 * ALONG, 0.6, speed)).predict()


def in_core(acceleration, steering):
    actions = lw.make_actions(
        "primitives", accelerations=[acceleration], steering_angles=[steering]
    )
    return always(0, actions)


@pytest.mark.parametrize("driver", [Steady, in_core])
@pytest.mark.parametrize(("length", "dt"), [(99_000, 0.05), (99_000, 0.001), (1000, 0.001)])
@pytest.mark.parametrize(
    ("speed", "acceleration", "steering"), [(0.01, 0, 0), (0, 0.02, 0.1), (45, -0.001, 1e-6)]
)
def test_small_changes_add_up(driver, length, dt, speed, acceleration, steering):
    world = world_on(length, speed)
    world.set_behavior(0, driver(acceleration, steering))
    start = world.state(0)
    for _ in range(200):
        world.step(dt)
    time = 200 * dt
    change, distance = world.state(0) - start, speed * time + acceleration * time**2 / 2
    assert np.hypot(*change[1:3]) == pytest.approx(distance, rel=1e-3)
    if dt < 0.05:  # in longer sub-steps, these two are only as exact as float32
        turn = distance * np.tan(steering) / 2.7
        assert change[3:] == pytest.approx([turn, acceleration * time], rel=1e-3, abs=1e-12)


@pytest.mark.parametrize(("speed", "acceleration", "end"), [(0.3, -7, 0), (49.9, 3, 50)])
def test_the_speed_settles_exactly_at_its_bounds(speed, acceleration, end):
    world = world_on(1000, speed)
    world.set_behavior(0, in_core(acceleration, 0))
    for _ in range(100):
        world.step(0.001)
    assert world.state(0)[4] == end


def test_a_host_that_feeds_each_plan_back_loses_nothing():
    state = np.array([0, *20 * ALONG, 0.6, 0.02])
    for _ in range(50):
        view = lw.ObservedWorld.from_states(long_road(99_000), [state], memory={})
        plan = lw.load_behavior("constant").Plan(0.05, view)
        state = plan[np.argmin(abs(plan[:, 0] - state[0] - 0.05))]
    assert state[1:3] @ ALONG - 20 == pytest.approx(0.05, rel=1e-2)
