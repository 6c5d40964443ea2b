"""Measured values as text, and as places on an axis."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from lanewise.benchmark.metrics import METRICS, SHARE, Metric

MISSING = "\N{EN DASH}"
_MOST_TICKS = 4

Row = Mapping[str, Any]  # of the summary


class MetricFormat(NamedTuple):
    """How a metric that a summary describes is shown."""

    key: str
    title: str
    unit: str  # as shown
    factor: float  # from the summary's unit to that
    better: str | None
    meaning: str
    group: str
    bound: str
    averaging: str

    @classmethod
    def of(cls, key: str, fields: Mapping[str, Any]) -> Self:
        unit, factor = fields["unit"], 1
        texts = fields["better"], fields["meaning"]
        custom = Metric(key, fields["title"], unit, *texts)
        metric = next((each for each in METRICS if each.key == key), custom)
        if unit == SHARE:
            unit, factor = "%", 100
        elif metric.kind == "quantile":
            unit, factor = "ms", 1000
        more = metric.group, metric.bound, metric.averaging
        return cls(key, fields["title"], unit, factor, *texts, *more)

    def digits(self, value: float) -> str:
        return percentage(value) if self.unit == "%" else significant(value)


class Estimate(NamedTuple):
    """A metric's value in one row, in the unit shown."""

    metric: MetricFormat
    value: float | None
    interval: tuple[float, ...]  # its two ends, or empty

    @classmethod
    def of(cls, metric: MetricFormat, row: Row) -> Self:
        value, *ends = (
            None if each is None or not math.isfinite(each) else each * metric.factor
            for each in (row.get(metric.key), *(row["intervals"].get(metric.key) or ()))
        )
        known = tuple(end for end in ends if end is not None)
        return cls(metric, value, known if value is not None and len(known) == 2 else ())

    @property
    def digits(self) -> str:
        return MISSING if self.value is None else self.metric.digits(self.value)

    @property
    def text(self) -> str:
        unit = self.metric.unit if self.value is not None else ""
        return self.digits + (unit if unit in ("", "%") else f"\N{NO-BREAK SPACE}{unit}")

    @property
    def interval_text(self) -> str:
        return " to ".join(map(self.metric.digits, self.interval))


class Axis(NamedTuple):
    ticks: tuple[float, ...]

    @classmethod
    def around(cls, estimates: Iterable[Estimate]) -> Self:
        """From one round number to another, with room for all intervals."""
        values = [x for each in estimates for x in (each.value, *each.interval) if x is not None]
        low, high = min(values, default=0), max(values, default=0)
        if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-12):
            low, high = min(low, 0), max(high, 0) if low else 1
        power = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
        for step in power * np.array([1, 2, 5, 10, 20, 50]):
            # Rounding keeps a value that lies on a tick from asking for one more.
            first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
            if last - first < _MOST_TICKS:
                break
        return cls(tuple(float(count * step) for count in range(first, last + 1)))

    def place(self, value: float) -> str:
        """From the left end, as a CSS length."""
        return f"{(value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1%}"


def percentage(value: float) -> str:
    """With one decimal, or as many as keep a rare event from reading as never or always."""
    for decimals in range(1, 5):
        if abs(round(value, decimals)) not in (0, 100):
            return _with_minus(f"{value:.{decimals}f}")
    return _with_minus(f"{value:z.1f}")


def significant(value: float) -> str:
    """Three digits, or all of those before the point."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e7:
        return _with_minus(f"{value:.2e}")
    decimals = 2 - math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return _with_minus(f"{value:,.{max(decimals, 0)}f}")


def _with_minus(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")
