"""A range in place of a number, as in `lane_width=(3, 4)`, which makes a set of scenes."""

import functools
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from lanewise.common.checks import InputError, whole_number
from lanewise.scenarios.cases import MOST_CASES
from lanewise.scenarios.scene_factory import SCENE_TYPES

USUAL_SCENES = 16
_SHARED = ("dt", "substeps")  # by all scenes of a set


def ranges_in(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the fields that take one number, and have been given two."""
    numeric = _numeric_fields(str(fields.get("name")))
    return {
        key: value
        for key, value in fields.items()
        if key in numeric
        and isinstance(value, list | tuple)
        and [type(each) is not bool and isinstance(each, int | float) for each in value]
        == [True] * 2
    }


def drawn_fields(fields: Mapping[str, Any]) -> list[dict[str, float]]:
    """Each range's values are evenly spread, ends included, and always paired alike."""
    count = whole_number("cases", fields.get("cases", USUAL_SCENES), 1, MOST_CASES)
    random, columns = np.random.default_rng(0), {}
    for key, (low, high) in sorted(ranges_in(fields).items()):
        if not -1e15 < low <= high < 1e15:
            raise InputError(f"{key}: a range goes from low to high, not from {low} to {high}")
        if _numeric_fields(fields["name"])[key] is int:
            values = [low + int((high - low + 1) * (k + 0.5) / count) for k in range(count)]
        else:
            values = [float(f"{each:.6g}") for each in np.linspace(low, high, count)]
        columns[key] = [values[k] for k in random.permutation(count)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@functools.cache
def _numeric_fields(name: str) -> dict[str, type]:
    """With `int` or `float`."""
    fields = SCENE_TYPES[name].option_fields() if name in SCENE_TYPES else {}
    kinds = {key: _number_type(field.annotation) for key, field in fields.items()}
    return {key: kind for key, kind in kinds.items() if kind and key not in _SHARED}


def _number_type(annotation: Any) -> type | None:
    """It looks through `Annotated` and `| None`."""
    if annotation in (int, float):
        return annotation  # type: ignore[no-any-return]
    parts = get_args(annotation)
    is_wrapped = hasattr(annotation, "__metadata__") or parts[1:] == (type(None),)
    return _number_type(parts[0]) if is_wrapped else None
