"""The ego among recorded vehicles."""

import json
import math

import numpy as np
import pytest
from scenes import Steady, all_states, finish

import lanewise as lw

pytestmark = pytest.mark.filterwarnings("ignore:.*ignored:UserWarning")

STOP = lw.load_behavior("constant", acceleration=-8)
ROAD = """<commonRoad timeStepSize="0.1" commonRoadVersion="2020a"><lanelet id="1">
    <leftBound><point><x>0</x><y>2</y></point><point><x>400</x><y>2</y></point></leftBound>
    <rightBound><point><x>0</x><y>-2</y></point><point><x>400</x><y>-2</y></point></rightBound>
    </lanelet>{}</commonRoad>"""


def center(world, id):
    return np.array(world.footprint(id).centroid.coords[0])


@pytest.fixture
def tracks(tmp_path):
    """Cars that each drive east at 10 m/s: (id, first frame, last frame, x at frame 0[, y])."""

    def make(*cars, **fields):
        rows = ["track_id,frame_id,timestamp_ms,agent_type,x,y,vx,vy,psi_rad,length,width"]
        for id, first, last, x, *y in cars:
            frames = [
                each for each in range(first, last + 1) if each % 7 != 3 or each in (first, last)
            ]
            rows += [f"{id},{k},{100 * k},car,{x + k},{sum(y)},10,0,0,4,1.8" for k in frames]
        (tmp_path / "tracks.csv").write_text("\n".join(rows))
        (tmp_path / "road.xml").write_text(ROAD.format(""))
        return lw.make_scenario(tmp_path / "tracks.csv", map=tmp_path / "road.xml", **fields)

    return make


@pytest.fixture
def problem(tmp_path):
    """An ego whose centre starts at x = 20 and 10 m/s, and goal states that end at 5 s."""

    def make(*goals):
        def exact(**values):
            return "".join(
                f"<{tag}><exact>{value}</exact></{tag}>" for tag, value in values.items()
            )

        start = "<position><point><x>20</x><y>0</y></point></position>"
        start += exact(time=0, orientation=0, velocity=10)
        states = "".join(f"<goalState>{each}</goalState>" for each in goals)
        start = f"<initialState>{start}</initialState>"
        text = f'<planningProblem id="9">{start}{states}</planningProblem>'
        (tmp_path / "problem.xml").write_text(ROAD.format(text))
        return lw.make_scenario(tmp_path / "problem.xml")

    return make


def between(tag, low, high):
    return f"<{tag}><intervalStart>{low}</intervalStart><intervalEnd>{high}</intervalEnd></{tag}>"


def box_at(x):
    size = "<length>10</length><width>3</width><orientation>0</orientation>"
    return f"<position><rectangle>{size}<center><x>{x}</x><y>0</y></center></rectangle></position>"


ANY_TIME = between("time", 0, 50)


@pytest.mark.parametrize(
    ("goals", "outcome", "time"),
    [
        ([ANY_TIME + box_at(45.1)], "success", 2.1),
        ([between("time", 25, 50) + box_at(45)], "success", 2.5),
        ([between("time", 35, 50) + box_at(45)], "timeout", 5),
        ([ANY_TIME + box_at(45.1) + between("velocity", 0, 9)], "timeout", 5),
        ([ANY_TIME + box_at(45.1) + between("orientation", 0.5, 1)], "timeout", 5),
        ([ANY_TIME + box_at(45.1) + between("orientation", 6, 6.5)], "success", 2.1),
        ([ANY_TIME + box_at(200), ANY_TIME + box_at(55.1)], "success", 3.1),
        ([between("time", 30, 50)], "success", 3),
    ],
)
def test_a_goal_needs_all_conditions_of_one_state(problem, goals, outcome, time):
    world = finish(problem(*goals), lw.load_behavior("constant"), seed=0)
    assert (world.ego_id, world.outcome, world.time) == (9, outcome, pytest.approx(time))


@pytest.mark.parametrize(
    ("goals", "time", "heading"),
    [
        (
            [between("time", 25, 50) + box_at(45) + between("orientation", 0.5, 1)],
            (2.5, 5),
            (0.5, 1),
        ),
        (
            [between("time", 10, 20) + box_at(45), between("time", 30, 40) + box_at(60)],
            (1, 4),
            None,
        ),
        ([ANY_TIME], (0, 5), None),
    ],
)
def test_a_view_tells_the_goals_time_and_heading(problem, goals, time, heading):
    goal = problem(*goals).world().observe(9).goal
    assert (goal.time, goal.heading) == (pytest.approx(time), heading)


def test_commonroad_files_replay_as_written(data):
    for path in sorted((data / "commonroad").glob("*.xml")):
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        scenario = lw.make_scenario(path)
        world, [problem] = scenario.world(), expected["planning_problems"][:1]
        start = problem["initial_state"]
        assert (scenario.dt, world.ego_id) == (expected["dt"], problem["id"])
        np.testing.assert_allclose(center(world, world.ego_id), [start["x"], start["y"]], atol=1e-3)
        assert world.map.drivable_area.covers(world.footprint(world.ego_id))
        world.set_behavior(world.ego_id, STOP)
        seen = set()
        for step in range(expected["last_time_step"] + 1):
            seen |= set(world.vehicle_ids)
            for sample in (
                each for each in expected["obstacle_states"] if each["time_step"] == step
            ):
                id = sample["id"]
                np.testing.assert_allclose(center(world, id), [sample["x"], sample["y"]], atol=2e-3)
                _, _, _, heading, speed = world.state(id)
                assert math.cos(heading - sample["orientation"]) > 1 - 1e-6
                assert speed == pytest.approx(sample["velocity"], abs=1e-3)
                area = sample["length"] * sample["width"]
                assert world.footprint(id).area == pytest.approx(area, rel=1e-4)
            world.step(scenario.dt)
        assert len(seen) == 1 + expected["num_dynamic_obstacles"] + expected["num_static_obstacles"]
        assert world.vehicle_ids == [world.ego_id]
        assert all(world.ego_id in pair for pair in world.collisions), "recorded overlaps"


def test_track_files_replay_as_written(data):
    for path in sorted((data / "tracks").glob("*.csv")):
        expected = json.loads(path.with_suffix(".expected.json").read_text())
        scenario, checked = lw.make_scenario(path, map=data / expected["map"], ego=1), 0
        for sample in (each for each in expected["samples"] if each["track_id"] != 1):
            world = scenario.world()
            if elapsed := (sample["timestamp_ms"] - expected["first_timestamp_ms"]) / 1000:
                world.step(elapsed)
            position = center(world, sample["track_id"])
            np.testing.assert_allclose(position, [sample["x"], sample["y"]], atol=1e-3)
            checked += 1
        assert checked


def test_vehicles_come_and_go_and_skipped_frames_are_bridged(tracks):
    scenario = tracks((1, 10, 200, 0), (2, 0, 30, 100), (3, 40, 60, 200), (4, 0, 5, 300), ego=1)
    world = scenario.world()
    assert scenario.dt == pytest.approx(0.1)
    for frame in range(10, 70):
        assert world.vehicle_ids == [1] + [2] * (frame <= 30) + [3] * (40 <= frame <= 60)
        if frame <= 30:
            np.testing.assert_allclose(center(world, 2), [100 + frame, 0], atol=1e-3)
        world.step(0.1)


def test_any_vehicle_can_become_the_ego(tracks):
    cars = [(1, 10, 100, 0), (2, 0, 80, 100), (3, 40, 90, 200)]
    for id, first, _, x in cars:
        scenario = tracks(*cars, ego=id)
        world = scenario.world()
        assert (world.ego_id, world.vehicle_ids.count(id), world.time) == (id, 1, 0)
        np.testing.assert_allclose(center(world, id), [x + first, 0], atol=1e-3)
        assert finish(scenario, Steady(), seed=0).outcome == "success"
        assert finish(scenario, Steady(-2), seed=0).outcome != "success"
    drawn = tracks(*cars)
    assert {drawn.world(seed).ego_id for seed in range(30)} == {1, 2, 3}


def test_replayed_cars_run_into_a_stopped_ego_and_reactive_ones_queue(tracks):
    cars = [(1, 0, 150, 100), (2, 0, 150, 70), (3, 0, 150, 55)]
    assert finish(tracks(*cars, ego=1), STOP, seed=0).outcome == "collision"

    world = finish(tracks(*cars, ego=1, reactive=True), STOP, seed=0)
    assert (world.outcome, world.vehicle_ids) == ("timeout", [1, 2, 3])
    assert all_states(world)[:, 4].max() < 0.1
    for ahead, behind in ((1, 2), (2, 3)):
        assert 0.5 < world.footprint(ahead).distance(world.footprint(behind)) < 3
    world.set_behavior(1, Steady(2))
    world.step(8)
    assert all_states(world)[1:, 4] == pytest.approx(10, abs=0.2)


def test_undisturbed_reactive_traffic_moves_as_recorded(tracks):
    cars = [(1, 0, 100, 20), (2, 0, 100, 100), (3, 0, 100, 105), (4, 0, 100, 107, 1)]
    replayed, reactive = (tracks(*cars, ego=1, reactive=each).world() for each in (False, True))
    for world in (replayed, reactive):
        world.set_behavior(1, Steady())
        world.step(8)
        assert world.collisions == []  # 3 and 4 overlap throughout, as recorded
    np.testing.assert_array_equal(all_states(replayed), all_states(reactive))


def test_a_behavior_can_take_over_a_recorded_vehicle(tracks):
    world = tracks((1, 0, 100, 20), (2, 0, 20, 100), ego=1).world()
    world.set_behavior(2, STOP)
    world.step(5)
    np.testing.assert_allclose(center(world, 2), [100 + 10**2 / 16, 0], atol=0.01)


def test_a_commonroad_file_without_traffic_is_a_map(tmp_path):
    (tmp_path / "road.xml").write_text(ROAD.format(""))
    assert len(lw.make_scenario(tmp_path / "road.xml", vehicles=5).world().vehicle_ids) == 5


def test_mistakes_are_named(tracks, tmp_path):
    with pytest.raises(ValueError, match=r"tracks\.csv.* no vehicle 5"):
        tracks((1, 0, 50, 20), ego=5)
    with pytest.raises(ValueError, match="Is this the right map"):
        tracks((1, 0, 50, 20, 30))
    with pytest.raises(ValueError, match=r"tracks\.csv: a track file needs its map"):
        lw.make_scenario(tmp_path / "tracks.csv")
