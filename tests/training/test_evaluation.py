import json
import time

import gymnasium as gym
import numpy as np
import pytest
from learners import SHORT, VARIANTS, policy_of, train_briefly, trainer_for

import lanewise as lw
from lanewise.behaviors.action_space import ActionSpace
from lanewise.training.experience.environments import Environments, Seeds, Step
from lanewise.training.experience.episodes import EpisodeLog
from lanewise.training.experience.evaluation import evaluate, evaluation_envs
from lanewise.training.experience.worlds import Worlds
from lanewise.training.experiment.episode_length import longest_episode
from lanewise.training.experiment.experiment import Experiment
from lanewise.training.experiment.request import TrainingRequest
from lanewise.training.run.building import build_trainer
from lanewise.training.run.evaluation_plan import plan_evaluations

# For even and odd seeds: each player's seat, the step at which it appears, and how many it drives.
# In the first, a newcomer appears in the very step in which the only other player ends.
CASTS = (
    [(0, 0, 2), (1, 0, 1), (1, 2, 3), (0, 3, 1), (0, 5, 4)],
    [(0, 0, 1)],
)


class Newcomers(Environments):
    """Worlds of two seats, whose players come and go by `CASTS`. The reward is the action."""

    seeds = Seeds(range(1000), 0, 0)

    def __init__(self, worlds):
        super().__init__(2 * worlds, gym.spaces.Box(0, 99, (1,)), ActionSpace(choices=9), ["cast"])
        self.seats = 2

    def reset(self, first_seed):
        self.episode = first_seed + np.arange(self.worlds)
        self.time = np.zeros(self.worlds, int)
        self._show()

    def step(self, actions):
        before, acted = (self.features, self.starting), ~self.resting
        ended = self._rows(lambda time, first, steps: time == first + steps - 1)
        is_running = acted.reshape(2, -1).any(axis=0)
        self.time = (self.time + 1) * is_running
        self.episode = self.episode + ~is_running
        self._show()
        rewards, outcomes = actions * acted * 1.0, ended.astype(np.uint8)
        unused = self.masks, self.masks, np.zeros((0, self.count)), 0 * rewards
        return Step(*before, acted, rewards, ended, ended, self.features, outcomes, *unused)

    def _show(self):
        self.starting = self._rows(lambda time, first, steps: time == first)
        self.resting = ~self._rows(lambda time, first, steps: first <= time < first + steps)

    def _rows(self, holds):
        rows = np.zeros((2, self.worlds), bool)
        for world, episode in enumerate(self.episode):
            for seat, first, steps in CASTS[episode % 2]:
                rows[seat, world] |= holds(self.time[world], first, steps)
        return rows.ravel()

    for_evaluation = state_dict = load_state_dict = None


class Counting:
    """A recurrent policy whose action is the number of steps that it remembers, this included."""

    def step_in_rows(self, features, memory, action_mask=None):
        memory = (np.zeros((len(features), 1)) if memory is None else memory) + 1
        return memory[:, 0].astype(int), memory


@pytest.mark.parametrize("worlds", [1, 2, 3, 8])
def test_every_player_of_an_episode_counts_once_and_starts_with_a_fresh_memory(worlds):
    players = [steps for seed in range(5) for _, _, steps in CASTS[seed % 2]]
    figures = evaluate(Counting(), Newcomers(worlds), 0, 5)
    assert figures["episodes"] == len(players) == 17
    assert figures["mean_return"] == pytest.approx(np.mean([n * (n + 1) / 2 for n in players]))


def test_the_log_keeps_apart_the_players_of_one_seat():
    envs, log = Newcomers(1), EpisodeLog(2, ["cast"])
    envs.reset(0)
    for _ in range(9):
        log.record(envs.step(np.ones(2, int)))
    figures = log.drain()
    assert (figures["episodes"], figures["mean_return"]) == (5, 11 / 5)


def plan_of(**options):
    experiment = Experiment.of(TrainingRequest(algo=VARIANTS["ppo"]["algo"], threads=1, **options))
    trainer = build_trainer(experiment)
    return plan_evaluations(experiment, trainer.envs, policy_of(trainer))


@pytest.fixture
def stepped(monkeypatch):
    """Counts the steps of single worlds, and makes the clock go by them: 5 µs each, 60 a call."""
    counts, step = {"worlds": 0, "calls": 0}, Worlds.step

    def counting(self, actions):
        counts["worlds"] += self.worlds
        counts["calls"] += 1
        return step(self, actions)

    monkeypatch.setattr(Worlds, "step", counting)
    monkeypatch.setattr(
        time, "perf_counter", lambda: 5e-6 * counts["worlds"] + 60e-6 * counts["calls"]
    )
    return counts


@pytest.mark.parametrize("budget", [{"seconds": 60}, {"steps": 4_000_000}])
def test_an_ordinary_run_keeps_its_thousand_episodes(budget, stepped):
    plan = plan_of(scenario="merging", **budget)
    assert (plan.episodes, len(plan.moments)) == (1000, 6)


@pytest.mark.parametrize("time_limit", [100, 1000, 3600])
def test_long_episodes_fit_into_a_budget_of_seconds(time_limit, stepped):
    plan = plan_of(scenario={"name": "merging", "time_limit": time_limit}, seconds=30)
    timing = time.perf_counter()
    one = time_limit / 0.2 * (5e-6 * plan.episodes + 60e-6)
    assert 0.1 * 30 < timing + (len(plan.moments) + 1) * one < 0.2 * 30
    assert plan.moments[-1] == 1


def test_a_budget_of_steps_is_planned_without_driving_or_a_clock(stepped):
    assert plan_of(scenario=["merging", "highway"], steps=500_000).episodes < 1000
    assert stepped["calls"] == 0


def test_the_episodes_that_are_asked_for_are_driven_whatever_they_cost():
    plan = plan_of(scenario="highway", steps=100, evaluation_episodes=5000)
    assert (plan.episodes, len(plan.moments)) == (5000, 6)


def test_a_run_evaluates_in_a_fifth_of_its_steps_and_keeps_its_episodes_when_resumed(
    stepped, tmp_path
):
    reports = []
    options = {"out": tmp_path, "callbacks": [reports.append], "progress": False}
    algo = {
        "epochs": 1,
        "hidden_sizes": [8, 8],
        "minibatch_size": 4096,
        "rollout_steps": 16,
        "num_envs": 1024,
    }
    result = lw.train(SHORT, algo=algo, steps=250_000, **options)
    assert result["steps"] / stepped["worlds"] > 0.75  # a sixteenth of the steps are resets
    assert 100 < result["episodes"] < 1000
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["evaluation_episodes"] == result["episodes"]
    before = sum(each["phase"] == "evaluation" for each in reports)
    assert before == 6
    lw.train(resume=True, steps=280_000, **options)
    evaluated = [each["episodes"] for each in reports if each["phase"] == "evaluation"]
    assert len(evaluated) > before
    assert set(evaluated) == {result["episodes"]}


def test_a_tiny_budget_still_evaluates_some_episodes(tmp_path):
    assert (
        20 <= train_briefly(tmp_path, "ppo", "merging", evaluation_episodes=None)["episodes"] < 100
    )


@pytest.mark.parametrize(("episodes", "worlds"), [(3, 3), (93, 93), (94, 47), (1000, 91)])
def test_an_evaluation_has_no_more_worlds_than_its_rounds_need(episodes, worlds):
    envs = trainer_for(self_play=True, **VARIANTS["ppo"]).envs
    assert envs.seats == 11
    assert evaluation_envs(envs, episodes).worlds == worlds


def test_a_recordings_episodes_last_as_long_as_its_file_says(data):
    scenario = lw.make_scenario(data / "commonroad" / "USA_US101-3_3_T-1.xml")
    longest, world = longest_episode(scenario, 0, self_play=False), scenario.world()
    while not world.outcome:
        world.step(scenario.dt)
    assert world.time <= longest + 1e-6 < 2 * world.time
