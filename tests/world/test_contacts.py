"""Collisions and leaving the road, against shapely."""

import itertools

import numpy as np
import pytest
import shapely
from scenes import Steady, always, lane, ring_road, straight_road, world_of

import lanewise as lw
from lanewise.envs.batch import Batch, Players
from lanewise.envs.spec import EnvSpec
from lanewise.world.outcome import OUTCOMES

MARGIN = 0.002  # m; nearer than this to touching, float32 may differ from shapely


def depth_agrees(reported, first, second):
    if reported:
        return first.distance(second) < MARGIN
    return not first.buffer(-MARGIN).intersects(second)


def test_collisions_of_random_boxes_agree_with_shapely():
    random, road, hits = np.random.default_rng(0), straight_road(4), 0
    for _ in range(400):
        poses = random.uniform((490, 0, -4, 0), (510, 10, 4, 0), (5, 4))
        bodies = random.uniform((2, 1, 0, 1), (12, 3, 1.9, 2), (5, 4))
        world = world_of(road, *poses, bodies=bodies, behavior=Steady())
        world.step(0.05)
        for pair in itertools.combinations(range(5), 2):
            assert depth_agrees(pair in world.collisions, *map(world.footprint, pair))
        assert (world.outcome == "collision") == any(0 in pair for pair in world.collisions)
        hits += len(world.collisions)
    assert 400 < hits < 3600


@pytest.mark.parametrize("name", ["merging", "highway"])
def test_every_pair_is_checked_in_moving_traffic(name):
    """Reckless drivers among cruising ones, which the core's broad phase treats differently."""
    scenario, random, hits = lw.make_scenario(name), np.random.default_rng(1), 0
    for seed in range(12):
        world = scenario.world(seed)
        for id in random.choice(world.vehicle_ids, 3, replace=False):
            world.set_behavior(id, Steady(random.uniform(-8, 4), random.uniform(-0.01, 0.01)))
        known = set()
        while world.time < 4:
            world.step(0.05)
            ids = world.vehicle_ids
            points = np.array([world.state(id)[1:3] for id in ids])
            near = np.argwhere(np.triu(np.linalg.norm(points - points[:, None], axis=2) < 9, 1))
            unrecorded = {(ids[a], ids[b]) for a, b in near} - known
            known = set(world.collisions)
            assert len(known) < 16
            for pair in unrecorded:
                assert depth_agrees(pair in known, *map(world.footprint, pair))
        hits += len(known)
    assert hits >= 5


class Jumping(lw.BehaviorModel):
    def __init__(self, pose):
        self.pose = pose

    def Plan(self, dt, world):
        return np.array([world.ego_state, [world.ego_state[0] + dt, *self.pose, 0]])


def test_no_player_in_a_town_drives_on_after_touching_anyone():
    """With so many players, the list of near pairs stands in for testing each against all."""
    spec = EnvSpec.of("town", "macro", "scene", None, {"training_networks": 2})
    batch, random, crashes = Batch(spec, 2, 1, Players.ALL), np.random.default_rng(3), 0
    batch.reset(np.ones(2, bool), np.array([1, 2], np.uint64))
    for _ in range(100):
        outcomes = batch.step(random.choice([0, 2, 2, 4, 5, 6], batch.rows)).outcomes
        crashes += (outcomes == OUTCOMES.index("collision")).sum()
        players = np.where(batch.playing(), batch.player_ids(), -1)
        for index in range(batch.size):
            world = batch.world(index)
            ids = np.array(world.vehicle_ids)
            bodies = shapely.buffer([world.footprint(id) for id in ids], -MARGIN)
            first, second = shapely.STRtree(bodies).query(bodies, "intersects")
            assert not np.isin(ids[first[first != second]], players[index :: batch.size]).any()
    assert crashes >= 10


@pytest.mark.parametrize("steps_before", range(1, 5))
def test_one_who_jumps_across_a_town_hits_whom_it_lands_on(steps_before):
    """It is not among the near pairs, whenever those were last listed."""
    world = lw.make_scenario("town", network=1, plan_tracking=False).world(1)
    cars = [id for id in world.vehicle_ids if world.kind(id) == "car"][:4]
    for id in cars:
        world.set_behavior(id, always(4))
    for _ in range(2 * steps_before):
        world.step(0.05)
    jumper, target = max(
        itertools.combinations(cars, 2),
        key=lambda pair: shapely.distance(*map(world.footprint, pair)),
    )
    world.set_behavior(jumper, Jumping(world.state(target)[1:4]))
    world.step(0.05)
    assert (jumper, target) in world.collisions


ROADS = {
    "merging": lambda: lw.make_scenario("merging").map,
    "highway": lambda: lw.make_scenario("highway").map,
    "ring": lambda: ring_road(20.0),
    "utm": lambda: straight_road(2, 200, origin=(691_000.0, 5_334_000.0), heading=0.7),
    "crossing": lambda: lw.Map([lane("a", [(-20, 0), (20, 0)]), lane("b", [(0, -20), (0, 20)])]),
}


@pytest.mark.parametrize("name", ROADS)
def test_leaving_the_road_agrees_with_shapely(name):
    road, random, departures = ROADS[name](), np.random.default_rng(2), 0
    inner, outer = road.drivable_area.buffer(-MARGIN), road.drivable_area.buffer(MARGIN)
    ends = shapely.MultiLineString(
        [[lane.left_border[k], lane.right_border[k]] for lane in road.lanes for k in (0, -1)]
    )
    for _ in range(600):
        center = random.choice(road.lanes).center
        k = random.integers(len(center) - 1)
        start, end = center[k], center[k + 1]
        spread = random.choice([0.3, 1, 8])
        x, y = start + random.random() * (end - start) + random.normal(0, spread, 2)
        heading = np.arctan2(*(end - start)[::-1]) + random.normal(0, spread / 5)
        world = world_of(road, (x, y, heading, 0), behavior=Steady())
        world.step(0.05)
        off_road = world.outcome == "offroad"
        body = world.footprint(0)
        if ends.distance(body) < max(3, outer.distance(body) + 0.1):
            continue  # the rim is no kerb, and nobody knows where the road is beyond it
        assert not inner.covers(body) if off_road else outer.covers(body)
        departures += off_road
    assert 60 < departures < 540


class Swerve(lw.BehaviorModel):
    """Is 3.5 m to the left in the middle of each step, and back by its end."""

    def Plan(self, dt, world):
        state = world.ego_state
        return state + np.array([[0, 0, 0, 0, 0], [dt / 2, 0, 3.5, 0, 0], [dt, 0, 0, 0, 0]])


def test_contacts_between_decisions_are_noticed():
    alone = world_of(straight_road(1), (50, 0, 0, 0), behavior=Swerve())
    alone.step(0.2)
    assert (alone.outcome, alone.state(0)[2]) == ("offroad", 0)

    beside = world_of(straight_road(2), (50, 0, 0, 0), (50, 3.5, 0, 0))
    beside.set_behavior(0, Swerve())
    beside.step(0.2)
    assert beside.outcome == "collision"


def test_touching_the_goal_while_crashing_is_a_collision():
    road = straight_road()
    goal = lw.Goal(road, {"0": (100, 120)})
    world = world_of(road, (99.9, 0, 0, 10), (105, 0, 0, 0), goal=goal, behavior=Steady())
    world.step(0.2)
    assert world.outcome == "collision"
