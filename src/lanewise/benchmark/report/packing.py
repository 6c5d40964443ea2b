"""Data made small enough to embed. `packing.js` reverses each step."""

import base64
import json
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def series(values: ArrayLike, decimals: int) -> list[int]:
    """`decimals`, then the second differences of the rounded values: near 0 in smooth motion."""
    whole = np.concatenate([[0, 0], np.rint(np.multiply(values, 10**decimals))]).astype(np.int64)
    return [decimals, *np.diff(whole, n=2).tolist()]


def pack(data: object) -> str:
    """Compressed JSON in base 64."""
    return _compressed([json.dumps(data, separators=(",", ":"), allow_nan=False).encode()])


def pack_integers(values: ArrayLike) -> str:
    """Like `pack`, for a large array of 32-bit integers."""
    return _pack_words(np.asarray(values, "<i4"))


def pack_floats(values: ArrayLike) -> str:
    """Like `pack`, for a large array of floats, which keep between four and five digits."""
    words = np.asarray(values, "<f4").view("<u4") + np.uint32(0x80)  # so that the cut rounds
    words &= np.uint32(0xFFFFFF00)
    return _pack_words(words)


def _pack_words(words: NDArray[Any]) -> str:
    """All first bytes, then all second ones and so on, since like bytes compress better."""
    planes = words.ravel().view(np.uint8).reshape(-1, 4).T
    return _compressed(plane.tobytes() for plane in planes)


def _compressed(pieces: Iterable[bytes]) -> str:
    stream = zlib.compressobj()
    return base64.b64encode(b"".join([*map(stream.compress, pieces), stream.flush()])).decode()
