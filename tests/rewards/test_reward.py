import gymnasium as gym
import numpy as np
import pytest
from scenes import BRAKE, KEEP, LEFT, first_episodes

ONES = dict.fromkeys(
    ["goal", "collision", "offroad", "speed", "time", "comfort", "proximity", "lane", "shaping"],
    1.0,
)


def episode(policy, seed, **options):
    env, terms = gym.make("lanewise/Merging-v0", **options), []
    features, _ = env.reset(seed=seed)
    while True:
        features, reward, terminated, truncated, info = env.step(policy(features))
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        terms.append(info["reward_terms"])
        if terminated or truncated:
            return info["outcome"], {
                name: np.array([each[name] for each in terms]) for name in terms[0]
            }


def test_one_step_by_hand():
    env = gym.make(
        "lanewise/Merging-v0", reward=ONES | {"discount": 0.9}, speed=(10, 10), spacing=(50, 50)
    )
    env.reset(seed=0)
    terms = env.step(BRAKE)[4]["reward_terms"]
    assert terms == pytest.approx(
        dict.fromkeys([*ONES, *terms], 0)
        | {
            "speed": 0.2 * 9 / 14,
            "time": -0.2,
            "comfort": -0.2,
            "lane": -0.1,
            "shaping": 0.9 * 0.5 - 0.5,
        },
        abs=1e-5,
    )


def test_speeding_earns_less_than_the_limit():
    def earned(speed):
        env = gym.make("lanewise/Highway-v0", vehicles=1, speed=(speed, speed), reward=ONES)
        env.reset(seed=0)
        return env.step(KEEP)[4]["reward_terms"]["speed"]

    assert [earned(v) for v in (16.5, 33, 36.3)] == pytest.approx([0.1, 0.2, 0.1], abs=1e-4)


def test_proximity_by_hand():
    options = {"lanes": 1, "vehicles": 2, "speed": (5, 5), "spacing": (6, 6), "dt": 0.004}
    env = gym.make("lanewise/Highway-v0", reward=ONES, **options)
    env.reset(seed=0)
    assert env.step(KEEP)[4]["reward_terms"]["proximity"] == pytest.approx(-0.004 / 9, rel=0.02)


def test_each_ending_pays_its_own_term_once(agent):
    endings = {}
    for policy in (
        lambda x: agent.policy(x[None])[0],
        lambda _: KEEP,
        lambda _: LEFT,
        lambda _: BRAKE,
    ):
        for seed in range(6):
            outcome, terms = episode(policy, seed, reward=ONES)
            endings[outcome] = [terms[name].sum() for name in ("goal", "collision", "offroad")]
    assert endings == {
        "success": [1, 0, 0],
        "collision": [0, -1, 0],
        "offroad": [0, 0, -1],
        "timeout": [0, 0, 0],
    }


def test_shaping_telescopes_to_the_first_potential(agent):
    """So it cannot favour one way of ending an episode over another."""
    for policy in (lambda x: agent.policy(x[None])[0], lambda _: LEFT):
        _, terms = episode(policy, 0, reward=ONES | {"discount": 0.9})
        assert np.polyval(terms["shaping"][::-1], 0.9) == pytest.approx(-0.5, abs=1e-4)


def test_a_users_term_sees_both_moments_and_the_action():
    def travelled(before, action, after):
        assert action == BRAKE
        return after.ego_state[1] - before.ego_state[1]

    options = {"speed": (10, 10), "spacing": (50, 50)}
    _, terms = episode(lambda _: BRAKE, 0, reward={"speed": 0, "travelled": travelled}, **options)
    assert (terms["travelled"].sum(), terms["speed"].sum()) == pytest.approx((10, 0), abs=1e-3)
    _, returns = first_episodes(
        "merging", lambda f: [BRAKE] * len(f), 3, reward=travelled, **options
    )
    np.testing.assert_allclose(returns, 10, atol=1e-3)


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ({"colision": 1}, "did you mean 'collision'"),
        ({"collision": -1}, "collision: input should be greater than or equal to 0"),
        ({"speed": lambda *_: 0}, "built-in term's"),
        ({"mine": lambda *_: np.nan}, "'mine' gave nan"),
        ("dense", "mapping or a function"),
    ],
)
def test_a_bad_reward_is_refused(reward, message):
    with pytest.raises(ValueError, match=message):
        episode(lambda _: KEEP, 0, reward=reward)


def test_a_missed_goal_earns_nothing_for_speed():
    env = gym.make("lanewise/Exit-v0", spacing=(900, 900), speed=(25, 25), reward=ONES)
    env.reset(seed=0)
    terms = [env.step(KEEP)[4]["reward_terms"] for _ in range(75)]
    assert (terms[0]["speed"], terms[-1]["speed"]) == pytest.approx((0.2 * 25 / 30, 0))
    assert (terms[0]["lane"], terms[-1]["lane"]) == pytest.approx((-0.2 * 3 / 4, -0.2))
