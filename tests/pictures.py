"""Reading pixels out of frames."""

import numpy as np
from PIL import ImageColor

from lanewise.rendering import frames
from lanewise.rendering.snapshot import Snapshot


def where(frame, color):
    """(n, 2): the columns and rows of the pixels of one colour."""
    return np.argwhere((frame == ImageColor.getrgb(color)).all(axis=-1))[:, ::-1]


def colors_at(world, *points):
    frame, view = frames.render(world), frames.view_of(Snapshot.of(world))
    pixels = view.to_pixels(points).astype(int)
    return ["#{:02x}{:02x}{:02x}".format(*frame[row, column]) for column, row in pixels]


def has_paint(world, *points):
    """For each point, whether a line passes within a pixel of it."""
    frame, view = frames.render(world), frames.view_of(Snapshot.of(world))
    pixels = view.to_pixels(points).astype(int)
    return [frame[y - 1 : y + 2, x - 1 : x + 2].min(axis=-1).max() > 130 for x, y in pixels]


def places_of(world, color):
    """(n, 2): x and y of the pixels of one colour."""
    return frames.view_of(Snapshot.of(world)).to_map(where(frames.render(world), color) + 0.5)
