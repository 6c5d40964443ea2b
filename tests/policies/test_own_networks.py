"""Agent files that hold a user's torch module as an ONNX graph."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from learners import VARIANTS, train_briefly
from onnx import TensorProto, helper
from own_parts import SMALL_GRID, Attention, TargetSpeeds
from scenes import finish
from stored import FORMAT_2
from torch import nn

import lanewise as lw
from lanewise.common.checks import InputError
from lanewise.policies.agent_file import AgentFile

STORED = FORMAT_2 / "module.safetensors"
FEATURES = np.random.default_rng(0).uniform(-1, 1, (64, len(lw.make_observer().feature_names)))
FEATURES = FEATURES.astype(np.float32)

IN_A_FRESH_PROCESS = """
import json, sys, numpy as np, lanewise as lw
actions = lw.load_policy(sys.argv[1])(np.array(json.load(sys.stdin)))
assert not {"torch", "own_parts"} & {*sys.modules}
print(actions.tolist())
"""


@pytest.mark.spawning
def test_a_saved_module_acts_alike_in_a_process_without_it(tmp_path):
    torch.manual_seed(0)
    module = nn.Sequential(Attention(), nn.Dropout(0.5), nn.Linear(8, 7, bias=False))
    lw.save_agent(tmp_path / "a.safetensors", module)
    assert module.training
    wanted = module.eval()(torch.tensor(FEATURES)).argmax(1).tolist()
    command = [sys.executable, "-c", IN_A_FRESH_PROCESS, tmp_path / "a.safetensors"]
    printed = subprocess.check_output(command, input=json.dumps(FEATURES.tolist()), text=True)
    assert json.loads(printed) == wanted
    assert len({*wanted}) > 1
    assert b"own_parts" not in (tmp_path / "a.safetensors").read_bytes()


def test_the_stored_module_acts_as_it_did():
    wanted = json.loads(STORED.with_suffix(".json").read_text())
    assert lw.load_policy(STORED)(FEATURES).tolist() == wanted


def test_it_serves_as_learned_traffic():
    """The traffic's first car moves as it does when the agent is set as its behavior."""
    scenario = lw.make_scenario(
        "highway", vehicles=2, learned_traffic=[{"agent": STORED, "share": 1}]
    )
    as_traffic, as_behavior = scenario.world(0), scenario.world(0)
    [other] = {*as_traffic.vehicle_ids} - {as_traffic.ego_id}
    as_behavior.set_behavior(other, lw.load_behavior(STORED))
    for _ in range(10):
        as_traffic.step(0.2)
        as_behavior.step(0.2)
    np.testing.assert_allclose(as_traffic.state(other), as_behavior.state(other), atol=1e-3)


def test_it_is_exported(tmp_path):
    lw.export_onnx(STORED, tmp_path / "a.onnx")
    [actions] = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(
        ["actions"], {"features": FEATURES}
    )
    np.testing.assert_equal(actions, lw.load_policy(STORED)(FEATURES))


class TwoHeads(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(6 * 8 * 4, 4)

    def forward(self, observations):
        outputs = self.layer(observations["grid"].flatten(1)) + observations["frenet"][:, :4]
        return {"lane": outputs[:, :3].argmax(1), "acceleration": outputs[:, 3:].tanh()}


@pytest.mark.spawning
def test_a_module_with_structured_spaces_is_saved_and_exported(tmp_path):
    task, module = {"observer": [SMALL_GRID, "frenet"], "actions": "mixed"}, TwoHeads()
    lw.save_agent(tmp_path / "a.safetensors", module, **task)
    observations, _ = gym.make_vec("lanewise/Merging-v0", 20, **task).reset(seed=0)
    wanted = module({key: torch.tensor(each) for key, each in observations.items()})
    found = lw.load_policy(tmp_path / "a.safetensors")(observations)
    lw.export_onnx(tmp_path / "a.safetensors", tmp_path / "a.onnx")
    features = np.hstack([observations["frenet"], observations["grid"].reshape(20, -1)])
    for key in wanted:
        session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
        [exported] = session.run([f"actions.{key}"], {"features": features})
        np.testing.assert_allclose([found[key], exported], [wanted[key].detach()] * 2, atol=1e-5)


class Branching(nn.Module):
    def forward(self, features):
        return features[:, :7] if features.sum() > 0 else -features[:, :7]


@pytest.mark.spawning
@pytest.mark.parametrize(
    ("module", "words"),
    [
        (
            nn.Linear(FEATURES.shape[1], 5),
            r"must return scores of shape \(batch, 7\), not \(3, 5\)",
        ),
        (np.tanh, "must be a torch.nn.Module"),
        (Branching(), "Branching cannot be turned into ONNX"),
    ],
)
def test_a_module_that_cannot_be_saved_leaves_no_file(module, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        lw.save_agent(tmp_path / "a.safetensors", module)
    assert not [*tmp_path.iterdir()]


def test_another_kind_of_file_is_not_replaced(tmp_path):
    (tmp_path / "mine").write_text("notes")
    with pytest.raises(ValueError, match="is not an agent file"):
        lw.save_agent(tmp_path / "mine", nn.Identity())


def external(name, secret):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[1, 7])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=secret)
    return tensor


def graph_of(*nodes, tensors=(), source="features"):
    floats = [
        helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in (source, "outputs")
    ]
    graph = helper.make_graph(nodes, "graph", floats[:1], floats[1:], tensors)
    opsets = [helper.make_opsetid("", 18)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def node(kind, *inputs, **attributes):
    return helper.make_node(kind, inputs, ["outputs"], **attributes)


HUGE = onnx.numpy_helper.from_array(np.array([10**6, 10**6]), "shape")
INNER = helper.make_graph([node("Constant", value=external("t", "secret"))], "inner", [], [])
BAD_GRAPHS = {
    "damaged, or is no ONNX model": b"\xff" * 99,
    "does not lead from 'features'": graph_of(node("Identity", "x"), source="x"),
    r"does not give float32 of shape \(1, 7\)": graph_of(node("Identity", "features")),
    "names another file$": graph_of(node("Identity", "t"), tensors=[external("t", "secret")]),
    "graph names another file": graph_of(node("Constant", value=external("t", "secret"))),
    "the operator 'If'": graph_of(node("If", "features", then_branch=INNER, else_branch=INNER)),
    "the operator 'PyOp'": graph_of(node("PyOp", "features", domain="ai.onnx.contrib")),
    "the operator 'RandomNormalLike'": graph_of(node("RandomNormalLike", "features")),
    "a tensor of over": graph_of(node("ConstantOfShape", "shape"), tensors=[HUGE]),
    "cannot be run": graph_of(node("Nonsense", "features")),
}


def with_graph(path, content):
    file = AgentFile.read(STORED)
    AgentFile(file.description, {"encoder": np.frombuffer(content, np.uint8)}).write(path)
    return path


@pytest.mark.parametrize("words", BAD_GRAPHS)
def test_a_damaged_or_foreign_graph_is_refused(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_bytes(bytes(28))
    with pytest.raises(ValueError, match=f"a.safetensors: .*{words}"):
        lw.load_behavior(with_graph(tmp_path / "a.safetensors", BAD_GRAPHS[words]))


@pytest.mark.spawning
def test_a_graph_with_changed_bytes_drives_or_is_refused(tmp_path):
    random, whole, refused = np.random.default_rng(0), AgentFile.read(STORED).weights["encoder"], 0
    for _ in range(150):
        content = whole.copy()
        content[random.integers(len(content), size=2)] = random.integers(256, size=2)
        try:
            policy = lw.load_policy(with_graph(tmp_path / "a.safetensors", content.tobytes()))
            assert {*policy(FEATURES)} <= {*range(7)}
        except InputError:
            refused += 1
    assert 0 < refused < 150


@pytest.mark.spawning
@pytest.mark.parametrize("variant", ["ppo-recurrent", "sac", "iqn", "dagger"])
def test_each_trainer_learns_through_an_encoder(variant, tmp_path):
    algo = VARIANTS[variant]["algo"] | {"encoder": "own_parts:Attention(width=4)"}
    train_briefly(tmp_path, variant, algo=algo)
    assert finish(lw.make_scenario("merging"), lw.load_behavior(tmp_path), seed=0).outcome
    graph = onnx.ModelProto.FromString(AgentFile.read(tmp_path).weights["encoder"].tobytes()).graph
    tensors = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    assert tensors["module.attention.out_proj.bias"].any()  # it starts at 0
    assert tensors["module.gain"] == 1


@pytest.mark.spawning
def test_a_run_with_own_parts_needs_them_again(tmp_path):
    own = {"algo": VARIANTS["ppo"]["algo"] | {"encoder": Attention}, "actions": TargetSpeeds()}
    train_briefly(tmp_path / "a", **own)
    with pytest.raises(ValueError, match="actions: the run used TargetSpeeds"):
        lw.train(out=tmp_path / "a", resume=True)
    with pytest.raises(ValueError, match="encoder: the run used Attention"):
        lw.train(out=tmp_path / "a", resume=True, actions=TargetSpeeds())
    with pytest.raises(ValueError, match="needs the action set TargetSpeeds"):
        lw.load_behavior(tmp_path / "a")
    assert lw.load_behavior(f"{tmp_path / 'a'}(actions='own_parts:TargetSpeeds')")
    assert train_briefly(tmp_path / "a", resume=True, steps=200, **own)["steps"] >= 200

    own["algo"] |= {"learning_rate": 1e-9}
    train_briefly(tmp_path / "b", init=tmp_path / "a", seed=5, **own)
    np.testing.assert_equal(*(lw.load_policy(tmp_path / each)(FEATURES) for each in "ab"))


def test_an_experiment_file_cannot_name_an_encoder(tmp_path):
    (tmp_path / "a.toml").write_text('format = 1\nscenario = "merging"\nalgo.encoder = "os:abort"')
    with pytest.raises(ValueError, match="files never run code"):
        lw.train(config=tmp_path / "a.toml", out=tmp_path / "run")
