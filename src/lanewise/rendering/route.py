"""The ego's way to its goal, as a line."""

import numpy as np

from lanewise.common.checks import Floats
from lanewise.world.world import ObservedWorld, World

_STRIDE = 1.5  # m
_LANE_CHANGE = 20.0  # m, unless the goal is too near for that
_SETTLED = 0.5  # m from the lane's centre
_SLACK = 15.0  # m by which the distance to the goal may grow from one lane to the next
_DETOUR = 1.5  # times the distance to the goal, after which we give up


def route_of(world: World) -> Floats:
    """(n, 2) along the lanes' centres, with each lane change as early as can be.

    It is empty if the ego is there already, or if no way leads there.
    """
    # A view knows the way only along its own lanes, so new ones are taken as we go.
    guide = world.true_view(world.ego_id)
    has_arrived = guide.distance_to_goal == 0 and not guide.lane_changes_to_goal
    if has_arrived or not np.isfinite(guide.distance_to_goal):
        return np.empty((0, 2))
    points = [guide.ego_state[1:3]]
    ahead, offset = 0.0, guide.lane_offset
    changed, pace = 0.0, _STRIDE / _LANE_CHANGE  # shares of the move from `offset` to the centre
    for _ in range(int(_DETOUR * (guide.distance_to_goal + _LANE_CHANGE) / _STRIDE)):
        ahead, changed = ahead + _STRIDE, min(changed + pace, 1)
        aside = offset * (1 + np.cos(np.pi * changed)) / 2
        points.append(guide.from_frenet((ahead, aside))[:2])
        # Where lanes overlap, a new view may land on one that leads elsewhere.
        here = _view_from(guide, ahead, 0)
        if here.distance_to_goal < max(guide.distance_to_goal - ahead, 0) + _SLACK:
            guide, ahead = here, 0.0
        if abs(aside) > _SETTLED:
            continue
        if ahead >= guide.distance_to_goal and not guide.lane_changes_to_goal:
            break
        if ahead == 0 and (beside := _after_lane_change(guide)):
            room = guide.distance_to_goal / abs(guide.lane_changes_to_goal)
            changed, pace = 0.0, _STRIDE / np.clip(room, 3 * _STRIDE, _LANE_CHANGE)
            guide, offset = beside, beside.to_frenet(points[-1])[1]
    return np.array(points)


def _after_lane_change(view: ObservedWorld) -> ObservedWorld | None:
    """From the next lane's centre, if the way leads there and that lane is open."""
    side = int(np.sign(view.lane_changes_to_goal))
    if not side or (target := view.lane(side)) is None:
        return None
    for offset in side * np.arange(2.0, 8.0):
        if (probe := _view_from(view, 0, offset)).lane() is target:
            centered = _view_from(probe, 0, 0)
            return centered if centered.lane() is target else None
    return None


def _view_from(view: ObservedWorld, ahead: float, offset: float) -> ObservedWorld:
    state = (0, *view.from_frenet((ahead, offset)), 0)
    return ObservedWorld.from_states(view.map, [state], memory={}, goal=view.goal)
