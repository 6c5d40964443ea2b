"""Metrics that users write: functions from the ego's views of an episode to a number."""

import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence

from lanewise.benchmark.keys import RESERVED_NAMES, custom_key
from lanewise.benchmark.metrics import Metric
from lanewise.common.checks import InputError
from lanewise.common.references import import_object, is_reference
from lanewise.world.world import ObservedWorld

CustomMetric = Callable[[Sequence[ObservedWorld]], float | None]


def load_custom_metrics(given: Mapping[str, CustomMetric | str]) -> dict[str, CustomMetric]:
    """Check them, and import those that are named as "module:function"."""
    metrics = {}
    for name, choice in given.items():
        if not re.fullmatch(r"[^\W\d]\w*", str(name)):
            raise InputError(f"a metric's name is made of letters, digits and _, not {name!r}")
        if name in RESERVED_NAMES:
            raise InputError(f"the results have a {name!r} already: name your metric otherwise")
        found = (
            import_object(choice) if isinstance(choice, str) and is_reference(choice) else choice
        )
        if not callable(found):
            raise InputError(f"metric {name!r} must be a function or 'module:name', not {choice!r}")
        metrics[name] = found
    return metrics


def custom_value(name: str, metric: CustomMetric, views: Sequence[ObservedWorld]) -> float | None:
    value = metric(views)
    if value is None:
        return None
    if getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    if not isinstance(value, numbers.Real) or math.isinf(value):
        raise InputError(f"metric {name!r} must give a finite number or None, not {value!r:.80}")
    return None if math.isnan(value) else float(value)


def describe_custom_metric(name: str, function: CustomMetric) -> Metric:
    """The first line of its docstring is its meaning."""
    first_line = (function.__doc__ or "Your own.").strip().partition("\n")[0]
    return Metric(custom_key(name), name, "", None, first_line)
