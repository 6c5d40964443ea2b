"""Drawing rows in proportion to their weights, a batch at a time."""

import numpy as np
from numpy.typing import NDArray

from lanewise.common.checks import Floats

Rows = NDArray[np.int64]


class SumTree:
    """A binary tree in an array: node `k` is the sum of `2k` and `2k + 1`, and the root is 1."""

    saved = ("nodes",)

    def __init__(self, capacity: int) -> None:
        self._depth = (capacity - 1).bit_length()
        self._first_leaf = 1 << self._depth
        self.nodes = np.zeros(2 * self._first_leaf)
        self._changed: list[Rows] = [np.arange(self._first_leaf, len(self.nodes))]

    def get(self, rows: Rows) -> Floats:
        return self.nodes.take(rows + self._first_leaf)

    def set(self, rows: Rows, weights: Floats | float) -> None:
        self._changed.append(rows + self._first_leaf)
        self.nodes[self._changed[-1]] = weights

    def find(self, shares: Floats) -> Rows:
        """The rows at these shares of the cumulative weight; never one that weighs nothing."""
        self._add_up()
        nodes, rest = np.ones(len(shares), np.int64), shares * self.nodes[1]
        for _ in range(self._depth):
            nodes *= 2
            left = self.nodes[nodes]
            goes_right = (rest >= left) & (self.nodes[nodes + 1] > 0)  # rounding may overshoot
            rest -= left * goes_right
            nodes += goes_right
        return nodes - self._first_leaf

    def _add_up(self) -> None:
        """Sums are taken anew, not adjusted, so that no error builds up."""
        if not self._changed:
            return
        nodes, self._changed = np.concatenate(self._changed), []
        for _ in range(self._depth):
            nodes //= 2
            self.nodes[nodes] = self.nodes[2 * nodes] + self.nodes[2 * nodes + 1]
