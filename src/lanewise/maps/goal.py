"""Where a vehicle has to go."""

import functools
import types
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self

import shapely

from lanewise.common.checks import InputError
from lanewise.common.native import core
from lanewise.maps.map import Map


class Goal:
    """Stretches of lane, reached when the ego's rear axle is in one and it faces along the lane.

    Args:
        map: the map that the lanes belong to.
        sections: for each lane's id, the `s` in metres at which its stretch starts and ends.
        speed: if it is given, the lowest and highest speed in m/s at which arriving counts.
        via: if it is given, the ids of the lanes that the way to the goal keeps to.
    """

    def __init__(
        self,
        map: Map,
        sections: Mapping[str, tuple[float, float]],
        *,
        speed: tuple[float, float] | None = None,
        via: Sequence[str] = (),
    ) -> None:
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
        self._set_up(map, sections, speed, [core.Arrival(map.native, speed=speed)], via)

    def _set_up(
        self,
        map: Map,
        sections: Mapping[str, tuple[float, float]],
        speed: tuple[float, float] | None,
        arrivals: Sequence[core.Arrival],
        via: Sequence[str] = (),
    ) -> None:
        self._map = map
        self._sections = dict(sections)
        self._speed = speed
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
        return functools.partial(Goal, speed=self._speed, via=self._via), (
            self._map,
            self._sections,
        )


_from_native: weakref.WeakValueDictionary[core.Goal, Goal] = weakref.WeakValueDictionary()


def goal_from_native(map: Map, native: core.Goal) -> Goal:
    """A goal that the core has chosen for a vehicle. It is one object for as long as it is used."""
    if (goal := _from_native.get(native)) is None:
        goal = _from_native[native] = Goal.__new__(Goal)
        sections = {map.lanes[lane].id: (start, end) for lane, start, end in native.sections()}
        vars(goal).update(_map=map, _sections=sections, _speed=None, _via=(), native=native)
    return goal
