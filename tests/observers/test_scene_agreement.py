"""The observer `scene` gives the same features however a scene is laid out or reaches it."""

import gymnasium as gym
import numpy as np
import pytest
from learners import train_briefly
from observers.scene_maps import (
    ACCELERATION,
    DISTANCE,
    LONG_TIME,
    NORTH,
    SOUTH,
    WEST,
    Scene,
    bound_for,
    crossroads,
    crossroads_lanes,
    cut_up,
    transformed,
    unscaled,
)
from scenes import BRAKE, KEEP, features, finish

import lanewise as lw
from lanewise.maps.signals import LIGHT_STATES

OBSERVER = lw.make_observer("scene")
NAMES = OBSERVER.feature_names
ACCELERATE = 1

_JUNCTION = crossroads(w="green-yield", e="green", s="red", n="red")
JUNCTION = lw.Map(
    _JUNCTION.lanes,
    stop_lines=_JUNCTION.stop_lines,
    lights=_JUNCTION.lights,
    crosswalks=[lw.Crosswalk((-4, 14), (4, 14))],
)
USERS = [
    (-24, -1.8, 0.02, 6),
    (-12, -2.9, 0, 4, "bicycle"),
    (-41, -2, 0, 8),
    (2.1, 31, NORTH, 1, "bus"),
    (33, 2.1, WEST, 9),
    (52, 2, WEST, 10),
    (2, -17.5, NORTH, 0.5),
    (-2, 45, SOUTH, 5),
    (5, 14.3, WEST, 1.3, "pedestrian"),
]


def left_turn(road, move=lambda points: points):
    users = []
    for x, y, heading, *rest in USERS:
        here, ahead = move(np.array([(x, y), (x + np.cos(heading), y + np.sin(heading))]))
        users.append((*here, np.arctan2(*(ahead - here)[::-1]), *rest))
    return Scene(road, *users, goal=bound_for(road, "n"))


def test_the_test_scene_fills_the_features():
    scene = left_turn(JUNCTION)
    slots = ("second_leader", "follower", "person_0")
    assert all(scene[f"{each}.gap"] < 1 for each in slots) and scene["conflict_2.entry"] < 1


def test_features_do_not_know_where_the_junction_lies():
    def move(points):
        turn = np.array([[np.cos(2.0), np.sin(2.0)], [-np.sin(2.0), np.cos(2.0)]])
        return points @ turn + (691_000.0, 5_334_000.0)

    moved = left_turn(transformed(JUNCTION, move), move)
    assert moved == pytest.approx(left_turn(JUNCTION), abs=2e-3)


def test_left_hand_traffic_is_the_mirror_image():
    def move(points):
        return points * (1, -1)

    signed = (
        "offset",
        "heading",
        "lateral_speed",
        "driving_side",
        "y",
        "velocity_y",
        "heading_sin",
    )
    expected = {}
    for name, value in left_turn(JUNCTION).items():
        owner, _, rest = name.partition(".")
        flips = rest.split(".")[-1] in signed or rest.startswith("curvature")
        owner = {"left": "right", "right": "left"}.get(owner, owner)
        expected[f"{owner}.{rest}"] = -value if flips else value
    assert left_turn(transformed(JUNCTION, move), move) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("longest", [7, 23])
def test_features_do_not_know_how_the_road_is_cut_into_lanes(longest):
    road = cut_up(JUNCTION, longest)
    last = [each for each in road.lanes if each.id.startswith("n_out")][-1]
    goal = lw.Goal(road, {last.id: (last.length - 2, last.length)})
    whole = Scene(JUNCTION, *USERS, goal=lw.Goal(JUNCTION, {"n_out": (138, 140)}))
    cut = Scene(road, *USERS, goal=goal)
    # The map measures conflicts, crosswalks and bends' speeds at stations up to a metre apart.
    sampled = ("conflict", "giving_way", "going_first", "junction", "crosswalk", "route.bend")
    for name in NAMES:
        assert cut[name] == pytest.approx(
            whole[name], abs=0.08 if name.startswith(sampled) else 4e-3
        ), name


def scenario_at(signs, **options):
    lanes = [
        {"id": each.id, "center": each.center.tolist(), "width": 4}
        | {"speed_limit": 14, "successors": each.successors}
        for each in crossroads_lanes()
    ]
    lines = [{"lane": f"{arm}_in", "s": 134, "kind": kind} for arm, kind in signs.items()]
    return lw.make_scenario({"name": "map", "map": lanes, "stop_lines": lines, **options})


TOWN = {
    "signs": dict.fromkeys("wsen", "light"),
    "crosswalks": [{"start": (13, -4), "end": (13, 4)}, {"start": (-4, 13), "end": (4, 13)}],
    "people": 3,
    "vehicles": 25,
    "time_limit": 200,
}


def cautious(batch):
    """Macro actions that creep through a junction, and stop for what is in the way."""
    row = dict(zip(NAMES, batch[0], strict=True))
    barred = row["line.red"] or row["line.stop_sign"] > row["line.has_stopped"]
    distance = min(row["in_way.gap"], row["line.distance"] if barred else 1)
    speed = unscaled(row["motion.speed"], (15, 50))
    if unscaled(distance, DISTANCE) < 2 + 0.2 * speed + speed**2 / 10:
        return [BRAKE]
    return [ACCELERATE if speed < 7 else KEEP]


def in_batch(scenario, seed, steps):
    envs = gym.make_vec("lanewise/Driving-v0", 1, scenario=scenario, observer="scene")
    rows = [envs.reset(seed=seed)[0]]
    for _ in range(steps):
        batch, _, terminated, truncated, _ = envs.step(np.array(cautious(rows[-1])))
        if terminated[0] or truncated[0]:
            break
        rows.append(batch)
    return np.concatenate(rows)


def through_plan(scenario, seed, steps, wrap=lambda behavior: behavior):
    rows = []

    def policy(batch):
        rows.append(batch[0].copy())
        return cautious(batch)

    world = scenario.world(seed)
    world.set_behavior(world.ego_id, wrap(lw.LearnedBehavior(policy, "scene", "macro")))
    for _ in range(steps):
        world.step(scenario.dt)
    return np.array(rows)


class FromStates(lw.BehaviorModel):
    """Plans on what another simulator would tell."""

    def __init__(self, behavior):
        self.behavior, self.memory = behavior, {}

    def Plan(self, dt, world):
        rebuilt = lw.ObservedWorld.from_states(
            world.map,
            np.vstack([world.ego_state, world.other_states]),
            memory=self.memory,
            bodies=np.vstack([world.ego_body, world.other_bodies]),
            kinds=["car", *world.other_kinds],
            goal=world.goal,
            lights={
                light.id: LIGHT_STATES[world.snapshot.light(k)]
                for k, light in enumerate(world.map.lights)
            },
        )
        return self.behavior.Plan(dt, rebuilt)


@pytest.mark.parametrize("flaws", [{}, {"observation_noise": 0.2, "action_delay": 2}])
def test_plan_sees_the_features_of_the_batch_at_a_junction(flaws):
    scenario = scenario_at(**TOWN, **flaws)
    expected = in_batch(scenario, 1, 200)
    assert len(expected) > 50
    np.testing.assert_allclose(through_plan(scenario, 1, len(expected)), expected, atol=1e-4)


def test_plain_states_give_the_features_of_the_world():
    scenario = scenario_at(**TOWN)
    for seed in range(3):
        expected = in_batch(scenario, seed, 200)
        errors = np.abs(through_plan(scenario, seed, len(expected), FromStates) - expected)
        errors[:, NAMES.index("motion.waited")] = 0  # see the next test
        # Where lanes overlap, plain states leave it open which one a vehicle is in.
        assert np.mean(errors.max(axis=1) < 0.01) > 0.95


def test_plain_states_count_a_wait_in_whole_steps():
    scenario = scenario_at(
        {},
        ego={"lane": "w_in", "s": 100, "speed": 0.5},
        goal={"sections": [{"lane": "e_out"}]},
        placed=[{"lane": "w_in", "s": 106, "behavior": "parked"}],
    )
    for rows in (in_batch(scenario, 0, 49), through_plan(scenario, 0, 50, FromStates)):
        waited = [unscaled(each, LONG_TIME) for each in rows[:, NAMES.index("motion.waited")]]
        assert waited == pytest.approx(0.2 * np.arange(50), abs=0.2)


def test_a_brief_full_stop_is_remembered_up_to_the_line():
    for start in np.arange(100, 103, 0.5):
        scenario = scenario_at(
            {"w": "stop"},
            vehicles=1,
            ego={"lane": "w_in", "s": start, "speed": 7},
            goal={"sections": [{"lane": "e_out"}]},
        )
        rows = dict(zip(NAMES, in_batch(scenario, 0, 100).T, strict=True))
        before_line = rows["line.has_stopped"][rows["line.stop_sign"] == 1]
        assert rows["line.stop_sign"][-1] == 0
        assert before_line[-1] == 1 and np.all(np.diff(before_line) >= 0)


def test_the_command_is_what_was_asked_for_even_if_it_is_late():
    env = gym.make("lanewise/Merging-v0", observer="scene", action_delay=2)
    env.reset(seed=0)
    found = dict(zip(NAMES, env.step(ACCELERATE)[0], strict=True))
    assert unscaled(found["command.acceleration"], ACCELERATION) == pytest.approx(1)
    assert found["motion.acceleration"] == 0


def test_noise_moves_the_others_and_nothing_else():
    true, noisy = (
        features(scenario_at(**TOWN, observation_noise=noise).world(1).observe(0), "scene")
        for noise in (0, 0.3)
    )
    changed = {name.split(".")[0] for name in NAMES if true[name] != noisy[name]}
    assert {"leader", "nearby_0"} <= changed
    assert not changed & {"motion", "road", "route", "line", "arrival"}


def test_an_agent_is_trained_stored_and_exported_with_it(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    train_briefly(tmp_path / "run", observer="scene")
    agent = lw.load_behavior(tmp_path / "run")
    assert agent.observer == OBSERVER
    scenario = lw.make_scenario("intersection")
    assert finish(scenario, agent, 0).time > 0
    lw.export_onnx(tmp_path / "run", tmp_path / "agent.onnx")
    batch = np.array([OBSERVER.observe(scenario.world(seed).observe(0)) for seed in range(8)])
    session = onnxruntime.InferenceSession(tmp_path / "agent.onnx")
    assert np.array_equal(session.run(["actions"], {"features": batch})[0], agent.policy(batch))
