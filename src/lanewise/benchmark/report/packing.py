"""Data made small enough to embed. `replay.js` reverses both steps."""

import base64
import json
import zlib

import numpy as np
from numpy.typing import ArrayLike


def series(values: ArrayLike, decimals: int) -> list[int]:
    """`decimals`, then the second differences of the rounded values: near 0 in smooth motion."""
    whole = np.round(np.multiply(values, 10**decimals)).astype(np.int64)
    return [decimals, *np.diff(whole, n=2, prepend=[0, 0]).tolist()]


def pack(data: object) -> str:
    """Compressed JSON in base 64."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()
