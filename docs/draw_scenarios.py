"""Draws scenarios.png beside this file: the part of each built-in scenario that the ego drives."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import lanewise as lw
from lanewise.rendering import colors
from lanewise.rendering.canvas import View, font
from lanewise.rendering.overview import Overview
from lanewise.rendering.page import draw_scale_bar, round_length

SEED = 3
# The left, top, width and height in pixels; the x and y in the middle; the metres across.
PANELS = {
    "merging": ((0, 0, 716, 150), (57, 0), 120),
    "single_lane": ((0, 158, 716, 206), (72, 12), 156),
    "intersection": ((724, 0, 364, 364), (-12, -6), 84),
    "roundabout": ((1096, 0, 364, 364), (-8, -22), 124),
    "highway": ((0, 372, 1460, 190), (290, 14), 360),
    "onramp": ((0, 570, 1460, 170), (315, -3), 360),
    "exit": ((0, 748, 1460, 240), (355, -12), 480),
}


def draw(name: str, size: tuple[int, int], center: tuple[float, float], span: float) -> Image.Image:
    view = View(np.array(center), size[0] / span, size)
    image = Overview.of(lw.make_scenario(name), SEED).draw(view)
    pen = ImageDraw.Draw(image)
    pen.text((10, 6), name, colors.INK, font(20))
    draw_scale_bar(pen, (size[0] - 12, 18), round_length(40 / view.scale), view.scale)
    return image


if __name__ == "__main__":
    page = Image.new("RGB", (1460, 988), colors.PAPER)
    for name, ((left, top, width, height), center, span) in PANELS.items():
        page.paste(draw(name, (width, height), center, span), (left, top))
    few_colors = page.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    few_colors.save(Path(__file__).with_name("scenarios.png"), optimize=True)
