"""Two behaviors on the same seeds."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.statistics import inference
from lanewise.benchmark.statistics.means import Array, UnitMeans
from lanewise.benchmark.statistics.units import (
    Numbers,
    effective_count,
    joined_units,
    paired_units,
)

_FULL_SCORE = 100.0


class Samples(NamedTuple):
    """What the paired tests need of one behavior's episodes. Each array is (episodes,)."""

    units: Numbers
    values: Mapping[str, NDArray[Any]]  # by key; a rate's are booleans

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of several scenarios."""
        values = {key: np.concatenate([x.values[key] for x in parts]) for key in parts[0].values}
        return cls(joined_units([each.units for each in parts]), values)


def compare_pairs(
    scenario: str | None, samples: Mapping[str, Samples], keys: Iterable[str]
) -> list[dict[str, Any]]:
    """Each behavior against each other one, as the summary lists them."""
    by_key: dict[str, list[dict[str, Any]]] = {key: [] for key in keys}
    for (first, one), (second, other) in itertools.combinations(samples.items(), 2):
        units = paired_units(one.units, other.units)
        for key, rows in by_key.items():
            labels = {"scenario": scenario, "first": first, "second": second, "rate": key}
            rows.append(labels | _compare(one.values[key], other.values[key], units))
    found = []
    for rows in by_key.values():
        adjusted = inference.holm_adjusted([row["p_value"] for row in rows])
        found += [row | {"adjusted_p_value": p} for row, p in zip(rows, adjusted, strict=True)]
    return found


def _compare(first: NDArray[Any], second: NDArray[Any], units: Numbers) -> dict[str, Any]:
    differences = np.subtract(first, second, dtype=float)
    leads = int(np.count_nonzero(differences > 0)), int(np.count_nonzero(differences < 0))
    sums, sizes = np.bincount(units, differences), np.bincount(units)
    if first.dtype == bool:
        count = effective_count(sizes)
        only_first, only_second = (each * count / len(units) for each in leads)
        interval = inference.difference_interval(only_first, only_second, count)
    else:
        interval = _score_interval(sums.astype(float), sizes.astype(float))
    return {
        "only_first": leads[0],
        "only_second": leads[1],
        "difference": float(differences.mean()),
        "interval": [*interval],
        "p_value": inference.paired_p_value(sums),
        "units": len(sizes),
    }


def _score_interval(sums: Array, sizes: Array) -> inference.Interval:
    low, high = UnitMeans.of(sums[:, None], sizes[:, None]).interval(0) or (-np.inf, np.inf)
    return max(low, -_FULL_SCORE), min(high, _FULL_SCORE)
