"""One picture of a world, from a camera that follows the ego."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from lanewise.maps.map import Map
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas, View, font
from lanewise.rendering.roadway import roadway_of
from lanewise.rendering.snapshot import Snapshot
from lanewise.rendering.stage import draw_road
from lanewise.world.outcome import Outcome
from lanewise.world.vehicle import to_map_frame
from lanewise.world.world import World

STRIP, WINDOW = (960, 288), (768, 576)  # pixels; multiples of 16, as video codecs like them
# Of driving at the speed limit, from the left edge to the right.
SECONDS_IN_STRIP, SECONDS_IN_WINDOW = 4.2, 6.5
_SPANS = (75.0, 160.0)  # m; the least and the most
SIGHT = 150.0  # m from the ego beyond which no vehicle reaches into a frame
_OUTCOME_COLORS = {Outcome.SUCCESS: colors.SUCCESS, Outcome.TIMEOUT: colors.INK}


def render(world: World) -> NDArray[np.uint8]:
    """(height, width, 3): the world as it is now."""
    return np.array(draw(Snapshot.of(world, SIGHT)))


def frame_size(map: Map) -> tuple[int, int]:
    return WINDOW if roadway_of(map).has_junctions else STRIP


def view_of(snapshot: Snapshot) -> View:
    """Among junctions north stays up. Elsewhere a strip turns, so that the lane runs rightwards."""
    _, x, y, heading, _ = snapshot.ego.state
    size = frame_size(snapshot.map)
    if size == WINDOW:
        seconds, lead, turn = SECONDS_IN_WINDOW, 0.08, 0.0
    else:
        heading = snapshot.map.project(x, y, heading).heading
        seconds, lead, turn = SECONDS_IN_STRIP, 0.15, heading
    span = float(np.clip(seconds * snapshot.speed_limit, *_SPANS))
    center = to_map_frame(np.array([0, x, y, heading]), [(lead * span, 0)])[0]
    return View(center, size[0] / span, size, turn)


def draw(snapshot: Snapshot) -> Image.Image:
    time, x, y, _, speed = snapshot.ego.state
    view = view_of(snapshot)
    # A window has more pixels, but no turning edges whose steps would crawl.
    canvas = Canvas(view, colors.GROUND, oversampling=2 if view.size == WINDOW else 3)
    on_top = draw_road(canvas, snapshot.map, snapshot)
    ahead = snapshot.plan[snapshot.plan[:, 0] > time, 1:3]
    if len(ahead):
        canvas.line(np.vstack([(x, y), ahead]), colors.PLAN, 0.3)
    for figure in on_top:
        figure.draw(canvas)

    image = canvas.finish()
    _write(image, 14, "la", f"{time:.1f} s     {speed:.1f} m/s", colors.INK)
    if snapshot.outcome is not None:
        color = _OUTCOME_COLORS.get(snapshot.outcome, colors.CRASHED)
        _write(image, image.width - 14, "ra", snapshot.outcome, color)
    return image


def _write(image: Image.Image, column: int, anchor: str, text: str, color: str) -> None:
    """At the top, on a patch of ground in case a road runs there."""
    draw = ImageDraw.Draw(image)
    left, _, right, _ = draw.textbbox((column, 10), text, font(17), anchor)
    draw.rounded_rectangle((left - 7, 7, right + 7, 33), 6, colors.GROUND)
    draw.text((column, 10), text, color, font(17), anchor)
