import dataclasses
import math

import gymnasium as gym
import numpy as np
import pytest
from learners import SHORT, train_briefly
from scenes import finish

import lanewise as lw
from lanewise.training.experience.demonstrations import Demonstrations


def record(folder, behavior, scenario="merging", **options):
    path = folder / "shown.safetensors"
    result = lw.record_demonstrations(scenario, behavior, path, progress=False, **options)
    return result, Demonstrations.read(path)


@pytest.mark.parametrize(
    "actions",
    ["macro", "primitives", "continuous", {"name": "continuous", "steering_rate": 0.3}],
    ids=str,
)
def test_the_nearest_action_to_an_actions_own_command_is_that_action(actions):
    env = gym.make("lanewise/Highway-v0", actions=actions, lanes=5)
    env.reset(seed=3)
    env.action_space.seed(0)
    actions, world = lw.make_actions(actions), env.unwrapped.world
    seen = world.observe(world.ego_id)
    possible = actions.mask(seen)
    for action in (env.action_space.sample() for _ in range(50)):
        nearest = actions.native.nearest(seen.native, actions.command(seen, action, 0.2), 0.2)
        expected = 0 if possible.size and not possible[action] else action
        np.testing.assert_allclose(nearest, expected, atol=1e-5)


def test_an_agents_demonstrations_are_its_own_actions(agent, tmp_path):
    result, shown = record(tmp_path, agent, episodes=70)
    assert (result["episodes"], result["steps"]) == (70, len(shown.actions))
    own = agent.policy(shown.features)
    differ = own != shown.actions  # a change towards no lane is recorded as what it does
    assert set(own[differ]) <= {5, 6}
    assert set(shown.actions[differ]) <= {0}
    assert (shown.actions == 5).sum() >= 70


@pytest.mark.parametrize("actions", ["macro", "continuous"])
def test_a_rule_based_driver_loses_nothing_in_a_students_actions(actions, tmp_path):
    result, _ = record(tmp_path, "gap-merge", actions=actions, episodes=64)
    assert result["success_rate"] > 0.88
    assert result["collision_rate"] == result["offroad_rate"] == 0


class Pursuit(lw.BehaviorModel):
    """A user's planner, with state of its own, that steers for the goal's lane after a second."""

    calls = 0
    actions = ("its", "own")

    def Plan(self, dt, world):
        self.calls += 1
        side = np.sign(world.lane_changes_to_goal) if self.calls > 5 else 0
        _, x, y, heading, _ = world.ego_state
        aim_x, aim_y, _ = world.from_frenet([12, 3.5 * side])
        bearing = math.atan2(aim_y - y, aim_x - x) - heading
        return lw.single_track(world.ego_state, 0, math.atan(2 * 2.7 * math.sin(bearing) / 12), dt)


def test_a_python_planners_steering_becomes_one_lane_change_in_each_episode(tmp_path):
    empty = lw.make_scenario("merging", spacing=(60, 70))
    result, shown = record(tmp_path, Pursuit(), empty, episodes=70)
    for episode in np.split(shown.actions, shown.lengths.cumsum()[:-1]):
        assert episode.nonzero()[0].tolist() == [5]
        assert episode[5] == 5
    assert result["offroad_rate"] == 0


def success_of(behavior, episodes=100):
    merging = lw.make_scenario("merging")
    return np.mean(
        [finish(merging, behavior, seed).outcome == "success" for seed in range(episodes)]
    )


@pytest.mark.slow
def test_cloning_learns_to_merge_with_the_files_observer(agent, tmp_path):
    record(tmp_path, agent, episodes=600, observer="nearest")
    options = {"algo": "bc", "demonstrations": tmp_path / "shown.safetensors", "steps": 800_000}
    lw.train("merging", tmp_path / "run", evaluation_episodes=50, progress=False, **options)
    student = lw.load_behavior(tmp_path / "run")
    assert student.observer.name == "nearest"
    assert success_of(student) > 0.4  # ten times what random actions reach


@pytest.mark.slow
def test_dagger_comes_within_three_points_of_its_teacher(tmp_path):
    lw.train("merging", tmp_path, algo="dagger", teacher="gap-merge", steps=250_000, progress=False)
    student, teacher = (
        success_of(lw.load_behavior(each), 1000) for each in (tmp_path, "gap-merge")
    )
    assert student >= teacher - 0.03


def test_crashes_are_not_learned_unless_asked_for(tmp_path):
    result, shown = record(tmp_path, "constant", episodes=5)
    assert result["collision_rate"] + result["offroad_rate"] == 1
    assert len(shown.examples(with_crashes=True)[0]) == result["steps"]
    with pytest.raises(
        ValueError, match=r"shown\.safetensors: every demonstration ends in a crash"
    ):
        train_briefly(tmp_path / "run", algo="bc", demonstrations=tmp_path / "shown.safetensors")


def test_demonstrations_are_training_episodes_and_never_overwrite(tmp_path):
    _, shown = record(tmp_path, "idm", SHORT, episodes=8)
    evaluated = gym.make_vec("lanewise/Merging-v0", 64).reset(seed=0)[0]
    assert not (evaluated[:, None] == shown.features).all(axis=-1).any()
    with pytest.raises(ValueError, match="exists already"):
        record(tmp_path, "idm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observer": "lidar"}, "LidarObserver lacks the features"),
        ({"actions": "primitives"}, "it has actions .*macro.*but this run has .*primitives"),
        ({"scenario": SHORT | {"dt": 0.1}}, "it has dt 0.2, but this run has 0.1"),
    ],
)
def test_demonstrations_of_another_kind_are_refused(options, message, tmp_path):
    record(tmp_path, "idm", SHORT, episodes=1)
    with pytest.raises(ValueError, match=f"shown.safetensors: {message}"):
        train_briefly(
            tmp_path / "run", algo="bc", demonstrations=tmp_path / "shown.safetensors", **options
        )


def test_an_observer_with_the_same_names_but_another_range_is_refused(tmp_path):
    record(tmp_path, "idm", SHORT, episodes=1, observer="lidar")
    options = {"algo": "bc", "demonstrations": tmp_path / "shown.safetensors"}
    with pytest.raises(ValueError, match=r"the observer's range 80\.0, not 16"):
        train_briefly(tmp_path / "run", observer={"name": "lidar", "range": 16}, **options)


@pytest.mark.parametrize(
    ("field", "spoil", "message"),
    [
        ("actions", lambda values: values + 7, "'actions' is not from 0 to 6"),
        ("features", lambda values: values * np.float32("nan"), "'features' is not finite"),
        ("lengths", lambda values: values + 1, "'features' is missing, or its shape"),
        ("outcomes", lambda values: values * 0, "it needs episodes, each with"),
    ],
)
def test_a_file_that_is_wrong_within_is_named_with_the_cause(field, spoil, message, tmp_path):
    _, shown = record(tmp_path, "idm", SHORT, episodes=1)
    dataclasses.replace(shown, **{field: spoil(getattr(shown, field))}).write(tmp_path / "bad")
    with pytest.raises(ValueError, match=f"bad: .*{message}"):
        Demonstrations.read(tmp_path / "bad")
