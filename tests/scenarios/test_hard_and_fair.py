import gymnasium as gym
import numpy as np
import pytest
import shapely
from scenes import ACTION_SETS, ALL_SCENARIOS, BRAKE, Steady, all_states, finish, first_episodes

import lanewise as lw
from lanewise.common.native import core
from lanewise.rewards.reward import Reward

DENSEST = dict.fromkeys(ALL_SCENARIOS, {"density": "dense"}) | {  # noqa: RUF024
    "merging": {"spacing": (6.8, 6.8)},
    "highway": {"spacing": (8.6, 8.6)},
}


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
@pytest.mark.parametrize("actions", ACTION_SETS)
def test_random_and_constant_actions_rarely_succeed(scenario, actions):
    space, count = lw.make_actions(actions).space, 100
    batch = gym.vector.utils.batch_space(space, count)
    batch.seed(0)
    grid = [(a, s) for a in (-1, -0.2, 0, 0.2, 1) for s in (-1, -0.05, 0, 0.05, 1)]
    constants = [
        lambda _, a=a: np.array([a] * count) for a in (grid if space.shape else range(space.n))
    ]
    for policy in [lambda _: batch.sample(), *constants]:
        outcomes, _ = first_episodes(scenario, policy, count, actions=actions)
        assert np.mean(outcomes == "success") <= 0.2


def rule_based_return(scenario, seed):
    """The default reward of `gap-merge`, which no action set can express."""
    made = lw.make_scenario(scenario)
    world, total = made.world(seed), 0.0
    world.set_behavior(0, lw.load_behavior("gap-merge"))
    batch = core.Batch(core.AgentInterface(None, None, made.dt), 1, core.AtEnd.STOP)
    batch.adopt(0, world.native, Reward(made.weights).native)
    while world.outcome is None:
        _, _, terms, *_ = batch.step(np.zeros(0))
        total += terms.sum()
    return total


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_parking_circling_and_crashing_earn_less_than_driving(scenario):
    driving = np.mean([rule_based_return(scenario, seed) for seed in range(20)])
    # Full braking is also all that comes of trying to reverse.
    for action in [(-1, 0), (-0.2, 1), (0, -1), (1, 0), (1, 1)]:
        _, returns = first_episodes(
            scenario, lambda _, a=action: [a] * 20, 20, actions="continuous"
        )
        assert returns.max() < driving


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
@pytest.mark.parametrize("densest", [False, True])
def test_background_traffic_never_collides(scenario, densest):
    made = lw.make_scenario(scenario, **DENSEST[scenario] if densest else {})
    for seed in range(1000):
        world = made.world(seed)
        world.set_behavior(0, lw.load_behavior(["idm", "mobil", "gap-merge"][seed % 3]))
        world.step(made.time_limit)
        assert world.collisions == [], seed


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_background_traffic_stays_on_the_road(scenario):
    made = lw.make_scenario(scenario)
    area = made.map.drivable_area
    shapely.prepare(area)
    for seed in range(20 if scenario == "merging" else 3):
        world = made.world(seed)
        for _ in range(40):
            world.step(0.5)
            assert all(area.covers(world.footprint(id)) for id in world.vehicle_ids if id != 0)


def test_merging_traffic_does_not_lock_up():
    scenario = lw.make_scenario("merging")
    for seed in range(1000):
        world = scenario.world(seed)
        world.set_behavior(0, lw.load_behavior("mobil"))
        world.step(60)
        assert world.vehicle_ids == [0], seed


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
@pytest.mark.parametrize("densest", [False, True])
def test_the_ego_can_always_stop_and_traffic_stops_behind_it(scenario, densest):
    fields = DENSEST[scenario] if densest else {}
    outcomes, _ = first_episodes(scenario, lambda _: [BRAKE] * 1000, 1000, **fields)
    assert set(outcomes) == {"timeout"}


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_every_spawned_follower_can_stop_in_time(scenario):
    made = lw.make_scenario(scenario)
    for seed in range(100):
        world = made.world(seed)
        for id in world.vehicle_ids:
            if leader := world.observe(id).leader():
                speed = world.state(id)[4]
                assert 0.2 * speed + speed**2 / 10 <= leader.gap + leader.speed**2 / 10 + 1e-3


def test_only_some_drivers_yield():
    def speed_lost(share):
        """By the through lane's traffic, to an ego that crawls along beside it."""
        drivers = {"yielding_share": share, "desired_speed": (10, 10), "time_headway": (0, 0)}
        scenario, lost = (
            lw.make_scenario("merging", spacing=(25, 25), speed=(10, 10), drivers=drivers),
            [],
        )
        for seed in range(100):
            world = scenario.world(seed)
            behind = world.observe(0).follower(1)
            if behind and behind.gap > 5:
                world.set_behavior(0, Steady(-1.5))
                world.step(3)
                lost.append(10 - world.state(behind.id)[4] > 1)
        return np.mean(lost)

    assert speed_lost(0) == 0 < speed_lost(0.3) < speed_lost(1)


@pytest.mark.parametrize("scenario", [each for each in ALL_SCENARIOS if each != "highway"])
def test_the_rule_based_baseline_mostly_succeeds_and_never_crashes(scenario):
    made, baseline = lw.make_scenario(scenario), lw.load_behavior("gap-merge")
    outcomes = [finish(made, baseline, seed).outcome for seed in range(200)]
    assert outcomes.count("success") >= 180
    assert set(outcomes) <= {"success", "timeout"}


@pytest.mark.parametrize("scenario", ALL_SCENARIOS)
def test_densities_rise_in_their_order(scenario):
    def nearest(density):
        """The mean distance from a vehicle to the next."""
        distances = []
        for seed in range(10):
            points = all_states(lw.make_scenario(scenario, density=density).world(seed))[:, 1:3]
            distances += list(np.sort(np.linalg.norm(points - points[:, None], axis=2))[:, 1])
        return np.mean(distances)

    assert nearest("light") > nearest("medium") > nearest("dense")
