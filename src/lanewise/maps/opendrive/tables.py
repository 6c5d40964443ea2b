"""The records of all roads in one array, so that a whole map is evaluated in a few calls."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats

Indices = NDArray[np.intp]
Cubic = tuple[float, float, float, float, float]  # s, and a + b ds + c ds² + d ds³ from there on


class Lookup:
    """Finds the record in force, among those of one owner such as a road or a lane."""

    def __init__(self, counts: Sequence[int], starts: Floats) -> None:
        """`starts` holds each owner's rising values of s in turn, at least one for each."""
        self._firsts = np.cumsum(counts) - counts
        # Complex numbers sort by their real part first.
        self._keys = np.repeat(np.arange(len(counts)), counts) + 1j * starts

    def __call__(self, owners: Indices, s: Floats) -> Indices:
        found = np.searchsorted(self._keys, owners + 1j * s, side="right") - 1
        rows: Indices = np.maximum(found, self._firsts[owners])
        return rows


class Cubics:
    """A piecewise cubic for each owner. It is 0 for an owner without records."""

    def __init__(self, functions: Sequence[Sequence[Cubic]]) -> None:
        filled = [each or [(0.0, 0.0, 0.0, 0.0, 0.0)] for each in functions]
        self._columns = np.array([cubic for each in filled for cubic in each]).T
        self._find = Lookup([len(each) for each in filled], self._columns[0])

    def __call__(self, owners: Indices, anchors: Floats, s: Floats) -> Floats:
        """(n, m): values at `s` (n, m), each row by the record in force at its anchor (n,)."""
        start, a, b, c, d = self._columns[:, self._find(owners, anchors), None]
        ds = np.maximum(s - start, 0)  # before its first record, a function holds its value
        values: Floats = a + ds * (b + ds * (c + ds * d))
        return values
