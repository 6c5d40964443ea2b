"""What happens within a long sub-step, against geometry that is worked out here."""

import numpy as np
import pytest
import shapely
from benchmarks import benchmark
from map_files import commonroad, lanelet
from recording_files import TRACK_HEADER
from scenes import Steady, finish, straight_road, world_of

import lanewise as lw
from lanewise.common.native import core

CONSTANT = lw.load_behavior("constant")
DRIVERS = {"in the core": CONSTANT, "along a plan": Steady()}
SMALL = {"length": 0.6, "width": 0.6}
PHASES = np.linspace(0, 1, 8, endpoint=False)  # of a sub-step


def road(id, start, end, width=3.5):
    return {"id": id, "center": [start, end], "width": width, "speed_limit": 50}


def scenario(lanes=(), speed=50, ego=(), goal=(300, 400), **fields):
    return lw.make_scenario(
        {
            "name": "map",
            "map": lanes or [road("a", (0, 0), (500, 0))],
            "ego": {"x": 20, "y": 0, "heading": 0, "speed": speed, **dict(ego)},
            "goal": {"sections": [{"lane": "a", "start": goal[0], "end": goal[1]}]},
            "vehicles": 1 + len(fields.get("placed", ())),
            "dt": 1,
            "substeps": 4,
        }
        | fields
    )


def footprints(start, controls, times):
    """Of the default car, from the closed form of a circular arc."""
    (x, y, heading, speed), (acceleration, steering) = start, controls
    curvature = np.tan(steering) / 2.7
    headings = heading + curvature * (speed * times + acceleration * times**2 / 2)
    axles = x + 1j * y + (np.exp(1j * headings) - np.exp(1j * heading)) / (1j * curvature)
    corners = axles[:, None] + np.exp(1j * headings)[:, None] * [4 + 1j, -1 + 1j, -1 - 1j, 4 - 1j]
    return shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(
    ("dt", "speed", "ego", "other"),
    [
        (0.25, 50, {}, {"behavior": "parked"}),
        (0.2, 33, {}, {"behavior": "parked", **SMALL}),
        (0.05, 50, SMALL, {"behavior": "parked", **SMALL}),
        (0.2, 30, {}, {"behavior": "constant", "heading": np.pi, "speed": 30}),
    ],
)
def test_nobody_drives_through_another(driver, dt, speed, ego, other):
    for phase in PHASES:
        placed = [{"x": 80 + phase * dt * (speed + other.get("speed", 0)), "y": 0, **other}]
        world = finish(
            scenario(speed=speed, ego=ego, placed=placed, dt=dt, substeps=1), DRIVERS[driver], 0
        )
        assert (world.outcome, [*world.collisions]) == ("collision", [(0, 1)])


@pytest.mark.parametrize("by_plan", [False, True])
def test_turning_and_crossing_cars_collide_if_their_bodies_ever_overlap(by_plan):
    random, times, passed_through = np.random.default_rng(0), np.linspace(0, 0.25, 251), 0
    square = [road("a", (0, 0), (500, 0), width=50)]
    for _ in range(60):
        starts = np.array([(100, 0, 0, 0), (108, 0, 0, 0)]) + random.uniform(
            (0, -4, -0.5, 20), (4, 4, 0.5, 48), (2, 4)
        )
        starts[1, 2] = random.uniform(1.5, 4.7)
        controls = random.uniform((-8, -0.15), (4, 0.15), (2, 2))
        ours, theirs = (footprints(*each, times) for each in zip(starts, controls, strict=True))
        if ours[0].intersects(theirs[0]):
            continue
        ego, other = (
            dict(zip(("x", "y", "heading", "speed"), each, strict=True)) for each in starts.tolist()
        )
        world = scenario(square, ego=ego, placed=[other]).world(0)
        for id, (acceleration, steering) in enumerate(controls):
            if by_plan:
                world.set_behavior(id, Steady(acceleration, steering))
            else:
                arc = lw.single_track(world.state(id), acceleration, steering, 0.25)
                world.native.set_command(id, core.Command.along(arc, 0.25, 2.7, None))
        world.step(0.25)
        margin = 0.1  # m; a plan is straight between its rows, and the check has a finite step
        if world.outcome == "collision":
            assert shapely.distance(ours, theirs).min() < margin
            passed_through += not ours[-1].intersects(theirs[-1])
        else:
            assert not shapely.intersects(shapely.buffer(ours, -margin), theirs).any()
    assert 10 < passed_through < 45


class Dodge(lw.BehaviorModel):
    """Is 3.5 m to the left in the middle of each step, and back by its end."""

    def Plan(self, dt, world):
        shares, asides = np.array([0, 0.1, 0.9, 1]), [0, 3.5, 3.5, 0]
        ahead = shares * dt * world.ego_state[4]
        return world.ego_state + np.column_stack([shares * dt, ahead, asides, np.zeros((4, 2))])


@pytest.mark.parametrize(("y", "outcome"), [(0, None), (3.5, "collision")])
def test_the_rows_of_a_plan_within_a_sub_step_count(y, outcome):
    placed = [{"x": 27.5, "y": y, "behavior": "parked", **SMALL}]
    world = scenario([road("a", (0, 0), (500, 0), 12)], placed=placed).world(0)
    world.set_behavior(0, Dodge())
    world.step(0.25)
    assert world.outcome == outcome


def test_a_plan_that_leaps_in_a_short_sub_step_is_swept():
    world = world_of(straight_road(), (20, 0, 0, 200), (26, 0, 0, 0), bodies=[(2, 1, 0.5, 1)] * 2)
    world.set_behavior(0, Steady())
    world.step(0.05)
    assert world.outcome == "collision" and world.state(0)[1] == pytest.approx(30)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(("appears", "outcome"), [(0, "collision"), (1250, "success")])
def test_a_recorded_road_user_is_hit_while_it_is_there(tmp_path, driver, appears, outcome):
    """The ego's body covers x = 76.25 only between the sub-steps that end at 1 s and 1.25 s."""
    rows = [f"1,{ms},car,{20 + ms / 20},0,50,0,0,4,2" for ms in range(0, 4001, 250)]
    rows += [f"2,{ms},person,76.25,0,0,0,0,0.5,0.5" for ms in range(appears, 4001, 250)]
    (tracks := tmp_path / "tracks.csv").write_text("\n".join([TRACK_HEADER, *rows]))
    (map := tmp_path / "road.xml").write_text(commonroad(lanelet(1, length=400)))
    recorded = lw.make_scenario(tracks, map=str(map), ego=1, dt=1, substeps=4)
    assert finish(recorded, DRIVERS[driver], 0).outcome == outcome


@pytest.mark.parametrize("driver", DRIVERS)
def test_crossing_a_narrow_island_is_leaving_the_road(driver):
    for phase in PHASES:
        lanes = [road("b", (-100, -100), (-100, 100), 40), road("a", (-58, -100), (-58, 100), 40)]
        ego = {"x": -115 + 12.5 * phase}
        world = finish(scenario(lanes, ego=ego, goal=(180, 190)), DRIVERS[driver], 0, dt=0.25)
        assert world.outcome == "offroad" and world.state(0)[1] < -80 + 12.5


@pytest.mark.parametrize(("offset", "outcome"), [(0, "success"), (3.5, "offroad")])
def test_a_short_goal_is_not_leapt_over(offset, outcome):
    lanes = [
        road("a", (0, 0), (150, 0)) | {"left": "b"},
        road("b", (0, 3.5), (150, 3.5)) | {"right": "a"},
    ]
    for phase in PHASES:
        short = scenario(lanes, ego={"x": 20 + 12.5 * phase, "y": offset}, goal=(100, 102))
        assert finish(short, CONSTANT, 0).outcome == outcome


@pytest.mark.parametrize(("speed", "other", "at_fault"), [(50, (60, 1), "1"), (1, (-30, 50), "0")])
def test_blame_is_judged_at_the_first_touch(tmp_path, speed, other, at_fault):
    """By the end of the sub-step, the one who came from behind may be ahead."""
    scenarios = {}
    for phase in PHASES[::2]:
        placed = {
            "x": 50 + other[0] + 12 * phase,
            "y": 0,
            "speed": other[1],
            "behavior": "constant",
        }
        scenarios[f"at {phase}"] = scenario(speed=speed, ego={"x": 50}, placed=[placed])
    rows, _ = benchmark(scenarios, ["constant"], tmp_path, episodes=1)
    found = {(row["outcome"], row["at_fault"], float(row["min_gap"])) for row in rows}
    assert found == {("collision", at_fault, 0)}
