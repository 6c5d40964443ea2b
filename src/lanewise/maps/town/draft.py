"""The lanes and signals of a town while it is being built."""

import dataclasses
import functools

import numpy as np

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane, Stretch
from lanewise.maps.paths import Line
from lanewise.maps.signals import Crosswalk, Signals, StopLine, TrafficLight


@dataclasses.dataclass(eq=False)
class DraftLane:
    """A `Lane` whose links can still change."""

    id: str
    left_border: Line
    right_border: Line
    speed_limit: float
    successors: list[str] = dataclasses.field(default_factory=list)
    left: str | None = None
    right: str | None = None
    priority: int = 0
    solid_left: list[Stretch] = dataclasses.field(default_factory=list)
    solid_right: list[Stretch] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def center(self) -> Line:
        return (self.left_border + self.right_border) / 2

    @functools.cached_property
    def distances(self) -> Floats:
        return np.append(0, np.abs(self.center[1:] - self.center[:-1]).cumsum())

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def width_at(self, index: int) -> float:
        return float(abs(self.left_border[index] - self.right_border[index]))

    def finished(self, is_mirrored: bool) -> Lane:
        order = -1 if is_mirrored else 1
        left_border, right_border = (self.left_border, self.right_border)[::order]
        left, right = (self.left, self.right)[::order]
        solid_left, solid_right = (self.solid_left, self.solid_right)[::order]
        return Lane(
            self.id,
            coordinates(left_border, is_mirrored),
            coordinates(right_border, is_mirrored),
            speed_limit=self.speed_limit,
            successors=self.successors,
            left=left,
            right=right,
            priority=self.priority,
            solid_left=solid_left,
            solid_right=solid_right,
        )


@dataclasses.dataclass
class Draft:
    """All that has been built so far."""

    lanes: list[DraftLane] = dataclasses.field(default_factory=list)
    stop_lines: list[StopLine] = dataclasses.field(default_factory=list)
    lights: list[TrafficLight] = dataclasses.field(default_factory=list)
    # The two ends, the width and the light of each.
    crosswalks: list[tuple[complex, complex, float, str | None]] = dataclasses.field(
        default_factory=list
    )
    parking: list[tuple[str, float, float, float]] = dataclasses.field(default_factory=list)
    crossing_places: list[tuple[complex, complex]] = dataclasses.field(default_factory=list)

    def signals(self, is_mirrored: bool) -> Signals:
        crosswalks = []
        for start, end, width, light in self.crosswalks:
            ends = coordinates(np.array([start, end]), is_mirrored).tolist()
            crosswalks.append(Crosswalk(ends[0], ends[1], width, light=light))
        return Signals(self.stop_lines, crosswalks, self.lights)


def coordinates(line: Line, is_mirrored: bool = False) -> Floats:
    """(n, 2): x and y of n points, or of their mirror images in the x axis."""
    return np.array(line.conj() if is_mirrored else line).view(float).reshape(-1, 2)
