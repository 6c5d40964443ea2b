import copy
import dataclasses
import threading

import numpy as np
import pytest
from scenes import KEEP, LEFT, Steady, always, finish, run, seen, straight_road

import lanewise as lw

ROAD = straight_road(lanes=2)
# A leader 6 m ahead, which closes 9 m in 3 s if it brakes at 2 m/s²; and a car in the next lane.
FOLLOWING = (100, 0, 0, 20), (111, 0, 0, 20), (60, 3.5, 0, 20)


@pytest.mark.parametrize("behavior", [Steady(), lw.load_behavior("constant"), always(KEEP)])
def test_the_risk_of_tailgating_by_hand(behavior):
    risk = lw.counterfactual_risk(behavior, seen(ROAD, *FOLLOWING))
    assert risk.risk == pytest.approx(1 / 7)
    assert risk.by_vehicle == pytest.approx({1: 1 / 3, 2: 0})
    assert (risk.critical_vehicle, risk.crashes_unchanged) == (1, False)
    assert lw.counterfactual_risk(behavior, seen(ROAD, *FOLLOWING), horizon=2).risk == 0


def test_a_driver_that_reacts_has_no_risk_but_is_influenced():
    risk = lw.counterfactual_risk(lw.load_behavior("idm"), seen(ROAD, *FOLLOWING))
    assert (risk.risk, risk.critical_vehicle, risk.influence[2]) == (0, 1, 0)
    assert risk.influence[1] > 0.1


def test_any_behavior_may_be_swapped_in():
    view = seen(ROAD, (100, 0, 0, 20), (100, 3.5, 0, 20))
    risk = lw.counterfactual_risk(Steady(), view, pool=[Steady(0, -0.02), Steady()])
    assert risk.by_vehicle == {1: 0.5}


def test_alone_there_is_one_world():
    risk = lw.counterfactual_risk(Steady(0, 0.1), seen(ROAD, (100, 0, 0, 20)))
    assert (*vars(risk).values(), risk.critical_vehicle) == (1, True, {}, {}, None)


def test_a_batch_of_worlds_agrees_with_plan_and_changes_nothing(agent):
    class OneByOne(lw.LearnedBehavior):
        pass

    twin = OneByOne(agent.policy, agent.observer, agent.actions)
    worlds = [lw.make_scenario("merging").world(2) for _ in range(2)]
    for world, behavior in zip(worlds, (agent, twin), strict=True):
        world.set_behavior(0, behavior)
    for _ in range(12):
        views = [world.observe(0) for world in worlds]
        memories = copy.deepcopy([view.memory for view in views])
        assert lw.counterfactual_risk(agent, views[0]) == lw.counterfactual_risk(twin, views[1])
        for world, view, memory in zip(worlds, views, memories, strict=True):
            assert [[d.time for d in each] for each in view.memory.values()] == [
                [d.time for d in each] for each in memory.values()
            ]
            world.step(0.2)


def test_a_shield_leaves_a_safe_behavior_alone():
    plain, shielded = (seen(ROAD, (100, 0, 0, 20), (200, 0, 0, 20)).predict() for _ in range(2))
    plain.set_behavior(0, always(LEFT))
    shielded.set_behavior(0, lw.Shield(always(LEFT)))
    assert np.array_equal(run(plain, 4), run(shielded, 4))


@pytest.mark.parametrize("reckless", [Steady(2), always(2)])
def test_a_shield_stops_a_reckless_behavior(reckless):
    outcomes = []
    for behavior in (reckless, lw.Shield(reckless), lw.Shield(reckless, threshold=1)):
        world = seen(ROAD, (100, 0, 0, 15), (140, 0, 0, 10)).predict()
        world.set_behavior(0, behavior)
        run(world, 8)
        outcomes.append(world.outcome)
    assert outcomes == ["collision", None, "collision"]


def test_a_shield_halves_the_crashes_of_a_poor_agent():
    scenario = lw.make_scenario("merging")
    poor = lw.LearnedBehavior(
        lambda batch: (batch.sum(axis=1) * 1e3).astype(int) % 7, "frenet", "macro"
    )
    crashes = [
        sum(finish(scenario, behavior, seed).outcome == "collision" for seed in range(12))
        for behavior in (poor, lw.Shield(poor))
    ]
    assert crashes[1] <= crashes[0] / 2


def test_a_shield_drives_an_imperfect_vehicle(agent):
    scenario = lw.make_scenario("merging", action_delay=1, observation_noise=0.1)
    assert finish(scenario, lw.Shield(agent), 0).time > 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 2}, "threshold must be"),
        ({"pool": []}, "at least one"),
        ({"fallback": "idm"}, "such as load_behavior returns"),
        ({"horizon": 600}, "at most 60 s"),
        ({"vehicles": -1}, "vehicles must be"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lw.Shield(Steady(), **options)


@dataclasses.dataclass
class Rushing:
    """As a dataclass, it has no hash."""

    resource: object = None

    def Plan(self, dt, world):
        return lw.single_track(world.ego_state, 4, 0, dt)


def test_a_shield_takes_any_planner_that_can_be_copied():
    scenario = lw.make_scenario("merging")
    assert finish(scenario, lw.Shield(Rushing()), 0).time > finish(scenario, Rushing(), 0).time
    with pytest.raises(ValueError, match=r"cannot be: .*lock.*__deepcopy__"):
        finish(scenario, lw.Shield(Rushing(threading.Lock())), 0)
