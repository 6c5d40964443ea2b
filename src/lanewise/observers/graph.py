"""The layout of the graph observer's flat features."""

import math
from typing import Any

EGO_SIZE = 19
# Both begin with a flag that says whether the node or edge is there.
NODE_SIZE, EDGE_SIZE = 9, 5


def node_count(size: int) -> int | None:
    """How many nodes a graph of `size` features has; None if there is no such graph."""
    count = math.isqrt(max(size - EGO_SIZE, 0) // EDGE_SIZE)
    fits = (n for n in (count, count - 1) if EGO_SIZE + n * NODE_SIZE + n * n * EDGE_SIZE == size)
    return next((n for n in fits if n > 0), None)


def graph_parts(features: Any) -> tuple[Any, Any, Any]:
    """Views of an array or tensor (..., size): ego (..., 19), nodes (..., n, 9), edges
    (..., n, n, 5). Edge `i, j` is node `j` relative to node `i`, and node 0 is the ego."""
    *batch, size = features.shape
    count = node_count(size)
    if count is None:
        raise ValueError(f"{size} features are not those of a graph observer")
    edges_start = EGO_SIZE + count * NODE_SIZE
    return (
        features[..., :EGO_SIZE],
        features[..., EGO_SIZE:edges_start].reshape(*batch, count, NODE_SIZE),
        features[..., edges_start:].reshape(*batch, count, count, EDGE_SIZE),
    )
