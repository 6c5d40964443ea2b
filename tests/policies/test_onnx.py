import json

import gymnasium as gym
import numpy as np
import pytest

import lanewise as lw

onnxruntime = pytest.importorskip("onnxruntime")
RUNS = ["ppo-recurrent", "sac-graph", "dqn-rainbow", "qrdqn", "iqn", "fqf", "bc"]


@pytest.mark.parametrize(
    ("name", "cvar"),
    [
        ("pretrained", 1),
        ("pretrained-highway", 1),
        *((each, 1) for each in RUNS),
        ("qrdqn", 0.3),
        ("fqf", 0.3),
    ],
)
def test_onnx_runtime_acts_as_the_agent(tmp_path, agent_path, name, cvar):
    path = agent_path.parent / "runs" / name if name in RUNS else name
    agent = lw.load_behavior(path, cvar=cvar)
    lw.export_onnx(path, tmp_path / "agent.onnx", cvar=cvar)
    session = onnxruntime.InferenceSession(tmp_path / "agent.onnx")
    described = {
        key: json.loads(each) for key, each in session.get_modelmeta().custom_metadata_map.items()
    }
    assert described["feature_names"] == list(agent.observer.feature_names)
    assert (described["format"], described["dt"]) == (1, agent.dt)

    envs = gym.make_vec(
        "lanewise/Merging-v0", 16, observer=described["observer"], actions=described["actions"]
    )
    features, memory = envs.reset(seed=0)[0], None
    inputs = {each.name: np.zeros((16, each.shape[1]), np.float32) for each in session.get_inputs()}
    for _ in range(20):
        names = [each.name for each in session.get_outputs()]
        found = dict(zip(names, session.run(None, inputs | {"features": features}), strict=True))
        if "scores" in found:
            scores, _ = agent.policy._outputs(features, memory)
            np.testing.assert_allclose(found["scores"], scores, rtol=1e-5, atol=1e-5)
        actions, memory = agent.policy.step(features, memory)
        np.testing.assert_allclose(found["actions"], actions, rtol=0, atol=1e-5)
        inputs |= {"memory": found["next_memory"]} if memory is not None else {}
        features = envs.step(actions)[0]


def test_actions_are_scaled_to_another_environments_space(tmp_path):
    options = {"steps": 200, "evaluation_episodes": 1, "progress": False}
    lw.train(
        gym.make_vec("Pendulum-v1", 2),
        tmp_path,
        algo={"name": "sac", "warm_up_steps": 50},
        **options,
    )
    lw.export_onnx(tmp_path, tmp_path / "agent.onnx")
    features = np.random.default_rng(0).normal(size=(9, 3)).astype(np.float32)
    [actions] = onnxruntime.InferenceSession(tmp_path / "agent.onnx").run(
        None, {"features": features}
    )
    np.testing.assert_allclose(actions, lw.load_policy(tmp_path)(features), rtol=0, atol=1e-5)
