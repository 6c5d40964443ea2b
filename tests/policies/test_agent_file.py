import hashlib
import json
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import safetensors.numpy
from scenes import finish
from stored import FORMAT_2

import lanewise as lw
from lanewise.policies.agent_file import AgentFile, Description
from lanewise.policies.interface import Interface


def test_the_format_1_fixture_acts_as_it_did_when_it_was_written(agent, agent_path):
    expected = json.loads(agent_path.with_name("actions.json").read_text())
    assert agent.policy(np.array(expected["features"], np.float32)).tolist() == expected["actions"]
    assert (agent.dt, agent.actions.name, agent.observer.name) == (0.2, "macro", "frenet")


def test_the_format_2_fixtures_keep_their_blocks_and_their_actions(tmp_path):
    agent = lw.load_behavior(FORMAT_2)
    expected = json.loads((FORMAT_2 / "actions.json").read_text())
    assert agent.policy(np.array(expected["features"], np.float32)).tolist() == expected["actions"]
    assert agent.observer.blocks == ("goal", "ego", "nearest")
    shown = {"algo": "bc", "demonstrations": FORMAT_2 / "demonstrations.safetensors"}
    lw.train("merging", tmp_path, steps=10, evaluation_episodes=1, progress=False, **shown)
    assert lw.load_behavior(tmp_path).observer == agent.observer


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


def test_options_and_period_survive_a_round_trip(agent, agent_path, tmp_path):
    actions = lw.make_actions("primitives", accelerations=range(-3, 4), steering_angles=[0.01])
    file, driving = AgentFile.read(agent_path), Interface.of(agent.observer, actions, 0.5)
    description = Description(network=file.description.network, driving=driving)
    AgentFile(description, file.weights).write(tmp_path / "a.safetensors")
    loaded = lw.load_behavior(tmp_path / "a.safetensors")
    assert (loaded.actions, loaded.dt) == (actions, 0.5)
    features, _ = gym.make_vec("lanewise/Merging-v0", 50).reset(seed=0)
    assert np.array_equal(loaded.policy(features), agent.policy(features))


def test_a_failed_write_leaves_the_old_file_whole(agent_path, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "agent.safetensors"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        AgentFile.read(agent_path).write(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def edited(data, part=None, **changes):
    """The same tensors under a changed description, with a checksum that fits."""
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    description, tensors = (
        json.loads(header["__metadata__"]["lanewise"]),
        safetensors.numpy.load(data),
    )
    (description[part] if part else description).update(changes)
    content = {key: description[key] for key in ("network", "driving", "training")}
    layout = [[name, "float32", tensors[name].shape] for name in sorted(tensors)]
    covered = json.dumps([content, layout]).encode() + b"".join(
        tensors[n].tobytes() for n, *_ in layout
    )
    description["sha256"] = hashlib.sha256(covered).hexdigest()
    return safetensors.numpy.save(tensors, {"lanewise": json.dumps(description)})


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
        (lambda data: data.replace(b": 0.2", b": 1.2"), "checksum"),
        (lambda data: edited(data, format=3), "format 3.*upgrade"),
        (lambda data: edited(data, "driving", dt=-1), "dt must be"),
        (lambda data: edited(data, "driving", observer={"name": "lidar"}), "lacks the features"),
        (lambda data: edited(data, "driving", actions={"name": "continuous"}), "not those of its"),
        (lambda data: edited(data, "driving", feature_names=["a"]), "observer's 1 features"),
        (lambda data: edited(data, "network", hidden_sizes=[64, 9]), "its shape is not"),
        (lambda data: edited(data, "network", head="implicit"), "do not fit together"),
        (lambda data: edited(data, "network", memory_size=4), "is missing"),
        (lambda data: edited(data, "driving", observer={"python": "os:abort"}), "never run code"),
    ],
)
def test_a_damaged_or_foreign_file_is_named_with_the_cause(agent_path, tmp_path, spoil, message):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(spoil(agent_path.read_bytes()))
    with pytest.raises(ValueError, match=f"bad.safetensors: .*{message}"):
        lw.load_behavior(path)


@pytest.mark.parametrize(
    ("cvar", "message"),
    [
        (0.5, "trained by qrdqn, iqn or fqf"),
        (0, "above 0"),
        (np.nan, "above 0"),
        ("low", "numbers"),
    ],
)
def test_an_unfit_cvar_is_refused(agent_path, cvar, message):
    with pytest.raises(ValueError, match=f"cvar .*{message}"):
        lw.load_behavior(agent_path, cvar=cvar)


def test_a_policy_refuses_features_of_another_shape(agent_path):
    with pytest.raises(ValueError, match=r"shape \(n, 81\), not \(81,\)"):
        lw.load_policy(agent_path)(np.zeros(81))
    with pytest.raises(ValueError, match="must be finite"):
        lw.load_policy(agent_path)(np.full((1, 81), np.nan))
