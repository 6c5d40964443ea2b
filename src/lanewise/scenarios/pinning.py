"""One episode of a scenario, with chosen values in place of those drawn at its start."""

import itertools
from collections.abc import Iterable
from typing import Annotated, Self

import pydantic
from pydantic import Field

from lanewise.behaviors.rule_based import Share
from lanewise.common.checks import InputError, check_known
from lanewise.common.config import Config
from lanewise.common.native import core

Shares = Annotated[tuple[Share, ...], Field(max_length=4096)]


class Pinned(Config):
    seed: int = Field(ge=0, lt=2**64)  # for all that the groups leave open
    # For each group of vehicles and each trait, the members' places in the scenario's own range.
    groups: tuple[dict[str, Shares], ...] = ()

    @classmethod
    def of(cls, traffic: core.Traffic, seed: int, shares: Iterable[float]) -> Self:
        """Takes `pinnable_count(traffic)` shares."""
        supply = iter(shares)
        groups = [
            {
                trait: tuple(itertools.islice(supply, count))
                for trait, count in zip(core.TRAITS, counts, strict=True)
                if count
            }
            for counts in traffic.pinnable()
        ]
        return cls(seed=seed, groups=tuple(groups))

    def build(self, traffic: core.Traffic) -> core.Pinning:
        if len(self.groups) > (count := len(traffic.pinnable())):
            raise InputError(f"pinned: {len(self.groups)} groups, but the traffic has {count}")
        by_trait = [[group.get(trait, ()) for trait in core.TRAITS] for group in self.groups]
        return core.Pinning(self.seed, by_trait)

    @pydantic.model_validator(mode="after")
    def _check_traits(self) -> Self:
        for group in self.groups:
            for trait in group:
                check_known("trait", trait, core.TRAITS)
        return self


def pinnable_count(traffic: core.Traffic) -> int:
    return sum(map(sum, traffic.pinnable()))
