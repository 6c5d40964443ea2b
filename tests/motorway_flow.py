"""Measuring a motorway's traffic from the vehicles' positions alone."""

from typing import NamedTuple

import numpy as np
import shapely

import lanewise as lw

CELL_LENGTH, CELL_SECONDS = 300, 60  # m and s over which flow and density are averaged


class Samples(NamedTuple):
    """One entry for each vehicle on the carriageway, each second."""

    time: np.ndarray
    s: np.ndarray  # m along the road
    lane: np.ndarray  # 0 is the slow one
    speed: np.ndarray
    headway: np.ndarray  # s from front to front; infinite for the first in a lane
    is_car: np.ndarray
    lanes: int  # at the start


def sample(world, seconds):
    slow_lanes = [lane for lane in world.map.lanes if lane.id.endswith("/0")]
    edge = shapely.LineString(np.concatenate([lane.right_border for lane in slow_lanes]))
    lanes = sum(lane.id.startswith("0/") and lane.id[2:].isdigit() for lane in world.map.lanes)
    world.set_behavior(world.ego_id, lw.load_behavior("careful"))
    rows = []
    while world.time < seconds:
        world.step(1)
        view = world.observe(world.ego_id)
        _, x, y, _, speed = view.other_states.T
        s = shapely.line_locate_point(edge, shapely.points(x, y))
        foot = shapely.get_coordinates(shapely.line_interpolate_point(edge, s))
        # The road runs roughly east, so the carriageway lies north of its right edge.
        across = np.copysign(np.hypot(x - foot[:, 0], y - foot[:, 1]), y - foot[:, 1])
        lane = across // slow_lanes[0].width[0]
        front = s + view.other_bodies[:, 0] - view.other_bodies[:, 2]
        order = np.lexsort((front, lane))
        headway = np.full(len(s), np.inf)
        follows = np.diff(lane[order]) == 0
        headway[order[:-1][follows]] = np.diff(front[order])[follows]
        headway /= np.maximum(speed, 1e-3)
        is_car = np.array(view.other_kinds) == "car"
        columns = np.full(len(s), world.time), s, lane, speed, headway, is_car
        rows.append(np.array(columns)[:, lane >= 0])
    return Samples(*np.concatenate(rows, axis=1), lanes)


def cells(samples):
    """Density (1/km) and flow (1/h) for each lane of the first section, by Edie's definitions."""
    bins = (
        np.arange(0.5, samples.time.max() + 1, CELL_SECONDS)[1:],
        np.arange(200, 1101, CELL_LENGTH),
    )
    time_spent, distance = (
        np.histogram2d(samples.time, samples.s, bins, weights=each)[0].ravel()
        for each in (None, samples.speed)
    )
    area = CELL_LENGTH * CELL_SECONDS * samples.lanes
    return 1000 * time_spent / area, 3600 * distance / area
