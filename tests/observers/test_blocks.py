"""Built-in observers are lists of named blocks, and agent files store that layout."""

import json

import gymnasium as gym
import numpy as np
import pytest
import safetensors
from learners import train_briefly
from scenes import OBSERVERS, features, finish

import lanewise as lw

MERGING = lw.make_scenario("merging")
MIXED = {"name": "lidar", "rays": 4, "blocks": ["lidar", "lane_traffic", "ego"]}


@pytest.mark.parametrize("name", OBSERVERS)
def test_the_layout_covers_the_features(name):
    observer = lw.make_observer(name)
    assert list(observer.layout) == list(observer.blocks)
    assert sum(observer.layout.values()) == len(observer.feature_names)


def test_a_block_gives_the_same_features_in_any_observer_and_in_a_batch():
    view = MERGING.world(2).observe(0)
    usual, mixed = features(view) | features(view, "lidar", rays=4), features(view, MIXED)
    assert mixed == {name: usual[name] for name in mixed}
    assert list(mixed)[-7] == "ego.speed"
    batch, _ = gym.make_vec("lanewise/Merging-v0", 3, observer=MIXED).reset(seed=0)
    assert np.array_equal(batch[2], list(mixed.values()))


def test_an_agent_file_stores_its_layout_and_drives_by_it(tmp_path):
    train_briefly(tmp_path, observer=MIXED)
    with safetensors.safe_open(tmp_path / "agent.safetensors", "numpy") as file:
        layout = json.loads(file.metadata()["lanewise"])["driving"]["layout"]
    assert list(layout.items()) == list(lw.make_observer(MIXED).layout.items())
    agent = lw.load_behavior(tmp_path)
    assert agent.observer == lw.make_observer(MIXED)
    assert finish(MERGING, agent, 0).time > 0


@pytest.mark.parametrize(
    ("name", "blocks", "message"),
    [
        ("frenet", ["ego", "gaol"], "did you mean 'goal'"),
        ("frenet", ["ego", "ego"], "'ego' is named twice"),
        ("frenet", ["lidar"], "'lidar' is another observer's"),
        ("frenet", [], "at least 1"),
        ("graph", ["ego", "graph"], "cannot be changed"),
    ],
)
def test_unfit_blocks_are_refused(name, blocks, message):
    with pytest.raises(ValueError, match=message):
        lw.make_observer(name, blocks=blocks)
