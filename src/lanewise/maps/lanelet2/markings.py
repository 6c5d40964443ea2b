"""What is painted on the road: solid lines and crosswalks."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError
from lanewise.fileio.reading import Omissions
from lanewise.maps.crosswalk_shapes import crosswalk_between, crosswalk_within
from lanewise.maps.lane import Stretch
from lanewise.maps.lanelet2.elements import Elements, Tags, members, tags_of
from lanewise.maps.raw_lanes import WHOLE_LANE, RawLane, as_complex
from lanewise.maps.signals import Crosswalk

DirectedWay = tuple[str, bool]  # its id, and whether traffic runs against it

_PAINTED = ("line_thin", "line_thick")
_BARRIERS = ("curbstone", "guard_rail", "fence", "wall")
_ZEBRAS = ("zebra", "zebra_marking")
_ZEBRA_WIDTHS = 1.5, 10.0  # m between the two lines of one crosswalk
_PARALLEL = 0.95  # the cosine between them


class Geometry:
    """The points of a file's nodes and ways, in the map's coordinates."""

    def __init__(self, elements: Elements, project: Callable[[str], tuple[float, float]]) -> None:
        self.elements, self._project = elements, project

    def of_nodes(self, ids: Sequence[str]) -> Floats:
        """(n, 2)."""
        return np.array([self._project(id) for id in ids])

    def of_way(self, id: str) -> Floats:
        """(n, 2), with at least two points."""
        if id not in self.elements.ways:
            raise InputError(f"<member> refers to way {id}, which the file lacks")
        nodes = (each.get("ref", "").strip() for each in self.elements.ways[id].iterfind("nd"))
        if len(known := [each for each in nodes if each in self.elements.nodes]) < 2:
            raise InputError(f"way {id} needs at least two nodes")
        return self.of_nodes(known)


def solid_stretches(
    raw: RawLane, ways: Sequence[DirectedWay], is_left: bool, geometry: Geometry
) -> Sequence[Stretch]:
    """Along one border of a lane, which consists of these ways."""
    solid = [
        id
        for id, is_against in ways
        if _forbids(tags_of(geometry.elements.ways[id]), is_to_left=is_left != is_against)
    ]
    if len(solid) == len(ways):
        return WHOLE_LANE
    ends = ([raw.s_of(end) for end in as_complex(geometry.of_way(id)[[0, -1]])] for id in solid)
    return sorted((min(each), max(each)) for each in ends)


def read_crosswalks(
    geometry: Geometry, lights: Mapping[str, str], omissions: Omissions
) -> list[Crosswalk]:
    """`lights` has the light of each lanelet that has one."""
    elements, found = geometry.elements, []
    for id, relation in elements.relations.items():
        tags = tags_of(relation)
        if tags.get("subtype") != "crosswalk":
            continue
        with omissions.skipping("crosswalks", f"relation {id}"):
            if (lanelet := elements.lanelets.get(id)) is not None:
                left, right = (geometry.of_nodes(x.nodes) for x in (lanelet.left, lanelet.right))
                found.append(crosswalk_between(left, right, lights.get(id)))
            elif tags.get("type") == "multipolygon" and (ways := members(relation, "way", "outer")):
                found.append(crosswalk_within(np.vstack([geometry.of_way(way) for way in ways])))
    for name, left, right in () if found else _zebra_pairs(geometry, omissions):
        with omissions.skipping("crosswalks", name):
            found.append(crosswalk_between(left, right))
    return found


def _forbids(tags: Tags, is_to_left: bool) -> bool:
    """Whether a way may not be crossed towards its own left, or else towards its right."""
    if "lane_change" in tags:
        return tags["lane_change"] not in ("yes", "true")
    if "lane_change:left" in tags or "lane_change:right" in tags:
        return tags.get(f"lane_change:{'left' if is_to_left else 'right'}") not in ("yes", "true")
    if tags.get("type") not in _PAINTED:
        return tags.get("type") in _BARRIERS
    # A double line names its left part first.
    return tags.get("subtype", "").split("_")[-1 if is_to_left else 0] == "solid"


def _zebra_pairs(geometry: Geometry, omissions: Omissions) -> Iterator[tuple[str, Floats, Floats]]:
    """Some files draw their crosswalks as no more than two lines side by side."""
    lines = {}
    for id, way in geometry.elements.ways.items():
        if tags_of(way).get("type") in _ZEBRAS:
            with omissions.skipping("crosswalks", f"way {id}"):
                lines[id] = geometry.of_way(id)
    ids, shapes = list(lines), [shapely.LineString(each) for each in lines.values()]
    tree = shapely.STRtree(shapes)
    for index, id in enumerate(ids):
        for other in sorted(tree.query(shapes[index], "dwithin", _ZEBRA_WIDTHS[1])):
            is_apart = shapes[index].distance(shapes[other]) >= _ZEBRA_WIDTHS[0]
            is_free = is_apart and id in lines and ids[other] in lines
            if is_free and _are_abreast(lines[id], lines[ids[other]]):
                yield f"way {id}", lines.pop(id), lines.pop(ids[other])
    for id in lines:
        omissions.add("zebra lines without a second one", f"way {id}")


def _are_abreast(one: Floats, other: Floats) -> bool:
    (start, end), ends = as_complex(one[[0, -1]]), as_complex(other[[0, -1]])
    if start == end:
        return False
    first, last = (ends - start) / (end - start)
    is_parallel = abs((last - first).real) > _PARALLEL * abs(last - first)
    return bool(is_parallel and 0 < (first + last).real / 2 < 1)
