"""SUMO networks, through sumolib. A lane keeps its id, which in a junction starts with a colon."""

import gzip
import xml.sax
from collections.abc import Iterator
from typing import Any

import numpy as np

from lanewise.common.checks import Floats, InputError, finite_array
from lanewise.common.extras import import_extra
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import Omissions
from lanewise.maps.lane import SHORTEST_LANE, distances_along, left_normals
from lanewise.maps.map import LARGEST_EXTENT, Map
from lanewise.maps.raw_lanes import WIDEST_GAP, RawLane, build_map, check_lane_count
from lanewise.maps.right_of_way import GIVES_WAY, GOES_FIRST

_CLASS = "passenger"
_MINOR_LINKS = "mosw="  # states that give way; a light that is off blinks as "o"
_TURNAROUNDS = "tT"
_CORNER = 4.0  # m to either side of a corner, over which the borders turn


def read_sumo(path: PathLike, omissions: Omissions) -> Map:
    sumolib = import_extra("sumolib", "sumo")
    try:
        network = sumolib.net.readNet(str(path), withInternal=True, lxml=False)
    except (
        LookupError,
        ValueError,
        AttributeError,
        TypeError,
        xml.sax.SAXException,
        gzip.BadGzipFile,
    ) as error:
        raise InputError(f"not a network as netconvert writes it: {error!r}") from None
    lanes = [lane for edge in network.getEdges() for lane in edge.getLanes() if _is_for_cars(lane)]
    links = [
        link for lane in lanes for link in lane.getOutgoing() if _is_for_cars(link.getToLane())
    ]
    turnarounds = [link for link in links if link.getDirection() in _TURNAROUNDS]
    for link in turnarounds:
        omissions.add("turnarounds", link.getJunction().getID())
    dropped = {link.getViaLaneID() for link in turnarounds}
    lanes = [lane for lane in lanes if lane.getID() not in dropped]
    check_lane_count(len(lanes))
    raw_lanes = {lane.getID(): _raw_lane(lane) for lane in lanes}
    for lane in lanes:
        _link_neighbours(lane, raw_lanes)
    for link in links:
        if link.getDirection() not in _TURNAROUNDS and link.getFromLane().getID() in raw_lanes:
            raw_lanes |= {each.id: each for each in _connect(link, raw_lanes, omissions)}
    return build_map([*raw_lanes.values()], omissions)


def _is_for_cars(lane: Any) -> bool:
    return bool(lane.allows(_CLASS) and lane.getEdge().getFunction() in ("", "normal", "internal"))


def _raw_lane(lane: Any) -> RawLane:
    name = f"lane {lane.getID()!r}"
    shape = finite_array(f"{name}: shape", lane.getShape3D(), (None, 3))
    if len(shape) < 2 or np.ptp(shape, axis=0).max() > LARGEST_EXTENT:
        raise InputError(f"{name}: shape needs two points or more, within the size of a map")
    shape = _refined(shape)
    return _around(lane.getID(), shape, lane.getWidth(), lane.getSpeed())


def _around(id: str, line: Floats, width: float, speed_limit: float) -> RawLane:
    """`line` is (n, 3)."""
    half = left_normals(line[:, :2]) * float(finite_array(f"lane {id!r}: width", width, ())) / 2
    return RawLane(id, line[:, :2] + half, line[:, :2] - half, speed_limit, elevation=line[:, 2])


def _refined(line: Floats) -> Floats:
    """SUMO's lines have few points. Between long pieces, a corner would bend all of each."""
    line = line[np.diff(distances_along(line[:, :2]), prepend=-1) > SHORTEST_LANE / 2]
    if len(line) < 3:
        return line[[0, -1]]
    lengths = np.diff(distances_along(line[:, :2]))[:, None]
    cuts = np.diff(line, axis=0) * np.minimum(0.25, _CORNER / lengths)
    inner = np.stack([line[:-1] + cuts, line[1:] - cuts], axis=1).reshape(-1, 3)
    return np.concatenate([line[:1], inner, line[-1:]])


def _link_neighbours(lane: Any, raw_lanes: dict[str, RawLane]) -> None:
    """To the lane of the next index, which lies on the right where traffic keeps left."""
    outer, beside = raw_lanes[lane.getID()], lane.getEdge().getLanes()[lane.getIndex() + 1 :][:1]
    if not beside or not (inner := raw_lanes.get(beside[0].getID())):
        return
    apart = inner.left_border[0] - outer.left_border[0]
    if apart @ (outer.left_border[0] - outer.right_border[0]) > 0:
        outer.left, inner.right = inner.id, outer.id
    else:
        outer.right, inner.left = inner.id, outer.id


def _connect(link: Any, raw_lanes: dict[str, RawLane], omissions: Omissions) -> Iterator[RawLane]:
    """Yields a lane across the junction if the network was built without them."""
    source = raw_lanes[link.getFromLane().getID()]
    target = raw_lanes.get(link.getViaLaneID() or link.getToLane().getID())
    if target is None:
        return
    if link.getTLSID():
        omissions.add("traffic lights", link.getTLSID())
    start, end = _pose(source, -1), _pose(target, 0)
    is_inside = bool(link.getViaLaneID())
    if not is_inside and np.hypot(*(end[0] - start[0])[:2]) > WIDEST_GAP:
        across = _around(
            f":{source.id}>{target.id}",
            _curve(*start, *end),
            link.getToLane().getWidth(),
            target.speed_limit,
        )
        across.successors, target, is_inside = [target.id], across, True
        yield across
    source.successors = [*source.successors, target.id]
    if link.getFrom().getFunction() == "internal":
        target.priority = source.priority if is_inside else target.priority
    elif is_inside:
        target.priority = GIVES_WAY if link.getState() in _MINOR_LINKS else GOES_FIRST


def _pose(raw: RawLane, end: int) -> tuple[Floats, Floats]:
    """The centre and the direction at the start (0) or the end (-1), both (3,)."""
    left, right = raw.left_border[end], raw.right_border[end]
    x, y = (left - right) / np.hypot(*(left - right))
    return np.append((left + right) / 2, np.asarray(raw.elevation)[end]), np.array([y, -x, 0])


def _curve(start: Floats, leaving: Floats, end: Floats, arriving: Floats) -> Floats:
    """A cubic Bézier curve, which for a right angle is nearly an arc."""
    reach = 0.39 * np.linalg.norm(end - start)
    t = np.linspace(0, 1, 17)[:, None]
    points = start, start + reach * leaving, end - reach * arriving, end
    weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
    return np.asarray(sum(each * point for each, point in zip(weights, points, strict=True)))
