import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from learners import train_briefly
from stored import FORMAT_1

import lanewise as lw
from lanewise.behaviors.batched import drive_batched
from lanewise.benchmark.job import Job
from lanewise.benchmark.journal import _content_digest
from lanewise.cli.parsing import assignments
from lanewise.policies.policy import NetworkPolicy

RUNS = FORMAT_1 / "runs"
RECURRENT, CONTINUOUS = RUNS / "ppo-recurrent", RUNS / "sac-graph"


def with_traffic(name, agent, share=0.5, **fields):
    return lw.make_scenario(name, learned_traffic=[{"agent": agent, "share": share}], **fields)


def learned(world):
    return {
        id for id, is_so in zip(world.vehicle_ids, world.native.learned(), strict=True) if is_so
    }


def states(world):
    return np.array([[id, *world.state(id)] for id in world.vehicle_ids])


@pytest.fixture
def batches(monkeypatch):
    """The size of each forward pass."""
    sizes, step = [], NetworkPolicy.step

    def counting(self, features, memory=None):
        sizes.append(len(features))
        return step(self, features, memory)

    monkeypatch.setattr(NetworkPolicy, "step", counting)
    return sizes


@pytest.mark.parametrize("path", [RUNS.parent, RECURRENT, CONTINUOUS], ids=lambda each: each.name)
def test_a_learned_car_drives_as_its_agent_does_through_plan(path):
    agent, compared = lw.load_behavior(path), 0
    for seed in range(4):
        world, twin = (
            with_traffic("merging", path).world(seed),
            lw.make_scenario("merging").world(seed),
        )
        cars = learned(world)
        for id in cars:
            twin.set_behavior(id, agent)
        while cars and learned(world) == cars and world.time < 3:
            np.testing.assert_allclose(states(world), states(twin), atol=0.01)
            compared += 1
            world.step(0.2)
            twin.step(0.2)
    assert compared > 12


def test_the_shares_are_kept_and_the_start_is_that_of_the_plain_scenario(agent_path, batches):
    shares = [{"agent": agent_path, "share": 0.2}, {"agent": RECURRENT, "share": 0.5}]
    scenario = lw.make_scenario("highway", learned_traffic=shares, vehicles=1001)
    world = scenario.world(1)
    assert np.array_equal(
        states(world), states(lw.make_scenario("highway", vehicles=1001).world(1))
    )
    assert world.ego_id not in learned(world)
    world.step(0.2)
    assert sorted(batches) == [pytest.approx(200, abs=40), pytest.approx(500, abs=50)]


def test_a_share_of_nothing_changes_nothing(agent_path):
    worlds = (
        with_traffic("roundabout", agent_path, 0).world(),
        lw.make_scenario("roundabout").world(),
    )
    for world in worlds:
        world.step(10)
    assert np.array_equal(*map(states, worlds))


@pytest.mark.parametrize("name", ["highway", "onramp", "intersection"])
def test_cars_that_come_later_are_learned_too(name, agent_path):
    world = with_traffic(name, agent_path, 1).world(2)
    first, later = max(world.vehicle_ids), set()
    while world.time < 30:
        world.step(0.2)
        later |= {id for id in learned(world) if id > first}
    assert later


def test_all_worlds_of_a_batch_share_one_forward_pass(agent_path, batches, tmp_path):
    copy = shutil.copy(agent_path, tmp_path)
    scenarios = [with_traffic("merging", agent_path, 1), with_traffic("onramp", copy, 1)]
    envs = gym.make_vec("lanewise/Driving-v0", num_envs=6, scenario=scenarios)
    envs.reset(seed=0)
    envs.step(np.zeros(6, int))
    assert batches == [sum(len(scenarios[k % 2].world(k).vehicle_ids) - 1 for k in range(6))]


def test_vehicles_given_one_behavior_share_one_forward_pass(agent, agent_path, batches):
    world, twin = (lw.make_scenario("merging").world(0) for _ in range(2))
    for id in world.vehicle_ids:
        world.set_behavior(id, agent)
        twin.set_behavior(id, lw.load_behavior(agent_path))
    for _ in range(10):
        world.step(0.1)
    assert batches == [len(world.vehicle_ids)] * 5
    for _ in range(10):
        twin.step(0.1)
    assert np.array_equal(states(world), states(twin))


@pytest.mark.parametrize("name", ["merging", "highway", "roundabout"])
def test_world_batched_driving_and_vector_environment_agree(name, agent_path):
    shares = [{"agent": agent_path, "share": 0.4}, {"agent": RECURRENT, "share": 0.3}]
    scenario = lw.make_scenario(name, learned_traffic=shares, time_limit=6)
    coasting = lw.LearnedBehavior(lambda features: [0] * len(features), "frenet", "macro")
    worlds = [scenario.world(seed) for seed in range(3)]
    list(drive_batched(coasting, worlds, scenario.dt))
    envs = gym.make_vec("lanewise/Driving-v0", num_envs=5, threads=2, scenario=scenario)
    envs.reset(seed=0)
    seen = np.array([envs.step(np.zeros(5, int))[0] for _ in range(30)])
    for seed, world in enumerate(worlds):
        env = gym.make("lanewise/Driving-v0", scenario=scenario)
        env.reset(seed=seed)
        for step in range(round(world.time / scenario.dt)):
            assert np.array_equal(env.step(0)[0], seen[step, seed])
        assert np.array_equal(states(env.unwrapped.world), states(world))


def test_a_copy_goes_on_identically_however_the_time_is_cut():
    world = with_traffic("onramp", RECURRENT).world(0)
    world.step(0.6)
    copies = {0.1: world.copy(), 0.2: world.copy()}
    world.step(4)
    for dt, copy in copies.items():
        for _ in range(round(4 / dt)):
            copy.step(dt)
        assert np.array_equal(states(copy), states(world))


def test_a_prediction_does_not_tell_who_is_learned(agent_path):
    worlds = with_traffic("merging", agent_path).world(0), lw.make_scenario("merging").world(0)
    futures = [world.observe(world.ego_id).predict() for world in worlds]
    for future in futures:
        future.step(3)
    assert np.array_equal(*map(states, futures))


def test_each_car_has_a_goal_that_suits_its_way(agent_path):
    def goals(name):
        world = with_traffic(name, agent_path, 1).world(0)
        return world, {id: world.observe(id).goal for id in learned(world)}

    world, found = goals("merging")
    assert all(goal is world.goal for goal in found.values())
    assert set(goals("exit")[1].values()) == {None}
    world, found = goals("intersection")
    ways = {(world.observe(id).lane().id, *goal.sections) for id, goal in found.items()}
    assert {("west/in", "east/out"), ("east/in", "west/out")} <= ways
    assert ("west/in", "west/out") not in ways


def test_a_car_is_handed_back_at_its_goal_and_removed_off_the_road(agent_path):
    world = with_traffic("merging", agent_path, 1).world(0)
    front = max(learned(world), key=lambda id: world.state(id)[1])
    while front in learned(world) and world.time < 20:
        world.step(0.2)
    assert world.state(front)[1] == pytest.approx(95.5, abs=1.5)

    world = with_traffic("highway", CONTINUOUS, 1).world(0)
    first = {*world.vehicle_ids}
    for _ in range(50):
        world.step(0.2)
        assert all(
            world.map.drivable_area.buffer(0.1).covers(world.footprint(id))
            for id in [*learned(world)][:2]
        )
    assert first - {*world.vehicle_ids}


def test_a_behavior_takes_a_learned_car_over(agent_path):
    world = with_traffic("merging", agent_path, 1).world(0)
    speed = world.state(1)[4]
    world.set_behavior(1, lw.load_behavior("constant", acceleration=-1))
    world.step(2)
    assert world.state(1)[4] == pytest.approx(speed - 2, abs=1e-4)


def test_a_planned_car_may_leave_the_map_between_two_decisions(agent_path):
    class Straight(lw.BehaviorModel):
        def Plan(self, dt, world):
            return lw.single_track(world.ego_state, 0.0, 0.0, dt)

    world = with_traffic("merging", agent_path).world(0)
    front = max(world.vehicle_ids, key=lambda id: world.state(id)[1])
    world.set_behavior(front, Straight())
    world.step(15)
    assert front not in world.vehicle_ids


def test_a_pretrained_name_stays_a_name_beside_a_folder_called_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pretrained").mkdir()
    with_traffic("merging", "pretrained").save("pretrained/mine.json")
    fields = lw.make_scenario("pretrained/mine.json").to_dict()
    assert fields["learned_traffic"] == [{"agent": "pretrained", "share": 0.5}]


def test_the_field_goes_through_files_and_the_command_line(agent_path, tmp_path, monkeypatch):
    (tmp_path / "a" / "run").mkdir(parents=True)
    shutil.copy(agent_path, tmp_path / "a" / "run")
    scenario = with_traffic("merging", tmp_path / "a" / "run")
    assert lw.make_scenario(json.loads(json.dumps(scenario.to_dict()))) == scenario
    monkeypatch.chdir(tmp_path)
    words = ["learned_traffic.agent=a/run", "learned_traffic.share=0.5"]
    assert lw.make_scenario("merging", **assignments(words)) == scenario
    scenario.save("a/mine.json")
    (tmp_path / "a").rename("b")
    assert lw.make_scenario("b/mine.json") == with_traffic("merging", "b/run")


def test_a_benchmark_carries_its_agents_and_notices_a_change(agent_path, tmp_path):
    file = Path(shutil.copy(agent_path, tmp_path))
    scenario = with_traffic("merging", file)
    packed, before = pickle.dumps(scenario), _content_digest(Job({"it": scenario}, {}))
    shutil.copy(RECURRENT / file.name, file)
    assert _content_digest(Job({"it": with_traffic("merging", file)}, {})) != before
    file.unlink()

    lw.run_benchmark(
        {"it": pickle.loads(packed)}, ["gap-merge"], tmp_path / "out", episodes=8, workers=1
    )
    rows = np.genfromtxt(
        tmp_path / "out" / "episodes.csv", None, delimiter=",", names=True, encoding="utf-8"
    )
    for row in rows:
        world = scenario.world(int(row["seed"]))
        world.set_behavior(world.ego_id, lw.load_behavior("gap-merge"))
        while world.outcome is None:
            world.step(0.2)
        assert (row["outcome"], row["steps"]) == (world.outcome, round(world.time / 0.2))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("merging", [{"share": 0.7}, {"share": 0.7}], "learned_traffic: the shares add up to 1.4"),
        ("merging", [{"share": -1}], "learned_traffic.*share: input should be greater"),
        ("merging", [{"shar": 1}], "did you mean 'share'"),
        ("merging", [{"agent": 3}], "agent: name an agent file"),
        ("merging", [{"agent": "nowhere"}], "learned_traffic: .*nowhere: there is no such agent"),
        ("merging", [{"agent": __file__}], "learned_traffic: .*test_learned_traffic.py"),
        ("single_lane", [{}], "learned_traffic: this scenario generates no cars"),
        ({"name": "merging", "dt": 0.3}, [{}], "every 0.2 s, which is no multiple of"),
    ],
)
def test_bad_input_is_named(name, change, message, agent_path):
    with pytest.raises(ValueError, match=message):
        lw.make_scenario(name, learned_traffic=[{"agent": agent_path} | each for each in change])


def test_an_agent_with_a_python_observer_is_refused(tmp_path):
    class Speed(lw.Observer):
        feature_names = ("speed",)

        def observe(self, world):
            return [world.ego_state[4] / 50]

    train_briefly(tmp_path, observer=Speed(), steps=16)
    with pytest.raises(ValueError, match="only agents with a built-in observer"):
        with_traffic("merging", tmp_path)
