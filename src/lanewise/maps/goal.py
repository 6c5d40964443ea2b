"""Where the ego has to go."""

import functools
import types
from collections.abc import Mapping
from typing import Any, Self

import shapely

from lanewise._checks import InputError
from lanewise._native import core
from lanewise.maps.map import Map


class Goal:
    """Stretches of lane, reached when the ego's rear axle is in one and it faces along the lane.

    `sections` maps a lane's id to the `s` at which its stretch starts and ends.
    """

    def __init__(self, map: Map, sections: Mapping[str, tuple[float, float]]) -> None:
        if not sections:
            raise InputError("a goal needs at least one section")
        for id, (start, end) in sections.items():
            length = map.lane(id).length
            if not (0 <= start < end and start < length):
                raise InputError(
                    f"goal: {start} to {end} m is not on lane {id!r}, {length:g} m long"
                )
        self._map = map
        self._sections = dict(sections)
        self._native = core.Goal(
            map._native, [(map._index(id), start, end) for id, (start, end) in sections.items()]
        )

    @property
    def sections(self) -> Mapping[str, tuple[float, float]]:
        return types.MappingProxyType(self._sections)

    @functools.cached_property
    def polygon(self) -> shapely.geometry.base.BaseGeometry:
        parts = [self._map.lane(id).polygon(*ends) for id, ends in self._sections.items()]
        return shapely.union_all(shapely.make_valid(parts, method="structure"))

    def __repr__(self) -> str:
        return f"<Goal {self._sections}>"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._map, self._sections)
