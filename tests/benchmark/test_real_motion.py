"""Metrics come from how the vehicle moved, whatever its plans state and at any sampling."""

import numpy as np
import pytest
from scenes import Steady, all_states, finish, run
from scipy.signal import savgol_filter
from worked_scenes import Scripted, car, measured, scene

import lanewise as lw
from lanewise.common.native import core

PEAKS = ["max_acceleration", "max_braking", "max_lateral_acceleration", "max_jerk"]
PEAKS += ["max_longitudinal_jerk", "max_yaw_rate", "max_yaw_acceleration"]


class Along(lw.BehaviorModel):
    """Its plans sample a function from the time since their start and their first state to rows."""

    def __init__(self, motion, period, horizon=0.2):
        self.motion, self.times = motion, np.linspace(0, horizon, round(horizon / period) + 1)

    def Plan(self, dt, world):
        time, *start = world.ego_state
        return np.column_stack(
            np.broadcast_arrays(time + self.times, *self.motion(self.times, *start))
        )


def accelerating(rate):
    return lambda t, x, y, heading, speed: (x + speed * t + rate * t**2 / 2, y, 0, speed + rate * t)


def circling(t, x, y, heading, speed, radius=200):
    turned = heading + speed * t / radius
    x, y = x - radius * np.sin(heading), y + radius * np.cos(heading)
    return x + radius * np.sin(turned), y - radius * np.cos(turned), turned, speed


def nuplan_peaks(states):
    """By the filters of nuPlan's `state_extractors.py`, of states that lie 0.1 s apart."""
    speed, heading = states[:, 4], np.unwrap(states[:, 3])
    along, across = np.diff(speed) / 0.1, (speed[1:] + speed[:-1]) / 2 * np.diff(heading) / 0.1

    def smooth(signal):
        return savgol_filter(signal, min(8, len(signal)), 2)

    def rate(signal, window, order=2, derivative=1):
        return abs(savgol_filter(signal, min(window, len(signal)), order, derivative, 0.1)).max()

    return [
        max(smooth(along).max(), 0),
        max(-smooth(along).min(), 0),
        abs(smooth(across)).max(),
        rate(smooth(np.hypot(along, across)), 15),
        rate(smooth(along), 15),
        rate(heading, 5),
        rate(heading, 5, 3, 2),
    ]


@pytest.mark.parametrize("name", ["merging", "roundabout"])
@pytest.mark.parametrize("time_limit", [0.6, 1.0, 1.4, 12.0])
def test_the_filters_are_nuplans(name, time_limit):
    scenario = lw.make_scenario(name, dt=0.1, substeps=1, time_limit=time_limit)
    for seed in range(4):
        world, driver = scenario.world(seed), lw.load_behavior("gap-merge")
        world.set_behavior(0, driver)
        result = measured(scenario, driver, seed)
        states = np.vstack([world.state(0), run(world, result.steps / 10, 0.1)])
        assert [result.values[each] for each in PEAKS] == pytest.approx(
            nuplan_peaks(states), abs=1e-3
        )


def test_an_uncomfortable_ride_has_a_peak_beyond_its_bound():
    """A slow lane change turns too abruptly, with every acceleration in bounds."""
    result = measured(
        scene(4, seconds=3), Scripted(lambda time: (0, 0.3 if 0.9 < time < 1.5 else 0))
    )
    assert [each.metric for each in result.events if each.part == "comfort"] == [
        "max_yaw_acceleration"
    ]
    assert result.values["max_yaw_acceleration"] > 1.93


@pytest.mark.parametrize("period", [0.2, 0.1, 0.05, 0.04, 0.001])
def test_sampling_does_not_matter(period):
    values = measured(scene(20), Along(accelerating(2), period)).values
    assert [values[each] for each in PEAKS] == pytest.approx([2, 0, 0, 0, 0, 0, 0], abs=1e-3)
    assert (values["mean_speed"], values["impossible"]) == pytest.approx((22.2, 0), abs=1e-3)
    values = measured(scene(20), Along(circling, period)).values
    assert [values[each] for each in PEAKS] == pytest.approx([0, 0, 2, 0, 0, 0.1, 0], abs=1e-3)


def test_rows_that_lie_a_second_apart_are_possible_and_measured_as_driven():
    """On the straight line to its next row, the vehicle is 0.8 m/s faster than it states."""
    values = measured(scene(20), Along(accelerating(2), 1, horizon=3)).values
    assert (values["mean_speed"], values["impossible"]) == pytest.approx((23, 0), abs=1e-3)


@pytest.mark.parametrize("period", [0.2, 0.05, 0.001])
def test_an_understated_speed_hides_no_speeding(period):
    lying = Along(lambda t, x, y, heading, speed: (x + 33 * t, y, 0, speed), period)
    values = measured(scene(30), lying).values
    assert (values["mean_speed"], values["speeding"]) == pytest.approx((33, 3), abs=0.01)
    assert (values["impossible"], values["score"]) == (1, 0)


def test_a_stated_standstill_shifts_no_blame():
    lying = Along(lambda t, x, y, heading, speed: (x + 10 * t, y, 0, speed), 0.05)
    values = measured(scene(0, car(115, 0)), lying).values
    assert (values["at_fault"], values["impact_speed"]) == pytest.approx((1, 10), abs=0.01)


def test_sliding_within_the_tolerance_is_felt():
    """It sways by 0.1 m at 8 rad/s, which is 6.4 m/s², and states that it heads straight on."""

    def swaying(t, x, y, heading, speed):
        time = (x - 100) / speed + t
        return x + speed * t, 0.1 * (1 - np.cos(8 * time)), 0, speed

    values = measured(scene(30), Along(swaying, 0.05)).values
    assert (values["impossible"], values["comfortable"]) == (0, 0)


def teleporting(t, x, y, heading, speed):
    return np.interp(t, [0, 0.05], [x, 910]) + speed * np.maximum(t - 0.05, 0), y, 0, speed


IMPOSSIBLE = {
    "teleports": teleporting,
    "brakes at 17 m/s²": lambda t, *start: accelerating(-17 * (start[3] > 20))(t, *start),
    "speeds up at 5 m/s²": lambda t, *start: accelerating(5 * (start[3] < 28))(t, *start),
    "darts aside and back": lambda t, x, y, heading, speed: (
        x + speed * t,
        y + 0.5 * np.sin(np.pi * t / 0.1) ** 2,
        0,
        speed,
    ),
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
@pytest.mark.parametrize("period", [0.05, 0.001, 0.00002])
def test_impossible_motion_scores_nothing_however_it_is_sampled(name, period):
    planner = Along(IMPOSSIBLE[name], period)
    values = measured(scene(25, seconds=1), planner).values
    assert (values["impossible"], values["score"]) == (1, 0)
    assert core.infeasibility_of(
        planner.Plan(0.2, lw.make_scenario(scene(25)).world().observe(0)), 0.2, 2.7
    )


def test_a_far_row_hides_no_jump_in_speed():
    """Speeding up and braking again could cover the 300 m, but the vehicle just goes at 30 m/s."""
    planner = Along(lambda t, x, y, heading, speed: (x + 30 * t, y, 0, speed), 10, horizon=10)
    assert measured(scene(20), planner).values["impossible"] == 1


@pytest.mark.parametrize(("lateral", "impossible"), [(9.5, 0), (10.5, 1)])
def test_no_tyre_holds_more_than_one_g(lateral, impossible):
    turning = Steady(0, np.arctan(lateral * 2.7 / 20**2))
    assert measured(scene(20, seconds=0.6), turning).values["impossible"] == impossible


# With the tracking controller


def tracked(speed, planner, seconds, **fields):
    world = lw.make_scenario(scene(speed, seconds=60, plan_tracking=True, **fields)).world()
    world.set_behavior(0, planner)
    return run(world, seconds)


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_a_tracked_vehicle_keeps_to_its_limits(name):
    planner = Along(IMPOSSIBLE[name], 0.01)
    gains = np.diff(tracked(25, planner, 2)[:, 4], prepend=25) / 0.2
    assert gains.min() > -8.01 and gains.max() < 4.01
    assert measured(scene(25, plan_tracking=True), planner).values["impossible"] == 0


@pytest.mark.parametrize(("period", "horizon"), [(0.01, 1), (0.2, 0.2), (0.5, 2), (1, 3)])
def test_a_tracked_vehicle_follows_a_feasible_plan_however_it_is_sampled(period, horizon):
    end = tracked(20, Along(accelerating(2), period, horizon), 4)[-1]
    assert end[1:] == pytest.approx([196, 0, 0, 28], abs=1e-3)
    end = tracked(20, Along(circling, period, horizon), 1)[-1]
    assert end[1:] == pytest.approx(circling(1, 100, 0, 0, 20), abs=1e-3)


def test_a_tracked_vehicle_steers_for_positions_whose_headings_are_left_out():
    def crabbing(t, x, y, heading, speed):
        return x + speed * t, 3 + (y - 3) * np.exp(-t), np.where(t == 0, heading, 0), speed

    end = tracked(20, Along(crabbing, 0.1, horizon=2), 10)[-1]
    assert end[2:] == pytest.approx([3, 0, 20], abs=0.1)


def test_tracking_leaves_what_a_car_can_drive_as_it_is():
    agent = lw.load_behavior("pretrained")
    for seed in range(3):
        exact, tracking = (
            finish(lw.make_scenario("merging", plan_tracking=each), agent, seed)
            for each in (False, True)
        )
        np.testing.assert_array_equal(all_states(exact), all_states(tracking))


def test_only_the_new_scenarios_track_by_default():
    def is_tracked(scenario):
        world = lw.make_scenario(scenario).world(0)
        world.set_behavior(world.ego_id, Along(lambda t, x, y, h, v: (x + 100 * t, y, h, v), 0.2))
        start = world.state(world.ego_id)
        world.step(0.2)
        return abs(world.copy().state(world.ego_id)[1] - start[1]) < 15

    assert [is_tracked(each) for each in ("merging", "motorway", "town")] == [False, True, True]
    assert not is_tracked({"name": "town", "plan_tracking": False})
    assert is_tracked({"name": "set", "scenes": ["merging", "exit"], "plan_tracking": True})
