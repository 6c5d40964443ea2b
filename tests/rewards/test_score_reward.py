"""The reward of the preset `clean` and the costs, against the score and against closed forms."""

import copy
import itertools

import gymnasium as gym
import numpy as np
import pytest
from bad_drivers import IgnoresFollowers, RunsLights, Speeds, Stands, Tailgater, Weaves
from scenes import ALL_SCENARIOS, env_id

import lanewise as lw
from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.rss import Rss
from lanewise.common.native import core
from lanewise.rewards.reward import SCORE_WEIGHTS, Reward

HOLD, FASTER, SLOWER, FIRM, FULL, LEFT, RIGHT, CENTRE, EDGE_LEFT = 0, 2, 5, 7, 8, 9, 10, 11, 12
WEIGHTS = SCORE_WEIGHTS.to_dict()


def judged(scenario, behavior, seed):
    """The return and the score of an episode that any behavior drives."""
    world = scenario.world(seed)
    batch = core.Batch(core.AgentInterface(None, None, scenario.dt), 1, core.AtEnd.CONTINUE)
    meter, total = core.Meter(world.native, Rss().native), 0.0
    batch.adopt(0, world.native, Reward(SCORE_WEIGHTS).native, meter)
    world.set_behavior(world.ego_id, behavior)
    while world.outcome is None:
        total += sum(world.step_by(scenario.dt, lambda plans: batch.step_one([], plans))[2])
    return total, EpisodeResult.measured(world.outcome, meter).values["score"]


def goal_at(start):
    return {"sections": [{"lane": "there", "start": start, "end": start + 20}]}


def street(**fields):
    """One lane each way, with the ego alone at 10 m/s, which is the limit."""
    lanes = [
        {"id": "there", "center": [(0, 0), (400, 0)], "width": 3.5, "speed_limit": 10},
        {"id": "back", "center": [(400, 3.5), (0, 3.5)], "width": 3.5, "speed_limit": 10},
    ]
    usual = {
        "name": "map",
        "map": lanes,
        "vehicles": 1,
        "ego": {"lane": "there", "s": 10, "speed": 10},
        "goal": goal_at(200),
    }
    return gym.make("lanewise/Driving-v0", scenario=usual | fields, preset="clean")


def sums(env, actions, then=HOLD):
    """The outcome, and the sum of each reward term and of each cost."""
    env.reset(seed=0)
    infos = []
    for action in itertools.chain(actions, itertools.repeat(then, 2000)):
        infos.append(env.step(action)[4])
        if "outcome" in infos[-1]:
            break
    terms, costs = (
        {name: sum(each[key][name] for each in infos) for name in infos[0][key]}
        for key in ("reward_terms", "costs")
    )
    return infos[-1]["outcome"], terms, costs


def charged(terms):
    """The terms beside those that every drive has, in units of their weights."""
    usual = ("goal", "shaping", "pace", "unrest", "dithering", "closeness")
    return {
        name: -each / WEIGHTS[name] for name, each in terms.items() if each and name not in usual
    }


DRIVERS = {
    "careful": lambda: lw.load_behavior("careful"),
    "gap-merge": lambda: lw.load_behavior("gap-merge"),
    "idm": lambda: lw.load_behavior("idm"),
    "constant": lambda: lw.load_behavior("constant", acceleration=1),
    **{each.__name__: each for each in (IgnoresFollowers, RunsLights, Speeds, Stands)},
    **{each.__name__: each for each in (Tailgater, Weaves)},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "episodes"),
    [("merging", 20), ("onramp", 20), ("roundabout", 12), ("motorway", 4), ("town", 8)],
)
def test_scripted_drivers_have_the_same_order_by_return_as_by_score(name, episodes):
    scenario = lw.make_scenario(name)
    means = {
        driver: np.mean([judged(scenario, make(), seed) for seed in range(episodes)], axis=0)
        for driver, make in DRIVERS.items()
    }
    # Scores within 10 points are a tie, as when one driver crashes and another never sets off.
    pairs = [(a, b) for a in means for b in means if means[a][1] > means[b][1] + 10]
    assert len(pairs) > 20
    assert not [(a, means[a], b, means[b]) for a, b in pairs if means[a][0] <= means[b][0]]


@pytest.mark.parametrize("name", [*ALL_SCENARIOS, "town"])
def test_standing_still_never_pays(name):
    env, rewards = gym.make(env_id(name), preset="clean", time_limit=15), []
    env.reset(seed=1)
    world = env.unwrapped.world
    while world.outcome is None:
        stands = world.state(world.ego_id)[4] == 0
        rewards += [env.step(FULL)[1]] * int(stands)
    assert len(rewards) > 20 and max(rewards) <= 0


def test_arriving_never_costs_and_sooner_is_better():
    def discounted(waiting):
        env = street(goal=goal_at(100))
        env.reset(seed=0)
        rewards = []
        for action in itertools.chain([HOLD] * 20, [FIRM] * waiting, itertools.repeat(2, 200)):
            _, reward, ended, _, info = env.step(action if waiting else HOLD)
            rewards.append(reward)
            if ended:
                break
        assert info["is_success"] and reward > 0
        return np.polyval(rewards[::-1], WEIGHTS["discount"])

    assert discounted(0) > discounted(10) > discounted(20) > discounted(80)


def test_a_faultless_drive_at_the_limit_pays_nothing():
    outcome, terms, costs = sums(street(), [])
    assert outcome == "success" and not any(costs.values())
    assert {name for name in terms if abs(terms[name]) > 1e-4} == {"goal", "shaping"}


def test_the_pace_is_the_time_lost_and_speeding_the_way_gained():
    for speed, lost, gained in [(5, 19, 0), (10.25, 0, 4.6), (12.5, 0, 8)]:
        _, terms, _ = sums(street(ego={"lane": "there", "s": 10, "speed": speed}), [])
        assert -terms["pace"] / WEIGHTS["pace"] == pytest.approx(lost, abs=0.2)
        assert -terms["speeding"] / WEIGHTS["speeding"] == pytest.approx(gained, abs=0.1)


def test_without_a_place_to_reach_dawdling_is_lateness():
    fields = {"goal": {"survive": True}, "time_limit": 10}
    standing = {"ego": {"lane": "there", "s": 10, "speed": 0}}
    obstacle = {"vehicles": 2, "placed": [{"lane": "there", "s": 20, "script": []}]}

    def lateness(**more):
        return -sums(street(**fields, **more), [])[1]["lateness"] / WEIGHTS["lateness"]

    assert lateness(**standing) == pytest.approx(10 / 15, abs=0.02)
    assert lateness() == lateness(**standing, **obstacle) == 0


def test_a_timeout_is_paid_for_before_it_comes():
    env = street(time_limit=40)
    outcome, terms, _ = sums(env, [HOLD], then=FIRM)
    assert (outcome, charged(terms)) == ("timeout", {"lateness": pytest.approx(1)})
    assert sums(env, [HOLD, *[FIRM] * 150], then=FIRM)[1]["lateness"] == terms["lateness"]
    env.reset(seed=0)
    steps = [env.step(FIRM) for _ in range(200)]
    assert steps[-1][3] and steps[-1][4]["reward_terms"]["lateness"] == 0


RED = {
    "stop_lines": [{"lane": "there", "s": 100, "kind": "light", "light": "a"}],
    "lights": [{"id": "a", "cycle": [["red", 100], ["green", 10]]}],
}


@pytest.mark.parametrize(
    ("fields", "term"),
    [
        (RED, "red_light"),
        ({"stop_lines": [{"lane": "there", "s": 100, "kind": "stop"}]}, "offence"),
    ],
)
def test_an_offence_is_charged_once(fields, term):
    _, terms, costs = sums(street(**fields), [])
    assert charged(terms) == {term: 1}
    assert costs == {"collision": 0, "rules": 1, "discomfort": 0, "headway": 0}


def test_a_wait_at_red_is_free_only_at_the_line():
    def pace_while_waiting(driving):
        env = street(**RED)
        env.reset(seed=0)
        return [env.step(each)[4] for each in [HOLD] * driving + [FIRM] * 40][-1]["reward_terms"]

    assert pace_while_waiting(32)["pace"] == 0
    assert pace_while_waiting(15)["pace"] == pytest.approx(-0.2 * WEIGHTS["pace"])


def test_a_jolt_is_charged_once_and_its_seconds_are_a_cost():
    _, terms, costs = sums(street(), [HOLD] * 10 + [FULL] * 4)
    assert 1 < charged(terms)["discomfort"] < 1.3
    assert 0.6 <= costs["discomfort"] <= 1.4


def test_turning_back_is_more_unrest_than_two_whole_lane_changes():
    lanes = [
        {"id": "there", "center": [(0, 0), (400, 0)], "speed_limit": 10, "left": "beside"},
        {"id": "beside", "center": [(0, 3.5), (400, 3.5)], "speed_limit": 10, "right": "there"},
    ]

    def unrest(steps_between):
        actions = [LEFT, *[HOLD] * steps_between, RIGHT]
        return -sums(street(map=lanes), actions)[1]["unrest"] / WEIGHTS["unrest"]

    assert unrest(40) == pytest.approx(2 * 2 * 3.5, rel=0.1)  # 2 for each metre sideways
    assert unrest(8) > 2 * unrest(40)


def test_flicking_between_two_lines_is_unrest_though_the_car_hardly_moves():
    def unrest(flicks):
        actions = [EDGE_LEFT, CENTRE] * flicks
        return -sums(street(), actions)[1]["unrest"] / WEIGHTS["unrest"]

    asked = 3 * 0.8 * 2 * 20  # 3 for each metre, there and back
    assert asked < unrest(20) - unrest(0) < 1.1 * asked


def dithering(actions):
    return -sums(street(), actions)[1]["dithering"] / WEIGHTS["dithering"]


def test_a_change_of_acceleration_that_is_held_is_no_dithering():
    assert dithering([FASTER] * 25) == pytest.approx(0, abs=0.01)


def test_holding_a_speed_by_turns_of_throttle_and_brake_is_dithering():
    # Each step changes it by 0.4 m/s², and 3/4 of a change is still recent a step later.
    recent = 0.4 * 0.75 / (1 + 0.75)
    assert dithering([FASTER, SLOWER] * 40) == pytest.approx(80 * recent, rel=0.03)


@pytest.mark.parametrize("steps", [2, 4])
def test_slower_turns_of_throttle_and_brake_do_not_escape_the_charge(steps):
    slower = ([FASTER] * steps + [SLOWER] * steps) * (40 // steps)
    assert dithering(slower) > 0.5 * dithering([FASTER, SLOWER] * 40)


def test_tailgating_is_a_cost_once_the_start_no_longer_excuses_it():
    ahead = {"lane": "there", "s": 19, "speed": 10, "behavior": "constant"}
    _, terms, costs = sums(street(vehicles=2, placed=[ahead]), [])
    assert costs["headway"] == pytest.approx(19 - 3, abs=0.5)
    assert charged(terms)["margin"] == pytest.approx(2)  # its ceiling


def test_a_crash_costs_more_than_never_arriving():
    parked = {"lane": "there", "s": 80, "speed": 0, "behavior": "constant"}
    env = street(vehicles=2, placed=[parked])
    (outcome, crashed, costs), (_, stood, _) = sums(env, []), sums(env, [HOLD], then=FIRM)
    assert (outcome, costs["collision"]) == ("collision", 1)
    assert sum(crashed.values()) < sum(stood.values())


def test_the_costs_are_the_same_under_any_reward_and_in_a_vector_environment():
    options = {"actions": "smooth", "spacing": (7, 8)}
    singles = [gym.make("lanewise/Merging-v0", preset=each, **options) for each in (None, "clean")]
    envs, random, seen = (
        gym.make_vec("lanewise/Merging-v0", 1, **options),
        np.random.default_rng(0),
        set(),
    )
    for seed in range(8):
        for env in (*singles, envs):
            env.reset(seed=seed)
        while singles[0].unwrapped.world.outcome is None:
            action = int(random.choice([3, 3, 3, 3, 3, FULL, LEFT]))
            first, second = (env.step(action)[4]["costs"] for env in singles)
            batched = envs.step([action])[4]["costs"]
            assert first == second == {name: batched[name][0] for name in first}
            seen |= {name for name in first if first[name]}
    assert seen >= {"collision", "discomfort"}


def test_a_copy_of_an_environment_remembers_what_has_been_paid():
    env = street()
    env.reset(seed=0)
    for action in [HOLD] * 5 + [FULL] * 2:
        env.step(action)
    twin = copy.deepcopy(env)
    for _ in range(5):
        assert twin.step(FULL)[4]["reward_terms"] == env.step(FULL)[4]["reward_terms"]


@pytest.mark.parametrize(("its_speed", "impact"), [(0, 10), (4, 6)])
def test_the_impact_is_the_closing_speed(its_speed, impact):
    ahead = {"lane": "there", "s": 40, "speed": its_speed, "script": []}
    scenario = street(vehicles=2, placed=[ahead]).unwrapped.scenario
    env = gym.make("lanewise/Driving-v0", scenario=scenario, preset="clean", reward={"impact": 1})
    outcome, terms, _ = sums(env, [])
    assert (outcome, terms["impact"]) == ("collision", pytest.approx(-impact, abs=0.01))
    assert -impact < sums(env, [HOLD] * (11 if its_speed == 0 else 19), then=FULL)[1]["impact"] < 0
