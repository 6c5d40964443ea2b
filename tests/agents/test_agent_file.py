import json
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import safetensors.numpy
from scenes import finish

import lanewise as lw
from lanewise.agents.agent_file import save_agent


def test_the_format_1_fixture_acts_as_it_did_when_it_was_written(agent, agent_path):
    expected = json.loads(agent_path.with_name("actions.json").read_text())
    assert agent.policy(np.array(expected["features"], np.float32)).tolist() == expected["actions"]
    assert (agent.dt, agent.actions.name, agent.observer.name) == (0.2, "macro", "frenet")


def test_a_fresh_process_drives_alike_without_an_environment_or_torch(agent, agent_path):
    script = """
import sys, lanewise as lw
world = lw.make_scenario("merging").world(seed=7)
world.set_behavior(world.ego_id, lw.load_behavior(sys.argv[1]))
while world.outcome is None:
    world.step(0.2)
assert not {"torch", "lanewise.envs.single", "lanewise.envs.vector"} & set(sys.modules)
print(world.state(0).tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", script, agent_path])
    assert json.loads(printed) == finish(lw.make_scenario("merging"), agent, 7).state(0).tolist()


def test_options_and_period_survive_a_round_trip(agent, tmp_path):
    actions = lw.make_actions("primitives", accelerations=range(-3, 4), steering_angles=[0.01])
    save_agent(
        tmp_path / "a.safetensors", lw.LearnedBehavior(agent.policy, "frenet", actions, 0.5), {}
    )
    loaded = lw.load_behavior(tmp_path / "a.safetensors")
    assert (loaded.actions, loaded.dt) == (actions, 0.5)
    features, _ = gym.make_vec("lanewise/Merging-v0", 50).reset(seed=0)
    assert np.array_equal(loaded.policy(features), agent.policy(features))


def test_a_failed_write_leaves_the_old_file_whole(agent, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "agent.safetensors"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_agent(path, agent, {})
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def edited(data, **changes):
    """The same tensors under a changed description."""
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    description = json.loads(header["__metadata__"]["lanewise"]) | changes
    return safetensors.numpy.save(
        safetensors.numpy.load(data), {"lanewise": json.dumps(description)}
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: b"PK\x03\x04 a zip archive, as torch saves", "not a safetensors file"),
        (lambda data: safetensors.numpy.save({"w": np.ones(3)}), "not a lanewise agent"),
        (
            lambda data: safetensors.numpy.save({"w": np.ones(3)}, {"lanewise": "[1"}),
            "description is damaged",
        ),
        (lambda data: data[:-4] + b"\x01\x02\x03\x04", "checksum"),
        (lambda data: edited(data, format=2), "format 2.*upgrade"),
        (lambda data: edited(data, dt=-1), "dt must be"),
        (lambda data: edited(data, observer={"name": "lidar"}), "lacks the features"),
        (lambda data: edited(data, actions={"name": "continuous"}), "its shape is not"),
        (lambda data: edited(data, observer={"python": "os:abort"}), "never run code"),
    ],
)
def test_a_damaged_or_foreign_file_is_named_with_the_cause(agent_path, tmp_path, spoil, message):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(spoil(agent_path.read_bytes()))
    with pytest.raises(ValueError, match=f"bad.safetensors: .*{message}"):
        lw.load_behavior(path)
