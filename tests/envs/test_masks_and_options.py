import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import lanewise as lw

MERGING = "lanewise/Merging-v0"
POSSIBLE = {0, 1, 2, 3, 4, 5}  # at the start, there is no lane to the right


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_the_mask_is_boolean_and_samples_as_gymnasiums_own_would(copied):
    env = copied(gym.make(MERGING).unwrapped)
    mask, plain = env.reset(seed=0)[1]["action_mask"], gym.spaces.Discrete(7, seed=3)
    assert np.arange(7)[~mask].tolist() == [6]
    env.action_space.seed(3)
    drawn = [env.action_space.sample(mask=mask) for _ in range(100)]
    assert drawn == [plain.sample(mask=mask.astype(np.int8)) for _ in range(100)]
    assert (set(drawn), env.action_space) == (POSSIBLE, plain)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
@pytest.mark.parametrize("form", [np.asarray, tuple, lambda masks: tuple(masks.astype(np.int8))])
def test_a_vector_environment_samples_by_its_masks(mode, form):
    envs = gym.make_vec(MERGING, 3, mode)
    if mode == "sync":  # Gymnasium 1.1 cannot copy its own vector environment
        envs.action_space = copy.deepcopy(envs.action_space)
    else:
        envs = copy.deepcopy(envs)
    masks = envs.reset(seed=0)[1]["action_mask"]
    assert masks.dtype == bool
    masks[1, 1:] = False
    envs.action_space.seed(0)
    drawn = np.array([envs.action_space.sample(mask=form(masks)) for _ in range(100)])
    assert [set(each) for each in drawn.T] == [POSSIBLE, {0}, POSSIBLE]
    assert envs.single_action_space.sample(mask=masks[1]) == 0


def test_a_pickled_space_needs_no_lanewise():
    """Stable-Baselines3 pickles it into each saved model."""
    data = pickle.dumps(lw.make_sb3_env("merging", 1).action_space)
    assert b"lanewise" not in data
    assert pickle.loads(data) == gym.spaces.Discrete(7)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make(MERGING),
        lambda: gym.make_vec(MERGING, 2),
        lambda: lw.make_parallel_env("merging"),
    ],
)
def test_an_unknown_option_of_reset_is_ignored_with_a_warning(make):
    env = make()
    expected, _ = env.reset(seed=0, options={})
    with pytest.warns(UserWarning, match=r"ignores the unknown options \['density'\]"):
        observation, _ = env.reset(seed=0, options={"density": "light"})
    np.testing.assert_equal(observation, expected)
    with pytest.raises(ValueError, match="must be a dict"):
        env.reset(options="light")


def test_stable_baselines_options_warn_too():
    env = lw.make_sb3_env("merging", 1)
    env.set_options({"density": "light"})
    with pytest.warns(UserWarning, match="density"):
        env.reset()
