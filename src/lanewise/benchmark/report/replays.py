"""An episode, cut down to what a camera above the ego sees."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from lanewise.benchmark.report.packing import pack, series
from lanewise.benchmark.report.shapes import ShapeCanvas
from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.figures import Figure, color_of
from lanewise.rendering.lamps import LAMP_REACH
from lanewise.rendering.tiles import HEADROOM
from lanewise.world.kinds import Kind
from lanewise.world.lights import light_color
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import Body
from lanewise.world.world import ObservedWorld

MOST_FRAMES = 300
_LAST_STEPS = 50  # are never thinned out: they show what went wrong
_SECONDS_ACROSS = 3.2  # of driving at the speed limit, from the picture's left edge to its right
_SPANS = (60.0, 105.0)  # m across the picture; the least and the most
_SIGHT = 0.75  # spans from the ego to the picture's farthest corner
_PLAN_POINTS, _PLAN_HORIZON = 8, 6.0  # evenly spread over at most so many seconds
_STEEPEST_ROAD = 0.08

_VEHICLE_ROW = np.dtype(
    [
        ("frame", int),
        ("id", np.int64),
        ("pose", float, 3),  # x, y and heading
        ("body", float, 4),
        ("kind", "U16"),
        ("is_parked", bool),
        ("has_crashed", bool),
        ("is_in_sight", bool),
        ("is_on_other_level", bool),
    ]
)
VehicleRows = NDArray[np.void]


class Replay(NamedTuple):
    packed: str  # all that the browser needs
    route: tuple[tuple[float, ...], ...]  # roughly the ego's, on the map
    sight: float  # m from the route within which the picture stays
    outcome: Outcome | None  # None if it broke off


def make_replay(views: Sequence[ObservedWorld], plans: Sequence[Floats | None]) -> Replay:
    """`views` are the ego's at the start and after each step; `plans[k]` was made at `views[k]`."""
    steps = _kept_steps(len(views))
    frames = [views[step] for step in steps]
    states = np.array([view.ego_state for view in frames])
    origin = states[0, 1:3].round()
    speed_limit = max(view.speed_limit for view in frames)
    span = float(np.clip(_SECONDS_ACROSS * speed_limit, *_SPANS))
    vehicle_rows = [_vehicle_rows(frame, view, _SIGHT * span) for frame, view in enumerate(frames)]
    lane_headings = states[:, 3] - [view.heading_error for view in frames]
    padded_plans = [*plans, None]
    route = shapely.LineString(states[[0, *range(len(states))], 1:3]).simplify(1.0)

    goal = ShapeCanvas(origin)
    if views[0].goal:
        goal.area(views[0].goal.polygon.simplify(0.02), colors.GOAL)
    data = {
        "origin": origin.tolist(),
        "span": span,
        "goal": goal.shapes,
        "times": series(states[:, 0], 4),
        "speeds": series(states[:, 4], 2),
        "laneHeadings": series(np.unwrap(lane_headings), 3),
        "plans": _plans([padded_plans[step] for step in steps], states),
        **_vehicles(np.concatenate(vehicle_rows), views[0].ego_id, origin),
        **_lights(frames, route, _SIGHT * span),
    }
    return Replay(pack(data), tuple(route.coords), _SIGHT * span, views[-1].outcome)


def _kept_steps(count: int) -> list[int]:
    if count <= MOST_FRAMES:
        return list(range(count))
    last = range(count - _LAST_STEPS, count)
    earlier = np.linspace(0, last.start, MOST_FRAMES - _LAST_STEPS, endpoint=False)
    return [*earlier.astype(int).tolist(), *last]


def _vehicle_rows(frame: int, view: ObservedWorld, sight: float) -> VehicleRows:
    """A row for each vehicle."""
    world = view.snapshot
    ids, elevations = world.ids(), np.array(world.elevations())
    rows = np.zeros(len(ids), _VEHICLE_ROW)
    rows["frame"], rows["id"], rows["pose"] = frame, ids, world.states()[:, 1:4]
    rows["body"], rows["kind"], rows["is_parked"] = world.bodies(), world.kinds(), world.parked()
    rows["has_crashed"] = np.isin(ids, world.collisions())
    distances = np.hypot(*(rows["pose"][:, :2] - view.ego_state[1:3]).T)
    rows["is_in_sight"] = distances < sight + rows["body"][:, 0]
    rises = np.abs(elevations - elevations[ids.index(view.ego_id)])
    rows["is_on_other_level"] = rises > HEADROOM + _STEEPEST_ROAD * distances
    return rows


def _visible_tracks(vehicle_rows: VehicleRows) -> Iterator[VehicleRows]:
    """Each vehicle's unbroken times in sight, from the frame before to the frame after."""
    rows = vehicle_rows[np.lexsort((vehicle_rows["frame"], vehicle_rows["id"]))]
    is_next = (np.diff(rows["id"]) == 0) & (np.diff(rows["frame"]) == 1)
    goes_on = is_next & (rows["is_in_sight"][:-1] | rows["is_in_sight"][1:])
    for track in np.split(rows, np.flatnonzero(~goes_on) + 1):
        if track["is_in_sight"].any():
            yield track


def _vehicles(vehicle_rows: VehicleRows, ego_id: int, origin: Floats) -> dict[str, Any]:
    """Their tracks, and the figures that those name by index. The ego comes last, on top."""
    figures: dict[tuple[Body, str, Kind], int] = {}
    tracks = []
    for rows in sorted(_visible_tracks(vehicle_rows), key=lambda rows: rows["id"][0] == ego_id):
        first, (x, y, heading) = rows[0], rows["pose"].T
        body, kind = Body(*first["body"].tolist()), first["kind"].item()
        color = color_of(kind, first["is_parked"])
        look = (body, colors.EGO if first["id"] == ego_id else color, kind)
        tracks.append(
            {
                "figure": figures.setdefault(look, len(figures)),
                "start": int(first["frame"]),
                "x": series(x - origin[0], 2),
                "y": series(y - origin[1], 2),
                "heading": series(np.unwrap(heading), 3),
                "hasCrashed": series(rows["has_crashed"], 0),
                "isOnOtherLevel": series(rows["is_on_other_level"], 0),
            }
        )
    return {"tracks": tracks, "figures": [_figure(*look) for look in figures]}


@functools.lru_cache(maxsize=256)
def _figure(body: Body, color: str, kind: Kind) -> dict[str, Any]:
    """Facing along x, with the rear axle at the origin."""
    canvas = ShapeCanvas()
    Figure(np.zeros(5), body, 0.0, color, kind).draw(canvas)
    return {"color": color, "shapes": canvas.shapes}


def _lights(frames: Sequence[ObservedWorld], route: BaseGeometry, sight: float) -> dict[str, Any]:
    """By the index of each light that comes into sight, the series of its colour's index."""
    map, names = frames[0].map, list(colors.LIGHTS)
    places: list[tuple[str | None, BaseGeometry]] = [
        *((each.light, shapely.Point(each.point)) for each in map.stop_lines),
        *((each.light, each.polygon) for each in map.crosswalks),
    ]
    near = {id for id, place in places if id and route.distance(place) < sight + LAMP_REACH}
    shown = {id: [light_color(view.snapshot, map, id) for view in frames] for id in sorted(near)}
    return {
        "lightColors": list(colors.LIGHTS.values()),
        "lights": {
            map.light_index(id): series([names.index(color) for color in each], 0)
            for id, each in shown.items()
        },
    }


def _plans(plans: Sequence[Floats | None], states: Floats) -> dict[str, Any]:
    """How long each lasts, and the series of each of its points, relative to the ego."""
    durations, points = np.zeros(len(plans)), np.zeros((len(plans), _PLAN_POINTS, 2))
    for frame, (plan, state) in enumerate(zip(plans, states, strict=True)):
        if plan is not None:
            times, *axes = (plan - state)[:, :3].T
            durations[frame] = min(times[-1], _PLAN_HORIZON)
            moments = np.linspace(0, durations[frame], _PLAN_POINTS + 1)[1:]
            points[frame] = np.column_stack([np.interp(moments, times, axis) for axis in axes])
    points = points.clip(-1e4, 1e4)  # a plan may go anywhere after the step it was asked for
    return {
        "durations": series(durations, 2),
        "points": [[series(x, 1), series(y, 1)] for x, y in points.transpose(1, 2, 0)],
    }
