import pickle

import numpy as np
import pytest
from scenes import Steady, finish, straight_road, world_of

import lanewise as lw


@pytest.mark.parametrize(
    ("conditions", "arrival"),
    [
        ({}, 5.0),
        ({"time": (6, np.inf)}, 6.0),
        ({"time": (0, 4)}, None),
        ({"heading": (-0.1, 0.1)}, 5.0),
        ({"heading": (6.2, 6.4)}, 5.0),
        ({"heading": (0.1, 6.2)}, None),
    ],
)
def test_arriving_counts_only_as_the_goal_says(conditions, arrival):
    road = straight_road()
    goal = lw.Goal(road, {"0": (59.9, 90)}, **conditions)
    world = world_of(road, (10, 0, 0, 10), goal=goal, behavior=Steady())
    while world.outcome is None and world.time < 10:
        world.step(0.25)
    assert (world.time if world.outcome == "success" else None) == arrival
    for each in (world.observe(0).goal, pickle.loads(pickle.dumps(goal))):
        assert (each.time, each.heading) == (conditions.get("time"), conditions.get("heading"))


@pytest.mark.parametrize("name", ["time", "heading"])
@pytest.mark.parametrize("ends", [(2, 1), (0, np.nan), (-20, 0), (0, 2e9), (np.inf,) * 2, 3, "ab"])
def test_a_bad_range_is_refused(name, ends):
    with pytest.raises(ValueError, match=f"goal: {name} must"):
        lw.Goal(straight_road(), {"0": (60, 90)}, **{name: ends})


def test_the_deadline_is_when_the_episode_times_out():
    scenario = lw.make_scenario("single_lane", time_limit=7)
    view = scenario.world(0).observe(0)
    world = finish(scenario, Steady(-8), 0)
    assert (world.outcome, world.time, view.deadline) == ("timeout", pytest.approx(7), 7)
    assert view.predict().observe(0).deadline == 7
