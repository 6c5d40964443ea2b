"""What is kept of one episode."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from lanewise.benchmark.events import Event, costly_events
from lanewise.benchmark.metrics import ERROR, METRICS, Metric, metrics_of
from lanewise.benchmark.score import scored
from lanewise.common.native import core
from lanewise.world.outcome import Outcome

_BIN = 1.02  # the ratio of a bin's longest time to its shortest

# How many calls of Plan took each time, by the logarithm. It stays small however many there are.
Histogram = Mapping[int, int]


class EpisodeResult(NamedTuple):
    outcome: str
    steps: int
    values: dict[str, float | None]  # by metric; None or absent where one is not defined
    plan_times: Sequence[tuple[int, int]] = ()  # a histogram's items
    cause: str = ""  # of an error
    lost_worker: bool = False  # whether that error took its process with it
    scene: str = ""  # its label
    events: Sequence[Event] = ()  # that cost points, in order of time
    network: int | None = None  # which tells generated scenes of one label apart
    start: int | None = None  # a digest of how it began, unless it broke off before that
    trajectories: bytes | None = None  # packed; the journal keeps them apart from the rest

    @classmethod
    def measured(
        cls, outcome: Any, meter: core.Meter, infeasible: float | None = 0.0, in_host: bool = False
    ) -> Self:
        metrics, events = meter.readings()
        values = {name: None if math.isnan(value) else value for name, value in metrics}
        if in_host:
            values |= {each.name: None for each in METRICS if not each.in_hosts}
        values |= {"infeasible": infeasible, **scored(outcome, values)}
        return cls(str(outcome), meter.steps, values, events=costly_events(events, values))

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Self:
        result = cls(*fields)
        return result._replace(events=[Event(*each) for each in result.events])

    @classmethod
    def failed(cls, cause: str, steps: int = 0, lost_worker: bool = False) -> Self:
        """It earns nothing for what it did before."""
        values = {each.name: each.after_error for each in METRICS if each.after_error is not None}
        return cls(ERROR, steps, {**values}, (), cause, lost_worker)

    def timed(self, seconds: Sequence[float]) -> Self:
        bins = collections.Counter(round(math.log(max(each, 1e-9), _BIN)) for each in seconds)
        return self._replace(plan_times=sorted(bins.items()))

    def counts_for(self, rate: Metric) -> bool:
        """Whether it has that outcome, or that flag."""
        return (
            self.outcome == rate.name
            if rate.kind == "outcome"
            else bool(self.values.get(rate.name))
        )

    @property
    def is_own_failure(self) -> bool:
        """Whether the ego left the road, or is to blame for a collision."""
        return self.outcome == Outcome.OFFROAD or bool(self.values.get("at_fault"))


def time_quantiles(histogram: Histogram) -> dict[str, float | None]:
    """By metric, in seconds, to within 1%."""
    quantiles = {metric.name: metric.quantile for metric in metrics_of("quantile")}
    found: dict[str, float | None] = dict.fromkeys(quantiles)
    total, seen = sum(histogram.values()), 0
    for power, count in sorted(histogram.items()):
        seen += count
        for name, share in quantiles.items():
            if found[name] is None and seen >= share * total:
                found[name] = float(f"{_BIN**power:.3g}")
    return found
