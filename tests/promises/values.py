"""The arrays that a case gives: their labels, their file, and how two of them are compared."""

import io
import lzma
from typing import NamedTuple

import numpy as np

# Room for another order of float32 operations, and far less than any change of behavior.
ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE = 1e-4, 1e-5
CORRECTIONS = "corrected.npz.xz"


class Values(NamedTuple):
    """An array, and for each axis either its name or a label for each of its entries."""

    array: np.ndarray
    axes: tuple

    def place(self, index):
        return ", ".join(
            f"{axis} {position}" if isinstance(axis, str) else str(axis[position])
            for axis, position in zip(self.axes, index, strict=True)
        )


def values(array, *axes):
    return Values(np.array(array), axes)


def save_cases(path, cases):
    """Write an .npz file that is compressed as a whole, because many cases share arrays."""
    arrays = {f"{case}|{name}": each.array for case in cases for name, each in cases[case].items()}
    np.savez(buffer := io.BytesIO(), **arrays)
    path.write_bytes(lzma.compress(buffer.getvalue()))


def load_cases(path):
    """The recorded arrays, by case and by name."""
    cases = {}
    with np.load(io.BytesIO(lzma.decompress(path.read_bytes()))) as arrays:
        for key in arrays.files:
            case, name = key.split("|")
            cases.setdefault(case, {})[name] = arrays[key]
    return cases


def load_corrections(release):
    return load_cases(release / CORRECTIONS) if (release / CORRECTIONS).exists() else {}


def load_promises(release):
    """What each case of a release's folder has to give today."""
    return load_cases(release / "cases.npz.xz") | load_corrections(release)


def differences(recorded, current, *, exact=False):
    """A sentence for each recorded array that is gone or differs. New arrays are welcome."""
    found = []
    for name, old in recorded.items():
        if name not in current:
            found.append(f"{name}: is gone")
            continue
        new = current[name].array
        if _layout(new) != _layout(old):
            found.append(f"{name}: was {_layout(old)}, is {_layout(new)}")
        elif len(wrong := np.argwhere(~_agrees(old, new, exact))):
            first = tuple(wrong[0])
            found.append(
                f"{name} [{current[name].place(first)}]: was {old[first]!s}, is {new[first]!s} "
                f"({len(wrong)} of {old.size} values differ)"
            )
    return found


def largest_difference(recorded, current):
    """The largest absolute difference between numbers that are finite in both."""
    largest = 0.0
    for name, old in recorded.items():
        new = current[name].array if name in current else None
        if new is not None and old.dtype.kind == "f" and _layout(new) == _layout(old):
            finite = np.isfinite(old) & np.isfinite(new)
            largest = max(largest, float(np.abs(old[finite] - new[finite]).max(initial=0)))
    return largest


def _layout(array):
    return f"{'text' if array.dtype.kind == 'U' else array.dtype} of shape {array.shape}"


def _agrees(old, new, exact):
    if old.dtype.kind != "f":
        return old == new
    if exact:
        same_bits = (old == new) & (np.signbit(old) == np.signbit(new))
        return same_bits | (np.isnan(old) & np.isnan(new))
    return np.isclose(new, old, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
