"""What a town consists of, before it has lanes."""

import cmath
import dataclasses
import functools
import itertools
import math
from typing import Literal

from lanewise.maps.town.draft import DraftLane

Control = Literal["lights", "priority", "all-way stop", "unmarked", "roundabout"]

_NARROWEST_MEDIAN = 1.0  # m that a turn lane leaves of it


class UnfitError(Exception):
    """The parts that were drawn do not fit together, so the town has to be drawn again."""


@dataclasses.dataclass(frozen=True)
class Road:
    """What the streets along one line through the town have in common."""

    lanes: tuple[int, int]  # towards a street's first point, and towards its last
    lane_width: float  # m
    median: float  # m
    speed_limit: float  # m/s
    is_main: bool
    takes_lorries: bool
    is_cramped: bool  # its junctions lie close together, and give a car no more room than it needs


@dataclasses.dataclass(eq=False)
class Street:
    """It joins two junctions, or leads from its first point out of the town."""

    id: str
    road: Road
    points: list[complex]  # its two ends, and the corners between them
    radius: float  # m, to which the corners are rounded where there is room

    def __post_init__(self) -> None:
        self.arms = Arm(self, 0), Arm(self, 1)

    @property
    def length(self) -> float:
        """The metres between its junctions, with the corners not yet rounded."""
        whole = sum(abs(b - a) for a, b in itertools.pairwise(self.points))
        return whole - sum(arm.setback for arm in self.arms)


@dataclasses.dataclass(eq=False)
class Arm:
    """One end of a street. Lanes are counted from the middle of the road to the kerb."""

    street: Street
    end: int  # 0 at the street's first point, 1 at its last
    junction: "Junction | None" = None
    setback: float = 0.0  # m from the junction's centre to the mouth, where the street begins
    apron: float = 0.0  # m from the mouth to where the junction's lanes begin to curve
    flare: float = 0.0  # m by which each lane is wider at the mouth
    crosswalk_width: float = 0.0  # m
    # What happens to the arriving lanes along the street.
    has_centre_turn_lane: bool = False
    has_kerb_turn_lane: bool = False
    has_lane_drop: bool = False
    # The lanes at the mouth, once the street has them.
    arriving: list[DraftLane] = dataclasses.field(default_factory=list)
    leaving: list[DraftLane] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def road(self) -> Road:
        return self.street.road

    @functools.cached_property
    def other(self) -> "Arm":
        """The street's other end."""
        return self.street.arms[1 - self.end]

    @functools.cached_property
    def lanes(self) -> int:
        """How many lanes lead this way, before any opens or ends."""
        return self.road.lanes[self.end]

    @functools.cached_property
    def direction(self) -> complex:
        """The unit vector from the junction into the street."""
        first, second = self.street.points[:: -1 if self.end else 1][:2]
        return (second - first) / abs(second - first)

    @functools.cached_property
    def inner_border(self) -> float:
        """The metres from the street's axis to where the arriving lanes begin, on their right."""
        return (self.road.median + (self.other.lanes - self.lanes) * self.road.lane_width) / 2

    @property
    def inner_shifts(self) -> tuple[float, float]:
        """The metres by which a centre turn lane moves the arriving and the leaving inner border.

        It takes what it can from the median, and the rest from both sides of the road.
        """
        width = self.road.lane_width * self.has_centre_turn_lane
        spare = max(self.road.median - _NARROWEST_MEDIAN, 0)
        taken = min(spare / (1 + self.other.has_centre_turn_lane), width)
        return -(width + taken) / 2, (width - taken) / 2

    @property
    def kerbs(self) -> tuple[float, float]:
        """The metres from the axis to the arriving and the leaving lanes' kerb, at the mouth."""
        width, shifts = self.road.lane_width + self.flare, self.inner_shifts
        added = self.has_centre_turn_lane + self.has_kerb_turn_lane - self.has_lane_drop
        return (
            self.inner_border + shifts[0] + (self.lanes + added) * width,
            self.other.inner_border + shifts[1] + self.other.lanes * width,
        )

    def turn_to(self, other: "Arm") -> float:
        """The radians by which traffic from here turns into another arm, positive to the left."""
        return cmath.phase(-other.direction / self.direction)


@dataclasses.dataclass(eq=False)
class Junction:
    id: str
    centre: complex
    arms: list[Arm]  # counter-clockwise
    control: Control = "unmarked"
    # m: of the kerb from each arm to the next, or at a roundabout of the ways in and out
    kerb_radii: list[float] = dataclasses.field(default_factory=list)
    ring_radius: float = 0.0  # m

    def __post_init__(self) -> None:
        self.arms.sort(key=lambda arm: cmath.phase(arm.direction))
        for arm in self.arms:
            arm.junction = self

    @property
    def corners(self) -> list[tuple[Arm, Arm, float]]:
        """Each arm, the next, and the radians between them."""
        return [
            (arm, following, cmath.phase(following.direction / arm.direction) % math.tau)
            for arm, following in itertools.pairwise([*self.arms, self.arms[0]])
        ]

    def exits(self, arm: Arm) -> list[Arm]:
        """The arms that traffic from one arm can take, from left to right."""
        index = self.arms.index(arm)
        others = self.arms[index + 1 :] + self.arms[:index]
        return [each for each in reversed(others) if each.other.lanes]
