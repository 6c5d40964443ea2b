"""How an episode ends."""

import enum
from collections.abc import Sequence


class Outcome(enum.StrEnum):
    SUCCESS = "success"
    COLLISION = "collision"
    OFFROAD = "offroad"
    TIMEOUT = "timeout"


# By the core's code for them.
OUTCOMES: tuple[Outcome | None, ...] = (None, *Outcome)


def outcome_rates(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """`success_rate`, `collision_rate` and so on, as fractions."""
    return {f"{each}_rate": outcomes.count(each) / len(outcomes) for each in Outcome}
