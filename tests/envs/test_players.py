"""Who plays in self-play, and towards which goal, on maps, recordings and sets."""

import collections

import numpy as np
import pytest
from recording_files import TRACK_HEADER, moving_obstacle, recording

import lanewise as lw
from lanewise.envs.batch import Batch, Players
from lanewise.envs.spec import EnvSpec

pytest.importorskip("pettingzoo")

TOWN = {"name": "map", "map": "intersection", "time_limit": 20}
IMPERFECT = {"observation_noise": 0.5, "action_noise": 0.1, "action_delay": 2}
Drive = collections.namedtuple("Drive", "id start end outcome")


def drives(env, seed, action=0):
    """Every player's, by its agent's name. Times are in steps."""
    _, infos = env.reset(seed=seed)
    starts, found, step = dict.fromkeys(infos, 0), {}, 0
    while env.agents:
        *_, infos = env.step(dict.fromkeys(env.agents, action))
        step += 1
        for agent, info in infos.items():
            starts.setdefault(agent, step)
            if "outcome" in info:
                found[agent] = Drive(info["vehicle_id"], starts[agent], step, info["outcome"])
    assert found.keys() == starts.keys()
    return found


@pytest.mark.filterwarnings("ignore:No agents present but not all possible_agents")
@pytest.mark.filterwarnings("ignore:The old environment creation API")
@pytest.mark.parametrize(
    "scenario",
    [
        TOWN,
        TOWN | IMPERFECT,
        {"name": "onramp", "late_players": True},
        ["merging", "roundabout"],
        "recording",
    ],
    ids=str,
)
def test_pettingzoos_own_tests_pass(scenario, write):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    scenario = write(recording(10, 40, 70)) if scenario == "recording" else scenario
    parallel_api_test(lw.make_parallel_env(scenario), num_cycles=400)
    parallel_seed_test(lambda: lw.make_parallel_env(scenario))


def test_a_recordings_motor_vehicles_play_and_get_to_where_their_drivers_went(write):
    others = moving_obstacle(20, 200, "truck") + moving_obstacle(21, 300, "bicycle")
    env = lw.make_parallel_env(write(recording(10, 70, extra=others)))
    found = drives(env, 0).values()
    assert sorted(each.id for each in found) == [10, 11, 20]
    assert {each.outcome for each in found} == {"success"}  # at the recorded speed
    assert {each.outcome for each in drives(env, 0, action=4).values()} == {"timeout"}


def test_a_recorded_car_plays_from_when_it_appears(write):
    rows = [
        f"{id},{500 * step},car,{x + 5 * (step - first)},0,10,0,0,4,2"
        for id, x, first in [(1, 100, 0), (2, 10, 4)]
        for step in range(first, 13)
    ]
    fields = {"map": write(recording()), "ego": 1}
    tracks = write("\n".join([TRACK_HEADER, *rows]), "tracks.csv")
    late = drives(lw.make_parallel_env(tracks, **fields), 0)["car_1"]
    assert (late.id, late.start, late.outcome) == (2, 4, "success")
    assert list(drives(lw.make_parallel_env(tracks, late_players=False, **fields), 0)) == ["car_0"]


@pytest.mark.parametrize(
    ("scenario", "has_late_players"),
    [
        (TOWN, True),
        (TOWN | {"late_players": False}, False),
        ("onramp", False),
        ({"name": "onramp", "late_players": True}, True),
    ],
)
def test_cars_that_flow_in_join_where_they_should_and_play_once(scenario, has_late_players):
    found = drives(lw.make_parallel_env(scenario), 0).values()
    at_start = lw.make_scenario(scenario).world(0).vehicle_ids
    assert any(each.id not in at_start for each in found) == has_late_players
    assert len({each.id for each in found}) == len(found)


def test_a_late_player_has_the_whole_time_limit():
    env = lw.make_parallel_env("onramp", late_players=True)
    stopped = [each for each in drives(env, 0, action=4).values() if each.outcome == "timeout"]
    assert {each.end - each.start for each in stopped} == {90}  # 18 s


@pytest.mark.filterwarnings("ignore:.*ignored")
@pytest.mark.parametrize("name", ["Town01", "Town04", "fabriksgatan", "e6mini", "round_highway"])
def test_each_player_on_a_real_map_can_reach_its_goal_in_time(data, name):
    """Each drives alone by `gap-merge`, on the map of the scenario and with its time."""
    scenario = lw.make_scenario(data / "opendrive" / f"{name}.xodr")
    env = lw.make_parallel_env(scenario)
    _, infos = env.reset(seed=0)
    world, outcomes = env._batch.world(0), collections.Counter()
    assert len(infos) >= 0.95 * len(world.vehicle_ids)
    for info in list(infos.values())[:60]:
        view = world.observe(info["vehicle_id"])
        alone = lw.ObservedWorld.from_states(world.map, [view.ego_state], goal=view.goal, memory={})
        drive = alone.predict()
        drive.set_behavior(0, lw.load_behavior("gap-merge"))
        while drive.outcome is None and drive.time < scenario.time_limit:
            drive.step(1)
        outcomes[drive.outcome] += 1
    assert outcomes["success"] >= 0.95 * outcomes.total(), outcomes


def test_every_player_sees_through_noise_of_its_own():
    clean, noisy = (lw.make_parallel_env("merging", observation_noise=each) for each in (0, 0.5))
    exact, seen = (env.reset(seed=0)[0] for env in (clean, noisy))
    errors = np.array([seen[agent] - exact[agent] for agent in exact])
    assert not errors[:, :7].any()  # a car knows its own state
    assert errors.any(axis=1).all()
    assert len(np.unique(errors, axis=0)) == len(errors)


def test_every_player_acts_late():
    env = lw.make_parallel_env("highway", vehicles=8, action_delay=2)
    speeds = [[each[0] for each in env.reset(seed=0)[0].values()]]
    for _ in range(3):
        speeds.append([each[0] for each in env.step(dict.fromkeys(env.agents, 4))[0].values()])
    np.testing.assert_allclose(np.diff(speeds, axis=0).T * 50, [[0, 0, -1]] * 8, atol=1e-3)


def test_neither_threads_nor_other_worlds_change_a_world_of_a_set():
    spec = EnvSpec.of([[TOWN | IMPERFECT, "onramp"]], "macro", "frenet", None, {})
    one, many = Batch(spec, 1, 1, Players.ALL), Batch(spec, 5, 2, Players.ALL)
    one.reset(np.ones(1, bool), np.uint64([2]))
    many.reset(np.ones(5, bool), np.arange(5, dtype=np.uint64))
    random, scenes = np.random.default_rng(0), set()
    for _ in range(800):
        actions = random.integers(7, size=many.rows)
        expected, found = one.step(actions[2::5]), many.step(actions)
        assert np.array_equal(found.features[2::5], expected.features)
        assert np.array_equal(found.terms[:, 2::5], expected.terms)
        scenes.add(many.world(2).scene)
    assert scenes == {"map", "onramp"}
