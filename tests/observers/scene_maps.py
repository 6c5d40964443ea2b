"""Hand-built roads for the tests of the observer `scene`, and its features in their own units."""

import dataclasses

import numpy as np
import shapely
from scenes import arc, features, lane, seen
from shapely.ops import substring

import lanewise as lw

DISTANCE, LONG_DISTANCE, OFFSET, SIZE = (15, 200), (50, 500), (3, 12), (5, 20)
SPEED, SPEED_DIFFERENCE, LATERAL_SPEED, ACCELERATION = (15, 50), (5, 30), (1, 10), (3, 8)
TIME, LONG_TIME, CURVATURE, ANGLE = (3, 15), (15, 30), (0.02, 0.2), (0.2, 1)

BODIES = {
    "car": (5, 2, 1, 2.7),
    "bus": (12, 2.5, 3, 6),
    "bicycle": (1.8, 0.6, 0.3, 1.1),
    "pedestrian": (0.5, 0.5, 0.25, 0.1),
}
NORTH, WEST, SOUTH = np.pi / 2, np.pi, -np.pi / 2
ARMS = "wsen"  # each is the one before, turned left by a right angle


class Scene(dict):
    """The features of the first of some road users: (x, y, heading, speed), and maybe a kind."""

    def __init__(self, road, *users, **options):
        kinds = [each[4] if len(each) > 4 else "car" for each in users]
        bodies = [BODIES[kind] for kind in kinds]
        view = seen(road, *(each[:4] for each in users), kinds=kinds, bodies=bodies, **options)
        super().__init__(features(view, "scene"))

    def real(self, name, scale):
        return unscaled(self[name], scale)


def unscaled(feature, scale):
    knee, range = scale
    share = float(feature) * range / (range + knee)
    return knee * share / (1 - abs(share))


def street(width=3.5, **signals):
    """Two ways along the x axis, with the eastbound lane at y = 0."""
    east = lane("east", [(0, 0), (400, 0)], width, 14, solid_left=[(300, 400)])
    return lw.Map([east, lane("west", [(400, width), (0, width)], width, 14)], **signals)


def crossroads_lanes():
    """Four two-way arms. `w_in` runs east at y = -2 up to x = -10, and forks three ways."""
    lanes = []
    for k, arm in enumerate(ARMS):
        lines = {
            "in": [(-150, -2), (-10, -2)],
            "right": arc(8, NORTH, 0, (-10, -10)),
            "straight": [(-10, -2), (10, -2)],
            "left": arc(12, SOUTH, 0, (-10, 10)),
            "out": [(-10, 2), (-150, 2)],
        }
        turns = {"right": 1, "straight": 2, "left": 3}
        links = {name: [f"{ARMS[(k + n) % 4]}_out"] for name, n in turns.items()}
        links["in"] = [f"{arm}_{name}" for name in turns]
        for name, line in lines.items():
            points = np.array(line) @ [1, 1j] * 1j**k
            center = np.column_stack([points.real, points.imag])
            lanes.append(lane(f"{arm}_{name}", center, 4, 14, successors=links.get(name, ())))
    return lanes


def crossroads(**lines):
    """For any arm, its sign or the lasting state of its light, 2 m before the junction."""
    lit = {arm: state for arm, state in lines.items() if state not in ("stop", "yield")}
    return lw.Map(
        crossroads_lanes(),
        stop_lines=[
            lw.StopLine(f"{arm}_in", 138, "light", light=arm)
            if arm in lit
            else lw.StopLine(f"{arm}_in", 138, what)
            for arm, what in lines.items()
        ],
        lights=[lw.TrafficLight(arm, [(state, 60)]) for arm, state in lit.items()],
    )


def bound_for(road, arm):
    return lw.Goal(road, {f"{arm}_out": (100, 120)})


def transformed(road, move):
    """The map with every point put through `move`, which may be a reflection."""
    origin, east, north = move(np.array([(0.0, 0.0), (1, 0), (0, 1)]))
    flips = np.linalg.det([east - origin, north - origin]) < 0
    lanes = []
    for each in road.lanes:
        borders = [move(each.left_border), move(each.right_border)]
        left, right = borders[::-1] if flips else borders
        lanes.append(dataclasses.replace(each, left_border=left, right_border=right))
    crosswalks = [lw.Crosswalk(*move(np.array([each.start, each.end]))) for each in road.crosswalks]
    return lw.Map(lanes, stop_lines=road.stop_lines, lights=road.lights, crosswalks=crosswalks)


def cut_up(road, longest):
    """The map with its lanes cut into equal pieces. A lane's first piece keeps its id."""
    lanes, lines = [], []
    for each in road.lanes:
        count = int(np.ceil(each.length / longest))
        ids, length = [each.id, *(f"{each.id}/{k}" for k in range(1, count))], each.length / count
        for k, id in enumerate(ids):
            piece = substring(shapely.LineString(each.center), k * length, (k + 1) * length)
            successors = ids[k + 1 : k + 2] or each.successors
            lanes.append(lane(id, piece.coords, each.width[0], 14, successors=successors))
        lines += [
            dataclasses.replace(line, lane=ids[int(line.s // length)], s=line.s % length)
            for line in road.stop_lines
            if line.lane == each.id
        ]
    return lw.Map(lanes, stop_lines=lines, lights=road.lights, crosswalks=road.crosswalks)
