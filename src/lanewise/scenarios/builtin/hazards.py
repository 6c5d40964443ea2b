"""Short episodes in each of which something sudden may happen, to train on."""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from lanewise.maps.paths import arc, points
from lanewise.scenarios.builtin.endless import EndlessScenario
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.options import TimeLimit
from lanewise.scenarios.scene import Layout
from lanewise.world.vehicle import CAR

Hazard = Literal[
    "cut_in", "braking", "obstacle", "cut_out", "crossing", "drifting", "parked", "signal"
]
Fields = dict[str, Any]

SPEED_LIMITS = (8.33, 11.1, 13.9, 16.7, 22.2, 27.8, 33.3)  # m/s
FASTEST_STREET = 20.0  # m/s; a faster road has no crossing, parking, signals or oncoming traffic
EGO_START = 60.0  # m
OWN, BESIDE, ONCOMING = "own", "beside", "oncoming"
SIZES = {  # the ranges of length and width in metres
    "car": ((4.0, 5.4), (1.7, 2.05)),
    "lorry": ((8.0, 18.0), (2.4, 2.55)),
    "motorcycle": ((2.0, 2.4), (0.7, 0.95)),
    "bicycle": ((1.7, 1.9), (0.5, 0.7)),
    "pedestrian": ((0.3, 0.7), (0.3, 0.7)),
    "object": ((0.4, 2.0), (0.4, 2.0)),
}
_VEHICLES = ("car", "car", "car", "lorry", "motorcycle")
_EGO_NOSE = CAR.length - CAR.rear_overhang


class Hazards(EndlessScenario):
    """The ego has to last to the end. Now and then the hazard fails to come, or is harmless."""

    name = "hazards"
    most_road_users = 16
    _USUAL_TRAINING_PLAYERS = 1

    time_limit: TimeLimit = 20.0
    hazard: Hazard | None = None  # drawn by default
    # At 1, an obstacle or a braking leader leaves about the room that full braking needs.
    urgency: float = Field(0.0, ge=0, le=1)

    def _most_seats(self) -> int:
        return 1

    def _lay_out_network(self, network: int) -> Layout:
        random = np.random.default_rng([network, 3])
        hazard = self.hazard or str(random.choice(get_args(Hazard)))
        stage = _Stage(random, hazard, self.urgency)
        placed = _HAZARDS[hazard](stage)
        placed += stage.bystanders(placed)
        fields: Fields = {
            "map": stage.lanes,
            "time_limit": self.time_limit,
            "goal": {"survive": True},
            "ego": {"lane": OWN, "s": EGO_START, "speed": stage.speed},
            "placed": placed,
            "vehicles": 1 + len(placed),
        }
        return MapScenario(**fields, **stage.signals).layout


class _Stage:
    """The road of one episode, and the draws for those on it."""

    def __init__(self, random: np.random.Generator, hazard: str, urgency: float) -> None:
        self.random, self.urgency = random, urgency
        needs_street = hazard in ("crossing", "parked", "signal")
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
        bend = int(random.choice([-1, 0, 0, 1]))
        self.lanes = _lanes(limit, self.side, self.width, self.oncoming, bend)
        self.signals: Fields = {}  # as a map's fields

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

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
        s = EGO_START + _EGO_NOSE + gap + length * CAR.rear_overhang / CAR.length
        size = {"kind": kind, "length": length, "width": width}
        return {"lane": lane, "s": s, "script": [], **size, **fields}

    def bystanders(self, placed: list[Fields]) -> list[Fields]:
        """Traffic that may leave no room to swerve."""
        others = []
        if self.side and all(each["lane"] != BESIDE for each in placed) and self.chance(0.5):
            others.append({"lane": BESIDE, "s": EGO_START + self.between(-40, 10)})
        if self.oncoming and all(each["lane"] != ONCOMING for each in placed) and self.chance(0.5):
            others.append({"lane": ONCOMING, "s": self.between(0, 12 * self.speed) + 1})
        driver = {"name": "idm", "desired_speed": self.speed}
        return [each | {"speed": self.speed, "behavior": driver} for each in others]


def _road_length(limit: float) -> float:
    return EGO_START + 200 + 32 * limit


@functools.cache
def _lanes(limit: float, side: int, width: float, oncoming: int, bend: int) -> list[Fields]:
    length = _road_length(limit)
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


def _cut_in(stage: _Stage) -> list[Fields]:
    slower = stage.between(0, min(0.85 * stage.speed, 15))
    gap = stage.stopping_distance(slower) + stage.between(1, 8 + 2.5 * slower)
    step = {"change_lanes": -stage.side, "lateral_speed": stage.between(0.5, 3)}
    if stage.chance(0.3):
        lost, hardest = stage.between(0, stage.speed - slower), 1 + gap / 8
        step |= {"speed": stage.speed - slower - lost, "acceleration": min(hardest, 4)}
    script = [{"when": {"gap": gap, "time": 1}, **step}] if stage.chance(0.8) else []
    start = gap + slower * stage.between(1, 6)
    return [stage.user(_VEHICLES, BESIDE, start, speed=stage.speed - slower, script=script)]


def _braking(stage: _Stage) -> list[Fields]:
    slowest = 0 if stage.chance(0.7) else stage.between(0, stage.speed)
    braking = min(stage.between(2, 11), 9.81)
    # Given time, the ego would drop back.
    time = stage.shortened(stage.between(1, 12), 0.5)
    script = [{"when": {"time": time}, "speed": slowest, "acceleration": braking}]
    if stage.chance(0.5):
        script.append({"when": {"delay": stage.between(0, 4)}, "speed": stage.speed})
    gap = 2 + stage.speed * stage.shortened(stage.between(1.1, 2.5), 0.6)
    offset = stage.between(-0.8, 0.8)
    return [stage.user(_VEHICLES, OWN, gap, speed=stage.speed, offset=offset, script=script)]


def _obstacle(stage: _Stage) -> list[Fields]:
    """It stands at any angle, and may leave just room to edge past."""
    ample = 8 + stage.speed**2 / 8 + stage.speed * stage.between(1, 5)
    gap = stage.shortened(ample, stage.stopping_distance(stage.speed))
    user = stage.user(("car", "car", "car", *SIZES), OWN, gap)
    turn = stage.between(-math.pi, math.pi) if user["length"] < 6 and stage.chance(0.5) else 0.0
    side = 1 if stage.chance(0.5) else -1
    reach = (abs(math.sin(turn)) * user["length"] + abs(math.cos(turn)) * user["width"]) / 2
    clear = stage.between(0.2, 1.8) if stage.chance(0.65) else stage.between(-reach, 0.2)
    axle = user["length"] * (0.5 - CAR.rear_overhang / CAR.length) * math.sin(turn)
    return [user | {"offset": side * (clear + reach) - axle, "turn": turn}]


def _cut_out(stage: _Stage) -> list[Fields]:
    """The leader swerves late round something that stands in the lane."""
    gap, run_up = 2 + stage.speed * stage.between(1.5, 2.5), stage.between(1, 5)
    lateral_speed = stage.between(1.5, 3)
    room = 20 + stage.speed * (stage.between(0, 1) + 3.5 / lateral_speed) + stage.speed**2 / 30
    step = {"when": {"time": run_up}, "change_lanes": stage.side, "lateral_speed": lateral_speed}
    return [
        stage.user(_VEHICLES, OWN, gap, speed=stage.speed, script=[step]),
        stage.user(tuple(SIZES), OWN, gap + stage.speed * run_up + room),
    ]


def _crossing(stage: _Stage) -> list[Fields]:
    """Someone sets off from beside the road so as to meet the ego, give or take a second."""
    kind = str(stage.random.choice(["pedestrian"] * 4 + ["bicycle", "car"]))
    pace = stage.between(0.8, 2.8) if kind == "pedestrian" else stage.between(3, 7)
    warning = stage.stopping_distance(stage.speed) / stage.speed + stage.between(0.3, 2.5)  # s
    side = 1 if stage.chance(0.5) else -1
    offset = side * max(pace * (warning + stage.between(-1, 1)), 6 if kind == "car" else 2.8)
    step = {"when": {"headway": warning}, "speed": pace, "acceleration": stage.between(2, 9)}
    script = [step] if stage.chance(0.8) else []
    if script and kind == "pedestrian" and stage.chance(0.15):  # who stops halfway
        script.append({"when": {"delay": abs(offset) / pace * stage.between(0.5, 1)}, "speed": 0})
    gap = stage.speed * (warning + stage.between(1, 5))
    turn = -side * math.pi / 2 + stage.between(-0.3, 0.3)
    return [stage.user((kind,), OWN, gap, offset=offset, turn=turn, script=script)]


def _drifting(stage: _Stage) -> list[Fields]:
    """A neighbour or the leader strays towards the next lane, and may come back."""
    lane = BESIDE if stage.chance(0.7) else OWN
    gap = stage.between(-8, 20) if lane == BESIDE else 2 + stage.speed * stage.between(1.2, 2.5)
    user = stage.user(_VEHICLES, lane, gap, speed=stage.speed * stage.between(0.9, 1))
    farthest = stage.width - (CAR.width + user["width"]) / 2 + (0.6 if gap > 8 else -0.1)
    offset = stage.side * (1 if lane == OWN else -1) * farthest * stage.between(0.5, 1)
    script = [{"when": {"time": stage.between(0, 4)}, "offset": offset, "duration": 5}]
    script += [{"when": {"delay": stage.between(0, 8)}, "offset": 0, "duration": 5}]
    return [user | {"script": script}]


def _parked(stage: _Stage) -> list[Fields]:
    """A row of parked cars, round which the way leads through the traffic of the next lane."""
    first = EGO_START + 25 + stage.speed**2 / 4 + stage.between(0, 40)
    offset = -(stage.side or stage.oncoming) * (stage.width / 2 - stage.between(1, 1.3))
    row = first + stage.between(6, 8) * np.arange(stage.random.integers(1, 6))
    cars = [{"lane": OWN, "s": s, "offset": offset, "behavior": "parked"} for s in row.tolist()]
    places = [(OWN, EGO_START + gap) for gap in (-25, 20) if stage.chance(0.3)]
    # The others come past in a loose column.
    s = first + stage.between(-40, 100) if stage.oncoming else stage.between(EGO_START, first)
    for _ in range(stage.random.integers(6)):
        on_lane = _road_length(stage.limit) - s if stage.oncoming else s
        if on_lane > 5:
            places.append((ONCOMING if stage.oncoming else BESIDE, on_lane))
        s += (1 if stage.oncoming else -1) * (8 + stage.speed * stage.between(1, 5))
    moving = {"speed": stage.speed, "behavior": "careful"}
    return cars + [{"lane": lane, "s": s, **moving} for lane, s in places]


def _signal(stage: _Stage) -> list[Fields]:
    """A stop sign, or a light that changes as the ego comes up to it, with no junction behind."""
    distance = 5 + stage.speed**2 / 5 + stage.speed * stage.between(0, 4)
    line: Fields = {"s": EGO_START + _EGO_NOSE + distance, "kind": "stop"}
    if stage.chance(0.6):
        green, yellow = stage.between(0.1, distance / stage.speed), max(3, 1 + stage.limit / 5)
        cycle = [("green", green), ("yellow", yellow), ("red", stage.between(2, 10)), ("green", 60)]
        stage.signals["lights"] = [{"id": "light", "cycle": cycle}]
        line |= {"kind": "light", "light": "light"}
    lanes = [OWN, BESIDE] if stage.side else [OWN]
    stage.signals["stop_lines"] = [line | {"lane": lane} for lane in lanes]
    # A leader may get through where the ego must not.
    gap = 3 + stage.speed * stage.between(1, 3)
    return [stage.user(_VEHICLES, OWN, gap, speed=stage.speed)] if stage.chance(0.4) else []


_HAZARDS: dict[str, Callable[[_Stage], list[Fields]]] = dict(
    zip(
        get_args(Hazard),
        (_cut_in, _braking, _obstacle, _cut_out, _crossing, _drifting, _parked, _signal),
        strict=True,
    )
)
