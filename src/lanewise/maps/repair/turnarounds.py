"""U-turns that no car can make. Network tools draw one between any two opposite lanes."""

from collections.abc import Mapping, Sequence

from lanewise.fileio.reading import Omissions
from lanewise.maps.raw_lanes import RawLane
from lanewise.maps.repair.shapes import Shape

_NARROWEST = 7.5  # m between the two lanes' centre lines
_LONGEST = 20.0  # m; a longer way round is a turning loop
_OPPOSITE = -0.94  # the cosine of the angle between the lanes


def without_turnarounds(
    raw_lanes: Sequence[RawLane], shapes: Mapping[str, Shape], omissions: Omissions
) -> list[RawLane]:
    """The other lanes, which no longer link to them."""
    inner = {raw.id: raw for raw in raw_lanes if raw.nodes and raw.nodes[0] == raw.nodes[1]}
    dropped: set[str] = set()
    for raw in (each for each in raw_lanes if each.id not in inner):
        for id in raw.successors:
            way: list[str] = []
            while id in inner and id not in way and len(inner[id].successors) == 1:
                way.append(id)
                id = inner[id].successors[0]
            if not way or id not in shapes or sum(shapes[k].length for k in way) > _LONGEST:
                continue
            end, start = shapes[raw.id].end, shapes[id].start
            heading = end.direction / (abs(end.direction) or 1)
            is_opposite = (start.direction / (heading or 1)).real < _OPPOSITE * abs(start.direction)
            if is_opposite and abs(((start.center - end.center) / heading).imag) < _NARROWEST:
                omissions.add("turnarounds too tight for a car", way[0])
                dropped.update(way)
    for raw in raw_lanes if dropped else ():
        raw.successors = [id for id in raw.successors if id not in dropped]
    return [raw for raw in raw_lanes if raw.id not in dropped]
