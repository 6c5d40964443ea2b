"""Road users as seen from above. Their shape and colour follow their kind."""

from typing import NamedTuple

import numpy as np

from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas
from lanewise.world.kinds import Kind
from lanewise.world.vehicle import Body, corners, to_map_frame

# Of a road user that is neither the ego, nor parked, nor has collided.
KIND_COLORS: dict[Kind, str] = {
    "car": colors.TRAFFIC,
    "lorry": colors.LORRY,
    "bus": colors.LORRY,
    "motorcycle": colors.VULNERABLE,
    "bicycle": colors.VULNERABLE,
    "pedestrian": colors.VULNERABLE,
    "object": colors.PARKED,
}
_CAB = 2.3  # m
_SMALLEST = 7.0  # pixels across, so that no pedestrian is overlooked
_NARROW = 1.2  # m; wider road users are always drawn to scale

# The left half of each shape, as (share of the length from the tail, share of the half width).
Half = list[tuple[float, float]]
_SHELL = [(0, 0.62), (0.015, 0.86), (0.07, 1), (0.84, 1), (0.94, 0.9), (0.985, 0.66), (1, 0.3)]
_WINDSCREEN = [(0.575, 0), (0.56, 0.68), (0.69, 0.82), (0.735, 0.45), (0.745, 0)]
_REAR_WINDOW = [(0.12, 0), (0.135, 0.72), (0.235, 0.64), (0.23, 0)]
_OVAL = [((1 - np.cos(angle)) / 2, np.sin(angle)) for angle in np.linspace(0, np.pi, 9)]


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
        size = np.maximum((length, width), _SMALLEST / canvas.view.scale * (width < _NARROW))
        for half, fill in self._shapes():
            whole = np.array([*half, *((along, -side) for along, side in reversed(half))])
            metres = (whole - (0.5, 0)) * size * (1, 0.5) + (length / 2 - overhang, 0)
            canvas.polygon(to_map_frame(self.state, metres), fill)

    def draw_outline(self, canvas: Canvas) -> None:
        canvas.line(corners(self.state, self.body)[[0, 1, 2, 3, 0]], self.color, 0.2)

    def _shapes(self) -> list[tuple[Half, str]]:
        cab = min(_CAB / self.body.length, 0.5)  # a share of the length
        front = [(1 - 0.45 * cab, 0.8), (1 - 0.2 * cab, 0.85)]
        box: Half = [(0, 1), (1 - 0.1 * cab, 1), (1, 0.8)]
        match self.kind:
            case "car":
                shell, glass = _SHELL, [_WINDSCREEN, _REAR_WINDOW]
            case "lorry":
                shell, glass = box, [[(1 - 1.1 * cab, 1), (1 - cab, 1)], front]
            case "bus":
                shell, glass = box, [[(0.1 * cab, 0.75), (0.25 * cab, 0.75)], front]
            case "object":
                shell, glass = [(0, 1), (1, 1)], []
            case _:
                shell, glass = _OVAL, []
        return [(shell, self.color), *((each, colors.GLASS) for each in glass)]
