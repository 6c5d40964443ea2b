"""The map of an Argoverse 2 scene, which lies beside it as log_map_archive_*.json."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from lanewise.common.checks import Floats, InputError, finite_array
from lanewise.fileio.files import PathLike
from lanewise.fileio.reading import LARGEST_NUMBER, Omissions, check_file
from lanewise.fileio.unpacking import utf8_text
from lanewise.maps import speeds
from lanewise.maps.borders import face_each_other, without_repeats
from lanewise.maps.crosswalk_shapes import crosswalk_between
from lanewise.maps.map import Map, check_size
from lanewise.maps.raw_lanes import WHOLE_LANE, RawLane, check_lane_count
from lanewise.maps.repair.building import build_map
from lanewise.maps.signals import Signals

LARGEST_FILE = 50_000_000  # bytes

Record = Mapping[str, Any]


def read_argoverse_map(path: PathLike, omissions: Omissions, signals: bool) -> Map:
    check_file(path, LARGEST_FILE)
    try:
        root = json.loads(utf8_text(Path(path).read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON in UTF-8: {error}") from None
    segments = {
        id: each for id, each in _records(root, "lane_segments") if each.get("lane_type") != "BIKE"
    }
    check_lane_count(len(segments))
    lanes: dict[str, RawLane] = {}
    for id, segment in segments.items():
        with omissions.skipping("lane segments", id):
            lanes[id] = _raw_lane(id, segment, signals)
    for lane in lanes.values():
        # The map is cut out of a city's, and a neighbour may run the other way.
        lane.successors = [each for each in lane.successors if each in lanes]
        lane.left, lane.right = (
            each if each in lanes and _run_alike(lane, lanes[each]) else None
            for each in (lane.left, lane.right)
        )
    crosswalks, areas = [], []
    for id, crossing in _records(root, "pedestrian_crossings") if signals else ():
        with omissions.skipping("pedestrian crossings", id):
            left, right = (_points(crossing, name, 2)[:, :2] for name in ("edge1", "edge2"))
            crosswalks.append(crosswalk_between(left, right))
    for id, area in _records(root, "drivable_areas"):
        with omissions.skipping("drivable areas", id):
            areas.append(_points(area, "area_boundary", 3)[:, :2])
    check_size([*areas, *(lane.left_border for lane in lanes.values())] or [np.zeros((2, 2))])
    paved = shapely.make_valid([*map(shapely.Polygon, areas)], method="structure")
    found = Signals([], crosswalks, [])
    return build_map([*lanes.values()], omissions, found, is_surveyed=True, paved=list(paved))


def _records(root: Any, key: str) -> Iterator[tuple[str, Record]]:
    table = root.get(key, {}) if isinstance(root, dict) else None
    if not isinstance(table, dict) or not all(isinstance(each, dict) for each in table.values()):
        raise InputError(f"{key} must be a table of records, by their ids")
    return iter(table.items())


def _points(record: Record, key: str, fewest: int) -> Floats:
    """(n, 3)."""
    try:
        rows = [(each["x"], each["y"], each.get("z", 0)) for each in record[key]]
    except (KeyError, TypeError):
        raise InputError(f"{key} must be a list of points with x and y") from None
    if len(rows) < fewest:
        raise InputError(f"{key} needs {fewest} points or more")
    points = finite_array(key, rows, (None, 3))
    if np.abs(points).max() > LARGEST_NUMBER:
        raise InputError(f"{key} must lie within ±{LARGEST_NUMBER:g} m")
    return points


def _raw_lane(id: str, segment: Record, signals: bool) -> RawLane:
    borders = (_points(segment, f"{side}_lane_boundary", 2) for side in ("left", "right"))
    left, right, heights = without_repeats(*face_each_other(*borders))
    if not isinstance(successors := segment.get("successors", []), list):
        raise InputError("successors must be a list of ids")

    def solid(side: str) -> Any:
        # Of a double line, the first word is the one on the lane's own side.
        mark = str(segment.get(f"{side}_lane_mark_type")).removeprefix("DOUBLE_")
        return WHOLE_LANE if signals and mark.startswith("SOLID") else ()

    return RawLane(
        id,
        left,
        right,
        speeds.TOWN,
        successors=[*map(str, successors)],
        left=str(segment.get("left_neighbor_id")),
        right=str(segment.get("right_neighbor_id")),
        elevation=heights,
        solid_left=solid("left"),
        solid_right=solid("right"),
    )


def _run_alike(one: RawLane, other: RawLane) -> bool:
    first, second = (each.center()[-1] - each.center()[0] for each in (one, other))
    return bool((first * second.conjugate()).real > 0)
