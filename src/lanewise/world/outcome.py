"""How an episode ends."""

import enum


class Outcome(enum.StrEnum):
    SUCCESS = "success"
    COLLISION = "collision"
    OFFROAD = "offroad"
    TIMEOUT = "timeout"


# By the core's code for them.
OUTCOMES: tuple[Outcome | None, ...] = (None, *Outcome)
