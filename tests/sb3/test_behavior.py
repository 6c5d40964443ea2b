import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from scenes import LEFT, RIGHT, all_states, straight_road, world_of
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecCheckNan,
    VecFrameStack,
    VecNormalize,
)

import lanewise as lw

MERGING = "lanewise/Merging-v0"
DEFAULTS = {"observer": "frenet", "actions": "macro", "dt": 0.2}
FEATURES = np.random.default_rng(0).uniform(-1, 1, (64, 81)).astype(np.float32)


def trained(algorithm, env, **options):
    """After a few updates: enough to leave their traces in the policy and the statistics."""
    policy, network = "MlpPolicy", {"net_arch": [16]}
    if algorithm is RecurrentPPO:
        policy, network = "MlpLstmPolicy", network | {"lstm_hidden_size": 8}
    if issubclass(algorithm, OffPolicyAlgorithm):
        options |= {"buffer_size": 100, "learning_starts": 32, "batch_size": 16}
    elif algorithm is ARS:
        options |= {"n_delta": 2, "zero_policy": False}
    else:
        options |= {"n_steps": 16} | ({} if algorithm is A2C else {"batch_size": 16})
    return algorithm(policy, env, policy_kwargs=network, seed=1, device="cpu", **options).learn(64)


def predicted_episode(model, seed, normalization, masked, **options):
    """The states, actions and outcome when SB3's own `predict` drives the single environment."""
    env = gym.make(MERGING, **options)
    observation, info = env.reset(seed=seed)
    states, actions, memory = [], [], None
    while "outcome" not in info:
        if normalization:
            observation = normalization.normalize_obs(observation)
        masks = {"action_masks": info["action_mask"]} if masked else {}
        action, memory = model.predict(observation, memory, deterministic=True, **masks)
        observation, *_, info = env.step(action)
        states.append(all_states(env.unwrapped.world))
        actions.append(action)
    return states, actions, info["outcome"]


def assert_drives_as_predicted(behavior, model, normalization=None, **options):
    """Returns the actions that were taken."""
    scenario = gym.make(MERGING, **options).unwrapped.scenario
    masked, taken = isinstance(model, MaskablePPO), []
    for seed in range(3):
        states, actions, outcome = predicted_episode(model, seed, normalization, masked, **options)
        world = scenario.world(seed)
        world.set_behavior(world.ego_id, behavior)
        for expected in states:
            world.step(scenario.dt)
            np.testing.assert_allclose(all_states(world), expected, atol=1e-3)
        assert world.outcome == outcome
        taken += actions
    return np.array(taken)


@pytest.mark.parametrize(
    ("algorithm", "actions", "options"),
    [
        (TRPO, "macro", {}),
        (TRPO, "continuous", {}),
        (TD3, "continuous", {}),
        (DDPG, "continuous", {}),
        (SAC, "continuous", {"use_sde": True}),
        (TQC, "continuous", {}),
        (CrossQ, "continuous", {}),
        (ARS, "continuous", {}),
        (A2C, "primitives", {}),
        (PPO, "continuous", {"use_sde": True}),
        (DQN, "macro", {}),
        (QRDQN, "macro", {}),
        (MaskablePPO, "macro", {}),
        (RecurrentPPO, "macro", {}),
        (RecurrentPPO, "continuous", {}),
    ],
)
def test_a_model_acts_through_plan_as_its_own_predict_does(algorithm, actions, options):
    task = {"actions": actions, "time_limit": 6}
    env = VecNormalize(lw.make_sb3_env("merging", 2, **task), clip_obs=2, epsilon=1e-3)
    model = trained(algorithm, env, **options)
    taken = assert_drives_as_predicted(lw.behavior_from_sb3(model), model, env, **task)
    assert len(np.unique(taken, axis=0)) > 1


@pytest.mark.parametrize(
    "make",
    [
        lambda **task: lw.make_sb3_env("merging", 2, **task),
        lambda **task: VecCheckNan(
            VecNormalize(lw.make_sb3_env("merging", **task), norm_obs=False)
        ),
        lambda **task: make_vec_env(MERGING, 2, env_kwargs=task),
        lambda **task: gym.wrappers.ClipReward(gym.make(MERGING, **task), -1, 1),
    ],
    ids=["native", "rewards normalized", "dummy", "single"],
)
def test_observer_actions_and_dt_come_from_the_environment(make):
    task = {
        "observer": lw.make_observer("nearest", range=30),
        "actions": lw.make_actions("continuous", steering_rate=0.3),
        "dt": 0.4,
    }
    model = trained(TD3, make(**task))
    behavior = lw.behavior_from_sb3(model)
    assert isinstance(behavior, lw.LearnedBehavior)
    assert {name: getattr(behavior, name) for name in task} == task
    assert_drives_as_predicted(behavior, model, **task)


def test_an_observer_written_in_python_may_be_made_for_each_environment():
    class Speedometer(lw.Observer):
        feature_names = ("speed",)

        def observe(self, world):
            return [world.ego_state[4] / 50]

    model = trained(A2C, DummyVecEnv([lambda: gym.make(MERGING, observer=Speedometer())] * 2))
    assert_drives_as_predicted(lw.behavior_from_sb3(model), model, observer=Speedometer())


def test_a_maskable_model_does_not_choose_an_impossible_action():
    model = trained(MaskablePPO, lw.make_sb3_env("merging"))
    with torch.no_grad():
        model.policy.action_net.bias[[LEFT, 1]] = torch.tensor([100.0, 50.0])
    taken = assert_drives_as_predicted(lw.behavior_from_sb3(model), model)
    assert taken[:3].tolist() == [LEFT, 1, 1]  # there is one lane to the left
    assert RIGHT not in taken


def test_each_vehicle_and_each_copy_of_a_world_has_its_own_lstm_state():
    model = trained(RecurrentPPO, VecNormalize(lw.make_sb3_env("merging", actions="continuous")))
    shared = lw.behavior_from_sb3(model)
    together, apart = (
        world_of(straight_road(3), (10, 0, 0, 5), (60, 3.5, 0, 15), behavior=shared)
        for _ in range(2)
    )
    apart.set_behavior(1, lw.behavior_from_sb3(model))
    for _ in range(8):
        together.copy().step(0.6)
        together.step(0.2)
        apart.step(0.2)
    np.testing.assert_array_equal(all_states(together), all_states(apart))


@pytest.mark.parametrize("algorithm", [PPO, TD3])
def test_further_training_does_not_change_the_behavior(algorithm):
    model = trained(algorithm, VecNormalize(lw.make_sb3_env("merging", actions="continuous")))
    generator = torch.get_rng_state()
    behavior = lw.behavior_from_sb3(model)
    assert torch.equal(torch.get_rng_state(), generator)  # nor the other way round
    before = behavior.policy(FEATURES)
    model.learn(64)
    model.env.close()
    np.testing.assert_array_equal(behavior.policy(FEATURES), before)
    assert (lw.behavior_from_sb3(model).policy(FEATURES) != before).any()


def test_a_behavior_can_be_sent_to_a_worker():
    env = VecNormalize(lw.make_sb3_env("merging"))
    model = trained(MaskablePPO, env)
    assert_drives_as_predicted(pickle.loads(pickle.dumps(lw.behavior_from_sb3(model))), model, env)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder of a normalized TRPO model."""
    folder = tmp_path_factory.mktemp("saved")
    model = trained(TRPO, VecNormalize(lw.make_sb3_env("merging")))
    model.save(folder / "model.zip")
    model.env.save(folder / "statistics.pkl")
    return folder


def test_a_loaded_model_takes_its_setup_from_keywords_or_a_restored_environment(saved):
    plain = lw.make_sb3_env("merging")
    restored = VecNormalize.load(saved / "statistics.pkl", plain)
    for env, keywords in [
        (None, DEFAULTS | {"normalization": restored}),
        (plain, {"normalization": restored}),
        (restored, {}),
        (restored, DEFAULTS | {"normalization": restored}),
    ]:
        model = TRPO.load(saved / "model.zip", env, device="cpu")
        assert_drives_as_predicted(lw.behavior_from_sb3(model, **keywords), model, restored)


def test_a_loaded_model_can_be_declared_not_normalized(tmp_path):
    model = trained(TD3, lw.make_sb3_env("merging", actions="continuous"))
    model.save(tmp_path / "model.zip")
    keywords = DEFAULTS | {"actions": "continuous", "normalization": False}
    behavior = lw.behavior_from_sb3(TD3.load(tmp_path / "model.zip", device="cpu"), **keywords)
    assert_drives_as_predicted(behavior, model, actions="continuous")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observer": None, "dt": None}, "no environment, so pass its observer, dt$"),
        ({"actions": None}, "pass its actions$"),
        ({"normalization": None}, "pass its normalization; .* or False"),
        ({"normalization": True}, "normalization must be a VecNormalize"),
        ({"normalization": "statistics.pkl"}, r"such as VecNormalize\.load"),
        ({"observer": "lidar"}, r"observer: .*\(147,\).*\(81,\)"),
        ({"actions": "primitives"}, r"actions: .*Discrete\(25\).*Discrete\(7\)"),
        ({"dt": 0}, "dt must be"),
    ],
)
def test_nothing_is_guessed_for_a_model_without_an_environment(saved, changes, message):
    model = TRPO.load(saved / "model.zip", device="cpu")
    with pytest.raises(ValueError, match=message):
        lw.behavior_from_sb3(model, **DEFAULTS | {"normalization": False} | changes)


def test_lost_or_foreign_statistics_are_noticed(saved):
    plain, lidar = lw.make_sb3_env("merging"), lw.make_sb3_env("merging", observer="lidar")
    for env, normalization, message in [
        (plain, None, "VecNormalize that its environment now lacks"),
        (VecNormalize(plain), None, "has seen no observation"),
        (plain, VecNormalize(lidar), r"normalization: it is for .*\(147,\)"),
    ]:
        model = TRPO.load(saved / "model.zip", env, device="cpu")
        with pytest.raises(ValueError, match=message):
            lw.behavior_from_sb3(model, normalization=normalization)


@pytest.mark.parametrize(
    "keywords",
    [
        {"observer": {"name": "nearest", "range": 30}},
        {"actions": {"name": "continuous", "max_steering": 0.1}},
        {"dt": 0.1},
        {"normalization": False},
    ],
)
def test_a_keyword_may_not_contradict_the_environment(keywords):
    env = VecNormalize(lw.make_sb3_env("merging", observer="nearest", actions="continuous"))
    with pytest.raises(ValueError, match=f"^{next(iter(keywords))}: .*environment"):
        lw.behavior_from_sb3(A2C("MlpPolicy", env, device="cpu"), **keywords)


class Repeat(gym.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Doubling(VecNormalize):
    def normalize_obs(self, obs):
        return 2 * obs


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: VecFrameStack(lw.make_sb3_env("merging"), 2), "wrapped in VecFrameStack"),
        (lambda: VecNormalize(VecNormalize(lw.make_sb3_env("merging"))), "a second VecNormalize"),
        (lambda: Doubling(lw.make_sb3_env("merging")), "wrapped in Doubling"),
        (lambda: Repeat(gym.make(MERGING)), "wrapped in Repeat"),
        (lambda: gym.wrappers.NormalizeObservation(gym.make(MERGING)), "NormalizeObservation"),
        (lambda: gym.wrappers.TransformAction(gym.make(MERGING), abs, None), "TransformAction"),
        (lambda: ActionMasker(gym.make(MERGING), lambda _: [True] * 7), "action_masks of its own"),
        (
            lambda: DummyVecEnv([lambda: gym.make(MERGING), lambda: gym.make(MERGING, dt=0.1)]),
            r"dt: .* has 0\.1, but another has 0\.2",
        ),
        (lambda: gym.make("CartPole-v1"), "no lanewise worlds .* observer, actions, dt$"),
    ],
)
def test_an_environment_that_cannot_be_reproduced_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        lw.behavior_from_sb3(MaskablePPO("MlpPolicy", make(), device="cpu"))


@pytest.mark.slow
def test_worlds_in_other_processes_need_the_keywords():
    plain, wrapped = (
        make_vec_env(f"lanewise:{MERGING}", wrapper_class=each, vec_env_cls=SubprocVecEnv)
        for each in (None, gym.wrappers.NormalizeObservation)
    )
    try:
        model = trained(A2C, VecNormalize(plain))
        with pytest.raises(ValueError, match=r"pass its observer, actions, dt$"):
            lw.behavior_from_sb3(model)
        assert_drives_as_predicted(lw.behavior_from_sb3(model, **DEFAULTS), model, model.env)
        with pytest.raises(ValueError, match="wrapped in ObservationWrapper"):
            lw.behavior_from_sb3(A2C("MlpPolicy", wrapped, device="cpu"), **DEFAULTS)
    finally:
        plain.close()
        wrapped.close()


def test_a_path_is_not_loaded(saved):
    with pytest.raises(ValueError, match=r"model must be .* PPO\.load"):
        lw.behavior_from_sb3(saved / "model.zip")
