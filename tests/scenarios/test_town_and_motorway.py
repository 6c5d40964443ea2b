"""The scenarios that bring another network with each seed."""

import gc
import pickle

import gymnasium as gym
import numpy as np
import pytest
from motorway_flow import cells, sample
from scenes import ACTION_SETS, first_episodes
from traffic_watch import watch

import lanewise as lw
from lanewise.maps.town import caching

both = pytest.mark.parametrize("name", ["town", "motorway"])


def outcome_of(world, behavior):
    world.set_behavior(world.ego_id, lw.load_behavior(behavior))
    while world.outcome is None:
        world.step(1)
    return world.outcome


@both
def test_a_seed_always_gives_the_same_episode_and_others_give_other_maps(name):
    scenario = lw.make_scenario(name)
    twins = [pickle.loads(pickle.dumps(scenario)), lw.make_scenario(name, network=5)]
    worlds = [each.world(5) for each in (scenario, *twins)]
    worlds[0].step(3)
    worlds.append(worlds[0].copy())
    for world in worlds:
        world.step(20 - world.time)
    states = [world.observe(0).other_states for world in worlds]
    assert all(np.allclose(states[0], each, atol=1e-3) for each in states)
    assert len({scenario.world(seed).map.drivable_area.area for seed in range(4)}) == 4
    assert twins[1].world(6).map is twins[1].map
    with pytest.raises(ValueError, match="another map for each seed"):
        _ = scenario.map


@both
def test_training_goes_round_networks_that_no_benchmark_meets(name):
    scenario = lw.make_scenario(name, training_networks=3)
    trained = {scenario.world(2**63 + k).map for k in range(12)}
    assert len(trained) == 3
    assert not trained & {scenario.world(seed).map for seed in range(3)}


def test_a_training_town_comes_back_from_the_cache_and_gives_the_same_episode(cache, monkeypatch):
    def episode():
        gc.collect()  # or the last map would be found in memory
        world = lw.make_scenario("town").world(2**63 + 77)
        world.step(30)
        return world.map.drivable_area.wkb, world.observe(0).other_states.tolist()

    lw.make_scenario("town").world(77)
    assert not cache.exists()
    generated = episode()
    monkeypatch.delattr(caching, "generate_town")
    assert episode() == generated


def test_the_fullest_networks_fit_the_room_that_a_batch_makes():
    for scenario in (
        lw.make_scenario("town", density="dense", people=32),
        lw.make_scenario("motorway", lanes=4, flow=2400),
    ):
        for scene in map(scenario.scene_for, range(6)):
            assert scene.slots <= scenario.slots and scene.seats <= scenario.seats


def test_a_set_may_hold_them():
    scenario = lw.make_scenario(["town", "merging"])
    assert [scenario.world(seed).scene for seed in range(3)] == ["town", "merging", "town"]
    assert scenario.world(2).map is lw.make_scenario("town").world(2).map


@both
def test_they_work_with_learned_traffic_and_in_a_vector_environment(name):
    options = {"learned_traffic": "pretrained", "training_networks": 2, "time_limit": 2}
    envs = gym.make_vec(f"lanewise/{name.title()}-v0", 3, observer="scene", **options)
    envs.reset(seed=0)
    ended = sum(envs.step(np.zeros(3, int))[3].sum() for _ in range(25))
    assert ended >= 3


def test_no_player_starts_past_its_exit_and_is_blamed_for_that_at_the_end_of_the_motorway():
    env, policy = lw.make_parallel_env("motorway"), lw.load_policy("generalist")
    outcomes = []
    for seed in range(3):
        observations, infos = env.reset(seed=seed)
        for _ in range(50):
            masks = np.array([infos[car]["action_mask"] for car in env.agents], bool)
            actions = policy(np.array([observations[car] for car in env.agents]), action_mask=masks)
            observations, *_, infos = env.step(dict(zip(env.agents, actions, strict=True)))
            outcomes += [info.get("outcome") for info in infos.values()]
    assert outcomes.count("success") > 10 and "offroad" not in outcomes


def test_a_failure_in_a_town_is_replayed_from_its_file(tmp_path):
    [failure] = lw.falsify("constant", "town", out=tmp_path, failures=1, seed=3, workers=0)
    assert outcome_of(lw.make_scenario(failure.file).world(99), "constant") == failure.outcome


def test_a_towns_route_is_300_to_800_m_long():
    scenario = lw.make_scenario("town")
    lengths = [scenario.world(seed).observe(0).distance_to_goal for seed in range(20)]
    assert min(lengths) >= 300 and max(lengths) <= 800


def test_who_stays_behind_the_lorry_is_late_and_who_overtakes_is_not():
    scenario = lw.make_scenario("motorway")
    for seed in range(8):
        world = scenario.world(seed)
        assert world.kind(world.observe(0).leader().id) == "lorry"
        assert outcome_of(world.copy(), "idm") == "timeout"
        assert outcome_of(world, "careful") == "success"


@pytest.mark.parametrize("lanes", [2, 3, 4])
def test_mean_speed_rises_from_lane_to_lane(lanes):
    seen = sample(lw.make_scenario("motorway", lanes=lanes).world(0), 50)
    assert (np.diff([seen.speed[seen.lane == k].mean() for k in range(lanes)]) > 0).all()
    assert seen.speed[seen.is_car == 0].max() <= 100 / 3.6


@pytest.mark.slow
def test_a_motorway_carries_1800_to_2400_vehicles_an_hour_a_lane():
    scenario = lw.make_scenario("motorway", flow=2400, lanes=2)
    peaks = [cells(sample(scenario.world(seed), 240))[1].max() for seed in range(3)]
    assert 1800 <= np.mean(peaks) <= 2400


# In these, parked cars have to be passed by a bus or a cyclist, or beside an oncoming queue.
HARD_TO_PASS = [6097, 6137, 6181, 6182, 6311, 6374]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(4), *HARD_TO_PASS])
def test_ten_minutes_in_a_town_pass_without_a_fault(seed):
    faults = watch(lw.make_scenario("town").world(seed))
    assert not faults.found


@both
@pytest.mark.slow
def test_careful_nearly_always_succeeds(name):
    scenario = lw.make_scenario(name)
    outcomes = [outcome_of(scenario.world(seed), "careful") for seed in range(70)]
    assert outcomes.count("success") >= 0.97 * len(outcomes) and "collision" not in outcomes


@both
@pytest.mark.slow
def test_random_and_constant_actions_rarely_succeed(name):
    count, training = 20, 2**63  # seeds whose networks are built only once
    options = {"scenario": lw.make_scenario(name, training_networks=count)}
    for actions in ACTION_SETS:
        space = lw.make_actions(actions).space
        grid = [(0, 0), (0.2, 0), (1, 0), (0, 0.05)] if space.shape else range(space.n)
        batch = gym.vector.utils.batch_space(space, count)
        batch.seed(0)
        constants = [lambda _, a=a: np.array([a] * count) for a in grid]
        for policy in [lambda _, batch=batch: batch.sample(), *constants]:
            outcomes, _ = first_episodes(
                "driving", policy, count, training, actions=actions, **options
            )
            assert np.mean(outcomes == "success") <= 0.2


def test_a_mix_may_have_cars_of_other_sizes():
    world = lw.make_scenario("town", mix={"small_cars": 0.4, "vans": 0.3}).world(2)
    cars = [each for each in world.vehicle_ids if world.kind(each) == "car"]
    lengths = {round(world.observe(each).ego_body.length, 1) for each in cars}
    assert lengths == {4.0, 5.0, 5.4}


def seconds_waited_for_a_standing_ego(seed, hesitation):
    """By vehicles that are past their stop line, and face an ego which has stopped for good."""
    world = lw.make_scenario("town", hesitation=hesitation, people=0).world(seed)
    world.set_behavior(0, lw.load_behavior("careful"))
    while world.state(0)[4] > 0 and world.time < 60:
        world.step(0.2)
    world.set_behavior(0, lw.load_behavior("constant", acceleration=-5))
    waited = 0
    for _ in range(180):
        world.step(1)
        _, x, y, heading, _ = world.state(0)
        _, xs, ys, headings, speeds = world.observe(0).other_states.T
        to_ego = ((x - xs) + 1j * (y - ys)) / np.exp(1j * headings)
        faces_it = (to_ego.real > 0) & (abs(to_ego) < 25) & (np.cos(headings - heading) < 0.7)
        for id in world.observe(0).other_ids[faces_it & (speeds == 0)]:
            ahead = world.observe(id).next_stop_line()
            waited += not ahead or ahead.distance > 25
    return waited


def test_hesitant_drivers_wait_for_an_ego_that_does_not_move():
    usual, hesitant = (
        sum(seconds_waited_for_a_standing_ego(seed, rate) for seed in range(8)) for rate in (0, 100)
    )
    assert hesitant > 1.5 * usual
