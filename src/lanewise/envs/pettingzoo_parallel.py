"""One world of self-play as a PettingZoo parallel environment."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from lanewise.common.checks import InputError, episode_seed
from lanewise.common.native import core
from lanewise.envs.batch import Batch, Players, Report
from lanewise.envs.spec import EnvSpec, check_reset_options, drawn_seeds, may_render
from lanewise.fileio.reading import naming
from lanewise.rendering.frames import render
from lanewise.rewards.reward import COSTS
from lanewise.scenarios.scene import Scene
from lanewise.world.outcome import OUTCOMES, Outcome

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]


class DrivingParallelEnv(ParallelEnv):  # type: ignore[misc]
    """The PettingZoo `ParallelEnv` that `make_parallel_env` makes.

    Its agents are numbered as they join in. It has all that PettingZoo defines for a parallel
    environment, such as `agents` and `possible_agents`.
    """

    def __init__(self, spec: EnvSpec, render_mode: str | None) -> None:
        self.env_spec, self._batch = spec, Batch(spec, 1, 1, Players.ALL, has_costs=True)
        self.metadata = spec.metadata(render_mode) | {"name": "lanewise_v0"}
        self.render_mode = render_mode
        [scenario] = spec.scenarios
        is_closed = isinstance(scenario, Scene) and not scenario.has_late_players
        most = self._batch.seats * (1 if is_closed else core.MOST_PLAYERS_PER_SEAT)
        self.possible_agents = [f"car_{number}" for number in range(most)]
        self._seats: dict[str, int] = {}  # of all who have played in this episode
        self.agents: list[str] = []
        # Each its own, since a space holds a generator.
        self.observation_spaces = {
            each: spec.make_observation_space() for each in self.possible_agents
        }
        self.action_spaces = {
            each: copy.deepcopy(spec.actions.space) for each in self.possible_agents
        }
        self._has_begun = False

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        """The space of an agent's features."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        """The space of an agent's actions, which has a generator of its own."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Start `scenario.world(seed)`. Without a seed, the last episode's decides the next."""
        if not (isinstance(options, Mapping) and [*options] == ["options"]):  # PettingZoo's test
            check_reset_options(options)
        if seed is not None:
            seeds = np.array([episode_seed(seed)], np.uint64)
        elif self._has_begun:
            seeds = self._batch.next_seeds()
        else:
            seeds = drawn_seeds(np.random.default_rng(), 1)
        report = self._batch.reset(np.ones(1, bool), seeds)
        self._has_begun = True
        self.agents, self._seats = [], {}
        self._admit_newcomers()
        return self._seen(report)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Drive each of `agents` by its action. The results include those who have just joined."""
        if not self.agents:
            raise gymnasium.error.ResetNeeded("call reset() first, and again when no agent is left")
        report = self._batch.step(self._by_seat(actions))
        self._admit_newcomers()
        observations, infos = self._seen(report)
        rewards, terminations, truncations = {}, {}, {}
        for agent, info in infos.items():
            terms = report.terms[:, self._seats[agent]].tolist()
            outcome = OUTCOMES[report.outcomes.item(self._seats[agent])]
            rewards[agent] = sum(terms)
            terminations[agent] = outcome not in (None, Outcome.TIMEOUT)
            truncations[agent] = outcome == Outcome.TIMEOUT
            info["reward_terms"] = dict(zip(self.env_spec.reward.names, terms, strict=True))
            costs = report.costs[:, self._seats[agent]].tolist()
            info["costs"] = dict(zip(COSTS, costs, strict=True))
            if outcome is not None:
                info.update(outcome=outcome, is_success=outcome == Outcome.SUCCESS)
        self.agents = [each for each in infos if not (terminations[each] or truncations[each])]
        return observations, rewards, terminations, truncations, infos

    def render(self) -> NDArray[np.uint8] | None:
        """The world around `car_0` from above, if `render_mode` is "rgb_array"."""
        if not may_render(self.render_mode):
            return None
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return render(self._batch.world(0))

    def _admit_newcomers(self) -> None:
        taken = {self._seats[agent] for agent in self.agents}
        newcomers = []
        for seat in np.flatnonzero(self._batch.playing()).tolist():
            if seat not in taken:
                newcomers.append(self.possible_agents[len(self._seats)])
                self._seats[newcomers[-1]] = seat
        self.agents = self.agents + newcomers  # a new list, since the caller may hold the old one

    def _by_seat(self, actions: Mapping[str, Any]) -> NDArray[Any]:
        """Actions for agents that have finished are ignored."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must map each agent to its action, not {actions!r:.80}")
        if unknown := [agent for agent in actions if agent not in self.action_spaces]:
            raise InputError(f"there is no agent {unknown[0]!r}")
        known = self.env_spec.actions
        rows = known.layout.zeros(self._batch.seats).astype(np.float64)
        for agent in self.agents:
            if agent not in actions:
                raise InputError(f"{agent} is still driving, and needs an action")
            with naming(agent):
                check = known.checked if known.is_native else known.rows
                rows[self._seats[agent]] = check(actions[agent])
        return rows.astype(np.int64) if known.layout.is_discrete else rows

    def _seen(self, report: Report) -> tuple[Observations, Infos]:
        ids, observations, infos = self._batch.player_ids(), {}, dict[str, dict[str, Any]]()
        for agent in self.agents:
            seat = self._seats[agent]
            observations[agent] = self.env_spec.observation(report.features[seat].copy())
            infos[agent] = {"vehicle_id": int(ids[seat])}
            if report.action_mask.size:  # as the type that `Discrete.sample` takes
                infos[agent]["action_mask"] = report.action_mask[seat].astype(np.int8)
        return observations, infos
