"""Road users as seen from above. Their shape and colour follow their kind."""

import math
from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import Body, corners, to_map_frame

_KIND_COLORS: dict[Kind, str] = {
    "car": colors.TRAFFIC,
    "lorry": colors.LORRY,
    "bus": colors.BUS,
    "motorcycle": colors.MOTORCYCLE,
    "bicycle": colors.BICYCLE,
    "pedestrian": colors.PEDESTRIAN,
    "object": colors.PARKED,
}
# The least length and width in metres at which the small kinds are drawn, to be recognised.
_LEAST_SIZES: dict[Kind, tuple[float, float]] = {
    "motorcycle": (2.7, 1.25),
    "bicycle": (2.4, 1.25),
    "pedestrian": (1.3, 1.6),
}
_SMALLEST = 7.0  # pixels across, so that nobody is overlooked from afar
_NARROW = 1.2  # m; wider road users are always drawn to scale
_CAB = 2.3  # m

# The left half of each shape, as (share of the length from the tail, share of the half width).
Half = list[tuple[float, float]]
_SHELL = [(0, 0.62), (0.015, 0.86), (0.07, 1), (0.84, 1), (0.94, 0.9), (0.985, 0.66), (1, 0.3)]
_WINDSCREEN = [(0.575, 0), (0.56, 0.68), (0.69, 0.82), (0.735, 0.45), (0.745, 0)]
_REAR_WINDOW = [(0.12, 0), (0.135, 0.72), (0.235, 0.64), (0.23, 0)]
_FAIRING = [(0.08, 0.3), (0.2, 0.62), (0.55, 0.55), (0.66, 1), (0.74, 1), (0.78, 0.5), (0.92, 0.2)]


def color_of(kind: Kind, is_parked: bool) -> str:
    """That of a road user that is not the ego, and has not collided."""
    return colors.PARKED if is_parked and kind != "pedestrian" else _KIND_COLORS[kind]


class Figure(NamedTuple):
    state: Floats
    body: Body
    elevation: float  # m
    color: str
    kind: Kind

    def coasted(self, seconds: float) -> "Figure":
        """Where it is that much later or earlier, if it goes straight on."""
        state = self.state.copy()
        state[0] += seconds
        state[1:3] = to_map_frame(state, [(state[4] * seconds, 0)])[0]
        return self._replace(state=state)

    def towards(self, later: "Figure", share: float) -> "Figure":
        change = later.state - self.state
        change[3] = (change[3] + np.pi) % (2 * np.pi) - np.pi
        return self._replace(state=self.state + share * change)

    def draw(self, canvas: Canvas) -> None:
        length, width, overhang, _ = self.body
        size = np.array([length, width])
        if width < _NARROW:
            size = np.maximum(size, _LEAST_SIZES.get(self.kind, 0))
            size *= max(_SMALLEST / (canvas.view.scale * size.max()), 1)
        for half, fill in self._shapes():
            whole = np.array([*half, *((along, -side) for along, side in reversed(half))])
            metres = (whole - (0.5, 0)) * size * (1, 0.5) + (length / 2 - overhang, 0)
            canvas.polygon(to_map_frame(self.state, metres), fill)

    def draw_outline(self, canvas: Canvas) -> None:
        canvas.line(corners(self.state, self.body)[[0, 1, 2, 3, 0]], self.color, 0.2)

    def _shapes(self) -> list[tuple[Half, str]]:
        """From the bottom up."""
        own, dark = self.color, colors.GLASS
        cab = min(_CAB / self.body.length, 0.5)  # a share of the length
        front = [(1 - 0.45 * cab, 0.8), (1 - 0.2 * cab, 0.85)]
        box: Half = [(0, 1), (1 - 0.1 * cab, 1), (1, 0.8)]
        match self.kind:
            case "car":
                return [(_SHELL, own), (_WINDSCREEN, dark), (_REAR_WINDOW, dark)]
            case "lorry":
                cargo, gap = _band(0.1 * cab, 1 - 1.2 * cab, 0.7), _band(1 - 1.1 * cab, 1 - cab, 1)
                return [(box, own), (cargo, colors.CARGO), (gap, dark), (front, dark)]
            case "bus":
                hatches = [(_band(at, at + 0.09, 0.45), colors.CARGO) for at in (0.2, 0.43, 0.66)]
                return [
                    (box, own),
                    (_band(0.1 * cab, 0.25 * cab, 0.75), dark),
                    (front, dark),
                    *hatches,
                ]
            case "motorcycle":
                helmet = [(_oval(0.32, 0.58, 0.55), dark), (_oval(0.37, 0.53, 0.34), colors.CARGO)]
                return [(_band(0, 1, 0.2), dark), (_FAIRING, own), *helmet]
            case "bicycle":
                frame = [(_band(0, 1, 0.2), own), (_band(0.68, 0.76, 0.85), own)]
                rider = [(_oval(0.22, 0.66, 1), dark), (_oval(0.27, 0.61, 0.82), own)]
                return [*frame, *rider, (_oval(0.41, 0.58, 0.32), dark)]
            case "pedestrian":  # the dark rim stands out from pavement and stripes
                rim = [(_oval(0, 0.88, 1), dark), (_oval(0.36, 1, 0.48), dark)]
                return [*rim, (_oval(0.08, 0.8, 0.88), own), (_oval(0.46, 0.92, 0.34), colors.SKIN)]
            case "object":
                return [(_band(0, 1, 1), own)]


def _band(tail: float, nose: float, side: float) -> Half:
    return [(tail, side), (nose, side)]


def _oval(tail: float, nose: float, side: float) -> Half:
    angles = [math.pi * step / 8 for step in range(9)]
    return [(tail + (nose - tail) * (1 - math.cos(a)) / 2, side * math.sin(a)) for a in angles]
