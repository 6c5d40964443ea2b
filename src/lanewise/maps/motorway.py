"""Generated motorways: one carriageway that bends gently, with ramps and at times a lane drop.

It is cut into sections at its exits. Lane `1/0` is the slow lane of the second section, `1/entry`
joins that section, and `1/exit` leaves at its end.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from lanewise.common.checks import Floats
from lanewise.maps.lane import Lane
from lanewise.maps.map import Map
from lanewise.maps.paths import Line, points, taper
from lanewise.maps.sharing import shared_map

LENGTH = 2900.0  # m
_EXITS = ((1100.0, 1250.0), (2320.0, 2420.0))  # m; the range of each
_STEP = 5.0  # m between points
_TAPER = 60.0  # m over which a lane opens or narrows away
_RAMP_LENGTH, _RAMP_RADIUS = 200.0, 450.0  # m, of the part that curves to or from the road
_EXIT_LANE = 140.0  # m beside the road


class Motorway(NamedTuple):
    map: Map
    starts: list[float]  # m along the road, of each section
    sections: list[list[Lane]]  # each from the slow lane on
    entries: list[Lane]
    exits: list[Lane]


class _Course(NamedTuple):
    """The right edge of the slow lane, along which everything else is laid."""

    line: Line
    directions: Line

    def lane(self, id: str, s: Floats, right: Any, left: Any, /, **links: Any) -> Lane:
        """Its borders lie `right` and `left` metres to the left of the course, at each `s`."""
        along = _STEP * np.arange(len(self.line))
        base, direction = (np.interp(s, along, each) for each in self)
        return Lane(id, *(points(base + 1j * direction * each) for each in (left, right)), **links)


def generate_motorway(seed: int, lanes: int | None, speed_limit: float) -> Motorway:
    """It begins with `lanes` lanes, or with 2 to 4."""
    random = np.random.default_rng([seed, 1])
    course, width = _draw_course(random), random.choice([3.5, 3.75])
    first = lanes or int(random.integers(2, 5))
    ends = [0.0, *(random.uniform(*each) for each in _EXITS), LENGTH]
    has_drop = first > 2 and random.random() < 0.5
    counts = [first, first, first - has_drop]
    sections, entries, exits = [], [], []
    for number, (start, end) in enumerate(itertools.pairwise(ends)):
        is_last = number == len(_EXITS)
        has_entry = not is_last and counts[number] == counts[number + 1] and random.random() < 0.8
        section = []
        for k in range(counts[number]):
            goes_on = not is_last and k < counts[number + 1]
            s, widths = _samples(start, end), np.array(width)
            if not goes_on and not is_last:
                s, widths = _ending(start, end - random.uniform(350, 450), width)
            onward = [f"{number + 1}/{k}"] * goes_on + [f"{number}/exit"] * (goes_on and k == 0)
            outermost = f"{number}/entry" if has_entry else None
            links = {
                "left": f"{number}/{k + 1}" if k + 1 < counts[number] else None,
                "right": f"{number}/{k - 1}" if k else outermost,
                "successors": onward,
                "speed_limit": speed_limit,
            }
            section.append(course.lane(f"{number}/{k}", s, k * width, k * width + widths, **links))
        sections.append(section)
        if has_entry:
            joins = start + random.uniform(580, 620)
            lane_end = joins + random.uniform(220, 280)
            entries.append(_entry(course, number, joins, lane_end, width, speed_limit))
        if not is_last:
            exits.append(_exit(course, number, end, width, speed_limit))
    map = shared_map(itertools.chain(*sections, entries, exits), has_heavy_traffic=True)
    return Motorway(map, ends[:-1], sections, entries, exits)


def _draw_course(random: np.random.Generator) -> _Course:
    s = np.arange(0, LENGTH + 2 * _STEP, _STEP)
    radius, period = random.uniform(900, 4000), random.uniform(900, 2500)
    curvatures = np.sin(2 * np.pi * (s / period + random.random())) / radius
    directions = np.exp(1j * _STEP * np.cumsum(curvatures))
    middles = (directions[1:] + directions[:-1]) / 2
    return _Course(np.concatenate([[0], _STEP * np.cumsum(middles)]), directions)


def _samples(start: float, end: float) -> Floats:
    return np.linspace(start, end, round((end - start) / _STEP) + 1)


def _ending(start: float, end: float, width: float) -> tuple[Floats, Floats]:
    """The samples and the widths of a lane that narrows away."""
    s = _samples(start, end - _TAPER)[:-1]
    along, narrowing = taper(_TAPER, width)
    return np.append(s, end - _TAPER + along), np.append(np.full(len(s), width), narrowing)


def _apart(beyond: Floats) -> Floats:
    """Metres between a ramp and the road, so far beyond the place where they part."""
    return np.square(np.maximum(beyond, 0)) / (2 * _RAMP_RADIUS)


def _entry(
    course: _Course, section: int, joins: float, end: float, width: float, speed_limit: float
) -> Lane:
    s, widths = _ending(joins - _RAMP_LENGTH, end, width)
    left = -_apart(joins - s)
    links = {"left": f"{section}/0", "speed_limit": speed_limit}
    return course.lane(f"{section}/entry", s, left - widths, left, **links)


def _exit(course: _Course, section: int, start: float, width: float, speed_limit: float) -> Lane:
    s = _samples(start, start + _EXIT_LANE + _RAMP_LENGTH)
    along, narrowing = taper(1.5 * _TAPER, width)
    left = np.interp(s - start, along, narrowing) - _apart(s - start - _EXIT_LANE)
    return course.lane(f"{section}/exit", s, left - width, left, speed_limit=speed_limit)
