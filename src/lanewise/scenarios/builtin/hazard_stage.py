"""The road on which a hazard plays, and the draws that all hazards share."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.maps.paths import arc, points
from lanewise.world.vehicle import CAR

Fields = dict[str, Any]

SPEED_LIMITS = (8.33, 11.1, 13.9, 16.7, 22.2, 27.8, 33.3)  # m/s
FASTEST_STREET = 20.0  # m/s; a faster road has no crossing, parking, signals or oncoming traffic
EGO_START = 60.0  # m
OWN, BESIDE, ONCOMING = "own", "beside", "oncoming"
ACROSS, ONWARD = "across", "onward"  # a side road, and the lane beyond where it joins
_APPROACH = 40.0  # m of the side road before its junction
SIZES = {  # the ranges of length and width in metres
    "car": ((4.0, 5.4), (1.7, 2.05)),
    "lorry": ((8.0, 18.0), (2.4, 2.55)),
    "motorcycle": ((2.0, 2.4), (0.7, 0.95)),
    "bicycle": ((1.7, 1.9), (0.5, 0.7)),
    "pedestrian": ((0.3, 0.7), (0.3, 0.7)),
    "object": ((0.4, 2.0), (0.4, 2.0)),
}
EGO_NOSE = CAR.length - CAR.rear_overhang


class Stage:
    """The road of one episode, and the draws for those on it."""

    def __init__(self, random: np.random.Generator, hazard: str, urgency: float) -> None:
        self.random, self.urgency = random, urgency
        needs_street = hazard in ("crossing", "parked", "signal", "blocking")
        limits = [v for v in SPEED_LIMITS if not needs_street or v <= FASTEST_STREET]
        self.limit = limit = float(random.choice(limits))
        self.speed = limit * self.between(0.8, 1.0)
        needs_lane = hazard in ("cut_in", "cut_out", "drifting")
        self.side = int(random.choice([-1, 1] if needs_lane else [-1, 0, 0, 1]))  # of BESIDE
        self.width = float(random.choice([3.0, 3.5]))
        is_two_way = not self.side if hazard == "parked" else self.chance(0.6)
        # The side of ONCOMING, or 0.
        self.oncoming = -self.side or (1 if self.chance(0.6) else -1)
        self.oncoming *= is_two_way and limit <= FASTEST_STREET
        bend = 0 if hazard == "blocking" else int(random.choice([-1, 0, 0, 1]))
        self.lanes = _lanes(limit, self.side, self.width, self.oncoming, bend)
        self.signals: Fields = {}  # as a map's fields

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def either_side(self) -> int:
        return 1 if self.chance(0.5) else -1

    def shortened(self, usual: float, least: float) -> float:
        """A distance or a time, which is the nearer to `least` the more urgent the hazard is."""
        return usual - self.urgency * (usual - least)

    def stopping_distance(self, speed: float) -> float:
        """With a prompt driver's reaction and hard braking."""
        return 2 + 0.6 * speed + speed**2 / 14

    def user(self, kinds: tuple[str, ...], lane: str, gap: float, **fields: Any) -> Fields:
        """A scripted road user whose tail is `gap` metres ahead of the ego's front."""
        kind = str(self.random.choice(kinds))
        length, width = (self.between(*each) for each in SIZES[kind])
        s = EGO_START + EGO_NOSE + gap + tail_of(length)
        size = {"kind": kind, "length": length, "width": width}
        return {"lane": lane, "s": s, "script": [], **size, **fields}

    def add_crossing(self, s: float, angle: float) -> float:
        """Lay ACROSS over a straight road at `s`. Returns how far along ACROSS the two meet."""
        self._add_across(s + np.exp(1j * angle) * np.array([-_APPROACH, 200]))
        return _APPROACH

    def add_join(self, s: float, side: int, radius: float) -> float:
        """Let ACROSS turn into a straight road at `s`, from `side`. Returns its length."""
        usual = {"speed_limit": self.limit, "width": self.width}
        self.side = 0  # a lane has one neighbour, so BESIDE cannot run along both parts
        self.lanes = [
            {"id": OWN, "center": [[0, 0], [s, 0]], "successors": [ONWARD], **usual},
            {"id": ONWARD, "center": [[s, 0], [road_length(self.limit), 0]], **usual},
            *(each for each in self.lanes if each["id"] == ONCOMING),
        ]
        turn = arc(s, math.pi, radius, -side * math.pi / 2)[::-1]
        self._add_across(np.append(turn[0] + 1j * side * _APPROACH, turn), successors=[ONWARD])
        return _APPROACH + radius * math.pi / 2

    def _add_across(self, center: NDArray[Any], **fields: Any) -> None:
        lane = {"id": ACROSS, "center": points(center).tolist(), "speed_limit": self.limit}
        priority = 1 if self.chance(0.4) else -1
        self.lanes = [*self.lanes, lane | {"width": self.width, "priority": priority} | fields]

    def bystanders(self, placed: list[Fields]) -> list[Fields]:
        """Traffic that may leave no room to swerve."""
        others = []
        # A car on ACROSS may stand in the lane beside.
        is_beside_free = all(each["lane"] not in (BESIDE, ACROSS) for each in placed)
        if self.side and is_beside_free and self.chance(0.5):
            others.append({"lane": BESIDE, "s": EGO_START + self.between(-40, 10)})
        if self.oncoming and all(each["lane"] != ONCOMING for each in placed) and self.chance(0.5):
            others.append({"lane": ONCOMING, "s": self.between(0, 12 * self.speed) + 1})
        driver = {"name": "idm", "desired_speed": self.speed}
        return [each | {"speed": self.speed, "behavior": driver} for each in others]


def tail_of(length: float) -> float:
    """The metres from a road user's tail to its rear axle."""
    return length * CAR.rear_overhang / CAR.length


def road_length(limit: float) -> float:
    return EGO_START + 200 + 32 * limit


@functools.cache
def _lanes(limit: float, side: int, width: float, oncoming: int, bend: int) -> list[Fields]:
    length = road_length(limit)
    radius = max(limit**2, 250.0)

    def center(left: float) -> list[list[float]]:
        if not bend:
            return [[0, left], [length, left]]
        line = arc(1j * left, 0, radius - bend * left, bend * length / radius)
        return list(points(line[np.linspace(0, len(line) - 1, 240).astype(int)]).tolist())

    usual = {"speed_limit": limit, "width": width}
    lanes: list[Fields] = [{"id": OWN, "center": center(0), **usual}]
    if side:
        to, back = ("left", "right")[::side]
        lanes[0][to] = BESIDE
        lanes.append({"id": BESIDE, "center": center(side * width), back: OWN, **usual})
    if oncoming:
        lanes.append({"id": ONCOMING, "center": center(oncoming * width)[::-1], **usual})
    return lanes
