"""One picture of a scene. The camera follows the ego, turned so that its lane runs rightwards."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lanewise._checks import Floats
from lanewise.rendering.canvas import Canvas
from lanewise.rendering.markings import dashes
from lanewise.rendering.scene import Scene
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import Body, to_map_frame
from lanewise.world.world import World

GROUND, VERGE, ASPHALT, PAINT = "#dde6d3", "#c4ccba", "#474d57", "#eef0f2"
GOAL, PLAN, GLASS, INK = "#3f8f68", "#ffd45e", "#222b38", "#2b3440"
EGO, TRAFFIC, CRASHED = "#ff9f1c", "#9fc2e6", "#e5484d"
OUTCOME_COLORS = {Outcome.SUCCESS: "#1d7a4c", Outcome.TIMEOUT: INK}

SECONDS_IN_VIEW = 4.2  # of driving at the speed limit
# The left half of each shape, as (share of the length from the tail, share of the half width).
_SHELL = [(0, 0.62), (0.015, 0.86), (0.07, 1), (0.84, 1), (0.94, 0.9), (0.985, 0.66), (1, 0.3)]
_WINDSCREEN = [(0.575, 0), (0.56, 0.68), (0.69, 0.82), (0.735, 0.45), (0.745, 0)]
_REAR_WINDOW = [(0.12, 0), (0.135, 0.72), (0.235, 0.64), (0.23, 0)]


def render(world: World) -> NDArray[np.uint8]:
    """(height, width, 3): the world as it is now."""
    return np.array(draw(Scene.of(world)))


def draw(scene: Scene) -> Image.Image:
    time, x, y, heading, speed = scene.ego_state
    lane_heading = scene.map.project(x, y, heading).heading
    fastest = max(each.speed_limit for each in scene.map.lanes)
    span = float(np.clip(SECONDS_IN_VIEW * fastest, 75, 160))
    center = to_map_frame(np.array([0, x, y, lane_heading]), [(0.15 * span, 0)])[0]
    canvas = Canvas(center, lane_heading, span, GROUND)

    road = canvas.crop(scene.map.drivable_area)
    canvas.area(road.buffer(1.1), VERGE)
    canvas.area(road.buffer(0.45), ASPHALT)
    if scene.goal is not None:
        canvas.area(canvas.crop(scene.goal.polygon), GOAL)
    canvas.outline(road, PAINT, 0.15)
    all_dashes = dashes(scene.map)
    for dash in all_dashes[canvas.sees(all_dashes[:, 0])]:
        canvas.line(dash, PAINT, 0.15)

    ahead = scene.plan[scene.plan[:, 0] > time, 1:3]
    if len(ahead):
        canvas.line(np.vstack([(x, y), ahead]), PLAN, 0.3)
    for id in sorted(scene.states, key=lambda each: (each == scene.ego_id, each)):
        if canvas.sees(scene.states[id][1:3]):
            color = CRASHED if id in scene.crashed else EGO if id == scene.ego_id else TRAFFIC
            _draw_car(canvas, scene.states[id], scene.bodies[id], color)

    canvas.text(f"{time:.1f} s     {speed:.1f} m/s", INK)
    if scene.outcome is not None:
        canvas.text(scene.outcome, OUTCOME_COLORS.get(scene.outcome, CRASHED), right=True)
    return canvas.finish()


def _draw_car(canvas: Canvas, state: Floats, body: Body, color: str) -> None:
    for half, fill in ((_SHELL, color), (_WINDSCREEN, GLASS), (_REAR_WINDOW, GLASS)):
        whole = np.array([*half, *((along, -side) for along, side in reversed(half))])
        metres = whole * (body.length, body.width / 2) - (body.rear_overhang, 0)
        canvas.polygon(to_map_frame(state, metres), fill)
