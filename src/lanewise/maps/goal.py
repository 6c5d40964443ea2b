"""Where a vehicle has to go."""

import functools
import math
import types
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self

import shapely

from lanewise.common.checks import InputError, float_array
from lanewise.common.native import core
from lanewise.maps.map import Map

Interval = tuple[float, float]

LATEST_TIME = 1e6  # s; the core holds a goal's times as float32


class Goal:
    """Stretches of lane, reached when the ego's rear axle is in one and it faces along the lane.

    Args:
        map: the map that the lanes belong to.
        sections: for each lane's id, the `s` in metres at which its stretch starts and ends.
        speed: if it is given, the lowest and highest speed in m/s at which arriving counts.
        time: if it is given, the earliest and latest time in s at which arriving counts.
        heading: if it is given, the headings in rad at which arriving counts: those from the first
            counter-clockwise to the second, which is the larger.
        via: if it is given, the ids of the lanes that the way to the goal keeps to.
    """

    _speed: Interval | None = None
    _time: Interval | None = None
    _heading: Interval | None = None

    def __init__(
        self,
        map: Map,
        sections: Mapping[str, tuple[float, float]],
        *,
        speed: tuple[float, float] | None = None,
        time: tuple[float, float] | None = None,
        heading: tuple[float, float] | None = None,
        via: Sequence[str] = (),
    ) -> None:
        time = _checked("time", time, "s", 0, LATEST_TIME, may_be_open=True)
        heading = _checked("heading", heading, "rad", -4 * math.pi, 4 * math.pi)
        if speed is not None and not 0 <= speed[0] <= speed[1]:
            raise InputError(f"goal: speed must be a range from 0 or more up, not {speed}")
        if not sections:
            raise InputError("a goal needs at least one section")
        for id, (start, end) in sections.items():
            length = map.lane(id).length
            if not (0 <= start < end and start < length):
                raise InputError(
                    f"goal: {start} to {end} m is not on lane {id!r}, {length:g} m long"
                )
        self._set_up(map, sections, [core.Arrival(map.native, time, speed, heading)], via)
        self._speed, self._time, self._heading = speed, time, heading

    def _set_up(
        self,
        map: Map,
        sections: Mapping[str, tuple[float, float]],
        arrivals: Sequence[core.Arrival],
        via: Sequence[str] = (),
    ) -> None:
        self._map = map
        self._sections = dict(sections)
        parts = [(map.index_of(id), start, end) for id, (start, end) in sections.items()]
        self._via = (*via, *sections) if via else ()
        self.native = core.Goal(map.native, parts, arrivals, [map.index_of(id) for id in self._via])

    @property
    def sections(self) -> Mapping[str, tuple[float, float]]:
        """For each lane's id, the `s` in metres at which its stretch starts and ends."""
        return types.MappingProxyType(self._sections)

    @property
    def speed(self) -> tuple[float, float] | None:
        """The lowest and highest speed in m/s at which arriving counts, or None for any."""
        return self._speed

    @property
    def time(self) -> tuple[float, float] | None:
        """The earliest and latest time in s at which arriving counts, or None for any.

        It is on the world's clock. The episode's own `ObservedWorld.deadline` holds as well.
        """
        return self._time

    @property
    def heading(self) -> tuple[float, float] | None:
        """The lowest and highest heading in rad at which arriving counts, or None for any.

        Headings that differ by whole turns are the same.
        """
        return self._heading

    @functools.cached_property
    def polygon(self) -> shapely.geometry.base.BaseGeometry:
        """The area that the goal covers, in the map's coordinates."""
        parts = [self._map.lane(id).polygon(*ends) for id, ends in self._sections.items()]
        return shapely.union_all(shapely.make_valid(parts, method="structure"))

    def lies_on(self, map: Map) -> bool:
        """Internal: whether it was made for that very map."""
        return self._map is map

    def __repr__(self) -> str:
        return f"<Goal {self._sections}>"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        make = functools.partial(
            Goal, speed=self._speed, time=self._time, heading=self._heading, via=self._via
        )
        return make, (self._map, self._sections)


def _checked(
    name: str, ends: Interval | None, unit: str, low: float, high: float, may_be_open: bool = False
) -> Interval | None:
    if ends is None:
        return None
    first, second = float_array(f"goal: {name}", ends, (2,)).tolist()
    is_open = may_be_open and second == math.inf
    if not low <= first <= (high if is_open else second) <= high:
        raise InputError(
            f"goal: {name} must be a rising range within {low:.3g} to {high:.3g} {unit}, not {ends}"
        )
    return first, second


_from_native: weakref.WeakValueDictionary[core.Goal, Goal] = weakref.WeakValueDictionary()


def goal_from_native(map: Map, native: core.Goal) -> Goal:
    """A goal that the core has chosen for a vehicle. It is one object for as long as it is used."""
    if (goal := _from_native.get(native)) is None:
        goal = _from_native[native] = Goal.__new__(Goal)
        sections = {map.lanes[lane].id: (start, end) for lane, start, end in native.sections()}
        vars(goal).update(_map=map, _sections=sections, _via=(), native=native)
    return goal
