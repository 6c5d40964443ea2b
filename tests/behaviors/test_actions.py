import gymnasium as gym
import numpy as np
import pytest
from scenes import KEEP, LEFT, RIGHT, always, on_ring, ring_road, run, straight_road, world_of

import lanewise as lw


def script(*actions):
    """Macro actions in turn, and then keeping the lane."""
    remaining = iter(actions)
    return lw.LearnedBehavior(lambda _: [next(remaining, KEEP)], "frenet", "macro")


def drive(behavior, seconds, speed=10.0, lanes=3):
    return run(world_of(straight_road(lanes), (10, 0, 0, speed), behavior=behavior), seconds)


@pytest.mark.parametrize(("action", "acceleration"), [*enumerate([0, 1, 4, -1, -5, 0, 0])])
def test_macro_accelerations(action, acceleration):
    assert drive(always(action), 1)[-1, 4] == pytest.approx(10 + acceleration, abs=1e-4)


@pytest.mark.parametrize("speed", [3, 10, 20, 35])
def test_one_command_completes_a_lane_change_within_the_lateral_limit(speed):
    states = drive(script(LEFT), 8, speed)
    assert states[-1, 2] == pytest.approx(3.5, abs=0.02)
    assert states[:, 2].max() < 3.6
    assert np.abs(speed * np.diff(states[:, 3], prepend=0) / 0.2).max() <= 4.001
    if speed >= 10:
        assert states[16, 2] > 3.3  # after 3.4 s


@pytest.mark.parametrize(
    ("actions", "lane"), [((LEFT, LEFT), 2), ((LEFT, RIGHT), 0), ((RIGHT,), 0), ((LEFT,) * 5, 2)]
)
def test_changes_count_from_the_target_lane_and_stop_at_the_edge(actions, lane):
    assert drive(script(*actions), 8)[-1, 2] == pytest.approx(3.5 * lane, abs=0.02)


def test_a_lane_change_carries_on_across_joins():
    world = world_of(ring_road(60, parts=40), on_ring(60, 0.1, 10), behavior=script(LEFT))
    _, x, y, _, _ = run(world, 8)[-1]
    assert np.hypot(x, y) == pytest.approx(56.5, abs=0.05)


def test_the_mask_says_which_changes_are_possible_and_no_target_survives_a_reset():
    env = gym.make("lanewise/Merging-v0")
    for _ in range(2):
        assert env.reset(seed=0)[1]["action_mask"].tolist() == [True] * 6 + [False]
        assert env.step(LEFT)[4]["action_mask"].tolist() == [True] * 5 + [False, True]


@pytest.mark.parametrize(
    ("action", "acceleration", "steering"),
    [((0, 0), 0, 0), ((0.5, -0.5), 2, -0.1), ((-0.5, 1), -2.5, 0.2), ((30, -1e30), 4, -0.2)],
)
def test_continuous_actions_are_scaled_and_clipped(action, acceleration, steering):
    expected = lw.single_track([0, 10, 0, 0, 10], acceleration, steering, 1)[-1]
    np.testing.assert_allclose(drive(always(action, "continuous"), 1)[-1], expected, atol=1e-3)


def test_a_steering_rate_turns_the_wheel_step_by_step():
    states = drive(always((0, 1), lw.make_actions("continuous", steering_rate=0.25)), 1.2)
    steering = np.arctan(np.diff(states[:, 3], prepend=0) / 2 * 2.7)
    np.testing.assert_allclose(steering, [0.05, 0.1, 0.15, 0.2, 0.2, 0.2], atol=1e-4)


def test_primitives_are_a_grid_with_steering_running_fastest():
    actions = lw.make_actions("primitives", accelerations=[-1, 2], steering_angles=[-0.1, 0, 0.1])
    assert actions.space == gym.spaces.Discrete(6)
    expected = lw.single_track([0, 10, 0, 0, 10], 2, -0.1, 1)[-1]
    np.testing.assert_allclose(drive(always(3, actions), 1)[-1], expected, atol=1e-3)
