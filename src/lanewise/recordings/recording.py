"""What a file of recorded traffic holds, whatever its format."""

from collections.abc import Mapping
from typing import NamedTuple

from shapely.geometry.base import BaseGeometry

from lanewise.common.checks import Floats
from lanewise.maps.map import Map
from lanewise.world.kinds import Kind

Interval = tuple[float, float]


class RecordedVehicle(NamedTuple):
    """Any road user or obstacle, as a box. It exists from its first state to its last."""

    id: int
    length: float  # m
    width: float  # m
    states: Floats  # (n, 5): rising time, x, y, heading and speed, at the box's centre
    kind: Kind = "car"
    is_motor_vehicle: bool = True  # by its file's word; a seed draws the ego among these
    is_static: bool = False  # stands at its one state for ever


class Target(NamedTuple):
    """A planning problem's goal: every condition that is given must hold at once."""

    time: Interval  # s
    lanes: tuple[str, ...] = ()  # the box's centre is on one of these
    area: BaseGeometry | None = None  # or in this
    speed: Interval | None = None  # m/s
    heading: Interval | None = None  # rad, counter-clockwise from the first to the second


class PlanningProblem(NamedTuple):
    id: int
    start: Floats  # (5,), at the box's centre
    targets: tuple[Target, ...]  # reaching any one is a success


class Recording(NamedTuple):
    map: Map
    dt: float  # s between the file's frames
    vehicles: tuple[RecordedVehicle, ...]
    problems: tuple[PlanningProblem, ...] = ()
    title: str = ""  # a CommonRoad file's benchmark id and version, as a solution names them
    names: Mapping[str, int] = {}  # the ids, where the file has other names
