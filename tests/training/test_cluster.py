import threading
from pathlib import Path

import pytest
from learners import Counter, train_briefly, vectorised
from ray_cluster import run_isolated


@pytest.mark.slow
def test_training_on_two_nodes(tmp_path):
    run_isolated(Path(__file__).with_name("two_nodes.py"), cwd=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "dqn"}, "ray is for ppo, not for dqn"),
        ({"scenario": vectorised(Counter, 4)}, "ray is for scenarios"),
        ({"device": "cuda"}, "ray trains on CPUs, not on 'cuda'"),
        ({"reward": lambda *_, lock=threading.Lock(): 0}, "cannot be sent to a cluster"),  # noqa: B008
        ({}, "ray is the address of a cluster, such as 'auto', not True"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused_before_connecting(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train_briefly(tmp_path, ray=True, **options)
    assert not [*tmp_path.iterdir()]
