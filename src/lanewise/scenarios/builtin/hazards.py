"""Short episodes in each of which something sudden may happen, to train on."""

import math
from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from lanewise.scenarios.builtin.endless import EndlessScenario
from lanewise.scenarios.builtin.hazard_stage import (
    ACROSS,
    BESIDE,
    EGO_NOSE,
    EGO_START,
    ONCOMING,
    OWN,
    SIZES,
    Fields,
    Stage,
    road_length,
    tail_of,
)
from lanewise.scenarios.mapped import MapScenario
from lanewise.scenarios.options import TimeLimit
from lanewise.scenarios.scene import Layout
from lanewise.world.vehicle import CAR

Hazard = Literal[
    "cut_in",
    "braking",
    "obstacle",
    "cut_out",
    "crossing",
    "drifting",
    "parked",
    "signal",
    "blocking",
]
_VEHICLES = ("car", "car", "car", "lorry", "motorcycle")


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
        stage = Stage(random, hazard, self.urgency)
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


def _cut_in(stage: Stage) -> list[Fields]:
    slower = stage.between(0, min(0.85 * stage.speed, 15))
    gap = stage.stopping_distance(slower) + stage.between(1, 8 + 2.5 * slower)
    step = {"change_lanes": -stage.side, "lateral_speed": stage.between(0.5, 3)}
    if stage.chance(0.3):
        lost, hardest = stage.between(0, stage.speed - slower), 1 + gap / 8
        step |= {"speed": stage.speed - slower - lost, "acceleration": min(hardest, 4)}
    script = [{"when": {"gap": gap, "time": 1}, **step}] if stage.chance(0.8) else []
    start = gap + slower * stage.between(1, 6)
    return [stage.user(_VEHICLES, BESIDE, start, speed=stage.speed - slower, script=script)]


def _braking(stage: Stage) -> list[Fields]:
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


def _obstacle(stage: Stage) -> list[Fields]:
    """It stands at any angle, and may leave just room to edge past."""
    ample = 8 + stage.speed**2 / 8 + stage.speed * stage.between(1, 5)
    gap = stage.shortened(ample, stage.stopping_distance(stage.speed))
    user = stage.user(("car", "car", "car", *SIZES), OWN, gap)
    turn = stage.between(-math.pi, math.pi) if user["length"] < 6 and stage.chance(0.5) else 0.0
    side = stage.either_side()
    reach = (abs(math.sin(turn)) * user["length"] + abs(math.cos(turn)) * user["width"]) / 2
    clear = stage.between(0.2, 1.8) if stage.chance(0.65) else stage.between(-reach, 0.2)
    axle = user["length"] * (0.5 - CAR.rear_overhang / CAR.length) * math.sin(turn)
    return [user | {"offset": side * (clear + reach) - axle, "turn": turn}]


def _cut_out(stage: Stage) -> list[Fields]:
    """The leader swerves late round something that stands in the lane."""
    gap, run_up = 2 + stage.speed * stage.between(1.5, 2.5), stage.between(1, 5)
    lateral_speed = stage.between(1.5, 3)
    room = 20 + stage.speed * (stage.between(0, 1) + 3.5 / lateral_speed) + stage.speed**2 / 30
    step = {"when": {"time": run_up}, "change_lanes": stage.side, "lateral_speed": lateral_speed}
    return [
        stage.user(_VEHICLES, OWN, gap, speed=stage.speed, script=[step]),
        stage.user(tuple(SIZES), OWN, gap + stage.speed * run_up + room),
    ]


def _crossing(stage: Stage) -> list[Fields]:
    """Someone sets off from beside the road so as to meet the ego, give or take a second."""
    kind = str(stage.random.choice(["pedestrian"] * 4 + ["bicycle", "car"]))
    pace = stage.between(0.8, 2.8) if kind == "pedestrian" else stage.between(3, 7)
    warning = stage.stopping_distance(stage.speed) / stage.speed + stage.between(0.3, 2.5)  # s
    side = stage.either_side()
    offset = side * max(pace * (warning + stage.between(-1, 1)), 6 if kind == "car" else 2.8)
    step = {"when": {"headway": warning}, "speed": pace, "acceleration": stage.between(2, 9)}
    script = [step] if stage.chance(0.8) else []
    if script and kind == "pedestrian" and stage.chance(0.15):  # who stops halfway
        script.append({"when": {"delay": abs(offset) / pace * stage.between(0.5, 1)}, "speed": 0})
    gap = stage.speed * (warning + stage.between(1, 5))
    turn = -side * math.pi / 2 + stage.between(-0.3, 0.3)
    return [stage.user((kind,), OWN, gap, offset=offset, turn=turn, script=script)]


def _drifting(stage: Stage) -> list[Fields]:
    """A neighbour or the leader strays towards the next lane, and may come back."""
    lane = BESIDE if stage.chance(0.7) else OWN
    gap = stage.between(-8, 20) if lane == BESIDE else 2 + stage.speed * stage.between(1.2, 2.5)
    user = stage.user(_VEHICLES, lane, gap, speed=stage.speed * stage.between(0.9, 1))
    farthest = stage.width - (CAR.width + user["width"]) / 2 + (0.6 if gap > 8 else -0.1)
    offset = stage.side * (1 if lane == OWN else -1) * farthest * stage.between(0.5, 1)
    script = [{"when": {"time": stage.between(0, 4)}, "offset": offset, "duration": 5}]
    script += [{"when": {"delay": stage.between(0, 8)}, "offset": 0, "duration": 5}]
    return [user | {"script": script}]


def _parked(stage: Stage) -> list[Fields]:
    """A row of parked cars, round which the way leads through the traffic of the next lane."""
    first = EGO_START + 25 + stage.speed**2 / 4 + stage.between(0, 40)
    offset = -(stage.side or stage.oncoming) * (stage.width / 2 - stage.between(1, 1.3))
    row = first + stage.between(6, 8) * np.arange(stage.random.integers(1, 6))
    cars = [{"lane": OWN, "s": s, "offset": offset, "behavior": "parked"} for s in row.tolist()]
    places = [(OWN, EGO_START + gap) for gap in (-25, 20) if stage.chance(0.3)]
    # The others come past in a loose column.
    s = first + stage.between(-40, 100) if stage.oncoming else stage.between(EGO_START, first)
    for _ in range(stage.random.integers(6)):
        on_lane = road_length(stage.limit) - s if stage.oncoming else s
        if on_lane > 5:
            places.append((ONCOMING if stage.oncoming else BESIDE, on_lane))
        s += (1 if stage.oncoming else -1) * (8 + stage.speed * stage.between(1, 5))
    moving = {"speed": stage.speed, "behavior": "careful"}
    return cars + [{"lane": lane, "s": s, **moving} for lane, s in places]


def _signal(stage: Stage) -> list[Fields]:
    """A stop sign, or a light that changes as the ego comes up to it, with no junction behind."""
    distance = 5 + stage.speed**2 / 5 + stage.speed * stage.between(0, 4)
    line: Fields = {"s": EGO_START + EGO_NOSE + distance, "kind": "stop"}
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


def _blocking(stage: Stage) -> list[Fields]:
    """A car waits in a junction, with its nose or its tail in the ego's way or just clear of it."""
    stage.speed = max(stage.speed * stage.between(0, 1) ** 2, 0.5)  # often just setting off
    gap = stage.stopping_distance(stage.speed) + stage.between(3, 12) + 2 * stage.speed
    car = stage.user(("car",), OWN, gap)
    side, half_width = stage.either_side(), car["width"] / 2
    tail = tail_of(car["length"])
    nose = car["length"] - tail

    # From the ego's centre line to the nearest corner. A car that leaves no way past moves on.
    passable = 0.55  # m
    clear = stage.between(passable, 1.4) if stage.chance(0.8) else stage.between(-0.8, passable)
    if stage.chance(0.5):
        angle = stage.between(0.3, math.pi - 0.3)
        to_corner = (clear + half_width * abs(math.cos(angle))) / math.sin(angle)
        s = stage.add_crossing(car["s"] + 4, side * angle)
        s += to_corner + tail if stage.chance(0.3) else -to_corner - nose
    else:
        radius, turns = stage.between(6, 36), np.linspace(0, math.pi / 2, 400)  # still to be made
        corner = radius - (radius + half_width) * np.cos(turns) - nose * np.sin(turns)
        s = stage.add_join(car["s"] + 3 + radius / 2, side, radius)
        s -= radius * turns[corner < clear].max()
    moves_on = [{"when": {"time": stage.between(8, 20)}, "speed": 8, "acceleration": 2}]
    script = moves_on if clear < passable else []
    return [car | {"lane": ACROSS, "s": float(s), "script": script}]


_HAZARDS: dict[str, Callable[[Stage], list[Fields]]] = dict(
    zip(
        get_args(Hazard),
        (_cut_in, _braking, _obstacle, _cut_out, _crossing, _drifting, _parked, _signal, _blocking),
        strict=True,
    )
)
