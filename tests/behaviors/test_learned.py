import numpy as np
import pytest
from scenes import (
    ACTION_SETS,
    KEEP,
    LEFT,
    OBSERVERS,
    always,
    finish,
    first_episodes,
    run,
    straight_road,
    world_of,
)

import lanewise as lw

MERGING = lw.make_scenario("merging")


def test_an_agent_ends_every_episode_through_plan_as_in_the_vector_environment(agent):
    outcomes, _ = first_episodes("merging", agent.policy, 300)
    assert [finish(MERGING, agent, seed).outcome for seed in range(300)] == outcomes.tolist()
    assert np.mean(outcomes == "success") > 0.97


@pytest.mark.parametrize("observer", OBSERVERS)
@pytest.mark.parametrize("actions", [*ACTION_SETS, {"name": "continuous", "steering_rate": 0.1}])
@pytest.mark.parametrize("scenario", ["merging", "highway"])
def test_plan_sees_the_very_features_of_the_vector_environment(observer, actions, scenario):
    space, seen = lw.make_actions(actions).space, []

    def policy(features):
        seen.append(features[0].copy())
        chaos = np.sin(1000 * features.sum(axis=1, dtype=float))  # any difference would grow
        if space.shape:
            return np.column_stack([chaos, chaos / 100])
        return (np.abs(chaos) * 1000).astype(int) % space.n

    first_episodes(scenario, policy, 1, observer=observer, actions=actions)
    in_environment, seen[:] = seen.copy(), []
    finish(lw.make_scenario(scenario), lw.LearnedBehavior(policy, observer, actions), 0)
    assert np.array_equal(seen, in_environment)


@pytest.mark.parametrize("dt", [0.05, 0.1, 1 / 15, 0.2, 0.3, 1.0])
def test_it_decides_at_its_own_period(dt):
    speeds = []

    def policy(features):
        speeds.append(50 * features[0, 0])
        return [1]  # 1 m/s², so the speed tells the time

    world = world_of(
        straight_road(), (10, 0, 0, 0), behavior=lw.LearnedBehavior(policy, "frenet", "macro")
    )
    run(world, 3, dt)
    np.testing.assert_allclose(speeds, 0.2 * np.arange(15), atol=1e-4)


@pytest.mark.parametrize("dt", [0.05, 0.1, 0.5])
def test_an_agent_merges_at_other_step_lengths(agent, dt):
    outcomes = [finish(MERGING, agent, seed, dt).outcome for seed in range(60)]
    assert outcomes.count("success") >= 57


def test_the_target_lane_belongs_to_one_vehicle_and_is_copied_with_the_world():
    speed_is_ten = lw.LearnedBehavior(
        lambda features: [LEFT if features[0, 0] < 0.201 else 1], "frenet", "macro"
    )
    world = world_of(straight_road(2), (10, 0, 0, 10), (100, 0, 0, 15), behavior=speed_is_ten)
    world.step(0.2)
    for each in (world.copy(), world):
        run(each, 6)
        assert (each.state(0)[2], each.state(1)[2]) == pytest.approx((3.5, 0), abs=0.05)
    world.set_behavior(0, always(KEEP))
    assert world.observe(0).memory == {}


def test_a_target_lane_is_forgotten_while_someone_else_drives():
    targets, memory = [], {}

    def policy(features):
        targets.append(features[0, lw.make_observer().feature_names.index("ego.target_lane")])
        return [LEFT]

    behavior, road = lw.LearnedBehavior(policy, "frenet", "macro"), straight_road(2)
    for time in (0, 0.2, 5):
        state = (time, 10 + 10 * time, 0, 0, 10)
        behavior.Plan(0.2, lw.ObservedWorld.from_states(road, [state], memory=memory))
    assert targets == [0, 0.5, 0]


def test_planning_twice_or_far_ahead_changes_nothing(agent):
    plain, probed = MERGING.world(5), MERGING.world(5)
    for world in (plain, probed):
        world.set_behavior(0, agent)
    while plain.outcome is None:
        agent.Plan(2.0, probed.observe(0))
        plain.step(0.2)
        probed.step(0.2)
        assert np.array_equal(plain.state(0), probed.state(0))


def test_an_agent_drives_in_a_simulator_of_the_users_own(agent):
    state, memory = np.array([0, 10, -3.5, 0, 10]), {}
    while state[1] < 95 and state[0] < 20:
        view = lw.ObservedWorld.from_states(MERGING.map, [state], memory=memory, goal=MERGING.goal)
        state = agent.Plan(0.1, view)[2]
    assert state[1] >= 95
    assert abs(state[2]) < 0.5


@pytest.mark.parametrize(
    ("result", "message"), [(3, "batch of one action"), ([7], "from 0 to 6"), ([np.nan], "nan")]
)
def test_a_policys_bad_action_is_refused(result, message):
    with pytest.raises(ValueError, match=message):
        finish(MERGING, lw.LearnedBehavior(lambda _: result, "frenet", "macro"), 0)


def test_a_long_step_in_a_large_world_is_planned_as_if_on_all_of_it():
    """The agent's own predictions leave out distant traffic. Those for a user's observer do not."""
    agent = lw.load_behavior("pretrained")

    class Same(lw.Observer):
        feature_names = agent.observer.feature_names

        def observe(self, world):
            counts.append(len(world.other_ids))
            return agent.observer.observe(world)

    world, counts = lw.make_scenario("highway", vehicles=400).world(0), []
    twin = lw.LearnedBehavior(agent.policy, Same(), agent.actions)
    for id in world.vehicle_ids[::20]:
        plans = [each.Plan(2, world.observe(id)) for each in (agent, twin)]
        np.testing.assert_allclose(*plans, atol=1e-4)
    assert min(counts) > 390
    assert len(world.observe(0).native.predict(500).ids()) < 120
