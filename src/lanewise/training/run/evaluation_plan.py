"""How many episodes a run's evaluations drive, and when, so that they fit into its budget.

The plan is made once, before training, and its number of episodes goes into the run's config. So
all evaluations that choose the best agent drive the same episodes, in a resumed run too.
"""

import math
import time
from typing import NamedTuple

import numpy as np

from lanewise.policies.policy import NetworkPolicy
from lanewise.training.experience.environments import Environments
from lanewise.training.experience.evaluation import evaluation_envs
from lanewise.training.experiment.env_sources import ScenarioSource
from lanewise.training.experiment.experiment import Experiment

# The shares of the budget at which the policy is evaluated, and saved if it is the best so far.
MOMENTS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
# Of a run, for all its evaluations. A fifth is promised, and the rest allows for a poor estimate.
EVALUATION_SHARE = 1 / 6

# However small the budget is, one evaluation may cost this much. The two are about equal.
LEAST_SECONDS = 0.05
LEAST_ROAD_USER_STEPS = 100_000

# What an evaluation costs at most under a budget of steps, in steps of training.
BATCH_STEP_COST = 8.0  # of each step of a batch, however few worlds it has
SEAT_STEP_COST = 1 / 3  # of a seat's step in native self-play, where all seats share one simulation
SLOTS_PER_EXAMPLE = 4  # moving this many road users takes as long as bc learns from one example

# Under a budget of seconds, a few batches are timed, each larger than the one before.
TIMED_BATCHES = 4
LARGEST_GROWTH = 8
TIMING_SHARE = 0.1  # of one evaluation's time, for timing one batch


class EvaluationPlan(NamedTuple):
    episodes: int  # of one evaluation, in all scenarios together
    moments: tuple[float, ...]  # the last few of MOMENTS


def plan_evaluations(
    experiment: Experiment, envs: Environments, policy: NetworkPolicy
) -> EvaluationPlan:
    """The episodes that were asked for, or else as many as fit, up to the usual number.

    If not even one episode of each scenario fits, the earliest evaluations are left out. A budget
    of steps always gives the same plan. `envs` are those of training, and are left as they are.
    """
    source, settings = experiment.env_source, experiment.run
    asked, usual = settings.evaluation_episodes, source.usual_evaluation_episodes
    scenarios = len(envs.labels)
    # Another Gymnasium environment has a fixed size, and does not say how long its episodes last.
    if not isinstance(source, ScenarioSource) or (asked and asked > scenarios):
        return EvaluationPlan(asked or usual, MOMENTS)

    # The saved agent is evaluated at the end, and an agent that the run starts from at the start.
    others = 1 + (experiment.input_names.init is not None)
    count, length = len(MOMENTS) + others, source.longest_episode(envs.seeds.choosing)
    drives = count * experiment.trial_episodes * (2 if source.held_out else 1)
    if settings.seconds:
        seconds = max(settings.seconds * EVALUATION_SHARE / drives, LEAST_SECONDS)
        most = math.ceil((asked or usual) / scenarios)
        fitting = _episodes_in_seconds(seconds, length, most, envs, policy)
    else:
        steps = _steps_for_one_evaluation(experiment, source, drives)
        fitting = _episodes_in_steps(steps, length, source, envs)

    episodes = asked or min(max(int(fitting), 1) * scenarios, usual)
    kept = max(int(min(fitting, 1) * count) - others, 1)
    return EvaluationPlan(episodes, MOMENTS[-kept:])


def _steps_for_one_evaluation(experiment: Experiment, source: ScenarioSource, count: int) -> float:
    """What each of `count` evaluations may cost, in steps of training."""
    steps = float(experiment.run.steps or 0)
    slots = max(each.slots for each in source.env_spec.scenarios)
    if experiment.algo.name == "bc":  # its steps are examples, which cost far less than driving
        steps /= 1 + slots / SLOTS_PER_EXAMPLE
    fair = steps * EVALUATION_SHARE / (1 - EVALUATION_SHARE) / count
    return max(fair, LEAST_ROAD_USER_STEPS / slots)


def _episodes_in_steps(
    steps: float, length: int, source: ScenarioSource, envs: Environments
) -> float:
    """How many episodes of each scenario, of `length` steps, cost as much as `steps` of training.

    A step of training is a step of evaluation and some learning, so it never costs less.
    """
    seats = envs.evaluation_seats
    is_shared = seats > 1 and source.env_spec.is_native
    # A world costs about as much to step for the ego alone as for all its players in training.
    cost = len(envs.labels) * (max(seats * SEAT_STEP_COST, 1) if is_shared else envs.seats)
    share_of_one = steps / length / (BATCH_STEP_COST + cost)
    return share_of_one if share_of_one < 1 else (steps / length - BATCH_STEP_COST) / cost


def _episodes_in_seconds(
    seconds: float, length: int, most: int, envs: Environments, policy: NetworkPolicy
) -> float:
    """How many episodes of each scenario, of `length` steps, this machine drives in `seconds`.

    A larger batch costs less for each episode, so an estimate from a smaller one is on the safe
    side. Larger batches are timed only while they fit and could raise the estimate.
    """
    episodes = 1
    for _ in range(TIMED_BATCHES):
        batch = evaluation_envs(envs, episodes)
        taken = _time_episode(batch, policy, length, TIMING_SHARE * seconds)
        timed = batch.worlds // len(batch.labels)  # fewer than `episodes` if they take two rounds
        fitting = timed * seconds / taken
        if timed < episodes or not 2 * episodes <= fitting < most:
            break
        episodes = min(int(fitting), LARGEST_GROWTH * episodes)
    return fitting


def _time_episode(envs: Environments, policy: NetworkPolicy, length: int, seconds: float) -> float:
    """The seconds that a reset and `length` steps take, estimated within about `seconds`."""
    started = time.perf_counter()
    envs.reset(envs.seeds.choosing)
    stepping, steps = time.perf_counter(), 0
    while steps == 0 or (steps < length and time.perf_counter() - stepping < seconds):
        actions = envs.action_space.scaled(envs.action_space.zeros(envs.count))
        if (playing := np.flatnonzero(~envs.resting)).size:
            actions[playing] = policy.step_in_rows(
                envs.features[playing], None, envs.masks_of(playing)
            )[0]
        envs.step(actions)
        steps += 1
    return stepping - started + (time.perf_counter() - stepping) * length / steps
