"""A reward as a sum of named, weighted terms."""

import functools
import math
import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, create_model

from lanewise.common.checks import InputError
from lanewise.common.config import Config, python_marker
from lanewise.common.native import core
from lanewise.world.world import ObservedWorld

# (the ego's view before the step, the action, its view after) -> reward
RewardTerm = Callable[[ObservedWorld, Any, ObservedWorld], float]
RewardChoice = Mapping[str, float | RewardTerm] | RewardTerm | None


class Discount(Config):
    discount: float = Field(0.99, gt=0, le=1)  # the gamma of training and of the shaping term


TERMS = dict(core.reward_terms())  # the built-in ones, with their default weights
# The terms that a learner could avoid by standing still, and their numbers.
_PENALTIES = (
    "collision impact offroad red_light offence margin courtesy discomfort closeness unrest "
    "dithering"
)
PENALTY_TERMS = [list(TERMS).index(name) for name in _PENALTIES.split()]
COSTS: tuple[str, ...] = tuple(core.COSTS)
# By cost, the names under which a run with limits reports its mean and its weight.
MEAN_COSTS = {name: f"{name}_cost" for name in COSTS}
COST_WEIGHTS = {name: f"{name}_weight" for name in COSTS}

if TYPE_CHECKING:

    class Weights(Discount):
        lateness: float

        def __init__(self, **weights: float) -> None: ...

else:
    # A field for each term. They carry their own sign, so no weight is negative.
    Weights = create_model(
        "Weights",
        __base__=Discount,
        __module__=__name__,
        **{name: (NonNegativeFloat, weight) for name, weight in TERMS.items()},
    )


# The reward that follows the score; docs/driving-well.md explains it. Not arriving costs more than
# any part of the score, a red light no less, and a crash more than standing for ever.
_SCORE_TERMS = {
    "goal": 1.5,
    "collision": 14.0,
    "offroad": 10.0,
    "shaping": 0.3,
    "pace": 0.05,
    "lateness": 10.0,
    "wrong_lane": 0.03,
    "detour": 1.5,
    "speeding": 0.2,
    "red_light": 10.0,
    "offence": 5.0,
    "margin": 0.8,
    "courtesy": 1.4,
    "discomfort": 1.7,
    "closeness": 0.08,
    "unrest": 0.004,
    "dithering": 0.04,
}
SCORE_WEIGHTS = Weights(**dict.fromkeys(TERMS, 0.0) | _SCORE_TERMS, discount=0.995)


class Reward:
    """The terms that a user's `reward` argument stands for.

    A mapping changes built-in terms' weights and adds a term for each function in it. A function
    by itself is the whole reward.
    """

    def __init__(self, defaults: Weights, choice: RewardChoice = None) -> None:
        if callable(choice):
            choice = {**dict.fromkeys(TERMS, 0.0), "custom": choice}
        if not isinstance(choice, Mapping | None):
            raise InputError(f"reward must be a mapping or a function, not {choice!r:.80}")
        terms: dict[str, Any] = dict(choice or {})
        self.terms = terms
        self.functions = {name: term for name, term in terms.items() if callable(term)}
        if taken := self.functions.keys() & Weights.model_fields:
            raise InputError(f"reward: the name {taken.pop()!r} is a built-in term's")
        try:
            changes = {name: terms[name] for name in terms if name not in self.functions}
            self.weights = Weights(**defaults.to_dict() | changes)
        except InputError as error:
            raise InputError(f"reward: {error}") from None
        self.names: list[str] = [*TERMS, *self.functions]

    def describe(self) -> dict[str, Any]:
        return self.weights.to_dict() | {
            name: python_marker(each) for name, each in self.functions.items()
        }

    @functools.cached_property
    def native(self) -> core.Reward:
        weights = [getattr(self.weights, name) for name in TERMS]
        return core.Reward(weights, self.weights.discount)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "native"}

    def users_terms(self, before: ObservedWorld, action: Any, after: ObservedWorld) -> list[float]:
        terms = []
        for name, function in self.functions.items():
            value = function(before, action, after)
            if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
                raise InputError(f"reward term {name!r} gave {value!r:.80}, not a finite number")
            terms.append(float(value))
        return terms
