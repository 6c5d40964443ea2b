"""Our own worlds as the trainers' environments, which a checkpoint can bring back exactly."""

import collections
import json
import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.common.native import core
from lanewise.envs.batch import TRAINING_SEEDS, Batch, Flags, Players, seats_of
from lanewise.envs.spec import EnvSpec
from lanewise.observers.observer import Features
from lanewise.policies.tensor_file import Tensors
from lanewise.rewards.reward import PENALTY_TERMS
from lanewise.training.experience.environments import Environments, Seeds, Step
from lanewise.training.experience.stages import Stage
from lanewise.world.outcome import OUTCOMES, Outcome

_TIMEOUT = OUTCOMES.index(Outcome.TIMEOUT)


class Experience(NamedTuple):
    """A rollout in the core. Each array is (steps, rows, ...)."""

    steps: Step
    actions: NDArray[Any]  # as the network drew them
    log_probabilities: NDArray[np.float32]
    values: NDArray[np.float32]  # with one more step


class Worlds(Environments):
    """An episode is saved as its seed and the actions so far, and restored by driving it again.

    That holds nothing of the core's layout, and also rebuilds what a Python observer, reward or
    teacher remembers.
    """

    seeds = Seeds(TRAINING_SEEDS, 2**61, 2**62)  # all above any seed that is typed

    def __init__(
        self,
        spec: EnvSpec,
        count: int,
        threads: int,
        players: Players = Players.EGO,
        has_costs: bool = False,
    ) -> None:
        """`count` is rounded up to whole worlds, of which the scenarios have equal parts."""
        scenarios, seats = len(spec.scenarios), seats_of(spec, players)
        size = math.ceil(count / (scenarios * seats)) * scenarios
        self.batch = Batch(spec, size, threads, players, has_costs)
        space = spec.actions.layout
        super().__init__(self.batch.rows, spec.observer.space, space, spec.labels())
        self.spec, self.seats = spec, self.batch.seats
        self.masks = np.ones((self.count, space.choices * spec.actions.is_masked), bool)
        self.has_costs, self.first_odds, self._threads = has_costs, spec.actions.first_odds, threads
        self._evaluated = Players.ALL if players == Players.ALL else Players.EGO
        self.evaluation_seats = seats_of(spec, self._evaluated)
        self._ages = np.zeros(size, np.int64)  # steps since each world's episode began
        self._actions: collections.deque[NDArray[Any]] = collections.deque()  # since the oldest did
        self.stage = Stage()

    def typical_features(self) -> Features:
        if self.seats == 1:
            return self.features
        is_taken = self.batch.player_ids() >= 0  # an empty seat's features are zeros
        return self.features[is_taken] if is_taken.any() else self.features

    def reset(self, first_seed: int) -> None:
        self._ages = np.zeros(self.worlds, np.int64)
        seeds = np.arange(self.worlds, dtype=np.uint64) + np.uint64(first_seed)
        features, masks, *_ = self.batch.reset(np.ones(self.worlds, bool), seeds)
        self._take_seats(features, masks, may_start=np.ones(self.count, bool))

    def step(self, actions: NDArray[Any]) -> Step:
        features, masks, terms, outcomes, costs = self.batch.step(actions)
        before, masks_before = self.features, self.masks
        starting, acted = self.starting, ~self.resting
        self._remember(actions[None], acted[None])
        self._take_seats(features, masks, may_start=self.resting)
        return Step(
            before,
            starting,
            acted,
            terms.sum(axis=0),
            *self._ends(outcomes),
            following=features,
            outcomes=outcomes,
            masks=masks_before,
            following_masks=self.masks,
            costs=costs,
            penalties=terms[PENALTY_TERMS].sum(axis=0),
        )

    def roll_out(self, rollout: core.Rollout, seed: int) -> Experience:
        """Let the core's network drive. Most arrays are the rollout's own, which it will reuse."""
        rollout.begin(self.features, self.masks, seed)
        self.batch.roll_out(rollout)
        features, masks, acted, drawn, logs, values, rewards, penalties, outcomes, costs = (
            rollout.experience()
        )
        acted, outcomes = acted[:-1], outcomes[:-1]
        drawn = drawn[:-1, :, 0].astype(np.int64) if self.action_space.choices else drawn[:-1]
        starting = np.concatenate([self.starting[None], acted[1:] & ~acted[:-1]])
        self._remember(self.action_space.scaled(drawn), acted)
        self._take_seats(features[-1], masks[-1], may_start=~acted[-1])
        steps = Step(
            features[:-1],
            starting,
            acted,
            rewards[:-1],
            *self._ends(outcomes),
            following=features[1:],
            outcomes=outcomes,
            masks=masks[:-1],
            following_masks=masks[1:],
            costs=costs[:-1],
            penalties=penalties[:-1],
        )
        return Experience(steps, drawn, logs[:-1], values)

    def enter(self, stage: Stage) -> None:
        """Worlds for which it changes the scenario or the reward start their next episode now."""
        if stage == self.stage:
            return
        seeds = self.batch.next_seeds()
        changed = self._rearrange(stage, stage.share_out(self.batch.scenario_of))
        if changed.any():
            self._ages = self._ages * ~changed
            self._restart(changed, seeds, self.features, self.masks, self.starting)

    def stop_at_ends(self, stops: bool) -> None:
        self.batch.stop_at_ends(stops)

    def for_evaluation(self, episodes: int) -> "Worlds":
        count = episodes * len(self.labels) * self.evaluation_seats
        return Worlds(self.spec, count, self._threads, self._evaluated, self.has_costs)

    def state_dict(self) -> Tensors:
        choices = self.spec.actions.choices  # self-play's long episodes make many actions
        staged: Tensors = {
            "stage": np.frombuffer(self.stage.model_dump_json().encode(), np.uint8),
            "scenario_of": self.batch.scenario_of.astype(np.int64),
        }
        return (staged if self.stage != Stage() else {}) | {
            "seeds": self.batch.seeds(),
            "ages": self._ages,
            "actions": np.array(self._actions, np.min_scalar_type(choices) if choices else None),
            "features": self.features,
        }

    def load_state_dict(self, state: Tensors) -> None:
        if "stage" in state:
            self._rearrange(Stage(**json.loads(state["stage"].tobytes())), state["scenario_of"])
            self.reset(self.seeds.training[0])
        history = state["actions"].astype(self.action_space.zeros(0).dtype)
        for index in range(len(history) + 1):
            # Each episode starts just in time. Until then, its world drives on to no purpose.
            due = state["ages"] == len(history) - index
            features, masks = self.features, self.masks
            if index:
                features, masks, *_ = self.batch.step(history[index - 1])
            self._restart(due, state["seeds"], features, masks, self.resting)
        self._ages, self._actions = state["ages"], collections.deque(history)
        if not np.array_equal(self.features, state["features"]):
            warnings.warn(
                "the saved episodes came out differently when driven again, so this run will not "
                "end exactly as an uninterrupted one",
                stacklevel=1,
            )

    def _rearrange(self, stage: Stage, scenario_of: NDArray[np.intp]) -> Flags:
        self.stage, self.scenario_of[:] = stage, np.tile(scenario_of, self.seats)
        return self.batch.rearrange(self.spec.with_reward_weights(stage.reward), scenario_of)

    def _restart(
        self, chosen: Flags, seeds: Any, features: Features, masks: Flags, may_start: Flags
    ) -> None:
        """Start these episodes in the chosen worlds. The others have the given features."""
        fresh, restarted = self.batch.reset(chosen, seeds), np.tile(chosen, self.seats)
        features = np.where(restarted[:, None], fresh.features, features)
        if self.masks.size:
            masks = np.where(restarted[:, None], fresh.action_mask, masks)
        self._take_seats(features, masks, may_start=restarted | may_start)

    def _remember(self, actions: NDArray[Any], acted: Flags) -> None:
        """Note some steps (steps, rows), and forget those before the oldest running episode."""
        for was_running in acted.reshape(len(acted), self.seats, -1).max(axis=1):
            self._ages = (self._ages + 1) * was_running
        self._actions.extend(actions)
        for _ in range(len(self._actions) - self._ages.max()):
            self._actions.popleft()

    def _take_seats(self, features: Features, masks: Flags, may_start: Flags) -> None:
        """A seat rests from its player's outcome until it is given another car."""
        playing = self.batch.playing()
        if self.masks.size:  # an empty seat still has to be given some action
            self.masks = masks | ~masks.any(axis=1, keepdims=True)
        self._arrive(features, starting=may_start & playing, resting=~playing)

    def _ends(self, outcomes: NDArray[np.uint8]) -> tuple[Flags, Flags]:
        """Where an episode has terminated, and where it has ended in any way.

        Where being late has a price, the deadline is part of the task. A learner that went on from
        the last observation would expect to arrive after all.
        """
        ended = outcomes != 0
        return ended if self.spec.reward.weights.lateness else ended & (outcomes != _TIMEOUT), ended
