"""The built-in junctions. Each has four arms, with the lanes `south/in`, `south/out` and so on."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.paths import LANE_WIDTH, Line, arc, lane_along
from lanewise.maps.sharing import shared_map

ARMS = ("south", "east", "north", "west")  # counter-clockwise

_HALF_CROSSROADS = 11.0  # m from the middle to each arm
_RING_RADIUS, _RING_WIDTH, _SLIP_RADIUS = 20.0, 4.5, 14.0  # m
_HALF_ISLAND = 0.75  # m between a roundabout's arm's lanes and its axis


def _each_arm() -> Iterator[tuple[Sequence[str], complex]]:
    """The arms' names from this one on, and the factor that turns the southern arm into it."""
    for k in range(4):
        yield ARMS[k:] + ARMS[:k], 1j**k


def _arm(
    name: str,
    mouth: complex,
    length: float,
    turned: complex,
    ways_on: list[str],
    speed_limit: float,
) -> list[Lane]:
    """`mouth` is where the southern arm's lane ends."""
    inwards = np.array([mouth - 1j * length, mouth])
    return [
        lane_along(f"{name}/in", turned * inwards, speed_limit=speed_limit, successors=ways_on),
        lane_along(f"{name}/out", turned * -inwards[::-1].conj(), speed_limit=speed_limit),
    ]


@functools.lru_cache(maxsize=16)
def crossroads(arm_length: float, speed_limit: float) -> Map:
    """The road from west to east has priority. `south/west` is the left turn from the south."""
    lanes = []
    mouth, side = LANE_WIDTH / 2 - 1j * _HALF_CROSSROADS, LANE_WIDTH / 2
    for (name, *others), turned in _each_arm():
        ways = [
            arc(mouth, np.pi / 2, _HALF_CROSSROADS - side, -np.pi / 2),
            np.array([mouth, mouth.conjugate()]),
            arc(mouth, np.pi / 2, _HALF_CROSSROADS + side, np.pi / 2),
        ]
        lanes += _arm(
            name, mouth, arm_length, turned, [f"{name}/{to}" for to in others], speed_limit
        )
        lanes += [
            lane_along(
                f"{name}/{to}",
                turned * way,
                speed_limit=speed_limit,
                successors=[f"{to}/out"],
                priority=int(name in ("east", "west")),
            )
            for to, way in zip(others, ways, strict=True)
        ]
    return shared_map(lanes)


@functools.lru_cache(maxsize=16)
def roundabout(arm_length: float, speed_limit: float) -> Map:
    """A one-lane ring with priority, which an arm's `entry` and `exit` lanes meet tangentially."""
    side = _HALF_ISLAND + LANE_WIDTH / 2
    # The angle at the ring's centre between an arm's axis and the end of its entry.
    spread = math.asin((side + _SLIP_RADIUS) / (_RING_RADIUS + _SLIP_RADIUS))
    mouth = side - 1j * (_RING_RADIUS + _SLIP_RADIUS) * math.cos(spread)
    entry = arc(mouth, np.pi / 2, _SLIP_RADIUS, spread - np.pi / 2)
    exit = -entry[::-1].conj()
    widening = np.interp(np.linspace(0, 1, len(entry)), (0, 0.4), (LANE_WIDTH, _RING_WIDTH))
    lanes = []
    for (name, following, *_), turned in _each_arm():
        past = arc(exit[0], -spread, _RING_RADIUS, 2 * spread)
        onward = arc(entry[-1], spread, _RING_RADIUS, np.pi / 2 - 2 * spread)
        parts: list[tuple[str, Line, ArrayLike, list[str]]] = [
            ("entry", entry, widening, [f"{name}/onward"]),
            ("exit", exit, widening[::-1], [f"{name}/out"]),
            ("past", past, _RING_WIDTH, [f"{name}/onward"]),
            ("onward", onward, _RING_WIDTH, [f"{following}/past", f"{following}/exit"]),
        ]
        lanes += _arm(name, mouth, arm_length, turned, [f"{name}/entry"], speed_limit)
        lanes += [
            lane_along(
                f"{name}/{part}",
                turned * line,
                width,
                speed_limit=speed_limit,
                successors=successors,
                priority=int(part in ("past", "onward")),
            )
            for part, line, width, successors in parts
        ]
    return shared_map(lanes)
