import numpy as np
import pytest
from learners import MODES, counters

from lanewise.training.experience.replay import SMALLEST_ERROR, PrioritizedReplay, Replay
from lanewise.training.experience.sum_tree import SumTree


def fill(replay, envs, transitions):
    while transitions > 0:
        step = envs.step(actions := np.ones(envs.count, int))
        replay.add(actions, step)
        transitions -= step.acted[0]
    return replay


def contents(replay):
    """By (episode, step): the return, the discount, and the (episode, step) it bootstraps from."""
    batch = replay.transitions(replay.draw(2000, np.random.default_rng(0)))
    columns = (each.tolist() for each in (batch.features, batch.returns, *batch[3:5]))
    return {tuple(seen): (*rest,) for seen, *rest in zip(*columns, strict=True)}


@pytest.mark.parametrize("mode", MODES)
def test_two_step_returns_by_hand_across_a_termination_and_a_truncation(mode):
    envs = counters(mode)
    assert contents(fill(Replay(envs, 100, discount=0.5, n_step=2), envs, 7)) == {
        (0, 0): (1 + 5, 0.25, [0, 2]),
        (0, 1): (10 + 50, 0, [0, 3]),  # terminated, so nothing follows
        (0, 2): (100, 0, [0, 3]),
        (1, 0): (1 + 5, 0.25, [1, 2]),
        (1, 1): (10 + 50, 0.25, [1, 3]),  # truncated, so the final observation bootstraps
        (1, 2): (100, 0.5, [1, 3]),
        (2, 0): (1, 0.5, [2, 1]),  # its second step is yet to come
    }


def test_a_reset_from_outside_cuts_the_returns_off():
    envs = counters()
    replay = fill(Replay(envs, 100, discount=0.5, n_step=3), envs, 1)
    envs.reset(0)
    assert contents(fill(replay, envs, 1)) == {(0, 0): (1, 0.5, [0, 1]), (1, 0): (1, 0.5, [1, 1])}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("prioritized", [False, True])
def test_a_full_ring_gives_only_recent_and_whole_transitions(mode, prioritized):
    envs = counters(mode, count=3)
    replay = PrioritizedReplay(envs, 25, 0.5, 3, 1.0) if prioritized else Replay(envs, 25, 0.5, 3)
    for done in range(1, 40):
        for (episode, step), (total, _, following) in contents(fill(replay, envs, 1)).items():
            assert following[0] == episode >= done // 3 - 3
            rewards = 10.0 ** np.arange(step, following[1])
            assert total == rewards @ 0.5 ** np.arange(len(rewards)) > 0


def test_priorities_and_importance_weights_by_hand():
    envs = counters()
    replay = fill(PrioritizedReplay(envs, 100, 0.5, 1, exponent=0.5), envs, 3)
    rows = np.arange(3)
    replay.prioritize(rows, np.array([1, -9, 16]) * (1 - SMALLEST_ERROR / np.array([1, 9, 16])))
    np.testing.assert_allclose(replay.tree.get(rows), [1, 3, 4])
    assert np.bincount(replay.draw(800, np.random.default_rng(0))).tolist() == [100, 300, 400]
    np.testing.assert_allclose(replay.importance(rows, 1.0), [1, 1 / 3, 1 / 4])
    np.testing.assert_allclose(replay.importance(rows, 0.5), [1, 3**-0.5, 1 / 2])

    fill(replay, envs, 1)  # the next episode's first transition gets the highest priority so far
    np.testing.assert_allclose(replay.tree.get(np.arange(6)), [1, 3, 4, 0, 4, 0])


@pytest.mark.parametrize("size", [1, 5, 64, 1000])
def test_the_sum_tree_finds_what_a_cumulative_sum_does(size):
    random, tree, weights = np.random.default_rng(size), SumTree(size), np.zeros(size)
    for _ in range(5):
        rows = np.unique(random.integers(size, size=size))
        weights[rows] = random.random(len(rows)) * (random.random(len(rows)) < 0.7) + (
            rows == rows[0]
        )
        tree.set(rows, weights[rows])
        shares = random.random(200)
        expected = np.searchsorted(weights.cumsum(), shares * weights.sum(), side="right")
        assert tree.find(shares).tolist() == expected.tolist()
        assert weights[tree.find(np.array([0.0, 1.0]))].all()
