"""The places at which roads meet: junctions, and the joints between linked roads."""

from collections.abc import Mapping

from lanewise.maps.opendrive.links import Key, Successors, junction_at
from lanewise.maps.opendrive.records import LaneRecord, Road


def lane_nodes(
    roads: Mapping[str, Road], lanes: Mapping[Key, LaneRecord], successors: Successors
) -> dict[Key, tuple[str, str]]:
    """For each lane, a name for the place at which its road starts, and one for where it ends."""
    groups: dict[tuple[str, bool], set[tuple[str, bool]]] = {}  # roads' ends, and junctions

    def join(one: tuple[str, bool], other: tuple[str, bool]) -> None:
        small, large = sorted((groups.setdefault(end, {end}) for end in (one, other)), key=len)
        if small is not large:
            large |= small
            groups.update(dict.fromkeys(small, large))

    for id, road in roads.items():
        inside = road.element.get("junction", "-1").strip()
        for at_end in (False, True):
            junction = junction_at(road, at_end) if inside in ("", "-1") else inside
            join((id, at_end), (f"junction {junction}", True) if junction else (id, at_end))
    for key, onward in successors.items():
        for other in (each for each, is_certain in onward.items() if is_certain):
            if other[0] != key[0]:
                join((key[0], lanes[key].is_forward), (other[0], not lanes[other].is_forward))

    def name(key: Key, at_end: bool) -> str:
        return str(next(iter(groups[key[0], at_end == lanes[key].is_forward])))

    return {key: (name(key, False), name(key, True)) for key in lanes}
