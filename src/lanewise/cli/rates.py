"""The outcome rates that `train` and `record` print at their end."""

from collections.abc import Mapping
from typing import Any

from lanewise.world.outcome import Outcome


def print_rates(title: str, result: Mapping[str, Any]) -> None:
    print(f"{title}: {_rates(result)}.")
    if len(result["scenarios"]) > 1:
        for label, figures in result["scenarios"].items():
            print(f"  {label}: {_rates(figures)}")


def _rates(figures: Mapping[str, Any]) -> str:
    if not figures["episodes"]:
        return "no episodes"
    return ", ".join(f"{figures[f'{each}_rate']:.1%} {each}" for each in Outcome)
