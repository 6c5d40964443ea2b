"""How an episode ends."""

import enum


class Outcome(enum.StrEnum):
    """How an episode ended. Each member is equal to its name in lower case.

    Attributes:
        SUCCESS: the vehicle reached its goal in time.
        COLLISION: it touched another road user.
        OFFROAD: some of it left the drivable area.
        TIMEOUT: its time ran out.
    """

    SUCCESS = "success"
    COLLISION = "collision"
    OFFROAD = "offroad"
    TIMEOUT = "timeout"


# By the core's code for them.
OUTCOMES: tuple[Outcome | None, ...] = (None, *Outcome)
