"""Looking at a map's signals as a user would."""

import lanewise as lw


def lines_before(road, lane_id, reach=10):
    """The stop lines on a lane, or else on the short lanes and the end of the road before it."""
    if lines := [line for line in road.stop_lines if line.lane == lane_id]:
        return lines
    for lane in (each for each in road.lanes if lane_id in each.successors):
        own = [x for x in road.stop_lines if x.lane == lane.id and x.toward in (None, lane_id)]
        lines += [line for line in own if lane.length - line.s < reach]
        if not own and lane.length < reach:
            lines += lines_before(road, lane.id, reach - lane.length)
    return lines


def colours(road, line, times):
    """What a behavior is told about a light at these times."""
    x, y = road.lanes[0].center[0]
    views = (lw.ObservedWorld.from_states(road, [[t, x, y, 0, 0]], memory={}) for t in times)
    return [view.light(line) for view in views]
