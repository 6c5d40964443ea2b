"""U-turns that no car can make. Network tools draw one between any two opposite lanes."""

from collections.abc import Mapping, Sequence

from lanewise.fileio.reading import Omissions
from lanewise.maps.raw_lanes import RawLane
from lanewise.maps.repair.shapes import End, Shape

_NARROWEST = 7.5  # m between the two lanes' centre lines
_TURNING_LOOP = 20.0  # m by which a loop that a car can drive exceeds the direct way
_OPPOSITE = -0.94  # the cosine of the angle between the lanes


def without_turnarounds(
    raw_lanes: Sequence[RawLane], shapes: Mapping[str, Shape], omissions: Omissions
) -> list[RawLane]:
    """The other lanes, which no longer link to them."""
    inner = {raw.id: raw for raw in raw_lanes if raw.is_in_junction}
    ending = {raw.id for raw in raw_lanes if not raw.successors}
    dropped: set[str] = set()
    for raw in (each for each in raw_lanes if each.id not in inner):
        for id in raw.successors:
            way: list[str] = []
            while id in inner and id not in way and len(inner[id].successors) == 1:
                way.append(id)
                id = inner[id].successors[0]
            if way and id in shapes and _is_opposite(shapes[raw.id].end, shapes[id].start):
                if _is_tight(shapes[raw.id].end, [shapes[each] for each in way], shapes[id].start):
                    omissions.add("turnarounds too tight for a car", way[0])
                elif raw.left in ending or raw.right in ending:
                    omissions.add("turnarounds at the map's rim", way[0])
                else:
                    continue
                dropped.update(way)
    for raw in raw_lanes if dropped else ():
        raw.successors = [id for id in raw.successors if id not in dropped]
    return [raw for raw in raw_lanes if raw.id not in dropped]


def _is_opposite(end: End, start: End) -> bool:
    product = end.direction * start.direction.conjugate()
    return product.real < _OPPOSITE * abs(product)


def _is_tight(end: End, way: Sequence[Shape], start: End) -> bool:
    apart = (start.center - end.center) * abs(end.direction) / end.direction
    detour = sum(shape.length for shape in way) - abs(apart)
    return abs(apart.imag) < _NARROWEST and detour < _TURNING_LOOP
