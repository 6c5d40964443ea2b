"""A stretch of an episode, cut down to what a camera above the ego sees. `replay.js` reads it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from lanewise.benchmark.episode_result import EpisodeResult
from lanewise.benchmark.execution.driving import EpisodeTrace
from lanewise.benchmark.report.packing import pack, series
from lanewise.benchmark.report.roads import squares_near
from lanewise.benchmark.report.shapes import ShapeCanvas
from lanewise.benchmark.report.tracks import tracks_of
from lanewise.common.checks import Floats
from lanewise.common.native import core
from lanewise.maps.signals import LIGHT_STATES
from lanewise.rendering import colors
from lanewise.rendering.roadway import roadway_of
from lanewise.world.world import ObservedWorld

LONGEST_HEADWAY = 4.0  # s; the plot shows no longer ones
_SECONDS_ACROSS = 3.2  # of driving at the speed limit, from the picture's left edge to its right
_SPANS = (72.0, 105.0)  # m across the picture; the least and the most
_SIGHT = 0.7  # spans from the ego to the picture's farthest corner
_PLAN_POINTS, _PLAN_HORIZON = 8, 6.0  # evenly spread over at most so many seconds
_LIGHT_COLORS = [colors.LIGHTS[state.removesuffix("-yield")] for state in LIGHT_STATES]


class Replay(NamedTuple):
    packed: str  # all that the browser needs, but for the road
    road: tuple[str, ...]  # its packed squares


def make_replay(trace: EpisodeTrace, steps: range, episode: EpisodeResult) -> Replay:
    """Of `episode`, which has left the `trace`. If it ends before `steps`, that end is shown."""
    last = min(steps[-1], len(trace.views) - 1)
    kept = [*range(steps.start, last, steps.step), last]
    views = [trace.views[step] for step in kept]
    states = np.array([view.ego_state for view in views])
    limits = [view.speed_limit for view in views]
    origin, map = states[0, 1:3].round(), views[0].map
    span = float(np.clip(_SECONDS_ACROSS * max(limits), *_SPANS))
    squares = squares_near(map, states[:, 1:3], _SIGHT * span)
    goal = ShapeCanvas(origin)
    if views[0].goal:
        goal.area(views[0].goal.polygon.simplify(0.02), colors.GOAL)
    headways = np.array([core.headway_of(view.native) for view in views])
    data = {
        "outcome": episode.outcome,
        "steps": episode.steps,
        "score": episode.values["score"],
        "isAtEnd": last == len(trace.views) - 1,
        "origin": origin.tolist(),
        "span": span,
        "hasJunctions": roadway_of(map).has_junctions,
        "goal": goal.shapes,
        "times": series(states[:, 0] - trace.views[0].time, 4),
        "speeds": series(states[:, 4], 3),
        "speedLimits": series(limits, 2),
        "headways": series(np.where(headways < LONGEST_HEADWAY, np.maximum(headways, 0), -1), 2),
        "laneHeadings": series(np.unwrap(states[:, 3] - [each.heading_error for each in views]), 3),
        **_plans([trace.plans[k] if k < len(trace.plans) else None for k in kept], states),
        **_lights(views, {index for square in squares for index in square.lights}),
        **tracks_of(views, origin, _SIGHT * span),
    }
    return Replay(pack(data), tuple(square.packed for square in squares))


def _lights(views: Sequence[ObservedWorld], indices: Collection[int]) -> dict[str, Any]:
    """By the index of each light, the series of its colour's index."""
    states = {index: [view.snapshot.light(index) for view in views] for index in sorted(indices)}
    return {
        "lightColors": _LIGHT_COLORS,
        "lights": {index: series(each, 0) for index, each in states.items()},
    }


def _plans(plans: Sequence[Floats | None], states: Floats) -> dict[str, Any]:
    """How long each lasts, and the series of each of its points, relative to the ego."""
    if all(plan is None for plan in plans):
        return {"planDurations": [0], "planPoints": []}
    durations, points = np.zeros(len(plans)), np.zeros((_PLAN_POINTS, 2, len(plans)))
    shares = np.linspace(0, 1, _PLAN_POINTS + 1)[1:]
    for frame, (plan, state) in enumerate(zip(plans, states, strict=True)):
        if plan is not None:
            times, *axes = (plan - state)[:, :3].T
            durations[frame] = duration = min(times[-1], _PLAN_HORIZON)
            for axis, values in enumerate(axes):
                points[:, axis, frame] = np.interp(duration * shares, times, values)
    points = points.clip(-1e4, 1e4)  # a plan may go anywhere after the step it was asked for
    return {
        "planDurations": series(durations, 2),
        "planPoints": [[series(x, 1), series(y, 1)] for x, y in points],
    }
