"""The field `learned_traffic`: which agent files drive what share of the generated cars."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field

from lanewise.behaviors.rule_based import Share
from lanewise.common.checks import InputError
from lanewise.common.config import Config
from lanewise.common.native import core
from lanewise.fileio.reading import naming
from lanewise.policies.agent_file import is_pretrained
from lanewise.policies.traffic import TrafficDriver

MOST_AGENTS = 64
_ROUNDING = 1e-9  # by which shares such as 0.1, 0.2 and 0.7 may exceed 1


def _absolute(agent: Any) -> str:
    if not isinstance(agent, str | os.PathLike) or not (text := os.fspath(agent)):
        raise ValueError(f"name an agent file or its folder, not {agent!r:.80}")
    return text if is_pretrained(text) else str(Path(text).resolve())


class LearnedShare(Config):
    agent: Annotated[str, pydantic.BeforeValidator(_absolute)]
    share: Share = 1.0


def _as_list(value: Any) -> Any:
    """One table stands for a list of one, which is what `--set` makes of dotted keys."""
    if isinstance(value, str | os.PathLike):
        return [{"agent": value}]
    return [value] if isinstance(value, Mapping) else value


def _within_the_whole(shares: tuple[LearnedShare, ...]) -> tuple[LearnedShare, ...]:
    if (total := math.fsum(each.share for each in shares)) > 1 + _ROUNDING:
        raise ValueError(f"the shares add up to {total:g}, and may to 1 at most")
    return shares


LearnedTraffic = Annotated[
    tuple[LearnedShare, ...],
    Field(max_length=MOST_AGENTS),
    pydantic.BeforeValidator(_as_list),
    pydantic.AfterValidator(_within_the_whole),
]


def load_drivers(
    shares: Sequence[LearnedShare], traffic: core.Traffic, dt: float
) -> tuple[TrafficDriver, ...]:
    """One for each share, in a scenario with this traffic and time step."""
    with naming("learned_traffic"):
        if shares and not traffic.generated_cars():
            raise InputError(
                "this scenario generates no cars beside the ego. Recorded, placed and parked "
                "vehicles take a behavior by World.set_behavior"
            )
        drivers = tuple(TrafficDriver(each.agent) for each in shares)
        for each, driver in zip(shares, drivers, strict=True):
            # A batch of worlds can stop for a decision only between its steps.
            if abs(driver.dt - max(round(driver.dt / dt), 1) * dt) > core.TIME_TOLERANCE / 2:
                raise InputError(
                    f"{each.agent} decides every {driver.dt:g} s, which is no multiple of the "
                    f"scenario's dt of {dt:g} s: set dt"
                )
    return drivers


def seen_from(folder: Path, shares: Sequence[LearnedShare]) -> list[dict[str, Any]]:
    """The field for a file in `folder`."""

    def name_of(agent: str) -> str:
        if is_pretrained(agent):
            return agent
        relative = Path(os.path.relpath(agent, folder)).as_posix()
        return f"./{relative}" if is_pretrained(relative) else relative

    return [each.to_dict() | {"agent": name_of(each.agent)} for each in shares]
