"""One world of self-play as a PettingZoo parallel environment."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from lanewise.common.checks import InputError, episode_seed
from lanewise.envs.batch import Report
from lanewise.envs.self_play import SelfPlayBatch
from lanewise.envs.spec import EnvSpec, drawn_seeds, may_render
from lanewise.fileio.reading import naming
from lanewise.observers.observer import Features
from lanewise.rendering.frames import render
from lanewise.world.outcome import OUTCOMES, Outcome

Observations = dict[str, Features]
Infos = dict[str, dict[str, Any]]


class DrivingParallelEnv(ParallelEnv):  # type: ignore[misc]
    """`reset(seed=k)` starts `scenario.world(seed=k)`, whose cars may not fill all the seats."""

    def __init__(self, spec: EnvSpec, render_mode: str | None) -> None:
        self.env_spec, self._batch = spec, SelfPlayBatch(spec, size=1, threads=1)
        self.metadata = spec.metadata(render_mode) | {"name": "lanewise_v0"}
        self.render_mode = render_mode
        self._seats = {f"car_{seat}": seat for seat in range(self._batch.seats)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        # Each its own, since a space holds a generator.
        self.observation_spaces = {each: copy.deepcopy(spec.observer.space) for each in self._seats}
        self.action_spaces = {each: copy.deepcopy(spec.actions.space) for each in self._seats}
        self._has_begun = False

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        if seed is not None:
            seeds = np.array([episode_seed(seed)], np.uint64)
        elif self._has_begun:
            seeds = self._batch.next_seeds()
        else:
            seeds = drawn_seeds(np.random.default_rng(), 1)
        report = self._batch.reset(np.ones(1, bool), seeds)
        self._has_begun = True
        self.agents = self._playing()
        return self._seen(report)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("call reset() first, and again when no agent is left")
        report = self._batch.step(self._by_seat(actions))
        observations, infos = self._seen(report)
        rewards, terminations, truncations = {}, {}, {}
        for agent, info in infos.items():
            terms = report.terms[:, self._seats[agent]].tolist()
            outcome = OUTCOMES[report.outcomes.item(self._seats[agent])]
            rewards[agent] = sum(terms)
            terminations[agent] = outcome not in (None, Outcome.TIMEOUT)
            truncations[agent] = outcome == Outcome.TIMEOUT
            info["reward_terms"] = dict(zip(self.env_spec.reward.names, terms, strict=True))
            if outcome is not None:
                info.update(outcome=outcome, is_success=outcome == Outcome.SUCCESS)
        self.agents = self._playing()
        return observations, rewards, terminations, truncations, infos

    def render(self) -> NDArray[np.uint8] | None:
        if not may_render(self.render_mode):
            return None
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return render(self._batch.world(0))

    def _playing(self) -> list[str]:
        playing = self._batch.playing()
        return [agent for agent, seat in self._seats.items() if playing[seat]]

    def _by_seat(self, actions: Mapping[str, Any]) -> NDArray[Any]:
        """Actions for agents that have finished are ignored."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must map each agent to its action, not {actions!r:.80}")
        if unknown := [agent for agent in actions if agent not in self._seats]:
            raise InputError(f"there is no agent {unknown[0]!r}")
        space = self.action_spaces["car_0"]
        rows = np.zeros((len(self._seats), *(space.shape or ())))
        for agent in self.agents:
            if agent not in actions:
                raise InputError(f"{agent} is still driving, and needs an action")
            with naming(agent):
                rows[self._seats[agent]] = self.env_spec.actions.checked(actions[agent])
        return rows.astype(np.int64) if isinstance(space, gymnasium.spaces.Discrete) else rows

    def _seen(self, report: Report) -> tuple[Observations, Infos]:
        ids, observations, infos = self._batch.player_ids(), {}, dict[str, dict[str, Any]]()
        for agent in self.agents:
            seat = self._seats[agent]
            observations[agent] = report.features[seat].copy()
            infos[agent] = {"vehicle_id": int(ids[seat])}
            if report.action_mask.size:  # as the type that `Discrete.sample` takes
                infos[agent]["action_mask"] = report.action_mask[seat].astype(np.int8)
        return observations, infos
