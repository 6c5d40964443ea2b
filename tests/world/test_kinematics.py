import numpy as np
import pytest
from scenes import always, run, straight_road, world_of

import lanewise as lw


def cases(reference):
    expected = reference("single_track.expected.json")
    assert len(expected["cases"]) == 8
    for case in expected["cases"]:
        yield (
            expected["wheelbase"],
            case["acceleration"],
            case["steering_angle"],
            np.array(case["states"]),
        )


def test_single_track_matches_the_reference(reference):
    for wheelbase, acceleration, steering, states in cases(reference):
        trajectory = lw.single_track(states[0], acceleration, steering, 5.0, wheelbase=wheelbase)
        np.testing.assert_allclose(trajectory[::2], states, atol=1e-6)


def test_the_step_loop_stays_within_a_centimetre_of_the_reference(reference):
    for wheelbase, acceleration, steering, states in cases(reference):
        world = world_of(straight_road(), states[0, 1:], bodies=[(5, 2, 1, wheelbase)])
        actions = lw.make_actions(
            "primitives", accelerations=[acceleration], steering_angles=[steering]
        )
        world.set_behavior(0, always(0, actions))
        driven = run(world, 5.0, dt=0.1)
        assert np.linalg.norm(driven[:, 1:3] - states[1:, 1:3], axis=1).max() < 0.01
        np.testing.assert_allclose(driven[:, 4], states[1:, 4], atol=1e-3)
        np.testing.assert_allclose(np.sin(driven[:, 3] - states[1:, 3]), 0, atol=1e-4)


def test_braking_stops_at_zero():
    end = lw.single_track([0, 0, 0, 0, 10], acceleration=-4, steering=0, duration=10)[-1]
    np.testing.assert_allclose(end, [10, 12.5, 0, 0, 0])


def test_controls_are_clipped_to_the_limits():
    start = [0, 0, 0, 0, 20]
    assert lw.single_track(start, 100, 0, 1)[-1, 4] == 24
    assert lw.single_track(start, -100, 0, 1)[-1, 4] == 12
    assert lw.single_track(start, 4, 0, 60)[-1, 4] == 50
    assert lw.single_track(start, 0, 2, 0.1)[-1, 3] == pytest.approx(2 / 2.7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0, 0, 5], 0, 0, 1), r"state must have shape \(5,\)"),
        (([0, 0, 0, 0, 5], np.nan, 0, 1), "acceleration must be finite"),
        (([0, 0, 0, 0, 5], 0, 0, 0), "duration"),
        (([0, 0, 0, 0, 5], 0, 0, 1e12), "duration"),
        (([0, 0, 0, 0, 5], 0, 0, 1, 0), "wheelbase"),
        (([0, 0, 0, 0, -5], 0, 0, 1), "do not reverse"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.single_track(*arguments)
