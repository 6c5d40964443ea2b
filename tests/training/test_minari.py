"""Recording into a Minari data set, which Minari itself reads back."""

import gymnasium as gym
import numpy as np
import pytest
from own_parts import SMALL_GRID

import lanewise as lw

minari = pytest.importorskip("minari", "0.6")


@pytest.fixture(autouse=True)
def _data_sets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def record(path, name="lanewise/merging-v0", **options):
    scenario = {"name": "merging", "time_limit": 12}
    return lw.record_demonstrations(
        scenario, "gap-merge", path, episodes=6, minari=name, progress=False, **options
    )


@pytest.mark.parametrize("observer", ["frenet", [SMALL_GRID, "lidar"]])
def test_its_episodes_are_those_of_the_environment(observer, tmp_path):
    result = record(tmp_path / "a.safetensors", observer=observer)
    data = minari.load_dataset("lanewise/merging-v0")
    assert (data.total_episodes, data.total_steps) == (6, result["steps"])
    env = gym.make("lanewise/Merging-v0", time_limit=12, observer=observer)
    assert data.observation_space == env.observation_space
    for episode, facts in zip(data, data.storage.get_episode_metadata(range(6)), strict=True):
        env.reset(seed=int(facts["seed"]))
        seen, rewards, terminations, truncations, _ = zip(
            *map(env.step, episode.actions), strict=True
        )
        stored = episode.observations
        last = {key: stored[key][-1] for key in stored} if isinstance(stored, dict) else stored[-1]
        np.testing.assert_equal(last, seen[-1])
        np.testing.assert_allclose(episode.rewards, rewards, atol=1e-9)
        np.testing.assert_equal(
            (episode.terminations, episode.truncations), np.array([terminations, truncations])
        )


def test_a_taken_or_wrong_id_is_refused_before_recording(tmp_path):
    record(tmp_path / "a.safetensors")
    for name, words in (("lanewise/merging-v0", "exists already"), ("../a b", "takes an id")):
        with pytest.raises(ValueError, match=words):
            record(tmp_path / "b.safetensors", name)
    assert not (tmp_path / "b.safetensors").exists()
