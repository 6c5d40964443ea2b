"""A native batch of worlds as a Gymnasium vector environment."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from lanewise.behaviors.actions import ActionsChoice
from lanewise.common.checks import Floats, InputError, check_known, episode_seed
from lanewise.envs.batch import Batch, Flags, Report
from lanewise.envs.spec import (
    RENDER_MODES,
    EnvSpec,
    ScenarioChoices,
    check_reset_options,
    drawn_seeds,
    may_render,
)
from lanewise.observers.making import ObserverChoice, features_of
from lanewise.rendering.frames import render
from lanewise.rewards.reward import COSTS, RewardChoice
from lanewise.scenarios.scenario import Scenario
from lanewise.world.outcome import OUTCOMES, Outcome

_OUTCOMES = np.array(OUTCOMES, dtype=object)
_SUCCESS, _TIMEOUT = OUTCOMES.index(Outcome.SUCCESS), OUTCOMES.index(Outcome.TIMEOUT)


class DrivingVectorEnv(gymnasium.vector.VectorEnv[Any, Any, NDArray[Any]]):
    """The `VectorEnv` that `gymnasium.make_vec("lanewise/...")` makes.

    It gives what a `SyncVectorEnv` of `DrivingEnv`s would, and also takes `threads` and
    `autoreset_mode`. It has all that Gymnasium defines for one, such as `single_action_space`.

    Given a list of scenarios, the environments take them in turn. If there are fewer
    environments than scenarios, the list becomes one set, whose scene each episode's seed picks.
    """

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioChoices,
        num_envs: int = 1,
        *,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        preset: str | None = None,
        actions: ActionsChoice | None = None,
        observer: ObserverChoice | None = None,
        reward: RewardChoice = None,
        render_mode: str | None = None,
        **fields: Any,
    ) -> None:
        self.env_spec = spec = EnvSpec.of(
            scenario, actions, observer, reward, fields, num_envs, preset
        )
        self._batch: Batch | None = Batch(spec, num_envs, threads, has_costs=True)
        self.num_envs = self._batch.size
        if not isinstance(autoreset_mode, AutoresetMode):
            check_known("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._mode = AutoresetMode(autoreset_mode)
        self.metadata = {**spec.metadata(render_mode), "autoreset_mode": self._mode}
        self.render_mode = render_mode
        self.single_action_space = spec.make_action_space()
        self.single_observation_space = spec.make_observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._ended: Flags | None = None  # None until the first reset

    @property
    def scenarios(self) -> Sequence[Scenario]:
        """Environment `i` runs `scenarios[i % len(scenarios)]`."""
        return tuple(self.env_spec.scenarios)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """An integer seeds environment `i` with `seed + i`. `options` may hold a `reset_mask`."""
        batch = self._open_batch()
        check_reset_options(options, ["reset_mask"])
        chosen = self._reset_mask(options or {})
        report = batch.reset(chosen, self._seeds(seed))
        if self._ended is None or chosen.all():
            self._ended = ~chosen
        else:
            self._ended = self._ended & ~chosen
            for index in np.flatnonzero(~chosen).tolist():
                world = batch.world(index)
                report.features[index] = features_of(
                    self.env_spec.observer, world.observe(world.ego_id)
                )
        if isinstance(seed, int):
            super().reset(seed=seed)
        info = self._info(_only(report, chosen), chosen, np.zeros_like(chosen))
        return self.env_spec.observation(report.features), info

    def step(self, actions: Any) -> tuple[Any, Floats, Flags, Flags, dict[str, Any]]:
        """Drive each ego by its action for one `dt`. No result depends on the `threads`."""
        batch = self._open_batch()
        if self._ended is None or (self._mode == AutoresetMode.DISABLED and self._ended.any()):
            raise gymnasium.error.ResetNeeded("call reset() first, and again when an episode ends")
        report = batch.step(self.env_spec.actions.rows(actions, (self.num_envs,)))
        stepped, ended = ~self._ended, report.outcomes != 0
        truncated = report.outcomes == _TIMEOUT
        rewards = functools.reduce(np.add, report.terms)
        final: dict[str, Any] = {}
        if self._mode != AutoresetMode.SAME_STEP:
            self._ended = ended
        elif ended.any():
            final = self._restart(report, ended)
            stepped = ~ended
        info = self._info(report, np.ones(self.num_envs, bool), stepped) | final
        observations = self.env_spec.observation(report.features)
        return observations, rewards, ended & ~truncated, truncated, info

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        """A picture of each world, if `render_mode` is "rgb_array"."""
        if not may_render(self.render_mode):
            return None
        return tuple(render(self._open_batch().world(index)) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Internal: what Gymnasium's `close` calls."""
        self._batch = None

    def _open_batch(self) -> Batch:
        if self._batch is None:
            raise gymnasium.error.ClosedEnvironmentError("the environment is closed")
        return self._batch

    def _reset_mask(self, options: dict[str, Any]) -> Flags:
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,) or not mask.any():
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, at least one of them true"
            )
        if self._ended is None and not mask.all():
            raise gymnasium.error.ResetNeeded("the first reset must include every environment")
        return mask

    def _seeds(self, seed: int | Sequence[int | None] | None) -> NDArray[np.uint64]:
        given: Sequence[int | None]
        if isinstance(seed, Sequence | np.ndarray):
            given = seed
        else:
            given = () if seed is None else range(episode_seed(seed), int(seed) + self.num_envs)
        if seed is not None and len(given) != self.num_envs:
            raise InputError(f"{len(given)} seeds were given for {self.num_envs} environments")
        if self._ended is None:
            seeds = drawn_seeds(self.np_random, self.num_envs)
        else:
            seeds = self._open_batch().next_seeds()
        for index, each in enumerate(given):
            if each is not None:
                seeds[index] = episode_seed(each)
        return seeds

    def _restart(self, report: Report, ended: Flags) -> dict[str, Any]:
        """Put new episodes' first rows into `report`, and return the info on the ended ones."""
        final_features = np.full(self.num_envs, None, dtype=object)
        for index, features in zip(np.flatnonzero(ended), report.features[ended], strict=True):
            final_features[index] = self.env_spec.observation(features)
        final_info = self._info(_only(report, ended), ended, ended)
        batch = self._open_batch()
        fresh = batch.reset(ended, batch.next_seeds())
        report.features[ended] = fresh.features[ended]
        report.action_mask[ended] = fresh.action_mask[ended]
        report.terms[:, ended] = report.costs[:, ended] = report.outcomes[ended] = 0
        return _masked({"final_obs": final_features, "final_info": final_info}, ended)

    def _info(self, report: Report, observed: Flags, stepped: Flags) -> dict[str, Any]:
        """Gymnasium's batched info. The report must be zero wherever the flags are not set."""
        info: dict[str, Any] = {}
        if report.action_mask.size:
            info |= _masked({"action_mask": report.action_mask}, observed)
        if stepped.any():
            terms = dict(zip(self.env_spec.reward.names, report.terms, strict=True))
            costs = dict(zip(COSTS, report.costs.astype(np.float64), strict=True))
            parts = {"reward_terms": _masked(terms, stepped), "costs": _masked(costs, stepped)}
            info |= _masked(parts, stepped)
            if (ended := report.outcomes != 0).any():
                outcomes = np.empty(self.num_envs, dtype=object)
                outcomes[ended] = _OUTCOMES[report.outcomes[ended]]
                info |= _masked(
                    {"outcome": outcomes, "is_success": report.outcomes == _SUCCESS}, ended
                )
        return info


def _only(report: Report, chosen: Flags) -> Report:
    """A copy that is zero for the other environments, but for the features."""
    terms, costs = (np.where(chosen, each, 0) for each in (report.terms, report.costs))
    masks = report.action_mask & chosen[:, None]
    return Report(report.features, masks, terms, report.outcomes * chosen, costs)


def _masked(values: dict[str, Any], mask: Flags) -> dict[str, Any]:
    """`values`, each with Gymnasium's `_key` that says which environments have it."""
    return values | {f"_{key}": mask.copy() for key in values}
