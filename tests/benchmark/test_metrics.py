"""Each metric on a scene that can be worked by hand."""

import numpy as np
import pytest
import shapely
from benchmarks import benchmark
from scenes import Steady
from worked_scenes import Scripted, car, scene

import lanewise as lw
from lanewise.common.native import core

INTEL = {"response_time": 1, "others_response_time": 2, "max_acceleration": 3.5}
INTEL |= {"min_braking": 4, "max_braking": 8, "min_correct_braking": 3}


@pytest.fixture
def measure(tmp_path):
    def measure(speed, *others, driver=None, rss=None, **fields):
        scenarios, behaviors = (
            {"scene": scene(speed, *others, **fields)},
            {"it": driver or Steady()},
        )
        _, summary = benchmark(scenarios, behaviors, tmp_path, episodes=1, rss=rss)
        return summary["results"][0]

    return measure


def test_progress_and_speeding(measure):
    row = measure(32, seconds=5)
    assert (row["progress"], row["speeding"]) == pytest.approx((160 / 800, 2), rel=1e-4)
    assert (row["min_gap"], row["min_ttc"], row["comfortable_rate"]) == (None, 3, 1)
    # From 28 m/s at 1 m/s², the excess rises to 2 m/s in the second half: a mean of 0.5.
    assert measure(28, driver=Steady(1), seconds=4)["speeding"] == pytest.approx(0.5, abs=0.02)
    assert measure(30, seconds=40)["progress"] == 1


def test_time_to_collision_and_gap(measure):
    # The gap closes from 30 m to 10 m at 10 m/s.
    row = measure(20, car(135, 10))
    assert (row["min_ttc"], row["min_gap"]) == pytest.approx((1, 10), abs=1e-3)
    # Neither a car from behind nor one in the next lane counts for the time.
    row = measure(10, car(65, 20), car(110, 5, y=4))
    assert (row["min_ttc"], row["min_gap"]) == pytest.approx((3, 2), abs=1e-3)


def test_the_gap_is_that_between_the_footprints(tmp_path):
    scenario = lw.make_scenario("intersection", substeps=1)
    rows, _ = benchmark({"s": scenario}, ["gap-merge"], tmp_path, episodes=8)
    for row in rows:
        world, gaps = scenario.world(int(row["seed"])), []
        world.set_behavior(0, lw.load_behavior("gap-merge"))
        while world.outcome is None:
            world.step(scenario.dt)
            others = [world.footprint(id) for id in world.vehicle_ids[1:]]
            gaps.append(shapely.distance(world.footprint(0), others).min())
        assert float(row["min_gap"]) == pytest.approx(min(gaps), abs=1e-3)


SWERVING = Scripted(lambda time: (0, 0.02))


@pytest.mark.parametrize(
    ("speed", "other", "driver", "at_fault"),
    [
        pytest.param(20, car(115, 10), None, 1, id="runs into a slower car"),
        pytest.param(10, car(115, 0), None, 1, id="runs into a standing car"),
        pytest.param(10, car(85, 20), None, 0, id="is hit from behind"),
        pytest.param(0, car(85, 20), None, 0, id="is hit while standing"),
        pytest.param(20, car(99, 20, y=4), SWERVING, 1, id="leaves its lane into another's side"),
        pytest.param(20, car(97.5, 20, y=3.9, heading=-0.45), None, 0, id="is hit in its side"),
    ],
)
def test_fault(measure, speed, other, driver, at_fault):
    row = measure(speed, other, driver=driver)
    assert (row["collision_rate"], row["at_fault_rate"], row["min_gap"]) == (1, at_fault, 0)
    assert (row["min_ttc"] == 0) == bool(at_fault)


@pytest.mark.parametrize(("gap", "violation"), [(115.7, 1), (115.9, 0)])
def test_rss_along_the_lane(measure, gap, violation):
    """30 + 3.5 / 2 + 33.5² / 8 - 30² / 16 is 115.78 m."""
    assert measure(30, car(105 + gap, 30), rss=INTEL)["rss_violation"] == pytest.approx(violation)


@pytest.mark.parametrize(("gap", "violation"), [(0.7, 1), (0.75, 0)])
def test_rss_across_the_lanes(measure, gap, violation):
    """0.1 + (0.1 + 0.2² / 1.6) + (0.4 + 0.4² / 1.6) is 0.725 m."""
    row = measure(20, car(100, 20, y=4), y=2 - gap, rss=INTEL, seconds=0.4)
    assert row["rss_violation"] == pytest.approx(violation)


def test_rss_violation_is_a_share_of_the_time(measure):
    """20 + 1.75 + 23.5² / 8 - 10² / 16 is 84.53 m, which the gap falls below after 0.5 s."""
    row = measure(20, car(105 + 89.53, 10), rss=INTEL)
    assert row["rss_violation"] == pytest.approx(0.75, abs=0.026)


def test_rss_against_oncoming_traffic(measure):
    """(10 + 1.75 + 13.5² / 6) + (20 + 7 + 17² / 8) is 105.25 m, reached after 1 s."""
    other = car(108 + 125.25, 10, y=4, heading=np.pi)
    row = measure(10, other, y=1.5, rss=INTEL, oncoming=True)
    assert row["rss_violation"] == pytest.approx(0.5, abs=0.026)


@pytest.mark.parametrize(("acceleration", "comfortable"), [(2.3, 1), (2.5, 0), (-4, 1), (-4.1, 0)])
def test_comfort_along(measure, acceleration, comfortable):
    row = measure(20, driver=Steady(acceleration))
    peaks = row["max_acceleration"], row["max_braking"], row["max_jerk"]
    assert peaks == pytest.approx((max(acceleration, 0), max(-acceleration, 0), 0), abs=1e-3)
    assert row["comfortable_rate"] == comfortable


@pytest.mark.parametrize(("lateral", "comfortable"), [(4.8, 1), (5.0, 0)])
def test_comfort_across(measure, lateral, comfortable):
    row = measure(20, driver=Steady(0, np.arctan(lateral * 2.7 / 20**2)), seconds=1)
    assert row["max_lateral_acceleration"] == pytest.approx(lateral, abs=1e-3)
    assert row["comfortable_rate"] == comfortable


def test_forced_braking(measure):
    follower = {"name": "idm", "desired_speed": 20}
    # A car in the next lane brakes for a standing one, which is not the ego's doing.
    beside = car(80, 20, y=4, behavior=follower), car(130, 0, y=4)
    assert measure(20, *beside)["forced_braking"] == 0
    # The ego comes into its lane 15 m ahead, where IDM asks for 1.7 (32 / 15)² and gives 5 m/s².
    cutting = Scripted(lambda time: (0, 0.02 if time < 0.9 else -0.02))
    assert measure(20, beside[0], driver=cutting)["forced_braking"] == pytest.approx(5, abs=0.01)
    # One that starts too close has to brake whatever the ego does.
    assert measure(20, car(85, 20, behavior=follower))["forced_braking"] == 0


def test_infeasible_plans_are_counted(measure):
    class Jumpy(lw.BehaviorModel):
        def Plan(self, dt, world):
            plan = lw.single_track(world.ego_state, 0, 0, dt)
            plan[1:, 2] += 0.3 * (world.time < 0.5)
            return plan

    assert measure(10, driver=Jumpy())["infeasible"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("end", "fault"),
    [
        ((10.0, 0, 0, 10), ""),
        ((12.5, 0, 0, 15), "accelerates by more"),
        ((5.5, 0, 0, 1), "brakes by more"),
        ((10.0, 1, 0, 10), "slides sideways"),
        ((14.0, 0, 0, 10), "does not match its speeds"),
    ],
)
def test_what_is_infeasible(end, fault):
    found = core.infeasibility_of(np.array([(0, 0, 0, 0, 10), (1, *end)]), 1, 2.7)
    assert fault in found and bool(found) == bool(fault)


def test_a_turn_is_feasible_up_to_full_lock():
    start = [0, 5e6, 5e6, 3, 5]
    assert not core.infeasibility_of(lw.single_track(start, -8, np.pi / 4, 1), 1, 2.7)
    assert "full lock" in core.infeasibility_of(lw.single_track(start, 0, np.pi / 4, 1, 2), 1, 2.7)
