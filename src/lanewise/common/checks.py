"""Checks of what callers pass in, with errors that name the argument."""

import difflib
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LONGEST_DURATION = 3600.0  # s, of one step or trajectory
SHORTEST_DURATION = 1e-4  # s


class InputError(ValueError):
    """A mistake in the caller's input. The command line shows it without a traceback."""


class MissingFile(InputError, FileNotFoundError):
    """Callers can catch it as either."""


def check_known(kind: str, name: object, known: Collection[str]) -> None:
    """Raise unless `name` is one of `known`, suggesting the nearest."""
    if isinstance(name, str) and name in known:
        return
    nearest = difflib.get_close_matches(str(name), known, n=1, cutoff=0.4)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    raise InputError(f"unknown {kind} {name!r}{hint} Known: {', '.join(known) or 'none'}")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def episode_seed(value: Any) -> int:
    return whole_number("seed", value, 0, 2**64 - 1)


def duration_in_seconds(name: str, value: Any) -> float:
    if not isinstance(value, (float, numbers.Real)) or not (
        SHORTEST_DURATION <= float(value) <= LONGEST_DURATION
    ):
        raise InputError(
            f"{name} must be from {SHORTEST_DURATION} to {LONGEST_DURATION:g} s, not {value!r}"
        )
    return float(value)


def float_array(name: str, value: Any, shape: tuple[int | None, ...] | None = None) -> Floats:
    """`value` as float64, checked against `shape`, in which None stands for any length."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold numbers, not {value!r:.80}")
    if shape is not None and array.shape != shape and not _fits(array.shape, shape):
        wanted = str(shape).replace("None", "n")
        raise InputError(f"{name} must have shape {wanted}, not {array.shape}")
    return array.astype(np.float64, copy=False)


def finite_array(name: str, value: Any, shape: tuple[int | None, ...] | None = None) -> Floats:
    array = float_array(name, value, shape)
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {value!r:.80}")
    return array


def _fits(shape: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(shape) == len(wanted) and all(
        each in (None, length) for each, length in zip(wanted, shape, strict=True)
    )
