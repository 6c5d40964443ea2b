"""What road signs look like."""

import numpy as np

from lanewise.common.checks import Floats
from lanewise.rendering import colors
from lanewise.rendering.canvas import Canvas

Face = str  # "stop", "yield", or the digits of a speed limit in km/h


def draw_face(canvas: Canvas, face: Face, middle: Floats, radius: float) -> None:
    """Upright in the picture, and about `radius` metres from its middle to its edge."""

    def plate(corners: int, size: float, color: str) -> None:
        # A triangle points down, and an octagon lies on a side.
        first = -np.pi / 2 + (np.pi / corners if corners > 3 else 0)
        angles = canvas.view.heading + first + np.arange(corners) * 2 * np.pi / corners
        around = np.column_stack([np.cos(angles), np.sin(angles)])
        canvas.polygon(middle + size * radius * around, color)

    if face == "stop":
        plate(8, 1.16, colors.PAPER)
        plate(8, 1.06, colors.SIGN_RED)
        canvas.text(middle, "STOP", colors.PAPER, 0.7 * radius)
    elif face == "yield":
        plate(3, 1.2, colors.SIGN_RED)
        plate(3, 0.7, colors.PAPER)
    else:
        plate(24, 1, colors.SIGN_RED)
        plate(24, 0.78, colors.PAPER)
        canvas.text(middle, face, colors.HOUSING, (1 if len(face) < 3 else 0.8) * radius)
