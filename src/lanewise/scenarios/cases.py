"""Parameters, and the cases that their lists and ranges make."""

import json
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from lanewise.common.checks import InputError, check_known
from lanewise.fileio.reading import naming
from lanewise.scenarios.expressions import Value, as_text, substituted

Case = Mapping[str, Value]  # a value for each of some parameters
Cases = Sequence[Sequence[Case]]  # the axes of a grid; a whole case takes one part from each

USUAL_CASES, MOST_CASES = 1000, 100_000
MOST_VALUES = 100_000  # along one axis
_MOST_TRIED = 20  # times as many cases as are wanted, where a file rules some out
_RANGE_KEYS = {"from", "to", "step"}


class Span(list[Case]):
    """The axis of one parameter with a range, whose values in between make sense too."""

    @classmethod
    def of(cls, name: str, low: float, high: float, step: float) -> "Span":
        """With both ends, if the steps meet the higher."""
        if not (step > 0 and low <= high):
            raise InputError(f"parameter {name}: a range goes from low to high, in steps above 0")
        if not (steps := (high - low) / step + 1e-9) < MOST_VALUES:
            raise InputError(f"parameter {name}: a range may have at most {MOST_VALUES:,} values")
        return cls({name: float(f"{low + k * step:.12g}")} for k in range(int(steps) + 1))


def axes_of(parameters: object) -> Cases:
    """Each parameter is one value, a list of them, or a range with `from`, `to` and `step`."""
    if not isinstance(parameters, Mapping):
        raise InputError(f"parameters must be a table of names and values, not {parameters!r:.80}")
    return [_axis(*each) for each in parameters.items()]


def is_varied(parameters: object) -> bool:
    return isinstance(parameters, Mapping) and not all(map(_is_value, parameters.values()))


def overridden(axes: Cases, others: Cases) -> Cases:
    """The parameters of `others` are taken out of `axes`, and what is then alike is merged."""
    taken = {name for axis in others for name in axis[0]}

    def rest_of(axis: Sequence[Case]) -> Sequence[Case]:
        parts = (tuple(each for each in part.items() if each[0] not in taken) for part in axis)
        return [*map(dict, dict.fromkeys(parts))]

    return [*(rest_of(axis) if taken & axis[0].keys() else axis for axis in axes), *others]


def chosen_cases(axes: Cases, most: int, is_allowed: Callable[[Case], bool]) -> list[Case]:
    """All that are allowed, or else the same random sample each time, in the grid's order."""
    total = math.prod(map(len, axes))
    chosen = {}
    for number in _in_random_order(total, _MOST_TRIED * most):
        parts, rest = [], number
        for axis in reversed(axes):
            rest, index = divmod(rest, len(axis))
            parts.append(axis[index])
        case = {name: value for part in reversed(parts) for name, value in part.items()}
        if is_allowed(case):
            chosen[number] = case
        if len(chosen) == most:
            break
    return [chosen[number] for number in sorted(chosen)]


def with_parameters(fields: Mapping[str, Any], case: Case) -> dict[str, Any]:
    """The fields with each `$name` and `${expression}` among them worked out."""
    used: set[str] = set()

    def look_up(name: str) -> str:
        check_known("parameter", name, case)
        used.add(name)
        return as_text(case[name])

    def filled(value: Any, place: str) -> Any:
        if isinstance(value, Mapping):
            return {key: filled(each, f"{place}.{key}") for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [filled(each, f"{place}.{key}") for key, each in enumerate(value)]
        if not (isinstance(value, str) and value.lstrip().startswith("$")):
            return value
        with naming(place[1:]):
            text = substituted(value, look_up)
        return text if isinstance(case.get(value.strip()[1:]), str) else json.loads(text)

    result: dict[str, Any] = filled(fields, "")
    if unused := [name for name in case if name not in used]:
        raise InputError(f'parameter {unused[0]} is in no field. Write it as "${unused[0]}"')
    return result


def _is_value(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e15)


def _axis(name: str, given: Any) -> Sequence[Case]:
    is_range = isinstance(given, Mapping) and given.keys() == _RANGE_KEYS
    if is_range and all(_is_value(each) and not isinstance(each, str) for each in given.values()):
        return Span.of(name, given["from"], given["to"], given["step"])
    values = given if isinstance(given, list | tuple) else [given]
    if not values or not all(map(_is_value, values)):
        raise InputError(
            f"parameter {name} must be a number or a text, a list of them, or a range with from, "
            f"to and step, not {given!r:.80}"
        )
    return [{name: each} for each in values]


def _in_random_order(total: int, most: int) -> Iterator[int]:
    """Different numbers below `total`. Only `random()` is sure to stay the same in every Python."""
    source, moved = random.Random(0), dict[int, int]()
    for taken in range(min(total, most)):
        bits = sum(
            int(source.random() * 2**32) << shift for shift in range(0, total.bit_length() + 32, 32)
        )
        pick = taken + bits % (total - taken)
        yield moved.get(pick, pick)
        moved[pick] = moved.get(taken, taken)
