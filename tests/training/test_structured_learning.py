"""Learning with structured spaces, with a replayed memory, and over trials."""

import gymnasium as gym
import numpy as np
import pytest
from learners import MODES, VARIANTS, counters, policy_of, train_briefly, trainer_for, vectorised
from own_parts import SMALL_GRID, Bars, TargetSpeeds
from scenes import finish

import lanewise as lw
from lanewise.training.experience.evaluation import evaluate
from lanewise.training.experience.sequence_replay import SequenceReplay
from lanewise.training.experience.trials import Trials

Box, Discrete = gym.spaces.Box, gym.spaces.Discrete


class Copying(gym.Env):
    """One step, which pays for each part of the action that repeats the sign it is shown."""

    observation_space = gym.spaces.Dict({"z": Box(-1, 1, (1, 1)), "a": Box(-1, 1, (1,))})

    def __init__(self, second):
        self.action_space = gym.spaces.Dict({"a": Discrete(3, start=-1), "z": second})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        a, z = self.np_random.choice(np.float32([-1, 1]), 2)
        self.shown = {"a": a.reshape(1), "z": z.reshape(1, 1)}
        return self.shown, {}

    def step(self, action):
        assert action in self.action_space
        misses = sum(abs(action[key] - self.shown[key]).item() for key in action)
        return self.shown, 1 - misses, True, False, {}


@pytest.mark.parametrize(
    ("name", "second"),
    [("ppo", Box(-2, 2, (1,))), ("ppo", Discrete(3, start=-1)), ("dqn", Discrete(3, start=-1))],
)
def test_every_part_of_an_action_is_learned(name, second):
    envs = vectorised(lambda: Copying(second), 16, gym.vector.AutoresetMode.SAME_STEP)
    own = {"ppo": {"epochs": 4}, "dqn": {"warm_up_steps": 0, "exploration": 0.5}}[name]
    algo = {"name": name, "rollout_steps": 8, "minibatch_size": 64, "hidden_sizes": [16], **own}
    trainer = trainer_for(envs, 30, algo=algo)
    assert evaluate(policy_of(trainer), trainer.envs, 0, 16)["mean_return"] > 0.7


@pytest.mark.parametrize(("name", "words"), [("dqn", "discrete"), ("sac", "continuous")])
def test_mixed_actions_are_for_ppo(name, words, tmp_path):
    with pytest.raises(ValueError, match=f"needs {words} actions, not mixed ones"):
        train_briefly(tmp_path, name, actions="mixed")


@pytest.mark.spawning
@pytest.mark.parametrize(
    ("variant", "task"),
    [
        ("ppo", {"observer": [SMALL_GRID, "frenet"]}),
        ("qrdqn", {"observer": Bars(), "actions": TargetSpeeds()}),
    ],
)
def test_pictures_get_convolutions_and_the_agent_drives(variant, task, tmp_path):
    train_briefly(tmp_path, variant, **task)
    behavior = lw.load_behavior(tmp_path, **task if variant == "qrdqn" else {})
    assert '"encoder": "conv"' in (tmp_path / "config.json").read_text()
    assert finish(lw.make_scenario("merging"), behavior, seed=0).outcome


@pytest.mark.parametrize("mode", MODES)
def test_replayed_sequences_lead_up_to_their_transitions(mode):
    """Counter's episodes have three steps, so they are cut into two and one."""
    envs = counters(mode, count=2)
    replay = SequenceReplay(envs, capacity=30, discount=1, n_step=2, length=2, size=1)
    for _ in range(41):
        replay.acting_memory = envs.features.sum(axis=1, keepdims=True)
        replay.add(np.zeros(2, int), envs.step(np.zeros(2, int)))
    batch = replay.transitions(replay.draw(400, np.random.default_rng(0)))
    own, following = batch.features, batch.following
    assert {*own.features[0, :, 1]} == {0, 2}
    np.testing.assert_equal(own.memory[:, 0], own.features[0].sum(axis=1))
    (episode, first), (same, last) = (
        each.features[each.steps, each.sequences].T for each in (own, following)
    )
    np.testing.assert_equal((same, last - first), (episode, following.steps - own.steps))
    np.testing.assert_equal(batch.returns, (10**last - 10**first) / 9)
    assert ({*first}, {*(last - first)}) == ({0, 1, 2}, {1, 2})


class Remembering(gym.Env):
    """Shows a sign at first, and pays for repeating it three steps later."""

    observation_space, action_space = Box(-1, 1, (2,)), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign, self.time = self.np_random.integers(2), 0
        return np.float32([2 * self.sign - 1, 0]), {}

    def step(self, action):
        self.time += 1
        ends = self.time == 4
        return np.float32([0, self.time / 4]), float(ends and action == self.sign), ends, False, {}


@pytest.mark.parametrize(("recurrent", "least", "most"), [(True, 0.95, 1), (False, 0.3, 0.7)])
def test_only_a_recurrent_dqn_remembers(recurrent, least, most):
    algo = VARIANTS["dqn"]["algo"] | {"num_envs": 16, "capacity": 4000, "minibatch_size": 64}
    algo |= {
        "recurrent": recurrent,
        "sequence_length": 4,
        "exploration": 0.5,
        "learning_rate": 0.01,
    }
    trainer = trainer_for(vectorised(Remembering, 16), 60, algo=algo)
    assert least <= evaluate(policy_of(trainer), trainer.envs, 0, 96)["mean_return"] <= most


@pytest.mark.parametrize("mode", MODES)
def test_a_trial_is_one_episode_to_the_learner(mode):
    envs, trials = counters(mode), Trials(1, episodes=3)
    steps = [trials.joined(envs.step(np.zeros(1, int))) for _ in range(26)]
    assert [each.features[0].tolist() for each in steps if each.starting[0]] == [
        [0, 0],
        [3, 0],
        [6, 0],
    ]
    ends = [(*each.following[0], each.terminated[0]) for each in steps if each.ended[0]]
    assert ends == [(2, 3, True), (5, 3, False)]
    assert all(each.acted[0] or each.features[0, 0] % 3 == 2 for each in steps)


class HiddenArm(gym.Env):
    """One of two arms pays, always the same. Only the final observation tells whether it has."""

    observation_space, action_space = Box(-1, 1, (1,)), Discrete(2)

    def __init__(self, arm):
        self.arm = arm

    def reset(self, *, seed=None, options=None):
        return np.float32([0]), {}

    def step(self, action):
        return np.float32([2 * self.arm - 1]), float(action == self.arm), True, False, {}


def test_a_meta_learner_uses_what_earlier_episodes_showed():
    envs = gym.vector.SyncVectorEnv([lambda k=k: HiddenArm(k % 2) for k in range(16)])
    algo = {
        "trial_episodes": 3,
        "rollout_steps": 12,
        "minibatch_size": 96,
        "hidden_sizes": [16, 16],
    }
    trainer = trainer_for(envs, 30, algo=algo | {"learning_rate": 0.01})
    result = evaluate(policy_of(trainer), trainer.envs, 0, 16, trial=3)
    assert [each["mean_return"] for each in result["by_episode"]] == [0.5, 1, 1]
    assert result["episodes"] == 48
