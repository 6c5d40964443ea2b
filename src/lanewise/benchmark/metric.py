"""What describes a metric. The table of them all is in metrics.py."""

import dataclasses
from typing import Literal

ERROR = "error"  # the outcome of an episode that broke off
SHARE = "share"  # the unit of a value from 0 to 1, which is shown as a percentage

# How episodes are summed up:
#   outcome   the share of episodes that end so
#   flag      the share of episodes whose value is 1, and not 0
#   mean      the mean over the episodes that define a value
#   quantile  a quantile of the times of all timed calls of Plan
Kind = Literal["outcome", "flag", "mean", "quantile"]
Group = Literal["score", "outcome", "law", "safety", "comfort", "planner", "custom"]


@dataclasses.dataclass(frozen=True)
class Metric:
    """What a metric means, how it is summed up, and where it is shown."""

    name: str  # its column in episodes.csv, unless it is an outcome
    title: str
    unit: str
    better: Literal["higher", "lower"] | None
    meaning: str
    kind: Kind = "mean"
    group: Group = "custom"
    bound: str = ""  # what the score makes of it, as a sentence
    quantile: float = 0.0  # from 0 to 1, for that kind
    after_error: float | None = None  # the value of an episode that broke off; a flag's is 0
    in_hosts: bool = True  # false for a mean that cannot be measured in another simulator
    in_leaderboard: bool = False  # whether the report's first table has a column for it
    in_terminal: tuple[int, str] | None = None  # its column's position and heading there
    is_new: bool = False  # release 0.1.0 did not have it, so a custom metric may have its name

    @property
    def is_rate(self) -> bool:
        return self.kind in ("outcome", "flag")

    @property
    def key(self) -> str:
        """Its key in the rows of summary.json."""
        return f"{self.name}_rate" if self.is_rate else self.name

    @property
    def averaging(self) -> str:
        """How episodes are summed up, as a sentence."""
        if self.is_rate:
            return "The share of all episodes."
        if self.kind == "quantile":
            return "Taken over all timed calls of all episodes."
        if self.after_error is None:
            return "The mean over the episodes that define it, without errors."
        return f"The mean over the episodes, in which an error counts as {self.after_error:g}."

    def to_dict(self) -> dict[str, str | None]:
        """Its description in summary.json."""
        return {key: getattr(self, key) for key in ("title", "unit", "better", "meaning")}
