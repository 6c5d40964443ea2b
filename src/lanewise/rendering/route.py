"""The ego's way to its goal, as a line."""

import numpy as np

from lanewise._checks import Floats
from lanewise.world.observed import ObservedWorld
from lanewise.world.world import World

_STRIDE = 1.5  # m
_LANE_CHANGE = 20.0  # m
_AGREEMENT = 2.0  # m within which two distances to the goal belong to one way
_DETOUR = 1.5  # times the distance to the goal, after which we give up


def route_of(world: World) -> Floats:
    """(n, 2) along the lanes' centres, with each lane change as early as can be.

    It is empty if no way leads to the goal.
    """
    # A view knows the way only along its own lanes, so new ones are taken as we go.
    guide = world._true_view(world._native, world.ego_id)
    if not np.isfinite(guide.distance_to_goal):
        return np.empty((0, 2))
    points = [guide.ego_state[1:3]]
    ahead, offset, changed = 0.0, guide.lane_offset, 0.0
    for _ in range(int(_DETOUR * (guide.distance_to_goal + _LANE_CHANGE) / _STRIDE)):
        if ahead >= guide.distance_to_goal and not guide.lane_changes_to_goal:
            break
        ahead, changed = ahead + _STRIDE, changed + _STRIDE
        left_over = (1 + np.cos(np.pi * min(changed / _LANE_CHANGE, 1))) / 2
        points.append(guide.from_frenet((ahead, offset * left_over))[:2])
        here = _view_from(guide, ahead, 0)
        # Where lanes overlap, the new view may have landed on another.
        if abs(max(guide.distance_to_goal - ahead, 0) - here.distance_to_goal) > _AGREEMENT:
            continue
        guide, ahead = here, 0.0
        if abs(offset * left_over) < 0.5 and (beside := _after_lane_change(guide)):
            guide, offset, changed = beside, beside.to_frenet(points[-1])[1], 0.0
    return np.array(points)


def _after_lane_change(view: ObservedWorld) -> ObservedWorld | None:
    """From the next lane's centre, if the way leads there and that lane is open."""
    side = int(np.sign(view.lane_changes_to_goal))
    if not side or (target := view.lane(side)) is None:
        return None
    for offset in side * np.arange(2.0, 8.0):
        if (probe := _view_from(view, 0, offset)).lane() is target:
            return _view_from(probe, 0, 0)
    return None


def _view_from(view: ObservedWorld, ahead: float, offset: float) -> ObservedWorld:
    state = (0, *view.from_frenet((ahead, offset)), 0)
    return ObservedWorld.from_states(view.map, [state], memory={}, goal=view.goal)
