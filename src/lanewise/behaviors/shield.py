"""A behavior that takes the wheel from another when that one is about to crash."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from lanewise.behaviors.counterfactual import HORIZON, VEHICLES, Counterfactuals
from lanewise.behaviors.memory import overrule
from lanewise.behaviors.model import BehaviorModel
from lanewise.behaviors.rule_based import Idm
from lanewise.common.checks import InputError, float_array
from lanewise.common.native import core
from lanewise.world.plans import BuiltIn, check_planner, intent_of
from lanewise.world.view import View
from lanewise.world.world import ObservedWorld, Planner


@dataclasses.dataclass
class _Memories:
    """Apart, since the two behaviors may use the same keys."""

    own: dict[Any, Any] = dataclasses.field(default_factory=dict)
    fallback: dict[Any, Any] = dataclasses.field(default_factory=dict)
    is_intervening: bool = False


class Shield(BehaviorModel, BuiltIn):
    """Drives by `behavior`, but by `fallback` while that is safer and the risk is too high.

    Args:
        fallback: `idm` by default.
        threshold: the highest counterfactual risk at which `behavior` is left alone.
        pool, vehicles, horizon: as for `counterfactual_risk`.
    """

    def __init__(
        self,
        behavior: Planner,
        fallback: Planner | None = None,
        *,
        threshold: float = 0.1,
        pool: Sequence[Planner] | None = None,
        vehicles: int = VEHICLES,
        horizon: float = HORIZON,
    ) -> None:
        self._behavior, self._fallback = behavior, Idm() if fallback is None else fallback
        check_planner(self._behavior)
        check_planner(self._fallback)
        self._threshold = float(float_array("threshold", threshold, ()))
        if not 0 <= self._threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {threshold!r}")
        self._counterfactuals = Counterfactuals(pool, vehicles, horizon)

    def Plan(self, dt: float, world: ObservedWorld) -> ArrayLike:
        memories = world.memory.setdefault((self, _Memories), _Memories())
        own, fallback = world.with_memory(memories.own), world.with_memory(memories.fallback)
        risk = self._counterfactuals.risk(self._behavior, own)
        memories.is_intervening = (
            risk > self._threshold and self._counterfactuals.risk(self._fallback, fallback) < risk
        )
        plan = self._behavior.Plan(dt, own)  # in any case, so that its memory keeps up
        if not memories.is_intervening:
            memories.fallback.clear()
            return plan
        plan = self._fallback.Plan(dt, fallback)
        if intent := intent_of(self._fallback, fallback):
            overrule(self._behavior, own.with_native(own.snapshot, own.native.holding(intent)))
        return plan

    def intended_command(self, world: View) -> core.Command | None:
        memories = world.memory[self, _Memories]
        if memories.is_intervening:
            return intent_of(self._fallback, world.with_memory(memories.fallback))
        return intent_of(self._behavior, world.with_memory(memories.own))
