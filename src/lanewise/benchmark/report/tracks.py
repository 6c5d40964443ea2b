"""The road users that a replay shows, each for as long as it is in sight."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.benchmark.report.packing import series
from lanewise.benchmark.report.shapes import ShapeCanvas
from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.figures import Figure, color_of
from lanewise.rendering.roadway import roadway_of
from lanewise.rendering.tiles import HEADROOM
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import Body
from lanewise.world.world import ObservedWorld

_LONGEST_BODY = 20.0  # m, by which a vehicle may reach into the picture
_STEEPEST_ROAD = 0.08

Look = tuple[Body, str, Kind]  # with its colour


def tracks_of(views: Sequence[ObservedWorld], origin: Floats, sight: float) -> dict[str, Any]:
    """The `tracks`, the `figures` that they name by index, and the series of all, end to end."""
    worlds = [view.snapshot for view in views]
    # From here on, arrays have a row for each frame and road user.
    id_lists = [world.ids() for world in worlds]
    counts = [len(each) for each in id_lists]
    ids = np.fromiter(itertools.chain(*id_lists), np.int64)
    frames = np.repeat(np.arange(len(views)), counts)
    poses = np.concatenate([world.states() for world in worlds])[:, 1:4]
    egos = np.flatnonzero(ids == views[0].ego_id)[frames]  # the ego's row in the same frame
    distances = np.hypot(*(poses - poses[egos])[:, :2].T)
    is_on_other_level = np.zeros(len(ids), bool)
    if roadway_of(views[0].map).decks:
        elevations = np.concatenate([world.elevations() for world in worlds])
        rises = np.abs(elevations - elevations[egos])
        is_on_other_level = rises > HEADROOM + _STEEPEST_ROAD * distances

    rows, starts = _runs(ids, frames, distances < sight + _LONGEST_BODY)
    crashes = {
        id: frame
        for frame, world in reversed([*enumerate(worlds)])
        for pair in world.collisions()
        for id in pair
    }
    looks: dict[Look, int] = {}
    tracks = []
    for first, length in zip(rows[starts], np.diff([*starts, len(rows)]).tolist(), strict=True):
        id, frame = int(ids[first]), int(frames[first])
        look = looks.setdefault(_look(views[frame], id_lists[frame].index(id), id), len(looks))
        tracks.append([str(id), look, frame, length, crashes.get(id)])
    x, y, heading = poses[rows].T
    return {
        "egoId": str(views[0].ego_id),
        "tracks": tracks,
        "figures": [_figure(*look) for look in looks],
        "x": series(x - origin[0], 2),
        "y": series(y - origin[1], 2),
        "heading": series(np.unwrap(heading), 3),
        "isOnOtherLevel": series(is_on_other_level[rows], 0),
    }


def _runs(
    ids: NDArray[np.int64], frames: NDArray[np.int64], is_seen: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows in sight, by road user and frame, and the places where an unbroken run starts."""
    rows = np.flatnonzero(is_seen)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    goes_on = (np.diff(ids[rows]) == 0) & (np.diff(frames[rows]) == 1)
    return rows, np.flatnonzero(np.concatenate([[True], ~goes_on]))


def _look(view: ObservedWorld, index: int, id: int) -> Look:
    world = view.snapshot
    kind: Any = world.kind(id)
    color = colors.EGO if id == view.ego_id else color_of(kind, world.parked()[index])
    # Rounding lets road users of nearly one size share a figure.
    return Body(*world.bodies()[index].round(2).tolist()), color, kind


@functools.lru_cache(maxsize=256)
def _figure(body: Body, color: str, kind: Kind) -> dict[str, Any]:
    """Facing along x, with the rear axle at the origin."""
    canvas = ShapeCanvas()
    Figure(np.zeros(5), body, 0.0, color, kind).draw(canvas)
    return {"color": color, "body": body[:3], "shapes": canvas.shapes}
